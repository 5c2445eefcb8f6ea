"""A column that is one of several choices: which of their occurrences in a report are its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values import timing
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.captions import Caption, is_bare
from rationale_hf.values.choices.loose import Loosely
from rationale_hf.values.choices.occurrences import Occurrence, Occurrences
from rationale_hf.values.choices.sides import is_in_the_midline, with_both
from rationale_hf.values.choices.stances import POLAR, Stances
from rationale_hf.values.choices.subjects import Subjects, Tied
from rationale_hf.values.margins import is_of_another, named_margin
from rationale_hf.values.passages import Passages
from rationale_hf.values.things import primary
from rationale_hf.values.wording import pattern

_SPANNING = (
    r"\b(?:\w+ly|well|moderate|low|intermediate|I+|\d)[\s.]*(?:-?to-?|or|/|[-–](?<=[\dI].))[\s.]*(?:focally\s+)?$"
)
_OPENS_RANGE = r"\s*(?:to|or|[-–])\s*(?:\d|I+V?)\b(?![.,]\d)|/[a-d]\b"
_TELLS_ALL = r"(?!not?\b|\w+\s+(?:\w+\s+)?(?:at|to|by)$)\w{2,}\W+\w+.*"  # as "completely excised" does of a margin
_TICKED = r"(?<=(?:\[x\]|\(x\)|[☒☑])\s?)"
# "It was left in place", "two nodes, both hilar", "the controls were positive"
_NO_CHOICE = (
    r"(?<=\b(?:was|were|been|be|s?he|patient)\s+(?:\w+ly\s+)?)left"
    r"\s+(?:in|to|alone|for|with|open|at|the|un\w+ed|against)\b"
    r"|both\s+(?!(?:the\s+)?(?:left|right))(?:the\s+)?\w+(?<![^u]s)\s+and\s+(?:the\s+)?\w+\s*(?:$|[.,;])"
    r"|both\s+(?:left|right)\s+(?!and\b|&|(?:\w+\s+){1,2}and\s+(?:the\s+)?(?:left|right))"
    r"|(?:left|right)[\s-]hand(?:ed|[\s-]dominant)"
    r"|well[\s-]+differentiated\s+(?:\w+\s+)?(?:neuroendocrine|liposarcoma)|never\s+(?:assessed|asked)"
    r"|(?<=,\s)both\s+\w+(?:al|ic|ar|ary)\s*(?:$|[.;)])"
    r"|(?<=\bcontrols?\b[^,;.:()]{0,30})(?:positive|negative)|(?:positive|negative)(?:\s+\w+){0,2}\s+controls?\b"
)
_OF_THE_PAST = r"(?<=\b(?:previous|prior|past|remote)\s+)\w+\s+(?:\w+\s+)?\w+ectomy"
_TO, _DASH = r"[\s-]+to[\s-]+", r"\s?[-–]\s?"
_TOLD_OF = r"\s*:|\s+(?:is|are|was|were|ha[sd]|have|appears?|remains?|looks?)\s+(?!seen|noted|identified|present|found)"
_UNANSWERED = r"(?<=\w\s+\w+)\s*:(?!\s*(?:yes|no|none|not)\b)"  # a form's "Margin involved:"
_OUT_OF = r"/(?:[4-6]|IV|VI?)\b(?!/)"
_LEAD, _LONGEST_SIGNED = 25, 5  # characters


class Choices(Column):
    default_pick = "commonest"

    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        super().__init__(name, entry)
        self._caption = caption = Caption(name, entry, lexicon)
        self.subject, self._sides = caption.subject, lexicon.lists["sides"]
        self.sought, self.assumes_its_subject = caption.sought, caption.is_assumed
        self._has_sides = not self._sides.isdisjoint(map(str.casefold, entry["choices"]))
        closed = (codes.is_numeral, codes.is_code, pattern("{everyday}").fullmatch)
        self._is_open = not self._has_sides and not all(any(test(c) for test in closed) for c in entry["choices"])
        self._margin = [caption.words, *entry["terms"]] if named_margin([caption.words, *entry["terms"]]) else []
        self._occurrences = Occurrences(caption.words, entry, lexicon)
        self._stances = Stances(name, entry, caption.known.background)
        self._is_lasting = (
            bool(pattern(r"\b(?:(?:sub)?type|stage|severity|class)\b").search(caption.words)) and caption.is_chronic
        )
        self._loosely = Loosely(caption.words, caption.terms, lexicon)
        self._prefix = "c" if pattern(r"\bclinical|^(?-i:c[TNM])").search(caption.words) else "p"

    def rank(self, candidate: Candidate) -> float:
        return list(self.entry["choices"]).index(str(candidate.value))

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        if not self._caption.is_of_an_organ:  # "The heart is normal" has no cardiomegaly that could be mild
            things = [thing for thing in things if not (thing.ruling.site and thing.footing is Footing.TERM)]
        things = [thing for thing in things if not self._is_another_margins(passages, thing.span)]
        if self._caption.is_of_a_tumour:
            things = primary(passages, things, " ".join([self.name, *self.entry["terms"]]))
        if not (self.assumes_its_subject and things):
            return self._of(passages, things)
        found = list(self._of(passages, things))
        tied = passages.affirmed(things) and any(candidate.holds and candidate.tie > Tie.NEAR for candidate in found)
        if tied or (self._has_sides and passages.affirmed(things) and is_in_the_midline(passages, things)):
            return iter(found)
        return self._of(passages, [])

    def _of(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        found = self._occurrences.find(passages.text)
        found = found if self._has_sides else _as_ranges(passages.text, found)
        read = (self._candidate(passages, occurrence, things) for occurrence in found)
        worded = with_both(passages, list(filter(None, read)), self.entry["choices"])
        if self._has_sides and is_in_the_midline(passages, things):
            worded = [c if c.tie >= Tie.SAID else replace(c, tie=Tie.NONE) for c in worded]
        if self._has_sides and len({c.value for c in worded}) == 1 and sum(c.tie > Tie.NEAR for c in worded) > 1:
            worded = [replace(c, doubts={}) for c in worded]  # the report knows no other side
        yield from worded
        if not any(candidate.holds and candidate.tie > Tie.NEAR for candidate in worded):
            yield from self._stances.implied(passages, things, worded)

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """Where several choices are tied loosely, none is taken."""
        found = []
        for occurrence in self._occurrences.find(passages.text) if not self.entry.get("exact") else ():
            tie, words = self._loosely.of(passages, occurrence)
            if tie and (candidate := self._candidate(passages, occurrence, things)) and candidate.tie <= tie:
                status = self._stances.of(passages, occurrence, None)
                doubts = {**candidate.doubts, Doubt.TIED: passages.report.words(occurrence.span)}
                found.append(replace(candidate, tie=tie, status=status, support=words, doubts=doubts))
        beside = [c for c in found if c.tie > Tie.NEAR and any(start == c.span[1] + 1 for start, _ in c.support)]
        found = beside or found  # "2+ ketones and 1+ protein"
        several = len({c.value for c in found if c.tie > Tie.NEAR and c.holds}) > 1
        return (replace(candidate, tie=Tie.NEAR) if several else candidate for candidate in found)

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """A choice in words of its own that was given to nothing, or else the name's words apart from any choice."""
        for occurrence in self._occurrences.find(passages.text) if self._is_open else ():
            if (
                self._loosely.is_telling(passages, occurrence)
                and self._stances.of(passages, occurrence, None) == "present"
            ):
                yield Candidate(occurrence.span, occurrence.choice, Tie.NEAR)
        for span in self._loosely.named(passages) if not self._has_sides else ():
            if not pattern("{wanting}").search(passages.text, *passages.around(span)) or self._stances.by_ruling:
                yield Candidate(span, None, Tie.NONE, doubts={Doubt.UNREAD: passages.report.words(span)})

    def pick(self, candidates: Sequence[Candidate]) -> Candidate:
        """One margin that is involved makes the margins positive."""
        prevails = () if "pick" in self.entry else self._caption.known.prevails
        return super().pick(
            [c for c in candidates if str(c.value).casefold() in prevails and c.tie >= Tie.SAID] or candidates
        )

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """ "T3" casts no doubt on "T3a", nor an inferred choice on one that is said, unless it is the other side."""
        least = Tie.INFERRED if self._has_sides else min(chosen.tie, Tie.SAID)
        wider = str(chosen.value)[:2] if codes.is_code(str(chosen.value)) else None
        return [c for c in super().rivals(chosen, candidates) if c.tie >= least and c.value != wider]

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """With a choice such as "never", to name the thing is to speak of the column. What is said of it may also
        be a choice in other words."""
        by_ruling, subjects = self._stances.by_ruling, Subjects(passages, things, self._occurrences)
        told = [t for t in things if by_ruling or (self._is_open and pattern(_TOLD_OF).match(passages.text, t.span[1]))]
        own = [thing.span for thing in told if passages.status(thing) in ANSWERS[: 3 if by_ruling else 2]]
        labels = self._caption.anywhere(passages, things)
        return [*(label for label in labels if not subjects.describes_another(label)), *own]

    def _candidate(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> Candidate | None:
        (span, choice, form), caption = occurrence, self._caption
        label, subjects = caption.before(passages, span), Subjects(passages, things, self._occurrences)
        if pattern(_NO_CHOICE).match(passages.text, span[0]) or self._is_another_margins(passages, span):
            return None
        if not ((label and form != "sign") or _stands_alone(passages, occurrence, things)):
            return None
        if caption.excepts(passages, span, label, things) or self._is_anothers(passages, span, label, things, subjects):
            return None
        if label:
            tie, thing = self._labelled(passages, occurrence, label, subjects)
        else:
            tie, thing = self._unlabelled(passages, occurrence, things, subjects)
            if tie < Tie.SAID and (label := caption.after(passages, span)):
                tie = Tie.SAID
        if tie > Tie.NEAR and not label and self._describes_another(passages, occurrence, things):
            tie = Tie.NEAR if caption.is_of_a_thing else Tie.INFERRED
        if caption.is_of_a_tumour and not label and subjects.is_where_it_spread(span, self.name):
            tie = min(tie, Tie.NEAR)
        if pattern(POLAR).fullmatch(choice) and pattern(_UNANSWERED).match(passages.text, span[1]):
            tie = min(tie, Tie.NEAR)
        status = self._stances.of(passages, occurrence, thing) if tie else "present"
        if tie and pattern(_TICKED).match(passages.text, span[0]):
            tie, status = Tie.LABELLED, "present"
        kept = (
            tie > Tie.NEAR
            and passages.concepts(span) & self._sides
            and not pattern(_OF_THE_PAST).match(passages.text, span[0])
        )
        if kept and status in ("asked", "past") and (affirmed := passages.affirmed(things)):
            tie, status, thing = Tie.INFERRED, "present", affirmed  # a thing does not change sides
        if tie > Tie.NEAR and status == "past" and self._is_lasting:
            tie, status = Tie.INFERRED, "present"
        doubted = {Doubt.TIED: span if tie <= Tie.INFERRED else None, Doubt.RANGE: _range(passages, occurrence)}
        return Candidate(
            span,
            choice,
            tie,
            status,
            tuple(filter(None, [label, thing.span if thing else None])),
            current=timing.is_current(passages, span),
            concluding=passages.in_conclusion(span[0]),
            doubts={doubt: passages.report.words(words) for doubt, words in doubted.items() if words},
        )

    def _describes_another(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> bool:
        span, _, form = occurrence
        if not self._is_open or form not in ("name", "synonym") or pattern(POLAR).fullmatch(passages.text, *span):
            return False
        own = touches((span[0], span[1] + _LEAD), [thing.span for thing in things if thing.span[1] > span[1]])
        return not own and self._loosely.describes_another(passages, span)

    def _is_another_margins(self, passages: Passages, span: Span) -> bool:
        return bool(self._margin) and is_of_another(self._margin, passages.text[slice(*passages.around(span))])

    def _is_anothers(
        self, passages: Passages, span: Span, label: Span | None, things: Sequence[Mention], subjects: Subjects
    ) -> bool:
        """Whether a label that does not say of what it is belongs to another scale or another thing."""
        caption, text = self._caption, passages.text
        if not label or not ((bare := is_bare(text, label)) or caption.is_hint(text, label)):
            return False
        follows_the_thing = touches((label[0] - 2, label[0]), [thing.span for thing in things])
        if bare and caption.is_another_scale(text, label) and not follows_the_thing:
            return True
        return not caption.is_vague and subjects.describes_another(span, label)

    def _labelled(self, passages: Passages, occurrence: Occurrence, label: Span, subjects: Subjects) -> Tied:
        caption, text = self._caption, passages.text
        sided = passages.concepts(occurrence.span) & self._sides  # a form's laterality is that of all that it describes
        if is_bare(text, label) and caption.subject and not (caption.is_vague or caption.known.of or sided):
            return subjects.of_label(label, caption.is_of_a_tumour)
        return Tie.INFERRED if occurrence.form == "numeral" and caption.is_hint(text, label) else Tie.LABELLED, None

    def _unlabelled(
        self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention], subjects: Subjects
    ) -> Tied:
        (span, _, form), text, terms = occurrence, passages.text, self._caption.terms
        if form == "code":
            prefix = codes.prefix(text, span[0])
            firmness = Tie.LABELLED if prefix == self._prefix else Tie.INFERRED if prefix else Tie.SAID
            return firmness if codes.in_stage(text, *span) else Tie.NONE, None
        if form == "hint":
            return Tie.INFERRED, None
        tie, thing = subjects.of(span)
        topical = form == "topic" or (form == "wording" and self._occurrences.topics)
        if tie < Tie.SAID and topical and pattern(_TELLS_ALL).fullmatch(text, *span):
            return (tie, thing) if things and subjects.describes_another(span) else (Tie.SAID, None)
        if tie < Tie.SAID and topical and self._caption.is_of_a_tumour and pattern(r"G ?\d").fullmatch(text, *span):
            staged = codes.has_stage(text[slice(*passages.around(span))])
            thing = None if staged else passages.affirmed(things)
            return Tie.SAID if staged else Tie.INFERRED if thing else Tie.NEAR, thing
        if terms and not things and form == "wording" and span[1] - span[0] > 2:
            common = passages.concepts(span) & self._sides or pattern("{everyday}|both").fullmatch(text, *span)
            return Tie.NONE if common or (
                " " not in text[slice(*span)] and subjects.has_a_noun(span)
            ) else Tie.NEAR, None
        free = Tie.NONE if terms or tie >= Tie.SAID else self._without_terms(passages, occurrence, things)
        return (free, None) if free > tie else (tie, thing)

    def _without_terms(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> Tie:
        """Where the column names no thing, the more a choice's words tell, the less they need one."""
        (span, choice, form), caption, text = occurrence, self._caption, passages.text
        tokens = [token for _, token in passages.tokens(*span)]
        is_a_place = any(t.role == "site" or t.concepts & (self._sides | {"bilateral"}) for t in tokens)
        a_tumour = caption.is_of_a_tumour and any("tumor" in token.concepts for token in tokens)
        is_it = a_tumour or touches(span, [thing.span for thing in things])  # a kind of the thing
        if form == "wording" and caption.subject and pattern("{anything}").fullmatch(text, *span):
            return Tie.NONE
        if form == "wording" and is_a_place and caption.is_of_a_thing and not is_it:
            return Tie.INFERRED
        if form == "wording" or is_it or pattern("{personal}").fullmatch(choice):
            return Tie.SAID
        if things or not tokens or (is_a_place and caption.is_of_a_thing):  # "white" is no word of "white cells"
            return Tie.NONE
        said = (choice, text[slice(*span)]) if form == "name" else (text[slice(*span)],)
        everyday = any(map(pattern("{everyday}").fullmatch, said)) and "change" not in self.name.casefold()
        is_a_phrase = len(tokens) > 1 and not (caption.is_of_a_thing or _range(passages, occurrence))
        is_a_thing = any(token.role == "thing" and not token.adjective for token in tokens)
        if is_a_place or is_a_phrase or (is_a_thing and not everyday):
            return Tie.SAID
        lead, common = max(passages.around(span)[0], span[0] - _LEAD), everyday or form == "synonym"
        named = any(stem.search(text, lead, span[0]) for stem in caption.stems) and " and " not in text[lead : span[0]]
        if caption.is_vague:  # "discharged home", for the discharge destination
            return Tie.INFERRED if named or not common else Tie.NONE
        return Tie.NONE if common else Tie.INFERRED if named or pattern(r"\p{L}\d").fullmatch(choice) else Tie.NEAR


def _stands_alone(passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> bool:
    """Whether it counts without the column's name before it."""
    span, _, form = occurrence
    if form == "sign":  # "ER-", but not "MARGINS- none"
        short = (thing for thing in things if thing.span[1] - thing.span[0] <= _LONGEST_SIGNED)
        return any(thing.span[1] == span[0] for thing in (things if span[1] - span[0] > 1 else short))
    if form == "initial" and passages.text[span[1]] in ",:":  # "Kidney (R), nephrectomy"
        return any(t.role == "site" for _, t in list(passages.tokens(passages.around(span)[0], span[0]))[-1:])
    if form == "initial" or passages.text[slice(*span)].lower() == "both":  # "both tumours" may be on one side
        following = (token for _, token in passages.tokens(span[1], passages.around(span)[1]))
        roles = ("site", "thing") if form == "initial" else ("site",)
        return any(t.role in roles or pattern("{specimen}|lobes|sides").match(t.text) for t in islice(following, 2))
    if form == "numeral" and pattern(_OUT_OF).match(passages.text, span[1]):  # "a 2/6 systolic murmur"
        return touches((span[1], span[1] + _LEAD), [thing.span for thing in things])
    if form == "numeral":  # "hemophilia A", but not "nodule 2"
        named = any(passages.text[thing.span[1] : span[0]] == " " for thing in things)
        return named and passages.text[slice(*span)].isupper()
    return True


def _as_ranges(text: str, found: list[Occurrence]) -> list[Occurrence]:
    """ "Mild to moderate" is one, and has the second's choice."""
    joined: list[Occurrence] = []
    for one in found:
        gap = (joined[-1].span[1], one.span[0]) if joined else None
        if gap and pattern(_TO).fullmatch(text, *gap):
            one = one._replace(span=(joined.pop().span[0], one.span[1]))
        elif gap and one.form == "numeral" and pattern(_DASH).fullmatch(text, *gap) and _is_next(joined[-1], one):
            first = joined.pop()
            one = first._replace(span=(first.span[0], one.span[1]), choice=one.choice)
        joined.append(one)
    return joined


def _is_next(one: Occurrence, other: Occurrence) -> bool:
    """ "Grade 2-3" is a range, and "grade 1-3" a scale."""
    first = codes.number(one.choice)
    return first is not None and first + 1 == codes.number(other.choice)


def _range(passages: Passages, occurrence: Occurrence) -> Span | None:
    """As in "moderately to poorly differentiated" or "grade 2-3"."""
    (start, end), (first, last) = occurrence.span, passages.around(occurrence.span)
    if pattern(rf".+{_TO}(?!the\b)\w.*|G? ?[\dI]+{_DASH}[\dIV]+").fullmatch(passages.text, start, end):
        return start, end
    if before := pattern(_SPANNING).search(passages.text, max(first, start - _LEAD), start):
        return before.start(), end
    after = pattern(_OPENS_RANGE).match(passages.text, end, last) if occurrence.form in ("numeral", "code") else None
    return after and (start, after.end())

"""A column that is one of several choices: which of their occurrences in a report are its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values import facts, timing
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.captions import Caption
from rationale_hf.values.choices.loose import Loosely
from rationale_hf.values.choices.occurrences import Occurrence, Occurrences
from rationale_hf.values.choices.ranges import as_ranges, range_of
from rationale_hf.values.choices.sides import is_in_the_midline, with_both
from rationale_hf.values.choices.stances import Stances
from rationale_hf.values.choices.subjects import Subjects
from rationale_hf.values.choices.ties import Ties
from rationale_hf.values.margins import is_of_another, named_margin
from rationale_hf.values.passages import Passages
from rationale_hf.values.things import or_its_masses, partly_named, primary
from rationale_hf.values.wording import pattern

# "It was left in place", "two nodes, both hilar", "the controls were positive"
_NO_CHOICE = (
    r"(?<=\b(?:was|were|been|be|s?he|patient)\s+(?:\w+ly\s+)?)left"
    r"\s+(?:in|to|alone|for|with|open|at|the|un\w+ed|against)\b"
    r"|both\s+(?!(?:the\s+)?(?:left|right))(?:the\s+)?\w+(?<![^u]s)\s+and\s+(?:the\s+)?\w+\s*(?:$|[.,;])"
    r"|both\s+(?:left|right)\s+(?!and\b|&|(?:\w+\s+){1,2}and\s+(?:the\s+)?(?:left|right))"
    r"|(?:left|right)[\s-]hand(?:ed|[\s-]dominant)"
    r"|well[\s-]+differentiated\s+(?:\w+\s+)?(?:neuroendocrine|liposarcoma)|never\s+(?:assessed|asked)"
    r"|(?:squamous\s+cell\s+carcinoma|SCC)[\s-]+(?:related\s+)?antigen|right[\s-]angle"
    r"|(?<=\b(?:risks?|chances?|likelihood)\s+(?:of|for)\s+)\p{L}|(?<![:=]\s*)mortality"
    r"|(?<=\n[^\S\n]*)\d[.)] +\p{L}"  # the number of an item
    r"|(?<=,\s)both\s+\w+(?:al|ic|ar|ary)\s*(?:$|[.;)])"
    r"|(?<=\bcontrols?\b[^,;.:()]{0,30})(?:positive|negative)|(?:positive|negative)(?:\s+\w+){0,2}\s+controls?\b"
)
# The first word of "no pars defect" answers no column.
_DETERMINER = r"(?<![:=?]\s*|\s-\s*)(?:no[^\S\n]+\p{L}|none\s+of\b)"
# "Twice daily" is not daily.
_QUALIFIED = r"(?<=\b(?P<how>twice|thrice|\w+ times|near(?=.(?:total|complete))|semi|bi(?=-))[\s-])"
_ABANDONED = r"(?:\s+(?!not?\b|never|without|{preposition}|after)\p{L}+){0,4}?,?\s+{abandoned}"
_IN_ITS_PLACE = r"(?<=(?<!\b(?:not|never)\s+)\bconverted\s+to\s+(?:an?\s+)?)"
_OF_THE_PAST = r"(?<=\b(?:previous|prior|past|remote)\s+)\w+\s+(?:\w+\s+)?\w+ectomy"
_TOLD_OF = r"\s*:|\s+(?:is|are|was|were|ha[sd]|have|appears?|remains?|looks?)\s+(?!seen|noted|identified|present|found)"
_ANY_VESSEL = r"LVS?I|(?:lymph[\w /-]*vascular|angio-?lymphatic)(?: space)? invasion"
_IN_VESSELS = r"\b(?:\w*lymph\w*|\w*vascular)[\s.]+(?:space[\s.]+)?invasion"  # which a scan's full stop may part
_PASSAGES_FOR_A_SIDE = 4  # a report that is about one side names it at least once in so many


class Choices(Column):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        super().__init__(name, entry)
        self._occasion = timing.Occasion(name)
        self._caption = caption = Caption(name, entry, lexicon)
        self.subject, self._sides = caption.subject, lexicon.lists["sides"]
        self.sought, self.assumes_its_subject = caption.sought, caption.is_assumed
        self._margin = [caption.words, *entry["terms"]] if named_margin([caption.words, *entry["terms"]]) else []
        self._occurrences = Occurrences(caption.words, entry, lexicon)
        self._stances = Stances(name, self.key, entry, caption)
        self._is_of_vessels = bool(pattern(_ANY_VESSEL).fullmatch(name))
        self._prevails = ("yes", "present") if self._is_of_vessels else caption.known.prevails
        self.default_pick = caption.known.pick or "commonest"
        self._is_lasting = (
            bool(pattern(r"\b(?:(?:sub)?type|stage|severity|class)\b").search(caption.words)) and caption.is_chronic
        )
        fixed = caption.is_open or caption.has_sides or caption.is_of_a_tumour or caption.is_of_a_marker
        fixed = fixed or any(map(codes.is_code, entry["choices"])) or "present" in self._stances.by_ruling
        self._can_change = not (fixed or self.is_picked or entry.get("when") == "ever")
        self._loosely = Loosely(caption.words, caption.terms, lexicon)
        self._ties = Ties(name, self.key, caption, self._occurrences, self._loosely, lexicon)

    def rank(self, candidate: Candidate) -> float:
        return list(self.entry["choices"]).index(str(candidate.value))

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        if not self._caption.is_of_an_organ:  # "The heart is normal" has no cardiomegaly that could be mild
            things = [thing for thing in things if not (thing.ruling.site and thing.footing is Footing.TERM)]
        things = [thing for thing in things if not self._is_another_margins(passages, thing.span)]
        if self._caption.is_of_a_tumour:
            things = primary(passages, things, " ".join([self.name, *self.entry["terms"]]))
        if self._caption.has_sides and (self.assumes_its_subject or (things and self._caption.is_of_a_tumour)):
            things = or_its_masses(passages, things, self.key)
        if not self.assumes_its_subject:
            return self._of(passages, things)
        found = list(self._of(passages, things)) if things else []
        tied = passages.affirmed(things) and any(candidate.holds and candidate.tie > Tie.NEAR for candidate in found)
        if tied or (self._caption.has_sides and passages.affirmed(things) and is_in_the_midline(passages, things)):
            return iter(found)
        return self._untied(passages, things)

    def _untied(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """A side that is given once, in passing, or for a node or a margin, only suggests the tumour's."""
        found, subjects = list(self._of(passages, [])), Subjects(passages, things, self._occurrences)
        once = len(found) == 1 and passages.affirmed(things)
        in_passing = len(passages.spans) > _PASSAGES_FOR_A_SIDE * len(found)
        for candidate in found:
            seldom = once or (in_passing and candidate.tie < Tie.LABELLED and not candidate.concluding)
            unsure = candidate.tie and (seldom or (things and subjects.is_another_parts_side(candidate.span)))
            if passages.affirmed(things) and subjects.describes_another(candidate.span):  # "a right effusion"
                candidate, unsure = replace(candidate, tie=min(candidate.tie, Tie.NEAR)), candidate.tie
            elif subjects.is_a_devices_side(candidate.span):
                tie = Tie.NEAR if passages.affirmed(things) else Tie.INFERRED
                candidate, unsure = replace(candidate, tie=min(candidate.tie, tie)), candidate.tie
            yield candidate.guessed(passages) if unsure else candidate

    def _of(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        found = self._occurrences.find(passages.text)
        found = found if self._caption.has_sides else as_ranges(passages.text, found)
        read = (self._candidate(passages, occurrence, things) for occurrence in found)
        worded = with_both(passages, list(filter(None, read)), self.entry["choices"])
        if self._caption.has_sides and is_in_the_midline(passages, things):
            worded = [c if c.tie >= Tie.SAID else replace(c, tie=Tie.NONE) for c in worded]
        if (
            self._caption.has_sides
            and len({c.value for c in worded}) == 1
            and sum(c.tie > Tie.NEAR for c in worded) > 1
        ):
            worded = [replace(c, doubts={}) for c in worded]  # the report knows no other side
        yield from worded
        if not any(candidate.holds and candidate.tie > Tie.NEAR for candidate in worded):
            yield from self._stances.implied(passages, things, worded)

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """Where several choices are tied loosely, none is taken."""
        found = []
        for occurrence in self._occurrences.find(passages.text) if not self.entry.get("exact") else ():
            tie, words = self._loosely.of(passages, occurrence)
            if (
                tie
                and (candidate := self._candidate(passages, occurrence, things))
                and candidate.value
                and candidate.tie <= tie
            ):
                status = "past" if candidate.status == "past" else self._stances.of(passages, occurrence, None)
                doubts = {**candidate.doubts, Doubt.TIED: passages.report.words(occurrence.span)}
                found.append(replace(candidate, tie=tie, status=status, support=words, doubts=doubts))
        found += self._stances.hinted(passages, self._caption.known.denied_by)
        beside = [c for c in found if c.tie > Tie.NEAR and any(start == c.span[1] + 1 for start, _ in c.support)]
        found = beside or found  # "2+ ketones and 1+ protein"
        several = len({c.value for c in found if c.tie > Tie.NEAR and c.holds}) > 1
        return (replace(candidate, tie=Tie.NEAR) if several else candidate for candidate in found)

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """A choice in words of its own that was given to nothing, or else the name's words apart from any choice."""
        for occurrence in self._occurrences.find(passages.text) if self._caption.is_open else ():
            if (
                self._loosely.is_telling(passages, occurrence)
                and self._stances.of(passages, occurrence, None) == "present"
            ):
                yield Candidate(occurrence.span, occurrence.choice, Tie.NEAR)
        partly = (
            partly_named(passages, self) if self._occasion.is_asked and "present" in self._stances.by_ruling else []
        )
        for span in chain(partly, self._loosely.named(passages) if not self._caption.has_sides else ()):
            if not pattern("{wanting}").search(passages.text, *passages.around(span)) or self._stances.by_ruling:
                yield Candidate(span, None, Tie.NONE, doubts={Doubt.UNREAD: passages.report.words(span)})

    def pick(self, candidates: Sequence[Candidate]) -> Candidate:
        """One margin that is involved makes the margins positive, and one kind of vessel the invasion present."""
        prevails = () if "pick" in self.entry else self._prevails
        return super().pick(
            [c for c in candidates if str(c.value).casefold() in prevails and c.tie >= Tie.SAID] or candidates
        )

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """ "T3" casts no doubt on "T3a", nor an inferred choice on one that is said, unless it is the other side."""
        untied = chosen.tie is Tie.SAID and not chosen.support and self._caption.is_open
        least = Tie.INFERRED if self._caption.has_sides or untied else min(chosen.tie, Tie.SAID)
        wider = str(chosen.value)[:2] if codes.is_code(str(chosen.value)) else None
        return [c for c in super().rivals(chosen, candidates) if c.tie >= least and c.value != wider]

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """With a choice such as "never", to name the thing is to speak of the column. What is said of it may also
        be a choice in other words."""
        by_ruling, subjects = self._stances.by_ruling, Subjects(passages, things, self._occurrences)
        told = [
            t
            for t in things
            if by_ruling or (self._caption.is_open and pattern(_TOLD_OF).match(passages.text, t.span[1]))
        ]
        own = [thing.span for thing in told if passages.status(thing) in ANSWERS[: 3 if by_ruling else 2]]
        own += [m.span() for m in pattern(_IN_VESSELS).finditer(passages.text)] if self._is_of_vessels else []
        labels = self._caption.anywhere(passages, things)
        return [*(label for label in labels if not subjects.describes_another(label)), *own]

    def _candidate(self, passages: Passages, occurrence: Occurrence, things: Sequence[Mention]) -> Candidate | None:
        span, choice, _ = occurrence
        idle = not self._occurrences.is_roundabout and pattern(_NO_CHOICE).match(passages.text, span[0])
        if idle or self._is_another_margins(passages, span):
            return None
        if choice.casefold() in ("no", "none") and pattern(_DETERMINER).match(passages.text, span[0]):
            return None
        if qualified := pattern(_QUALIFIED).match(passages.text, span[0]):
            whole = qualified.start("how"), span[1]
            return Candidate(whole, None, Tie.NEAR)
        if not (tied := self._ties.of(passages, occurrence, things)):
            return None
        tie, thing, label = tied
        status = self._stances.of(passages, occurrence, thing) if tie else "present"
        if (ticked := facts.is_ticked(passages.text, span)) is not None and tie:
            tie, status = (Tie.LABELLED, "present") if ticked else (tie, "absent")
        kept = (
            tie > Tie.NEAR
            and passages.concepts(span) & self._sides
            and not pattern(_OF_THE_PAST).match(passages.text, span[0])
        )
        if kept and status in ("asked", "past") and (affirmed := passages.affirmed(things)):
            tie, status, thing = Tie.INFERRED, "present", affirmed  # a thing does not change sides
        if tie > Tie.NEAR and status == "past" and self._is_lasting:
            tie, status = Tie.INFERRED, "present"
        if self._caption.is_open and pattern(_ABANDONED).match(passages.text, span[1]):
            status = "past"
        elif self._caption.is_open and pattern(_IN_ITS_PLACE).match(passages.text, span[0]):
            tie = max(tie, Tie.INFERRED)
        occasion = timing.occasion(passages, span) if tie and self._occasion.is_asked else ""
        asked = self._occasion.is_in(occasion)
        tie = min(tie, Tie.NEAR) if self._occasion.is_another(occasion) else tie
        status = "present" if asked and status == "past" else status
        unsure = tie <= Tie.INFERRED or (self._occasion.must_be_said and self._caption.words != self.name and not asked)
        doubted = {Doubt.TIED: span if unsure else None, Doubt.RANGE: range_of(passages, occurrence)}
        candidate = Candidate(
            span,
            choice,
            tie,
            status,
            tuple(filter(None, [label, thing.span if thing else None])),
            current=timing.is_current(passages, span),
            concluding=passages.in_conclusion(span[0]),
            named=asked,
            doubts={doubt: passages.report.words(words) for doubt, words in doubted.items() if words},
        )
        changes = self._can_change and tie and not asked
        return facts.as_stated(passages, candidate.dated(timing.dated(passages, span) if changes else None))

    def _is_another_margins(self, passages: Passages, span: Span) -> bool:
        return bool(self._margin) and is_of_another(self._margin, passages, span)

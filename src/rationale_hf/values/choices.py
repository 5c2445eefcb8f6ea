"""A column that is one of several choices: where a report words each, and whether that is said of the thing."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon, lexicon_with
from rationale_hf.clinical.mentions import ANSWERS, Mention
from rationale_hf.clinical.phrases import Token
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values import codes, timing
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import Measure, further, measure_for, pattern, phrases, ruling_of

_LINKED = r"(?:[\s:=.#(\p{Pd}]|\([^()]{1,40}\)|\b(?:is|was|of|score|category|group|overall)\b)*"
_SPANNING = (
    r"\b(?:\w+ly|well|moderate|low|intermediate|I+|\d)[\s.]*(?:-?to-?|or|/|[-–](?<=[\dI].))[\s.]*(?:focally\s+)?$"
)
_OPENS_RANGE = r"\s*(?:to|or|[-–])\s*(?:\d|I+V?)\b(?![.,]\d)"
_PAST = r"\b(?:former|ex|past|prior|previous|quit|stopped|history)\b"
_STOPPED = r"\b(?:former\w*|ex|quit\w*|stopped|used to|gave up|ceased)\b"
_NEVER = r"\b(?:never|non)"  # someone who does not smoke may have smoked
_SAID_OF = r"[^\S\n]*(?::\s*)?"
_LISTED = r"(?:(?:,\s*[\w-]+)*(?:,?\s+and\s+|/)[\w-]+)+\s*(?::|are|were)?\s*(?:(?:both|all)\s+)?"
_ENDS = r"\s*(?:$|[^\w\s-]|(?:and|but|in|by|with)\b)"
_PRONOUN = r"\W*(?:it|this)\s+(?:is|has|was|appears|shows|lies)\b"
_DENIED = r"\b(?:not|no|than|without)\s+(?:(?:an?|been|\w+ly|further|longer|(?:evidence|signs?)\s+of)\s+){0,2}$"
_DIRECTION = r"\b(?:shift|deviat|displac|push)\w*\s+(?:\w+\s+){0,3}(?:to|towards?)\s+(?:the\s+)?$"
_NO_RIVAL = r"{feature}|{size}|\w+ectomy|biopsy|excision|resection"
_NEAREST_WORDS = 6
_FURTHEST_HEADING = 3  # passages
_NEAR = 60  # characters


class Choices(Column):
    default_pick = "commonest"

    def __init__(self, name: str, entry: Entry, lexicon: Lexicon | None = None) -> None:
        super().__init__(name, entry)
        words, self._lexicon = name.replace("_", " "), lexicon or lexicon_with()
        plain = " ".join(pattern("{attribute}").sub(" ", words).split())
        attributes = pattern("{attribute}").findall(words)
        known = measure_for([words, *attributes]) or Measure()
        # A term such as "grade" or "FIGO stage" is another name for the column, and no thing.
        names = [term for term in entry["terms"] if pattern("{attribute}$").search(term)]
        self._terms = terms = [term for term in entry["terms"] if term not in names]
        self.subject = next(iter(terms), known.of or (plain if len(plain) > 2 else None))
        self._is_vague = not any(
            word.concepts[0] in self._lexicon.things | self._lexicon.sites
            for word in self._lexicon.vocabulary.wording(self.subject or "")
        )
        # "Grade 2" needs no thing beside it, and "side" could be any thing's.
        own = [name for name in (*attributes, *known.names) if not terms or name.lower() != "side"]
        own += [*terms, *filter(None, [plain])] * self._is_vague  # "NYHA III"
        self._labels = phrases((words, *names, *(name for name in own if not terms or known.names or self._is_vague)))
        self._by_ruling = {ruling_of(choice): choice for choice in reversed(entry["choices"])}
        others = [other for other in known.exceptions if other.casefold() not in words.casefold()]
        self._exceptions = phrases((*entry["except"], *others))
        self._wordings = [wording for choice in entry["choices"] for wording in self._wordings_of(choice)]

    def rank(self, candidate: Candidate) -> float:
        return list(self.entry["choices"]).index(str(candidate.value))

    def occurrences(self, text: str) -> list[tuple[Span, str, str]]:
        """Each place with its choice, and "numeral", "sign", "code", "name" or "wording"."""
        found = [(m.span(), choice, form) for search, choice, form in self._wordings for m in search.finditer(text)]
        kept, taken = [], set[int]()
        # Of those that overlap, the longest; and of "T1" and "T1c", the narrower.
        for span, choice, form in sorted(found, key=lambda item: (item[0][0] - item[0][1], -len(item[1]))):
            if taken.isdisjoint(range(*span)) and not pattern(r"(?<=\b(?:non|ex)[ -])").match(text, span[0]):
                kept.append((span, choice, form))
                taken.update(range(*span))
        return sorted(kept)

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        worded = list(self._worded(passages, things))
        yield from worded
        if not any(candidate.holds and candidate.tie > Tie.NEAR for candidate in worded):
            yield from self._implied(passages, things, worded)

    def _implied(self, passages: Passages, things: Sequence[Mention], worded: list[Candidate]) -> Iterator[Candidate]:
        """Where no choice is worded: "not involved" is negative, and "she quit smoking" is former."""
        denied = [c for c in worded if c.status == "absent" and c.tie >= Tie.SAID and c.value == "positive"]
        if denied and "absent" in self._by_ruling:
            yield replace(denied[0], value=self._by_ruling["absent"], status="present")
            return
        for thing in things:
            status, words = passages.status(thing), passages.report.words(thing.clause)
            choice = self._by_ruling.get(status)
            if choice and (choice.casefold() != "never" or pattern(_NEVER).search(words)):
                support = tuple(passages.report.units[unit] for unit in thing.statement.units)
                candidate = Candidate(thing.span, choice, Tie.SAID, support=support)
                plain = status == "absent" or (status == "past" and pattern(_STOPPED).search(words))
                yield candidate if plain else candidate.doubted(Doubt.TIED, passages.report.words(thing.span))

    def _worded(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        text = passages.text
        for span, choice, form in self.occurrences(text):
            first, last = passages.around(span)
            label = self._label(text, span, first)
            signed = any(thing.span[1] == span[0] for thing in things) if form == "sign" else form != "numeral"
            if not (label or signed) or self._excepted(passages, span, label, things):
                continue
            tie, thing = (Tie.LABELLED, None) if label else self._tie(passages, span, form, things)
            if label and self._terms and _grades_another(passages, (span[1], last), things):
                continue
            words = passages.report.words(span)
            candidate = Candidate(
                span, choice, tie, support=tuple(filter(None, [label, thing.span if thing else None]))
            )
            candidate = replace(candidate, status=self._status(passages, candidate, form, thing))
            if tie <= Tie.INFERRED:
                candidate = candidate.doubted(Doubt.TIED, words)
            if spanning := pattern(_SPANNING).search(text, max(first, span[0] - 25), span[0]):
                candidate = candidate.doubted(Doubt.RANGE, passages.report.words((spanning.start(), span[1])))
            elif form == "numeral" and (opens := pattern(_OPENS_RANGE).match(text, span[1], last)):
                candidate = candidate.doubted(Doubt.RANGE, passages.report.words((span[0], opens.end())))
            yield candidate

    def _wordings_of(self, choice: str) -> Iterator[tuple[regex.Pattern, str, str]]:
        own = self.entry["choices"][choice]
        for source in () if self.entry.get("exact") else further(choice):
            sign = not source.startswith("(")
            edge = r"(?<=\w)" if sign else r"(?<!\w)"
            yield regex.compile(rf"{edge}{source}(?=$|[\s/,;.)])", regex.I), choice, "sign" if sign else "name"
        for text in (choice, *own):
            if codes.is_numeral(text):
                yield regex.compile(codes.numeral(text), regex.I), choice, "numeral"
            elif codes.is_code(text):
                yield regex.compile(codes.code(text)), choice, "code"
            else:
                vocabulary = self._lexicon.vocabulary
                concepts = None if self.entry.get("exact") else vocabulary.exactly(text)
                same = vocabulary.synonyms.get(concepts, []) if concepts else []
                # The lexicon's words for an organ also name its parts, which the choices may tell apart.
                same = [] if concepts and self._lexicon.sites.issuperset(concepts) else same
                written = {other.casefold() for c, more in self.entry["choices"].items() for other in (c, *more)}
                texts = (text, *(other for other in same if other.casefold() not in written and other[0] != "-"))
                short = tuple(form for t in texts if len(t) == 2 for form in (t.upper(), t.capitalize()))
                yield phrases((*texts, *short)), choice, "wording" if text in own else "name"

    def _label(self, text: str, span: Span, first: int) -> Span | None:
        """The column's name, if the choice follows it: "Grade: 2"."""
        labels = [match.span() for match in self._labels.finditer(text, max(first, span[0] - _NEAR), span[1])]
        return next(
            (
                label
                for label in labels[::-1]
                if label[1] <= span[0] and pattern(_LINKED).fullmatch(text, label[1], span[0])
            ),
            None,
        )

    def _excepted(self, passages: Passages, span: Span, label: Span | None, things: Sequence[Mention]) -> bool:
        """Whether it is part of an exception, or stands right beside one and not beside the thing."""
        text, (first, last) = passages.text, passages.around(span)
        start = label[0] if label else span[0]
        for other in self._exceptions.finditer(text, max(first, start - _NEAR), min(last, span[1] + _NEAR)):
            if label and label[0] < other.start() < label[1]:
                continue
            gap = text[other.end() : start] if other.end() <= start else text[span[1] : other.start()]
            lead = other.end() <= start and not any(other.end() <= t.span[0] < span[1] + 25 for t in things)
            if regex.fullmatch(r"[\s\p{Pd}:(,]*(?:\w+[\s,]+){0,1}" if lead else r"[\s\p{Pd}]*(?:\w+\s+)?", gap):
                return True
        return False

    def _tie(self, passages: Passages, span: Span, form: str, things: Sequence[Mention]) -> tuple[Tie, Mention | None]:
        if form == "code":
            staged = codes.in_stage(passages.text, *span)
            return (
                Tie.NONE if not staged else Tie.SAID if codes.is_clinical(passages.text, span[0]) else Tie.LABELLED
            ), None
        tie, thing = self._to_a_thing(passages, span, things)
        if not tie and things and _is_specimens_side(passages, span, self._lexicon):
            return Tie.INFERRED, next((t for t in things if passages.status(t) in ANSWERS[:2]), things[0])
        if self._terms or tie >= Tie.SAID:
            return tie, thing
        tokens = [token for _, token in passages.tokens(*span)]
        telling = len(tokens) > 1 or any(
            t.role in ("thing", "site") or not t.concepts.isdisjoint(self._lexicon.lists["sides"]) for t in tokens
        )
        if form == "wording" or (telling and not things):
            return Tie.SAID, None
        # The column names no thing that the choice could be tied to.
        free = self._is_vague and not things and not pattern("{everyday}").fullmatch(passages.text, *span)
        return (Tie.INFERRED, None) if free else (tie, thing)

    def _to_a_thing(self, passages: Passages, span: Span, things: Sequence[Mention]) -> tuple[Tie, Mention | None]:
        first, last = passages.around(span)
        beside = things[bisect_left(things, first, key=_start) : bisect_left(things, last, key=_start)]
        ties = [(self._in_sentence(passages, span, thing), thing) for thing in beside]
        if ties:
            return max(ties, key=lambda pair: (pair[0], -abs(pair[1].span[0] - span[0])))
        here, at = passages.index(span[0]), bisect_left(things, last, key=_start)
        if at and passages.index(things[at - 1].span[0]) == here - 1 and pattern(_PRONOUN).match(passages.text, first):
            return Tie.SAID, things[at - 1]
        # A line with no verb, such as "Left breast, excision", heads what follows.
        following = next((t for t in things[at : at + 3] if passages.status(t) in ANSWERS[:2]), None)
        if following and passages.index(following.span[0]) - here <= _FURTHEST_HEADING:
            later = self.occurrences(passages.text[last : passages.around(following.span)[1]])
            if not later and not passages.finder.grammar.reports(passages.text[first:last]):
                return Tie.INFERRED, following
        return Tie.NONE, None

    def _in_sentence(self, passages: Passages, span: Span, thing: Mention) -> Tie:
        ahead = span[0] < thing.span[0]
        start, end = (span[1], thing.span[0]) if ahead else (thing.span[1], span[0])
        gap = passages.text[start:end]
        between = [token for _, token in passages.tokens(start, end)] if start < end else []
        if pattern(_DIRECTION).search(passages.text, max(span[0] - _NEAR, 0), span[0]):
            return Tie.NONE
        if pattern(
            r"\s*(?:(?:in|of|for)\s+(?:the\s+)?(?:{size}\s+of\s+(?:the\s+)?)?)?" if ahead else _SAID_OF
        ).fullmatch(gap):
            return Tie.SAID
        if not ahead and pattern(_LISTED).fullmatch(gap) and pattern(_ENDS).match(passages.text, span[1]):
            return Tie.SAID  # "ER and PR are negative"
        if ahead and pattern(r"\b(?:the|an?)\b").search(gap) and not any(t.role == "site" for t in between):
            return (
                Tie.NONE if not gap.lstrip().startswith((",", ":")) else Tie.INFERRED
            )  # "left before the mass was seen"
        if (by_phrases := _by_phrases(passages, span, thing, gap)) is not None:
            return by_phrases
        if not ahead and timing.is_current(passages, span) and not any(map(_is_thing, between)):
            return Tie.SAID  # "the regurgitation, severe last year, is now mild"
        if pattern(r";|\b(?:but|whereas|while)\b").search(gap) or self.occurrences(gap):
            return Tie.NONE
        if ahead and ":" in gap:  # "Left breast, excision: carcinoma"
            return Tie.SAID
        if any(map(_is_thing, between)) or (not ahead and pattern(r"(?:,|\band)\s+the\b").search(gap)):
            return Tie.NONE
        return Tie.SAID if not ahead and len(between) <= _NEAREST_WORDS else Tie.INFERRED

    def _status(self, passages: Passages, candidate: Candidate, form: str, thing: Mention | None) -> str:
        text, (start, end) = passages.text, candidate.span
        if pattern(_DENIED).search(text, max(passages.around(candidate.span)[0], start - _NEAR), start):
            return "absent"
        if (
            timing.then(passages, candidate.span)
            and self.entry.get("when") != "ever"
            and not self._by_ruling.get("past")
        ):
            return "past"
        mention = passages.mention(self.name, candidate.span)
        statuses = [passages.status(mention)]
        if thing and text[min(end, thing.span[1]) : max(start, thing.span[0])].strip(" -").lower() in ("", "for"):
            # The choice may itself be the cue, as in "former smoker".
            thing = passages.mention(self.name, (min(start, thing.span[0]), max(end, thing.span[1])))
        statuses += [passages.status(thing)] if thing else []
        idle = {
            "absent": form in ("code", "numeral", "sign"),  # "negative for tumour (pN0)" denies no stage
            "past": pattern(_PAST).search(f"{candidate.value} {text[start:end]}"),
        }
        statuses = [status for status in statuses if not idle.get(status) and status != "present"]
        return min(statuses, key=lambda status: status == "uncertain", default="present")


def _by_phrases(passages: Passages, span: Span, thing: Mention, gap: str) -> Tie | None:
    """None if the sentence's phrases give the words neither to the thing nor to another."""
    offset, sentence = passages.sentence(thing.span[0])
    inside, words = (
        [token for token in sentence.tokens if start < offset + token.word.end and offset + token.word.start < end]
        for start, end in (thing.span, span)
    )
    if not (inside and words):
        return None
    head, word = next((token for token in inside[::-1] if token.role == "thing"), inside[-1]), words[0]
    rivals = [t for t in sentence.phrases[word.phrase].tokens if _is_thing(t) and t not in (*inside, *words)]
    nearer = any(t.chunk == word.chunk and (t.phrase, t.chunk) != (head.phrase, head.chunk) for t in rivals)
    if nearer or (rivals and word.phrase != head.phrase and ":" not in gap):
        return Tie.NONE
    return Tie.SAID if word in sentence.own(head) or word in sentence.subject(head)[0] else None


def _is_specimens_side(passages: Passages, span: Span, lexicon: Lexicon) -> bool:
    is_side = any(not token.concepts.isdisjoint(lexicon.lists["sides"]) for _, token in passages.tokens(*span))
    return is_side and bool(pattern("{specimen}").search(passages.text, *passages.around(span)))


def _grades_another(passages: Passages, rest: Span, things: Sequence[Mention]) -> bool:
    """As in "grade 2 hydronephrosis"."""
    (start, end), token = next(passages.tokens(*rest), (rest, None))
    adjacent = token is not None and _is_thing(token) and passages.text[rest[0] : start] == " "
    return adjacent and not any(
        start <= thing.span[0] <= end + 1 or thing.span[0] <= start < thing.span[1] for thing in things
    )


def _is_thing(token: Token) -> bool:
    return token.role == "thing" and not token.adjective and not pattern(_NO_RIVAL).fullmatch(token.text)


def _start(mention: Mention) -> int:
    return mention.span[0]

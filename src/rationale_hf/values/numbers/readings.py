"""A column that is a measure's reading, such as a laboratory result, a score, a count or a dose."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import regex

from rationale_hf.clinical.mentions import Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values import timing
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.numbers.column import Link, Numbers
from rationale_hf.values.numbers.labels import Labels
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities, roman
from rationale_hf.values.wording import pattern, phrases, stems

_LEAD = r"[^\d;]{1,60}$"  # the words before a number, back to the one before it
_TRAIL = r"[^\d,;]{0,25}"
_ROMAN = (
    r"(?:[\s:=()\p{Pd}]|{scale}|group|is|was|of)*+"
    r"(?P<numeral>(?-i:IV|V|I{1,3}|G[1-5]))[a-c]?\b(?![.'’]\w|\s+(?:have|am|will|would))"
)


class Readings(Numbers):
    def __init__(self, name: str, scale: Scale) -> None:
        super().__init__(name, scale)
        self._labels = Labels(
            [scale.measured, *self.entry["terms"]], self.entry["except"], scale.measure, self._occasion
        )
        self._stems = [] if scale.measure.names else stems(scale.measured)
        # A name that is not known may be worded otherwise, but a drug or a laboratory test is named outright.
        unknown = not scale.measure.names and not pattern("gram|activity|/.*liter").search(scale.unit)
        self._has_a_telling_unit = unknown or scale.unit == "kilogram"
        self._is_count = not scale.unit and bool(pattern("{count}").search(scale.measured))

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        text, found = passages.text, quantities(passages.text)
        labels = self._labels.find(text, things)
        graded = [] if self.scale.unit else [pattern(_ROMAN).match(text, span[1]) for span, _ in labels]
        numerals = {roman(text, match.span("numeral")) for match in graded if match}
        for quantity in sorted([*found, *numerals], key=lambda quantity: quantity.span):
            fits = self.scale.converted(quantity) is not None
            tie, owner = self._labels.of(passages, quantity, labels, fits, not self.scale.unit)
            if quantity.form == "dimensions" or (quantity.form == "ratio" and text.startswith("/", quantity.span[1])):
                tie = min(tie, Tie.NEAR)  # a product that was not understood, or one of three
            if owner and quantity.form == "ratio" and (half := _half(text, owner, quantity)) is not None:
                quantity = replace(
                    quantity, numbers=(quantity.numbers[half],), units=quantity.units[-1:], form="single"
                )
            elif self._is_other_part(text, quantity, owner):
                continue
            unnamed = self._has_a_telling_unit and quantity.unit == self.scale.unit and not labels
            unnamed = unnamed and not self._labels.is_claimed(text, 0, quantity.span[0])
            if candidate := self._candidate(passages, quantity, Link(tie, owner), things, bool(labels or unnamed)):
                if not self.scale.unit and Doubt.IMPLAUSIBLE in candidate.doubts:  # "Gleason pattern 4" is no score
                    candidate = replace(candidate, tie=min(candidate.tie, Tie.NEAR))
                yield self._despite_referral(passages, candidate)

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """ "No polyps" gives 0 for their number. A number beside words of the name may be its own."""
        yield from islice(self._beside_its_words(passages), 1)
        for span in self._named(passages, things) if self._is_count else ():
            if passages.status(mention := passages.mention(self.name, span)) == "absent":
                yield Candidate(span, 0.0, Tie.SAID, support=passages.support(mention))

    def _beside_its_words(self, passages: Passages) -> Iterator[Candidate]:
        """Where the report words a name differently. A unit that fits tells as much as one of the name's words."""
        text, stems = passages.text, self._stems
        for quantity in quantities(text) if stems else ():
            (start, end), (first, last) = quantity.span, passages.around(quantity.span)
            fits = self.scale.converted(quantity) is not None or (not self.scale.unit and quantity.unit)
            lead = pattern(_LEAD).search(text, first, start)
            if quantity.spelt or not fits or self._labels.is_claimed(text, first, start):
                continue
            left = lead.start() if lead else start
            before = sum(bool(stem.search(text, left, start)) for stem in stems)
            around = sum(bool(stem.search(text, left, pattern(_TRAIL).match(text, end, last).end())) for stem in stems)
            tie = Tie.INFERRED if before == len(stems) > 1 else Tie.NEAR
            if around + bool(self.scale.unit) >= 2:
                yield from filter(None, [self._candidate(passages, quantity, Link(tie, (left, end)), (), True)])

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """Only a field, or a name with a number in sight that could be its own, can have been misread."""
        text, scale = passages.text, self.scale
        spans = [q.span for q in quantities(text) if (not q.unit and not scale.measure.bare) or scale.read(text, q)[0]]
        return [
            (start, end)
            for start, end in self._named(passages, things)
            if text.startswith(":", end) or (end - start > 1 and _has_in_sight(passages, (start, end), spans))
        ]

    def _named(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        text, labels = passages.text, self._labels.find(passages.text, things)
        return [span for span, role in labels if role == "name" or regex.match(r":\s*\d", text[span[1] :][:4])]

    def _despite_referral(self, passages: Passages, candidate: Candidate) -> Candidate:
        """A result that the referral quotes was measured too, although any other comes before it."""
        if candidate.status != "asked" or candidate.bound or candidate.tie <= Tie.NEAR:
            return candidate
        if timing.earlier(passages, candidate.span):
            return replace(candidate, status="past")
        taken = replace(candidate, status="present", tie=Tie.INFERRED)
        return taken.doubted(Doubt.ASIDE, passages.report.words(candidate.span))

    def _is_other_part(self, text: str, quantity: Quantity, owner: Span | None) -> bool:
        """A blood pressure of one number is not the diastolic one."""
        measure = self.scale.measure
        if quantity.form in ("ratio", "sum") or not measure.part_of:
            return False
        start, end = min(quantity.span[0], (owner or quantity.span)[0]), max(quantity.span[1], (owner or (0, 0))[1])
        return not phrases(tuple(measure.names)).search(text, max(start - 10, 0), end + 15)

    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, mention: Mention) -> str:
        """A measure with a number was taken, whatever is denied or past beside it."""
        status, heading, background = passages.status(mention), mention.statement.ruling, self.scale.measure.background
        if status == "absent" and quantity.bound:
            return status
        if (heading and status == heading.label) or passages.in_referral(quantity.span[0]):
            return "present" if background and status == "asked" else status
        if status == "asked" and quantity.bound:  # "return if the temperature is above 38"
            return status
        if background and status != "other person" and owner:  # "her 60-year-old mother"
            relative = passages.finder.grammar.cues.pattern(r"[\s,-]*{relative}")
            return "other person" if relative.match(passages.text, max(owner[1], quantity.span[1])) else "present"
        return status if status == "other person" else "present"


def _has_in_sight(passages: Passages, name: Span, numbers: Sequence[Span]) -> bool:
    """In its passage or, as a table has it, in the next if this one has no full stop."""
    first, last = passages.around(name)
    ended = passages.text[last - 1] == "."
    return touches((first, last if ended else passages.around((last + 2, last + 3))[1]), numbers)


def _half(text: str, name: Span, quantity: Quantity) -> int | None:
    """Which number is the name's in "QT/QTc 400/440" or "peak/mean gradient 70/45"."""
    graded = pattern("{scale}").search(text, name[0], quantity.span[0])  # "WHO/ISUP grade 3/4"
    if name[0] > quantity.span[0] or graded or "/" not in text[slice(*quantity.span)]:
        return None
    if pattern(r"(?<=\p{L}\s?/\s?)").match(text, name[0]):
        return 1
    return 0 if pattern(r"\s?/\s?\p{L}").match(text, name[1]) else None

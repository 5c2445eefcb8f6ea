"""A column that is a number: which of a report's quantities are its own, and what they come to in its unit."""

from collections.abc import Iterator, Sequence

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.mentions import ANSWERS, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Candidate, Column, Tie, past_threshold
from rationale_hf.values.labels import Labels
from rationale_hf.values.owners import Owners, aspect_in
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities
from rationale_hf.values.units import convert, is_extent, unit_named
from rationale_hf.values.wording import Measure, aspects, measure_for, pattern

_NEAR = 45  # characters in which a cue speaks of a number
_EARLIER = (
    r"(?:{earlier}(?:(?!{now})[^\d;)]|{date}){0,40}|(?<!rang\w+\s+)\bfrom\s+(?:an?\s+)?(?:\w+\s+of\s+)?|\(\s*was\s+)$"
)
_THEN = r"\s*(?:in\s+(?:\w+\s+)?{size}\s*)?{then}(?!\W*(?:measur\w+\s*)?\d)"
_NOW = r"\b(?:now|currently|today)\b[^\d,;]*$"
_REFERENCE = r"{reference}[^\d;)\]]{0,25}$|{difference}\W*(?:(?:of|was|about|approximately)\s+)*$"


class Numbers(Column):
    def __init__(self, name: str, entry: Entry) -> None:
        super().__init__(name, entry)
        self.unit, words = unit_named(entry["unit"]), name.replace("_", " ")
        named = regex.sub(rf"[\s(\[]+{regex.escape(entry['unit'])}[)\]]?$", "", words, flags=regex.I)
        known = None if entry.get("exact") else measure_for([named, *entry["terms"]])
        self.measure = known or Measure()
        self.second = bool(pattern("{second}").search(words) or self.measure.second_of)
        self.is_size = is_extent(self.unit) and not known
        self._aspect = aspect_in(words) if self.is_size else None
        attributes = ["{size}", *(f"{{aspects.{aspect}}}(?<!margins?)" for aspect in aspects())] * self.is_size
        plain = " ".join(pattern("|".join([*attributes, "{second}", "{idle}"])).sub(" ", named).split())
        self.subject = None if known else plain or next(iter(entry["terms"]), words)
        self.default_pick = "first" if not self.is_size else "smallest" if self._aspect == "distance" else "largest"
        self._labels = Labels([named, *entry["terms"]], entry["except"], self.measure)

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        text, found = passages.text, quantities(passages.text)
        labels = self._labels.find(text, [thing.span for thing in things]) if found else []
        owners = Owners(passages, things, self._aspect, " ".join([self.name, *self.entry["terms"]]))
        for quantity in found:
            fits = self.converted(quantity) is not None
            if self.is_size:
                bare = quantity.unit is None and quantity.form != "ratio" and not quantity.spelt
                tie, owner = owners.of(quantity) if fits or bare else (Tie.NONE, None)
            else:
                tie, owner = self._labels.of(passages, quantity, labels, fits, not self.unit)
            if (tie or (fits and self.unit)) and (
                candidate := self._read(passages, quantity, tie, owner, things, owners)
            ):
                yield candidate

    def converted(self, quantity: Quantity, unit: str | None = None) -> list[float] | None:
        """Its numbers in the column's unit."""
        measure = self.measure
        numbers = [
            convert(number, unit or own or "", self.unit, measure.grams, measure.charge)
            for number, own in zip(quantity.numbers, quantity.units, strict=True)
        ]
        return None if None in numbers else [number for number in numbers if number is not None]

    def number(self, quantity: Quantity, numbers: Sequence[float]) -> float:
        """The one that is the column's."""
        if quantity.form == "ratio":
            return numbers[self.second]
        return min(numbers) if quantity.form == "range" and self.entry.get("pick") == "smallest" else max(numbers)

    def rank(self, candidate: Candidate) -> float:
        return float(candidate.value or 0)

    def answer(self, candidate: Candidate) -> str:
        if not candidate.holds:
            return super().answer(candidate)
        if candidate.value is None:
            return "uncertain"
        if "above" not in self.entry and "below" not in self.entry:
            return candidate.status
        low, high = candidate.ends or (self.rank(candidate), self.rank(candidate))
        said = past_threshold(self.entry, low, high, candidate.bound)
        return candidate.status if said == "present" else said

    def _read(
        self,
        passages: Passages,
        quantity: Quantity,
        tie: Tie,
        owner: Span | None,
        things: Sequence[Mention],
        owners: Owners,
    ) -> Candidate | None:
        text, (start, end) = passages.text, quantity.span
        first, last = passages.around(quantity.span)
        if pattern(_REFERENCE).search(text, max(first, start - _NEAR), start) or self._is_other_half(
            text, quantity, owner
        ):
            return None
        words, numbers, doubts = passages.report.words(quantity.span), self.converted(quantity), {}
        if numbers is None:
            number = self.number(quantity, quantity.numbers)
            unknown = quantity.unit not in (None, "degree") or regex.compile(r"\s*\p{L}+/\p{L}").match(text, end)
            meant = [unit for unit, (low, high) in self.measure.bare.items() if low <= number <= high and not unknown]
            numbers = self.converted(quantity, unit_named(meant[0])) if len(meant) == 1 else None
            doubts[Doubt.OTHER_UNIT if unknown else Doubt.NO_UNIT] = words
        reasons = {
            Doubt.RANGE: quantity.form == "range",
            Doubt.COMMA: quantity.unclear,
            Doubt.TIED: tie <= Tie.INFERRED or (self.is_size and owners.is_unsure(quantity, owner)),
            Doubt.IMPLAUSIBLE: numbers is not None and not self._is_possible(self.number(quantity, numbers)),
        }
        doubts |= {doubt: words for doubt, holds in reasons.items() if holds}
        status, near = self._status(passages, quantity, owner, things), max(first, start - _NEAR)
        earlier = pattern(_EARLIER).search(text, near, start) or pattern(_THEN).match(text, end, last)
        if earlier and status in ANSWERS[:2] and self.entry.get("when") != "ever":
            status = "past"
        return Candidate(
            quantity.span,
            self.number(quantity, numbers) if numbers else None,
            tie,
            status,
            (owner,) if owner else (),
            quantity.bound,
            (min(numbers), max(numbers)) if numbers and quantity.form == "range" else None,
            bool(pattern(_NOW).search(text, near, start)),
            doubts,
        )

    def _is_possible(self, number: float) -> bool:
        limits = [
            [convert(end, unit_named(unit), self.unit) for end in ends] for unit, ends in self.measure.bare.items()
        ]
        return not limits or any(low is None or high is None or low <= number <= high for low, high in limits)

    def _is_other_half(self, text: str, quantity: Quantity, owner: Span | None) -> bool:
        """A blood pressure of one number is not the diastolic one, and "2 nodes are positive" is no total."""
        if quantity.form == "ratio" or (self.unit and not self.measure.second_of):
            return False
        start, end = min(quantity.span[0], (owner or quantity.span)[0]), max(quantity.span[1], (owner or (0, 0))[1])
        return bool(pattern("{second}").search(text, max(start - 10, 0), end + 15)) != self.second and (
            self.second or not pattern(r"score|scale").search(self.name + text[start:end])
        )

    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, things: Sequence[Mention]) -> str:
        """A thing may be denied or past. A measure with a number was taken, whatever is denied or past beside it."""
        mention = next((thing for thing in things if thing.span == owner), None)
        mention = mention or passages.mention(self.name, owner or quantity.span)
        status, heading = passages.status(mention), mention.statement.ruling
        if self.is_size or (status == "absent" and quantity.bound):
            return status
        if (heading and status == heading.label) or passages.in_referral(quantity.span[0]):
            return "present" if self.measure.background and status == "asked" else status
        if status == "asked" and quantity.bound:  # "return if the temperature is above 38"
            return status
        if self.measure.background and status != "other person" and owner:  # "her 60-year-old mother"
            relative = passages.finder.grammar.cues.pattern(r"\W*{relative}")
            return "other person" if relative.match(passages.text, max(owner[1], quantity.span[1])) else "present"
        return status if status == "other person" else "present"

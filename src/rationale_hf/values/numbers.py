"""A column that is a number: which of a report's quantities are its own, and what they come to in its unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.mentions import ANSWERS, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values import timing
from rationale_hf.values.candidates import Candidate, Column, Tie, past_threshold
from rationale_hf.values.labels import Labels
from rationale_hf.values.owners import Owners, aspect_in
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities
from rationale_hf.values.units import convert, is_extent, unit_named
from rationale_hf.values.wording import Measure, aspects, measure_for, pattern, phrases

_NEAR = 45  # characters in which a cue speaks of a number
_FEWEST_INITIALS = 3  # as "AVA" has, for the aortic valve area
_OUTRIGHT = r"(?:NAMES)[\s:=]*(?:(?:of|is|by)\s+)?$"
_ADVISED = r"\s*(?:\w+\s+)?(?:is|are)\s+(?:recommended|advised|planned)"
_REFERENCE = r"{reference}[^\d;)\]]{0,25}$|(?<!margins?\s+){difference}\W*(?:(?:of|was|about|approximately)\s+)*$"


class Numbers(Column):
    def __init__(self, name: str, entry: Entry) -> None:
        super().__init__(name, entry)
        self.unit, words = unit_named(entry["unit"]), name.replace("_", " ")
        named = regex.sub(rf"[\s(\[]+{regex.escape(entry['unit'])}[)\]]?$", "", words, flags=regex.I)
        occasions = pattern("{occasion}").findall(named)
        self._occasion = phrases(tuple(occasions))
        named = " ".join(pattern("{occasion}").sub(" ", named).split()) or named
        known = None if entry.get("exact") else measure_for([named, *_measuring(entry["terms"])])
        self.measure = known or Measure()
        self.second = bool(pattern("{second}").search(words) or self.measure.second_of)
        self.is_size = is_extent(self.unit) and not known and not pattern("{dose}").search(f"{words} {self.unit}")
        self._aspect = aspect_in(words) if self.is_size else None
        attributes = ["{size}", *(f"{{aspects.{aspect}}}(?<!margins?)" for aspect in aspects())] * self.is_size
        plain = " ".join(pattern("|".join([*attributes, "{second}", "{idle}", "{dose}"])).sub(" ", named).split())
        narrower = (term for term in entry["terms"] if plain.casefold() in term.casefold())  # "right kidney"
        self.subject = None if known else next(narrower, plain or words)
        self.default_pick = "first" if not self.is_size else "smallest" if self._aspect == "distance" else "largest"
        initials = ["".join(word[0] for word in named.split()).upper()] * (len(named.split()) >= _FEWEST_INITIALS)
        # These say both the thing and what is measured of it, so that a number right after one is its value.
        whole = [text for text in (named, *entry["terms"]) if self._aspect and " " in text and aspect_in(text)]
        self._outright = pattern(_OUTRIGHT.replace("NAMES", phrases((*initials, *whole)).pattern))
        self._labels = Labels([named, *entry["terms"]], entry["except"], self.measure)
        self._is_part = not self.unit and bool(pattern("{affected}").search(words))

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
            if fits and (short := self._outright.search(text, max(quantity.span[0] - _NEAR, 0), quantity.span[0])):
                tie, owner = Tie.LABELLED, short.span()
            if not tie and fits and self._is_the_only(quantity, found, things or labels):
                tie = Tie.NEAR
            if (tie or (fits and self.unit)) and (
                candidate := self._read(passages, quantity, tie, owner, things, owners)
            ):
                yield candidate

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """The size of "a mass" that the report never calls the tumour, if it places it in no organ of its own."""
        affirmed = [thing for thing in things if passages.status(thing) in ANSWERS[:2]]
        tumours = [t for t in affirmed if any("tumor" in token.concepts for _, token in passages.tokens(*t.span))]
        vague = pattern("{vague}").finditer(passages.text) if tumours and self.is_size and not self._aspect else ()
        others = [passages.mention(self.name, match.span()) for match in vague]
        for candidate in self.candidates(passages, others) if others else ():
            if candidate.tie > Tie.NEAR and candidate.holds:
                placed = any(token.role == "site" for _, token in passages.tokens(*passages.around(candidate.span)))
                tie, support = Tie.NEAR if placed else Tie.INFERRED, (*candidate.support, tumours[0].span)
                yield replace(candidate, tie=tie, support=support).doubted(
                    Doubt.TIED, passages.report.words(candidate.span)
                )

    def converted(self, quantity: Quantity, unit: str | None = None) -> list[float] | None:
        """Its numbers in the column's unit."""
        measure = self.measure
        if not self.unit and regex.search("/|pack", quantity.unit or ""):  # a rate is asked for by its name alone
            return list(quantity.numbers)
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
        reference = pattern(_REFERENCE).search(text, max(first, start - _NEAR), start)
        asked = (
            reference and regex.split(r"\W+", reference[0].casefold())[0] in self.name.casefold().split()
        )  # "blood loss"
        if (reference and not asked) or self._is_other_half(passages, quantity, owner):
            return None
        if pattern(_ADVISED).match(text, end, last):
            return None
        if tie > Tie.NEAR and not self.is_size and passages.is_elsewhere(quantity.span, self.name):
            tie = Tie.NEAR  # the mitral valve's gradient is not the aortic one's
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
            Doubt.TIED: tie <= Tie.INFERRED
            or (quantity.form == "ratio" and text[: (owner or (0,))[0]].endswith("/"))  # "peak/mean gradient 70/45"
            or (self.is_size and owners.is_unsure(quantity, owner)),
            Doubt.IMPLAUSIBLE: numbers is not None and not self._is_possible(self.number(quantity, numbers)),
        }
        doubts |= {doubt: words for doubt, holds in reasons.items() if holds}
        status, earlier = self._status(passages, quantity, owner, things), timing.earlier(passages, quantity.span)
        asked_for = self.entry.get("when") == "ever" or (earlier and self._occasion.search(earlier))
        if earlier and status in ANSWERS[:2] and not asked_for:
            status = "past"
        return Candidate(
            quantity.span,
            self.number(quantity, numbers) if numbers else None,
            tie,
            status,
            (owner,) if owner else (),
            quantity.bound,
            (min(numbers), max(numbers)) if numbers and quantity.form == "range" else None,
            timing.is_current(passages, quantity.span),
            bool(self._occasion.search(timing.occasion(passages, quantity.span))),
            doubts,
        )

    def _is_the_only(self, quantity: Quantity, found: Sequence[Quantity], named: Sequence[object]) -> bool:
        """Whether the thing is named, and nothing else in the report has a unit of this rare kind."""
        common = not self.unit or any(convert(1, self.unit, other) for other in ("meter", "percent", "day"))
        return bool(named) and not common and all(q is quantity or self.converted(q) is None for q in found)

    def _is_possible(self, number: float) -> bool:
        limits = [
            [convert(end, unit_named(unit), self.unit) for end in ends] for unit, ends in self.measure.bare.items()
        ]
        return not limits or any(low is None or high is None or low <= number <= high for low, high in limits)

    def _is_other_half(self, passages: Passages, quantity: Quantity, owner: Span | None) -> bool:
        """A blood pressure of one number is not the diastolic one, and "2 nodes are positive" is no total."""
        if quantity.form == "ratio" or (self.unit and not self.measure.second_of):
            return False
        text, (first, last) = passages.text, passages.around(quantity.span)
        if not self.unit and owner and quantity.span < owner and (self.second or self._is_part):
            spared = pattern("{spared}").search(text, first, last) or not pattern("{affected}").search(
                text, first, last
            )
            if spared and self.number(quantity, quantity.numbers):  # "14 nodes are negative" counts them all
                return not self.second
        start, end = min(quantity.span[0], (owner or quantity.span)[0]), max(quantity.span[1], (owner or (0, 0))[1])
        return bool(pattern("{second}").search(text, max(start - 10, 0), end + 15)) != self.second and (
            self.second or not pattern(r"score|scale").search(self.name + text[start:end])
        )

    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, things: Sequence[Mention]) -> str:
        """A thing may be denied or past. A measure with a number was taken, whatever is denied or past beside it."""
        mention = next((thing for thing in things if thing.span == owner), None)
        mention = mention or passages.mention(self.name, owner or quantity.span)
        status, heading = passages.status(mention), mention.statement.ruling
        if heading and heading.caveat == "blank":  # "Tumour size:" above "Greatest dimension: 2 cm"
            return "present"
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


def _measuring(terms: Sequence[str]) -> list[str]:
    """Among the terms of a specimen's weight, "weight" is not the patient's."""
    return [term for term in terms if len(terms) == 1 or not pattern("{size}").fullmatch(term)]

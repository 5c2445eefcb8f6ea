"""What a quantity comes to in a column's unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.results.doubts import Doubt
from rationale_hf.values.quantities import Quantity, quantities
from rationale_hf.values.units import convert, unit_at, unit_named
from rationale_hf.values.wording import Measure, is_organ, measure_for, pattern

_NOT_MEASURED = (
    r"(?:\b(?:at|on)\s+(?:(?:the|this|index|hospital|ICU|ED)\s+)*)?{occasion}"
    r"|^{picks}|^24[ -]?h\w*(?= urin)|\sper\s\w+$"
)
_ANY_DOSE = r"(?:(?:total|prescribed|delivered|RT) )*dose"
_NEVER_NEGATIVE = r"{size}|{aspects}|{count}|{dose}|percent|gram|liter|mole|gray|year|month|week|day|hour|minute|second"


class Scale:
    def __init__(self, name: str, entry: Entry) -> None:
        self.entry, self.unit, words = entry, unit_named(entry["unit"]), name
        named = regex.sub(rf"[\s(\[]+{regex.escape(entry['unit'])}[)\]]?$", "", words, flags=regex.I)
        # What is measured: "discharge weight (kg)" without its unit and its occasion.
        self.measured = " ".join(pattern(_NOT_MEASURED).sub(" ", named).split()) or named
        telling = [entry["unit"]] * (self.unit == "pack_year")  # "mg" is no magnesium
        telling += ["radiation dose"] * bool(self.unit.endswith("gray") and pattern(_ANY_DOSE).fullmatch(named))
        # A resting or a standing pulse is a pulse.
        telling += [pattern("{variants.posture}|^rest(?:ing)?\\b").sub("", self.measured)]
        known = None if entry.get("exact") else measure_for([named, self.measured, *entry["terms"], *telling])
        # A distance is not the margin's status, and the weight of the prostate is not the patient's.
        other = known and ((known.worded and self.unit) or (known.of_the_body and _is_weighed_apart(self.measured)))
        self.measure = known if known and not other else Measure()
        # "Urine sodium" is sodium by its other names and its mass, and not by its limits.
        sampled = None if entry.get("exact") else pattern(r"({samples})\s+(.+)").fullmatch(self.measured)
        analyte = measure_for([sampled[2]]) if sampled and not known else None
        self.aliases = [f"{sampled[1]} {name}" for name in analyte.names] if sampled and analyte else []
        self.aliases += [f"{sampled[2]}uria"] if sampled and pattern("{samples.urine}").match(sampled[1]) else []
        self.measure = Measure(grams=analyte.grams, charge=analyte.charge) if analyte else self.measure
        if "/uL" in self.measure.bare and convert(1, self.unit, "liter"):  # cells are counted "per" the volume
            self.unit = f"1/{self.unit}"
        self.is_an_amount = bool(pattern("{dose}|output").search(f"{words} {self.unit}"))  # and so is no size
        self._is_daily = self.is_an_amount and "/" not in self.unit
        tubular = pattern("{tubes}").search(" ".join([words, *entry["terms"]]))  # "a 3.0 x 28 mm stent"
        self._is_a_bore = bool(tubular and pattern("{directions.across}").search(words))
        self.second = bool(pattern("{second}").search(words) or self.measure.second)
        units = [unit for unit in self.measure.bare if unit != "dimensionless"]
        # A column with no unit has that of its measure, if there is only one.
        self._target = self.unit or (unit_named(units[0]) if len(units) == 1 else "")
        self.may_be_negative = (
            any(low < 0 for low, _ in self.measure.bare.values())
            if self.measure.bare
            else bool(pattern("{signed}").search(words) and self.unit)
            or not (pattern(_NEVER_NEGATIVE).search(f"{words} {self.unit}") or self.measure.names)
        )
        typed = entry["unit"]
        unlisted = self.unit and (unit_at(typed, 0) or ("", 0))[1] < len(typed) and not typed.startswith("%")
        self._spelling = regex.compile(rf" ?{regex.escape(typed)}s?(?!\w)") if unlisted else None

    def signed(self, quantity: Quantity) -> Quantity:
        """With the dash before it as a minus, if the column can be negative."""
        if not (quantity.dashed and self.may_be_negative):
            return quantity
        return replace(quantity, span=(quantity.span[0] - 1, quantity.span[1]), numbers=(-quantity.numbers[0],))

    def in_its_own_spelling(self, text: str) -> Iterator[Quantity]:
        """The numbers before a unit that only Pint knows, as the column spells it."""
        for quantity in quantities(text) if self._spelling else ():
            if self._spelling and not quantity.unit and (unit := self._spelling.match(text, quantity.span[1])):
                yield replace(quantity, span=(quantity.span[0], unit.end()), units=(self.unit,) * len(quantity.units))

    def converted(self, quantity: Quantity, unit: str | None = None) -> list[float] | None:
        """Its numbers in the column's unit."""
        measure = self.measure
        if not self.unit and regex.search("/|pack|^1$", quantity.unit or ""):  # a rate is asked for by its name alone
            return list(quantity.numbers)
        if "/uL" in measure.bare and quantity.unit == "gram/liter":  # "G/L" counts cells in thousands of millions
            unit = "1e9*1/liter"
        if "/uL" in measure.bare and quantity.unit in ("microliter", "millimeter**3"):
            unit = "1/microliter"
        if (self.unit, quantity.unit) == ("french", "degF"):
            unit = "french"
        if "/min" in measure.bare and quantity.unit == "1/meter":
            unit = "1/minute"
        per = quantity.each if self.unit.endswith(("/day", "/week")) else measure.per
        each = f"/{per}" if per and quantity.unit and not quantity.unit.endswith(("minute", "hour", per)) else ""
        units = [unit or (own or "").removesuffix("/day" * self._is_daily) + each for own in quantity.units]
        target = self._target if quantity.unit else self.unit
        numbers = [
            convert(number, own, target, measure.grams, measure.charge)
            for number, own in zip(quantity.numbers, units, strict=True)
        ]
        return None if None in numbers else [number for number in numbers if number is not None]

    def number(self, quantity: Quantity, numbers: Sequence[float]) -> float:
        """The one that is the column's."""
        if quantity.form == "ratio":
            return numbers[self.second]
        if quantity.form == "sum":
            return numbers[self.second] if self.measure.part_of else sum(numbers)
        if quantity.form == "dimensions" and self._is_a_bore:
            return min(numbers)
        return min(numbers) if quantity.form == "range" and self.entry.get("pick") == "smallest" else max(numbers)

    def read(self, text: str, quantity: Quantity) -> tuple[list[float] | None, list[Doubt]]:
        """Its numbers and their doubts. A bare number is in the only unit in which the measure can have it."""
        numbers, doubts = self.converted(quantity), []
        if numbers is None:
            number = self.number(quantity, quantity.numbers)
            # "Hemoglobin 10 g" has only half of its unit.
            halves = {unit_named(unit).strip("(").partition("/")[0] for unit in self.measure.bare if "/" in unit}
            known = (None, "degree", *halves.intersection(("gram", "millimeter")))
            unknown = quantity.unit not in known or pattern(r"\s*\p{L}+/\p{L}").match(text, quantity.span[1])
            meant = [unit for unit, (low, high) in self.measure.bare.items() if low <= number <= high and not unknown]
            numbers = self.converted(quantity, unit_named(meant[0])) if len(meant) == 1 else None
            doubts.append(Doubt.OTHER_UNIT if unknown else Doubt.NO_UNIT)
        reasons = {
            Doubt.RANGE: quantity.form == "range",
            Doubt.COMMA: quantity.unclear,
            Doubt.IMPLAUSIBLE: numbers is not None and not self._is_possible(self.number(quantity, numbers)),
        }
        return numbers, doubts + [doubt for doubt, holds in reasons.items() if holds]

    def _is_possible(self, number: float) -> bool:
        measure = self.measure
        limits = [
            [convert(end, unit_named(unit), self.unit, measure.grams, measure.charge) for end in ends]
            for unit, ends in measure.bare.items()
        ]
        limits = [ends for ends in limits if None not in ends]
        return not limits or any(low is None or high is None or low <= number <= high for low, high in limits)


def _is_weighed_apart(words: str) -> bool:
    return any(map(is_organ, words.split())) or bool(pattern("{specimen}|{vague}|gland|tumou?r").search(words))

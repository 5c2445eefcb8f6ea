"""The ranges of numbers that state a finding: the lexicon's, and those that a report gives beside a value."""

from dataclasses import dataclass

import regex

from rationale_hf.clinical.vocabulary import Word
from rationale_hf.text.spacing import spaced

_ENTRY = regex.compile(r"(.*\p{L}.*?) (\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)(?: (\S+))?")
# From a measure's name to its value.
_GAP = (
    r"(?: ?\([^()\d]{1,12}\)|\))?(?:[\s:=,~(-]|\b(?:is|was|were|of|at|to|levels?|counts?|value|concentration|low|high"
)
_GAP += r"|(?!formerly)\w+(?:ly|ed)|rose|fell|only|still|now|today|(?:on|at|upon) (?:admission|arrival|presentation)"
_DECIMAL = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:[.,]\d+)?"
# "146.9 pg/mL (normal: 10-65 pg/mL)", "21 (<20)", "(194 ng/L, normal < 10)"
_AND_ITS_REFERENCE = spaced(
    _GAP + rf")\b)*+(?P<bound>[<>] ?)?(?P<value>{_DECIMAL}) ?(?P<unit>[\p{{L}}%/]*)"
    r"(?: ?[(\[]|[,;] (?=n|ref))(?:(?:normal|ref(?:erence)?|range|values?|nl?|n[vr])\b[\s:.,]*)*"
    rf"(?:(?P<low>{_DECIMAL}) ?(?:[-–]|to) ?(?P<high>{_DECIMAL})|[<≤] ?(?P<high>{_DECIMAL})|[>≥] ?(?P<low>{_DECIMAL}))"
    r" ?(?P=unit)?[)\]]",
    regex.I,
)
_CHANGE = spaced(r"(?:(?:in|de)creased|dropped|declined|rose|risen|climbed) (?:to|from) \d", regex.I)
_ROUNDED = 1.02


@dataclass(frozen=True)
class Range:
    measure: str
    low: float
    high: float
    unit: str
    text: str

    def holds(self, number: float, bound: str | None) -> bool:
        """A bound may lie just outside, as "below 90" does for a range that ends at 89."""
        slack = _ROUNDED if bound else 1
        return self.low / slack <= number <= self.high * slack


def parsed(entry: str) -> Range:
    if not (match := _ENTRY.fullmatch(entry.strip())):
        raise ValueError(f"A range must be like 'INR 1.5 to 20' or 'spleen 14 to 40 cm'; got {entry!r:.60}.")
    return Range(match[1], float(match[2]), float(match[3]), match[4] or "", entry)


def past_its_reference(text: str, position: int) -> tuple[str, int] | None:
    """Whether the value after this position is "high" or "low" by the range beside it, and where that ends."""
    if not (match := _AND_ITS_REFERENCE.match(text, position)):
        return None
    value = number_of(match["value"])
    high, low = match["high"] and value > number_of(match["high"]), match["low"] and value < number_of(match["low"])
    high, low = high and "<" not in (match["bound"] or ""), low and ">" not in (match["bound"] or "")
    return ("high" if high else "low", match.end()) if high or low else None


def is_a_change(text: str, word: Word) -> bool:
    """A pressure that "decreased to 120/70" is not thereby low."""
    return bool(_CHANGE.match(text, word.start))


def number_of(digits: str) -> float:
    return float(regex.sub(r"[, ](?=\d{3}\b)", "", digits).replace(",", "."))

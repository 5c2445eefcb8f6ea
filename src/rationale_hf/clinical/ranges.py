"""A finding that a text states only by a number, as it states a fever by "temperature 39.2"."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import regex

from rationale_hf.clinical.vocabulary import Word
from rationale_hf.text.units import Span

_ENTRY = regex.compile(r"(.*\p{L}.*?) (\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)")
# From a measure's name to its value. A change, a target or a limit is no value.
_VALUE = regex.compile(
    r"(?: ?\([^()\d]{1,12}\))?(?:[\s:=,~-]|\b(?:is|was|were|of|at|level|count|value|concentration|measured|recorded"
    r"|showed|about|approximately|only|\w+ly|(?:dropped|fell|rose|spiked|increased|decreased|elevated|up|down) to)\b)*+"
    r"(\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+(?:[.,]\d+)?)(?!\d|\s*(?:[-–]|to )\s*\d|\s*(?:hours?|days?|weeks?|months?)\b)",
    regex.I,
)


@dataclass(frozen=True)
class Range:
    measure: str  # a concept
    low: float
    high: float
    text: str


def parsed(entry: str) -> tuple[str, float, float]:
    if not (match := _ENTRY.fullmatch(entry.strip())):
        raise ValueError(f"A range must be like 'temperature 38 to 43'; got {entry!r:.60}.")
    return match[1], float(match[2]), float(match[3])


def within(ranges: Sequence[Range], text: str, words: Iterable[Word]) -> Iterator[Span]:
    """Each measure with its value. No unit is read: a finding's ranges in different units must not overlap."""
    for word in words:
        own = [entry for entry in ranges if entry.measure in word.concepts]
        if own and (match := _VALUE.match(text, word.end)):
            value = float(regex.sub(r"[, ](?=\d{3}\b)", "", match[1]).replace(",", "."))
            if any(entry.low <= value <= entry.high for entry in own):
                yield word.start, match.end()

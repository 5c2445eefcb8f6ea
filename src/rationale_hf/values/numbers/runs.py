"""Numbers in a run: after names in the same order, as in "PR/QRS/QT 160/96/400 ms", or with no names at all."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities, quantities_in
from rationale_hf.values.wording import pattern

_NAME = r"\p{L}[\p{L}\d]*(?:[+⁺]|-(?![\w.]))?"
_NUMBER = r"(?P<number>-?\d+(?:\.\d+)?(?: ?[\p{L}%°]+(?:/\p{L}+)?(?= ?/ ?-?\d))?)"
_RUN = (
    rf"(?<=(?:(?P<before>{_NAME}) ?/ ?)*)[^/\s]+(?: ?/ ?(?P<after>{_NAME}))*+"
    r"(?:[\s:=]|{link}|\b(?:intervals|axes)\b)+"
    rf"(?P<run>{_NUMBER}(?: ?/ ?{_NUMBER})++)(?P<unit> ?[\p{{L}}%°][\p{{L}}/]*)?"
)
_VITAL_SIGNS = (
    r"\b(?P<heading>(?-i:VS)|vitals|vital\s+signs|exam(?=:)|obs)(?:[\s:-]|{link})+"
    r"(?P<run>(?:(?:\d[\d./]*(?: ?°? ?[CF]\b| ?%)?|afebrile|AF|RA|and)[ ,;|\t-]*){3,})"
)


class Placed(NamedTuple):
    quantity: Quantity
    run: Span


def in_its_place(text: str, name: Span) -> Placed | None:
    """None for two numbers that are one ratio, which is halved where it is read."""
    if not (match := pattern(_RUN).match(text, name[0])):
        return None
    numbers, at = match.captures("number"), len(match.captures("before"))
    if len(numbers) != at + 1 + len(match.captures("after")) or (len(numbers) == 2 and numbers[0][-1].isdigit()):
        return None
    # The last unit is that of all, unless the others have their own.
    shared = at == len(numbers) - 1 or all(number[-1].isdigit() for number in numbers)
    found = quantities(numbers[at] + (match["unit"] or "") * shared)
    return Placed(replace(found[0], span=match.spans("number")[at]), match.span("run")) if found else None


def among_vital_signs(passages: Passages, usual: str | None) -> Iterator[tuple[Quantity, Span]]:
    """The only number of "Vitals: 98.6, 88, 132/78, 18" that is written as the measure usually is, and the heading."""
    for run in pattern(_VITAL_SIGNS).finditer(passages.text) if usual else ():
        numbers = quantities_in(passages.text, *run.span("run"))
        fitting = [number for number in numbers if pattern(usual or "").fullmatch(passages.text, *number.span)]
        if len(fitting) == 1:
            yield fitting[0], run.span("heading")

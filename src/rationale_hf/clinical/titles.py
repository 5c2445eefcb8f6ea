"""An examination's title names what was looked for, as "CT CHEST PULMONARY EMBOLISM" does, and finds nothing."""

from collections.abc import Iterator, Sequence

import regex

from rationale_hf.clinical.headings import Heading
from rationale_hf.clinical.rules import Grammar
from rationale_hf.text.units import Span

_WORDS = regex.compile(r"(?:[\p{L}\d/&-]+ ){1,8}[\p{L}-]+")
_NAMES_THE_TEST = regex.compile(r"(?:exam(?:ination)?|procedure|order)s?(?: (?:performed|name|type|done))?", regex.I)
_MORE_BELOW = regex.compile(r"[ \t\r]*\n\s*\S")
_CONTRAST = regex.compile(r",? (?:(?:with|without|w/?o?|and|&) )+(?:\w+ )?contrast$", regex.I)
_OF_A_THING = regex.compile(r"guid(?:ed|ance)", regex.I)  # "CT-guided abscess drainage"


def titles(text: str, units: Sequence[Span], headings: dict[int, Heading], grammar: Grammar) -> Iterator[int]:
    """The units that hold one: the first line, or what follows "Exam:"."""
    if (
        units
        and 0 not in headings
        and _MORE_BELOW.match(text, units[0][1])
        and _is_one(text[slice(*units[0])], grammar)
    ):
        yield 0
    for heading in (heading for heading in headings.values() if _NAMES_THE_TEST.fullmatch(heading.name)):
        if (index := heading.unit + heading.alone) < len(units):
            words = text[slice(*units[index])].split(heading.name, not heading.alone)[-1]
            if _is_one(words.strip(":*.–- \t"), grammar, opened=True):
                yield from {heading.unit, index}


def _is_one(line: str, grammar: Grammar, opened: bool = False) -> bool:
    line = _CONTRAST.sub("", line)
    if not _WORDS.fullmatch(line) or _OF_A_THING.search(line) or grammar.reports(line) or grammar.cuts(line, ()):
        return False
    first, *_, last = line.split()
    names = grammar.cues.lists["headings", "title"].fullmatch
    return bool(names(first) or (names(last) and not opened))

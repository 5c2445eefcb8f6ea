"""Results that stand in a table: which cell of a row is a result, under which title and in which unit."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

import regex

from rationale_hf.text.units import Span
from rationale_hf.values.quantities import Quantity, quantities
from rationale_hf.values.units import unit_at
from rationale_hf.values.wording import pattern

# Evidence is joined by spaces, so a row may follow another on one line, and so may follow its header.
_NEXT_ROW = r" (?=\p{Lu}\p{L}{2}[^\t\d\n]{0,40}(?:\t| {2}|: )[\d<>])(?<=(?:\t| {2}|, )[\d<>][^\t\n]{0,30})(?<![ ,.;] )"
_LINE = regex.compile(rf"(?:(?!{_NEXT_ROW})[^\n])+")
# A long name may leave only one space before its result.
_CELL = regex.compile(r"[^\s|]+(?:(?!(?<=\p{L}{3}) \d+(?:\.\d+)?  +(?:[<>]|[\d.]+ ?-)) [^\s|]+)*")
_APART = regex.compile(r"[\t|]| {2}")
# As `text/grids.py` writes an exported table's row: "Sodium: 131, 135-145, mmol/L".
_READ_OUT = regex.compile(r"[^:;]{1,80}: (?:(?:[^;,]|,\d){1,60}, ){1,12}(?:[^;,]|,\d){0,59}[^.;,]")
_ITEM = regex.compile(r"[^\s:,](?:(?![:,] ).)*")
_RULE = regex.compile(r"[-=─\s|+:]+")
_FIGURE = r"[(\[]?\s*[<>≤≥]?=?\s*[-−+]?\.?\d.{0,40}"
_FLAG = r"\W*(?:{flag}\W*)?"
_DAY = r"\d\d?/\d\d?(?:/\d+)?(?: .*)?|\d{4}-\d\d-\d\d"
_FIRST_TITLE = regex.compile(r"\S+(?: \d+| \([^()]*\))? ")
_BRACKETED = regex.compile(r"(?:[(\[]|, )([^()\[\]]+)[)\]]?:?$")


@dataclass(frozen=True)
class Cell:
    quantity: Quantity  # with the unit that its row or its title gives
    title: Span | None


@dataclass(frozen=True)
class Row:
    span: Span
    name: Span
    cells: list[Cell]  # without the reference values


@lru_cache(256)
def rows(text: str) -> list[Row]:
    """Those with a name and at least two cells after it, which are set apart by bars, tabs, spaces or commas."""
    found: list[Row] = []
    header: list[Span] = []
    for line in (line for line in _LINE.finditer(text) if not _RULE.fullmatch(line[0])):
        listed = not _APART.search(line[0])
        if listed and not _READ_OUT.fullmatch(line[0]):
            header = []
            continue
        cells = [cell.span() for cell in (_ITEM if listed else _CELL).finditer(text, *line.span())]
        values = list(takewhile(lambda cell: _is_no_name(text, cell), cells[::-1]))[::-1]
        *before, name = cells[: len(cells) - len(values)] or [None]
        dated = all(pattern(_DAY).fullmatch(text, *cell) for cell in values) and not header
        prose = name and text[name[1] - 1] in ".!?"  # some writers put two spaces after a sentence
        if not name or prose or len(values) < 2 or dated or any(map(_is_a_number, (text[a:b] for a, b in before))):
            header = cells if len(values) < 2 or dated else []
            continue
        if before and not line[0].startswith("|") and (last := _FIRST_TITLE.match(text, *name)):
            before, name = [*before, (name[0], last.end() - 1)], (last.end(), name[1])
        header = before or header
        titles = _titles(text, header, len(values))
        results = list(_results(text, name, values, titles))
        if listed and not titles[0] and len(results) == len(values):  # "Vitals: 120/80, 72" is no table
            continue
        if results or pattern(_FLAG).fullmatch(text, *values[0]):  # "55-60  %" alone is no reference
            found.append(Row((name[0], values[-1][1]), name, results))
    return found


def is_tabled(text: str, span: Span) -> bool:
    found = rows(text)
    at = bisect_right(found, span[0], key=lambda row: row.span[0])
    return at > 0 and span[0] < found[at - 1].span[1]


def _is_no_name(text: str, cell: Span) -> bool:
    return bool(pattern(f"{_FIGURE}|{_FLAG}").fullmatch(text, *cell) or _unit(text[slice(*cell)]))


def _is_a_number(words: str) -> bool:
    """Such a cell before the name shows that the line has several results side by side."""
    ends = any(q.span[1] == len(words) and (q.unit or not q.span[0]) for q in quantities(words))
    return ends and not pattern(_DAY).fullmatch(words)


def _titles(text: str, header: list[Span], count: int) -> list[Span | None]:
    """The first cell of a header may stand over the names."""
    stub = len(header) > count and not pattern(f"{{titles}}|{{occasion}}|{_DAY}").match(text, *header[0])
    titles = header[stub:]
    return [*titles[:count]] if len(titles) >= count else [None] * count


def _results(text: str, name: Span, values: list[Span], titles: list[Span | None]) -> Iterator[Cell]:
    cells: list[tuple[Quantity, Span | None, str | None]] = []
    units, figures = [_bracketed(text[slice(*name)])], 0
    for (start, end), title in zip(values, titles, strict=True):
        words, called = text[start:end], text[slice(*title)] if title else ""
        quantity = next(iter(quantities(words)), None) if pattern(_FIGURE).fullmatch(words) else None
        figures += bool(quantity)
        if not quantity or _unit(words):
            units.append(None if pattern(_FLAG).fullmatch(words) else _unit(words))
        elif _is_reference(quantity, words, called, figures > 1):
            units.append(quantity.unit)
        else:
            placed = replace(quantity, span=(start + quantity.span[0], start + quantity.span[1]))
            cells.append((placed, title, "percent" if "%" in called else _bracketed(called)))
    for quantity, title, titled in cells:
        unit = next(filter(None, [quantity.unit, titled, *units]), None)
        yield Cell(quantity if quantity.unit else replace(quantity, units=(unit,) * len(quantity.numbers)), title)


def _is_reference(quantity: Quantity, words: str, title: str, follows_another: bool) -> bool:
    if pattern("{titles.result}|%").search(title):
        return False
    limit = quantity.form == "range" or words[0] in "([" or (quantity.bound and follows_another)
    return bool(limit or pattern("{titles.reference}").search(title))


def _bracketed(words: str) -> str | None:
    bracket = _BRACKETED.search(words)
    return _unit(bracket[1]) if bracket else None


def _unit(words: str) -> str | None:
    found = unit_at(words, 0)
    return found[0] if found and found[1] == len(words) else None

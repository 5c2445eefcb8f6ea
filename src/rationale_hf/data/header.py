"""Find a table's header, and name the cells under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any

from rationale_hf.data.cells import parsed
from rationale_hf.data.record import Record

HEADER_WITHIN = 30  # lines; titles and notes may stand above it

# Where a row stands, and its cells or the reason why it has none.
Cells = tuple[str, Sequence[str] | str]

_LIST_COLUMNS = ("query", "label", "evidence", "units", "entities", "sentences")
_COLUMNS = ("id", "text", "text_pair", *_LIST_COLUMNS)


class MissingColumnError(ValueError):
    present: Sequence[str] = ()  # the columns that the file does have


def header_among(rows: Sequence[Sequence[str]], text_column: str) -> int | None:
    """The first row that names the column, unless that is a title of the same words above the real header."""
    naming = [index for index, row in enumerate(rows) if "text" in standard_names(row, text_column)]
    if len(naming) < 2 or _filled(rows[naming[0]]) > 1:
        return naming[0] if naming else None
    first, second = naming[:2]
    spaced = second > first + 1 and not any(map(_filled, rows[first + 1 : second]))
    return second if _filled(rows[second]) > 1 or spaced else first


def records(header: Sequence[str], text_column: str, rows: Iterable[Cells], padded: bool = True) -> Iterator[Record]:
    """`padded` lets a row end in empty cells that the header lacks."""
    names, typed = standard_names(header, text_column), distinct(header)
    if repeated := [name for name in _COLUMNS if names.count(name) > 1]:
        raise ValueError(f"The header has more than one {repeated[0]!r} column. Rename all but one.")
    for where, cells in rows:
        if isinstance(cells, str):
            yield Record(where, {}, cells)
        # In a table of one column, a quoted empty cell is a row; in any other, a row of empty cells is spacing.
        elif _filled(cells) or (len(names) == 1 and cells == [""]):
            values = {name: _value(name, cell) for name, cell in zip(names, cells, strict=False)}
            surplus = _filled(cells[len(names) :]) if padded else len(cells) > len(names)
            error = (
                f"The row has {len(cells)} cells and the header {len(names)}. Put quotes around text with separators."
            )
            yield Record(
                where, values, error if surplus else None, dict(zip(typed, chain(cells, repeat("")), strict=False))
            )


def standard_names(header: Sequence[str], text_column: str) -> list[str]:
    def standard(name: str) -> str:
        plain = plain_name(name)
        if plain == plain_name(text_column):
            return "text"
        return "unused text" if plain == "text" else plain if plain in _COLUMNS else name

    return [standard(name) for name in header]


def plain_name(name: str) -> str:
    return " ".join(name.casefold().split())


def spaced_name(name: str) -> str:
    """The same with or without underscores."""
    return plain_name(name.replace("_", " "))


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that repeats, or is taken, gets a number: "note", "note (2)"."""
    used, unique = set(taken), []
    for name in names:
        numbered = (f"{name} ({number})".lstrip() for number in count(2))
        unique.append(next(choice for choice in chain([name], numbered) if choice not in used))
        used.add(unique[-1])
    return unique


def no_column(path: Path, column: str, present: Sequence[str], flag: str = "--text-column") -> ValueError:
    columns = ", ".join(f"{name!r:.40}" for name in present[:20]) or "nothing"
    error = MissingColumnError(f"{path.name} has no column {column!r}; it has {columns}. Name the column with {flag}.")
    error.present = [name for name in present if name.strip()]
    return error


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _value(name: str, cell: str) -> Any:
    if name != "text" and not cell.strip():
        return None
    if name in _LIST_COLUMNS and cell.lstrip().startswith("["):
        cell = parsed(cell)
    return cell.strip() if name == "label" and isinstance(cell, str) else cell

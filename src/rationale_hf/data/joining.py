"""Join reports that were exported as a row for each line."""

import math
import pickle
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from rationale_hf.data.header import no_column, plain_name
from rationale_hf.data.record import Record

_MOST_NAMED = 5


def joined(
    records: Iterable[Record], path: Path, text_columns: Sequence[str], id_column: str, line_column: str
) -> Iterator[Record]:
    """In the order of each report's first row. The rows may be in any order, so they are sorted on the disk."""
    numbering = _Numbering()
    try:
        with closing(sqlite3.connect("")) as spool:  # a temporary file, which has no name
            spool.execute("CREATE TABLE reports (name BLOB PRIMARY KEY)")
            spool.execute("CREATE TABLE lines (report INTEGER, line REAL, record BLOB)")
            for number, record in enumerate(_having(records, path, id_column, line_column)):
                name = ascii(_typed(record, id_column) or number)
                spool.execute("INSERT OR IGNORE INTO reports VALUES (?)", (name,))
                row = _number(_typed(record, line_column)), pickle.dumps(record), name
                spool.execute("INSERT INTO lines SELECT rowid, ?, ? FROM reports WHERE name = ?", row)
            for _, rows in groupby(spool.execute("SELECT * FROM lines ORDER BY 1, 2, rowid"), lambda row: row[0]):
                lines = [(line, pickle.loads(record)) for _, line, record in rows]
                yield (report := _report(lines, text_columns, id_column, line_column))
                if not report.error:
                    numbering.add(_typed(report, id_column), [line for line, _ in lines])
    except sqlite3.Error as error:
        raise OSError(f"Cannot sort the rows of {path.name} in the temporary folder: {error}.") from None
    if gaps := numbering.gaps():
        warnings.warn(
            f"{path.name}: the line numbers skip in some reports, such as {', '.join(gaps)}. Lines may be missing.",
            stacklevel=2,
        )


class _Numbering:
    """The reports of a file count their lines alike, so one that starts late or takes a longer step has lost some."""

    def __init__(self) -> None:
        self._shortest = math.inf
        self._longest: list[tuple[float, str]] = []
        self._late, self._lead = "", 0  # the first report that starts late, and how many more start at 0 or 1

    def add(self, name: str, numbers: Sequence[float]) -> None:
        if steps := {after - before for before, after in pairwise(numbers)} - {0}:
            self._shortest = min(self._shortest, *steps)
            self._longest = sorted([*self._longest, (max(steps), name)], key=lambda item: -item[0])[:_MOST_NAMED]
        self._lead += 1 if numbers[0] <= 1 else -1
        self._late = self._late or name * (numbers[0] > 1)

    def gaps(self) -> list[str]:
        skipping = [name for step, name in self._longest if step > self._shortest]
        return list(dict.fromkeys([*skipping, *[self._late] * bool(self._late and self._lead > 0)]))


def _having(records: Iterable[Record], path: Path, id_column: str, line_column: str) -> Iterator[Record]:
    wanted = {id_column: "--id-column", line_column: "--line-column"}
    for record in records:
        if record.error and not _typed(record, id_column):
            raise ValueError(f"{record.where}: {record.error} It is not known which report has lost this line.")
        for column, flag in wanted.items():
            if plain_name(column) not in map(plain_name, record.cells):
                raise no_column(path, column, list(record.cells), flag)
        wanted = {}
        yield record


def _report(lines: list[tuple[Any, Record]], texts: Sequence[str], id_column: str, line_column: str) -> Record:
    """A report that lacks a line could be read as its opposite, so one bad row makes all of it unread."""
    first = lines[0][1]
    for (before, earlier), (number, record) in pairwise([(None, first), *lines]):
        if fault := record.error or _fault(record, number, earlier if before == number else record, id_column):
            kept = {name: cell for name, cell in record.cells.items() if plain_name(name) != plain_name(line_column)}
            return replace(record, error=fault, cells=kept)
    records = list(dict(lines).values())
    cells: dict[str, Any] = {}
    for column in dict.fromkeys(column for record in records for column in record.cells):
        filled = [cell for record in records if (cell := record.cells.get(column)) not in (None, "")]
        if plain_name(column) in map(plain_name, texts):
            cells[column] = "\n".join(_text(record.cells.get(column)) for record in records).strip("\n")
        elif plain_name(column) != plain_name(line_column):
            cells[column] = filled[0] if filled else ""
    values = {name: value for record in reversed(records) for name, value in record.values.items() if value is not None}
    text = "\n".join(_text(record.values.get("text")) for record in records).strip("\n")
    return Record(first.where, values | {"text": text}, None, cells)


def _fault(record: Record, number: float | None, namesake: Record, id_column: str) -> str | None:
    if not _typed(record, id_column):
        return "This line has no id, so it belongs to no report."
    if number is None:
        return "The line's number is missing, or is not a number, so none of this report is read."
    if namesake.cells != record.cells:
        return f"Line {number:g} of this id is also in {namesake.where}, and differs. Do two reports share the id?"
    return None


def _typed(record: Record, column: str) -> str:
    cells = (cell for name, cell in record.cells.items() if plain_name(name) == plain_name(column))
    return _text(next(cells, None)).strip()


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _number(typed: str) -> float | None:
    try:
        return number if math.isfinite(number := float(typed)) else None
    except ValueError:
        return None

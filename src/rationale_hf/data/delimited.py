"""CSV and its relatives."""

import csv
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from rationale_hf.data.header import HEADER_WITHIN, Cells, header_among, no_column, records, standard_names
from rationale_hf.data.record import Record, at, opened

_DELIMITERS = ",;\t|"
_SAMPLED_ROWS = 100


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    delimiter: str
    start: int
    end: int  # the line after it; a header's cell may hold a line break


def read_delimited(path: Path, text_column: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    with opened(path) as file:
        top = list(islice(file, 2 * HEADER_WITHIN))
        header = _header(top, text_column, "\t,;|" if path.suffix.lower() == ".tsv" else _DELIMITERS)
        if header is None:
            widest = max(
                (row.cells for d in _DELIMITERS for row in _rows_from_each_line(top[:3], d)), key=len, default=[]
            )
            raise no_column(path, text_column, widest)
        spaced = all(
            part.startswith(" ") for part in _unquoted(top[header.start : header.end]).split(header.delimiter)[1:]
        )
        spaced = spaced and len(header.cells) > 1  # as typed by hand: "id, text, label"
        rows = _cells(path, chain(top[header.end :], file), header, spaced)
        sample = list(islice(rows, _SAMPLED_ROWS))
        yield from records(header.cells, text_column, chain(sample, rows), _padded(sample, len(header.cells)))


def is_table(path: Path, text_column: str) -> bool:
    """Whether a .txt file is a sheet: tab-delimited as Excel saves it, or with a first line such as "id,text"."""
    with opened(path) as file:
        header = _header(list(islice(file, 2 * HEADER_WITHIN)), text_column, _DELIMITERS)
    if header is None or sum(map(bool, header.cells)) < 2:
        return False
    return header.delimiter == "\t" or (
        not header.start and bool({"id", "label"} & {*standard_names(header.cells, text_column)})
    )


def _header(top: list[str], text_column: str, delimiters: str) -> _Header | None:
    """The separator is the one under which a line names the text's column."""
    candidates = []
    for delimiter in delimiters:
        rows = _rows_from_each_line(top, delimiter)
        if (index := header_among([row.cells for row in rows], text_column)) is not None:
            candidates.append(rows[index])
    return min(candidates, key=lambda row: (sum(map(bool, row.cells)) < 2, row.start, -len(row.cells)), default=None)


def _rows_from_each_line(top: list[str], delimiter: str) -> list[_Header]:
    rows = []
    for start in range(min(len(top), HEADER_WITHIN)):
        reader, cells = csv.reader(top[start:], delimiter=delimiter, skipinitialspace=True), []
        with suppress(csv.Error):
            cells = next(reader, [])
        rows.append(_Header(cells, delimiter, start, start + reader.line_num))
    return rows


def _unquoted(lines: Sequence[str]) -> str:
    return "".join("".join(lines).split('"')[::2])


def _cells(path: Path, lines: Iterable[str], header: _Header, spaced: bool) -> Iterator[Cells]:
    source, again, taken, number = iter(lines), deque[str](), list[str](), header.end + 1

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    while True:
        taken.clear()
        cells: Sequence[str] | str | None
        try:
            cells = next(csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=spaced, strict=True), None)
        except csv.Error as error:
            cells = f"A quote is misplaced or left open ({error}), so up to line {number + len(taken) - 1} is unread."
        if cells is None:
            return
        if header.delimiter == "\t" and (isinstance(cells, str) or len(taken) > 1) and _whole_rows(taken, header):
            if not isinstance(cells, str):
                warnings.warn(
                    f"{path.name}: lines {number} to {number + len(taken) - 1} each have a whole row of cells, so "
                    "their quotation marks are read as part of the text.",
                    stacklevel=2,
                )
            again.extendleft(reversed(taken[1:]))
            cells, taken[1:] = taken[0].rstrip("\r\n").split("\t"), []
        yield at(path, number), cells
        number += len(taken)


def _whole_rows(lines: Sequence[str], header: _Header) -> bool:
    """Many programs write tab-separated text with no quoting at all."""
    return len(header.cells) > 1 and all(line.count("\t") == len(header.cells) - 1 for line in lines if line.strip())


def _padded(sample: Sequence[Cells], width: int) -> bool:
    """Whether every row ends in a separator. Where only some do, an unquoted comma has shifted their cells."""
    rows = [cells for _, cells in sample if not isinstance(cells, str) and any(cell.strip() for cell in cells)]
    shifted = any(cell.startswith(" ") and cell.strip() for cells in rows for cell in cells[1:])
    return len({len(cells) for cells in rows}) == 1 and len(rows[0]) > width and not shifted

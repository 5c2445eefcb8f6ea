"""Excel workbooks. A cell is read as Excel shows it."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from rationale_hf.data.header import HEADER_WITHIN, header_among, no_column, plain_name, records
from rationale_hf.data.number_formats import shown
from rationale_hf.data.record import Record, at, parsing


def read_workbook(path: Path, text_column: str, sheet_name: str | None = None) -> Iterator[Record]:
    """The named sheet, or else the first visible one that has the column."""
    import openpyxl

    with parsing(path, "is not an xlsx workbook, or has a password. Save it again as xlsx"):
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with closing(book):
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if sheet_name is not None:
            sheets = [sheet for sheet in book.worksheets if plain_name(sheet.title) == plain_name(sheet_name)]
            if not sheets:
                raise ValueError(
                    f"{path.name} has no sheet {sheet_name!r}; it has {', '.join(map(repr, book.sheetnames))}."
                )
        tops = [list(islice(_rows(path, sheet), HEADER_WITHIN)) for sheet in sheets]
        headers = [header_among(top, text_column) for top in tops]
        having = [
            (sheet, top, index) for sheet, top, index in zip(sheets, tops, headers, strict=True) if index is not None
        ]
        if not having:
            raise no_column(path, text_column, max((row for top in tops for row in top), key=len, default=[]))
        sheet, top, index = having[0]
        if others := [repr(other.title) for other, *_ in having[1:]]:
            warnings.warn(
                f"{path.name}: only the sheet {sheet.title!r} is read. The column is also in {', '.join(others)}; "
                "name a sheet with --sheet, or with sheet= in Python.",
                stacklevel=2,
            )
        rows = islice(enumerate(_rows(path, sheet), 1), index + 1, None)
        header = top[index]
        filled = ((at(path, number, "row"), cells) for number, cells in rows if any(cells))
        # A cell under no header is kept too, in a column with no name.
        for width, alike in groupby(filled, lambda row: max(len(header), _used(row[1]))):
            padded = ((where, (cells + [""] * width)[:width]) for where, cells in alike)
            yield from records((header + [""] * width)[:width], text_column, padded)


def _used(cells: list[str]) -> int:
    return max(number for number, cell in enumerate(cells, 1) if cell)


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the rows short
    with parsing(path, f"has a damaged sheet, {sheet.title!r}. Open it in Excel and save it again"):
        yield from ([_shown(cell) for cell in cells] for cells in sheet.iter_rows())


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return re.sub("\r\n?", "\n", unescape(value)) if "_x" in value else value
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if type(value) in (int, float):
        return shown(value, cell.number_format or "General")
    return "" if value is None else str(value)

"""Excel workbooks. A cell is read as Excel shows it."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from rationale_hf.data.header import HEADER_WITHIN, header_among, no_column, plain_name, records
from rationale_hf.data.record import Record, at, parsing

_DIGITS_FORMAT = re.compile(r"0[0 -]*0")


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
        width = len(top[index])
        filled = ((at(path, number, "row"), (cells + [""] * width)[:width]) for number, cells in rows if any(cells))
        yield from records(top[index], text_column, filled)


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
    pattern = (cell.number_format or "").replace("\\", "").replace('"', "") if type(value) is int and value >= 0 else ""
    if _DIGITS_FORMAT.fullmatch(pattern) and len(str(value)) <= pattern.count("0"):  # 00000, or 000-00-0000
        digits = iter(str(value).zfill(pattern.count("0")))
        return re.sub("0", lambda _: next(digits), pattern)
    return "" if value is None else str(value)

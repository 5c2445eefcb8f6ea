"""Write rows as an Excel workbook, in which text stays text."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

_ROWS, _COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    widths: Sequence[int]
    rows: Iterable[Sequence[Any]]


def write_workbook(path: Path, sheets: Iterable[Sheet]) -> None:
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    try:
        for sheet in sheets:
            _fill(book.create_sheet(sheet.title), sheet)
        with ZipFile(path, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
    except BaseException as error:
        for written in book.worksheets:  # or each would print a traceback as it is collected
            for part in (written._rows, written._writer):
                with suppress(Exception):
                    part.close()
        if type(error).__name__ == "SerialisationError":  # lxml's word for a write that failed
            raise OSError(f"the disk or the temporary folder may be full ({error})") from None
        raise


def written_length(cell: Any) -> int:
    return len(_escaped(str(cell)))


def _escaped(text: str) -> str:
    """Excel writes a control character as _x000B_."""
    return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text.replace("\r\n", "\n"))


def _fill(sheet: Any, table: Sheet) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "B2"
    for index, width in enumerate(table.widths, 1):
        sheet.column_dimensions[get_column_letter(index)].width = width

    def cell(value: Any, bold: bool = False) -> Any:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        check_workbook(0, 0, len(value := _escaped(value)))  # the library would cut it
        made = WriteOnlyCell(sheet, value)
        made.data_type = "s"  # so that "=1+1" is not taken as a formula
        if bold:
            made.font = Font(bold=True)
        return made

    sheet.append([cell(name, bold=True) for name in table.header])
    count = 1
    for row in table.rows:
        sheet.append([cell(value) for value in row])
        count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.header))}{count}"


def check_workbook(rows: int, columns: int, longest_cell: int) -> None:
    sizes = {"rows": (rows, _ROWS), "columns": (columns, _COLUMNS)}
    for what, (size, limit) in (sizes | {"characters in one cell": (longest_cell, _CELL_CHARACTERS)}).items():
        if size > limit:
            raise ValueError(f"The table would have {size:,} {what}, and Excel holds {limit:,}. Write it as .csv.")

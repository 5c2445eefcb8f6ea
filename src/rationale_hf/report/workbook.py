"""Write rows as an Excel workbook, in which text stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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

    book = Workbook(write_only=True)
    for sheet in sheets:
        _fill(book.create_sheet(sheet.title), sheet)
    book.save(path)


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
        # Excel writes a control character as _x000B_. The type keeps "=1+1" from being taken as a formula.
        made = WriteOnlyCell(
            sheet, _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value.replace("\r\n", "\n"))
        )
        made.data_type = "s"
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

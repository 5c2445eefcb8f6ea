"""The findings table: one row per report, with the input's columns and then four for each finding."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rationale_hf.data.header import distinct
from rationale_hf.report.sheet import csv_text

_PARTS = ("", " score", " evidence", " doubts")
_WORKBOOK_ROWS, _WORKBOOK_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_WIDTHS = (15, 8, 45, 30)


class Table:
    def __init__(self, columns: Sequence[str], findings: Sequence[str]) -> None:
        self._columns, self._findings = columns, findings
        ours = [name + part for name in findings for part in _PARTS]
        if len(set(ours)) < len(ours):
            raise ValueError("One finding is named like another's score, evidence or doubts column. Rename it.")
        # Spreadsheets and readers ignore case, so an input column that differs from ours only in that is renamed too.
        taken = {name.casefold() for name in ours}
        marked = (f"{column} (input)" if column.strip().casefold() in taken else column for column in columns)
        self.header = [*distinct(marked, ours), *ours]

    def remarks(self) -> Iterator[str]:
        if renamed := [new for old, new in zip(self._columns, self.header, strict=False) if old != new]:
            yield f"Some input columns are named like findings, so the table calls them: {', '.join(renamed)}."

    def row(self, line: Mapping[str, Any]) -> list[Any]:
        """A report that could not be read has no answers, and the reason as its doubt."""
        cells = [line["columns"].get(column) for column in self._columns]
        if "error" in line:
            return cells + [None, None, None, f"not read: {line['error']}"] * len(self._findings)
        for found in line["predictions"]:
            evidence = " ".join(unit["text"] for unit in found["evidence"])
            cells += [found["label"], round(found["score"], 3), evidence, "; ".join(found["doubts"])]
        return cells

    def csv_header(self) -> str:
        return csv_text([self.header], first=True)

    def csv_rows(self, lines: Iterable[Mapping[str, Any]]) -> str:
        return csv_text(map(self.row, lines))

    def write_workbook(self, path: Path, lines: Iterable[Mapping[str, Any]]) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        book = Workbook(write_only=True)
        sheet = book.create_sheet("findings")
        sheet.freeze_panes = "B2"
        for index, width in enumerate([18] * len(self._columns) + list(_WIDTHS) * len(self._findings), 1):
            sheet.column_dimensions[get_column_letter(index)].width = width

        def cell(value: Any, bold: bool = False) -> Any:
            if not isinstance(value, str) or not value:
                return None if value == "" else value
            # Excel writes a control character as _x000B_. The type keeps "=1+1" from being taken as a formula.
            made = WriteOnlyCell(
                sheet, _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value.replace("\r\n", "\n"))
            )
            made.data_type = "s"
            if bold:
                made.font = Font(bold=True)
            return made

        sheet.append([cell(name, bold=True) for name in self.header])
        rows = 1
        for line in lines:
            sheet.append([cell(value) for value in self.row(line)])
            rows += 1
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(self.header))}{rows}"
        book.save(path)


def check_workbook(rows: int, columns: int, longest_cell: int) -> None:
    sizes = {"rows": (rows, _WORKBOOK_ROWS), "columns": (columns, _WORKBOOK_COLUMNS)}
    for what, (size, limit) in (sizes | {"characters in one cell": (longest_cell, _CELL_CHARACTERS)}).items():
        if size > limit:
            raise ValueError(f"The table would have {size:,} {what}, and Excel holds {limit:,}. Write it as .csv.")

"""The findings table: one row per report, with the input's columns and then a few for each finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rationale_hf.columns.kind import Cells, ColumnKind
from rationale_hf.data.header import distinct
from rationale_hf.report.sheet import csv_text
from rationale_hf.report.workbook import Sheet, write_workbook
from rationale_hf.runs.writing import replacing


class Table:
    def __init__(self, columns: Sequence[str], kinds: Mapping[str, ColumnKind], more: Cells | None = None) -> None:
        """`more` follows each finding's own cells."""
        self._columns, self._cells = columns, {name: {**kind.cells, **(more or {})} for name, kind in kinds.items()}
        ours = [name + part for name, cells in self._cells.items() for part in cells]
        if len(set(ours)) < len(ours):
            raise ValueError("One finding is named like another's score, evidence or doubts column. Rename it.")
        # Spreadsheets and readers ignore case, so an input column that differs from ours only in that is renamed too.
        taken = {name.casefold() for name in ours}
        marked = (f"{column} (input)" if column.strip().casefold() in taken else column for column in columns)
        self.header = [*distinct(marked, ours), *ours]
        self.widths = [18] * len(columns) + [width for cells in self._cells.values() for width, _ in cells.values()]

    def remarks(self) -> Iterator[str]:
        if renamed := [new for old, new in zip(self._columns, self.header, strict=False) if old != new]:
            yield f"Some input columns are named like findings, so the table calls them: {', '.join(renamed)}."

    def row(self, line: Mapping[str, Any]) -> list[Any]:
        """A report that could not be read has no answers, and the reason as its doubt."""
        cells = [line["columns"].get(column) for column in self._columns]
        answers = {prediction["query"]: prediction for prediction in line["predictions"]}
        missing = {" doubts": f"not read: {line.get('error', 'the results have no answer for it')}"}
        for name, parts in self._cells.items():
            cells += [
                cell(answers[name]) if name in answers else missing.get(part) for part, (_, cell) in parts.items()
            ]
        return cells

    def csv_header(self) -> str:
        return csv_text([self.header], first=True)

    def csv_rows(self, lines: Iterable[Mapping[str, Any]]) -> str:
        return csv_text(map(self.row, lines))

    def sheet(self, lines: Iterable[Mapping[str, Any]]) -> Sheet:
        return Sheet("findings", self.header, self.widths, map(self.row, lines))


def write_table(path: Path, table: Sheet, *more: Sheet) -> None:
    """As the path's ending says. Only a workbook has room for `more`."""
    with replacing(path) as partial:
        if path.suffix.lower() == ".xlsx":
            write_workbook(partial, [table, *more])
            return
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(csv_text([table.header], first=True))
            file.writelines(csv_text([row]) for row in table.rows)

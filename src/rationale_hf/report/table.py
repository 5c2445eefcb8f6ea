"""The findings table: one row per report, with the input's columns and then a few for each finding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rationale_hf.data.header import distinct
from rationale_hf.report.sheet import csv_text
from rationale_hf.report.workbook import write_workbook

# What follows the finding's name in the header, the column's width, and how its cell is made.
Parts = Mapping[str, tuple[int, Callable[[Any], Any]]]

PARTS: Parts = {
    "": (15, lambda prediction: prediction["label"]),
    " score": (8, lambda prediction: None if prediction["score"] is None else round(prediction["score"], 3)),
    " evidence": (45, lambda prediction: " ".join(unit["text"] for unit in prediction["evidence"])),
    " doubts": (30, lambda prediction: "; ".join(prediction["doubts"])),
}


class Table:
    def __init__(self, columns: Sequence[str], findings: Sequence[str], parts: Parts = PARTS) -> None:
        self._columns, self._findings, self._parts = columns, findings, parts
        ours = [name + part for name in findings for part in parts]
        if len(set(ours)) < len(ours):
            raise ValueError("One finding is named like another's score, evidence or doubts column. Rename it.")
        # Spreadsheets and readers ignore case, so an input column that differs from ours only in that is renamed too.
        taken = {name.casefold() for name in ours}
        marked = (f"{column} (input)" if column.strip().casefold() in taken else column for column in columns)
        self.header = [*distinct(marked, ours), *ours]
        self.widths = [18] * len(columns) + [width for width, _ in parts.values()] * len(findings)

    def remarks(self) -> Iterator[str]:
        if renamed := [new for old, new in zip(self._columns, self.header, strict=False) if old != new]:
            yield f"Some input columns are named like findings, so the table calls them: {', '.join(renamed)}."

    def row(self, line: Mapping[str, Any]) -> list[Any]:
        """A report that could not be read has no answers, and the reason as its doubt."""
        cells = [line["columns"].get(column) for column in self._columns]
        answers = {prediction["query"]: prediction for prediction in line["predictions"]}
        missing = {" doubts": f"not read: {line.get('error', 'the results have no answer for it')}"}
        for name in self._findings:
            cells += [
                cell(answers[name]) if name in answers else missing.get(part) for part, (_, cell) in self._parts.items()
            ]
        return cells

    def csv_header(self) -> str:
        return csv_text([self.header], first=True)

    def csv_rows(self, lines: Iterable[Mapping[str, Any]]) -> str:
        return csv_text(map(self.row, lines))

    def write_workbook(self, path: Path, lines: Iterable[Mapping[str, Any]]) -> None:
        write_workbook(path, "findings", self.header, self.widths, map(self.row, lines))

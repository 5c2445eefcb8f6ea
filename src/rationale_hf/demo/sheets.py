"""Explain a visitor's spreadsheet, row by row."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from rationale_hf.columns import column_kinds
from rationale_hf.data.header import MissingColumnError
from rationale_hf.data.reading import read_records
from rationale_hf.data.record import Record
from rationale_hf.demo.examples import FINDINGS, STATEMENTS
from rationale_hf.demo.service import Service
from rationale_hf.report import sheet
from rationale_hf.report.page import review_page
from rationale_hf.report.table import Table
from rationale_hf.results import Prediction
from rationale_hf.runs.about import about_run
from rationale_hf.runs.file import as_text
from rationale_hf.runs.lines import Line, entries, explained
from rationale_hf.text.document import to_document

MAX_ROWS, MAX_MEGABYTES = 100, 2

_ADVICE = {
    "--text-column": " Type the right name under “The text's column”.",
    "--id-column": " Type the right name under “The id's column”.",
}


class SheetJob:
    """Whatever would fail for every row is refused here, before any work."""

    def __init__(
        self,
        service: Service,
        model: str,
        path: Path | None,
        column: str,
        queries: str,
        mode: str = STATEMENTS,
        id_column: str | None = None,
    ) -> None:
        if path is None or path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            raise ValueError(f"Upload a .csv, .tsv or .xlsx file of up to {MAX_MEGABYTES} MB.")
        rows = _rows(path, column, (id_column or "").strip() or None)
        self._service, self._model, self._queries = service, model, queries
        self._findings = service.findings(model, queries) if service.mode(model, mode) == FINDINGS else None
        self._entries = list(entries(rows, for_findings=bool(self._findings)))
        self._about: dict[str, Any] = {"input": path.name, "model": Path(model).name}
        if self._findings:
            self._about = about_run(service.flow(model, self._findings), path, model, len(rows))
        self._lines: list[Line] = []
        columns = list(dict.fromkeys(name for entry in self._entries for name in entry.line.get("columns", ())))
        self._table = self._findings and Table(columns, column_kinds(self._findings))
        if not self._findings and not any(to_document(e.source).query for e in self._entries if e.source):
            service.statements(model, queries)

    def __len__(self) -> int:
        return len(self._entries)

    def run(self) -> Iterator[int]:
        """Yields how many rows are done."""
        for entry in self._entries:
            yield len(self._lines)
            self._lines += explained(lambda sources: map(self._extract, sources), [entry])

    def outcome(self) -> str:
        errors = [line["error"] for line in self._lines if "error" in line]
        return "\n".join([f"Explained {len(self) - len(errors)} of {len(self)} rows.", *errors])

    def write(self, folder: Path) -> list[Path]:
        first, *rest = self._lines
        about = {"about": self._about} if self._findings else {}
        files = {"table.csv": self._table.csv_header() + self._table.csv_rows(self._lines)} if self._table else {}
        extra = sheet.columns_for(self._findings)
        files["results.csv"] = sheet.header(extra) + sheet.csv_rows(self._lines, extra)
        files["results.jsonl"] = as_text([first | about, *rest])
        files["review.html"] = review_page(
            self._lines, "", {"File": self._about["input"], "Model": self._about["model"]}
        )
        for name, content in files.items():
            (folder / name).write_text(content, encoding="utf-8", errors="replace", newline="")
        return [folder / name for name in files]

    def _extract(self, source: dict) -> list[Prediction]:
        """A row with a query of its own is asked that."""
        service, model, document = self._service, self._model, to_document(source)
        if self._findings:
            return service.read_findings(model, document.text, self._findings)
        has_statement = document.query and STATEMENTS in service.modes(model)
        asked = [document.query] if has_statement else service.statements(model, self._queries)
        return [prediction for result in service.ask(model, source, asked) for prediction in result]


def _rows(path: Path, typed: str, id_column: str | None) -> list[Record]:
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise ValueError(f"{path.name} is larger than the {MAX_MEGABYTES} MB that the demo takes.")
    if not (columns := [name.strip() for name in re.split("[,;\n]", typed) if name.strip()]):
        raise ValueError("Type the name of the column that holds the reports under “The text's column”.")
    try:
        rows = _read(path, typed, columns, id_column)
    except ValueError as error:  # its advice names flags, which this page does not have
        if isinstance(error, MissingColumnError) and not error.present:
            raise ValueError(f"{path.name} is empty. Upload a sheet with a header, and a report in each row.") from None
        said = re.sub(r" [^.]*(--[a-z-]+)[^.]*\.$", lambda match: _ADVICE.get(match[1], ""), str(error))
        raise ValueError(said.replace(str(path), path.name)) from None
    if not rows:
        raise ValueError(f"{path.name} has a header and no rows. Put a report in each row under it.")
    if len(rows) > MAX_ROWS:
        raise ValueError(f"The demo takes 1 to {MAX_ROWS} rows. For more, install the package on your own machine.")
    return rows


def _read(path: Path, typed: str, several: list[str], id_column: str | None) -> list[Record]:
    """A column's own name may hold a comma, so what was typed is first tried as one name."""

    def rows(columns: list[str]) -> list[Record]:
        return list(islice(read_records(path, "table", columns, id_column=id_column), MAX_ROWS + 1))

    with suppress(MissingColumnError):
        return rows([typed])
    return rows(several)

"""Turn a file's records into result lines. A bad row gets an error and the others go on."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from rationale_hf.data.record import Record
from rationale_hf.results import RESULT_FORMAT
from rationale_hf.runs.identity import row_digest
from rationale_hf.text.document import LimitError, to_document

Line = dict[str, Any]

_LONGEST_KEPT_CELL = 10_000


@dataclass
class Entry:
    where: str
    line: Line
    source: dict[str, Any] | None = None  # the pipeline's input, unless the row is bad
    blank_id: bool = False  # the input has ids, and this row's is missing

    @property
    def text(self) -> str:
        return self.line["text"]

    def fail(self, reason: object) -> None:
        self.line["error"], self.source = f"{self.where}: {reason}", None
        if isinstance(reason, LimitError):  # the output should not grow by what was too large to read
            columns = self.line.get("columns", {})
            columns |= {name: None for name, cell in columns.items() if len(str(cell)) > _LONGEST_KEPT_CELL}
            self.line["text"] = ""


def entries(records: Iterable[Record], query: Any = None, for_findings: bool = False) -> Iterator[Entry]:
    """`query` replaces the rows' own. A line for findings has no query, and keeps the row's columns for the table."""
    for number, record in enumerate(records, 1):
        values = record.values | ({} if query is None and not for_findings else {"query": query, "text_pair": None})
        name, text = values.get("id"), values.get("text")
        name = number if name is None else name if isinstance(name, int | str) else str(name)
        line: Line = {"format": RESULT_FORMAT, "id": name, "text": text if isinstance(text, str) else ""}
        line["predictions"] = []
        cells = {column: _as_json(cell) for column, cell in record.cells.items()}
        if for_findings:
            line["columns"] = cells or {"id": name, "text": line["text"]}
        blank_id = "id" in values and (values["id"] is None or not str(values["id"]).strip())
        if blank_id or record.numbered or "id" not in values:
            line["row"] = row_digest(cells or {"text": line["text"]})
        entry = Entry(f"Row {number} ({record.where})", line, values, blank_id)
        try:
            if record.error:
                raise ValueError(record.error)
            document = to_document(values if text is not None or "sentences" in values else {"text": ""})
            entry.line["text"] = document.text
            if document.blank:
                raise ValueError("The text is empty.")
        except (TypeError, ValueError) as error:
            entry.fail(error)
        yield entry


def _as_json(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return cell if cell is None or isinstance(cell, str | int) else str(cell)


def explained(extract: Callable[[Any], Any], chunk: list[Entry]) -> list[Line]:
    good = [entry for entry in chunk if entry.source is not None]
    try:
        for entry, predictions in zip(good, extract([entry.source for entry in good]), strict=True):
            entry.line["predictions"] = predictions
    except ValueError as error:
        if len(good) == 1:
            good[0].fail(error)
        else:  # find the rows at fault
            for entry in good:
                explained(extract, [entry])
    return [entry.line for entry in chunk]

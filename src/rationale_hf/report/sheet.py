"""Results as CSV that a spreadsheet opens safely: one row per claim."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from rationale_hf.report.wording import query_of

_COLUMNS = (
    "id", "query", "entity", "entity_start", "entity_end", "label", "score", "evidence", "evidence_spans", "verified",
    "necessary", "hollow", "evidence_only", "without_evidence", "empty", "method", "search_complete", "text", "error",
)  # fmt: skip
HEADER = "\ufeff" + ",".join(_COLUMNS) + "\r\n"  # Excel needs the mark to read UTF-8


def csv_rows(lines: Iterable[Mapping[str, Any]]) -> str:
    """A text with no claim still gets a row."""
    output = io.StringIO()
    writer = csv.DictWriter(output, _COLUMNS, extrasaction="ignore")
    for line in lines:
        for claim in [_cells(prediction) for prediction in line["predictions"]] or [{}]:
            writer.writerow({name: _inert(value) for name, value in {**line, **claim}.items()})
    return output.getvalue()


def _cells(prediction: Any) -> dict[str, Any]:
    entity, evidence = prediction["entity"] or {}, prediction["evidence"]
    return {
        **prediction,
        **prediction["scores"],
        **prediction["settings"],
        "query": query_of(prediction),
        "entity": entity.get("text"),
        "entity_start": entity.get("start"),
        "entity_end": entity.get("end"),
        "evidence": " ".join(unit["text"] for unit in evidence),
        "evidence_spans": " ".join(f"[{unit['start']}, {unit['end']})" for unit in evidence),
    }


def _inert(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

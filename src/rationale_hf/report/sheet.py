"""Results as CSV that a spreadsheet opens safely: one row per claim."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rationale_hf.clinical.entries import Findings, has_value
from rationale_hf.columns.kind import written
from rationale_hf.report.wording import excerpt
from rationale_hf.runs.predictions import query_of

_COLUMNS = (
    "id", "query", "entity", "entity_start", "entity_end", "label", "score", "evidence", "evidence_spans", "verified",
    "necessary", "hollow", "evidence_only", "without_evidence", "empty", "method", "search_complete", "text", "error",
)  # fmt: skip
ENTITY_COLUMNS = ("context", "excerpt", "removal")  # what the checks read, which is seldom the whole text
_FORMULA = re.compile(r"'*\s*[=+@-]")  # a text that has the apostrophe already gets another, so that it reads back
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")


def columns_for(findings: Findings | None) -> list[str]:
    return ["doubts", *["value", "unit"] * any(map(has_value, findings.values()))] if findings else []


def header(extra: Sequence[str] = ()) -> str:
    """`extra` names the columns that only some runs have: `doubts`, `value`, `unit`, `unplaced` and a tagger's."""
    return csv_text([(*_COLUMNS, *extra)], first=True)


def has_header(path: Path, extra: Sequence[str]) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.readline() == header(extra).encode()


def csv_rows(lines: Iterable[Mapping[str, Any]], extra: Sequence[str] = ()) -> str:
    """A text with no claim still gets a row."""
    claims = ({**line, **claim} for line in lines for claim in list(map(_cells, line["predictions"])) or [{}])
    return csv_text([claim.get(name) for name in (*_COLUMNS, *extra)] for claim in claims)


def csv_text(rows: Iterable[Iterable[Any]], first: bool = False) -> str:
    """The first rows of a file get the mark that Excel needs to read UTF-8."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_inert, row) for row in rows)
    return "\ufeff" * first + output.getvalue()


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
        "excerpt": excerpt(prediction),
        "doubts": "; ".join(prediction.get("doubts", ())),
        "value": (value := prediction.get("value")) and written(value | {"unit": None}),
        "unit": value and value["unit"],
        "unplaced": " | ".join(prediction.get("unplaced", ())),
        "evidence": " ".join(unit["text"] for unit in evidence),
        "evidence_spans": " ".join(f"[{unit['start']}, {unit['end']})" for unit in evidence),
    }


def _inert(value: Any) -> Any:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if risky else value

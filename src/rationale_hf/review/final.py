"""The final table: each answer as it stands after the review, and who decided it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rationale_hf.report import wording
from rationale_hf.report.sheet import csv_text
from rationale_hf.report.table import PARTS, Table
from rationale_hf.report.workbook import check_workbook, write_workbook
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Final, Ledger
from rationale_hf.review.results import Line, columns_of

_PARTS = {**PARTS, " decided by": (15, lambda prediction: prediction["decided by"])}
_ABOUT = ("id", "query", "entity", "entity_start", "entity_end")


class FinalTable:
    """Findings have a row for each report. Labels and entities have one for each answer."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, results = ledger, ledger.results
        self._table = (
            Table(list(results.columns), results.groups.listed, _PARTS) if results.kind == "findings" else None
        )
        if self._table:
            self.header, self._widths = self._table.header, self._table.widths
        else:
            self.header = [*_ABOUT, *(part.strip() or "label" for part in _PARTS), "text"]
            self._widths = [15] * len(_ABOUT) + [width for width, _ in _PARTS.values()] + [60]

    def write(self, path: Path, workbook: bool) -> None:
        results = self._ledger.results
        if workbook:
            check_workbook(len(results.ids if self._table else results), len(self.header), results.longest_cell)
            write_workbook(path, results.kind, self.header, self._widths, self.rows())
            return
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(csv_text([self.header], first=True))
            file.writelines(csv_text([row]) for row in self.rows())

    def rows(self) -> Iterator[list[Any]]:
        for line, finals in self._ledger.reports():
            answers = [_standing(line["text"], *pair) for pair in zip(line["predictions"], finals, strict=True)]
            if self._table:
                yield self._table.row(line | {"columns": columns_of(line), "predictions": answers})
            else:
                yield from _answer_rows(line, answers)


def _standing(text: str, prediction: Prediction, final: Final) -> dict[str, Any]:
    """A decision ends the model's doubts, and the score of an answer that it replaced."""
    doubts = [] if final.by else list(wording.doubts(prediction))
    if final.differing:
        doubts.insert(0, "the reviewers differ: " + ", ".join(f"{d.reviewer} says {d.label}" for d in final.differing))
    return {
        **prediction,
        "label": final.label,
        "score": prediction["score"] if final.label == prediction["label"] else None,
        "evidence": [{"text": text[start:end]} for start, end in final.evidence],
        "doubts": doubts + [f"{d.reviewer} notes: {d.note}" for d in final.decisions if d.note],
        "decided by": ", ".join(final.by) or "model",
    }


def _answer_rows(line: Line, answers: list[Any]) -> Iterator[list[Any]]:
    for prediction in answers:
        entity = [(prediction["entity"] or {}).get(part) for part in ("text", "start", "end")]
        yield [
            line["id"],
            wording.query_of(prediction),
            *entity,
            *(c(prediction) for _, c in _PARTS.values()),
            line["text"],
        ]
    if not answers:
        said = {" doubts": f"not read: {line['error']}"} if "error" in line else {" decided by": "model"}
        yield [line["id"], *[None] * (len(_ABOUT) - 1), *map(said.get, _PARTS), line["text"]]

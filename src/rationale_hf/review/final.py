"""The final table: each answer as it stands after the review, and who decided it."""

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rationale_hf.columns.kind import Cells, ColumnKind, label_of, stated
from rationale_hf.columns.presence import PRESENCE
from rationale_hf.report.provenance import provenance_sheet
from rationale_hf.report.table import Table, write_table
from rationale_hf.report.workbook import Sheet, check_workbook
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Final, Ledger
from rationale_hf.review.methods import methods_paragraph
from rationale_hf.review.sentences import NO_SENTENCE
from rationale_hf.review.store import Store
from rationale_hf.runs.file import about_of, stored_lines
from rationale_hf.runs.lines import Line
from rationale_hf.runs.predictions import doubts_of, query_of
from rationale_hf.runs.results import NONE, columns_of

_DECIDED_BY: Cells = {" decided by": (15, lambda prediction: prediction["decided by"])}
_PARTS = {**PRESENCE.cells, **_DECIDED_BY}  # a label is shown as a presence is
_ABOUT = ("id", "query", "entity", "entity_start", "entity_end")


def write_final_table(ledger: Ledger, path: Path) -> None:
    """Findings have a row for each report. Labels and entities have one for each answer."""
    results, findings = ledger.results, ledger.results.kind == "findings"
    if findings:
        sheet = Table(list(results.columns), results.column_kinds, _DECIDED_BY).sheet(reviewed_lines(ledger))
    else:
        header = [*_ABOUT, *(part.strip() or "label" for part in _PARTS), "text"]
        widths = [15] * len(_ABOUT) + [width for width, _ in _PARTS.values()] + [60]
        sheet = Sheet(
            results.kind, header, widths, (row for line in reviewed_lines(ledger) for row in _answer_rows(line))
        )
    if path.suffix.lower() == ".xlsx":
        check_workbook(len(results.ids if findings else results), len(sheet.header), results.longest_cell)
    write_table(path, sheet, provenance_sheet(results.about, {"Methods": methods_paragraph(ledger)}))


def standing_lines(path: Path) -> Iterator[Line]:
    """A result file's lines with their answers as they stand. Only the reports with a decision are held in memory."""
    digests = {decision.key.digest for decision in Store(path).decisions()}
    # An old file's decisions are placed by the digest of all of its reports.
    ledger = Ledger(path, digests if about_of(path).get("digest") else None) if digests else None
    for remark in ledger.remarks() if ledger and not ledger.results.unfinished else ():
        warnings.warn(remark, stacklevel=2)
    decided, numbers = (reviewed_lines(ledger), set(ledger.results.numbers)) if ledger else (iter(()), set())
    for number, stored in enumerate(stored_lines(path), 1):
        yield next(decided) if number in numbers else stored.line


def reviewed_lines(ledger: Ledger) -> Iterator[Line]:
    kinds = ledger.results.column_kinds
    for line, finals in ledger.reports():
        answers = [_standing(line["text"], *pair, kinds) for pair in zip(line["predictions"], finals, strict=True)]
        yield line | {"columns": columns_of(line), "predictions": answers}


def _standing(text: str, prediction: Prediction, final: Final, kinds: Mapping[str, ColumnKind]) -> dict[str, Any]:
    """A decision ends the model's doubts, and the score of an answer that it replaced."""
    doubts = [] if final.by else list(doubts_of(prediction))
    if final.differing:
        doubts.insert(0, "the reviewers differ: " + ", ".join(f"{d.reviewer} says {d.label}" for d in final.differing))
    doubts += [NO_SENTENCE] * final.lacks_evidence
    read = (kind := kinds.get(query_of(prediction))) and kind.value
    return {
        **prediction,
        **({"label": label_of(final.label), "value": read(final.label)} if read else {"label": final.label}),
        "score": prediction["score"] if final.label == stated(prediction) != NONE else None,
        "evidence": [{"text": text[start:end]} for start, end in final.evidence],
        "doubts": doubts + [f"{d.reviewer} notes: {d.note}" for d in final.decisions if d.note],
        "decided by": ", ".join(final.by) or "model",
    }


def _answer_rows(line: Line) -> Iterator[list[Any]]:
    for prediction in line["predictions"]:
        entity = [(prediction["entity"] or {}).get(part) for part in ("text", "start", "end")]
        yield [
            line["id"],
            query_of(prediction),
            *entity,
            *(c(prediction) for _, c in _PARTS.values()),
            line["text"],
        ]
    if not line["predictions"]:
        said = {" doubts": f"not read: {line['error']}"} if "error" in line else {" decided by": "model"}
        yield [line["id"], *[None] * (len(_ABOUT) - 1), *map(said.get, _PARTS), line["text"]]

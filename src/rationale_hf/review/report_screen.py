"""The main screen of the review app: a report's text beside all of its answers."""

from contextlib import suppress
from typing import Any

from rationale_hf.report import marking
from rationale_hf.review.cells import Cell, added_by, cells_of
from rationale_hf.review.deciding import selected
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.missed import span_of
from rationale_hf.review.queue import Queue
from rationale_hf.review.request import Request
from rationale_hf.review.screens import render
from rationale_hf.review.sentences import NO_SENTENCE
from rationale_hf.review.wordings import as_term
from rationale_hf.runs.results import NONE
from rationale_hf.text.units import Span

_USUAL_TERM = 5  # words; a longer selection is more likely meant as evidence alone


def report_screen(ledger: Ledger, queue: Queue, request: Request, report: int, asking: str = "") -> str:
    """`request.answer` is the open one. `asking` is an answer for it whose sentence the reviewer has yet to pick."""
    results, text = ledger.results, ledger.results.texts[report]
    cells = cells_of(ledger, report, request.reviewer, request.settling)
    cell = None if request.answer is None else cells[request.answer]
    kind, words = cell and results.kind_for(cell.answer), selected(text, request)
    added = [(span_of(own[0].key), own) for own in added_by(ledger, report, request.reviewer)]
    units = {(unit["start"], unit["end"]): unit["index"] for unit in cell.prediction["units"]} if cell else {}
    evidence = cell.evidence if cell and not asking else []
    named = [span for other in cells.values() if other.label != NONE for span in marking.naming(other.prediction)]
    worded = queue.wordings.places(request.reviewer, report)
    naming = worded.get(cell.answer) or marking.naming(cell.prediction) if cell else []
    looks = {
        "named": [*naming, *(s for s in evidence if s not in units)],
        "known": named + [span for span, _ in added],
        "selected": [words] if words else [],
    }
    offers = kind.offers(text) if kind and kind.offers and not asking else ()
    return render(
        "report",
        name=results.ids[report],
        report=report,
        text=text,
        error=results.line(report).get("error"),
        left=int(queue.fitting(request.filters, request.reviewer).sum()),
        stretches=marking.stretches(text, units, evidence, looks, offers),
        cells=list(cells.values()),
        open=cell,
        kind=results.kind,
        choices=kind.answers if kind else results.choices,
        typing=kind.typing if kind else "",
        thresholds=[a for a in cells if (own := results.kind_for(a)) and " value" in own.cells],
        added=added,
        worded=worded,
        settling=request.settling,
        asking=asking,
        selection=words and _selection(ledger, queue, report, cell, words),
        no_sentence=NO_SENTENCE,
        no_label=NONE,
    )


def _selection(ledger: Ledger, queue: Queue, report: int, cell: Cell | None, span: Span) -> dict[str, Any]:
    """What the selected words can be taken for."""
    words, kind = ledger.results.texts[report][slice(*span)], cell and ledger.results.kind_for(cell.answer)
    selection: dict[str, Any] = {"span": span, "words": words}
    if kind and kind.value:
        with suppress(ValueError):
            selection["value"] = kind.parse(f"value: {words}").partition(": ")[2]
    elif cell and kind and (term := as_term(words)) and not (cell.settled or cell.differing):
        others = len(set(queue.wordings.reports_with(term)) - {report})
        named = marking.naming(cell.prediction) if cell.prediction["evidence"] else []
        new = not any(start < span[1] and span[0] < end for start, end in named)
        selection |= {"term": term, "others": others, "usual": new and len(term.split()) <= _USUAL_TERM}
    return selection

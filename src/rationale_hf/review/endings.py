"""Why a queue is empty, and where the reviewer may go from there."""

from dataclasses import dataclass, field, replace

import numpy as np

from rationale_hf.review.ledger import Ledger
from rationale_hf.review.queue import DIFFERENCES, MINE, SPOT_CHECK, Filters, Queue
from rationale_hf.review.spot_check import SpotCheck


@dataclass(frozen=True)
class Ending:
    said: str
    button: str = ""
    leads: dict[str, str] = field(default_factory=dict)  # to a `tab`; or to a `state`, and perhaps `keep` the filters


def ending(ledger: Ledger, queue: Queue, filters: Filters, reviewer: str) -> Ending:
    results, sought = ledger.results, filters.search.strip()
    if sought and not queue.holding(sought).any():
        return Ending(f"No report has “{sought}” in its text or its id.", "Clear the filters", {"state": MINE})
    if sought and not queue.holding(sought)[results.report].any():
        return Ending(f"The results have no answer for a report with “{sought}”.", "Clear the filters", {"state": MINE})
    narrowed = filters != Filters(state=filters.state)
    if filters.state == SPOT_CHECK and not narrowed:
        if len(SpotCheck(ledger).drawn()):
            return Ending("You have decided the whole sample.", "See the figures", {"tab": "spot check"})
        return Ending("No sample has been drawn yet.", "Go to the spot check", {"tab": "spot check"})
    if filters.state == DIFFERENCES and not narrowed:
        return Ending("There is no difference left to settle.", "See the agreement", {"tab": "reviewers"})
    if filters == Filters():
        return Ending("You have reviewed every answer.", "Download the tables", {"tab": "downloads"})
    if not queue.fitting(replace(filters, state=""), reviewer).any():
        return Ending("No answer fits these filters.", "Clear the filters", {"state": MINE})
    said = f"No answer that fits is in the state “{filters.state}”."
    said = "You have already reviewed every answer that fits." if filters.state == MINE else said
    return Ending(said, "Show those answers", {"state": "", "keep": "filters"})


def answerless(ledger: Ledger, queue: Queue, sought: str = "") -> list[int]:
    """The reports that no queue leads to: they could not be read, or the model found nothing in them."""
    reports = np.setdiff1d(np.arange(len(ledger.results.ids)), ledger.results.report)
    return (reports[queue.holding(sought)[reports]] if sought.strip() else reports).tolist()

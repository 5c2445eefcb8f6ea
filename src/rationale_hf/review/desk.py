"""What the review app does for a request. The browser holds where a reviewer is, so any number can share one desk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Any

import numpy as np

from rationale_hf.report import wording
from rationale_hf.review.ledger import Ledger, reviewer_name
from rationale_hf.review.queue import DIFFERENCES, Filters, Queue
from rationale_hf.review.screens import Screens
from rationale_hf.review.spot_check import SpotCheck


@dataclass(frozen=True)
class Request:
    action: str
    reviewer: str = ""
    results: str = ""  # the fingerprint of the file that the page was opened on
    filters: Filters = field(default_factory=Filters)
    answer: int | None = None  # the one on the screen
    value: Any = None  # the label that was chosen, the way to move, or how many to draw
    units: tuple[int, ...] = ()
    note: str = ""


class Desk:
    def __init__(self, ledger: Ledger, reviewer: str | None = None) -> None:
        self._ledger, self._results, self._reviewer = ledger, ledger.results, reviewer
        self._queue, self._lock = Queue(ledger), Lock()
        self._screens = Screens(ledger, self._queue)
        self._actions: dict[str, Callable[[Request], dict[str, Any]]] = {
            "summary": lambda request: {"screen": self._screens.summary(request.reviewer)},
            "spot check": lambda request: {"screen": self._screens.spot_check()},
            "reviewers": lambda request: {"screen": self._screens.reviewers()},
            "move": lambda request: self._moved(request, request.value or 0),
            "decide": self._decide,
            "undo": self._undo,
            "draw": self._draw,
        }

    def respond(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A `screen` of HTML, with perhaps its `answer` and a `status`; or an `error`."""
        try:
            request = Request(**{**given, "filters": Filters(**given.get("filters", {}))})
            if request.action == "open":
                return {
                    "results": self._results.fingerprint,
                    "reviewer": self._reviewer,
                    "shell": self._screens.shell(),
                }
            if request.results != self._results.fingerprint:
                raise ValueError("The app now shows other results than this page does. Reload the page.")
            with self._lock:
                self._ledger.refresh()
                return self._actions[request.action](replace(request, reviewer=" ".join(request.reviewer.split())))
        except (OSError, ValueError) as error:
            return {"error": str(error)}

    def _moved(self, request: Request, move: int) -> dict[str, Any]:
        answer, place, length = self._queue.step(request.filters, request.reviewer, request.answer, move)
        return self._shown(request, answer, f"{place:,} of {length:,}")

    def _shown(self, request: Request, answer: int | None, place: str) -> dict[str, Any]:
        reviewer, settling = reviewer_name(request.reviewer), request.filters.state == DIFFERENCES
        return {"answer": answer, "screen": self._screens.answer(answer, place, reviewer, settling)}

    def _decide(self, request: Request) -> dict[str, Any]:
        if request.answer is None or not 0 <= request.answer < len(self._results):
            raise ValueError("There is no answer on the screen to decide.")
        units = self._results.prediction(request.answer)["units"]
        evidence = [(unit["start"], unit["end"]) for unit in units if unit["index"] in request.units]
        action = (
            "settle" if request.filters.state == DIFFERENCES and self._ledger.disputed[request.answer] else "decide"
        )
        decision = self._ledger.decision(
            request.answer, request.reviewer, request.value, evidence, request.note, action
        )
        self._ledger.add([decision])
        return self._moved(request, 1) | {"status": f"Saved: {self._naming(request.answer, decision.label)}."}

    def _undo(self, request: Request) -> dict[str, Any]:
        if (undone := self._ledger.undo(reviewer_name(request.reviewer))) is None:
            return {"status": "You have no decision to undo."}
        answer, decision = undone
        fitting, place, length = self._queue.step(request.filters, request.reviewer, answer, 0)
        shown = self._shown(request, answer, f"{place:,} of {length:,}" if fitting == answer else "Outside the filters")
        return shown | {"status": f"Undone: {self._naming(answer, decision.label)}."}

    def _draw(self, request: Request) -> dict[str, Any]:
        group, reviewer = self._results.groups.get(request.filters.finding or None), reviewer_name(request.reviewer)
        count = SpotCheck(self._ledger).draw(int(request.value or 0), group, reviewer, np.random.default_rng())
        return {"screen": self._screens.spot_check(), "status": f"Answers drawn: {count:,}."}

    def _naming(self, answer: int, label: str) -> str:
        renamed: Any = {**self._results.prediction(answer), "label": label, "value": None}
        return f"{self._results.ids[self._results.report[answer]]}, {wording.headline(renamed)}"

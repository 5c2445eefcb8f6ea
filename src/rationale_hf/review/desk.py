"""What the review app does for a request. The browser holds where a reviewer is, so any number can share one desk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np

from rationale_hf.review.deciding import Deciding, NoSentenceError, undoable
from rationale_hf.review.downloads import download
from rationale_hf.review.endings import answerless
from rationale_hf.review.ledger import OPEN, Ledger, reviewer_name
from rationale_hf.review.missed import span_of
from rationale_hf.review.queue import Filters, Queue
from rationale_hf.review.report_screen import report_screen
from rationale_hf.review.request import Request, StaleError
from rationale_hf.review.screens import Screens
from rationale_hf.review.spot_check import SpotCheck
from rationale_hf.review.store import Decision
from rationale_hf.runs.predictions import subject
from rationale_hf.runs.results import storable

Reply = dict[str, Any]


class Desk:
    def __init__(self, ledger: Ledger, reviewer: str | None = None) -> None:
        self._ledger, self._results, self._reviewer = ledger, ledger.results, reviewer
        self._queue, self._lock, self._opened = Queue(ledger), Lock(), False
        self._screens, self._spot_check = Screens(ledger, self._queue), SpotCheck(ledger)
        self._actions: dict[str, Callable[[Request], Reply]] = {
            "summary": lambda request: {"screen": self._screens.summary(request.reviewer)},
            "spot check": lambda request: {"screen": self._screens.spot_check()},
            "reviewers": lambda request: {"screen": self._screens.reviewers()},
            "downloads": lambda request: {"screen": self._screens.downloads()},
            "download": lambda request: {"file": download(ledger, self._queue.wordings, request.value)},
            "show": self._shown,
            "move": lambda request: self._moved(request, request.value or 0, leave=request.lead is not None),
            "decide": self._decide,
            "confirm": self._confirm,
            "add": self._add,
            "undo": self._undo,
            "plan draw": self._plan_draw,
            "draw": self._draw,
        }

    def respond(self, given: Mapping[str, Any]) -> Reply:
        """A `screen` of HTML, with perhaps its `answer`, a `status` and the ids that were `saved`; or an `error`."""
        try:
            request = Request(**{**given, "filters": Filters(**given.get("filters", {}))})
            if request.action == "open":
                return self._open()
            if request.results != self._results.fingerprint:
                raise ValueError("The app now shows other results than this page does. Reload the page.")
            with self._lock:
                self._ledger.refresh()
                request = replace(request, reviewer=self._ledger.person(" ".join(request.reviewer.split())))
                return self._acted(request) | {"progress": self._screens.progress(request.reviewer)}
        except (OSError, ValueError) as error:
            return {"error": storable(str(error))}

    def _open(self) -> Reply:
        """The name that the app was started with is for the `first` page. Another may be a colleague's."""
        with self._lock:
            first, self._opened = not self._opened, True
        named = {"reviewer": self._reviewer, "first": first}
        return {"results": self._results.fingerprint, "shell": self._screens.shell(), **named}

    def _acted(self, request: Request) -> Reply:
        try:
            return self._actions[request.action](request)
        except StaleError as error:
            now = {"screen": self._screens.spot_check()} if request.action == "draw" else self._stayed(request)
            return now | {"error": str(error)}
        except NoSentenceError as lacking:
            return self._shown(request, lacking.label)

    def _report(self, request: Request) -> int:
        reviewer_name(request.reviewer)
        if request.answer is not None and 0 <= request.answer < len(self._results):
            return int(self._results.report[request.answer])
        if request.answer is None and request.report is not None and 0 <= request.report < len(self._results.ids):
            return request.report
        raise ValueError("There is no answer on the screen to decide.")

    def _shown(self, request: Request, asking: str = "") -> Reply:
        place = {"answer": request.answer, "lead": request.lead, "restart": request.restart, "report": None}
        if request.answer is None and request.report is None:
            return place | {"screen": self._screens.empty(request.filters, reviewer_name(request.reviewer))}
        report = self._report(request)
        return place | {"report": report, "screen": report_screen(self._ledger, self._queue, request, report, asking)}

    def _stayed(self, request: Request) -> Reply:
        return self._shown(replace(request, words=None))

    def _moved(self, request: Request, move: int, leave: bool = False) -> Reply:
        if move and request.answer is None and request.report is not None:  # among the reports that have no answer
            reports = answerless(self._ledger, self._queue, request.filters.search)[::move]
            later = [report for report in reports if (report - request.report) * move > 0]
            return self._stayed(replace(request, report=[*later, *reports, request.report][0]))
        start = None if request.restart else request.answer if request.lead is None else request.lead
        answer = self._queue.step(request.filters, request.reviewer, start, move, leave)
        return self._stayed(replace(request, answer=answer, lead=answer, report=None, restart=False))

    def _decide(self, request: Request) -> Reply:
        """The queue goes on from the answer that it led to. Any other is corrected in place."""
        if (answer := request.answer) is None:
            raise ValueError("There is no answer on the screen to decide.")
        decisions = Deciding(self._ledger, request, self._report(request)).one(answer)
        saved = self._saved(decisions) if decisions else {"status": "The answer stays as it was decided."}
        if decisions and decisions[0].action == "wording":
            queued = set(self._queue.wordings.queued(request.reviewer))
            waiting = sum(self._queue.mine(request.reviewer)[list(queued)] == OPEN)
            saved["status"] += f" The term is added. Answers that are queued for their wording: {waiting:,}."
            request = replace(request, restart=request.restart or bool(waiting))
        if request.stay:
            doubtful = self._queue.doubted & (self._queue.mine(request.reviewer) == OPEN)
            following = (other for other in self._results.answers_in(self._report(request)) if doubtful[other])
            request = replace(request, answer=next(following, answer))
        elif request.lead in (None, answer):
            return self._moved(request, 1) | saved
        return self._stayed(request) | saved

    def _confirm(self, request: Request) -> Reply:
        decisions = Deciding(self._ledger, request, self._report(request)).whole()
        saved = self._saved(decisions) if decisions else {}
        return self._moved(request, 1, leave=True) | saved

    def _add(self, request: Request) -> Reply:
        saved = self._saved(Deciding(self._ledger, request, self._report(request)).entity())
        return self._stayed(request) | saved

    def _saved(self, decisions: Sequence[Decision]) -> Reply:
        return {"saved": self._ledger.add(decisions), "status": f"Saved: {self._naming(decisions)}."}

    def _undo(self, request: Request) -> Reply:
        reviewer = reviewer_name(request.reviewer)
        if request.decisions is None:
            undone = list(filter(None, [self._ledger.undo(reviewer)]))
        elif undone := undoable(self._ledger, request):
            self._ledger.withdraw(undone)
        if not undone:
            return {"status": "You have no decision to undo" + " in this tab" * (request.decisions is not None) + "."}
        answers = [answer for decision in undone for answer in self._results.answers_for(decision.key)[:1]]
        report = self._results.identities.reports(undone[0].key)[0]
        answer = min(answers or self._results.answers_in(report), key=lambda a: ~self._queue.doubted[a], default=None)
        notes = {answer: decision.note for answer, decision in zip(answers, undone, strict=False) if decision.note}
        shown = self._stayed(replace(request, answer=answer, lead=answer, report=report))
        return shown | {"status": f"Undone: {self._naming(undone)}.", "notes": {str(a): n for a, n in notes.items()}}

    def _plan_draw(self, request: Request) -> Reply:
        size, finding = int(request.value or 0), request.filters.finding
        count = len(self._spot_check.chosen(size, self._results.groups.get(finding or None), np.random.default_rng()))
        return {"screen": self._screens.spot_check({"size": size, "finding": finding, "count": count})}

    def _draw(self, request: Request) -> Reply:
        if request.version not in (None, str(len(self._spot_check.drawn()))):
            raise StaleError("Nothing was drawn, because a sample was drawn elsewhere meanwhile.")
        group, reviewer = self._results.groups.get(request.filters.finding or None), reviewer_name(request.reviewer)
        count = self._spot_check.draw(int(request.value or 0), group, reviewer, np.random.default_rng())
        return {"screen": self._screens.spot_check(), "status": f"Answers drawn: {count:,}."}

    def _naming(self, decisions: Sequence[Decision]) -> str:
        results, last = self._results, decisions[-1]
        report, answers = results.identities.reports(last.key)[0], results.answers_for(last.key)
        if last.action == "confirm" or len({decision.key for decision in decisions}) > 1:
            return f"{results.ids[report]}, confirmed as a whole"
        about = subject(results.prediction(answers[0])) if answers else results.texts[report][slice(*span_of(last.key))]
        return storable(f"{results.ids[report]}, " + f"“{about}” → " * bool(about) + last.label)

"""The review app's screens as HTML, but for that of a report."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from rationale_hf.report.counts import Counts
from rationale_hf.report.page import TEMPLATES
from rationale_hf.review.agreement import agreements
from rationale_hf.review.endings import answerless, ending
from rationale_hf.review.ledger import OPEN, Ledger
from rationale_hf.review.queue import ANY_DOUBT, NO_DOUBT, Filters, Queue
from rationale_hf.review.spot_check import MOST_DRAWN, SpotCheck
from rationale_hf.runs.results import storable

_MOST_LISTED = 500  # statements in a filter; more are found by their text or id
_MOST_ANSWERLESS = 20


class Screens:
    def __init__(self, ledger: Ledger, queue: Queue) -> None:
        self._ledger, self._results, self._queue = ledger, ledger.results, queue
        self._findings = ledger.results.kind == "findings"
        self._groups = [name for name in ledger.results.groups if name][:_MOST_LISTED]

    def shell(self) -> str:
        filters = {
            "finding": ("Finding" if self._findings else "Statement", self._groups),
            "answer": ("Model's answer", [self._results.labels.listed[n] for n in np.unique(self._results.label)]),
            "doubt": ("Doubt", [ANY_DOUBT, NO_DOUBT, *self._queue.doubt_kinds]),
            "state": ("State", list(self._queue.states)),
        }
        return render("shell", filters=filters, file=self._results.path.name)

    def summary(self, reviewer: str) -> str:
        ledger, results, doubted = self._ledger, self._results, self._queue.doubted
        reviewed = (ledger.decided != OPEN) | ledger.disputed
        facts = {
            "Results": results.path.name,
            "Input": results.about.get("input"),
            "Model": results.about.get("model", "not recorded"),
            "Texts": f"{len(results.ids):,}"
            + f", of which {results.unread:,} could not be read" * bool(results.unread),
            "Answers": f"{len(results):,}, of which {doubted.sum():,} have a doubt",
            "Reviewed": f"{reviewed.sum():,} answers, {(reviewed & doubted).sum():,} of them with a doubt",
            "By you": reviewer in ledger.given and f"{(ledger.given[reviewer] != OPEN).sum():,}",
        }
        rows = results.groups if self._findings else results.labels
        row_of = results.group if self._findings else results.label
        columns = {name: results.label == results.labels.get(name) for name in results.choices if self._findings}
        columns = (columns or {"answers": np.ones_like(doubted)}) | {"with doubts": doubted, "reviewed": reviewed}
        sums = {column: np.bincount(row_of[members], minlength=len(rows)) for column, members in columns.items()}
        counts = Counts([], "finding" if self._findings else "label", list(columns))
        counts.rows = {rows.listed[row]: Counter({c: int(sums[c][row]) for c in sums}) for row in np.unique(row_of)}
        facts = {name: fact for name, fact in facts.items() if fact}
        shown = {"remarks": list(ledger.remarks()), "answerless": answerless(ledger, self._queue)}
        return render("summary", facts=facts, counts=counts, **shown)

    def progress(self, reviewer: str) -> str:
        return render("progress", left=self._queue.doubts_left(reviewer), doubts=int(self._queue.doubted.sum()))

    def empty(self, filters: Filters, reviewer: str) -> str:
        results = self._results
        listing = filters.search.strip() or filters == Filters()
        reports = answerless(self._ledger, self._queue, filters.search) if listing else []
        listed = [(r, results.ids[r], results.line(r).get("error")) for r in reports[:_MOST_ANSWERLESS]]
        return render("empty", ending=ending(self._ledger, self._queue, filters, reviewer), reports=listed)

    def spot_check(self, plan: Mapping[str, Any] | None = None) -> str:
        """`plan` is a draw that the reviewer has yet to agree to."""
        check = SpotCheck(self._ledger)
        shown = {"checks": list(check.checks()), "plan": plan, "version": len(check.drawn())}
        return render("spot_check", findings=self._groups * self._findings, most=MOST_DRAWN, **shown)

    def downloads(self) -> str:
        results, terms = self._results, defaultdict[str, dict[str, None]](dict)
        for added in self._queue.wordings.added():
            terms[results.groups.listed[results.group[added.answer]]][added.term] = None
        shown = {"terms": {name: ", ".join(of) for name, of in terms.items()}, "remarks": list(self._ledger.remarks())}
        return render("downloads", findings=self._findings, columns=list(results.columns), **shown)

    def reviewers(self) -> str:
        given = {name: f"{(labels != OPEN).sum():,} answers" for name, labels in sorted(self._ledger.given.items())}
        return render("reviewers", given=given, pairs=list(agreements(self._ledger)), open=self._ledger.disputed.sum())


def render(screen: str, **values: Any) -> str:
    """A browser would turn CR LF into one character and drop NUL, and a selection's place is counted in characters."""
    html = TEMPLATES.get_template(f"desk/{screen}.html").render(**values)
    return storable(html).replace("\r", "&#13;").replace("\0", "\ufffd")

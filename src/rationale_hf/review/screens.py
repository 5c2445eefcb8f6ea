"""The review app's screens, as HTML."""

from collections import Counter
from typing import Any

import numpy as np

from rationale_hf.report import marking
from rationale_hf.report.counts import Counts
from rationale_hf.report.page import TEMPLATES
from rationale_hf.review.agreement import agreements
from rationale_hf.review.ledger import OPEN, Ledger, evidence_of
from rationale_hf.review.queue import ANY_DOUBT, NO_DOUBT, Queue
from rationale_hf.review.spot_check import MOST_DRAWN, SpotCheck

_MOST_LISTED = 500  # statements in a filter; more are found by their text or id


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
        return _render("shell", filters=filters, file=self._results.path.name)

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
        return _render("summary", facts=facts, counts=counts, remarks=list(ledger.remarks()))

    def answer(self, answer: int | None, place: str, reviewer: str, settling: bool) -> str:
        """Other reviewers' decisions are shown only for settling."""
        if answer is None:
            return _render("empty")
        results, report = self._results, self._results.report[answer]
        prediction, mine = results.prediction(answer), self._ledger.decision_by(answer, reviewer)
        final = self._ledger.final(answer, prediction)
        evidence = mine.evidence if mine and mine.evidence is not None else evidence_of(prediction)
        kind, text = results.kind_for(answer), results.texts[report]
        return _render(
            "answer",
            name=results.ids[report],
            place=place,
            prediction=prediction,
            stretches=marking.stretches(text, prediction, evidence, kind.offers(text) if kind and kind.offers else ()),
            choices=kind.answers if kind else results.choices,
            typing=kind.typing if kind else "",
            mine=mine,
            differing=final.differing if settling else (),
            text=text,
        )

    def spot_check(self) -> str:
        checks = list(SpotCheck(self._ledger).checks())
        return _render("spot_check", checks=checks, findings=self._groups * self._findings, most=MOST_DRAWN)

    def reviewers(self) -> str:
        given = {name: f"{(labels != OPEN).sum():,} answers" for name, labels in sorted(self._ledger.given.items())}
        return _render("reviewers", given=given, pairs=list(agreements(self._ledger)), open=self._ledger.disputed.sum())


def _render(screen: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"desk/{screen}.html").render(**values)

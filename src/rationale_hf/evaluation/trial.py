"""Run every method and baseline on one chunk of rows."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rationale_hf.claims.explainer import Explainer
from rationale_hf.evaluation import baselines
from rationale_hf.evaluation.scoring import Outcome, Row, counted, outcome_of
from rationale_hf.methods import Method
from rationale_hf.metrics.faithfulness import BINS
from rationale_hf.selection.case import Case, share_of
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.selectors import Selection
from rationale_hf.tasks import Claim, Reading
from rationale_hf.text.document import to_document


@dataclass
class Tally:
    """One line of the table, for some rows."""

    outcomes: list[Outcome] = field(default_factory=list)
    seconds: float = 0.0
    tokens: int = 0


@dataclass(frozen=True)
class Plan:
    methods: Sequence[Method]
    selections: Sequence[dict[str, Any]]  # `select` and its size
    baselines: Sequence[baselines.Baseline]
    aopc: bool
    cues: Sequence[str] | None


class Trial:
    """A method's cost is measured on a fresh explainer. The readings that judge it share one, since many repeat."""

    def __init__(self, explainer: Explainer, plan: Plan, rows: list[Row]) -> None:
        self._judge, self._plan, self._rows = explainer.afresh(), plan, rows
        self._documents = [to_document(row) for row in rows]

    def run(self) -> list[Tally]:
        """The plain prediction, then each method under each selection, then each baseline."""
        with self._judge.session():
            plain = Tally()
            with _measuring(self._judge, plain):
                cases_by_row = self._judge.predict(self._documents)
            predicted = self._judge.afresh(remembering=True)
            tallies = [plain, *(t for method in self._plan.methods for t in self._method(method, predicted, plain))]
            plain.outcomes = [Outcome({_answer(case.claim) for case in cases}) for cases in cases_by_row]
            cases_by_row = self._judge.predict(self._documents, narrowed=True) if self._plan.baselines else cases_by_row
            return tallies + [self._baseline(baseline, cases_by_row, plain) for baseline in self._plan.baselines]

    def _method(self, method: Method, predicted: Explainer, plain: Tally) -> Iterator[Tally]:
        selects = predicted.shortlist.selects  # before it predicts, so only the first selection counts
        # A method that would begin with the plain prediction is charged for that and spared it.
        spared = not selects and type(method).prepare is Method.prepare
        cost = Tally([], plain.seconds, plain.tokens) if spared else Tally()
        explainer = predicted.using(method=method, **(self._plan.selections[0] if selects else {})).afresh(spared)
        with _measuring(explainer, cost):
            cases_by_row = explainer.predict(self._documents, ranked=True)
        erasures = self._erasures([case for row_cases in cases_by_row for case in row_cases])
        for selection in self._plan.selections:
            cases = [case for row_cases in cases_by_row for case in row_cases]
            for case in cases:
                case.k, case.fraction, case.spent = selection.get("k"), selection.get("fraction"), 0
            tally = Tally([], cost.seconds, cost.tokens)
            tally.outcomes = self._outcomes(cases_by_row, self._judge.select(cases, selection["select"]), erasures)
            yield tally

    def _baseline(self, baseline: baselines.Baseline, cases_by_row: list[list[Case]], plain: Tally) -> Tally:
        pairs = [(case, row) for cases, row in zip(cases_by_row, self._rows, strict=True) for case in cases]
        explainer, tally = self._judge.afresh(), Tally([], plain.seconds, plain.tokens)
        with _measuring(explainer, tally):
            selections = explainer.advance([case for case, _ in pairs], [baselines.search(baseline, *p) for p in pairs])
        tally.outcomes = self._outcomes(cases_by_row, selections, None, scored=False)
        return tally

    def _erasures(self, cases: Sequence[Case]) -> list[dict[str, list[float]]] | None:
        if not self._plan.aopc:
            return None
        tops = [(case.claim, case.top(share_of(len(case.order), share))) for case in cases for share in BINS]
        alone = iter(self._judge.read(tops))
        without = iter(self._judge.read((claim, claim.without(top)) for claim, top in tops))
        return [
            {
                "evidence_only": [next(alone).probability for _ in BINS],
                "without_evidence": [next(without).probability for _ in BINS],
            }
            for _ in cases
        ]

    def _outcomes(
        self,
        cases_by_row: list[list[Case]],
        selections: list[Selection],
        erasures: list[Any] | None,
        scored: bool = True,
    ) -> list[Outcome]:
        verdicts = iter(self._judge.verify([case for cases in cases_by_row for case in cases], selections))
        remaining, outcomes = iter(erasures or ()), []
        for row, cases in zip(self._rows, cases_by_row, strict=True):
            judged = [(case, next(verdicts)) for case in cases]
            predictions = [to_prediction(case, verdict, "", "") for case, verdict in judged]
            curves = [next(remaining) for _ in cases] if erasures else []
            outcome = outcome_of(row, predictions, curves, self._plan.cues if scored else None)
            outcome.curves = [curve | {"whole": [p["score"]]} for curve, p in zip(curves, predictions, strict=False)]
            for claim, (case, _) in zip(outcome.claims, judged, strict=True):
                if not scored:
                    claim.pop("auprc", None)
                else:
                    claim["fell_back"] = float(case.attribution.method is not None)
            outcome.reduced = {self._reduced(case, verdict.alone) for case, verdict in judged} - {None}
            outcomes.append(counted(row, outcome))
        return outcomes

    def _reduced(self, case: Case, alone: Reading) -> Any:
        """The top label on the evidence alone; an entity, or one of several labels, stays only if it still holds."""
        if case.claim.competes:
            return self._judge.task.labels[int(alone.distribution.argmax())]
        return _answer(case.claim) if alone.holds else None


def _answer(claim: Claim) -> Any:
    return (*claim.tagged, claim.label) if claim.tagged else claim.label


@contextmanager
def _measuring(explainer: Explainer, tally: Tally) -> Iterator[None]:
    started, tokens = time.perf_counter(), explainer.tokens
    yield
    tally.seconds += time.perf_counter() - started
    tally.tokens += explainer.tokens - tokens

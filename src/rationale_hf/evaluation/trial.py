"""Run every method and baseline on one chunk of rows."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from rationale_hf.evaluation import baselines
from rationale_hf.evaluation.scoring import Outcome, Row, outcome_of
from rationale_hf.explain import find_cases
from rationale_hf.methods import Method, Random
from rationale_hf.metrics.faithfulness import BINS
from rationale_hf.options import Options
from rationale_hf.probe import Probe, Runner
from rationale_hf.selection.case import Case, share_of
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.selectors import Selection
from rationale_hf.selection.verifier import advance, select, verify
from rationale_hf.tasks import Claim, Reading, task_for
from rationale_hf.text.document import to_document


@dataclass
class Tally:
    """One line of the table, for some rows."""

    outcomes: list[Outcome] = field(default_factory=list)
    seconds: float = 0.0
    tokens: int = 0


@dataclass(frozen=True)
class Plan:
    methods: Sequence[Options]
    selections: Sequence[dict[str, Any]]  # `select` and its size
    baselines: Sequence[baselines.Baseline]
    aopc: bool
    cues: Sequence[str] | None


class Trial:
    """A method's cost is measured on a fresh probe. The readings that judge it share one, since many repeat."""

    def __init__(self, runner: Runner, plan: Plan, options: Options, rows: list[Row]) -> None:
        self._runner, self._plan, self._options, self._rows = runner, plan, options, rows
        self._task = task_for(runner.model, runner.layout, options)
        self._documents = [to_document(row) for row in rows]
        self._judge = Probe(runner, options.batch_size)

    def run(self) -> list[Tally]:
        """The plain prediction, then each method under each selection, then each baseline."""
        with self._runner.session():
            plain = Tally()
            with _measuring(self._judge, plain):
                # Only a FRESH model's prediction depends on the method.
                options = self._options if self._runner.selector else replace(self._options, method=Random())
                found = find_cases(self._judge, self._task, self._documents, options)
            predicted = self._judge.copy()
            tallies = [plain, *(t for each in self._plan.methods for t in self._method(each, predicted, plain))]
            plain.outcomes = [Outcome({_answer(case.claim) for case in own}) for own in found]
            return tallies + [self._baseline(baseline, found, plain) for baseline in self._plan.baselines]

    def _method(self, options: Options, predicted: Probe, plain: Tally) -> Iterator[Tally]:
        if self._runner.selector:  # it selects before it predicts, so only its first selection counts
            options = options.updated(self._plan.selections[0])
        if self._runner.selector or type(options.method).prepare is not Method.prepare:
            probe, cost = Probe(self._runner, options.batch_size), Tally()
        else:  # it would begin with the plain prediction, so it is charged for that and spared it
            probe, cost = predicted.copy(), Tally([], plain.seconds, plain.tokens)
        with _measuring(probe, cost):
            found = find_cases(probe, self._task, self._documents, options)
        erasures = self._erasures([case for own in found for case in own])
        for selection in self._plan.selections:
            cases = [case for own in found for case in own]
            for case in cases:
                case.k, case.fraction, case.spent = selection.get("k"), selection.get("fraction"), 0
            tally = Tally([], cost.seconds, cost.tokens)
            tally.outcomes = self._outcomes(found, select(self._judge, cases, selection["select"]), erasures)
            yield tally

    def _baseline(self, baseline: baselines.Baseline, found: list[list[Case]], plain: Tally) -> Tally:
        pairs = [(case, row) for own, row in zip(found, self._rows, strict=True) for case in own]
        probe, tally = Probe(self._runner, self._options.batch_size), Tally([], plain.seconds, plain.tokens)
        with _measuring(probe, tally):
            selections = advance(
                probe, [case for case, _ in pairs], [baselines.search(baseline, *pair) for pair in pairs]
            )
        tally.outcomes = self._outcomes(found, selections, None, scored=False)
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
        self, found: list[list[Case]], selections: list[Selection], erasures: list[Any] | None, scored: bool = True
    ) -> list[Outcome]:
        verdicts = iter(verify(self._judge, [case for own in found for case in own], selections))
        remaining, outcomes = iter(erasures or ()), []
        for row, own in zip(self._rows, found, strict=True):
            judged = [(case, next(verdicts)) for case in own]
            predictions = [to_prediction(case, verdict, "", "") for case, verdict in judged]
            curves = [next(remaining) for _ in own] if erasures else []
            outcome = outcome_of(row, predictions, curves, self._plan.cues if scored else None)
            outcome.curves = [curve | {"whole": [p["score"]]} for curve, p in zip(curves, predictions, strict=False)]
            for claim, (case, _) in zip(outcome.claims, judged, strict=True):
                if not scored:
                    claim.pop("auprc", None)
                else:
                    claim["fell_back"] = float(case.attribution.method is not None)
            outcome.reduced = {self._reduced(case, verdict.alone) for case, verdict in judged} - {None}
            outcomes.append(outcome)
        return outcomes

    def _reduced(self, case: Case, alone: Reading) -> Any:
        """The top label on the evidence alone; an entity, or one of several labels, stays only if it still holds."""
        if case.claim.competes:
            return self._task.labels[int(alone.distribution.argmax())]
        return _answer(case.claim) if alone.holds else None


def _answer(claim: Claim) -> Any:
    return (*claim.entity, claim.label) if claim.entity else claim.label


@contextmanager
def _measuring(probe: Probe, tally: Tally) -> Iterator[None]:
    started, tokens = time.perf_counter(), probe.tokens
    yield
    tally.seconds += time.perf_counter() - started
    tally.tokens += probe.tokens - tokens

"""Set predictions beside the gold rows that they were made from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rationale_hf.claims.explainer import Explainer
from rationale_hf.data.labels import label_key
from rationale_hf.data.rows import as_rows, evidence_for
from rationale_hf.evaluation.processes import sharded
from rationale_hf.metrics.summary import ClaimScores, claim_scores, intervals
from rationale_hf.metrics.task import TaskScores
from rationale_hf.results import Prediction, entity_of
from rationale_hf.tasks import Task

Row = Mapping[str, Any]


@dataclass
class Outcome:
    """One row under one way of choosing evidence."""

    answer: set[Any]
    reduced: set[Any] | None = None  # the answer on the evidence alone
    claims: list[dict[str, float]] = field(default_factory=list)
    curves: list[dict[str, list[float]]] = field(default_factory=list)
    unannotated: int = 0


def outcome_of(row: Row, predictions: Sequence[Prediction], erasures: Sequence[Any] = (), cues: Any = None) -> Outcome:
    golds = [gold_evidence(row, prediction) for prediction in predictions]
    scored = zip(predictions, golds, erasures or [None] * len(golds), strict=True)
    return Outcome(
        answer={answer_of(prediction) for prediction in predictions},
        claims=[claim_scores(*claim, cues) for claim in scored],
        unannotated=sum(gold is None for gold in golds),
    )


def counted(row: Row, outcome: Outcome) -> Outcome:
    """DocRED's sampled unrelated pairs count for the labels alone, as in Tang et al."""
    return Outcome(outcome.answer, outcome.reduced) if row.get("unrelated_pair") else outcome


def answer_of(prediction: Prediction) -> Any:
    entity = entity_of(prediction)
    return (entity["start"], entity["end"], prediction["label"]) if entity else prediction["label"]


def gold_answer(row: Row, tagger: bool) -> set[Any] | None:
    if tagger:
        return None if row.get("entities") is None else {(e["start"], e["end"], e["label"]) for e in row["entities"]}
    label = row.get("label")
    return None if label is None else set(label) if isinstance(label, list) else {label}


def gold_evidence(row: Row, prediction: Prediction) -> Any:
    """Like Tang et al., this ignores whether the label is right. An entity must have the gold span."""
    entity = entity_of(prediction)
    if entity is None:
        return evidence_for(row, prediction["label"])
    same = (e for e in row.get("entities") or () if (e["start"], e["end"]) == (entity["start"], entity["end"]))
    return next((gold["evidence"] for gold in same), None)


def task_scores(rows: Sequence[Row], answers: Iterable[set[Any] | None], tagger: bool) -> TaskScores:
    pairs = [(said, gold_answer(row, tagger)) for row, said in zip(rows, answers, strict=True)]
    known = [(said, gold) for said, gold in pairs if said is not None and gold is not None]
    return TaskScores([said for said, _ in known], [gold for _, gold in known], tagger)


def with_intervals(scores: TaskScores | ClaimScores, seed: int, prefix: str = "") -> dict[str, dict[str, Any]]:
    if not len(scores):
        return {"metrics": {}, "intervals": {}}
    parts = {"metrics": scores(np.ones(len(scores))), "intervals": intervals(scores, len(scores), seed)}
    return {part: {prefix + name: value for name, value in values.items()} for part, values in parts.items()}  # type: ignore[attr-defined]


def score_model(explainer: Explainer, rows: list[Row]) -> dict[str, float]:
    """The task and evidence metrics of what the pipeline would return."""

    def work(assigned: list[Row]) -> list[Outcome]:
        return [
            counted(row, outcome_of(row, predictions))
            for row, predictions in zip(assigned, explainer.explain(assigned), strict=True)
        ]

    outcomes = sharded(work, rows)
    task = task_scores(rows, (outcome.answer for outcome in outcomes), explainer.task.kind == "tagger")
    # Early stopping needs its metric at every evaluation, also while a young model makes no claim.
    annotated = any(row.get("evidence") or any(e["evidence"] for e in row.get("entities") or ()) for row in rows)
    floor = {"comprehensiveness": 0.0, "csd": 0.0, "sufficiency": 1.0} | ({"evidence_f1": 0.0} if annotated else {})
    return task(np.ones(len(task))) | floor | ClaimScores([outcome.claims for outcome in outcomes])(np.ones(len(rows)))


def rows_for(task: Task, dataset: Iterable[Any]) -> list[Any]:
    """The rows, with their labels as the task names them."""
    task.require_ready()
    rows: list[Row] = list(as_rows(dataset, task.labels))
    if not rows:
        raise ValueError("The dataset has no rows.")
    return _with_known_labels(rows, task.labels, task.kind == "tagger")


def _with_known_labels(rows: list[Row], labels: Sequence[str], tagger: bool) -> list[Row]:
    """Labels in another vocabulary would score an accuracy of zero that means nothing."""
    if tagger:
        gold = {label for row in rows for _, _, label in gold_answer(row, True) or ()}
    else:
        gold = {label for row in rows for label in gold_answer(row, False) or ()}
    if not gold or gold & set(labels):
        return rows
    if not tagger and set(map(label_key, gold)) <= {str(index) for index in range(max(len(labels), 2))}:
        return [row | {"label": _numbered(row.get("label"), labels)} for row in rows]  # type: ignore[operator]
    raise ValueError(
        f"The data's labels {sorted(gold)[:10]} are not the model's {list(labels)[:10]}. "
        "Rename them (--rename OLD=NEW), or drop the column (--ignore-labels)."
    )


def _numbered(label: Any, labels: Sequence[str]) -> Any:
    if label is None or isinstance(label, list):
        return label and [labels[int(label_key(index))] for index in label]
    return list(labels[: int(label_key(label))]) if len(labels) == 1 else labels[int(label_key(label))]

"""Means over claims, and their bootstrap intervals."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from rationale_hf.metrics.faithfulness import faithfulness
from rationale_hf.metrics.plausibility import cue_mass, plausibility

_RESAMPLES = 1000
_ALWAYS = ("comprehensiveness", "sufficiency", "csd")
_WITH_REFERENCES = ("evidence_precision", "evidence_recall", "evidence_f1")


def claim_scores(
    prediction: Mapping[str, Any], gold: Any, erasures: Any, cues: Sequence[str] | None
) -> dict[str, float]:
    values = faithfulness(prediction, erasures)
    if gold is not None:
        values |= plausibility(prediction, [(span["start"], span["end"]) for span in gold])
    return values | (cue_mass(prediction, [cues] if isinstance(cues, str) else cues) if cues else {})


class ClaimScores:
    """Each metric's mean over the claims that have it. Claims are grouped by row, which is what is resampled."""

    def __init__(self, rows: Sequence[Sequence[Mapping[str, float]]]) -> None:
        self._names = list(dict.fromkeys(name for row in rows for claim in row for name in claim))
        self._sums, self._counts = np.zeros((2, len(rows), len(self._names)))
        for index, row in enumerate(rows):
            for claim in row:
                self._sums[index] += [claim.get(name, 0) for name in self._names]
                self._counts[index] += [name in claim for name in self._names]

    def __len__(self) -> int:
        return len(self._sums)

    def __call__(self, weights: np.ndarray) -> dict[str, float]:
        columns = zip(self._names, weights @ self._sums, weights @ self._counts, strict=True)
        means = {name: float(total / count) for name, total, count in columns if count}
        if "iou_precision" in means or "iou_recall" in means:  # ERASER takes the F1 of the two means
            precision, recall = means.pop("iou_precision", 0.0), means.pop("iou_recall", 0.0)
            means["iou_f1"] = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return means


def summarise(
    predictions: Sequence[Any], references: Any = None, erasures: Any = None, cues: Any = None
) -> dict[str, Any]:
    nothing = [None] * len(predictions)
    for name, given in (("references", references), ("erasures", erasures)):
        if given is not None and len(given) != len(predictions):
            raise ValueError(f"There are {len(predictions)} predictions and {len(given)} {name}. Give one for each.")
    claims = zip(predictions, references or nothing, erasures or nothing, strict=True)
    means = ClaimScores([[claim_scores(*claim, cues)] for claim in claims])(np.ones(len(predictions)))
    summary: dict[str, Any] = dict.fromkeys(_ALWAYS + (() if references is None else _WITH_REFERENCES)) | means
    summary["claims"] = len(predictions)
    return summary if references is None else summary | {"unannotated": sum(gold is None for gold in references)}


def intervals(score: Callable[[np.ndarray], Mapping[str, float]], rows: int, seed: int) -> dict[str, list[float]]:
    """95% percentile intervals over resampled rows."""
    generator, samples = np.random.default_rng(seed), []
    for _ in range(_RESAMPLES):
        samples.append(score(np.bincount(generator.integers(rows, size=rows), minlength=rows).astype(float)))
    names = dict.fromkeys(name for sample in samples for name in sample)
    return {name: np.percentile([s[name] for s in samples if name in s], [2.5, 97.5]).tolist() for name in names}

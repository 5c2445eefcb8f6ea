"""How well yes-or-no answers agree with the right ones, as a diagnostic test is reported."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from rationale_hf.metrics.summary import intervals

OUTCOMES = ("true_positives", "false_positives", "false_negatives", "true_negatives")
# Each share's hits and misses, as places in OUTCOMES.
_SHARES = {"sensitivity": (0, 2), "specificity": (3, 1), "ppv": (0, 1), "npv": (3, 2)}
_FEW_CASES = 30


def outcomes(said: np.ndarray, true: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(reports, findings) booleans to (reports, findings, OUTCOMES) counts."""
    return np.stack([said & true, said & ~true, ~said & true, ~said & ~true], axis=-1) * known[..., None] * 1.0


def f1(totals: np.ndarray) -> float | None:
    hits, alarms, misses, _ = totals
    return float(2 * hits / (2 * hits + alarms + misses)) if hits + alarms + misses else None


def wilson(hits: int, count: int) -> list[float]:
    """The 95% interval of a share."""
    return list(map(float, scipy.stats.binomtest(hits, count).proportion_ci(method="wilson")))


def share(outcomes: Sequence[bool]) -> dict[str, Any]:
    """With Wilson's 95% interval. With nothing to count, both are None."""
    hits, count = sum(outcomes), len(outcomes)
    interval = wilson(hits, count) if count else None
    return {"count": hits, "of": count, "share": hits / count if count else None, "interval": interval}


def diagnostic(counts: np.ndarray, seed: int = 0) -> dict[str, Any]:
    """From (reports, OUTCOMES) counts. A figure with nothing to count is None.

    The shares have Wilson's 95% intervals, which hold at 0 and 100% too. F1's is from resampled reports, which
    cannot show an error that the sample lacks, so with few cases it is widened to Wilson's.
    """
    totals = counts.sum(0).astype(int)
    figures: dict[str, Any] = {
        "counts": dict(zip(OUTCOMES, totals.tolist(), strict=True)),
        "metrics": {},
        "intervals": {},
    }
    for name, places in _SHARES.items():
        hits, misses = totals[list(places)].tolist()
        figures["metrics"][name] = hits / (hits + misses) if hits + misses else None
        figures["intervals"][name] = wilson(hits, hits + misses) if hits + misses else None

    def score(weights: np.ndarray) -> dict[str, float]:
        return {} if (value := f1(weights @ counts)) is None else {"f1": value}

    interval, cases = intervals(score, len(counts), seed).get("f1"), int(totals[:3].sum())
    if interval and (cases < _FEW_CASES or interval[0] == interval[1]):
        # F1 = 2J / (1 + J), where J is the true positives' share of all cells but the true negatives.
        low, high = (2 * j / (1 + j) for j in wilson(int(totals[0]), cases))
        interval = [float(min(low, interval[0])), float(max(high, interval[1]))]
    figures["metrics"]["f1"], figures["intervals"]["f1"] = f1(totals), interval
    return figures

"""Which method wins, and whether its lead is noise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rationale_hf.evaluation.trial import Tally
from rationale_hf.metrics.summary import ClaimScores, intervals


def leads(tallies: Mapping[str, Tally], seed: int) -> list[dict[str, Any]]:
    """The best method's lead in CSD over each other one, nearest first. Both are scored on the same resampled rows."""
    scores = {name: ClaimScores([outcome.claims for outcome in tally.outcomes]) for name, tally in tallies.items()}
    rows = max(map(len, scores.values()), default=0)

    def means(weights: np.ndarray) -> dict[str, float]:
        return {name: figures["csd"] for name, score in scores.items() if "csd" in (figures := score(weights))}

    whole = means(np.ones(rows))
    if len(whole) < 2:
        return []
    best, *others = sorted(whole, key=whole.__getitem__, reverse=True)

    def differences(weights: np.ndarray) -> dict[str, float]:
        figures = means(weights)
        return {name: figures[best] - figures[name] for name in others if name in figures and best in figures}

    spread = intervals(differences, rows, seed)
    return [{"name": best, "over": name, "csd": whole[best] - whole[name], "interval": spread[name]} for name in others]

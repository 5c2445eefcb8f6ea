"""How far the results of precision="fast" are from those in full precision."""

from collections import Counter
from itertools import chain

import numpy as np
from scipy.special import logit


def agreement(full, fast):
    """Both are lists of each text's predictions. An error is the change in a score's log-odds."""
    changed, errors = Counter(), []
    pairs = list(zip(chain(*full), chain(*fast), strict=True))
    for exact, rounded in pairs:
        spans = [[(unit["start"], unit["end"]) for unit in side["evidence"]] for side in (exact, rounded)]
        changed["evidence"] += spans[0] != spans[1]
        changed.update({key: int(exact[key] != rounded[key]) for key in ("label", "verified", "necessary", "hollow")})
        if spans[0] == spans[1] and exact["label"] == rounded["label"]:
            scores = [[side["score"], *side["scores"].values()] for side in (exact, rounded)]
            errors.append(np.ptp(logit(np.clip(scores, 1e-4, 1 - 1e-4)), axis=0).max())
    return {
        "predictions": len(pairs),
        "with evidence": sum(bool(exact["evidence"]) for exact, _ in pairs),
        "arithmetic": Counter(rounded["settings"]["precision"] for _, rounded in pairs),
        "changed": changed,
        "error": dict(zip(("median", "99%", "largest"), np.percentile(errors, (50, 99, 100)), strict=True)),
    }

"""How far reviewers agree, on the answers that two of them decided."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rationale_hf.review.ledger import OPEN, Ledger


@dataclass(frozen=True)
class Agreement:
    reviewers: tuple[str, str]
    shared: int
    same: int
    kappa: float | None  # None where both only ever gave one and the same answer


def agreements(ledger: Ledger) -> Iterator[Agreement]:
    from sklearn.metrics import cohen_kappa_score  # which takes a second to import

    for (first, ours), (second, theirs) in combinations(sorted(ledger.given.items()), 2):
        if (both := (ours != OPEN) & (theirs != OPEN)).any():
            ours, theirs = ours[both], theirs[both]
            kappa = float(cohen_kappa_score(ours, theirs)) if len(np.union1d(ours, theirs)) > 1 else None
            yield Agreement((first, second), len(ours), int((ours == theirs).sum()), kappa)

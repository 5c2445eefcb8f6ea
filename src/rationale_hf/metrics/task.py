"""Whether the answers are right. Each row's answer is a set: of labels, or of (start, end, label)."""

from collections.abc import Sequence, Set
from typing import Any

import numpy as np


class TaskScores:
    """Counts per row and class, so that a bootstrap only has to reweigh the rows."""

    def __init__(self, predicted: Sequence[Set[Any]], gold: Sequence[Set[Any]], entities: bool) -> None:
        def kind(item: Any) -> str:
            return "" if entities else item

        kinds = sorted({kind(item) for answer in (*predicted, *gold) for item in answer})
        column = {name: index for index, name in enumerate(kinds)}
        self._entities = entities
        self._right = np.array([said == true for said, true in zip(predicted, gold, strict=True)], dtype=float)
        self._hits, self._items = np.zeros((2, len(gold), len(kinds)))
        for row, (said, true) in enumerate(zip(predicted, gold, strict=True)):
            for item in (*said, *true):
                self._items[row, column[kind(item)]] += 1
                self._hits[row, column[kind(item)]] += item in said and item in true

    def __len__(self) -> int:
        return len(self._right)

    def __call__(self, weights: np.ndarray) -> dict[str, float]:
        """Exact-match entity F1; or accuracy, and F1 averaged over the labels that occur or are predicted."""
        hits, items = weights @ self._hits, weights @ self._items
        f1 = float((hits[items > 0] / items[items > 0]).mean()) if items.any() else 1.0
        return (
            {"entity_f1": f1}
            if self._entities
            else {"accuracy": float(weights @ self._right / weights.sum()), "macro_f1": f1}
        )

"""Stands in a pipeline for a model where the rules alone read, so that none need be loaded."""

from collections.abc import Sequence

from torch import Tensor

from rationale_hf.probe.scorer import Elsewhere, Scorer
from rationale_hf.text.rows import Row


class NoModel(Elsewhere, Scorer):
    name_or_path = "the rules alone"
    head = "none"

    def __init__(self) -> None:
        self.model = self

    def scorer(self) -> Scorer:
        return self

    def score(self, rows: Sequence[Row]) -> Tensor:
        raise ValueError("No model was loaded.")

    def digest(self) -> str:
        return ""

"""The least that a model must do: give logits for rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import torch
from torch import Tensor

from rationale_hf.probe.budget import CPU, Budget
from rationale_hf.text.rows import Layout, Row


class Scorer(ABC):
    """Enough for the selectors, for verification and for every method that only removes text."""

    model: Any  # it has a `config` and a `name_or_path`
    head: str  # its row in the table of tasks
    layout: Layout
    has_weights = False
    remark: str | None = None  # what whoever reads its scores must know of them
    budget: Budget = CPU
    batch_tokens: int = CPU.tokens  # lowered when the device runs out of memory
    selector: Scorer | None = None  # a FRESH model's second model, which chooses the evidence before it predicts

    @abstractmethod
    def score(self, rows: Sequence[Row]) -> Tensor:
        """The logits of each row of one batch."""

    @abstractmethod
    def digest(self) -> str:
        """Of what decides the answers, so that a moved folder resumes and a retrained one does not."""

    def session(self) -> AbstractContextManager[None]:
        return nullcontext()

    def batches(self, rows: Sequence[Row], most_rows: int | None = None) -> Iterator[list[int]]:
        size = most_rows or self.budget.rows
        return (list(range(start, min(start + size, len(rows)))) for start in range(0, len(rows), size))


class Elsewhere(ABC):
    """Stands in a pipeline for a model that another process holds."""

    device: ClassVar[torch.device] = torch.device("cpu")

    @property
    def config(self) -> Any:
        from transformers import PreTrainedConfig

        return PreTrainedConfig()

    @abstractmethod
    def scorer(self) -> Scorer: ...

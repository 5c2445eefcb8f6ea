"""One batch's forward pass, kept until its backward pass."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from rationale_hf.probe.runner import Runner, pad
from rationale_hf.probe.secants import secant
from rationale_hf.probe.tape import Backward, Call, Tape
from rationale_hf.text.rows import Row

# What is kept of each position's gradient g: g·(e - mask), g·e, its length, or all of it.
Reduction = Literal["difference", "input", "norm", "vector"]


class Pass:
    def __init__(self, runner: Runner, rows: list[Row], taped: bool) -> None:
        self.runner, self.rows, self._tape = runner, rows, Tape()
        runner.warm_up(rows)
        with self._tape.record(runner.model) if taped else nullcontext():
            self.logits, self._embeddings = runner.logits(rows, live=True)

    def compare(self, references: list[Row]) -> Tensor:
        """Run the references, give every operation its secant, and return the references' logits."""
        self.runner.warm_up(references)
        with self._tape.compare(secant, self.runner.model):
            return self.runner.logits(references, live=True)[0].detach()

    def apply(self, rule: Callable[[Call], Backward]) -> None:
        self._tape.apply(rule)

    def backward(self, weights: Sequence[Tensor], reduction: Reduction) -> list[np.ndarray]:
        """Per row and position, the gradient of the sum of the logits times `weights`."""
        embeddings = self._embeddings
        cotangent = torch.from_numpy(pad([weight.numpy() for weight in weights])).to(self.logits)
        parts = []
        gradients = torch.autograd.grad(self.logits, embeddings.used, cotangent)
        for gradient, clean, mask, shift in zip(
            gradients, embeddings.clean, embeddings.mask, embeddings.shifts, strict=True
        ):
            part = gradient.float()
            if reduction in ("difference", "input"):
                part = (part * (clean.float() - mask.float() if reduction == "difference" else clean.float())).sum(-1)
            parts.append(part.roll(-shift, 1))
        total = torch.stack(parts).sum(0)
        total = torch.cat([total.new_zeros(len(total), embeddings.skipped, *total.shape[2:]), total], 1)
        scores = (total.norm(dim=-1) if reduction == "norm" else total).cpu().numpy()
        return [scores[index, : len(row)] for index, row in enumerate(self.rows)]

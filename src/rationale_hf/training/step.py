"""The forward passes of one training batch, as the losses see them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import SequenceClassifierOutput

from rationale_hf.calls.options import Options
from rationale_hf.claims.explainer import Explainer
from rationale_hf.probe import Runner
from rationale_hf.probe.attention import LastAttention
from rationale_hf.selection.case import Case
from rationale_hf.tasks import Claim, Keep
from rationale_hf.text.rows import Row
from rationale_hf.training.examples import Example, Target, token_rows


class Step:
    """The first pass goes through `wrapped`, the distributed wrapper, and every other through the bare model.

    So each process calls the wrapper once a step, however many extra passes its rows need.
    """

    def __init__(
        self, runner: Runner, wrapped: Any, examples: list[Example], options: Options, attention: bool, number: int
    ) -> None:
        self.examples, self.number = examples, number  # of the update
        self.targets = [target for example in examples for target in example.targets]
        self._runner, self._next_model, self._watch = runner, wrapped, attention
        self._logits: dict[bytes, Tensor] = {}
        self._heads: dict[bytes, Tensor] = {}
        self._attention: dict[bytes, tuple[LastAttention, int]] = {}
        self._cases: dict[Any, list[Case]] = {}
        self._explainer = Explainer(runner, replace(options, ranking=None, batch_size=None))

    def logits(self, rows: Sequence[Row]) -> list[Tensor]:
        missing = list({row.key: row for row in rows if row.key not in self._logits}.values())
        for indices in self._runner.batches(missing):
            self._forward([missing[index] for index in indices])
        return [self._logits[row.key] for row in rows]

    def outputs(self) -> tuple[Tensor, Tensor]:
        """The batch's logits and labels, as a stock model has them. A tagger's are per word, padded with -100."""
        logits, labels = zip(*(example.outputs(self.logits(example.rows)) for example in self.examples), strict=True)
        if logits[0].dim() == 2:
            return pad_sequence(list(logits), True), pad_sequence(list(labels), True, -100)
        return torch.stack(logits), torch.stack(labels)

    def task_loss(self, smoothing: float = 0.0, custom: Callable[..., Tensor] | None = None) -> Tensor:
        """`custom` is a user's `compute_loss_func`."""
        self.logits(token_rows(self.examples))
        if custom is None:
            loss = torch.stack([example.loss(self.logits(example.rows), smoothing) for example in self.examples]).mean()
        else:
            logits, labels = self.outputs()
            loss = custom(SequenceClassifierOutput(logits=logits), labels, num_items_in_batch=(labels != -100).sum())
        # Distributed training needs a gradient for every weight, even where no row trains the head.
        return loss + 0 * sum(head[0, 0] for head in self._heads.values())

    def read(self, requests: Sequence[tuple[Claim, Keep]]) -> list[tuple[list[Tensor], list[Row]]]:
        """The logits and rows for each claim with only these units kept."""
        laid_out = [claim.rows_for(keep) for claim, keep in requests]
        self.logits([row for rows in laid_out for row in rows])
        return [(self.logits(rows), rows) for rows in laid_out]

    def attention(self, claim: Claim, row: Row) -> Tensor:
        seen, index = self._attention[row.key]
        return seen.weights(index, claim.anchors or self._runner.pooled_positions(row))[: len(row)]

    def evidence_logits(self, claim: Claim) -> Tensor:
        """One per token of the text."""
        return torch.cat([claim.evidence_logits(self._heads[row.key])[row.body] for row in claim.rows])

    def cases(self, method: Any) -> list[Case]:
        """Each target's units, ranked by a method, without dropout or gradients."""
        if method not in self._cases:
            with self._explainer.using(method=method).session() as explainer:
                self._cases[method] = explainer.attribute([target.claim for target in self.targets])
        return self._cases[method]

    def own_evidence(self, method: Any) -> list[Target]:
        """The targets that the model gets right, each with its minimal verified evidence."""
        cases = [case for case in self.cases(method) if case.whole.holds]
        with self._explainer.session() as explainer:
            selections = explainer.select(cases, "minimal")
        return [
            Target(case.claim, [case.claim.units[index] for index in selection.evidence])
            for case, selection in zip(cases, selections, strict=True)
        ]

    def _forward(self, rows: list[Row]) -> None:
        runner = self._runner
        model, self._next_model = self._next_model, runner.model
        extra = {"output_evidence": True} if hasattr(runner.model, "evidence_head") else {}
        with runner.editing(rows), LastAttention() if self._watch else nullcontext() as seen:
            output = model(**runner.inputs(rows), **extra)
        for index, row in enumerate(rows):
            self._logits[row.key] = output.logits[index].float()
            if extra:
                self._heads[row.key] = output.evidence_logits[index].float()
            if seen is not None:
                self._attention[row.key] = (seen, index)

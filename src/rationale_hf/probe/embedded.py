"""A batch as a function of the embedding block's output, which is what Captum's gradient algorithms take."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from rationale_hf.probe.core import Probe
from rationale_hf.probe.runner import pad
from rationale_hf.text.rows import Row


class _Embedded(Exception):
    """Ends a forward pass once the embeddings are known."""


class EmbeddedBatch(nn.Module):
    """`forward(embeddings, index)` gives one number per row: its logits times its `weights`."""

    def __init__(self, probe: Probe, rows: list[Row], weights: Sequence[Tensor]) -> None:
        super().__init__()
        self.model = probe.runner.model  # a submodule, so that Captum finds the layers to hook
        self._probe, self._rows = probe, rows
        self._weights = torch.from_numpy(pad([weight.numpy() for weight in weights])).to(self.model.device)
        reader = probe.local.reader
        self._block = [getattr(reader, "embeddings", None) or reader.get_input_embeddings()]

    def embed(self, rows: list[Row]) -> Tensor:
        def stop(_: nn.Module, __: object, output: Tensor) -> None:
            raise _Embedded(output)

        runner = self._probe.local
        try:
            with runner.editing(rows), self._block[0].register_forward_hook(stop):
                runner.reader(**runner.inputs(rows))
        except _Embedded as caught:
            return caught.args[0]
        raise ValueError(f"{type(self.model).__name__} has no embedding block for Captum to start from.")

    def forward(self, embeddings: Tensor, index: Tensor) -> Tensor:
        # Captum repeats or cuts the batch, but keeps its width: the longest row is always present.
        rows = [self._rows[number] for number in index.tolist()]
        with self._block[0].register_forward_hook(lambda *_: embeddings), _taking_copies(self.model.config):
            logits = self._probe.local.forward(rows)[0].logits
        self._probe.tokens += sum(map(len, rows)) * (2 if embeddings.requires_grad else 1)
        return (logits.float() * self._weights[index]).flatten(1).sum(1)


@contextmanager
def _taking_copies(config: Any) -> Iterator[None]:
    """A model with no padding token gets one row at a time and would refuse Captum's copies of it, which need none."""
    saved_id = getattr(config, "pad_token_id", None)
    config.pad_token_id = -1 if saved_id is None else saved_id
    try:
        yield
    finally:
        config.pad_token_id = saved_id

"""Look inside the model's forward pass, at the positions that its head reads."""

from collections.abc import Iterable, Sequence
from copy import copy

import numpy as np
import torch
from torch import Tensor

from rationale_hf.probe.attention import LastAttention
from rationale_hf.probe.core import PENDING_TOKENS, Probe, Request, grouped
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row


def attention(probe: Probe, claims: Sequence[Claim]) -> list[list[np.ndarray]]:
    """Per claim and row, the last layer's attention from those positions."""
    runner = probe.local
    readers: dict[bytes, list[tuple[int, Claim, Row]]] = {}
    for number, claim in enumerate(claims):
        for row in claim.rows:
            readers.setdefault(row.key, []).append((number, claim, row))
    weights_by_row: dict[tuple[int, bytes], np.ndarray] = {}

    def step(batch: list[Row]) -> list[Tensor]:
        shown = runner.for_inspection(batch)
        with LastAttention(runner.model.config.is_encoder_decoder) as seen:
            logits = runner.forward(shown)[0].logits
        asked = [
            (i, number, claim, row)
            for i, batch_row in enumerate(batch)
            for number, claim, row in readers[batch_row.key]
        ]
        weights = torch.stack([seen.weights(i, _anchors(probe, claim, row)) for i, _, claim, row in asked]).cpu()
        weights_by_row.update(
            {(number, row.key): w.numpy() for (_, number, _, row), w in zip(asked, weights, strict=True)}
        )
        return probe.remember(shown, logits)

    probe.run([shared[0][2] for shared in readers.values()], step)
    return [[weights_by_row[number, row.key] for row in claim.rows] for number, claim in enumerate(claims)]


def representations(probe: Probe, requests: Iterable[Request]) -> list[np.ndarray]:
    """The final hidden state at those positions, averaged over them and the windows."""
    runner = probe.local
    anchors: dict[int, list[int]] = {}

    def step(batch: list[Row]) -> list[np.ndarray]:
        states: list[Tensor] = []
        shown = runner.for_inspection(batch)
        with runner.body.register_forward_hook(lambda _, __, output: states.append(output[0])):
            probe.remember(shown, runner.forward(shown)[0].logits)
        picked = [states[0][index, anchors[id(row)]].float().mean(0) for index, row in enumerate(batch)]
        return list(torch.stack(picked).cpu().numpy())

    results = []
    # Copies, because two entities may ask about one row at different positions.
    laid_out = ((claim, [copy(row) for row in claim.rows_for(keep)]) for claim, keep in requests)
    for group in grouped(laid_out, lambda item: sum(map(len, item[1])), PENDING_TOKENS):
        anchors = {id(row): _anchors(probe, claim, row) for claim, rows in group for row in rows}
        states = iter(probe.run([row for _, rows in group for row in rows], step))
        results += [np.mean([next(states) for _ in rows], axis=0) for _, rows in group]
    return results


def _anchors(probe: Probe, claim: Claim, row: Row) -> list[int]:
    return claim.anchors_in(row) or probe.local.pooled_positions(row)

"""Attention weights from fused or eager attention, without changing the model's implementation."""

from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from rationale_hf.probe.tape import named_options


def attention_scores(query: Tensor, key: Tensor, options: dict[str, Any], positions: slice = slice(None)) -> Tensor:
    """What fused attention takes the softmax of, for the queries at `positions`: (batch, heads, queries, keys)."""
    dtype = torch.float32 if query.dtype == torch.float16 else query.dtype  # the products overflow float16
    queries, keys = query[:, :, positions].to(dtype), repeat_heads(key, query).to(dtype)
    with torch.autocast(query.device.type, enabled=False):
        scores = ((queries * scale_of(query, options)) @ keys.to(queries).mT).float()
    lowest = torch.finfo(scores.dtype).min
    mask = options.get("attn_mask")
    if mask is not None:
        mask = mask.expand(-1, -1, query.shape[2], -1)[:, :, positions]
        scores = scores.masked_fill_(~mask, lowest) if mask.dtype == torch.bool else scores + mask
    if options.get("is_causal"):
        places = torch.arange(key.shape[2], device=key.device)
        scores = scores.masked_fill_(places > places[positions, None], lowest)
    return scores


def scale_of(query: Tensor, options: dict[str, Any]) -> float:
    return options.get("scale") or query.shape[-1] ** -0.5


def repeat_heads(shared: Tensor, query: Tensor) -> Tensor:
    """Keys or values with one head per query head, for grouped-query attention."""
    groups = query.shape[1] // shared.shape[1]
    return shared if groups == 1 else shared.repeat_interleave(groups, 1)


class LastAttention(TorchFunctionMode):
    """Keeps the last attention of the forward pass run inside it: differentiable, and before dropout."""

    _fused: tuple[Tensor, Tensor, dict[str, Any]] | None = None
    _eager: Tensor | None = None

    def __init__(self, from_decoder: bool = False) -> None:
        super().__init__()
        self._from_decoder = from_decoder  # whose positions need not be as many as the text's

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        output = func(*args, **(kwargs or {}))
        name = getattr(func, "__name__", "")
        if name == "scaled_dot_product_attention":
            self._fused = (args[0], args[1], named_options("attention", args[3:], kwargs or {}))
        elif name == "softmax" and output.dim() == 4:
            self._fused, self._eager = None, output
        return output

    def weights(self, row: int, positions: list[int]) -> Tensor:
        """The attention that these positions of one row pay to each position, averaged over them and the heads."""
        if self._fused is not None:
            query, key, options = self._fused
            one, span = slice(row, row + 1), slice(min(positions), max(positions) + 1)
            scores = attention_scores(query[one], key[one], row_options(options, one), span)
            return scores[0, :, [position - span.start for position in positions]].softmax(-1).mean((0, 1))
        if self._eager is None:
            raise ValueError("No attention weights were seen. Load the model with attn_implementation='sdpa'.")
        if self._eager.shape[2] != self._eager.shape[3] and not self._from_decoder:
            raise ValueError("This model's attention is local or sparse, so it has no weight for each pair of tokens.")
        return self._eager[row, :, positions].float().mean((0, 1))


def row_options(options: dict[str, Any], rows: slice) -> dict[str, Any]:
    mask = options.get("attn_mask")
    return options if mask is None or len(mask) == 1 else options | {"attn_mask": mask[rows]}

"""DeBERTa projects all 512 relative positions in every layer. A short row needs few, and gives the same with those."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from torch import nn


def relative_layers(model: Any) -> list[nn.Module]:
    if model.config.model_type != "deberta-v2":
        return []
    return [
        m for m in model.modules() if hasattr(m, "pos_ebd_size") and type(m).__module__.startswith("transformers.m")
    ]


@contextmanager
def near_positions_only(layers: Sequence[Any]) -> Iterator[None]:
    """For one forward pass, by whoever has sole use of the model."""
    with ExitStack() as stack:
        for layer in layers:
            stack.callback(setattr, layer, "pos_ebd_size", layer.pos_ebd_size)
            stack.enter_context(layer.register_forward_pre_hook(partial(_narrow, layer.pos_ebd_size), with_kwargs=True))
        yield


def _narrow(middle: int, layer: Any, arguments: tuple, named: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    layer.pos_ebd_size = reach = min(int(named["relative_pos"].abs().max()) + 1, middle)
    return arguments, named | {"rel_embeddings": named["rel_embeddings"][middle - reach : middle + reach]}

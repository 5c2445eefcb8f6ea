"""DeBERTa projects all 512 relative positions in every layer. A short row needs few, and gives the same with those."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from torch import Tensor, nn


def relative_layers(model: Any) -> list[nn.Module]:
    if model.config.model_type != "deberta-v2":
        return []
    return [
        m for m in model.modules() if hasattr(m, "pos_ebd_size") and type(m).__module__.startswith("transformers.m")
    ]


@contextmanager
def near_positions_only(layers: Sequence[Any]) -> Iterator[None]:
    """For one forward pass, by whoever has sole use of the model."""

    @cache  # the layers share one tensor, and a GPU must be waited for each time that it is read
    def furthest(positions: Tensor) -> int:
        return int(positions.abs().max())

    def narrow(middle: int, layer: Any, arguments: tuple, named: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
        layer.pos_ebd_size = reach = min(furthest(named["relative_pos"]) + 1, middle)
        return arguments, named | {"rel_embeddings": named["rel_embeddings"][middle - reach : middle + reach]}

    with ExitStack() as stack:
        for layer in layers:
            stack.callback(setattr, layer, "pos_ebd_size", layer.pos_ebd_size)
            stack.enter_context(layer.register_forward_pre_hook(partial(narrow, layer.pos_ebd_size), with_kwargs=True))
        yield

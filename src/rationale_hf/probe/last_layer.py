"""A classifier that reads the first position needs the rest of its last layer only for the keys and the values."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from torch import Tensor, nn

# The modules of a layer from which on no position sees another.
_AFTER_ATTENTION = {
    **dict.fromkeys(("bert", "camembert", "deberta-v2", "electra", "roberta", "xlm-roberta"), (".attention.output",)),
    "distilbert": (".attention.out_lin", ".sa_layer_norm"),
    "mpnet": (".attn.o", ".attention.LayerNorm"),
}


def after_last_attention(model: Any) -> list[nn.Module]:
    endings = _AFTER_ATTENTION.get(model.config.model_type, ())
    return list({end: part for name, part in model.named_modules() for end in endings if name.endswith(end)}.values())


@contextmanager
def first_position_only(modules: Sequence[nn.Module]) -> Iterator[None]:
    def cut(_: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(states[:, :1] for states in inputs)

    with ExitStack() as stack:
        for module in modules:
            stack.enter_context(module.register_forward_pre_hook(cut))
        yield

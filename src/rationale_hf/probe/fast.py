"""The quickest arithmetic that this machine has, on a copy of the model. The model itself is never changed."""

import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from rationale_hf.probe.int8 import layers_for_int8, quantize
from rationale_hf.probe.runner import Runner
from rationale_hf.probe.scorer import Scorer

_COPIES: WeakKeyDictionary[nn.Module, tuple[Any, Runner]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Arithmetic:
    suits: Callable[[Any], bool]
    copy: Callable[[Any], Any]
    differentiates: bool


def has_bfloat16(model: Any) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if model.device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return model.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _has_int8(model: Any) -> bool:
    return model.device.type == "cpu" and bool(layers_for_int8(model))


def _in_bfloat16(model: Any) -> Any:
    return _copied(model, lambda weights: weights.bfloat16() if weights.is_floating_point() else weights)


def _in_int8(model: Any) -> Any:
    other = _copied(model, lambda weights: weights)
    quantize(other)
    return other


# The first that suits is used.
ARITHMETICS = {
    "bfloat16": Arithmetic(has_bfloat16, _in_bfloat16, differentiates=True),
    "int8": Arithmetic(_has_int8, _in_int8, differentiates=False),
}


def fastest(runner: Scorer) -> Runner:
    """A runner on a quicker copy of the model, or the same one if nothing here is quicker."""
    if not isinstance(runner, Runner):
        raise ValueError("`precision` does not apply: this model runs in another process.")
    model = runner.model
    name = next((name for name, kind in ARITHMETICS.items() if kind.suits(model)), None)
    if name is None or model.dtype != torch.float32:
        return runner
    with runner.session():
        # Training leaves the copy behind, and a forked process has lost its threads.
        sample = torch.cat([weights.flatten()[:16].to(model.device) for weights in model.parameters()])
        state = name, os.getpid(), model.device, id(runner.layout.source), sample.tolist()
        if model not in _COPIES or _COPIES[model][0] != state:
            _COPIES[model] = state, runner.on(ARITHMETICS[name].copy(model), name)
        return _COPIES[model][1]


def _copied(model: Any, convert: Callable[[Tensor], Tensor]) -> Any:
    """Only what a checkpoint stores is converted, so computed tables such as rotary frequencies stay exact."""
    shared: dict[int, Any] = {id(part): part for part in (getattr(model, n, None) for n in ("tokenizer", "selector"))}
    for weights in model.state_dict(keep_vars=True).values():
        converted = convert(weights.detach())
        shared[id(weights)] = nn.Parameter(converted, False) if isinstance(weights, nn.Parameter) else converted
    return deepcopy(model, shared).eval()

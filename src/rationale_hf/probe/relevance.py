"""LRP as a modified backward pass: AttnLRP (Achtibat et al., 2024) and the conservative rules (Ali et al., 2022)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rationale_hf.probe.secants import bilinear, normalisation
from rationale_hf.probe.tape import Backward, Call


def relevance(call: Call, conservative: bool) -> Backward:
    if call.kind == "elementwise":  # φ(z) / z in place of the derivative
        (z,) = call.operands
        ratio = (call.function(z).float() / (z.float() + 1e-10)).nan_to_num_(0, 0, 0).to(z.dtype)
        return lambda gradient: [gradient * ratio]
    if call.kind == "layer_norm":
        return _layer_norm(call)
    if call.kind == "attention":
        return _scaled(_ordinary(call), (0, 0, 1) if conservative else (0.25, 0.25, 0.5))
    if call.kind == "softmax" and conservative:
        return lambda gradient: [torch.zeros_like(gradient)]
    if call.kind in ("product", "matmul"):
        return _scaled(bilinear(call.kind, *call.operands), _shares(call, conservative))
    return _ordinary(call)


def _shares(call: Call, conservative: bool) -> Sequence[float]:
    if call.kind == "matmul":  # under the conservative rules, nothing passes the softmax
        return (1, 1) if conservative else (0.5, 0.5)
    # RMSNorm's scale is always constant; a gate is under the conservative rules.
    constant = [source == "rsqrt" or (conservative and source is not None) for source in call.sources]
    return [float(not flag) for flag in constant] if sum(constant) == 1 else (0.5, 0.5)


def _layer_norm(call: Call) -> Backward:
    """The standard deviation is constant and the mean is live."""
    _, scale, axes = normalisation(call)
    weight = call.options.get("weight")

    def backward(gradient: Tensor) -> list[Tensor]:
        result = gradient * scale if weight is None else gradient * scale * weight
        return [result - result.mean(axes, keepdim=True)]

    return backward


def _ordinary(call: Call) -> Backward:
    function, operands = call.function, call.operands

    def backward(gradient: Tensor) -> Sequence[Tensor]:
        with torch.enable_grad():
            live = [operand.detach().requires_grad_() for operand in operands]
            return torch.autograd.grad(function(*live), live, gradient)

    return backward


def _scaled(backward: Backward, shares: Sequence[float]) -> Backward:
    return lambda gradient: [g if g is None else g * share for g, share in zip(backward(gradient), shares, strict=True)]

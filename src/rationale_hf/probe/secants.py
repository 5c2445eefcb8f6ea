"""DeepLIFT's rules: for each operation, an exact secant between the input's pass and the reference's.

Δ is the difference between the two passes and a bar is their mean. Secants are taken in float32.
"""

from typing import Any

import torch
from torch import Tensor

from rationale_hf.probe.attention import attention_scores, repeat_heads, row_options, scale_of
from rationale_hf.probe.tape import Backward, Call

_CLOSE = 1e-4
_LOG_CLOSE = 1e-2  # below this, the plain mean is within 1e-5 of the logarithmic mean
# Attention weights are rebuilt in blocks of this many elements: in cache on a CPU, bounded on any device.
_BLOCK = {"cpu": 2**17}
_LARGE_BLOCK = 2**26


def secant(x: Call, r: Call) -> Backward:
    return _RULES[x.kind](x, r)


def _mean(a: Tensor, b: Tensor) -> Tensor:
    return torch.lerp(a, b, 0.5)


def _elementwise(x: Call, r: Call) -> Backward:
    """Δf / Δx, or the derivative at the midpoint where Δx is tiny."""
    a, b = x.operands[0].float(), r.operands[0].float()
    fa, fb = x.function(a), x.function(b)
    if x.name == "rsqrt":  # in closed form, because variances can be far below the threshold
        multiplier = -((fa * fb) ** 2) / (fa + fb)
    else:
        delta = a - b
        ratio = (fa - fb).div_(delta)
        multiplier = torch.where(delta.abs_() < _CLOSE, _derivative(x, _mean(a, b)), ratio)
    multiplier = multiplier.to(x.operands[0].dtype)
    return lambda gradient: [gradient * multiplier]


def _derivative(call: Call, at: Tensor) -> Tensor:
    if call.name == "gelu":  # the hot case, without a second forward
        return torch.ops.aten.gelu_backward(at.new_ones(()).expand_as(at), at, **call.options)
    with torch.enable_grad():
        return torch.autograd.grad(call.function(at.requires_grad_()).sum(), at)[0]


def bilinear(kind: str, a: Tensor, b: Tensor) -> Backward:
    """The ordinary gradient of a product or a matmul at (a, b)."""
    if kind == "product":
        return lambda gradient: [(gradient * b).sum_to_size(a.shape), (gradient * a).sum_to_size(b.shape)]
    return lambda gradient: [(gradient @ b.mT).sum_to_size(a.shape), (a.mT @ gradient).sum_to_size(b.shape)]


def _product(x: Call, r: Call) -> Backward:
    """Δ(ab) = Δa·b̄ + ā·Δb."""
    a, b = map(_mean, x.operands, r.operands)
    return bilinear(x.kind, a, b)


def normalisation(call: Call) -> tuple[Tensor, Tensor, tuple[int, ...]]:
    """A LayerNorm's centred input, the reciprocal of its standard deviation, and its axes."""
    axes = tuple(range(-len(call.options["normalized_shape"]), 0))
    values = call.operands[0].float()
    centred = values - values.mean(axes, keepdim=True)
    return centred, (centred.square().mean(axes, keepdim=True) + call.options.get("eps", 1e-5)).rsqrt(), axes


def _layer_norm(x: Call, r: Call) -> Backward:
    """y = c·s with c centred and s = rsqrt(mean(c²) + ε), so Δy = Δc·s̄ + c̄·Δs and Δs = k·mean(2c̄·Δc)."""
    (cx, sx, axes), (cr, sr, _) = normalisation(x), normalisation(r)
    centred, scale, slope = _mean(cx, cr), _mean(sx, sr), -2 * (sx * sr) ** 2 / (sx + sr)
    weight = x.options.get("weight")

    def backward(gradient: Tensor) -> list[Tensor]:
        g = gradient.float() if weight is None else gradient.float() * weight
        result = torch.addcmul(g * scale, centred, slope * (g * centred).mean(axes, keepdim=True))
        return [result.sub_(result.mean(axes, keepdim=True))]

    return backward


def _logarithmic_mean(sx: Tensor, sr: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """L = Δp / Δlog p, and p̄, for the softmax p of each."""
    sx, sr = sx.float(), sr.float()
    px, pr = sx.softmax(dim), sr.softmax(dim)
    delta = sx.log_softmax(dim).sub_(sr.log_softmax(dim))
    mean = _mean(px, pr)
    ratio = px.sub_(pr).div_(delta)
    return torch.where(delta.abs_() > _LOG_CLOSE, ratio, mean), mean  # a masked position's NaN takes the mean, 0


def _through_softmax(weights: Tensor, gradient: Tensor, dim: int) -> Tensor:
    """Δp = L·(Δs - ΣLΔs / ΣL), which is its own transpose."""
    weighted = weights * gradient
    return weighted.addcmul_(weights, weighted.sum(dim, keepdim=True) / weights.sum(dim, keepdim=True), value=-1)


def _softmax(x: Call, r: Call) -> Backward:
    dim = x.options["dim"]
    weights, _ = _logarithmic_mean(x.operands[0], r.operands[0], dim)
    return lambda gradient: [_through_softmax(weights, gradient, dim)]


def _logsumexp(x: Call, r: Call) -> Backward:
    """Δ = ΣLΔs / ΣL."""
    dim, keepdim = x.options["dim"], x.options.get("keepdim", False)
    weights, _ = _logarithmic_mean(x.operands[0], r.operands[0], dim)
    weights = weights / weights.sum(dim, keepdim=True)
    return lambda gradient: [weights * (gradient if keepdim else gradient.unsqueeze(dim))]


def _attention(x: Call, r: Call) -> Backward:
    """The product, softmax and product rules in turn. The weights are rebuilt on the way back, never stored."""
    (qx, kx, vx), (qr, kr, vr) = x.operands, r.operands
    value, options = _mean(vx, vr), x.options

    def backward(gradient: Tensor) -> list[Tensor]:
        query, key, values = _mean(qx, qr), repeat_heads(_mean(kx, kr), qx), repeat_heads(value, qx)
        to_query, to_key, to_value = (torch.zeros_like(t, dtype=torch.float32) for t in (query, key, values))
        for rows, span in _blocks(query, key):
            scores = [
                attention_scores(q[rows], k[rows], row_options(options, rows), span) for q, k in ((qx, kx), (qr, kr))
            ]
            weights, mean = _logarithmic_mean(scores[0], scores[1], -1)
            g = gradient[rows, :, span]
            to_scores = _through_softmax(weights, g @ values[rows].mT, -1).to(g.dtype)
            to_value[rows] += mean.to(g.dtype).mT @ g
            to_query[rows, :, span] = to_scores @ key[rows]
            to_key[rows] += to_scores.mT @ query[rows, :, span]
        scale = scale_of(qx, options)
        return [to_query.mul_(scale), _fold_heads(to_key, kx).mul_(scale), _fold_heads(to_value, kx)]

    return backward


def _blocks(query: Tensor, key: Tensor) -> list[tuple[slice, slice]]:
    batch, heads, length, _ = query.shape
    queries = max(64, _BLOCK.get(query.device.type, _LARGE_BLOCK) // (heads * key.shape[2]))
    rows = max(1, queries // length)
    return [
        (slice(i, i + rows), slice(j, j + queries)) for i in range(0, batch, rows) for j in range(0, length, queries)
    ]


def _fold_heads(gradient: Tensor, shared: Tensor) -> Tensor:
    heads = shared.shape[1]
    return gradient if gradient.shape[1] == heads else gradient.unflatten(1, (heads, -1)).sum(2)


_RULES: dict[str, Any] = {
    "elementwise": _elementwise,
    "product": _product,
    "matmul": _product,
    "layer_norm": _layer_norm,
    "softmax": _softmax,
    "logsumexp": _logsumexp,
    "attention": _attention,
}

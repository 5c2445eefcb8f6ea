"""Linear layers that multiply in 8-bit integers, through ONNX Runtime, wherever no gradient is wanted."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_WIDEST_BLOCK, _NARROWEST_BLOCK = 64, 16
_LARGEST_WEIGHT = 63  # with all 8 bits, sums overflow on processors without VNNI
_FEWEST_TOKENS = 16  # for one thread

# A few of a transformer's channels are far larger than the rest, and would take the whole range. So each block of
# channels is rotated, which spreads them out, and each token has its own scale, so that no row depends on its batch.
_GRAPH = """
<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
linear (float[tokens, width] x) => (float[tokens, height] y)
<int64[1] across = {1}, float tiny = {1e-30}, float step = {0.007874016}, uint8 zero = {128}>
{
    blocks = Reshape(x, in_blocks)
    turned = MatMul(blocks, rotation)
    even = Reshape(turned, in_rows)
    sizes = Abs(even)
    largest = ReduceMax(sizes, across)
    scale = Max(largest, tiny)
    scaled = Div(even, scale)
    whole = QuantizeLinear(scaled, step, zero)
    product = com.microsoft.MatMulIntegerToFloat(whole, weights, step, steps, zero)
    restored = Mul(product, scale)
    y = Add(restored, bias)
}
"""


class Cores:
    """Divides the cores between PyTorch and the runtime.

    PyTorch's threads spin for some milliseconds after each operation. On shared cores, that takes all that int8 gains.
    """

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor()  # shared, where the runtime would start a pool of its own for each layer
        self.spare = torch.get_num_threads() - 1  # for the pool; the calling thread works for both sides

    @contextmanager
    def divided(self) -> Iterator[None]:
        threads = torch.get_num_threads()
        kept = threads if torch.is_grad_enabled() else max(1, threads // 2)
        try:
            self.spare = threads - kept
            torch.set_num_threads(kept)
            yield
        finally:
            torch.set_num_threads(threads)


class Int8Linear(nn.Linear):
    session: Any
    cores: Cores

    def forward(self, input: Tensor) -> Tensor:
        if torch.is_grad_enabled():
            return super().forward(input)
        tokens = input.reshape(-1, self.in_features).contiguous().numpy()
        parts = np.array_split(tokens, max(1, min(self.cores.spare + 1, len(tokens) // _FEWEST_TOKENS)))
        others = [self.cores.pool.submit(self._multiply, part) for part in parts[1:]]
        products = [self._multiply(parts[0]), *(other.result() for other in others)]
        return (torch.cat(products) if others else products[0]).view(*input.shape[:-1], self.out_features)

    def _multiply(self, tokens: np.ndarray) -> Tensor:
        return torch.from_numpy(self.session.run(None, {"x": tokens})[0])


def layers_for_int8(model: Any) -> list[nn.Linear]:
    """The head stays as it is."""
    return [m for m in model.base_model.modules() if type(m) is nn.Linear and m.in_features % _NARROWEST_BLOCK == 0]


def quantize(model: Any) -> None:
    cores = Cores()
    model.forward = cores.divided()(model.forward)
    for layer in layers_for_int8(model):
        vars(layer).update(session=_session(layer), cores=cores)
        layer.__class__ = Int8Linear


def _session(layer: nn.Linear) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # else the runtime reports its use to its makers
    try:
        import onnx
        import onnxruntime
    except ModuleNotFoundError:
        raise ValueError(
            "This processor has no bfloat16, so precision='fast' needs ONNX Runtime. "
            "Install this package with its `fast` extra."
        ) from None
    height, width = layer.weight.shape
    block = math.gcd(width, _WIDEST_BLOCK)
    rotation = hadamard(block, np.float32) / math.sqrt(block)
    weights = (layer.weight.detach().numpy().reshape(-1, block) @ rotation).reshape(height, width)
    steps = np.abs(weights).max(1).clip(min=1e-30) / _LARGEST_WEIGHT
    constants = {
        "in_blocks": np.array([-1, block], np.int64),
        "in_rows": np.array([-1, width], np.int64),
        "rotation": rotation,
        "weights": np.round(weights.T / steps).astype(np.int8),
        "steps": steps,
        "bias": np.zeros(height, np.float32) if layer.bias is None else layer.bias.detach().numpy(),
    }
    graph = onnx.parser.parse_model(_GRAPH)
    graph.graph.initializer.extend(onnx.numpy_helper.from_array(value, name) for name, value in constants.items())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_cpu_mem_arena, options.enable_mem_pattern = 1, False, False
    return onnxruntime.InferenceSession(graph.SerializeToString(), options, ["CPUExecutionProvider"])

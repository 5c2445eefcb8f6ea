"""Record a stock model's non-linear operations, so that each can be given another backward rule.

The forward values are the model's own. Nothing is patched outside one `with` block.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

Backward = Callable[[Tensor], Sequence[Tensor | None]]

_KINDS = {
    **dict.fromkeys(
        ("gelu", "relu", "silu", "mish", "elu", "leaky_relu", "softplus", "tanh", "sigmoid", "erf", "exp"),
        "elementwise",
    ),
    **dict.fromkeys(("pow", "__pow__", "square", "sqrt", "rsqrt"), "elementwise"),
    **dict.fromkeys(("mul", "__mul__", "__rmul__"), "product"),
    **dict.fromkeys(("matmul", "__matmul__", "bmm"), "matmul"),
    "layer_norm": "layer_norm",
    "softmax": "softmax",
    "logsumexp": "logsumexp",
    "scaled_dot_product_attention": "attention",
}
_OPERANDS = {"product": 2, "matmul": 2, "attention": 3}
_PARAMETERS = {
    "layer_norm": ("normalized_shape", "weight", "bias", "eps"),
    "softmax": ("dim",),
    "logsumexp": ("dim", "keepdim"),
    "attention": ("attn_mask", "dropout_p", "is_causal", "scale"),
}
# Activations that transformers spells out in several operations; each is one elementwise function.
_COMPOSITES = {"NewGELUActivation", "FastGELUActivation", "QuickGELUActivation", "AccurateGELUActivation"}


@dataclass
class Call:
    """One operation on tensors that depend on the input. Its output is not kept, as that would double the memory."""

    kind: str
    name: str
    function: Callable[..., Tensor]  # of the operands alone
    operands: list[Tensor]
    shape: torch.Size  # of the output
    options: dict[str, Any]
    sources: list[str | None]  # the recorded operation that made each operand


@dataclass
class _Node:
    call: Call | None
    name: str
    backward: Backward | None = None


class _Rewired(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, node: _Node, output: list[Tensor], *operands: Tensor) -> Tensor:
        ctx.node = node
        return output[0].detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.node.backward(gradient)


class Tape(TorchFunctionMode):
    """Use `record` for the input's pass; then `apply` one-pass rules, or `compare` with the reference's pass."""

    def __init__(self) -> None:
        super().__init__()
        self._nodes: list[_Node] = []
        self._rule: Callable[[Call, Call], Backward] | None = None
        self._position = 0

    @contextmanager
    def record(self, model: nn.Module | None = None) -> Iterator[None]:
        with ExitStack() as stack:
            for module in model.modules() if model else ():
                if type(module).__name__ in _COMPOSITES:
                    self._watch(module, stack)
            with self:
                yield

    @contextmanager
    def compare(self, rule: Callable[[Call, Call], Backward], model: nn.Module | None = None) -> Iterator[None]:
        self._rule, self._position = rule, 0
        with self.record(model):
            yield
        if self._position != len(self._nodes):
            raise DivergedError

    def apply(self, rule: Callable[[Call], Backward]) -> None:
        for node in self._nodes:
            assert node.call is not None
            node.backward, node.call = rule(node.call), None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "")
        kind = _KINDS.get(name)
        if kind is None:
            return func(*args, **kwargs)
        count = _OPERANDS.get(kind, 1)
        operands, rest = args[:count], args[count:]
        live = [isinstance(x, Tensor) and x.requires_grad for x in operands]
        # A decoder's first query is constant, and attention is still not linear in the keys.
        if len(operands) < count or not (any(live) if kind == "attention" else all(live)):
            return func(*args, **kwargs)  # constant, or linear in its one live operand
        kwargs = {**kwargs, "inplace": False} if kwargs.get("inplace") else kwargs

        def function(*values: Tensor) -> Tensor:
            return func(*values, *rest, **kwargs)

        output = function(*(operand.detach() for operand in operands))
        return self._attach(kind, name, function, operands, output, named_options(kind, rest, kwargs))

    def _attach(
        self, kind: str, name: str, function: Any, operands: Sequence[Tensor], output: Tensor, options: dict[str, Any]
    ) -> Tensor:
        sources = [getattr(getattr(operand.grad_fn, "node", None), "name", None) for operand in operands]
        call = Call(kind, name, function, [operand.detach() for operand in operands], output.shape, options, sources)
        if self._rule is None:
            self._nodes.append(_Node(call, name))
            return _Rewired.apply(self._nodes[-1], [output], *operands)
        node = self._nodes[self._position] if self._position < len(self._nodes) else None
        if node is None or node.call is None or node.name != name or node.call.shape != output.shape:
            raise DivergedError
        self._position += 1
        node.backward, node.call = self._rule(node.call, call), None
        return _Rewired.apply(_Node(None, name), [output], *operands)

    def _watch(self, module: nn.Module, stack: ExitStack) -> None:
        held: list[Tensor] = []

        def before(_: nn.Module, args: tuple[Tensor]) -> Tensor:
            held.append(args[0])
            return args[0].detach()

        def after(_: nn.Module, args: tuple[Tensor], output: Tensor) -> Tensor:
            operand = held.pop()
            if not operand.requires_grad:
                return output
            with torch._C.DisableTorchFunction():
                return self._attach("elementwise", "activation", module.forward, [operand], output, {})

        stack.enter_context(module.register_forward_pre_hook(before))
        stack.enter_context(module.register_forward_hook(after))


class DivergedError(Exception):
    """The reference ran other operations than the input did, as it may in a mixture of experts."""


def named_options(kind: str, positional: Sequence[Any], keywords: dict[str, Any]) -> dict[str, Any]:
    return dict(zip(_PARAMETERS.get(kind, ()), positional, strict=False)) | keywords

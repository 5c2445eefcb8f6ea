"""Combine the logits of a long text's windows. Every form here has a secant rule."""

import math
import re
from collections.abc import Sequence

import torch
from torch import Tensor

POOLINGS = ("mean", "logsumexp")

_SHARPNESS = 4.0  # within log(windows) / 4 of the maximum
_BACKGROUND = re.compile(r"neutral|not?[ _-]?(entailment|relation|finding)|n/?a|none|absent|normal", re.IGNORECASE)


def is_background(label: str) -> bool:
    """A label that says "nothing here", and so holds for a text only if it holds for every window."""
    return bool(_BACKGROUND.fullmatch(label))


def pool(logits: Tensor, pooling: str, backgrounds: Sequence[bool], competing: bool) -> Tensor:
    """(windows, labels) to (labels,). `logsumexp` is a smooth maximum, and a smooth minimum for background labels."""
    if len(logits) == 1:
        return logits[0]
    if pooling == "mean":
        return logits.mean(0)
    if competing:  # softmax ignores a window's offset, so pooling must too
        logits = logits - logits.mean(-1, keepdim=True)
    scale = logits.new_tensor([-_SHARPNESS if background else _SHARPNESS for background in backgrounds])
    return (torch.logsumexp(logits * scale, 0) - math.log(len(logits))) / scale

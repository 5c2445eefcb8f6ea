"""How much work each kind of device is given at once."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Budget:
    tokens: int  # padded, in one forward pass
    padding: float  # the share of those that may be padding, before another pass is cheaper
    passes: int  # how many such passes may wait for their backward pass
    rows: int  # in one batch, where their tokens are not counted
    documents: int  # explained together, so that their rows share batches
    characters: int  # of those documents, which are fewer if they are long
    kept: int = 0  # tokens of training rows that stay laid out between epochs, where the device would wait for that


# A CPU is fastest when a batch stays in its cache, and a GPU when it is called seldom. Only the CPU's were measured.
CPU = Budget(tokens=1024, padding=1 / 32, passes=3, rows=32, documents=64, characters=2**18)
BUDGETS = {
    "cpu": CPU,
    "cuda": Budget(tokens=16384, padding=1 / 8, passes=1, rows=256, documents=512, characters=2**20, kept=2**22),
    "mps": Budget(tokens=4096, padding=1 / 8, passes=1, rows=64, documents=512, characters=2**20),  # shared memory
}


def budget_for(device: torch.device) -> Budget:
    return BUDGETS.get(device.type, BUDGETS["cuda"])

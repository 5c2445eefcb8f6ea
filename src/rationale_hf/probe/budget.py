"""How much work each kind of device is given at once."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Budget:
    tokens: int  # padded, in one forward pass
    rows: int  # in one batch, where their tokens cannot be counted
    documents: int  # explained together, so that their rows share batches
    characters: int  # of those documents, which are fewer if they are long


# A CPU is fastest when a batch stays in its cache.
CPU = Budget(tokens=1024, rows=32, documents=64, characters=2**18)
ACCELERATOR = Budget(tokens=16384, rows=32, documents=512, characters=2**20)


def budget_for(device: torch.device) -> Budget:
    return CPU if device.type == "cpu" else ACCELERATOR

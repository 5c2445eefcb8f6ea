"""Share work between the processes of `accelerate launch`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def from_main(value: Item) -> Item:
    """The first process's value, in every process."""
    return sharded(lambda assigned: assigned, [value])[0]


def sharded(work: Callable[[list[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
    """`work` on this process's part of the items; every process gets all results, in order."""
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return list(work(list(items)))
    from accelerate import PartialState
    from accelerate.utils import gather_object

    with PartialState().split_between_processes(list(items)) as assigned:
        return gather_object(list(work(assigned)))

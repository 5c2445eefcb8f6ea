"""Share work between the processes of `accelerate launch`."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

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

    group = _on_the_host(torch.distributed.group.WORLD)
    parts: list[list[Result]] = [[] for _ in range(torch.distributed.get_world_size())]
    with PartialState().split_between_processes(list(items)) as assigned:
        torch.distributed.all_gather_object(parts, list(work(assigned)), group)
    return [result for part in parts for result in part]


@cache
def _on_the_host(world: Any) -> Any:
    """Results are Python objects, so they need not pass through a GPU. NCCL also refuses processes that share one."""
    return torch.distributed.new_group(backend="gloo") if torch.distributed.get_backend(world) == "nccl" else world

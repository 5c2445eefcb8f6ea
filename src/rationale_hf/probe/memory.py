"""Remember the latest results of work that is done in batches."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from cachetools import LRUCache

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memory(Generic[Key, Value]):
    def __init__(self, size: int) -> None:
        self._known: LRUCache[Key, Value] = LRUCache(size)

    def get(self, keys: Sequence[Key], work: Callable[[list[Key]], Sequence[Value]]) -> list[Value]:
        """A value for each key. `work` is called at most once, with the distinct keys that are new."""
        values = {key: self._known[key] for key in keys if key in self._known}
        if new := [key for key in dict.fromkeys(keys) if key not in values]:
            worked = dict(zip(new, work(new), strict=True))
            self._known.update(worked)
            values |= worked
        return [values[key] for key in keys]

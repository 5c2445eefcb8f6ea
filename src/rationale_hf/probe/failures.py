"""Tell a lack of memory from a model that cannot be run as it is asked to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


class UnsupportedError(ValueError, RuntimeError):
    pass


def out_of_memory(error: BaseException) -> bool:
    """The CPU's allocator and Apple's raise a plain RuntimeError."""
    said = any(words in str(error) for words in ("can't allocate memory", "not enough memory", "out of memory"))
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or (isinstance(error, RuntimeError) and said)


@contextmanager
def naming_failures(model: Any, doing: str = "read this text") -> Iterator[None]:
    try:
        yield
    except (AssertionError, AttributeError, ImportError, LookupError, RuntimeError, TypeError) as error:
        if out_of_memory(error) or isinstance(error, UnsupportedError):
            raise
        raise UnsupportedError(
            f"{type(model).__name__} cannot {doing} ({type(error).__name__}: {error!s:.200})."
        ) from error

"""What a call takes, and the shape in which its results come back."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from rationale_hf.results import Prediction
from rationale_hf.text.document import to_document


class PerRow(list):
    """The results for a column of a data frame: a list, which `next` also steps through."""

    _taken = 0

    def __next__(self) -> list[Prediction]:
        if self._taken == len(self):
            raise StopIteration
        self._taken += 1
        return self[self._taken - 1]

    def __iter__(self) -> Iterator[list[Prediction]]:
        return islice(super().__iter__(), self._taken, None)


def for_each(explain: Callable[[Iterable[Any]], Iterator[list[Prediction]]], inputs: Any) -> Any:
    """One input gives its predictions, a list gives a list of those, and any other iterable streams."""
    if isinstance(inputs, str | bytes | Mapping) or not (
        isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
    ):
        return next(explain([inputs]))
    if hasattr(inputs, "to_dict") and hasattr(inputs, "columns"):  # iterating a data frame gives its column names
        inputs = inputs.to_dict("records")
    column = hasattr(inputs, "tolist")
    if not (column or isinstance(inputs, list | tuple)):
        return explain(map(_filled, inputs))
    sources = list(map(_filled, inputs.tolist() if column else inputs))
    for number, source in enumerate(sources):  # before any work is done that an error would lose
        try:
            to_document(source)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Input {number}: {error}") from None
    return (PerRow if column else list)(explain(sources))


def _filled(source: Any) -> Any:
    """In a table, a missing text is a blank one, and a missing query is none."""
    if not isinstance(source, Mapping):
        return "" if _missing(source) else source
    row = {name: None if _missing(value) else value for name, value in source.items()}
    return row | {"text": ""} if "text" in row and row["text"] is None and row.get("sentences") is None else row


def _missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and bool(np.isnan(value)))

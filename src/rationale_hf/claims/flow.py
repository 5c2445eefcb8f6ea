"""What the flows share: inputs are explained in chunks, on one model that may round."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import copy
from typing import Any, Self

from rationale_hf.calls.inputs import for_each
from rationale_hf.calls.options import Options
from rationale_hf.probe import Probes, Scorer, grouped
from rationale_hf.results import Prediction
from rationale_hf.text.document import Document, to_document

# Each text's predictions, and the indices of the texts in which rounding could have decided something.
Draft = tuple[list[list[Prediction]], list[int]]


class Flow(ABC):
    """One model under one set of options, for one thread.

    It remembers the model's answers, so make a new one once the weights have changed.
    """

    def __init__(self, runner: Scorer, options: Options) -> None:
        self.runner, self.options = runner, options
        self._probes = Probes.of(runner, options.batch_size, options.precision == "fast")

    def __call__(self, inputs: Any) -> Any:
        return for_each(self.explain, inputs)

    def explain(self, inputs: Iterable[Any]) -> Iterator[list[Prediction]]:
        """Each input's predictions, in order. The model is free for other use between chunks."""
        for documents in self.chunks(map(to_document, inputs)):
            with self.afresh().session() as flow:
                results = flow._explain(documents)
            yield from results

    def chunks(self, documents: Iterable[Any]) -> Iterator[list[Any]]:
        """Groups of anything that has a `text`."""
        budget = self.runner.budget
        least = budget.characters // budget.documents
        return grouped(documents, lambda document: max(len(document.text), least), budget.characters)

    def require_ready(self) -> None:  # noqa: B027
        """Refuse settings that a call may still complete, but with which no text can be read."""

    @contextmanager
    def session(self) -> Iterator[Self]:
        with self.runner.session(), self._probes.quick.runner.session() if self._probes.rounds else nullcontext():
            yield self

    def using(self, **changes: Any) -> Self:
        """With other options, and one memory of the model's answers between the two."""
        return type(self)(self.runner, self.options.updated(changes)).on(self._probes)

    def on(self, probes: Probes) -> Self:
        other = copy(self)
        other._probes = probes
        return other

    def afresh(self, remembering: bool = False) -> Self:
        """A copy with a memory of its own, which counts its tokens from nothing."""
        return self.on(self._probes.afresh(remembering))

    @property
    def tokens(self) -> int:
        """How many the model has read, forward and backward."""
        return self._probes.tokens

    @abstractmethod
    def _draft(self, documents: Sequence[Document]) -> Draft: ...

    def _explain(self, documents: Sequence[Document]) -> list[list[Prediction]]:
        results, close = self._draft(documents)
        for predictions in results if self.options.precision == "fast" else ():
            for prediction in predictions:
                prediction["settings"]["precision"] = self._probes.quick.local.precision
        if close:
            again = self.on(self._probes.in_full())._explain([documents[index] for index in close])
            for index, predictions in zip(close, again, strict=True):
                results[index] = predictions
        return results

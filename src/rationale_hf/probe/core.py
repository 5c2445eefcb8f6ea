"""Ask a model questions, in batches, and never the same question twice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from rationale_hf.probe.failures import out_of_memory
from rationale_hf.probe.passes import Pass
from rationale_hf.probe.runner import Runner
from rationale_hf.probe.scorer import Scorer
from rationale_hf.tasks import Claim, Keep, Reading
from rationale_hf.text.rows import Row

Item = TypeVar("Item")
Request = tuple[Claim, Keep]

PENDING_TOKENS = 2**18  # rows are built this far ahead, so that they can be sorted by length
_REMEMBERED_ROWS = 2**16


class Probe:
    """Lives for one group of documents, inside the runner's session."""

    def __init__(self, runner: Scorer, batch_size: int | None = None) -> None:
        self.runner, self.batch_size = runner, batch_size
        self.tokens = 0  # forward and backward, without padding
        self.recorded: list[Pass] = []
        self._logits: dict[bytes, Tensor] = {}
        self._evidence: dict[bytes, Tensor] = {}

    @property
    def local(self) -> Runner:
        """The runner, for work that needs the model's weights."""
        if not isinstance(self.runner, Runner):
            raise ValueError("This method looks inside the model, and this model only gives answers. Use occlusion.")
        return self.runner

    @property
    def graph_tokens(self) -> int:
        """How many tokens' activations may wait for a backward pass."""
        return self.runner.batch_tokens * self.runner.budget.passes

    def copy(self) -> "Probe":
        """A probe that knows the answers so far, and counts its tokens from nothing."""
        other = Probe(self.runner, self.batch_size)
        other._logits = dict(self._logits)
        return other

    def logits(self, rows: Sequence[Row]) -> list[Tensor]:
        """In float32 on the CPU."""
        missing = list({row.key: row for row in rows if row.key not in self._logits}.values())
        self.run(missing, lambda batch: self.remember(batch, self.runner.score(batch)))
        return [self._logits[row.key] for row in rows]

    def read(self, requests: Iterable[Request]) -> list[Reading]:
        """How strongly each claim holds when only the given units are kept."""
        readings = []
        shown = (claim.shown(keep) for claim, keep in requests)
        laid_out = ((claim, claim.rows_for(keep)) for claim, keep in shown)
        for group in grouped(laid_out, lambda item: sum(map(len, item[1])), PENDING_TOKENS):
            if len(self._logits) > _REMEMBERED_ROWS:
                self._logits.clear()
            self.logits([row for _, rows in group for row in rows])
            readings += [claim.read([self._logits[row.key] for row in rows], rows) for claim, rows in group]
        return readings

    def record(self, rows: Sequence[Row]) -> None:
        """Predict with a pass that a rule-based method can go on to use."""
        self.recorded = []
        rows = list({row.key: row for row in rows}.values())
        if sum(map(len, rows)) <= self.graph_tokens:
            self.recorded = self.shrinking(lambda: self.passes(rows, taped=True), retry=False) or []

    def passes(self, rows: Sequence[Row], taped: bool) -> list[Pass]:
        passes = []
        for indices in self.runner.batches(rows, self.batch_size):
            passes.append(Pass(self.local, [rows[index] for index in indices], taped))
            self.remember(passes[-1].rows, passes[-1].logits)
        return passes

    def evidence(self, rows: Sequence[Row]) -> list[Tensor]:
        """The evidence head's output, from the pass that also predicts."""
        if not hasattr(self.runner.model, "evidence_head"):
            raise ValueError("method='learned' needs a model with an evidence head: train with the plausibility loss.")

        def step(batch: list[Row]) -> list[Tensor]:
            output = self.local.forward(batch, output_evidence=True)[0]
            self.remember(batch, output.logits)
            return list(output.evidence_logits.float().cpu())

        if any(row.key not in self._evidence for row in rows):
            self._evidence = dict(zip((row.key for row in rows), self.run(rows, step), strict=True))
        return [self._evidence[row.key] for row in rows]

    def run(self, rows: Sequence[Row], step: Callable[[list[Row]], Sequence[Item]]) -> list[Item]:
        """`step` over batches of the rows; its results in the rows' order."""
        results: dict[int, Item] = {}

        def remaining() -> None:
            todo = [index for index in range(len(rows)) if index not in results]
            for batch in self.runner.batches([rows[index] for index in todo], self.batch_size):
                indices = [todo[position] for position in batch]
                results.update(zip(indices, step([rows[index] for index in indices]), strict=True))

        self.shrinking(remaining)
        return [results[index] for index in range(len(rows))]

    def shrinking(self, work: Callable[[], Item], retry: bool = True) -> Item | None:
        """Do `work`, halving the token budget each time that the device runs out of memory."""
        while True:
            try:
                return work()
            except (MemoryError, RuntimeError) as error:
                if not out_of_memory(error) or self.runner.batch_tokens == 1:
                    raise
            self.runner.batch_tokens //= 2
            self.recorded = []
            torch.cuda.empty_cache()
            if not retry:
                return None

    def remember(self, rows: Sequence[Row], logits: Tensor) -> list[Tensor]:
        values = logits.detach().float().cpu()
        if not values.isfinite().all():
            raise ValueError("The model's logits are not finite. If it is in float16, load it in bfloat16 or float32.")
        self.tokens += sum(map(len, rows))
        trimmed = [value[: len(row)] if value.dim() == 2 else value for row, value in zip(rows, values, strict=True)]
        for row, value in zip(rows, trimmed, strict=True):
            self._logits.setdefault(row.key, value)  # the first answer stands, so that readings never disagree
        return trimmed


def grouped(items: Iterable[Item], size: Callable[[Item], int], budget: int) -> Iterator[list[Item]]:
    """Consecutive items whose sizes add up to at most `budget`; a larger item stands alone."""
    group: list[Item] = []
    total = 0
    for item in items:
        if group and total + size(item) > budget:
            yield group
            group, total = [], 0
        group.append(item)
        total += size(item)
    if group:
        yield group

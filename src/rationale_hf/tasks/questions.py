"""Extractive question answering. The claim is the answer's words, or that the text holds no answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import regex
import torch
from torch import Tensor

from rationale_hf.tasks.claim import Claim, Keep, Reading, Task, TaskSettings
from rationale_hf.text.document import Document
from rationale_hf.text.rows import Layout, Row, owners

ANSWER, NO_ANSWER = "answer", "no answer"

_LONGEST_ANSWER = 30  # tokens
_GONE = math.log(1e-9)  # the log-odds of an answer whose words have been removed
# An answer never begins or ends inside a number, with its bound, sign and decimals, or inside a word.
_NUMBER = r"(?:[<>≤≥±]=? ?)?(?:(?<![\w)])[-−+])?(?:(?<![\w.])\.)?\d+(?:[.,·]\d+)*"
_WORD = regex.compile(_NUMBER + r"|[\p{L}\p{M}--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+", regex.V1)


@dataclass(frozen=True)
class Choice:
    """One reply in one window."""

    window: int
    first: int  # positions among those that compete, of which 0 stands for no answer
    last: int
    probability: float


class Window:
    """The start and end probabilities of a row's own tokens, and of the token that stands for no answer."""

    def __init__(self, number: int, row: Row, logits: Tensor, null_id: int | None) -> None:
        self.number, self.text = number, row.message or ""
        self.positions = [int((row.ids == null_id).argmax()), *range(row.body.start, row.body.stop)]
        self._starts, self._ends = logits.detach()[self.positions].double().softmax(0).numpy().T
        self.spans = _whole_words(self.text, row.offsets)

    def nothing(self) -> Choice:
        return self._choice(0, 0)

    def best(self, words: str | None = None) -> Choice | None:
        """The likeliest span, or the likeliest with these words."""
        count = len(self.spans)
        first, last = np.nonzero(np.triu(np.tri(count, k=_LONGEST_ANSWER - 1, dtype=bool)))
        starts, ends = self.spans[first, 0], self.spans[last, 1]
        fits = starts < ends
        if words is not None:
            places = [match.start() for match in regex.finditer(regex.escape(words), self.text, overlapped=True)]
            fits &= np.isin(starts, places) & (ends - starts == len(words))
        if not fits.any():
            return None
        index = np.where(fits, self._starts[first + 1] * self._ends[last + 1], -1).argmax()
        return self._choice(int(first[index]) + 1, int(last[index]) + 1)

    def span(self, choice: Choice) -> tuple[int, int]:
        return int(self.spans[choice.first - 1, 0]), int(self.spans[choice.last - 1, 1])

    def _choice(self, first: int, last: int) -> Choice:
        return Choice(self.number, first, last, float(self._starts[first] * self._ends[last]))


class QuestionTask(Task):
    kind = "question"
    rankings: ClassVar = {"strongest": "checked"}

    def __init__(self, config: Any, layout: Layout, settings: TaskSettings) -> None:
        super().__init__(config, layout, settings)
        self.names = self.labels = [ANSWER, NO_ANSWER]
        idle = ("candidate_labels", "multi_label", "labels", "pooling", "keep_entity", "prompt")
        self._refuse("this model finds the answer to a question in the text.", *idle)

    def rows(self, document: Document) -> list[Row]:
        if not document.query:
            raise ValueError("This model answers a question about the text. Give one as the query.")
        return self.lay_out(document.text, document)

    def lay_out(self, text: str, document: Document) -> list[Row]:
        row = replace(self.layout.encode(text, document.query, query_first=True), message=text)
        if len(row) <= self.layout.limit:
            return [row]
        return self.layout.overlapping(row, np.flatnonzero(np.diff(_whole_words(text, row.offsets)[:, 0], prepend=-1)))

    def windows(self, rows: Sequence[Row], logits: Sequence[Tensor]) -> list[Window]:
        return [Window(n, *pair, self.layout.null_id) for n, pair in enumerate(zip(rows, logits, strict=True))]

    def claims(self, document: Document, rows: list[Row], logits: Sequence[Tensor]) -> list[Claim]:
        windows = self.windows(rows, logits)
        choice = _reply(windows)
        return [QuestionClaim(self, document, rows, windows[choice.window], choice)]


class QuestionClaim(Claim):
    """It holds wherever the model answers with the same words. Attribution looks at the window that gave them."""

    removal = "delete"

    def __init__(self, task: QuestionTask, document: Document, rows: list[Row], window: Window, choice: Choice) -> None:
        self.task, self.settings, self.document, self._all = task, task.settings, document, rows
        self.units = document.units(task.settings.unit, task.settings.language)
        self.in_sentences, self.windows = task.settings.unit != "word", len(rows)
        self.rows, self._choice, self._positions = [rows[choice.window]], choice, window.positions
        self.entity = window.span(choice) if choice.first else None
        self._words = document.text[slice(*self.entity)] if self.entity else None
        self.label, self.fewest_units = (ANSWER, 1) if self.entity else (NO_ANSWER, 0)
        self.token_spans = self.rows[0].offsets
        self.token_units = owners(self.token_spans, self.units)

    def anchors_in(self, row: Row) -> list[int]:
        in_first_row = self.rows[0].key == row.key
        return [self._positions[self._choice.first], self._positions[self._choice.last]] if in_first_row else [0]

    def rows_for(self, keep: Keep) -> list[Row]:
        return self._all if len(keep) == len(self.units) else self.task.lay_out(self.text_of(keep), self.document)

    def log_odds(self, logits: Sequence[Tensor], rows: Sequence[Row] | None = None) -> Tensor:
        """The reply is wrong if its start is, or if its start is right and its end is not."""
        scores = logits[0][self._positions]
        starts, ends = (scores - torch.logsumexp(scores, 0, keepdim=True)).T
        first, last = self._choice.first, self._choice.last
        wrong = torch.cat(
            [starts[:first], starts[first + 1 :], starts[first] + ends[:last], starts[first] + ends[last + 1 :]]
        )
        return starts[first] + ends[last] - torch.logsumexp(wrong, 0)

    def logit(self, logits: Sequence[Tensor]) -> Tensor:
        scores = logits[0][self._positions]
        return scores[self._choice.first, 0] + scores[self._choice.last, 1]

    def read(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Reading:
        windows = self.task.windows(rows, logits)
        reply = _reply(windows)
        if self._words is None:
            choice, holds = _nothing(windows), not reply.first
        else:
            window, choice = windows[reply.window], _best(windows, self._words)
            holds = bool(reply.first) and window.text[slice(*window.span(reply))] == self._words
        probability = choice.probability if choice else 0.0
        with np.errstate(divide="ignore"):
            log_odds = float(np.clip(np.log(probability) - np.log1p(-probability), _GONE, -_GONE))
        return Reading(probability, log_odds, holds, np.array([probability, 1 - probability]), max(log_odds, 0.0))

    def cost(self, keep: Keep) -> float:
        return sum(map(len, self._all)) * len(keep) / len(self.units) + 1


def _reply(windows: Sequence[Window]) -> Choice:
    """There is no answer if every window finds that likelier than the best span."""
    best, nothing = _best(windows, None), _nothing(windows)
    return best if best and best.probability >= nothing.probability else nothing


def _nothing(windows: Sequence[Window]) -> Any:
    return min((window.nothing() for window in windows), key=lambda choice: choice.probability)


def _best(windows: Sequence[Window], words: str | None) -> Any:
    choices = (choice for window in windows if (choice := window.best(words)))
    return max(choices, key=lambda choice: choice.probability, default=None)


def _whole_words(text: str, offsets: np.ndarray) -> np.ndarray:
    """Each token's span, without white space, and widened to the words that it is part of."""
    if not len(offsets):
        return offsets
    left, right = max(int(offsets.min()) - 100, 0), int(offsets.max()) + 100
    starts: dict[int, int] = {}
    ends: dict[int, int] = {}
    for word in _WORD.finditer(text, left, right):
        starts |= dict.fromkeys(range(word.start(), word.end()), word.start())
        ends |= dict.fromkeys(range(word.start() + 1, word.end() + 1), word.end())
    trimmed = ((end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in offsets)
    return np.array([(starts.get(start, start), ends.get(end, end)) for start, end in trimmed])

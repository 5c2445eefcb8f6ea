"""What every task gives the later stages: claims that can be read on any subset of their units."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from rationale_hf.text.document import Document
from rationale_hf.text.rows import Layout, Row, overlaps
from rationale_hf.text.units import Span

MAX_CLAIMS = 2_000

Keep = tuple[int, ...]  # unit indices, ascending


@dataclass(frozen=True)
class TaskSettings:
    unit: str | None = None
    labels: Sequence[str] | None = None
    threshold: float = 0.5
    candidate_labels: Sequence[str] | None = None
    hypothesis_template: str = "This example is {}."
    multi_label: bool | None = None
    query_first: bool = False
    keep_entity: bool = True
    pooling: str | None = None
    language: str = "en"
    seed: int = 0
    prompt: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Reading:
    """The model's answer about one claim on one text."""

    probability: float
    log_odds: float
    holds: bool
    distribution: np.ndarray  # over the labels that compete with the claim, or over (true, false)
    margin: float  # how far the logits must move, at the least, for `holds` to change

    def keeps(self, probability: float) -> bool:
        return self.holds and self.probability >= probability


class Claim(ABC):
    document: Document
    label: str
    rows: list[Row]  # the whole text
    units: list[Span]
    token_spans: np.ndarray  # (tokens, 2): the text's tokens that the rows cover
    token_units: np.ndarray  # each token's unit; -1 for one that is always kept
    settings: TaskSettings
    removal: str
    windows: int
    fewest_units: int  # the smallest evidence allowed
    competes: bool = False  # with other labels, of which exactly one holds
    in_sentences: bool = False
    entity: Span | None = None
    context: str | None = None  # what an entity's rows lie within: its "sentence" or its "window"
    part: Sequence[Span] | None = None  # the stretches that they hold, where that is not all of the context
    likely: Keep = ()  # units on which it is known to pass, so that no search need go past them
    anchors: list[int] | None = None  # the positions that are read, where that is not the model's pooled one

    @abstractmethod
    def rows_for(self, keep: Keep) -> list[Row]:
        """The rows that show the model only these units."""

    def shown(self, keep: Keep) -> "tuple[Claim, Keep]":
        """The claim that is read for these units, and its own numbers for them."""
        return self, keep

    def blocks(self, units: Sequence[int], size: int) -> list[Sequence[int]]:
        """The units, weakest first, in the groups in which a search tries to drop them."""
        return [units[start : start + size] for start in range(0, len(units), size)]

    @abstractmethod
    def log_odds(self, logits: Sequence[Tensor], rows: Sequence[Row] | None = None) -> Tensor:
        """Differentiable, in operations that have a secant rule. `logits` has one entry per row."""

    def entropy(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Tensor:
        """Of the answers that compete with the claim; differentiable. Only a model that can be trained has it."""
        raise NotImplementedError

    @abstractmethod
    def logit(self, logits: Sequence[Tensor]) -> Tensor:
        """The claim's raw score, differentiable."""

    @abstractmethod
    def read(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Reading:
        """The answer, given the logits of the rows from `rows_for`."""

    def evidence_logits(self, head: Tensor) -> Tensor:
        """This claim's score for each position, from the evidence head's output for one row."""
        raise NotImplementedError

    @property
    def tagged(self) -> Span | None:
        """A tagger's entity, as `results.entity_of` gives it for a prediction."""
        return None if self.document.query else self.entity

    def anchors_in(self, row: Row) -> list[int] | None:
        return self.anchors

    @abstractmethod
    def cost(self, keep: Keep) -> float:
        """About how many tokens a reading takes."""

    @cached_property
    def everything(self) -> Keep:
        return tuple(range(len(self.units)))

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.rows))

    @cached_property
    def seed(self) -> int:
        """From the claim's content, so that batch size and process count change nothing."""
        content = repr((self.settings.seed, self.label, self.units, [row.key for row in self.rows]))
        return int.from_bytes(hashlib.blake2b(content.encode(), digest_size=4).digest())

    def without(self, units: Iterable[int]) -> Keep:
        removed = set(units)
        return tuple(index for index in self.everything if index not in removed)

    def text_of(self, keep: Keep) -> str:
        """The units joined by one space; all of them are the text as it was given."""
        text = self.document.text
        return text if len(keep) == len(self.units) else " ".join(text[slice(*self.units[index])] for index in keep)

    def tokens_in(self, row: Row) -> slice:
        first = row.first - self.rows[0].first
        return slice(first, first + len(row.offsets))

    def reference(self, degree: float = 1.0) -> list[Row]:
        """The rows with every removable token masked."""
        shares = (self.token_units >= 0) * degree
        return [row.masked(shares[self.tokens_in(row)]) for row in self.rows]

    def tokens_within(self, spans: Sequence[Span]) -> np.ndarray:
        """Whether each token is removable and overlaps one of the spans."""
        return overlaps(self.token_spans, spans) & (self.token_units >= 0)

    def per_token(self, per_position: Sequence[np.ndarray]) -> np.ndarray:
        """Scores for each row's positions, summed into scores for the text's removable tokens."""
        scores = np.zeros(len(self.token_spans))
        for row, values in zip(self.rows, per_position, strict=True):
            scores[self.tokens_in(row)] += values[row.body]
        return scores * (self.token_units >= 0)

    def per_unit(self, per_token: np.ndarray, mean: bool = False) -> np.ndarray:
        removable = self.token_units >= 0
        owners = self.token_units[removable]
        sums = np.bincount(owners, per_token[removable], len(self.units)).astype(float)
        return sums / np.bincount(owners, minlength=len(self.units)).clip(min=1) if mean else sums


class Task(ABC):
    kind: str  # "classifier", "nli", "tagger", "question" or "prompted"
    competing = True  # whether one label excludes the others
    rankings: ClassVar[Mapping[str, str]] = {}  # what it uses in place of a method's own ranking

    def __init__(self, config: Any, layout: Layout, settings: TaskSettings) -> None:
        self.layout = layout
        self.settings = settings
        self.names: list[str] = [config.id2label[index] for index in range(config.num_labels)]
        self.labels = self.names  # what a claim can say

    @abstractmethod
    def rows(self, document: Document) -> list[Row]:
        """What the model must read to predict."""

    @abstractmethod
    def claims(self, document: Document, rows: list[Row], logits: Sequence[Tensor]) -> list[Claim]: ...

    def narrows(self, document: Document) -> bool:
        return False

    def require_ready(self) -> None:  # noqa: B027
        """Refuse settings that a call may still complete, but with which no text can be read."""

    def _require_known(self, known: Sequence[str]) -> None:
        for label in self.settings.labels or ():
            if label not in known:
                raise ValueError(f"Unknown label {label!r} in `labels`. Valid labels: {', '.join(known)}.")

    def _refuse(self, reason: str, *options: str) -> None:
        for option in options:
            if getattr(self.settings, option) not in (
                getattr(TaskSettings, option),
                False if option == "multi_label" else None,
            ):
                raise ValueError(f"`{option}` does not apply: {reason}")


def log_odds_of(logits: Tensor, index: int) -> Tensor:
    return logits[index] - torch.logsumexp(torch.cat([logits[:index], logits[index + 1 :]]), 0)


def margin_of(logits: Tensor) -> float:
    """The smallest lead of a winner over its runner-up, along the last axis."""
    return float(-logits.topk(2).values.diff().max()) if logits.shape[-1] > 1 else np.inf

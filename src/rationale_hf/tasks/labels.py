"""Claims about a whole text: single-label, multi-label, one-logit and zero-shot."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor
from torch.distributions import Bernoulli, Categorical

from rationale_hf.tasks.claim import Claim, Keep, Reading, Task, TaskSettings, log_odds_of, margin_of
from rationale_hf.tasks.pooling import is_background, pool
from rationale_hf.text.document import Document
from rationale_hf.text.rows import Layout, Row, owners
from rationale_hf.text.units import Span

MAX_CANDIDATES = 500


class LabelTask(Task):
    """A text is laid out once per view: one for a classifier, one per hypothesis for zero-shot."""

    def __init__(self, config: Any, layout: Layout, settings: TaskSettings) -> None:
        super().__init__(config, layout, settings)
        if config.problem_type == "regression":
            raise ValueError("This is a regression head, which makes no claim to verify. Use a classifier.")
        self._refuse("this model labels whole texts, not entities.", "keep_entity")
        self._refuse("this model is a classifier, not a language model.", "prompt")
        self._head_competes = config.problem_type != "multi_label_classification" and config.num_labels > 1
        self.entailment = nli_column(self.names, "entail")
        self.kind = "classifier" if self.entailment is None else "nli"
        self.hypotheses = [settings.hypothesis_template.format(label) for label in settings.candidate_labels or ()]
        self.labels = list(settings.candidate_labels or self.names)
        self.competing = self._head_competes
        if self.hypotheses:
            if self.entailment is None:
                raise ValueError(f"`candidate_labels` needs an NLI model, with an entailment label; got {self.names}.")
            if len(self.labels) > MAX_CANDIDATES:
                raise ValueError(f"There are {len(self.labels):,} candidate labels and the limit is {MAX_CANDIDATES}.")
            self.competing = not settings.multi_label and len(self.labels) > 1
        elif self.competing:
            self._refuse("this head gives one label per text, and there are no `candidate_labels`.", "multi_label")
        self._backgrounds = list(map(is_background, self.names))
        detects = not self._head_competes or any(self._backgrounds)
        self.pooling = settings.pooling or ("logsumexp" if detects else "mean")
        self._require_known(self.labels)

    def winner(self, scores: Tensor) -> int | None:
        return int(scores.argmax())

    def rows(self, document: Document) -> list[Row]:
        if self.hypotheses and document.query:
            raise ValueError("`candidate_labels` take the place of the query. Give one or the other.")
        if self.entailment is not None and not self.hypotheses and not document.query:
            warnings.warn("This NLI model has nothing to judge. Give a query or `candidate_labels`.", stacklevel=2)
        return self.lay_out(document.text, document, range(len(self.hypotheses)))

    def lay_out(self, text: str, document: Document, views: Sequence[int]) -> list[Row]:
        queries = [self.hypotheses[view] for view in views] if self.hypotheses else [document.query]
        order, language = self.settings.query_first, self.settings.language
        return [row for query in queries for row in self.layout.windows(text, query, order, language)]

    def label_logits(self, views: Sequence[Sequence[Tensor]]) -> Tensor:
        """Each view's window logits to one logit per label (for zero-shot, per view)."""
        pooled = [pool(torch.stack(list(view)), self.pooling, self._backgrounds, self._head_competes) for view in views]
        if not self.hypotheses:
            return pooled[0]
        logits = torch.stack(pooled)
        if self.competing:
            return logits[:, self.entailment]
        return logits[:, self.entailment] - logits[:, -1 if self.entailment == 0 else 0]  # the stock pipeline's choice

    def distribution(self, logits: Sequence[Tensor]) -> list[float]:
        """The probability of each label, from the windows of one text."""
        return self.label_logits([logits]).softmax(0).tolist()

    def claims(self, document: Document, rows: list[Row], logits: Sequence[Tensor]) -> list[Claim]:
        views = _views(rows)
        scores = self.label_logits([logits[view] for view in views])
        if self.settings.labels:
            chosen = [self.labels.index(label) for label in self.settings.labels]
        elif self.competing:
            chosen = [int(scores.argmax())]
        else:
            over = (scores.sigmoid() > self.settings.threshold).tolist()
            chosen = [index for index in scores.argsort(descending=True, stable=True).tolist() if over[index]]
        units = document.units(self.settings.unit, self.settings.language)
        return [LabelClaim(self, document, rows, units, index) for index in chosen]


class LabelClaim(Claim):
    removal = "delete"
    fewest_units = 1

    def __init__(self, task: LabelTask, document: Document, rows: list[Row], units: list[Span], index: int) -> None:
        self.task, self.settings, self.document, self.units = task, task.settings, document, units
        self.label = task.labels[index]
        self.competes = task.competing
        self.in_sentences = task.settings.unit != "word"
        own_view = bool(task.hypotheses) and not task.competing
        self.rows = rows = rows[_views(rows)[index]] if own_view else rows
        self._hypotheses = [index] if own_view else range(len(task.hypotheses))
        self._index = 0 if own_view else index
        self._column = task.entailment if task.hypotheses else index
        views = _views(rows)
        self.windows = max(view.stop - view.start for view in views)
        self.token_spans = np.concatenate([row.offsets for row in rows[views[0]]])
        self.token_units = owners(self.token_spans, units)

    def rows_for(self, keep: Keep) -> list[Row]:
        if len(keep) == len(self.units):
            return self.rows
        return self.task.lay_out(self.text_of(keep), self.document, self._hypotheses)

    def log_odds(self, logits: Sequence[Tensor], rows: Sequence[Row] | None = None) -> Tensor:
        return self._log_odds(self.label_logits(logits, rows or self.rows))

    def entropy(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Tensor:
        scores = self.label_logits(logits, rows)
        if self.task.competing:
            return Categorical(logits=scores).entropy()
        return Bernoulli(logits=scores[self._index]).entropy()

    def logit(self, logits: Sequence[Tensor]) -> Tensor:
        return self.label_logits(logits, self.rows)[self._index]

    def read(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Reading:
        scores = self.label_logits(logits, rows)
        log_odds = self._log_odds(scores)
        if self.task.competing:
            distribution = scores.softmax(0).numpy()
            winner = self.task.winner(scores)
            probability = 0.0 if winner is None else float(distribution[self._index])
            return Reading(probability, float(log_odds), winner == self._index, distribution, margin_of(scores))
        probability = float(log_odds.sigmoid())
        holds = probability > self.settings.threshold
        margin = float(abs(log_odds - logit(self.settings.threshold)))
        return Reading(probability, float(log_odds), holds, np.array([probability, 1 - probability]), margin)

    def label_logits(self, logits: Sequence[Tensor], rows: Sequence[Row]) -> Tensor:
        return self.task.label_logits([logits[view] for view in _views(rows)])

    def evidence_logits(self, head: Tensor) -> Tensor:
        return head[:, self._column]

    def cost(self, keep: Keep) -> float:
        return self.size * float(self._shares[list(keep)].sum()) + 1

    @cached_property
    def _shares(self) -> np.ndarray:
        return np.array([end - start for start, end in self.units]) / len(self.document.text)

    def _log_odds(self, scores: Tensor) -> Tensor:
        return log_odds_of(scores, self._index) if self.task.competing else scores[self._index]


def nli_column(names: Sequence[str], stem: str) -> int | None:
    """Checkpoints differ in the order, the case and the endings of their NLI labels."""
    return next((index for index, name in enumerate(names) if name.lower().startswith(stem)), None)


def _views(rows: Sequence[Row]) -> list[slice]:
    starts = [index for index, row in enumerate(rows) if row.first == 0]
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(rows)], strict=True)]

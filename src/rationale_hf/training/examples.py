"""Turn training rows into token rows and gold claims, with the layout that explaining uses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rationale_hf.data.labels import label_key
from rationale_hf.data.rows import evidence_for, spans_of
from rationale_hf.tasks import Claim, Keep, Task
from rationale_hf.tasks.entities import EntityClaim, EntityTask, Tagged, once_each
from rationale_hf.tasks.labels import LabelClaim, LabelTask
from rationale_hf.text.document import Document, to_document
from rationale_hf.text.rows import Row, overlaps
from rationale_hf.text.units import Span


@dataclass(eq=False)
class Target:
    """A gold label or entity, and its evidence where that is annotated."""

    claim: Claim
    evidence: list[Span] | None

    @property
    def tokens(self) -> np.ndarray:
        return self.claim.tokens_within(self.evidence or ())

    @property
    def units(self) -> Keep:
        return tuple(np.flatnonzero(overlaps(self.claim.units, self.evidence or ())).tolist())


class LabelExample:
    def __init__(self, task: LabelTask, document: Document, source: dict[str, Any]) -> None:
        self._task = task
        self.rows = task.lay_out(document.text, document, ())
        names = source["label"] if isinstance(source["label"], list) else [source["label"]]
        self._gold = [task.labels.index(name) for name in names]
        units = document.units(task.settings.unit, task.settings.language)
        self.targets = [
            Target(LabelClaim(task, document, self.rows, units, index), spans_of(evidence_for(source, name)))
            for index, name in zip(self._gold, names, strict=True)
            if units
        ]

    def outputs(self, logits: list[Tensor]) -> tuple[Tensor, Tensor]:
        """The pooled logits and their labels."""
        scores = self._task.label_logits([logits])
        if self._task.competing:
            return scores, scores.new_full((), self._gold[0], dtype=torch.long)  # a copy would wait for a GPU
        labels = torch.zeros_like(scores)
        labels[self._gold] = 1
        return scores, labels

    def loss(self, logits: list[Tensor], smoothing: float = 0.0) -> Tensor:
        if self._task.competing:
            return functional.cross_entropy(*self.outputs(logits), label_smoothing=smoothing)
        return functional.binary_cross_entropy_with_logits(*self.outputs(logits))


class EntityExample:
    def __init__(self, task: EntityTask, document: Document, source: dict[str, Any]) -> None:
        self.rows = task.rows(document)
        self._words = [task.words(document, row) for row in self.rows]
        self._tags: list[np.ndarray] = []
        evidence: dict[int, list[Span] | None] = {}
        mentions = []
        for row, words in zip(self.rows, self._words, strict=True):
            tags = np.array(task.scheme.encode(None, len(words.spans)), dtype=np.int64)
            taken = np.zeros(len(tags), dtype=bool)
            # Tags cannot nest: the longest of overlapping entities stays.
            for entity in sorted(source["entities"], key=lambda entity: entity["start"] - entity["end"]):
                covered = np.flatnonzero(overlaps(words.spans, [(entity["start"], entity["end"])]))
                if len(covered) and not taken[covered].any():
                    tags[covered], taken[covered] = task.scheme.encode(entity["label"], len(covered)), True
                    mentions.append(Tagged(row, words, int(covered[0]), tags[covered].tolist(), entity["label"]))
                    evidence[id(mentions[-1])] = spans_of(entity["evidence"])
            self._tags.append(tags)
        claims = [
            (EntityClaim(task, document, m, len(self.rows)), evidence[id(m)]) for m in once_each(mentions, self.rows)
        ]
        self.targets = [Target(claim, spans) for claim, spans in claims if claim.units]

    def outputs(self, logits: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each word's logits and tag, window after window."""
        parts = [scores[row.start + w.firsts] for scores, row, w in zip(logits, self.rows, self._words, strict=True)]
        return torch.cat(parts), torch.from_numpy(np.concatenate(self._tags)).to(logits[0].device)

    def loss(self, logits: list[Tensor], smoothing: float = 0.0) -> Tensor:
        scores, tags = self.outputs(logits)
        return functional.cross_entropy(scores, tags, reduction="sum", label_smoothing=smoothing) / max(len(tags), 1)


Example = LabelExample | EntityExample


def to_example(task: Task, source: dict[str, Any]) -> Example:
    if isinstance(task, EntityTask):
        return EntityExample(task, to_document(source), source)
    assert isinstance(task, LabelTask)
    return LabelExample(task, to_document(source), source)


def check_labels(task: Task, source: dict[str, Any]) -> dict[str, Any]:
    """The row, with labels that the model knows. A bare number stands for the model's label at that index."""
    if isinstance(task, EntityTask):
        if source.get("entities") is None:
            raise ValueError("A token classifier trains on `entities`, and this row has none (use [] for no entity).")
        for entity in source["entities"]:
            task.scheme.encode(entity["label"])
        return source
    assert isinstance(task, LabelTask)
    label = source.get("label")
    if label is None:
        raise ValueError("The row has no `label`.")
    if task.competing and isinstance(label, list):
        raise ValueError("The label is a list, but the model gives one label. Load it with `dataset=` to fit the rows.")
    if len(task.labels) == 1 and isinstance(label, str) and label_key(label) in ("0", "1", "false", "true"):
        return source | {"label": task.labels if label_key(label) in ("1", "true") else []}
    known = {str(index): name for index, name in enumerate(task.labels)} | {name: name for name in task.labels}
    for name in label if isinstance(label, list) else [label]:
        if name not in known and label_key(name) not in known:
            raise ValueError(f"The model has no label {name!r}; it has {task.labels[:20]}. Load it with `dataset=`.")
    names = [known.get(name) or known[label_key(name)] for name in (label if isinstance(label, list) else [label])]
    return source | {"label": names if isinstance(label, list) else names[0]}


def has_evidence(source: dict[str, Any]) -> bool:
    return bool(source.get("evidence")) or any(entity["evidence"] for entity in source.get("entities") or ())


def without_evidence(source: dict[str, Any]) -> dict[str, Any]:
    entities = {"entities": [e | {"evidence": None} for e in source["entities"]]} if source.get("entities") else {}
    return source | entities | {"evidence": None}


def token_rows(examples: list[Example]) -> list[Row]:
    return [row for example in examples for row in example.rows]

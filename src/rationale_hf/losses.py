"""Training losses for `RationaleTrainer`. Each is added to the task's loss with its weight and logged by its name.

A loss gives one term per gold label or entity. Terms are averaged within a row and then over all of the batch's rows,
where a row without a term counts as zero. So accumulation and process count do not change the update.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from rationale_hf.selection.case import share_of
from rationale_hf.tasks import Claim
from rationale_hf.tasks.labels import LabelClaim
from rationale_hf.text.textrank import textrank
from rationale_hf.training.examples import Example, LabelExample
from rationale_hf.training.step import Step

__all__ = ["Attention", "Comprehensiveness", "Entropy", "Plausibility", "Salience", "Sufficiency", "Swap"]

Terms = Iterator[tuple[Claim, Tensor]]

_TINY = 1e-30


@dataclass(frozen=True)
class Loss(ABC):
    name: ClassVar[str]
    needs_attention: ClassVar[bool] = False
    needs_evidence: ClassVar[bool] = False

    weight: float = 1.0

    def fitted(self, annotated: Iterator[Example]) -> "Loss":
        """This loss with whatever it takes from the training rows that have evidence."""
        return self

    @abstractmethod
    def terms(self, step: Step) -> Terms: ...


@dataclass(frozen=True)
class Attention(Loss):
    """-log of the last layer's attention that falls on the evidence (Tang et al., section 3.3). Needs `evidence`."""

    name = "attention"
    needs_attention = needs_evidence = True

    def terms(self, step: Step) -> Terms:
        for target in step.targets:
            claim, marked = target.claim, target.tokens
            masses = [
                step.attention(claim, row)[row.body][torch.from_numpy(marked[claim.tokens_in(row)])].sum()
                for row in claim.rows
                if marked[claim.tokens_in(row)].any()
            ]
            if masses:
                yield claim, -(torch.stack(masses).mean() + _TINY).log()


@dataclass(frozen=True)
class Entropy(Loss):
    """Minus the answer's entropy on the text without its evidence (Tang et al., section 3.3). Needs `evidence`."""

    name = "entropy"
    needs_evidence = True

    weight: float = 0.1

    def terms(self, step: Step) -> Terms:
        requests = [(target.claim, target.claim.without(target.units)) for target in step.targets if target.units]
        for (claim, _), reading in zip(requests, step.read(requests), strict=True):
            yield claim, -claim.entropy(*reading)


@dataclass(frozen=True)
class Swap(Loss):
    """Move the evidence into the rest of a row with another label, and ask for the same answer. Needs `evidence`.

    The term is the label's cross-entropy there, plus the change in its log-odds. A shortcut in that rest points the
    wrong way, so no layer can gain by reading it. Cross-entropy alone is outvoted by the rows without evidence.
    Where all annotated rows have one label, the evidence is read alone.
    """

    name = "swap"
    needs_evidence = True

    weight: float = 5.0
    # For each set of labels, its annotated rows without their evidence: what stood before it, and what after.
    _rests: dict[frozenset[str], list[tuple[str, str]]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def fitted(self, annotated: Iterator[Example]) -> "Loss":
        fitted = replace(self)
        for example in annotated:
            if not isinstance(example, LabelExample):
                raise ValueError("The swap loss moves sentences between texts, so it does not apply to entities.")
            if marked := {unit for target in example.targets for unit in target.units}:
                claim, first = example.targets[0].claim, min(marked)
                rest = claim.without(marked)
                parts = (claim.text_of(tuple(u for u in rest if (u < first) == before)) for before in (True, False))
                labels = frozenset(target.claim.label for target in example.targets)
                fitted._rests.setdefault(labels, []).append((next(parts), next(parts)))
        return fitted

    def terms(self, step: Step) -> Terms:
        swapped = []
        for target in (target for target in step.targets if target.units):
            claim = target.claim
            assert isinstance(claim, LabelClaim)
            draw = random.Random(f"{claim.seed} {step.number}")
            others = [rests for labels, rests in self._rests.items() if claim.label not in labels] or [[("", "")]]
            before, after = draw.choice(draw.choice(others))
            text = " ".join(filter(None, (before, claim.text_of(target.units), after)))
            swapped.append((claim, claim.task.lay_out(text, claim.document, ())))
        step.logits([row for _, rows in swapped for row in rows])
        for claim, rows in swapped:
            moved, whole = (claim.log_odds(step.logits(read), read) for read in (rows, claim.rows))
            yield claim, functional.softplus(-moved) + (moved - whole).abs()


@dataclass(frozen=True)
class Salience(Loss):
    """KL(attention ‖ softmax of TextRank scores), or SaLoss (Chrysostomou and Aletras, 2021). Needs no evidence."""

    name = "salience"
    needs_attention = True

    weight: float = 1e-3

    def terms(self, step: Step) -> Terms:
        for target in step.targets:
            divergences = []
            for row in target.claim.rows:
                attention, scores = step.attention(target.claim, row), torch.zeros(len(row))
                scores[row.body] = torch.from_numpy(textrank(row.ids[row.body]))
                divergences.append(
                    (attention * ((attention + _TINY).log() - scores.log_softmax(0).to(attention))).sum()
                )
            yield target.claim, torch.stack(divergences).mean()


@dataclass(frozen=True)
class _Margin(Loss):
    """UNIREX's margins (Chan et al., 2022), averaged over the top `fractions` of the units as `method` ranks them."""

    removes: ClassVar[bool]

    weight: float = 0.5
    margin: float = 1.0
    method: str = "deeplift"
    fractions: Sequence[float] = (0.01, 0.05, 0.1, 0.2, 0.5)

    def terms(self, step: Step) -> Terms:
        cases = step.cases(self.method)
        tops = [(c.claim, c.top(share_of(len(c.order), fraction))) for c in cases for fraction in self.fractions]
        readings = iter(step.read([(claim, claim.without(top) if self.removes else top) for claim, top in tops]))
        for claim in (case.claim for case in cases):
            whole = functional.softplus(-claim.log_odds(step.logits(claim.rows)))  # the gold label's cross-entropy
            reduced = functional.softplus(-torch.stack([claim.log_odds(*next(readings)) for _ in self.fractions]))
            yield claim, ((whole - reduced if self.removes else reduced - whole) + self.margin).relu().mean()


@dataclass(frozen=True)
class Comprehensiveness(_Margin):
    """max(0, CE(text) - CE(text without its top units) + margin). Needs no evidence."""

    name = "comprehensiveness"
    removes = True


@dataclass(frozen=True)
class Sufficiency(_Margin):
    """max(0, CE(top units alone) - CE(text) + margin). Needs no evidence."""

    name = "sufficiency"
    removes = False

    margin: float = 0.1


@dataclass(frozen=True)
class Plausibility(Loss):
    """Binary cross-entropy of the evidence head's token scores. The trainer adds the head if there is none.

    `source` is "gold" (the rows' `evidence`) or "verified" (the model's own minimal evidence, for the labels that it
    gets right). By default it is "gold" if any training row has evidence.
    """

    name = "plausibility"

    weight: float = 0.5
    source: str | None = None
    positive_weight: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.source not in (None, "gold", "verified"):
            raise ValueError(f"Unknown source {self.source!r}. Valid values: gold, verified.")

    def fitted(self, annotated: Iterator[Example]) -> "Loss":
        if self.source == "verified":
            return self
        targets = (target for example in annotated for target in example.targets if target.evidence is not None)
        counts = [(int(target.tokens.sum()), int((target.claim.token_units >= 0).sum())) for target in targets]
        positive, total = sum(count for count, _ in counts), sum(count for _, count in counts)
        if not positive and self.source == "gold":
            raise ValueError("The plausibility loss has source='gold', but no training row has evidence.")
        if not positive:
            return replace(self, source="verified")
        return replace(self, source="gold", positive_weight=self.positive_weight or _odds(positive, total))

    def terms(self, step: Step) -> Terms:
        for target in step.targets if self.source == "gold" else step.own_evidence("deeplift"):
            removable = target.claim.token_units >= 0
            if target.evidence is not None and removable.any():
                scores, marked = (
                    step.evidence_logits(target.claim)[torch.from_numpy(removable)],
                    target.tokens[removable],
                )
                weight = scores.new_tensor(self.positive_weight or _odds(int(marked.sum()), len(marked)))
                labels = torch.from_numpy(marked).to(scores)
                yield target.claim, functional.binary_cross_entropy_with_logits(scores, labels, pos_weight=weight)


def _odds(positive: int, total: int) -> float:
    return (total - positive) / positive if 0 < positive < total else 1.0


BY_NAME: dict[str, type[Loss]] = {
    loss.name: loss for loss in (Attention, Entropy, Salience, Comprehensiveness, Sufficiency, Plausibility, Swap)
}

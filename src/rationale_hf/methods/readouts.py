"""Methods that read scores off the prediction's forward pass, or need no model at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.probe import Probe
from rationale_hf.probe.inspection import attention
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row
from rationale_hf.text.textrank import textrank


@dataclass(frozen=True)
class Attention(Method):
    """The last layer's attention from the position that the classifier reads, averaged over heads."""

    name = "attention"
    needs_weights = True

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        return [
            Attribution.of_tokens(claim, claim.per_token(weights) / len(weights))
            for claim, weights in zip(claims, attention(probe, claims), strict=True)
        ]


@dataclass(frozen=True)
class Learned(Method):
    """The evidence head's probability that each token is evidence; a unit has its tokens' mean."""

    name = "learned"
    needs_weights = forward_only = True

    def prepare(self, probe: Probe, rows: Sequence[Row]) -> None:
        probe.evidence(rows)

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        attributions = []
        for claim in claims:
            scores = [claim.evidence_logits(head).sigmoid().numpy() for head in probe.evidence(claim.rows)]
            views = sum(len(row.offsets) for row in claim.rows) / max(len(claim.token_spans), 1)
            attributions.append(Attribution.of_tokens(claim, claim.per_token(scores) / max(views, 1), mean=True))
        return attributions


@dataclass(frozen=True)
class TextRank(Method):
    """How central each token is in the text (Mihalcea and Tarau, 2004). It looks at neither model nor claim."""

    name = "textrank"
    ranking = "mean-absolute"

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        attributions = []
        for claim in claims:
            ids = np.zeros(len(claim.token_spans), dtype=np.int64)
            for row in claim.rows:
                ids[claim.tokens_in(row)] = row.ids[row.body]
            attributions.append(Attribution.of_tokens(claim, textrank(ids)))
        return attributions


@dataclass(frozen=True)
class Random(Method):
    """A uniform draw per unit: the baseline that every method must beat."""

    name = "random"

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        return [Attribution(np.random.default_rng(claim.seed).random(len(claim.units))) for claim in claims]

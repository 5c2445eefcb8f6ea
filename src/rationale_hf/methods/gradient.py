"""Methods that use the ordinary gradient g of the claim's log-odds at the word embeddings e."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.probe import Job, Probe, gradients
from rationale_hf.tasks import Claim


def summed(claims: Sequence[Claim], jobs: Iterable[Job]) -> list[Attribution]:
    """Each claim's weighted sum over its finished jobs."""
    totals = {id(claim): np.zeros(len(claim.token_spans)) for claim in claims}
    for job in jobs:
        totals[id(job.claim)] += job.weight * job.claim.per_token(job.per_position)
    return [Attribution.of_tokens(claim, totals[id(claim)]) for claim in claims]


@dataclass(frozen=True)
class Gradient(Method):
    """The length of g (Simonyan et al., 2014). It has no sign."""

    name = "gradient"
    needs_weights = True
    ranking = "mean-absolute"

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        return summed(claims, gradients(probe, (Job(claim, claim.rows) for claim in claims), "norm"))


@dataclass(frozen=True)
class GradientXInput(Method):
    """g·e."""

    name = "gradient-x-input"
    needs_weights = True

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        return summed(claims, gradients(probe, (Job(claim, claim.rows) for claim in claims), "input"))


@dataclass(frozen=True)
class IntegratedGradients(Method):
    """(e - mask)·(the mean of g on the line between them), by Gauss-Legendre quadrature (Sundararajan et al., 2017)."""

    name = "integrated-gradients"
    needs_weights = True

    steps: int = 50

    def __post_init__(self) -> None:
        self._require_counts("steps")

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        points, weights = np.polynomial.legendre.leggauss(self.steps)
        jobs = (
            Job(claim, claim.reference((1 + point) / 2), weight=weight / 2)
            for claim in claims
            for point, weight in zip(points, weights, strict=True)
        )
        return summed(claims, gradients(probe, jobs, "difference"))


@dataclass(frozen=True)
class SmoothGrad(Method):
    """The length of the mean of g over noisy copies (Smilkov et al., 2017). `noise` is a share of e's range."""

    name = "smoothgrad"
    needs_weights = True
    ranking = "mean-absolute"

    samples: int = 50
    noise: float = 0.1

    def __post_init__(self) -> None:
        self._require_counts("samples")
        if not self.noise >= 0:
            raise ValueError(f"SmoothGrad's `noise` must be 0 or more; got {self.noise!r}.")

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        jobs = (
            Job(claim, [replace(row, noise=(claim.seed + (sample << 32), self.noise)) for row in claim.rows])
            for claim in claims
            for sample in range(self.samples)
        )
        finished = gradients(probe, jobs, "vector")
        attributions = []
        for claim in claims:
            totals = next(finished).per_position
            for _ in range(self.samples - 1):
                totals = [total + more for total, more in zip(totals, next(finished).per_position, strict=True)]
            lengths = [np.linalg.norm(total, axis=-1) / self.samples for total in totals]
            attributions.append(Attribution.of_tokens(claim, claim.per_token(lengths)))
        return attributions

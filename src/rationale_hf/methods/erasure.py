"""Methods that remove units, in the way that verification does, and watch the answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.probe import Probe
from rationale_hf.probe.inspection import representations
from rationale_hf.tasks import Claim

_SMALLEST_LOSS = 1e-6  # the relative score divides by a loss that vanishes as the probability nears 1


@dataclass(frozen=True)
class Occlusion(Method):
    """Score each unit by how far the claim's log-odds fall without it (Li et al., 2016).

    `width` removes every run of that many units and averages over the runs that cover a unit (Poerner et al., 2018).
    `relative` gives Li et al.'s score: the rise in negative log-likelihood, divided by its value on the whole text.
    """

    name = "occlusion"

    width: int = 1
    relative: bool = False

    def __post_init__(self) -> None:
        self._require_counts("width")

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        wholes = probe.read((claim, claim.everything) for claim in claims)
        readings = iter(probe.read((claim, claim.without(run)) for claim in claims for run in self._runs(claim)))
        attributions = []
        for claim, whole in zip(claims, wholes, strict=True):
            scores = np.zeros(len(claim.units))
            for run in self._runs(claim):
                scores[run] += self._drop(whole.log_odds, next(readings).log_odds) / self.width
            attributions.append(Attribution(scores))
        return attributions

    def _runs(self, claim: Claim) -> list[range]:
        """Runs hang over the ends, so that each unit is covered `width` times."""
        count = len(claim.units)
        return [range(max(start, 0), min(start + self.width, count)) for start in range(1 - self.width, count)]

    def _drop(self, whole: float, erased: float) -> float:
        if not self.relative:
            return whole - erased
        before, after = np.logaddexp(0, [-whole, -erased])
        return (after - before) / max(before, _SMALLEST_LOSS)


@dataclass(frozen=True)
class Omission(Method):
    """1 - cosine between the final representations with and without the unit (Kádár et al., 2017). It has no sign."""

    name = "omission"
    needs_weights = True

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        wholes = representations(probe, ((claim, claim.everything) for claim in claims))
        states = iter(representations(probe, ((c, c.without([unit])) for c in claims for unit in c.everything)))
        return [
            Attribution(np.array([1 - _cosine(whole, next(states)) for _ in claim.units]))
            for claim, whole in zip(claims, wholes, strict=True)
        ]


@dataclass(frozen=True)
class Limsse(Method):
    """A sparse linear fit to the claim's log-odds on short runs of units, each read alone (Poerner et al., 2018)."""

    name = "limsse"

    samples: int = 3000
    longest: int = 6
    penalty: float = 1e-3

    def __post_init__(self) -> None:
        self._require_counts("samples", "longest")

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        from scipy.sparse import lil_matrix
        from sklearn.linear_model import Lasso

        runs = [self._runs(claim) for claim in claims]
        readings = iter(
            probe.read((claim, run) for claim, claim_runs in zip(claims, runs, strict=True) for run in claim_runs)
        )
        attributions = []
        for claim, claim_runs in zip(claims, runs, strict=True):
            coverage = lil_matrix((len(claim_runs), len(claim.units)))
            for index, run in enumerate(claim_runs):
                coverage[index, list(run)] = 1
            targets = [next(readings).log_odds for _ in claim_runs]
            model = Lasso(self.penalty, fit_intercept=False, max_iter=10_000)
            attributions.append(Attribution(model.fit(coverage.tocsc(), targets).coef_))
        return attributions

    def _runs(self, claim: Claim) -> list[tuple[int, ...]]:
        count = len(claim.units)
        runs = [tuple(range(a, b)) for a in range(count) for b in range(a + 1, min(a + self.longest, count) + 1)]
        return [runs[index] for index in np.random.default_rng(claim.seed).permutation(len(runs))[: self.samples]]


def _cosine(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a.astype(float), b.astype(float)
    return float(a @ b / max(float(np.linalg.norm(a) * np.linalg.norm(b)), 1e-12))

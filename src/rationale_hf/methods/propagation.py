"""Methods that give the model's operations other backward rules."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.methods.gradient import IntegratedGradients, summed
from rationale_hf.probe import Job, Probe, gradients
from rationale_hf.probe.tape import DivergedError
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row

# In log-odds: a fixed part, for claims that hardly depend on the text; a share of the change; and a share of the
# scores' total size, with which rounding grows even where they cancel.
_TOLERANCES = {torch.bfloat16: (0.15, 0.05, 0.05), torch.float16: (0.05, 0.03, 0.0)}
_FULL_PRECISION = (2e-3, 5e-3, 0.0)
_ROUGH = (5e-3, 0.02)  # between this and the tolerance, the scores are kept, with a warning


@dataclass(frozen=True)
class DeepLift(Method):
    """Each token's share of the change in log-odds from the masked text (Shrikumar et al., 2017), by exact secants.

    Where the shares do not add up to that change, some operation has no rule, and integrated gradients stands in.
    """

    name = "deeplift"
    needs_weights = True
    ranking = "strongest"

    def prepare(self, probe: Probe, rows: Sequence[Row]) -> None:
        probe.record(rows)

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        jobs = [Job(claim, claim.rows, claim.reference()) for claim in claims]
        try:
            attributions = summed(claims, gradients(probe, jobs, "difference", "secant"))
        except DivergedError:
            return self._stand_in(probe, claims)
        absolute, relative, rounding = _TOLERANCES.get(probe.runner.model.dtype, _FULL_PRECISION)
        failed = [
            index
            for index, (job, attribution) in enumerate(zip(jobs, attributions, strict=True))
            if not abs(attribution.units.sum() - job.change)
            <= absolute + relative * abs(job.change) + rounding * abs(job.claim.per_token(job.per_position)).sum()
        ]
        errors = (
            abs(a.units.sum() - job.change) - _ROUGH[1] * abs(job.change)
            for job, a in zip(jobs, attributions, strict=True)
        )
        if any(error > _ROUGH[0] for index, error in enumerate(errors) if index not in failed):
            warnings.warn(
                f"In {probe.runner.model.dtype}, some of DeepLIFT's scores miss their sum by over {_ROUGH[1]:.0%}. "
                "The evidence is still verified. For exact scores, run the model in float32.",
                stacklevel=2,
            )
        if failed:
            for index, attribution in zip(failed, self._stand_in(probe, [claims[i] for i in failed]), strict=True):
                attributions[index] = attribution
        return attributions

    def _stand_in(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        model = probe.runner.model
        cause = "an operation has no rule" + (f", or {model.dtype} is too coarse" if model.dtype in _TOLERANCES else "")
        warnings.warn(
            f"DeepLIFT's scores do not add up on {type(model).__name__}: {cause}. Using integrated gradients instead.",
            stacklevel=2,
        )
        method = IntegratedGradients()
        return [replace(attribution, method=method.name) for attribution in method.attribute(probe, claims)]


@dataclass(frozen=True)
class Lrp(Method):
    """Layer-wise relevance propagation, by the `attnlrp` or the `conservative` rules.

    Its authors state that LRP is patented, and free only for personal and scientific use.
    """

    name = "lrp"
    needs_weights = True

    rules: str = "attnlrp"

    def __post_init__(self) -> None:
        if self.rules not in ("attnlrp", "conservative"):
            raise ValueError(f"Unknown rules {self.rules!r}. Valid values: attnlrp, conservative.")

    def prepare(self, probe: Probe, rows: Sequence[Row]) -> None:
        probe.record(rows)

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        jobs = [Job(claim, claim.rows) for claim in claims]
        return summed(claims, gradients(probe, jobs, "input", "attnlrp" if self.rules == "attnlrp" else "conservative"))

"""A model's answers in full precision and in the quickest one, each with a memory of its own."""

from dataclasses import dataclass

from rationale_hf.probe.core import Probe
from rationale_hf.probe.fast import ARITHMETICS, fastest
from rationale_hf.probe.scorer import Scorer


@dataclass(frozen=True)
class Probes:
    exact: Probe
    quick: Probe  # the same one, unless a quicker arithmetic is in use

    @classmethod
    def of(cls, runner: Scorer, batch_size: int | None, fast: bool) -> "Probes":
        exact, quick = Probe(runner, batch_size), fastest(runner) if fast else runner
        return cls(exact, exact if quick is runner else Probe(quick, batch_size))

    @property
    def rounds(self) -> bool:
        return self.quick is not self.exact

    @property
    def tokens(self) -> int:
        return self.exact.tokens + self.quick.tokens * self.rounds

    def predicting(self, forward_only: bool) -> Probe:
        """The prediction's pass also serves the method, so it must be one that the method can use."""
        suits = forward_only or (self.rounds and ARITHMETICS[self.quick.local.precision].differentiates)
        return self.quick if suits else self.exact

    def in_full(self) -> "Probes":
        return Probes(self.exact, self.exact)

    def afresh(self, remembering: bool) -> "Probes":
        exact, quick = (p.copy() if remembering else Probe(p.runner, p.batch_size) for p in (self.exact, self.quick))
        return Probes(exact, quick if self.rounds else exact)

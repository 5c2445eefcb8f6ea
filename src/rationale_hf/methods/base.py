"""What a method is, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rationale_hf.probe import Probe
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row


@dataclass(frozen=True)
class Attribution:
    """Signed scores for one claim; positive supports it."""

    units: np.ndarray
    tokens: np.ndarray | None = None
    method: str | None = None  # set when another method had to stand in

    @classmethod
    def of_tokens(cls, claim: Claim, tokens: np.ndarray, mean: bool = False) -> "Attribution":
        return cls(claim.per_unit(tokens, mean), tokens)


class Method(ABC):
    name: ClassVar[str]
    ranking: ClassVar[str] = "sum"  # used unless the `ranking` option says otherwise
    needs_weights: ClassVar[bool] = False  # true if it looks inside the model, which a server does not allow

    @property
    def forward_only(self) -> bool:
        return not self.needs_weights

    def prepare(self, probe: Probe, rows: Sequence[Row]) -> None:  # noqa: B027
        """Run the prediction's forward pass in a form that `attribute` can reuse."""

    @abstractmethod
    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]: ...

    def _require_counts(self, *settings: str) -> None:
        for setting in settings:
            value = getattr(self, setting)
            if isinstance(value, bool) or not isinstance(value, int) or value < 1:
                raise ValueError(f"{type(self).__name__}'s `{setting}` must be a whole number from 1; got {value!r}.")

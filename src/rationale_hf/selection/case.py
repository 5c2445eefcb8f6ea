"""One claim on its way through ranking and selection."""

import math
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rationale_hf.methods.base import Attribution
from rationale_hf.tasks import Claim, Keep, Reading

Result = TypeVar("Result")
# A search yields the subsets that it wants read and is sent the readings, so that many searches can share batches.
Search = Generator[list[Keep], list[Reading], Result]

# A search may read this many times the claim's own tokens, plus an allowance that lets short texts finish.
_BUDGET = 32, 20_000
_BRIEF_BUDGET = 8, 2_000


@dataclass(frozen=True)
class Supplied:
    """Evidence that came with the text."""

    units: Keep
    found: bool  # whether any of it is in the text
    unplaced: list[str]


@dataclass
class Case:
    claim: Claim
    attribution: Attribution
    whole: Reading
    alpha: float
    k: int | None = None
    fraction: float | None = None
    chosen: Keep | None = None  # evidence that was selected before the prediction, as in FRESH
    shortlist: Keep | None = None  # the units that the model read, where that was not all of them
    given: Supplied | None = None
    predicted: Reading | None = None  # on the whole text, where the claim is about a part of it
    brief: bool = False  # one of a page's many entities, whose search reads excerpts and has the smaller budget
    spent: float = 0.0

    def __post_init__(self) -> None:
        self.rank_by(self.attribution.units)

    def rank_by(self, scores: np.ndarray) -> None:
        self.scores = scores
        self.order: list[int] = np.argsort(-scores, kind="stable").tolist()

    @property
    def score(self) -> float:
        return (self.predicted or self.whole).probability

    def passes(self, reading: Reading) -> bool:
        return reading.keeps(self.alpha * self.score)

    def top(self, count: int) -> Keep:
        return as_keep(self.order[:count])

    def size(self, default: int) -> int:
        """How many units a fixed-size selector takes."""
        count = len(self.claim.units)
        return min(count, self.k or (share_of(count, self.fraction) if self.fraction else default))

    def ask(self, keeps: list[Keep]) -> Search[list[Reading]]:
        self.spent += sum(map(self.claim.cost, keeps))
        return (yield keeps)

    def within(self, share: float = 1.0) -> bool:
        """Whether less than this share of the search's budget is spent."""
        texts, allowance = _BRIEF_BUDGET if self.brief else _BUDGET
        return self.spent < share * (texts * self.claim.size + allowance)


def as_keep(units: Iterable[int]) -> Keep:
    return tuple(sorted(units))


def share_of(count: int, fraction: float) -> int:
    """Rounded up, as FRESH does; rounding first keeps 0.1 * 30 from becoming 4."""
    return math.ceil(round(count * fraction, 9))

"""Which answers a reviewer is shown, and in which order."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rationale_hf.results.doubts import kind_of
from rationale_hf.review.ledger import OPEN, Ledger
from rationale_hf.review.spot_check import SpotCheck

ANY_DOUBT, NO_DOUBT = "any doubt", "no doubt"
MINE, SPOT_CHECK, DIFFERENCES = "not reviewed by me", "spot check", "reviewers differ"


@dataclass(frozen=True)
class Filters:
    """An empty one lets everything through. `answer` is the model's, so that it tells nothing of other reviewers."""

    finding: str = ""
    answer: str = ""
    doubt: str = ""
    state: str = MINE
    search: str = ""


class Queue:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._results, self._spot_check = ledger, ledger.results, SpotCheck(ledger)
        self._kinds = [{kind_of(doubt) for doubt in doubts} for doubts in ledger.results.doubt_sets]
        self.doubted = np.array(list(map(bool, self._kinds)))[ledger.results.doubts]
        self.order = np.lexsort((ledger.results.score, ~self.doubted))  # the most doubtful first
        self.doubt_kinds = sorted(set().union(*self._kinds))
        self._holding = lru_cache(8)(self._search)
        self.states: dict[str, Callable[[np.ndarray], np.ndarray]] = {
            MINE: lambda mine: mine == OPEN,
            "not reviewed by anyone": lambda mine: (ledger.decided == OPEN) & ~ledger.disputed,
            "reviewed by me": lambda mine: mine != OPEN,
            "corrected by me": lambda mine: (mine != OPEN) & (mine != ledger.results.answer),
            "waiting for my second reading": lambda mine: (mine == OPEN) & (ledger.decided != OPEN),
            SPOT_CHECK: lambda mine: mine == OPEN,
            DIFFERENCES: lambda mine: ledger.disputed,
        }

    def step(self, filters: Filters, reviewer: str, start: int | None, move: int) -> tuple[int | None, int, int]:
        """The next or the previous answer, its place and the queue's length. With no move, `start` if it still fits."""
        order = self._spot_check.drawn() if filters.state == SPOT_CHECK else self.order
        places = np.flatnonzero(self._fitting(filters, reviewer)[order])
        if not len(places):
            return None, 0, 0
        here = np.flatnonzero(order == start)
        index = np.searchsorted(places, here[0] + (move > 0)) - (move < 0) if len(here) else 0
        index %= len(places)
        return int(order[places[index]]), int(index) + 1, len(places)

    def _fitting(self, filters: Filters, reviewer: str) -> np.ndarray:
        results = self._results
        fitting = np.ones(len(results), bool)
        if filters.state:
            mine = self._ledger.given.get(reviewer)
            fitting &= self.states[filters.state](np.full(len(results), OPEN) if mine is None else mine)
        if filters.finding:
            fitting &= results.group == results.groups.get(filters.finding)
        if filters.answer:
            fitting &= results.label == results.labels.get(filters.answer)
        if filters.doubt in (ANY_DOUBT, NO_DOUBT):
            fitting &= self.doubted == (filters.doubt == ANY_DOUBT)
        elif filters.doubt:
            fitting &= np.array([filters.doubt in kinds for kinds in self._kinds])[results.doubts]
        if filters.search.strip():
            fitting &= self._holding(filters.search)[results.report]
        return fitting

    def _search(self, words: str) -> np.ndarray:
        pattern = re.compile(r"\s+".join(map(re.escape, words.casefold().split())))
        pairs = zip(self._results.ids, self._results.texts, strict=True)
        return np.array([any(pattern.search(part.casefold()) for part in pair) for pair in pairs])

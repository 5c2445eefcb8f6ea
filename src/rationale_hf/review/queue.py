"""Which answers a reviewer is shown, and in which order."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rationale_hf.results.doubts import kind_of
from rationale_hf.review.ledger import OPEN, Ledger
from rationale_hf.review.spot_check import SpotCheck
from rationale_hf.review.wordings import Wordings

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
        self._by_report, self.wordings = self._grouped(), Wordings(ledger)
        self.doubt_kinds = sorted(set().union(*self._kinds))
        self.holding = lru_cache(8)(self._search)
        self.states: dict[str, Callable[[np.ndarray], np.ndarray]] = {
            MINE: lambda mine: mine == OPEN,
            "not reviewed by anyone": lambda mine: (ledger.decided == OPEN) & ~ledger.disputed,
            "reviewed by me": lambda mine: mine != OPEN,
            "corrected by me": lambda mine: (mine != OPEN) & (mine != ledger.results.answer),
            "waiting for my second reading": lambda mine: (mine == OPEN) & (ledger.decided != OPEN),
            SPOT_CHECK: lambda mine: (mine == OPEN) & np.isin(np.arange(len(mine)), self._spot_check.drawn()),
            DIFFERENCES: lambda mine: ledger.disputed,
        }

    def step(self, filters: Filters, reviewer: str, start: int | None, move: int, leave: bool = False) -> int | None:
        """The next or the previous answer; with `leave`, of another report. With no move, `start` if it still fits."""
        order, fitting = self._order(filters, reviewer), self.fitting(filters, reviewer)
        if leave and start is not None:
            elsewhere = fitting & (self._results.report != self._results.report[start])
            fitting = elsewhere if elsewhere.any() else fitting
        if not len(places := np.flatnonzero(fitting[order])):
            return None
        here = np.flatnonzero(order == start)
        index = np.searchsorted(places, here[0] + (move > 0)) - (move < 0) if len(here) else 0
        return int(order[places[index % len(places)]])

    def mine(self, reviewer: str) -> np.ndarray:
        """The reviewer's own reading of each answer, or else how they settled it."""
        ledger = self._ledger
        mine = ledger.given[reviewer].copy() if reviewer in ledger.given else np.full(len(self._results), OPEN)
        settled = [answer for answer, by in ledger.settled.items() if by.reviewer == reviewer and mine[answer] == OPEN]
        mine[settled] = ledger.decided[settled]
        return mine

    def doubts_left(self, reviewer: str) -> int:
        return int((self.doubted & (self.mine(reviewer) == OPEN)).sum())

    def _grouped(self) -> np.ndarray:
        """As `order`, but a report's doubtful answers stand together, and later its others, by their columns."""
        part = 2 * self._results.report + self.doubted
        first = np.full(2 * len(self._results.ids), len(part))
        np.minimum.at(first, part[self.order], np.arange(len(part)))
        return np.argsort(first[part], kind="stable")

    def _order(self, filters: Filters, reviewer: str) -> np.ndarray:
        """The answers that have a wording which this reviewer added come first."""
        if filters.state == SPOT_CHECK:
            return self._spot_check.drawn()
        queued = np.isin(self._by_report, self.wordings.queued(reviewer))
        return np.concatenate([self._by_report[queued], self._by_report[~queued]])

    def fitting(self, filters: Filters, reviewer: str) -> np.ndarray:
        results = self._results
        fitting = np.ones(len(results), bool)
        if filters.state:
            fitting &= self.states[filters.state](self.mine(reviewer))
        if filters.finding:
            fitting &= results.group == results.groups.get(filters.finding)
        if filters.answer:
            fitting &= results.label == results.labels.get(filters.answer)
        if filters.doubt in (ANY_DOUBT, NO_DOUBT):
            fitting &= self.doubted == (filters.doubt == ANY_DOUBT)
        elif filters.doubt:
            fitting &= np.array([filters.doubt in kinds for kinds in self._kinds])[results.doubts]
        if filters.search.strip():
            fitting &= self.holding(filters.search)[results.report]
        return fitting

    def _search(self, words: str) -> np.ndarray:
        pattern = re.compile(r"\s+".join(map(re.escape, words.casefold().split())))
        pairs = zip(self._results.ids, self._results.texts, strict=True)
        return np.array([any(pattern.search(part.casefold()) for part in pair) for pair in pairs])

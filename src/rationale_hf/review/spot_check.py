"""A random sample of the model's answers, and what the decisions on it say of all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rationale_hf.columns.kind import label_of
from rationale_hf.review.ledger import OPEN, Ledger

MOST_DRAWN = 1000  # of each answer, at once

_SIMULATIONS = 20_000


@dataclass(frozen=True)
class Stratum:
    """The answers that share a label."""

    size: int
    drawn: int
    positive: int  # of those drawn, by the reviewers' decision


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Check:
    name: str
    drawn: int
    decided: int
    figures: dict[str, Estimate | None]  # empty until a whole sample is decided
    sample: int  # how many answers they rest on: those of the draws that are finished


class SpotCheck:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._results = ledger, ledger.results
        self._by_finding = ledger.results.kind == "findings"

    def drawn(self) -> np.ndarray:
        return np.array(self._ledger.store.drawn(self._results.fingerprint), dtype=int)

    def draw(self, per_label: int, group: int | None, reviewer: str, generator: np.random.Generator) -> int:
        if chosen := self.chosen(per_label, group, generator):
            self._ledger.store.add_draw(self._results.fingerprint, chosen, reviewer)
        return len(chosen)

    def chosen(self, per_label: int, group: int | None, generator: np.random.Generator) -> list[int]:
        """Up to `per_label` further answers of every stratum. Whether one is doubtful or decided plays no part."""
        if not 1 <= per_label <= MOST_DRAWN:
            raise ValueError(f"Draw from 1 to {MOST_DRAWN:,} of each answer.")
        results = self._results
        free = np.setdiff1d(np.arange(len(results)), self.drawn())
        free = generator.permutation(free if group is None else free[results.group[free] == group])
        strata = results.label[free] + self._by_finding * results.group[free] * len(results.labels)
        chosen = [answer for stratum in np.unique(strata) for answer in free[strata == stratum][:per_label]]
        return generator.permutation(chosen).tolist()

    def checks(self) -> Iterator[Check]:
        """Part of a sample is not random, since the doubtful answers in it are decided first."""
        results, decided = self._results, self._labels_decided()
        never = len(draws := self._ledger.store.draws(results.fingerprint))
        turns = np.full(len(results), never)  # the draw that took each answer
        for turn, answers in reversed(list(enumerate(draws))):
            turns[answers] = turn
        for name, population, target in self._subjects():
            labels, turn_of, said = results.label[population], turns[population], decided[population]
            drawn = turn_of < turn_of[said == OPEN].min(initial=never)  # the draws before the first unfinished one
            figures = {}
            if drawn.any() and set(labels[drawn]) == set(labels):
                strata = {
                    label: Stratum(
                        int(members.sum()),
                        int((members & drawn).sum()),
                        int((members & drawn & (said == target)).sum()),
                    )
                    for label in np.unique(labels)
                    for members in [labels == label]
                }
                figures = estimates(strata.pop(target, Stratum(0, 0, 0)), list(strata.values()))
                if results.kind not in ("findings", "labels"):  # what the model missed is no answer, and is not drawn
                    figures = {"ppv": figures["ppv"]}
            if (taken := turn_of < never).any():
                yield Check(name, int(taken.sum()), int((taken & (said != OPEN)).sum()), figures, int(drawn.sum()))

    def _labels_decided(self) -> np.ndarray:
        """Without their values. A value that a reviewer replaced was no true positive."""
        results, decided = self._results, self._ledger.decided
        if not self._by_finding:
            return decided
        plain = np.array([*(results.labels[label_of(answer)] for answer in list(results.labels)), OPEN])[decided]
        valued = np.array([" status" in kind.cells for kind in results.column_kinds.values()])
        replaced = valued[results.group] & (plain == results.label) & (decided != results.answer)
        return np.where(replaced, results.labels["not mentioned"], plain)

    def _subjects(self) -> Iterator[tuple[str, np.ndarray, int]]:
        """Each row of the figures, with the answers that it is about and the label that counts as positive."""
        results = self._results
        if self._by_finding:
            for name, group in results.groups.items():
                yield name, results.group == group, results.labels["present"]
        else:
            for label in np.unique(results.label):
                yield results.labels.listed[label], np.ones(len(results), bool), label


def estimates(positives: Stratum, negatives: Sequence[Stratum]) -> dict[str, Estimate | None]:
    """From the stratum that the model called positive and the others, with 95% intervals.

    Each stratum's count has a lower and an upper confidence distribution, as in Clopper and Pearson's interval, and a
    figure's limits come from simulating them together.
    """
    generator, rest = np.random.default_rng(0), sum(stratum.size for stratum in negatives)
    hits, few_hits, many_hits = _counts([positives], generator)
    misses, few_misses, many_misses = _counts(negatives, generator)

    def estimate(share: float, whole: float, low: np.ndarray, high: np.ndarray) -> Estimate | None:
        if not whole:
            return None
        return Estimate(share / whole, float(np.quantile(low, 0.025)), float(np.quantile(high, 0.975)))

    def part(some: np.ndarray, others: np.ndarray, if_none: float) -> np.ndarray:
        return np.where(some + others > 0, some / np.maximum(some + others, 1), if_none)

    said, unsaid = max(positives.size, 1), max(rest, 1)
    return {
        "sensitivity": estimate(hits, hits + misses, part(few_hits, many_misses, 0), part(many_hits, few_misses, 1)),
        "ppv": estimate(hits, positives.size, few_hits / said, many_hits / said),
        "npv": estimate(rest - misses, rest, 1 - many_misses / unsaid, 1 - few_misses / unsaid),
    }


def _counts(strata: Sequence[Stratum], generator: np.random.Generator) -> tuple[float, np.ndarray, np.ndarray]:
    """The strata's true positives: the estimate, and simulations from below and from above."""
    total, low, high = 0.0, np.zeros(_SIMULATIONS), np.zeros(_SIMULATIONS)
    for stratum in (stratum for stratum in strata if stratum.size):
        positives, others, unseen = stratum.positive, stratum.drawn - stratum.positive, stratum.size - stratum.drawn
        total += stratum.size * positives / stratum.drawn
        low += positives + generator.binomial(
            unseen, generator.beta(positives, others + 1, _SIMULATIONS) if positives else 0.0
        )
        high += positives + generator.binomial(
            unseen, generator.beta(positives + 1, others, _SIMULATIONS) if others else 1.0
        )
    return total, low, high

"""Choose the evidence from ranked units. Sufficiency is not monotone in the evidence, so nothing here bisects."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr

from rationale_hf.selection.case import Case, Search, as_keep, share_of
from rationale_hf.tasks import Keep

_DEFAULT_K = 3
_ADAPTIVE_SHARE = 0.2
_UNITS_AT_ONCE = 32
_FEW_WORDS = 8  # more than this are added and dropped in blocks
_PAIRS = 10  # of neighbouring words, among which `_climb` chooses

Test = Callable[[Keep], Search[bool]]


@dataclass(frozen=True)
class Selection:
    evidence: Keep
    complete: bool = True  # false if the search ran out of its budget
    selector: str | None = None  # set when another selector had to stand in


def sufficient(case: Case) -> Search[Selection]:
    """Add units by rank until the claim passes on them alone (Tang et al., section 3.2)."""
    selection = yield from _grow(case, _passes_alone(case), case.claim.fewest_units)
    assert selection is not None  # the whole text passes
    return selection


def minimal(case: Case) -> Search[Selection]:
    """Sufficient, then pruned until no single unit can be dropped."""
    passes, fewest = _passes_alone(case), case.claim.fewest_units
    selection = (yield from _climb(case)) if case.brief and not case.claim.likely else None
    selection = selection or (yield from _grow(case, passes, fewest, in_blocks=True))
    assert selection is not None  # the whole text passes
    return (yield from _prune(case, passes, selection, fewest))


def comprehensive(case: Case) -> Search[Selection]:
    """A small set without which the claim no longer holds (Li et al., 2016), found greedily and then pruned."""

    def breaks(units: Keep) -> Search[bool]:
        (reading,) = yield from case.ask([case.claim.without(units)])
        return not reading.holds

    selection = yield from _grow(case, breaks, 1, in_blocks=True)
    if selection is None:
        warnings.warn(
            "For some claims no removal was found that changes the answer. Their evidence is their best unit, "
            "and their settings say select='top-k'.",
            stacklevel=2,
        )
        return Selection(case.top(1), case.within(0.5), "top-k")
    return (yield from _prune(case, breaks, selection, 1))


def top_k(case: Case) -> Search[Selection]:
    yield []
    return Selection(case.top(case.size(_DEFAULT_K)))


def span(case: Case) -> Search[Selection]:
    """The contiguous units with the highest total score."""
    yield []
    return Selection(_best_span(case, case.size(_DEFAULT_K)))


def adaptive(case: Case) -> Search[Selection]:
    """The length, and top-k or span, whose removal moves the answer most (Chrysostomou and Aletras, 2022)."""
    best, furthest = case.top(1), -1.0
    for length in range(1, case.size(share_of(len(case.claim.units), _ADAPTIVE_SHARE)) + 1):
        if not case.within():
            return Selection(best, complete=False)
        candidates = list(dict.fromkeys([case.top(length), _best_span(case, length)]))  # ties go to top-k
        readings = yield from case.ask([case.claim.without(units) for units in candidates])
        for units, reading in zip(candidates, readings, strict=True):
            divergence = _jensen_shannon(case.whole.distribution, reading.distribution)
            if divergence > furthest:
                best, furthest = units, divergence
    return Selection(best)


def every(case: Case) -> Search[Selection]:
    """Each unit that is enough alone. Where none is, the minimal set stands in."""
    enough: list[int] = []
    tried = 0
    for start in range(0, len(case.order), _UNITS_AT_ONCE):
        if not case.within():
            break
        units = case.order[start : start + _UNITS_AT_ONCE]
        readings = yield from case.ask([(unit,) for unit in units])
        enough += [unit for unit, reading in zip(units, readings, strict=True) if case.passes(reading)]
        tried = start + len(units)
    if enough:
        return Selection(as_keep(enough), tried == len(case.order))
    case.spent = 0
    return replace((yield from minimal(case)), selector="minimal")


def strong(case: Case, share: float = 0.5) -> Search[Selection]:
    """The minimal set, and each unit with that share of the best score which is enough alone and beats no text."""
    smallest = yield from minimal(case)
    least = share * case.scores.max(initial=0)
    others = [unit for unit in case.order if case.scores[unit] >= least > 0 and unit not in smallest.evidence]
    tried = others[:_UNITS_AT_ONCE]
    empty, *readings = yield from case.ask([(), *((unit,) for unit in tried)])
    further = [u for u, r in zip(tried, readings, strict=True) if case.passes(r) and r.log_odds > empty.log_odds]
    evidence = as_keep([*smallest.evidence, *further])
    passes = yield from _passes_alone(case)(evidence)
    return Selection(evidence if passes else smallest.evidence, smallest.complete and tried == others)


def given(case: Case) -> Search[Selection]:
    """What a person or another model supplied."""
    yield []
    assert case.given
    return Selection(case.given.units)


def _passes_alone(case: Case) -> Test:
    def test(units: Keep) -> Search[bool]:
        (reading,) = yield from case.ask([units])
        return case.passes(reading)

    return test


def _grow(case: Case, test: Test, size: int, in_blocks: bool = False) -> Search[Selection | None]:
    """The shortest prefix of the ranking that meets the test. Past half the budget, its length doubles each step.

    `in_blocks` may overshoot, and is for a caller that goes on to prune.
    """
    count, complete = len(case.order), True
    while size <= count:
        if (yield from test(case.top(size))):
            return Selection(case.top(size), complete)
        usual = _block(case, size) if in_blocks else 1
        stop = len(case.claim.likely) if size < len(case.claim.likely) else count
        step = max(1, min(usual if case.within(0.5) else size, stop - size))
        size, complete = size + step, complete and step <= usual
    return None


def _climb(case: Case) -> Search[Selection | None]:
    """For an entity that passes on no phrase: of the best pairs of words, add the one that helps most, and so on.

    It is often a piece of a longer name. Its best words then join it to that name, so growing by rank goes far.
    """
    pairs = list(dict.fromkeys(unit // 2 for unit in case.order))[:_PAIRS]
    neighbours = [case.claim.everything[2 * pair : 2 * pair + 2] for pair in pairs]
    choices: list[Keep] = [()]
    while choices:
        readings = yield from case.ask(choices)
        best, reading = max(zip(choices, readings, strict=True), key=lambda tried: (tried[1].holds, tried[1].log_odds))
        if case.passes(reading):
            return Selection(best)
        choices = [as_keep(best + pair) for pair in neighbours if pair[0] not in best]
    return None


def _prune(case: Case, test: Test, selection: Selection, fewest: int) -> Search[Selection]:
    """Drop units, weakest first, and go round again after any drop: it may have freed another.

    Many words go in blocks first, which are halved each round. A block goes only if what remains meets the test.
    """
    evidence = set(selection.evidence)
    block, again = len(evidence), True
    while again:
        block = min(max(block // 2, 1), _block(case, len(evidence)))
        again = block > 1
        weakest = [unit for unit in reversed(case.order) if unit in evidence]
        for units in case.claim.blocks(weakest, block):
            rest = evidence.difference(units)
            if len(rest) < fewest:
                break
            if not case.within():
                return Selection(as_keep(evidence), complete=False)
            if (yield from test(as_keep(rest))):
                evidence, again = rest, True
    return Selection(as_keep(evidence))


def _block(case: Case, size: int) -> int:
    """The most units to add to evidence of this size, or to drop from it, at once. A sentence is a block already."""
    return 1 if case.claim.in_sentences or size <= _FEW_WORDS else size // 2


def _best_span(case: Case, length: int) -> Keep:
    start = int(np.convolve(case.scores, np.ones(length), "valid").argmax()) if length else 0
    return tuple(range(start, start + length))


def _jensen_shannon(p: np.ndarray, q: np.ndarray) -> float:
    p, q = p.astype(float), q.astype(float)
    return float((rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum() / 2)


SELECTORS: dict[str, Callable[[Case], Search[Selection]]] = {
    "minimal": minimal,
    "sufficient": sufficient,
    "comprehensive": comprehensive,
    "top-k": top_k,
    "span": span,
    "adaptive": adaptive,
    "given": given,
    "all": every,
    "strong": strong,
}
SIZED = ("top-k", "span", "adaptive")

"""Fit conventions to cases: a logistic regression that starts as the reader, and sentences to remember."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.findings.readers.conventions import BESIDE, HEAD_START, Conventions
from rationale_hf.teaching.lessons import NOT_MENTIONED, Case

_PENALTY = 1.0  # on half the sum of the squared weights
_SLIP = 1e-3  # the chance that an answer has nothing to do with its mentions
_SMALLEST = 0.02  # a feature whose weights are all smaller is dropped
_STOCK_PHRASE = 8  # words. A sentence no longer than this is likely to be written again of another patient.
_LEAST_TRUST, _MOST_TRUST = 0.01, 0.7


def trust_in_undecided(cases: Sequence[Case]) -> float:
    """What an answer that nobody decided counts for, beside a decision.

    The more the decisions are corrections, the likelier it is that the reviewer saw the other answers and let them
    pass. Confirmed negatives are left out of that share, since they come with any report that is confirmed whole.
    """
    corrected = [c.before != c.rank for c in cases if c.decided and ANSWERS[min(c.before, c.rank)] in ANSWERS[:2]]
    share = float(np.mean(corrected)) if corrected else 1.0
    return _LEAST_TRUST + (_MOST_TRUST - _LEAST_TRUST) * share**2


def answer(conventions: Conventions, case: Case) -> int:
    return min(map(conventions.rank, case.readings), default=NOT_MENTIONED)


def fitted_weights(cases: Sequence[Case], trust: float) -> dict[str, list[float]]:
    """Only what a decided case shows gets a weight, and a neighbouring word only if two reports show it.

    A case's answer is the first of its mentions' answers, so the likelihood need not say which mention gave it.
    """
    cases = [case for case in cases if case.bearing]
    shown = {(f, case.report) for case in cases if case.decided for r in case.bearing for f in r.features}
    counts = Counter(feature for feature, _ in shown)
    features = sorted(feature for feature, count in counts.items() if count > feature.startswith(BESIDE))
    if not (features and any(case.decided and case.before != case.rank for case in cases)):
        return {}
    columns = {feature: column for column, feature in enumerate(features)}
    readings = [reading for case in cases for reading in case.bearing]
    entries = [(i, columns[f], v) for i, r in enumerate(readings) for f, v in r.features.items() if f in columns]
    rows, places, values = zip(*entries, strict=True)
    inputs = sparse.csr_matrix((values, (rows, places)), (len(readings), len(features)))
    start = HEAD_START * np.eye(len(ANSWERS))[[reading.rank for reading in readings]]
    owner = np.repeat(np.arange(len(cases)), [len(case.bearing) for case in cases])
    lower = np.arange(len(ANSWERS)) - np.array([case.rank for case in cases])[owner, None]
    worth = np.array([1.0 if case.decided else trust for case in cases])

    def all_among(shares: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance that each of a case's mentions has an allowed answer, and its gradient in their log-odds."""
        each = (shares * allowed).sum(1, keepdims=True) + 1e-30
        chance = np.exp(np.bincount(owner, np.log(each[:, 0])))
        return chance, chance[owner, None] * shares * (allowed / each - 1)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        shares = softmax(start + inputs @ flat.reshape(len(features), -1), axis=1)
        (at_most, up), (below, down) = all_among(shares, lower >= 0), all_among(shares, lower > 0)
        likelihood = at_most - below + _SLIP
        slope = inputs.T @ ((worth / likelihood)[owner, None] * (down - up))
        return _PENALTY / 2 * flat @ flat - worth @ np.log(likelihood), _PENALTY * flat + slope.ravel()

    best = minimize(loss, np.zeros(len(features) * len(ANSWERS)), jac=True, method="L-BFGS-B", tol=1e-6)
    weights = best.x.reshape(len(features), -1).round(3)
    return {f: row.tolist() for f, row in zip(features, weights, strict=True) if abs(row).max() >= _SMALLEST}


def remembering(conventions: Conventions, cases: Sequence[Case]) -> Conventions:
    """With the sentences of the decisions that it gets wrong, unless as many other answers would then be wrong.

    Where that happens, a finding's answer does not follow from the sentence alone, so no stock phrase is kept for it.
    """
    holding = defaultdict(set)
    for index, case in enumerate(cases):
        for reading in case.readings:
            holding[reading.sentence].add(index)
    wrong = [case for case in cases if case.decided and case.telling and answer(conventions, case) != case.rank]
    mending, contradicted = [], set()
    for case in wrong:
        outranking = [reading for reading in case.readings if conventions.rank(reading) < case.rank]
        chosen = outranking or [min(case.telling, key=lambda reading: reading.rank)]
        new = {r.sentence: ANSWERS[case.rank if r in case.telling else r.rank] for r in chosen}
        tried = replace(conventions, sentences=new)
        others = [cases[index] for index in set().union(*(holding[sentence] for sentence in new))]
        if sum((answer(tried, c) == c.rank) - (answer(conventions, c) == c.rank) for c in others) > 0:
            mending.append((case.name, min(reading.length for reading in chosen), new))
        else:
            contradicted.add(case.name)
    kept = (new for name, length, new in mending if name not in contradicted or length > _STOCK_PHRASE)
    return replace(conventions, sentences={sentence: label for new in kept for sentence, label in new.items()})

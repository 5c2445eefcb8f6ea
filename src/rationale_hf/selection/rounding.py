"""Tell which verdicts the rounding of `precision="fast"` could have changed."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy.special import logit

from rationale_hf.results import Prediction
from rationale_hf.selection.case import Case
from rationale_hf.tasks import Reading

# In log-odds. docs/performance.md gives the errors that were measured.
_ERROR = 0.5
# Every threshold that is applied to a vote on a finding lies below this.
_SURE_VOTE = 0.95


def could_flip(case: Case, reading: Reading) -> bool:
    """Whether an error in this reading could decide if it passes."""
    lead = _lead(case, reading)
    if reading.margin < _ERROR:
        return lead > -_ERROR
    return reading.holds and abs(lead) < _ERROR


def unsettled(case: Case, *readings: Reading) -> bool:
    """Whether an error in the prediction itself could decide its label, or move the threshold past these readings."""
    needed = case.alpha * case.score
    shift = _ERROR * (1 - case.score) / (1 - needed) if needed < 1 else _ERROR
    close = any(reading.holds and abs(_lead(case, reading)) < shift for reading in readings)
    narrowed_closely = case.predicted is not None and could_flip(case, case.whole)
    return close or narrowed_closely or (case.predicted or case.whole).margin < _ERROR


def could_have_been(vote: Sequence[float]) -> Iterator[tuple[float, ...]]:
    """The furthest votes on a finding that could have been rounded to this one, unless it is too sure to matter."""
    for column, error in product(range(len(vote)), (-_ERROR, _ERROR)) if max(vote) < _SURE_VOTE else ():
        shares = np.array(vote)
        shares[column] *= np.exp(error)
        yield tuple(shares / shares.sum())


def unsettled_finding(prediction: Prediction) -> bool:
    """Whether an error could decide if the finding is verified, or if its evidence is necessary."""
    scores, needed = prediction["scores"], prediction["settings"]["alpha"] * prediction["score"]
    checks = (scores["evidence_only"], scores["without_evidence"]) if prediction["evidence"] else ()
    return any(abs(_gap(reached, needed)) < _ERROR for reached in checks)


def _lead(case: Case, reading: Reading) -> float:
    return _gap(reading.probability, case.alpha * case.score)


def _gap(reached: float, needed: float) -> float:
    return float(np.subtract(*logit(np.clip([reached, needed], 1e-9, 1 - 1e-9))))

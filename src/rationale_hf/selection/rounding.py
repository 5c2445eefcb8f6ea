"""Tell which verdicts the rounding of `precision="fast"` could have changed."""

import numpy as np
from scipy.special import logit

from rationale_hf.selection.case import Case
from rationale_hf.tasks import Reading

# In log-odds. docs/performance.md gives the errors that were measured.
_ERROR = 0.5
# Every threshold that is applied to a vote on a finding lies below this.
SURE_VOTE = 0.95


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


def _lead(case: Case, reading: Reading) -> float:
    reached, needed = logit(np.clip([reading.probability, case.alpha * case.score], 1e-9, 1 - 1e-9))
    return float(reached - needed)

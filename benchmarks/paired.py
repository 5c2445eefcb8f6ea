"""Compare two ways of explaining the same rows."""

import numpy as np

from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.scoring import outcome_of, with_intervals
from rationale_hf.metrics.summary import ClaimScores, intervals

_COMPARED = ("evidence_f1", "comprehensiveness", "sufficiency")


def claims_of(extractor, rows, **options):
    """For each row, the scores of each of its claims."""
    rows = list(as_rows(rows))
    return [
        outcome_of(row, predictions).claims for row, predictions in zip(rows, extractor(rows, **options), strict=True)
    ]


def summary(claims):
    return with_intervals(ClaimScores(claims), 0)


def lead(ours, theirs):
    """The differences, with their intervals over the same resampled rows."""
    ours, theirs = ClaimScores(ours), ClaimScores(theirs)

    def differences(weights):
        first, second = ours(weights), theirs(weights)
        return {name: first[name] - second[name] for name in _COMPARED if name in first}

    return {"metrics": differences(np.ones(len(ours))), "intervals": intervals(differences, len(ours), 0)}

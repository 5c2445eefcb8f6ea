"""Order a claim's units from its token scores."""

import numpy as np

from rationale_hf.selection.case import Case, Search

RANKINGS = ("sum", "mean-absolute")


def rank(case: Case, ranking: str) -> Search[None]:
    claim, attribution = case.claim, case.attribution
    if ranking == "mean-absolute":
        tokens = attribution.tokens
        case.rank_by(np.abs(attribution.units) if tokens is None else claim.per_unit(np.abs(tokens), mean=True))
    yield []

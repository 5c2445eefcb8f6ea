"""Order a claim's units from its token scores."""

import numpy as np

from rationale_hf.selection.case import Case, Search

RANKINGS = ("strongest", "sum", "mean-absolute")


def rank(case: Case, ranking: str) -> Search[None]:
    claim, tokens = case.claim, case.attribution.tokens
    if ranking == "mean-absolute":
        case.rank_by(np.abs(case.attribution.units) if tokens is None else claim.per_unit(np.abs(tokens), mean=True))
    elif ranking == "strongest" and tokens is not None and claim.in_sentences:
        yield from _strongest(case, tokens)


def _strongest(case: Case, tokens: np.ndarray) -> Search[None]:
    """By the length of each sentence's positive scores: a few decisive tokens count for more than many faint ones.

    The sentence that settles a query often has large scores of both signs, so the longest of all gets a hearing.
    """
    claim = case.claim
    scores = np.sqrt(claim.per_unit(tokens.clip(min=0) ** 2))
    scores = np.where(scores > 0, scores, case.attribution.units)
    challenger = int(claim.per_unit(tokens**2).argmax())
    if challenger != scores.argmax():
        alone, empty = yield from case.ask([(challenger,), ()])
        if case.passes(alone) and alone.log_odds > empty.log_odds:
            scores[challenger] = np.nextafter(scores.max(), np.inf)
    case.rank_by(scores)

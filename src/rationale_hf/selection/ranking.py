"""Order a claim's units from its token scores."""

import numpy as np

from rationale_hf.selection.case import Case, Search

RANKINGS = ("strongest", "sum", "mean-absolute", "checked")


def rank(case: Case, ranking: str) -> Search[None]:
    claim, tokens = case.claim, case.attribution.tokens
    if ranking == "mean-absolute":
        case.rank_by(np.abs(case.attribution.units) if tokens is None else claim.per_unit(np.abs(tokens), mean=True))
    elif ranking == "strongest" and tokens is not None and claim.in_sentences:
        yield from _strongest(case, tokens)
    elif ranking == "checked" and tokens is not None and claim.in_sentences:
        yield from _checked(case, tokens)


def _strongest(case: Case, tokens: np.ndarray) -> Search[None]:
    """By the length of each sentence's positive scores: a few decisive tokens count for more than many faint ones.

    The sentence that settles a query often has large scores of both signs, so the longest of all gets a hearing.
    """
    claim = case.claim
    scores = _positive_lengths(case, tokens)
    challenger = int(claim.per_unit(tokens**2).argmax())
    if challenger != scores.argmax():
        alone, empty = yield from case.ask([(challenger,), ()])
        if case.passes(alone) and alone.log_odds > empty.log_odds:
            scores[challenger] = np.nextafter(scores.max(), np.inf)
    case.rank_by(scores)


def _checked(case: Case, tokens: np.ndarray) -> Search[None]:
    """Of the two strongest sentences, the one whose removal costs more goes first.

    Token scores come from masking, which can be far from deleting a sentence. Verification often reuses one reading.
    """
    scores = _positive_lengths(case, tokens)
    best = np.argsort(-scores, kind="stable")[:2].tolist()
    if len(best) == 2:
        first, second = yield from case.ask([case.claim.without([unit]) for unit in best])
        if second.log_odds < first.log_odds:
            scores[best[1]] = np.nextafter(scores.max(), np.inf)
    case.rank_by(scores)


def _positive_lengths(case: Case, tokens: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(case.claim.per_unit(tokens.clip(min=0) ** 2))
    return np.where(lengths > 0, lengths, case.attribution.units)

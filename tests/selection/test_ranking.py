import numpy as np
import pytest

from rationale_hf.methods.base import Attribution, Method
from tests.support.tiny import CUE, FILLERS

TEXT = " ".join([FILLERS[0], CUE, FILLERS[1]])  # of 4, 12 and 5 tokens; only the second gives "yes" alone


class Tokens(Method):
    """Each sentence's first tokens get the given scores."""

    name = "tokens"

    def __init__(self, scores):
        self.scores = scores

    def attribute(self, probe, claims):
        (claim,) = claims
        tokens = np.zeros(len(claim.token_spans))
        for unit, scores in enumerate(self.scores):
            tokens[np.flatnonzero(claim.token_units == unit)[: len(scores)]] = scores
        return [Attribution.of_tokens(claim, tokens)]


@pytest.mark.parametrize(
    ("ranking", "scores", "ranks"),
    [
        ("sum", [[2, 2, 2], [5], [1, -4]], [1, 2, 3]),
        ("mean-absolute", [[2, 2, 2], [5], [1, -4]], [1, 3, 2]),
        ("strongest", [[2, 2, 2], [5], [1, -4]], [2, 1, 3]),
        ("strongest", [[3], [1, -9], [2]], [2, 1, 3]),  # the challenger passes alone
        ("strongest", [[3], [2], [1, -9]], [1, 2, 3]),  # it does not
        ("strongest", [[-2], [5], [-1]], [3, 1, 2]),
        ("checked", [[5], [3], [1]], [2, 1, 3]),  # only the second one's removal costs anything
        ("checked", [[3], [5], [1]], [2, 1, 3]),
    ],
)
def test_rankings_of_known_token_scores(classifier, ranking, scores, ranks):
    (prediction,) = classifier(TEXT, method=Tokens(scores), ranking=ranking)
    assert [unit["rank"] for unit in prediction["units"]] == ranks
    assert [unit["attribution"] for unit in prediction["units"]] == list(map(sum, scores))

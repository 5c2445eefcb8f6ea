"""TextRank over a text's tokens, as SaLoss uses it (Chrysostomou and Aletras, 2021)."""

import numpy as np

_REACH = 7  # tokens at most this far apart are linked
_DAMPING = 0.85


def textrank(ids: np.ndarray) -> np.ndarray:
    """A score per token; repeats of a token share one node. It iterates until no node moves."""
    nodes, node_of = np.unique(ids, return_inverse=True)
    count = len(nodes)
    pairs = np.unique(np.concatenate([node_of[:-gap] * count + node_of[gap:] for gap in range(1, _REACH + 1)]))
    left, right = np.divmod(pairs, max(count, 1))
    apart = left != right  # the graph is the ordered pairs plus their transpose, with the diagonal once
    sources, targets = np.r_[left, right[apart]], np.r_[right, left[apart]]
    degrees = np.bincount(sources, minlength=count)
    scores = np.ones(count)
    for _ in range(100):
        previous = scores
        scores = 1 - _DAMPING + _DAMPING * np.bincount(targets, scores[sources] / degrees[sources], count)
        if np.abs(scores - previous).max(initial=0) < 1e-5:
            break
    return scores[node_of]

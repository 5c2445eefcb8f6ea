"""Training rows from reviewed labels or entities."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rationale_hf.data.rows import as_dicts
from rationale_hf.review.ledger import Final, Ledger
from rationale_hf.runs.predictions import query_of
from rationale_hf.runs.results import NONE

WEIGHT = 3  # a decided text is shown this many times as often as one that only the model answered


def reviewed_rows(ledger: Ledger) -> Iterator[dict[str, Any]]:
    """A text with a decision is repeated, and one on which reviewers differ is left out."""
    for line, finals in ledger.reports():
        by_query = defaultdict(list)
        for prediction, final in zip(line["predictions"], finals, strict=True):
            if prediction["entity"] and prediction["query"]:
                raise ValueError(
                    "These results are answers to questions. `train` teaches labels, entities and findings."
                )
            by_query[query_of(prediction)].append((prediction, final))
        for pairs in () if "error" in line else by_query.values() or [[]]:
            gold = _gold(
                ledger.results.kind, [(prediction, final) for prediction, final in pairs if final.label != NONE]
            )
            if gold and not any(final.differing for _, final in pairs):
                row = {"id": line["id"], "text": line["text"], "query": pairs[0][0]["query"] if pairs else None}
                yield from [row | gold] * (WEIGHT if any(final.by for _, final in pairs) else 1)


def _gold(kind: str, pairs: list[tuple[Any, Final]]) -> dict[str, Any] | None:
    if kind == "entities":
        return {
            "entities": [p["entity"] | {"label": f.label, "evidence": as_dicts(f.evidence) or None} for p, f in pairs]
        }
    labels = list(dict.fromkeys(final.label for _, final in pairs))
    evidence = [span | {"label": final.label} for _, final in pairs for span in as_dicts(final.evidence)] or None
    if kind == "several labels":
        return {"label": labels, "evidence": evidence}
    return {"label": labels[0], "evidence": evidence} if labels else None

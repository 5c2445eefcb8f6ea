"""An entity that a reviewer added. The results have no answer for it, so its decision's key says where it stands."""

from typing import Any

from rationale_hf.runs.identity import Key
from rationale_hf.runs.results import NONE
from rationale_hf.text.units import Span


def claim_at(span: Span) -> str:
    """As the model's own entity at that place would be known, so that the decision holds if a later run finds it."""
    return f"entity:{span[0]}-{span[1]}"


def span_of(key: Key) -> Span:
    start, end = key.claim.removeprefix("entity:").split("-")
    return int(start), int(end)


def as_prediction(text: str, key: Key) -> Any:
    """What the model would have said of it: that it is no entity."""
    start, end = span_of(key)
    said = {"label": NONE, "score": 1.0, "entity": {"text": text[start:end], "start": start, "end": end}, "query": None}
    return said | {"units": [], "evidence": [], "verified": True, "hollow": False}

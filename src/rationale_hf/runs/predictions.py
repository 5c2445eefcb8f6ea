"""What a stored prediction is about, and why a person should look at it."""

from typing import Literal

from rationale_hf.results import Prediction, entity_of
from rationale_hf.results.doubts import Doubt
from rationale_hf.tasks.questions import NO_ANSWER

NLI_LABELS = ("entailment", "contradiction", "neutral")

_SURE = 0.8


def kind_of(prediction: Prediction) -> Literal["finding", "entity", "question", "label"]:
    """Every task's predictions have the same keys, so this is the one place that tells them apart."""
    if "mentions" in prediction:
        return "finding"
    if entity_of(prediction):
        return "entity"
    asked = prediction["query"] and (prediction["entity"] or prediction["label"] == NO_ANSWER)
    return "question" if asked else "label"


def is_finding(prediction: Prediction) -> bool:
    return kind_of(prediction) == "finding"


def query_of(prediction: Prediction) -> str:
    query = prediction["query"]
    return " / ".join(query) if isinstance(query, list) else query or ""


def subject(prediction: Prediction) -> str:
    """What the claim is about."""
    entity = entity_of(prediction)
    return entity["text"] if entity else query_of(prediction)


def unsettled(prediction: Prediction) -> bool:
    """An NLI model's `neutral`, like `no answer`, is the lack of evidence, so no display marks any for it."""
    return bool(prediction["query"]) and prediction["label"].lower() in ("neutral", NO_ANSWER)


def none_given(prediction: Prediction) -> bool:
    """Whether the evidence was someone's own, and none of it is in the text."""
    return "unplaced" in prediction and not (prediction["evidence"] or prediction["verified"])


def doubts_of(prediction: Prediction) -> list[str]:
    """A finding's own, and for any other claim what its checks found."""
    if is_finding(prediction):
        return prediction["doubts"]
    failed = {
        Doubt.UNVERIFIED: not (prediction["verified"] or none_given(prediction)),
        Doubt.NONE_PLACED: none_given(prediction),
        Doubt.HOLLOW: prediction["hollow"] and not (prediction["entity"] or prediction["label"] == NO_ANSWER),
        Doubt.UNSURE: prediction["score"] < _SURE,
        Doubt.SOME_UNPLACED: bool(prediction.get("unplaced")),
    }
    return [doubt.said() for doubt, holds in failed.items() if holds]

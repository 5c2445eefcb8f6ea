"""Plain words for a prediction, shared by every display."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rationale_hf.results import Prediction

_NLI = {
    "entailment": "the model finds this in the text",
    "contradiction": "the model finds that the text denies this",
    "neutral": "the model finds that the text does not settle this",
}


@dataclass(frozen=True)
class Note:
    tone: str  # "good", "plain" or "warning"
    title: str
    detail: str


@dataclass(frozen=True)
class Piece:
    """A stretch of the text with one look."""

    text: str
    attribution: float
    heat: float  # from -1 to 1, against the claim's strongest word
    evidence: bool
    entity: bool


def notes(prediction: Prediction) -> list[Note]:
    entity, settings = prediction["entity"], prediction["settings"]
    found = []
    if prediction["hollow"]:
        title = "The model says this from the name alone" if entity else "The model says this with no text at all"
        if entity and any(unit["start"] == entity["start"] for unit in prediction["units"]):
            title = "The model says this with every word hidden"
        found.append(Note("warning", title, "So evidence that is enough alone shows little."))
    if not prediction["verified"]:
        found.append(
            Note(
                "warning",
                "Not enough alone",
                "On the marked text alone, the model does not give this answer as firmly.",
            )
        )
    elif prediction["evidence"]:
        found.append(Note("good", "Enough alone", "The model gives this answer on the marked text alone."))
    # A label asked for with `labels` may not hold at all; then it is "necessary" in name only.
    if prediction["necessary"] and (prediction["verified"] or prediction["score"] > 0.5):
        found.append(Note("good", "Needed", "Without the marked text, the answer changes or weakens."))
    elif prediction["evidence"] and not prediction["necessary"]:
        found.append(Note("plain", "Not needed", "The model also gives this answer without the marked text."))
    if not settings["search_complete"]:
        found.append(Note("plain", "Search cut short", "Less evidence might do."))
    return found


def probabilities(prediction: Prediction) -> list[tuple[str, float]]:
    scores = prediction["scores"]
    return [
        ("Whole text", prediction["score"]),
        ("Evidence alone", scores["evidence_only"]),
        ("Without it", scores["without_evidence"]),
        ("No context" if prediction["entity"] else "No text", scores["empty"]),
    ]


def percent(probability: float) -> str:
    """Never rounded to certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def query_of(prediction: Prediction) -> str:
    query = prediction["query"]
    return " / ".join(query) if isinstance(query, list) else query or ""


def headline(prediction: Prediction) -> str:
    about = prediction["entity"]["text"] if prediction["entity"] else query_of(prediction)
    return f"“{about}” → {prediction['label']}" if about else prediction["label"]


def gloss(prediction: Prediction) -> str:
    """An NLI label in a reader's words."""
    return _NLI.get(prediction["label"].lower(), "") if prediction["query"] else ""


def pieces(text: str, prediction: Prediction) -> list[Piece]:
    """The text, cut wherever its look changes. An entity is shown within the window that the model read."""
    entity = prediction["entity"]
    shown = [*prediction["units"], *([entity] if entity else [])]
    if any(text[item["start"] : item["end"]] != item["text"] for item in shown):
        raise ValueError("A result does not belong to its text. Give the texts that were explained, in the same order.")
    scored: Sequence = prediction["words"] or prediction["units"]
    strongest = max((abs(item["attribution"]) for item in scored), default=0) or 1
    first, last = (min(i["start"] for i in shown), max(i["end"] for i in shown)) if entity else (0, len(text))
    layers = [scored, prediction["evidence"], [entity] if entity else []]
    cuts = sorted({first, last, *(item[edge] for layer in layers for item in layer for edge in ("start", "end"))})
    starts = [{item["start"]: item for item in layer} for layer in layers]
    current: list = [None] * len(layers)
    found = []
    for start, end in pairwise(cuts):
        current = [
            own.get(start) or (item if item and item["end"] > start else None)
            for own, item in zip(starts, current, strict=True)
        ]
        score = current[0]["attribution"] if current[0] else 0.0
        found.append(Piece(text[start:end], score, score / strongest, bool(current[1]), bool(current[2])))
    return found

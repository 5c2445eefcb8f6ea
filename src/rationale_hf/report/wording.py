"""Plain words for a prediction, shared by every display."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rationale_hf.results import Prediction

_NLI = {
    "entailment": "the model finds this in the text",
    "contradiction": "the model finds that the text denies this",
    "neutral": "the model found nothing that settles this statement",
}
_ASIDE = {"asked": "as a question or a condition", "past": "as history", "other person": "as another person's"}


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
    near: bool = False  # a passage that was read, and settled nothing


def is_finding(prediction: Prediction) -> bool:
    return "mentions" in prediction


def unsettled(prediction: Prediction) -> bool:
    """An NLI model's `neutral` is the lack of evidence, so no display marks any for it."""
    return bool(prediction["query"]) and prediction["label"].lower() == "neutral"


def notes(prediction: Prediction) -> list[Note]:
    if unsettled(prediction):
        nearest = " The marked passages are the nearest to it, and the only ones that the model read."
        detail = "There is no evidence to show." + nearest * ("shortlist" in prediction["settings"])
        return [Note("plain", "Nothing settles this", detail)]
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
    # In a first-release result, a label that was asked for and does not hold is "necessary" in name only.
    if prediction["necessary"] and (prediction["verified"] or prediction["score"] > 0.5):
        found.append(Note("good", "Needed", "Without the marked text, the answer changes or weakens."))
    elif (
        prediction["evidence"]
        and not prediction["necessary"]
        and (prediction["verified"] or prediction["scores"]["without_evidence"] > 0.5)
    ):
        found.append(Note("plain", "Not needed", "The model also gives this answer without the marked text."))
    if "shortlist" in settings:
        read = f"{len(settings['shortlist'])} of the text's {len(prediction['units']):,} units"
        found.append(Note("plain", "Shortlisted", f"The model read only the {read} that are nearest to the statement."))
    if not settings["search_complete"]:
        found.append(Note("plain", "Search cut short", "Less evidence might do."))
    return found


def probabilities(prediction: Prediction) -> list[tuple[str, float]]:
    scores = prediction["scores"]
    if unsettled(prediction):
        return [("Whole text", prediction["score"])]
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
    entity, nothing = prediction["entity"], unsettled(prediction)
    shown = [*prediction["units"], *([entity] if entity else [])]
    _require_own(text, shown)
    scored: Sequence = [] if nothing else prediction["words"] or prediction["units"]
    near = [prediction["units"][index] for index in prediction["settings"].get("shortlist", ()) if nothing]
    strongest = max((abs(item["attribution"]) for item in scored), default=0) or 1
    first, last = (min(i["start"] for i in shown), max(i["end"] for i in shown)) if entity else (0, len(text))
    layers = [scored, [] if nothing else prediction["evidence"], [entity] if entity else [], near]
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
        found.append(Piece(text[start:end], score, score / strongest, *map(bool, current[1:])))
    return found


def quotation(text: str, prediction: Prediction) -> list[Piece]:
    """A finding's evidence. `entity` marks the words that name the finding."""
    _require_own(text, prediction["units"])
    naming = [mention for mention in prediction["mentions"] if mention["label"] == prediction["label"]]
    words = prediction["words"] or []
    strongest = max((abs(word["attribution"]) for word in words), default=0) or 1
    found = []
    for unit in prediction["evidence"]:
        edges = {edge for item in (*naming, *words) for edge in (item["start"], item["end"])}
        for start, end in pairwise(
            [unit["start"], *sorted(e for e in edges if unit["start"] < e < unit["end"]), unit["end"]]
        ):
            score = next((word["attribution"] for word in words if word["start"] <= start < word["end"]), 0.0)
            named = any(mention["start"] <= start < mention["end"] for mention in naming)
            found.append(Piece(text[start:end], score, score / strongest, True, named))
        found.append(Piece(" ", 0, 0, True, False))
    return found[:-1]


def set_aside(prediction: Prediction) -> str:
    """Why a finding is `not mentioned` although its name is in the text."""
    reasons = dict.fromkeys(_ASIDE[m["label"]] for m in prediction["mentions"] if m["label"] in _ASIDE)
    return f"Named only {' and '.join(reasons)}." if reasons and not prediction["evidence"] else ""


def _require_own(text: str, items: Sequence) -> None:
    if any(text[item["start"] : item["end"]] != item["text"] for item in items):
        raise ValueError("A result does not belong to its text. Give the texts that were explained, in the same order.")

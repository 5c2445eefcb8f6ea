"""Plain words for a prediction, shared by every display."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rationale_hf.columns.kind import stated
from rationale_hf.results import Prediction, entity_of
from rationale_hf.runs.predictions import kind_of, none_given, subject, unsettled
from rationale_hf.tasks.questions import NO_ANSWER

NLI = {
    "entailment": "the model finds this in the text",
    "contradiction": "the model finds that the text denies this",
    "neutral": "the model found nothing that settles this statement",
}
UNPLACED, EXCERPT = "Not in the text", "Checked in an excerpt"
_ASIDE = {"asked": "as a question or a condition", "past": "as history", "other person": "as another person's"}


@dataclass(frozen=True)
class Note:
    tone: str  # "good", "plain" or "warning"
    title: str
    detail: str


def outcome(prediction: Prediction) -> str:
    """The label, in a form that can follow a count."""
    label = prediction["label"]
    return ("not answered" if label == NO_ANSWER else "answered") if kind_of(prediction) == "question" else label


def verdict(prediction: Prediction) -> Note:
    entity = entity_of(prediction)
    if unsettled(prediction):
        nearest = " The marked passages are the nearest to it, and the only ones that the model read."
        detail = "There is no evidence to show." + nearest * ("shortlist" in prediction["settings"])
        return Note("plain", "Nothing settles this", detail)
    if none_given(prediction):
        return Note("warning", "Not verified", "No evidence was given that is in the text.")
    if prediction["hollow"]:
        title = "The model says this from the name alone" if entity else "The model says this with no text at all"
        if entity and any(unit["start"] == entity["start"] for unit in prediction["units"]):
            title = "The model says this with every word hidden"
        return Note("warning", title, "So no evidence can verify it. That does not mean that the answer is wrong.")
    if not (prediction["verified"] and prediction["evidence"]):
        detail = "On the marked text alone, the model does not give this answer as firmly. It may still be right."
        return Note("warning", "Not verified", detail)
    read = "the name and the marked words, with the others hidden" if entity else "the marked text"
    detail = f"Enough alone: the model gives this answer on {read}. That does not mean that the answer is true."
    return Note("good", "Verified", detail)


def notes(prediction: Prediction) -> list[Note]:
    """The one verdict, and then what qualifies it."""
    settings, shown = prediction["settings"], [verdict(prediction)]
    shown += [Note("warning", UNPLACED, f"“{quote}”") for quote in prediction.get("unplaced", ())]
    if unsettled(prediction):
        return shown
    if shown[0].tone == "good" and prediction["necessary"]:
        shown.append(Note("plain", "Needed", "Without the marked text, the answer changes or weakens."))
    elif shown[0].tone == "good":
        rest = "its sentence" if settings.get("context") == "sentence" else "the text"
        shown.append(Note("plain", "Not the only evidence", f"The rest of {rest} gives this answer too."))
    if "shortlist" in settings:
        read = f"{len(settings['shortlist'])} of the text's {len(prediction['units']):,} units"
        shown.append(Note("plain", "Shortlisted", f"The model read only the {read} that are nearest to the statement."))
    if settings.get("part"):
        shown.append(Note("plain", EXCERPT, f"“{_excerpt(prediction)}”"))
        if settings["removal"] == "mask":
            shown.append(Note("plain", "Scored in the excerpt only", "Words outside it have no score."))
        elif prediction["evidence"]:
            shown.append(Note("plain", "No phrase was enough", "These scattered words may be enough only by chance."))
    if settings.get("context") == "sentence":
        shown.append(Note("plain", "Within its sentence", "The checks read no other sentence."))
    if not settings["search_complete"]:
        shown.append(Note("plain", "Search cut short", "Less evidence might do."))
    return shown


def _excerpt(prediction: Prediction) -> str:
    """The words on which an entity's evidence was checked, with an ellipsis where some were left out."""
    entity = entity_of(prediction)
    assert entity
    name = range(entity["start"], entity["end"])
    words: list[Any] = [entity, *(unit for unit in prediction["units"] if unit["start"] not in name)]
    words.sort(key=lambda word: word["start"])
    stretches = (
        [word for word in words if start <= word["start"] < end] for start, end in prediction["settings"]["part"]
    )
    return " … ".join(
        inside[0]["text"] + "".join(" " * (a["end"] < b["start"]) + b["text"] for a, b in pairwise(inside))
        for inside in stretches
    )


def probabilities(prediction: Prediction) -> list[tuple[str, float]]:
    scores = prediction["scores"]
    if unsettled(prediction):
        return [("Whole text", prediction["score"])]
    return [
        ("Whole text", prediction["score"]),
        ("Evidence alone", scores["evidence_only"]),
        ("Without it", scores["without_evidence"]),
        ("No context" if entity_of(prediction) else "No text", scores["empty"]),
    ]


def percent(probability: float) -> str:
    """Never rounded to certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


def reply(prediction: Prediction) -> str:
    """The label, or the words that answer a question."""
    span = prediction["entity"]
    return f"“{span['text']}”" if span and prediction["query"] else stated(prediction)


def headline(prediction: Prediction) -> str:
    about = subject(prediction)
    return f"“{about}” → {reply(prediction)}" if about else reply(prediction)


def in_context(text: str, prediction: Prediction) -> str:
    """The headline, with the words around an entity, so that two of one name can be told apart."""
    if not (entity := entity_of(prediction)):
        return headline(prediction)
    before, after = (
        re.findall(r"\S+\s*", text[: entity["start"]])[-3:],
        re.findall(r"\s*\S+", text[entity["end"] :])[:3],
    )
    return "".join([*before, f"[{entity['text']}]", *after, " → ", prediction["label"]])


def gloss(prediction: Prediction) -> str:
    """An NLI label, or `no answer`, in a reader's words."""
    return (
        (NLI | {NO_ANSWER: "the model found none in the text"}).get(prediction["label"].lower(), "")
        if prediction["query"]
        else ""
    )


def set_aside(prediction: Prediction) -> str:
    """Why a finding is `not mentioned` although its name is in the text."""
    reasons = dict.fromkeys(_ASIDE[m["label"]] for m in prediction["mentions"] if m["label"] in _ASIDE)
    return f"Named only {' and '.join(reasons)}." if reasons and not prediction["evidence"] else ""

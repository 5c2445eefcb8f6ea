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
_UNPLACED, _EXCERPT = "Not in the text", "Checked in an excerpt"
_ASIDE = {"asked": "as a question or a condition", "past": "as history", "other person": "as another person's"}


@dataclass(frozen=True)
class Note:
    tone: str  # "good", "plain" or "warning"
    title: str
    detail: str

    @property
    def brief(self) -> str:
        """The title, and the detail only where it is a quotation."""
        return f"{self.title}: {self.detail}" if self.title in (_UNPLACED, _EXCERPT) else f"{self.title}."


def outcome(prediction: Prediction) -> str:
    """The label, in a form that can follow a count."""
    label = prediction["label"]
    return ("not answered" if label == NO_ANSWER else "answered") if kind_of(prediction) == "question" else label


def verdict(prediction: Prediction) -> Note:
    if unsettled(prediction):
        nearest = " The marked passages are the nearest to it, and the only ones that the model read."
        detail = "There is no evidence to show." + nearest * ("shortlist" in prediction["settings"])
        return Note("plain", "Nothing settles this", detail)
    if none_given(prediction):
        return Note("warning", "Not verified", "No evidence was given that is in the text.")
    alone, empty = _inputs(prediction)
    if prediction["hollow"]:
        detail = "So no evidence can verify it. That does not mean that the answer is wrong."
        return Note("warning", f"The model says this with {empty}", detail)
    if not (prediction["verified"] and prediction["evidence"]):
        detail = "On the marked text alone, the model does not give this answer as firmly. It may still be right."
        return Note("warning", "Not verified", detail)
    detail = f"Enough alone: the model gives this answer on {alone}. That does not mean that the answer is true."
    return Note("good", "Verified", detail)


def _inputs(prediction: Prediction) -> tuple[str, str]:
    """What the model read for `verified`, and for `hollow`."""
    entity, settings = entity_of(prediction), prediction["settings"]
    if not entity:
        return "the marked text", "no text at all"
    others = "the rest of the excerpt" if settings.get("part") else "the other words"
    if any(unit["start"] == entity["start"] for unit in prediction["units"]):
        return f"the marked words, with {others} hidden", "every word hidden"
    if settings.get("part") and settings["removal"] == "delete":
        return "the name and the marked words, with all others left out", "nothing but the name"
    return f"the name and the marked words, with {others} hidden", "the words around the name hidden"


def notes(prediction: Prediction) -> list[Note]:
    """The one verdict, and then what qualifies it."""
    settings, shown = prediction["settings"], [verdict(prediction)]
    shown += [Note("warning", _UNPLACED, f"“{quote}”") for quote in prediction.get("unplaced", ())]
    if unsettled(prediction):
        return shown
    if settings.get("part"):
        shown.append(Note("plain", _EXCERPT, f"“{excerpt(prediction)}”"))
        if settings["removal"] == "mask":
            detail = "Words outside the excerpt have no score. With masks in their place, the check may fail."
            shown.append(Note("plain", "The rest was left out", detail))
        elif prediction["evidence"]:
            shown.append(Note("warning", "May be enough only by chance", "No phrase around the name was enough."))
    if shown[0].tone == "good":
        shown.append(_need(prediction))
    if "shortlist" in settings:
        read = f"{len(settings['shortlist'])} of the text's {len(prediction['units']):,} units"
        shown.append(Note("plain", "Shortlisted", f"The model read only the {read} that are nearest to the statement."))
    if settings.get("context") == "sentence":
        shown.append(Note("plain", "Within its sentence", "The checks read no other sentence."))
    if not settings["search_complete"]:
        shown.append(Note("plain", "Search cut short", "Less evidence might do."))
    return shown


def _need(prediction: Prediction) -> Note:
    context = "its sentence" if prediction["settings"].get("context") == "sentence" else "the text"
    if not prediction["necessary"]:
        return Note("plain", "Not the only evidence", f"The rest of {context} gives this answer too.")
    if entity_of(prediction):  # its probability may stay high while its ends move
        detail = f"On the rest of {context}, the answer weakens, or the name gets another label, start or end."
        return Note("plain", "Needed", detail)
    return Note("plain", "Needed", "Without the marked text, the answer changes or weakens.")


def excerpt(prediction: Prediction) -> str:
    """The words in which an entity's evidence was checked, joined as the model read them. Empty if there is none."""
    entity, part = entity_of(prediction), prediction["settings"].get("part")
    if not (entity and part):
        return ""
    name = range(entity["start"], entity["end"])
    words: list[Any] = [entity, *(unit for unit in prediction["units"] if unit["start"] not in name)]
    words.sort(key=lambda word: word["start"])
    stretches = ([word for word in words if start <= word["start"] < end] for start, end in part)
    return " ".join(
        inside[0]["text"] + "".join(" " * (a["end"] < b["start"]) + b["text"] for a, b in pairwise(inside))
        for inside in stretches
    )


def probabilities(prediction: Prediction) -> list[tuple[str, float]]:
    scores, whole = prediction["scores"], ("Whole text", prediction["score"])
    if unsettled(prediction):
        return [whole]
    checks = [("Evidence alone", scores["evidence_only"]), ("Without it", scores["without_evidence"])]
    if entity_of(prediction):
        return [whole, *(checks if prediction["evidence"] else ()), ("No context", scores["empty"])]
    return [whole, *checks, ("No text", scores["empty"])]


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

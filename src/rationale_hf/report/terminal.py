"""Highlighted evidence for a terminal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich.text import Text

from rationale_hf.report import marking, wording
from rationale_hf.results import Prediction
from rationale_hf.runs.predictions import is_finding, unsettled

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_TONES = {"good": "blue", "plain": "dim", "warning": "dark_orange"}


def printable(text: Any) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub("\ufffd", str(text))


def highlighted(line: Mapping[str, Any]) -> Text:
    """Evidence is also put in »marks«, which survive a pipe or a terminal without colour."""
    shown = Text.assemble((printable(line["id"]), "bold underline"), "\n")
    if any(map(is_finding, line["predictions"])):
        return shown.append(_findings(line["predictions"]))
    for prediction in line["predictions"]:
        shown.append(f"{printable(wording.headline(prediction))} {wording.percent(prediction['score'])}\n", "bold")
        inside = False
        for piece in marking.pieces(line["text"], prediction):
            shown.append("" if piece.evidence == inside else "»" if piece.evidence else "«", "bold")
            shown.append(printable(piece.text), "reverse" if piece.evidence else "underline" if piece.entity else "")
            inside = piece.evidence
        shown.append("«\n" if inside else "\n", "bold")
        for note in wording.notes(prediction):
            shown.append(f"{printable(note.brief)} ", _TONES[note.tone])
        if unsettled(prediction):
            shown.append(f"{wording.gloss(prediction).capitalize()}.\n")
            for index in prediction["settings"].get("shortlist", ()):
                shown.append(f"Nearest passage, not evidence: {printable(prediction['units'][index]['text'])}\n", "dim")
            continue
        scores = ", ".join(f"{name.lower()} {wording.percent(p)}" for name, p in wording.probabilities(prediction)[1:])
        shown.append(f"({scores})\n", "dim")
    return shown if line["predictions"] else shown.append("The model found nothing to report.\n", "dim")


def _findings(predictions: Sequence[Prediction]) -> Text:
    """Findings that are not mentioned, with nothing more to say, share one line."""
    shown, silent = Text(), []
    for prediction in predictions:
        if not (prediction["evidence"] or prediction["doubts"] or wording.set_aside(prediction)):
            silent.append(str(prediction["query"]))
            continue
        evidence = " ".join(word for unit in prediction["evidence"] for word in unit["text"].split())
        said = printable(f"{prediction['query']}: {wording.reply(prediction)}")
        shown.append(f"  {said} {wording.percent(prediction['score'])}", "bold")
        shown.append(f"  »{printable(evidence)}«\n" if evidence else f"  {wording.set_aside(prediction)}\n")
        for doubt in prediction["doubts"]:
            shown.append(f"    Doubt: {printable(doubt)}\n", _TONES["warning"])
    return shown.append(f"  Not mentioned: {printable(', '.join(silent))}\n", "dim") if silent else shown

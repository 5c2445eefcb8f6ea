"""Highlighted evidence for a terminal."""

import re
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from rationale_hf.report import wording

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_TONES = {"good": "blue", "plain": "dim", "warning": "dark_orange"}


def printable(text: Any) -> str:
    """Users' text must not steer the terminal."""
    return _CONTROL.sub("\ufffd", str(text))


def highlighted(line: Mapping[str, Any]) -> Text:
    """Evidence is also put in »marks«, which survive a pipe or a terminal without colour."""
    shown = Text.assemble((printable(line["id"]), "bold underline"), "\n")
    for prediction in line["predictions"]:
        shown.append(f"{printable(wording.headline(prediction))} {wording.percent(prediction['score'])}\n", "bold")
        inside = False
        for piece in wording.pieces(line["text"], prediction):
            shown.append("" if piece.evidence == inside else "»" if piece.evidence else "«", "bold")
            shown.append(printable(piece.text), "reverse" if piece.evidence else "underline" if piece.entity else "")
            inside = piece.evidence
        shown.append("«\n" if inside else "\n", "bold")
        for note in wording.notes(prediction):
            shown.append(f"{note.title}. ", _TONES[note.tone])
        scores = ", ".join(f"{name.lower()} {wording.percent(p)}" for name, p in wording.probabilities(prediction)[1:])
        shown.append(f"({scores})\n", "dim")
    return shown if line["predictions"] else shown.append("The model found nothing to report.\n", "dim")

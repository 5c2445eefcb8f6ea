"""Cut a text wherever a display marks it differently."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from rationale_hf.results import Prediction
from rationale_hf.runs.predictions import unsettled
from rationale_hf.text.units import Span


@dataclass(frozen=True)
class Piece:
    """A stretch of the text with one look."""

    text: str
    attribution: float
    heat: float  # from -1 to 1, against the claim's strongest word
    evidence: bool
    entity: bool
    near: bool = False  # a passage that was read, and settled nothing


@dataclass(frozen=True)
class Part:
    text: str
    looks: list[str]
    offer: str | None  # the value that a click on it gives


@dataclass(frozen=True)
class Stretch:
    """A unit, which a reviewer can make evidence, or what stands between two."""

    unit: int | None
    evidence: bool
    parts: list[Part]


def pieces(text: str, prediction: Prediction) -> list[Piece]:
    """The text, cut wherever its look changes. An entity is shown within its sentence or its window."""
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
    marked = []
    for start, end in pairwise(cuts):
        current = [
            starting.get(start) or (item if item and item["end"] > start else None)
            for starting, item in zip(starts, current, strict=True)
        ]
        score = current[0]["attribution"] if current[0] else 0.0
        marked.append(Piece(text[start:end], score, score / strongest, *map(bool, current[1:])))
    return marked


def quotation(text: str, prediction: Prediction) -> list[Piece]:
    """A finding's evidence. `entity` marks the words that name the finding."""
    _require_own(text, prediction["units"])
    naming: Sequence[Any] = [mention for mention in prediction["mentions"] if mention["label"] == prediction["label"]]
    naming = [value] if (value := prediction.get("value")) else naming
    words = prediction["words"] or []
    strongest = max((abs(word["attribution"]) for word in words), default=0) or 1
    parts = []
    for unit in prediction["evidence"]:
        edges = {edge for item in (*naming, *words) for edge in (item["start"], item["end"])}
        for start, end in pairwise(
            [unit["start"], *sorted(e for e in edges if unit["start"] < e < unit["end"]), unit["end"]]
        ):
            score = next((word["attribution"] for word in words if word["start"] <= start < word["end"]), 0.0)
            named = any(mention["start"] <= start < mention["end"] for mention in naming)
            parts.append(Piece(text[start:end], score, score / strongest, True, named))
        parts.append(Piece(" ", 0, 0, True, False))
    return parts[:-1]


def naming(prediction: Prediction) -> list[Span]:
    """The words that are its value or its entity, or that name its finding."""
    own = prediction.get("value") or prediction["entity"]
    items: Sequence[Any] = [own] if own else prediction.get("mentions", [])
    return [(item["start"], item["end"]) for item in items]


def stretches(
    text: str,
    units: Mapping[Span, int],
    evidence: Sequence[Span],
    looks: Mapping[str, Sequence[Span]],
    offers: Sequence[tuple[Span, str]] = (),
) -> Iterator[Stretch]:
    """The whole text. `looks` names the places that are shown differently, and `offers` the values to click."""

    def within(span: Span, start: int, end: int) -> bool:
        return span[0] < end and start < span[1]

    for start, end in pairwise(sorted({0, len(text), *(edge for span in units for edge in span)})):
        marks = [(span, look) for look, spans in looks.items() for span in spans if within(span, start, end)]
        values = [(span, value) for span, value in offers if within(span, start, end)]
        cuts = {edge for span, _ in (*marks, *values) for edge in span if start < edge < end}
        parts = [
            Part(
                text[left:right],
                list(dict.fromkeys(look for span, look in marks if within(span, left, right))),
                next((value for span, value in values if within(span, left, right)), None),
            )
            for left, right in pairwise([start, *sorted(cuts), end])
        ]
        yield Stretch(units.get((start, end)), any(within(span, start, end) for span in evidence), parts)


def _require_own(text: str, items: Sequence) -> None:
    if any(text[item["start"] : item["end"]] != item["text"] for item in items):
        raise ValueError("A result does not belong to its text. Give the texts that were explained, in the same order.")

"""What the pipeline returns: plain JSON, with the same keys for every task."""

from typing import NotRequired, TypedDict

RESULT_FORMAT = 1


class Excerpt(TypedDict):
    text: str
    start: int
    end: int


class Unit(TypedDict):
    index: int
    text: str
    start: int
    end: int
    attribution: float
    rank: int  # 1 is the most important


class Word(TypedDict):
    start: int
    end: int
    attribution: float


class Scores(TypedDict):
    evidence_only: float
    without_evidence: float
    empty: float


class Settings(TypedDict):
    method: str
    select: str
    alpha: float
    removal: str  # "delete" or "mask"
    windows: int
    search_complete: bool
    context: NotRequired[str]  # what a tagger's entity was explained within: its "sentence" or its "window"
    part: NotRequired[list[list[int]]]  # each [start, end] that the evidence was checked in, if not all of the context
    precision: NotRequired[str]  # with precision="fast": the coarsest arithmetic that was used
    shortlist: NotRequired[list[int]]  # the indices of the units that were read, if a shortlist was made


class MentionFound(Excerpt):
    label: str
    score: float
    by: str  # "model" or "rule"


class Value(Excerpt):
    value: float | str  # the number in the column's unit, or the choice
    unit: str | None
    bound: NotRequired[str]  # "<" or ">"


class Prediction(TypedDict):
    label: str
    score: float
    entity: Excerpt | None
    query: str | list[str] | None
    units: list[Unit]
    evidence: list[Unit]
    verified: bool
    necessary: bool
    hollow: bool
    words: list[Word] | None
    scores: Scores
    settings: Settings
    mentions: NotRequired[list[MentionFound]]  # these two are a finding's
    doubts: NotRequired[list[str]]
    value: NotRequired[Value | None]  # of a finding with a `unit` or `choices`
    unplaced: NotRequired[list[str]]  # with select="given": the quotes that are not in the text


def entity_of(prediction: Prediction) -> Excerpt | None:
    """A tagger's entity. The answer to a question stands under the same key, and is none."""
    return None if prediction["query"] else prediction["entity"]

"""A value that a report may state for a column, and which of several is meant."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.mentions import ANSWERS, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages

_RESTATED = 0.01  # the share by which a value may differ once it is rounded in another unit


class Tie(IntEnum):
    """How firmly a value is tied to the column's thing."""

    NONE = 0  # it is of the right kind, and only a model may take it
    NEAR = 1  # it may be the thing's, which only raises a doubt
    INFERRED = 2
    SAID = 3
    LABELLED = 4  # "Tumour size: 2 cm"


@dataclass(frozen=True)
class Candidate:
    span: Span
    value: float | str | None  # None if its unit is missing or does not fit, and for a denial of the thing
    tie: Tie
    status: str = "present"  # one of the rules' labels
    support: tuple[Span, ...] = ()  # the other words that the evidence needs
    bound: str | None = None
    ends: tuple[float, float] | None = None  # of a range
    current: bool = False  # it is said to hold now
    year: float = math.inf  # that it is given for, if it is dated
    concluding: bool = False  # it stands in the diagnosis or the impression
    second_best: bool = False  # it counts only where there is no other
    named: bool = False  # the name's other words are there too, as "discharge" is for "discharge weight"
    doubts: Mapping[Doubt, str] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        return self.status in ANSWERS[:2]

    def doubted(self, doubt: Doubt, words: str = "") -> "Candidate":
        return replace(self, doubts={**self.doubts, doubt: words})

    def dated(self, year: int | None) -> "Candidate":
        """It may no longer hold, so any later value comes before it."""
        return self if year is None else replace(self, year=year).doubted(Doubt.HISTORY)

    def guessed(self, passages: Passages) -> "Candidate":
        """With the doubt that the text does not give it outright."""
        return self.doubted(Doubt.TIED, passages.report.words(self.span))


class Column(ABC):
    """One finding that has a value, as it is looked for."""

    subject: str | None  # what the Finder looks for, beside the entry's terms
    assumes_its_subject = False  # so that a denial of it says nothing of the column
    default_pick = "first"
    keeps_untied = True  # numbers that the rules give to nothing, which a model may still choose

    def __init__(self, name: str, entry: Entry) -> None:
        self.name, self.entry = name, entry
        # Under this the Finder looks for its thing, so that no reader of findings takes that for one of its own.
        self.key = f"thing of {name} {entry}"
        self.sought = entry  # with the terms by which its subject is found
        self.is_picked = "pick" in entry  # so that any of the report's times may count
        self.typed: dict[str, str] = {}  # each choice as the user's dictionary has it, if that differs

    @abstractmethod
    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """In reading order. `things` are the mentions of its subject."""

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """What may be its value where the report ties none to the thing."""
        return iter(())

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """Where the report names the column itself, so that a value could be expected."""
        return []

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """What is worth a doubt where nothing else would raise one."""
        return iter(())

    @abstractmethod
    def rank(self, candidate: Candidate) -> float:
        """Its place from the smallest to the largest."""

    def answer(self, candidate: Candidate) -> str:
        return candidate.status if candidate.status in ANSWERS else "not mentioned"

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The other values that are nearly as good. One that is both less firm and less extreme is not."""
        others = [c for c in candidates if not same_value(c.value, chosen.value)]
        sign = {"largest": 1, "smallest": -1}.get(self.entry.get("pick", self.default_pick))
        return [c for c in others if not sign or c.tie >= chosen.tie or sign * (self.rank(c) - self.rank(chosen)) > 0]

    def pick(self, candidates: Sequence[Candidate]) -> Candidate:
        """The user's `pick` chooses among all that are said of the thing, and the default among the firmest."""
        candidates = [c for c in candidates if Doubt.IMPLAUSIBLE not in c.doubts] or candidates
        candidates = [c for c in candidates if not c.second_best] or candidates
        candidates = [c for c in candidates if c.named] or candidates
        latest = max(c.year for c in candidates)
        candidates = [c for c in candidates if c.year == latest]
        least = max(c.tie for c in candidates)
        least = min(least, Tie.SAID) if self.is_picked else least
        firm = [c for c in candidates if c.tie >= least]
        if not self.is_picked:
            firm = [c for c in candidates if c.current] or [c for c in firm if c.status == "present"] or firm
        counts = Counter(c.value for c in firm)
        return {
            "first": lambda: firm[0],
            "last": lambda: firm[-1],
            "largest": lambda: max(firm, key=self.rank),
            "smallest": lambda: min(firm, key=self.rank),
            "commonest": lambda: max(firm, key=lambda c: (c.concluding, counts[c.value])),
        }[self.entry.get("pick", self.default_pick)]()


def same_value(one: float | str | None, other: float | str | None, tolerance: float = _RESTATED) -> bool:
    if isinstance(one, float | int) and isinstance(other, float | int):
        return math.isclose(one, other, rel_tol=tolerance)
    return one == other


def past_threshold(entry: Entry, low: float, high: float, bound: str | None = None) -> str:
    """The answer for a number that lies between these. With both thresholds, it must be past both, or past either if
    they leave a normal range between them."""
    above, below = entry.get("above"), entry.get("below")
    low, high = {"<": (-math.inf, math.nextafter(high, -math.inf)), ">": (math.nextafter(low, math.inf), math.inf)}.get(
        bound or "", (low, high)
    )

    def is_past(number: float) -> bool:
        passed = [number > above] if above is not None else []
        passed += [number < below] if below is not None else []
        return any(passed) if above is not None and below is not None and above >= below else all(passed)

    edges = [edge for edge in (above, below) if edge is not None and low <= edge <= high]
    answers = {is_past(number) for number in (low, high, *edges, *[sum(edges) / 2] * (len(edges) == 2))}
    return "uncertain" if len(answers) > 1 else "present" if answers.pop() else "absent"

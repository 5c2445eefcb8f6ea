"""What every reader is asked, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rationale_hf.calls.options import Options
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.probe import Probe, Scorer
from rationale_hf.text.units import Span

Vote = tuple[float, ...]  # a model's probabilities for ANSWERS
# What a vote is about: the mention's clause; the whole text, where a no may mean silence; or the answer itself, as the
# model has seen the rules' reading.
Standing = Literal["clause", "whole", "answer"]


class Cell(NamedTuple):
    """One finding in one report."""

    report: Report
    name: str
    mentions: list[Mention]  # in reading order


@dataclass(frozen=True)
class Opinion:
    mention: Mention
    words: str  # the mention's
    reader: str
    vote: Vote | None = None  # None where no model was asked
    standing: Standing = "clause"
    known: bool = True  # whether the lexicon knows the finding's words


@dataclass(frozen=True)
class Asked:
    """What a model was shown of a mention, so that its words can be attributed."""

    premise: Span
    query: str


class Reader(ABC):
    name: str
    standing: Standing = "clause"

    def __init__(self, runner: Scorer, options: Options) -> None:
        assert options.findings
        self.findings, self.finder = options.findings, Finder(options.rules, options.findings)
        self.options = options  # under which its model is asked
        self.labels: Mapping[str, str] = {}  # for each answer that has evidence, the model's own label

    @abstractmethod
    def asked(self, report: Report, name: str, mention: Mention) -> Asked | None: ...

    @abstractmethod
    def read(self, cells: Sequence[Cell], probe: Probe) -> list[list[Opinion]]:
        """For each cell, in reading order. A reader may add mentions of its own."""

    def finds_only_in(self, report: Report, name: str, units: Collection[int]) -> bool:
        """Whether the rest of the report is sure to give no mention, so that it need not be read again."""
        return self.finder.is_only_in(report, name, units)

    def opinion(self, cell: Cell, mention: Mention, vote: Vote | None = None) -> Opinion:
        known = not self.finder.sought[cell.name].meaning.unknown
        return Opinion(mention, cell.report.words(mention.span), self.name, vote, self.standing, known)

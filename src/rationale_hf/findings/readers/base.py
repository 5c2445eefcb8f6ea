"""What every reader is asked, and what it gives."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import Finder, Mention, Report
from rationale_hf.clinical.terms import Findings
from rationale_hf.probe import Probe, Scorer
from rationale_hf.text.units import Span

Vote = tuple[float, ...]  # a model's probabilities for ANSWERS


@dataclass(frozen=True)
class Cell:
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


@dataclass(frozen=True)
class Asked:
    """What a model was shown of a mention, so that its words can be attributed."""

    premise: Span
    query: str


class Reader(ABC):
    name: ClassVar[str]
    options: Options  # under which its model is asked
    labels: Mapping[str, str]  # for each answer that has evidence, the model's own label

    def __init__(self, runner: Scorer, options: Options) -> None:
        assert options.findings
        self.findings: Findings = options.findings

    def sources(self, finder: Finder) -> Iterable:
        """Those that find mentions for this reader where no term stands."""
        return ()

    @abstractmethod
    def asked(self, report: Report, name: str, mention: Mention) -> Asked | None: ...

    @abstractmethod
    def read(self, cells: Sequence[Cell], probe: Probe) -> list[list[Opinion]]: ...

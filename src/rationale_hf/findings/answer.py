"""A finding's answer in one report, from its weighed mentions."""

from dataclasses import dataclass
from functools import cached_property

from rationale_hf.clinical.mentions import ANSWERS, Report
from rationale_hf.findings.weighing import Weighed, chances
from rationale_hf.selection.case import Supplied

NEARLY = 0.05  # scores that differ by less count as equal
_SILENT = chances(("not mentioned", 1))


@dataclass(frozen=True)
class Answer:
    name: str
    report: Report
    mentions: list[Weighed]  # in reading order
    given: Supplied | None = None  # someone's evidence, to be checked in place of our own
    every: tuple[int, ...] | None = None  # if all of the evidence is wanted, the units of each statement that is enough

    @cached_property
    def label(self) -> str:
        return _first(self.standing)

    @property
    def standing(self) -> list[Weighed]:
        """An addendum that speaks of the finding overrules the text above it."""
        amending = [mention for mention in self.mentions if mention.mention.statement.amends]
        return amending if amending and _first(amending) != "not mentioned" else self.mentions

    @property
    def amended(self) -> bool:
        earlier = _first([mention for mention in self.mentions if not mention.mention.statement.amends])
        return earlier not in (self.label, "not mentioned")

    @cached_property
    def deciding(self) -> Weighed | None:
        """The plainest mention with the answer; for `not mentioned`, the one that comes nearest to saying more."""
        agreeing = [mention for mention in self.standing if mention.answer == self.label]
        if self.label == "not mentioned":
            return min(agreeing, key=lambda mention: mention.score, default=None)
        plain = [m for m in agreeing if not m.doubts] or agreeing
        named = [m for m in plain if not m.mention.ruling.site] or plain
        # The first of nearly equal sentences decides, whatever batch each was read in.
        best = max(mention.score for mention in named)
        return next(mention for mention in named if mention.score >= best - NEARLY)

    @cached_property
    def evidence(self) -> tuple[int, ...]:
        if self.given and self.label != "not mentioned":
            return self.given.units
        if self.every:
            return self.every
        return self.deciding.mention.statement.units if self.deciding and self.label != "not mentioned" else ()

    def is_kept_by(self, other: "Answer", alpha: float) -> bool:
        """Whether another text gives this answer too."""
        label = self.label
        return other.label == label and other.probability(label) >= alpha * self.probability(label)

    def probability(self, label: str) -> float:
        return (self.deciding.chances if self.deciding else _SILENT)[ANSWERS.index(label)]


def _first(mentions: list[Weighed]) -> str:
    return min((mention.answer for mention in mentions), key=ANSWERS.index, default="not mentioned")

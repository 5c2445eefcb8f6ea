"""The predictor for findings: texts in, an answer for each finding out. Verification runs it again."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rationale_hf.findings.mentions import ANSWERS, Finder, Mention, Report
from rationale_hf.findings.stock import Stock
from rationale_hf.findings.taught import Taught
from rationale_hf.findings.terms import Terms
from rationale_hf.findings.weighing import Vote, Weighed, chances
from rationale_hf.memory import Memory
from rationale_hf.selection.case import Supplied
from rationale_hf.selection.rounding import could_have_been
from rationale_hf.text.document import Document

Question = tuple[str, str]  # a premise and a hypothesis
Voter = Callable[[list[Question]], Sequence[Vote]]

_REMEMBERED_QUESTIONS = 2**16


@dataclass(frozen=True)
class Judge:
    exact: Voter
    quick: Voter | None = None  # with fewer digits; asked first, and trusted where rounding could change nothing


@dataclass(frozen=True)
class _Asked:
    mention: Mention
    words: str
    question: Question | None


@dataclass(frozen=True)
class Answer:
    name: str
    report: Report
    mentions: list[Weighed]  # in reading order
    given: Supplied | None = None  # someone's evidence, to be checked in place of our own
    every: tuple[int, ...] | None = None  # if all of the evidence is wanted, the units of each statement that is enough

    @cached_property
    def label(self) -> str:
        return min((mention.answer for mention in self.mentions), key=ANSWERS.index, default="not mentioned")

    @cached_property
    def deciding(self) -> Weighed | None:
        """The plainest mention with the answer; for `not mentioned`, the one that comes nearest to saying more."""
        agreeing = [mention for mention in self.mentions if mention.answer == self.label]
        if self.label == "not mentioned":
            return min(agreeing, key=lambda mention: mention.score, default=None)
        # Rounded, so that the first of two equal sentences decides whatever batch each was read in.
        return max(agreeing, key=lambda m: (m.mention.likeness is None, not m.doubts, round(m.score, 2)))

    @property
    def evidence(self) -> tuple[int, ...]:
        if self.given and self.label != "not mentioned":
            return self.given.units
        if self.every:
            return self.every
        return self.deciding.mention.statement.units if self.deciding and self.label != "not mentioned" else ()

    def probability(self, label: str) -> float:
        shares: np.ndarray = self.deciding.chances if self.deciding else chances(("not mentioned", 1))
        return float(shares[ANSWERS.index(label)])


class Reader:
    """It remembers the model's votes, so that a sentence which many reports share is read once."""

    def __init__(self, terms: Mapping[str, Terms], finder: Finder, manner: Stock | Taught, language: str) -> None:
        self.terms, self.finder, self.manner, self._language = terms, finder, manner, language
        self._exact_votes: Memory[Question, Vote] = Memory(_REMEMBERED_QUESTIONS)
        self._quick_votes: Memory[Question, Vote] = Memory(_REMEMBERED_QUESTIONS)

    def read(self, requests: Sequence[tuple[Document, Sequence[str]]], judge: Judge) -> list[list[Answer]]:
        """For each document, the answers for the findings that are named with it."""
        reports = [self.finder.report(document, self._language) for document, _ in requests]
        self.manner.prepare(reports)
        mentions_by_report = [
            self.mentions(report, names) for report, (_, names) in zip(reports, requests, strict=True)
        ]
        asked = [
            _Asked(mention, report.words(mention.span), self.manner.question(report, name, mention))
            for report, named in zip(reports, mentions_by_report, strict=True)
            for name, mentions in named.items()
            for mention in mentions
        ]
        weighed = map(self._weigh, asked, self._votes(asked, judge))
        return [
            [Answer(name, report, [next(weighed) for _ in mentions]) for name, mentions in named.items()]
            for report, named in zip(reports, mentions_by_report, strict=True)
        ]

    def mentions(self, report: Report, names: Iterable[str]) -> dict[str, list[Mention]]:
        named = {name: list(self.finder.mentions(report, self.terms[name])) for name in names}
        for name, mention in list(self.manner.unnamed(report, named)):
            named[name].append(mention)
        return {name: sorted(mentions, key=lambda mention: mention.span) for name, mentions in named.items()}

    def _votes(self, asked: Sequence[_Asked], judge: Judge) -> list[Vote | None]:
        questions = {index: item.question for index, item in enumerate(asked) if item.question}
        votes: dict[int, Vote] = {}
        if judge.quick:
            rounded = zip(questions, self._quick_votes.get(list(questions.values()), judge.quick), strict=True)
            votes = {index: vote for index, vote in rounded if self._settles(asked[index], vote)}
        rest = [index for index in questions if index not in votes]
        votes.update(zip(rest, self._exact_votes.get([questions[index] for index in rest], judge.exact), strict=True))
        return [votes.get(index) for index in range(len(asked))]

    def _settles(self, asked: _Asked, vote: Vote) -> bool:
        outcomes = (self._weigh(asked, other) for other in could_have_been(vote))
        return len({(weighed.label, weighed.doubts) for weighed in outcomes}) <= 1

    def _weigh(self, asked: _Asked, vote: Vote | None) -> Weighed:
        return self.manner.weigh(asked.mention, asked.words, vote)

"""The parts of a report that say that something is there, whatever that is."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import Report
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.tokens import Phrase, Token, concepts_of
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.units import Span


@dataclass(frozen=True)
class Stretch:
    """A run of phrases that the rules read as affirmed, or as history."""

    statement: Statement
    start: int  # of its sentence, from which its tokens count
    phrases: list[Phrase]

    @cached_property
    def spans(self) -> list[Span]:
        """The whole, and each phrase."""
        each = [_span(self.start, phrase.naming) for phrase in self.phrases]
        return [(each[0][0], each[-1][1]), *each]

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for phrase in self.phrases for token in phrase.tokens]

    @cached_property
    def concepts(self) -> Concepts:
        return concepts_of(self.tokens)

    def holding(self, concepts: Concepts) -> Span:
        """From the first to the last of the words that stand for these."""
        return _span(self.start, [token for token in self.tokens if not concepts.isdisjoint(token.concepts)])


def stretches(finder: Finder, report: Report) -> Iterator[Stretch]:
    for statement in report.statements:
        yield from _of_statement(finder, report, statement)


def _of_statement(finder: Finder, report: Report, statement: Statement) -> Iterator[Stretch]:
    start, end = report.own_words(statement)

    def reading(phrase: Phrase) -> str:
        sound = finder.grammar.is_sound(" ".join(token.text for token in phrase.tokens))
        return "absent" if sound else finder.ruling(report, statement, _span(start, phrase.naming)).label

    phrases = finder.sentence(report.text[start:end]).phrases
    for label, group in groupby((phrase for phrase in phrases if phrase.naming), reading):
        run = list(group)
        if label in ("present", "past") and not all(phrase.only_places for phrase in run):
            yield Stretch(statement, start, run)


def _span(start: int, tokens: list[Token]) -> Span:
    return start + tokens[0].word.start, start + tokens[-1].word.end

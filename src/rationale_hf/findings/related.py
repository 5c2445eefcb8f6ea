"""Statements that did not match a finding, and are near it in meaning. A model may tell that they describe it."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby

import torch

from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.spelling import american
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.tokens import Phrase
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.probe.encoders import similarities
from rationale_hf.text.units import Span

_Place = tuple[Statement, Span]

_MOST = 2  # stretches for one finding in one report
_RELATED = 0.35  # the cosine from which a stretch is read
_LONGEST = 200  # characters
_SHARING = 0.1  # what it gains by having the finding's organ or noun


@dataclass(frozen=True)
class _Stretch:
    """A run of phrases that the rules read as affirmed, or as history."""

    statement: Statement
    spans: list[Span]  # the whole, and each phrase
    texts: list[str]
    concepts: Concepts


class Related:
    def __init__(self, finder: Finder, device: torch.device) -> None:
        """A user who lists terms has said how the reports word the finding, so only bare names are searched for."""
        self._finder, self._device = finder, device
        self.names = [name for name, sought in finder.sought.items() if sought.bare and not sought.exact]

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        unanswered = [[name for name in self.names if name in named and _is_open(named[name])] for named in found]
        stretches = [
            [stretch for statement in report.statements if names for stretch in self._stretches(report, statement)]
            for report, names in zip(reports, unanswered, strict=True)
        ]
        texts = list(dict.fromkeys(text for of_report in stretches for stretch in of_report for text in stretch.texts))
        plain = [american(self._finder.sought[name].plain).replace("_", " ") for name in self.names]
        cosines = dict(zip(texts, similarities(texts, plain, self._device).tolist(), strict=True))
        for index, (report, names) in enumerate(zip(reports, unanswered, strict=True)):
            for name in names:
                column, parts = self.names.index(name), self._finder.sought[name].parts
                scored = [_scored(s, [cosines[text][column] for text in s.texts], parts) for s in stretches[index]]
                near = [place for score, place in sorted(scored, key=lambda pair: -pair[0]) if score >= _RELATED]
                for mention in self._unread(report, name, found[index][name], near)[:_MOST]:
                    yield index, name, mention

    def _unread(self, report: Report, name: str, mentions: list[Mention], near: list[_Place]) -> list[Mention]:
        read = {m.statement.span for m in mentions if m.footing not in (Footing.PART, Footing.SIGN)}
        new = (
            self._finder.mention(report, name, statement, span)
            for statement, span in near
            if statement.span not in read
        )
        stated = (mention for mention in new if mention.ruling.label == "present")
        return [replace(m, footing=Footing.NEAR) for m in stated if not self._finder.is_another_thing(report, name, m)]

    def _stretches(self, report: Report, statement: Statement) -> Iterator[_Stretch]:
        finder, (start, end) = self._finder, report.own_words(statement)

        def span(first: Phrase, last: Phrase) -> Span:
            return start + first.naming[0].word.start, start + last.naming[-1].word.end

        def reading(phrase: Phrase) -> str:
            sound = finder.grammar.is_sound(" ".join(token.text for token in phrase.tokens))
            return "absent" if sound else finder.ruling(report, statement, span(phrase, phrase)).label

        phrases = finder.sentence(report.text[start:end]).phrases
        for label, group in groupby((phrase for phrase in phrases if phrase.naming), reading):
            run = list(group)
            if label in ("present", "past") and not all(phrase.only_places for phrase in run):
                spans = [span(run[0], run[-1]), *(span(phrase, phrase) for phrase in run)]
                concepts = frozenset().union(*(token.concepts for phrase in run for token in phrase.tokens))
                yield _Stretch(statement, spans, [american(report.words(span)) for span in spans], concepts)


def _scored(stretch: _Stretch, cosines: list[float], parts: Set[str]) -> tuple[float, _Place]:
    """Of a long list, only the nearest phrase is read."""
    (start, end), nearest = stretch.spans[0], stretch.spans[cosines.index(max(cosines))]
    span = (start, end) if end - start <= _LONGEST else nearest
    return max(cosines) + _SHARING * bool(parts & stretch.concepts), (stretch.statement, span)


def _is_open(mentions: list[Mention]) -> bool:
    return not any(mention.footing.counts and mention.ruling.label in ANSWERS[:3] for mention in mentions)

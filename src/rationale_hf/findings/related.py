"""Statements that have a part of a finding, and did not match it. A model may tell that they describe it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.tokens import Phrase

_MOST = 2  # statements for one finding in one report


class Related:
    def __init__(self, finder: Finder) -> None:
        """A user who lists terms has said how the reports word the finding, so only bare names are searched for."""
        self._finder = finder
        self.parts = {name: sought.parts for name, sought in finder.sought.items() if sought.bare and not sought.exact}

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        for index, (report, named) in enumerate(zip(reports, found, strict=True)):
            for name in (name for name in named if name in self.parts):
                if not any(m.footing.counts and m.ruling.label in ANSWERS[:3] for m in named[name]):
                    unread = report.without([m for m in named[name] if m.footing not in (Footing.PART, Footing.SIGN)])
                    stretches = [item for statement in unread for item in self._stretches(report, name, statement)]
                    for _, mention in sorted(stretches, key=lambda item: -item[0])[:_MOST]:
                        yield index, name, mention

    def _stretches(self, report: Report, name: str, statement: Statement) -> Iterator[tuple[int, Mention]]:
        """Each run of affirmed phrases that has some of the finding's parts, with their number."""
        finder, (start, end) = self._finder, report.own_words(statement)
        sentence = finder.sentence(report.text[start:end])
        if sentence.concepts.isdisjoint(self.parts[name]):
            return

        def read(first: Phrase, last: Phrase) -> Mention:
            span = start + first.naming[0].word.start, start + last.naming[-1].word.end
            return finder.mention(report, name, statement, span)

        def is_affirmed(phrase: Phrase) -> bool:
            sound = finder.grammar.is_sound(" ".join(token.text for token in phrase.tokens))
            return not sound and read(phrase, phrase).ruling.label == "present"

        for affirmed, group in groupby((phrase for phrase in sentence.phrases if phrase.naming), is_affirmed):
            run = list(group)
            shared = self.parts[name] & {c for phrase in run for token in phrase.tokens for c in token.concepts}
            if affirmed and shared and not all(phrase.only_places for phrase in run):
                mention = read(run[0], run[-1])
                if not finder.is_another_thing(report, name, mention):
                    yield len(shared), replace(mention, footing=Footing.NEAR)

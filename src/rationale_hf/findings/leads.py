"""Words that are no terms, but stood in a finding's evidence when a model was taught. Their sentences are read too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rationale_hf.clinical.mentions import Finder, Likeness, Mention, Report, own_words
from rationale_hf.clinical.terms import Terms

_LEAD = Likeness(close=False, enlarged=False, shortened=False, bare=False)


class Leads:
    def __init__(self, finder: Finder, leads: Mapping[str, Sequence[str]]) -> None:
        self._finder = finder
        self._leads = {name: Terms(name, words) for name, words in leads.items() if words}

    def prepare(self, reports: Sequence[Report]) -> None:
        pass

    def mentions(self, report: Report, named: Mapping[str, Sequence[Mention]]) -> Iterator[tuple[str, Mention]]:
        compounds = self._finder.grammar.cues.lists["scope", "compounds"]
        for name in (name for name in named if name in self._leads):
            for statement in report.statements:
                start, end = own_words(statement, report.units)
                if not any(mention.statement is statement for mention in named[name]):
                    for left, right in self._leads[name].find(report.text[start:end], compounds)[:1]:
                        mention = self._finder.mention(report.text, statement, (start + left, start + right))
                        yield name, replace(mention, likeness=_LEAD)

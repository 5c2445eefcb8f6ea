"""Words that are no terms, but stood in a finding's evidence when a model was taught. Their sentences are read too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.terms import Terms
from rationale_hf.findings.readers.conventions import is_named
from rationale_hf.text.units import touches


class Leads:
    def __init__(self, finder: Finder, leads: Mapping[str, Sequence[str]]) -> None:
        self._finder, self._leads = finder, {name: Terms(words) for name, words in leads.items() if words}
        self.names = self._leads.keys()

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        compounds = self._finder.grammar.cues.lists["scope", "compounds"]
        for index, (report, named) in enumerate(zip(reports, found, strict=True)):
            for name in (name for name in named if name in self._leads):
                for statement in report.without(named[name]):
                    start, end = report.own_words(statement)
                    for left, right in self._leads[name].find(report.text[start:end], compounds)[:1]:
                        mention = self._finder.mention(report, name, statement, (start + left, start + right))
                        yield index, name, replace(mention, footing=Footing.NEAR)

    def beside(self, report: Report, name: str, mentions: Sequence[Mention]) -> list[Mention]:
        """Those to add to a reader's mentions: outside the statements that name the finding, and in other words."""
        found = self.mentions([report], [{name: [m for m in mentions if is_named(m)]}])
        return [lead for *_, lead in found if not any(touches(m.span, [lead.span]) for m in mentions)]

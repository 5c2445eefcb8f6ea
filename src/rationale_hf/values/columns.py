"""The columns of a run that have values, and the candidates for them in a report."""

from collections.abc import Callable
from copy import copy

from rationale_hf.clinical.entries import Entry, Findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.sought import Sought
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.choices import Choices
from rationale_hf.values.numbers import Numbers
from rationale_hf.values.passages import Passages

# By the key that makes an entry one.
_COLUMNS: dict[str, Callable[[str, Entry, Lexicon], Column]] = {
    "unit": lambda name, entry, lexicon: Numbers(name, entry),
    "choices": Choices,
}


class Columns:
    def __init__(self, findings: Findings, finder: Finder) -> None:
        self.columns = {
            name: make(name, entry, finder.lexicon)
            for name, entry in findings.items()
            for key, make in _COLUMNS.items()
            if key in entry
        }
        self._finder = copy(finder)  # which shares the sentences that it has read
        self._finder.sources = []
        self._finder.sought = {
            name: Sought(column.subject or name, column.entry, finder.lexicon, finder.grammar)
            for name, column in self.columns.items()
        }

    def passages(self, report: Report) -> Passages:
        return Passages(report, self._finder)

    def candidates(self, passages: Passages, name: str) -> list[Candidate]:
        """In reading order. If the report only denies the column's thing, that is a candidate with no value."""
        column, report = self.columns[name], passages.report
        if not report.statements:
            return []
        mentions = self._finder.find([report], [[name]])[0][name] if column.subject else []
        things = [mention for mention in mentions if mention.footing.counts]
        things = _without_benign(passages, things)
        found = list(column.candidates(passages, things))
        if not any(candidate.tie > Tie.NEAR for candidate in found):
            others = {candidate.span: candidate for candidate in column.stand_ins(passages, things)}
            found = [*(candidate for candidate in found if candidate.span not in others), *others.values()]
        statuses = [passages.status(thing) for thing in things]
        if "absent" in statuses and not {"present", "uncertain"} & set(statuses):
            denial = things[statuses.index("absent")]
            support = tuple(report.units[unit] for unit in denial.statement.units)
            found.append(Candidate(denial.span, None, Tie.SAID, "absent", support))
        return sorted(found, key=lambda candidate: candidate.span)


def _without_benign(passages: Passages, things: list[Mention]) -> list[Mention]:
    """Beside a cancer or the thing's own name, a fibroid is not "the tumour", although it is one."""
    kinds = [{c for _, token in passages.tokens(*thing.span) for c in token.concepts} for thing in things]
    if not any("cancer" in kind or thing.footing is Footing.TERM for thing, kind in zip(things, kinds, strict=True)):
        return things
    benign = ("tumor" in kind and "cancer" not in kind for kind in kinds)
    return [thing for thing, other in zip(things, benign, strict=True) if not (other and thing.footing is Footing.KIND)]

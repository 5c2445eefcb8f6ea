"""The columns of a run that have values, and the candidates for them in a report."""

from collections.abc import Callable, Iterator
from itertools import islice

from rationale_hf.clinical.entries import Entry, Findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import touches
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.choices.depths import Depths, is_depth
from rationale_hf.values.choices.nodes import Nodes, is_any_node
from rationale_hf.values.choices.polarity import plainly_asked
from rationale_hf.values.choices.shorthand import in_words
from rationale_hf.values.choices.smoking import Smoking, is_smoking
from rationale_hf.values.choices.spread import Spread, is_spread
from rationale_hf.values.choices.verdicts import Verdicts, is_a_margin
from rationale_hf.values.dictionary import understood
from rationale_hf.values.facts import legends
from rationale_hf.values.numbers.counts import Counts, is_count
from rationale_hf.values.numbers.durations import Durations, is_duration
from rationale_hf.values.numbers.readings import Readings
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.numbers.sizes import Sizes, is_size
from rationale_hf.values.passages import Passages
from rationale_hf.values.things import Owner, things_of
from rationale_hf.values.timing import is_of_an_earlier_specimen
from rationale_hf.values.wording import pattern

_OF_THEN = r"{earlier}|biops"
_NUMBERS = ((is_size, Sizes), (is_count, Counts), (is_duration, Durations))
_CHOICES = (
    (is_depth, Depths),
    (is_a_margin, Verdicts),
    (is_any_node, Nodes),
    (is_smoking, Smoking),
    (is_spread, Spread),
)


def _numbers(name: str, entry: Entry, lexicon: Lexicon) -> Column:
    scale = Scale(name, entry)
    return next((kind for fits, kind in _NUMBERS if fits(name, scale)), Readings)(name, scale, lexicon)


def _choices(name: str, entry: Entry, lexicon: Lexicon) -> Column:
    entry, typed = in_words(name, entry, lexicon)
    name, entry, meant = plainly_asked(name, entry)
    column = next((kind for fits, kind in _CHOICES if fits(name, entry)), Choices)(name, entry, lexicon)
    column.typed = {new: typed.get(old, old) for new, old in ({c: c for c in typed} | meant | column.typed).items()}
    return column


# By the key that makes an entry one.
_COLUMNS: dict[str, Callable[[str, Entry, Lexicon], Column]] = {"unit": _numbers, "choices": _choices}


class Columns:
    def __init__(self, findings: Findings, finder: Finder) -> None:
        self.columns = {
            name: make(*understood(name, entry), finder.lexicon)
            for name, entry in findings.items()
            for key, make in _COLUMNS.items()
            if key in entry
        }
        self._finder = finder
        for column in self.columns.values():
            finder.seek(column.key, Owner(column.subject or column.name, column.sought, finder.lexicon, finder.grammar))

    def passages(self, report: Report) -> Passages:
        return Passages(report, self._finder)

    def candidates(self, passages: Passages, name: str) -> list[Candidate]:
        """In reading order. If the report only denies the column's thing, that is a candidate with no value."""
        column, report = self.columns[name], passages.report
        if not report.statements:
            return []
        things = things_of(passages, column)
        found = list(column.candidates(passages, things))
        if not any(candidate.tie > Tie.NEAR for candidate in found):
            others = {candidate.span: candidate for candidate in column.stand_ins(passages, things)}
            found = [*(candidate for candidate in found if candidate.span not in others), *others.values()]
            found += islice(_unread(passages, column, things), 1) if column.keeps_untied else ()
        if column.keeps_untied and not any(candidate.tie or Doubt.UNREAD in candidate.doubts for candidate in found):
            traces = list(islice(column.traces(passages), 1))
            found = [*(candidate for candidate in found if all(t.span != candidate.span for t in traces)), *traces]
        if not (passages.affirmed(things) or column.assumes_its_subject):
            denied = (thing for thing in things if passages.status(thing) == "absent")
            denial = next((t for t in denied if not touches(passages.around(t.span), legends(passages.text))), None)
            if denial and not any(candidate.span == denial.span and candidate.holds for candidate in found):
                found.append(Candidate(denial.span, None, Tie.SAID, "absent", passages.support(denial)))
        if not (column.is_picked or column.entry.get("when") == "ever" or pattern(_OF_THEN).search(column.name)):
            found = [c.dated(0) if c.tie and is_of_an_earlier_specimen(passages, c.span) else c for c in found]
        return sorted(found, key=lambda candidate: candidate.span)


def _unread(passages: Passages, column: Column, things: list[Mention]) -> Iterator[Candidate]:
    """Where the report names the column, and does not say why it has no value."""
    for span in column.names(passages, things):
        if not pattern("{wanting}").search(passages.text, *passages.around(span)):
            yield Candidate(span, None, Tie.NONE, doubts={Doubt.UNREAD: passages.report.words(span)})

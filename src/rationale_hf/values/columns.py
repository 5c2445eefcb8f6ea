"""The columns of a run that have values, and the candidates for them in a report."""

from collections.abc import Callable, Iterator
from itertools import islice

from rationale_hf.clinical.entries import Entry, Findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.sought import Sought
from rationale_hf.results.doubts import Doubt
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.numbers.counts import Counts, is_count
from rationale_hf.values.numbers.readings import Readings
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.numbers.sizes import Sizes, is_size
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern, phrases


def _numbers(name: str, entry: Entry, lexicon: Lexicon) -> Column:
    scale = Scale(name, entry)
    return (Sizes if is_size(name, scale) else Counts if is_count(name, scale) else Readings)(name, scale)


# By the key that makes an entry one.
_COLUMNS: dict[str, Callable[[str, Entry, Lexicon], Column]] = {"unit": _numbers, "choices": Choices}


class Columns:
    def __init__(self, findings: Findings, finder: Finder) -> None:
        self.columns = {
            name: make(name, entry, finder.lexicon)
            for name, entry in findings.items()
            for key, make in _COLUMNS.items()
            if key in entry
        }
        # It looks for other things than the findings' Finder, but shares the sentences that that has read.
        self._finder = own = Finder()
        own.grammar, own.lexicon, own.sentence = finder.grammar, finder.lexicon, finder.sentence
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
        things = self._things(passages, column)
        found = list(column.candidates(passages, things))
        if not any(candidate.tie > Tie.NEAR for candidate in found):
            others = {candidate.span: candidate for candidate in column.stand_ins(passages, things)}
            found = [*(candidate for candidate in found if candidate.span not in others), *others.values()]
            found += islice(_unread(passages, column, things), 1)
        statuses = [passages.status(thing) for thing in things]
        if "absent" in statuses and not {"present", "uncertain"} & set(statuses):
            denial = things[statuses.index("absent")]
            if not any(candidate.span == denial.span and candidate.holds for candidate in found):
                found.append(Candidate(denial.span, None, Tie.SAID, "absent", passages.support(denial)))
        return sorted(found, key=lambda candidate: candidate.span)

    def _things(self, passages: Passages, column: Column) -> list[Mention]:
        mentions = self._finder.find([passages.report], [[column.name]])[0][column.name] if column.subject else []
        things = _without_benign(passages, [mention for mention in mentions if mention.footing.counts])
        return _with_unmistakable(passages, column, things)


def _unread(passages: Passages, column: Column, things: list[Mention]) -> Iterator[Candidate]:
    """Where the report names the column, and does not say why it has no value."""
    for span in column.names(passages, things):
        if not pattern("{wanting}").search(passages.text, *passages.around(span)):
            yield Candidate(span, None, Tie.NONE, doubts={Doubt.UNREAD: passages.report.words(span)})


def _with_unmistakable(passages: Passages, column: Column, things: list[Mention]) -> list[Mention]:
    """The Finder is wary of "ER" and "neck", which can be other things. Beside a value, they are what was asked for."""
    pieces = passages.finder.lexicon.lists["pieces"]
    terms = tuple(
        term for term in (column.subject, *column.entry["terms"]) if term and (term.isupper() or term in pieces)
    )
    spans = (match.span() for match in phrases(terms).finditer(passages.text)) if terms and column.subject else ()
    new = [(a, b) for a, b in spans if not any(t.span[0] < b and a < t.span[1] for t in things)]
    return sorted([*things, *(passages.mention(column.name, span) for span in new)], key=lambda thing: thing.span)


def _without_benign(passages: Passages, things: list[Mention]) -> list[Mention]:
    """Beside a cancer or the thing's own name, a fibroid is not "the tumour", although it is one."""
    kinds = [passages.concepts(thing.span) for thing in things]
    if not any("cancer" in kind or thing.footing is Footing.TERM for thing, kind in zip(things, kinds, strict=True)):
        return things
    benign = ("tumor" in kind and "cancer" not in kind for kind in kinds)
    return [thing for thing, other in zip(things, benign, strict=True) if not (other and thing.footing is Footing.KIND)]

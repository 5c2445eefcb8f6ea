"""A finding that a report states only by a number, as it states a fever by "temperature 39.2".

The number is read as a column's would be, so that it has its own unit, sample and time.
"""

from collections.abc import Iterator
from functools import cache, lru_cache, partial

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.ranges import Range
from rationale_hf.clinical.rules import Ruling
from rationale_hf.results.doubts import Doubt
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.columns import Columns
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import quantities_in

_BOUNDS = {"high": ">", "low": "<"}
_REMEMBERED = 64  # measures
_DIGIT = regex.compile(r"\d")


class Implied:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._columns = cache(self._columns_anew)
        self._passages = lru_cache(1)(partial(Passages, finder=finder))
        self._candidates = lru_cache(_REMEMBERED)(self._candidates_anew)  # several ranges may have one measure

    def _columns_anew(self, measure: str, unit: str, ever: bool) -> Columns:
        entry: Entry = {"terms": [], "except": [], "unit": unit, "pick": "first", "when": "ever" if ever else "now"}
        columns = Columns({measure: entry}, self._finder)
        columns.columns[measure].keeps_untied = False
        return columns

    def _candidates_anew(self, passages: Passages, measure: str, unit: str, ever: bool) -> list[Candidate]:
        return self._columns(measure, unit, ever).candidates(passages, measure)

    def mentions(self, name: str, report: Report) -> list[Mention]:
        sought, found = self._finder.sought[name], dict[int, Mention]()
        if not _DIGIT.search(report.text):
            return []
        passages = self._passages(report)
        said = frozenset().union(*(wording.concepts for wording in sought.meaning.wordings))
        bounds = [None, *(bound for amount, bound in _BOUNDS.items() if amount in said)]
        for footing, ranges in ((Footing.NUMBER, sought.meaning.ranges), (Footing.SIGN, sought.meaning.near_ranges)):
            for candidate, sure in (pair for entry in ranges for pair in self._within(entry, passages, sought.ever)):
                if candidate.bound in bounds:
                    sure = sure and not sought.has_a_rival(passages.sentence(candidate.span[0])[1])
                    mention = _as_mention(passages, candidate, footing if sure else Footing.SIGN)
                    found.setdefault(candidate.span[1], mention)
        return [sought.frame.read(m, report) if sought.frame else m for m in found.values()]

    def _within(self, entry: Range, passages: Passages, ever: bool) -> Iterator[tuple[Candidate, bool]]:
        """Each with whether it is sure. A number that cannot be converted is taken as it is written."""
        for candidate in self._candidates(passages, entry.measure, entry.unit, ever):
            written = quantities_in(passages.text, *candidate.span)
            if candidate.tie <= Tie.NEAR or candidate.status != "present" or not written:
                continue
            read = isinstance(candidate.value, float) and Doubt.IMPLAUSIBLE not in candidate.doubts
            numbers = (candidate.ends or [float(candidate.value or 0)]) if read else written[0].numbers[:1]
            if read and written[0].form == "dimensions" and entry.measure.endswith("node"):
                second, first = sorted(written[0].numbers)[-2:]  # a node is judged by its short axis
                numbers = [number * second / (first or 1) for number in numbers]
            if all(entry.holds(number, candidate.bound) for number in numbers):
                # The limits of a size are for a scan, and not for a specimen.
                excised = passages.in_gross(candidate.span[0])
                yield candidate, (read or not (entry.unit and written[0].unit)) and not excised


def _as_mention(passages: Passages, candidate: Candidate, footing: Footing) -> Mention:
    """From the measure's name to its value, if they are in one unit of the text."""
    statement = passages.statement(candidate.span[0])
    own = [span for span in candidate.support[:1] if passages.units(span) == passages.units(candidate.span)]
    span = min(a for a, _ in (candidate.span, *own)), max(b for _, b in (candidate.span, *own))
    statement = statement._replace(units=passages.units(span, *candidate.support))
    return Mention(span, span, statement, Ruling("present", caveat="number"), footing)

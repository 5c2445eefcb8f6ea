"""Two choices that a report gives as one range, as in "mild to moderate" and "grade 2-3"."""

from rationale_hf.text.units import Span
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.occurrences import Occurrence
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_SPANNING = (
    r"\b(?:\w+ly|well|moderate|low|intermediate|I+|\d)[\s.]*(?:-?to-?|or|/|[-–](?<=[\dI].))[\s.]*(?:focally\s+)?$"
)
_OPENS_RANGE = r"\s*(?:to|or|[-–])\s*(?:\d|I+V?)\b(?![.,]\d)|/[a-d]\b"
_TO, _DASH = r"[\s-]+to[\s-]+", r"\s?[-–]\s?"
_IN_PLACES = r"[,\s(]+(?:with\s+)?focal(?:ly)?\s+(?:areas?\s+of\s+)?(?:grade\s+)?"
_HAS_CHANGED = r"(?<={changes}\s+from\s+(?:{scale}\s+)?\w*)"
_LEAD = 25  # characters


def as_ranges(text: str, found: list[Occurrence]) -> list[Occurrence]:
    """ "Mild to moderate" is one, and has the second's choice."""
    joined: list[Occurrence] = []
    for one in found:
        gap = (joined[-1].span[1], one.span[0]) if joined else None
        if gap and pattern(_TO).fullmatch(text, *gap) and not pattern(_HAS_CHANGED).match(text, gap[0]):
            one = one._replace(span=(joined.pop().span[0], one.span[1]))
        elif gap and one.form == "numeral" and _goes_up(text[slice(*gap)], joined[-1], one):
            first = joined.pop()
            one = first._replace(span=(first.span[0], one.span[1]), choice=one.choice)
        joined.append(one)
    return joined


def _goes_up(gap: str, one: Occurrence, other: Occurrence) -> bool:
    """ "Grade 2-3" and "grade 2 with focal grade 4" are ranges, and "grade 1-3" is a scale."""
    first, second = codes.number(one.choice), codes.number(other.choice)
    if first is None or second is None:
        return False
    return bool(pattern(_IN_PLACES + f"|{_DASH}" * (first + 1 == second)).fullmatch(gap)) and first < second


def range_of(passages: Passages, occurrence: Occurrence) -> Span | None:
    """As in "moderately to poorly differentiated" or "grade 2-3"."""
    (start, end), (first, last) = occurrence.span, passages.around(occurrence.span)
    if pattern(rf".+{_TO}(?!the\b)\w.*|G? ?[\dI]+(?:{_DASH}|{_IN_PLACES})[\dIV]+").fullmatch(passages.text, start, end):
        return start, end
    before = pattern(_SPANNING).search(passages.text, max(first, start - _LEAD), start)
    if before and not pattern(_HAS_CHANGED).match(passages.text, before.start()):
        return before.start(), end
    after = pattern(_OPENS_RANGE).match(passages.text, end, last) if occurrence.form in ("numeral", "code") else None
    return after and (start, after.end())

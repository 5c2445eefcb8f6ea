"""What the mentions of two findings say of a name that joins them, as "cirrhosis without ascites" does."""

import regex

from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.names.composites import Pair

_CAUSE_FOLLOWS = regex.compile(
    r"\b(?:(?:due|secondary|related|attribut\w+) to|2/2|from|(?:caused|induced) by|after|following|post)\b", regex.I
)
_CAUSE_LEADS = regex.compile(
    r"\b(?:caus(?:ing|es|ed(?! by))|result\w+ in|(?:leading|led) to|complicated by|(?:induced|related)(?! by| to))\b",
    regex.I,
)


def joined(pair: Pair, report: Report, main: Mention, others: list[Mention]) -> Mention:
    _, link, _, close = pair
    if link == "either" or not main.footing.counts or main.ruling.label not in ANSWERS[:2]:
        return main
    others = [other for other in others if other.footing.counts and other.ruling.label in ANSWERS[:3]]
    apart = [m for m in others if m.span[1] <= main.span[0] or m.span[0] >= main.span[1]]
    other = min(
        apart or others, key=lambda m: (close and _is_far(m, main), ANSWERS.index(m.ruling.label)), default=None
    )
    if not other:
        return main.doubted() if link == "without" else main.in_part()
    both, far = main.resting_on(other.statement.units), _is_far(other, main)
    if other.ruling.label == "uncertain":
        return both.read_as("uncertain")
    if (other.ruling.label == "present") == (link == "without"):
        return both.read_as("absent", not (close and far))
    caused = _is_caused(report, main, other) if link == "because" and not far else None
    if (link != "without" and close and far) or caused is False:
        return main.in_part()
    if link == "and":
        return both.doubted() if far or other.doubts else both
    said = {"because": caused, "with": not far, "without": True}[link]
    return both if said and other.footing in (Footing.TERM, Footing.KIND) else both.doubted()


def _is_caused(report: Report, main: Mention, other: Mention) -> bool | None:
    """False where it is the other way round, and None where no word says."""
    first, second = sorted((main.span, other.span))
    between = report.text[first[1] : second[0]]
    follows, leads = _CAUSE_FOLLOWS.search(between), _CAUSE_LEADS.search(between)
    return None if bool(follows) == bool(leads) else bool(follows) == (first == main.span)


def _is_far(one: Mention, other: Mention) -> bool:
    return one.statement.span != other.statement.span

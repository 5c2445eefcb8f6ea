"""The time or the proof that a name asks for, as "postoperative ileus" does. A report seldom says it in those words."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import regex

from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.text.units import Span, touches

# Given the proviso's words and all of the finding's mentions, the place that lets a mention meet it, if any does.
Allows = Callable[[str, Mention, list[Mention], Report], Span | None]

_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9}
_LENGTH = (
    rf"(?:(?P<count>\d+|{'|'.join(_COUNTS)})[-\s]?)?(?P<unit>h(?:ours?|rs?)?|d(?:ays?)?|w(?:ee)?ks?|months?|years?)\b"
)
_ANY_LENGTH = regex.compile(rf"\b{_LENGTH}", regex.I)
_AWAY = regex.compile(rf"\b{_LENGTH} (?:ago|earlier|before|prior|previously|later|after)", regex.I)
_RECENT = 90  # days
_OPERATION = regex.compile(
    r"\b(?:(?:intra|post)[- ]?op|POD(?!\p{L})|surgery"
    r"|operat(?:ion|ed|ing)|procedure|resection|repair|\w+(?:ectomy|otomy|plasty))",
    regex.I,
)
_AFTERWARDS = regex.compile(r"post", regex.I)
_OPERATIVE_NOTE = regex.compile(
    r"(?i)\b(?:procedure|operation)s?(?: performed)?:|operative (?:note|report)|frozen section"
)
_OLD = regex.compile(r"\b(?:chronic|known|long-?standing|permanent|pre-?existing|recurren\w+|old)\b(?<!-old)", regex.I)
_ARISES = regex.compile(
    r"\b(?:new|first|develop|diagnos|found|present(?:ed|s)|onset|show|reveal|complicat|went into)", regex.I
)
_TISSUE = regex.compile(r"biops|histo|patholog|cytolog|microscop|specimen", regex.I)


def _days(length: regex.Match | None) -> float | None:
    count = length and (length["count"] or "a").lower()
    return float(_COUNTS.get(count) or count) * _DAYS[length["unit"][0].lower()] if length and count else None


def _in_time(words: str, mention: Mention, others: list[Mention], report: Report) -> Span | None:
    away = _days(_AWAY.search(report.words(mention.clause)))
    within = away <= (_days(_ANY_LENGTH.search(words)) or _RECENT) if away else mention.ruling.caveat != "earlier"
    return mention.span if within else None


def _new(words: str, mention: Mention, others: list[Mention], report: Report) -> Span | None:
    old = _OLD.search(report.words(mention.clause)) or any(other.ruling.label == "past" for other in others)
    return mention.span if not old and _ARISES.search(report.words(mention.statement.span)) else None


def _about_an_operation(words: str, mention: Mention, others: list[Mention], report: Report) -> Span | None:
    """A story is told in order, unless its sentence says when. All of an operative note is intraoperative."""
    own, stage = report.words(mention.statement.span), words[:3].lower()
    said = {"pre": r"pre-?op|before|prior to", "int": r"intra-?op|during", "pos": r"post|after|following"}
    stated = [key for key, pattern in said.items() if regex.search(rf"(?i)\b(?:{pattern})", own)]
    if stated and (_OPERATION.search(own) or regex.search(r"(?i)pre-?op", own)):
        return mention.span if stage in stated else None
    first = (_OPERATIVE_NOTE if stage == "int" else _OPERATION).search(report.text)
    return first.span() if first and (first.start() <= mention.span[0]) == (stage != "pre") else None


def _at_discharge(words: str, mention: Mention, others: list[Mention], report: Report) -> Span | None:
    said = regex.compile(r"(?ir)discharge").search(report.text, 0, mention.statement.span[1])
    own = said and (said.start() >= mention.statement.span[0] or "discharge" in mention.statement.heading.lower())
    return said.span() if said and own else None


def _beside(pattern: regex.Pattern, words: str, mention: Mention, others: list[Mention], report: Report) -> Span | None:
    spans = (match.span() for match in pattern.finditer(report.text))
    return min(spans, key=lambda span: abs(span[0] - mention.span[0]), default=None)


def _anywhere(words: str, mention: Mention, others: list[Mention], report: Report) -> Span:
    return mention.span


class Proviso(NamedTuple):
    main: str
    words: str
    allows: Allows
    ever: bool  # history may meet it
    own: bool = True  # the name's words are looked for too

    def read(self, mention: Mention, others: list[Mention], report: Report) -> Mention:
        """The rules cannot be sure of it, so a mention that meets it has a doubt."""
        if mention.ruling.label == "absent" and _AFTERWARDS.match(self.words) and _OPERATION.search(report.text):
            in_time = self.allows(self.words, mention, others, report)  # "no fever" before it says nothing
            return mention if in_time else mention.read_as("other person")
        if mention.ruling.label not in ANSWERS[:2]:
            return mention
        span = self.allows(self.words, mention, others, report)
        units = (at for at, unit in enumerate(report.units) if span and touches(unit, [span]))
        return mention.resting_on(units).doubted() if span else mention.in_part()


_PROVEN = r"[-\s](?:proven|confirmed|verified|documented|diagnosed) "
_PROVISOS: dict[str, Allows] = {
    rf"^recent |^{_LENGTH} (?=mortality|death|readmi)|,? \(?(?:within|(?:in|during) the (?=last|past|prev|first))"
    rf" ?(?:the )?(?:(?:last|past|previous|prior|first) )?{_LENGTH}(?: (?:of|after|before|prior to) [\w ]+)?\)?$": (
        _in_time
    ),
    r"^(?:new[-\s]onset|newly[-\s]diagnosed|incident|treatment[-\s]emergent) ": _new,
    r"^(?:pre|intra|post)[-\s]?op(?:erative)? ": _about_an_operation,
    r",? \(?(?:at|on) discharge\)?$": _at_discharge,
    rf"^(?:biopsy|(?:histo|patho|cyto)\w+){_PROVEN}": partial(_beside, _TISSUE),
    rf"^culture{_PROVEN}": partial(_beside, regex.compile(r"culture", regex.I)),
    rf"^(?:\w+ly|CT|MRI|PCR|imaging|lab\w*){_PROVEN}"
    r"|^other (?:specified )?(?!than )|, uncomplicated$"
    r"|^admitted (?:with|for) |,? \(?(?:per|by|according to|meeting) [\w -]+ (?:criteria|definition)\)?$"
    r"|,? \(?(?:at|on) (?:initial |last )?"
    r"(?:presentation|admission|arrival|baseline|diagnosis|follow[-\s]?up)\)?$": _anywhere,
}


def proviso_of(name: str) -> Proviso | None:
    for pattern, allows in _PROVISOS.items():
        if match := regex.search(pattern, name, regex.I):
            main = name[: match.start()] + name[match.end() :]
            return Proviso(main, match[0].strip(), allows, allows is _in_time) if main else None
    return None

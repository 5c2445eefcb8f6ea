"""The time or the proof that a name asks for, as "postoperative ileus" does. A report seldom says it in those words."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import regex

from rationale_hf.clinical.mentions import Mention, Report

# Whether a mention may meet the proviso, given the proviso's words and all of the finding's mentions.
Allows = Callable[[str, Mention, list[Mention], Report], bool]

_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}
_COUNTS = dict(zip("a one two three four five six seven eight nine ten".split(), (1, *range(1, 11)), strict=True))
_LENGTH = (
    rf"(?:(?P<count>\d+|{'|'.join(_COUNTS)})[-\s]?)?(?P<unit>h(?:ours?|rs?)?|d(?:ays?)?|w(?:ee)?ks?|months?|years?)\b"
)
_ANY_LENGTH = regex.compile(rf"\b{_LENGTH}", regex.I)
_AWAY = regex.compile(rf"\b{_LENGTH} (?:ago|earlier|before|prior|previously|later|after)", regex.I)
_RECENT = 90  # days
_OPERATION = regex.compile(
    r"\b(?:(?:intra|post)[- ]?op|surgery|operat(?:ion|ed|ing)|procedure|resection|repair|\w+(?:ectomy|otomy|plasty))",
    regex.I,
)
_OLD = regex.compile(r"\b(?:chronic|known|long-?standing|permanent|pre-?existing|recurren\w+|old)\b(?<!-old)", regex.I)
_ARISES = regex.compile(
    r"\b(?:new|first|develop|diagnos|found|present(?:ed|s)|onset|show|reveal|complicat|went into)", regex.I
)
_TISSUE = regex.compile(r"biops|histo|patholog|cytolog|microscop|specimen", regex.I)


def _days(length: regex.Match | None) -> float | None:
    count = length and (length["count"] or "a").lower()
    return float(_COUNTS.get(count) or count) * _DAYS[length["unit"][0].lower()] if length and count else None


def _is_in_time(words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    away = _days(_AWAY.search(report.words(mention.clause)))
    return away <= (_days(_ANY_LENGTH.search(words)) or _RECENT) if away else mention.ruling.caveat != "earlier"


def _is_new(words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    old = _OLD.search(report.words(mention.clause)) or any(other.ruling.label == "past" for other in others)
    return not old and bool(_ARISES.search(report.words(mention.statement.span)))


def _is_about_an_operation(words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    """A story is told in order, unless its sentence says when."""
    own, stage = report.words(mention.statement.span), words[:3].lower()
    said = {"pre": r"pre-?op|before|prior to", "int": r"intra-?op|during", "pos": r"post|after|following"}
    if stated := [key for key, pattern in said.items() if regex.search(rf"(?i)\b(?:{pattern})", own)]:
        if _OPERATION.search(own) or "op" in own.lower():
            return stage in stated
    first = _OPERATION.search(report.text)
    return bool(first and stage != "int" and (first.start() < mention.span[0]) == (stage == "pos"))


def _is_at_discharge(words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    return "discharge" in f"{mention.statement.heading} {report.words(mention.statement.span)}".lower()


def _is_beside(pattern: regex.Pattern, words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    return bool(pattern.search(report.text))


def _may_be(words: str, mention: Mention, others: list[Mention], report: Report) -> bool:
    return True


class Proviso(NamedTuple):
    main: str
    words: str
    allows: Allows
    ever: bool  # history may meet it


_PROVEN = r"[-\s](?:proven|confirmed|verified|documented|diagnosed) "
_PROVISOS: dict[str, Allows] = {
    rf"^recent |^{_LENGTH} (?=mortality|death|readmi)|,? \(?(?:within|(?:in|during) the (?=last|past|prev|first))"
    rf" ?(?:the )?(?:(?:last|past|previous|prior|first) )?{_LENGTH}(?: (?:of|after|before|prior to) [\w ]+)?\)?$": (
        _is_in_time
    ),
    r"^(?:new[-\s]onset|newly[-\s]diagnosed|incident) ": _is_new,
    r"^(?:pre|intra|post)[-\s]?op(?:erative)? ": _is_about_an_operation,
    r",? \(?(?:at|on) discharge\)?$": _is_at_discharge,
    rf"^(?:biopsy|(?:histo|patho|cyto)\w+){_PROVEN}": partial(_is_beside, _TISSUE),
    rf"^culture{_PROVEN}": partial(_is_beside, regex.compile(r"culture", regex.I)),
    rf"^(?:\w+ly|CT|MRI|PCR|imaging|lab\w*){_PROVEN}"
    r"|^admitted (?:with|for) |,? \(?(?:per|by|according to|meeting) [\w -]+ (?:criteria|definition)\)?$"
    r"|,? \(?(?:at|on) (?:initial |last )?(?:presentation|admission|arrival|baseline|diagnosis|follow[-\s]?up)\)?$": _may_be,
}


def proviso_of(name: str) -> Proviso | None:
    for pattern, allows in _PROVISOS.items():
        if match := regex.search(pattern, name, regex.I):
            main = name[: match.start()] + name[match.end() :]
            return Proviso(main, match[0].strip(), allows, allows is _is_in_time) if main else None
    return None

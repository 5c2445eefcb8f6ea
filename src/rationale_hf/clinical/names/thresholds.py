"""A name that compares a measure with a number: "LVEF < 40%", "age 65-74", "temperature > 38 or < 36"."""

from typing import NamedTuple

import regex

from rationale_hf.clinical.ranges import number_of

_SIGN = (
    r"(?:(?P<above>(?P<equal>≥|>=|\b(?:gte?(?<=e)|ge|at least|(?:greater|more) than or equal to))"
    r"|>|\b(?:gt|over|above|exceeding|(?:greater|more|larger|higher|longer|older|bigger|thicker) than))"
    r"|(?P<equal>≤|<=|\b(?:lte|le|at most|less than or equal to))"
    r"|<|\b(?:lt|under|below|(?:less|lower|smaller|shorter|younger|fewer) than)) ?"
)
_OR_BEYOND = (
    r"(?P<equal>(?P<above>\+| (?:or|and) (?:more|greater|over|above|higher|larger|older))"
    r"| or (?:less|under|below|lower))"
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+(?:[.,]\d+)?)"
_NUMBER = rf"(?P<number>-?{_DIGITS})"
_UNIT = r" ?(?P<unit>(?:(?:x ?)?10\^?\d+)?[^\s\d<>≤≥()+x-][^\s<>≤≥()+]*(?: Hg| [CF]| per \w+)?|)(?: old)?"
_SUBJECT = r"(?P<subject>\p{L}[^<>≤≥()]*?)(?<!(?:grade|stage|class|type) ?)"
_FORMS = [
    regex.compile(pattern, regex.I)
    for pattern in (
        rf"{_SUBJECT}(?: (?:of|for|lasting|measuring|is|was))? ?\(?{_SIGN}{_NUMBER}{_UNIT}\)?",
        rf"{_SUBJECT}(?: of)? {_NUMBER}{_UNIT}{_OR_BEYOND}",
        rf"{_SUBJECT} (?:between )?{_NUMBER}%?(?: ?[-–] ?| to | and )(?P<upto>{_DIGITS}){_UNIT}",
        rf"{_SIGN}{_NUMBER} ?(?P<unit>%|[cm]m) {_SUBJECT}",
        rf"(?:{_SIGN}{_NUMBER}|{_NUMBER}(?:{_OR_BEYOND}|[-–](?P<upto>\d+))) (?P<unit>)"
        r"(?P<counted>\p{L}[\p{L} ]*s\b[a-z ]*)",
    )
]
_DEFINED = regex.compile(r"(?P<defined>[^()]*\w) ?\((?:defined as )?(?P<rule>[^()]+)\)", regex.I)
_PRESSURES = regex.compile(rf"(?:blood pressure|BP) ?(?P<sign>{_SIGN})(?P<first>\d+)/(?P<second>\d+).*", regex.I)
_BARE = regex.compile(rf"{_SIGN}{_NUMBER}{_UNIT}", regex.I)
_HAIR = 1e-6  # by which a limit moves, so that the number itself is past it


class Threshold(NamedTuple):
    subject: str
    unit: str
    limits: dict[str, float]  # an entry's `above` and `below`

    @property
    def own(self) -> bool:
        """Whether the name's words are looked for too. "CA 19-9" is no range, and "hold for SBP < 90" is no value."""
        return len(self.limits) > 1


def threshold_of(name: str) -> Threshold | None:
    if not (match := next(filter(None, (form.fullmatch(name) for form in _FORMS)), None)):
        return None
    said, number = match.groupdict(), number_of(match["number"])
    if said.get("upto"):
        limits = {"above": number - _HAIR, "below": number_of(said["upto"]) + _HAIR}
    elif said["above"]:
        limits = {"above": number - _HAIR * bool(said["equal"])}
    else:
        limits = {"below": number + _HAIR * bool(said["equal"])}
    return Threshold(said.get("subject") or f"number of {said['counted']}", match["unit"], limits)


def criteria(name: str) -> list[str]:
    """The parts of a name that has a threshold among several, any of which counts: "hypotension (SBP < 90)"."""
    defining = _DEFINED.fullmatch(name)
    rule = defining["rule"] if defining else name
    if defining and _BARE.fullmatch(rule):  # "nodule (> 5 mm)" is one threshold
        return []
    if both := _PRESSURES.fullmatch(rule):
        rule = f"systolic BP {both['sign']}{both['first']} mmHg or diastolic BP {both['sign']}{both['second']} mmHg"
    parts = regex.split(
        r",? or (?!more|greater|over\b(?! \d)|above$|higher|larger|older|less$|under$|below$|lower$|equal)", rule
    )
    for at, part in enumerate(parts):
        if _BARE.fullmatch(part):  # it shares the measure before it. Alone, "over 65" is an age
            earlier = threshold_of(parts[at - 1]) if at else None
            parts[at] = f"{earlier.subject if earlier else 'age'} {part}"
    parts = [defining["defined"], *parts] if defining else parts
    return parts if parts != [name] and any(map(threshold_of, parts)) else []

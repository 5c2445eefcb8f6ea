"""A finding that a text states only by a number, as it states a fever by "temperature 39.2"."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from rationale_hf.clinical.vocabulary import Word
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_ENTRY = regex.compile(r"(.*\p{L}.*?) (\d+(?:\.\d+)?) to (\d+(?:\.\d+)?)(?: (cm|ml))?")
# From a measure's name to its value. A change, a target or a limit is no value.
_GAP = (
    r"(?: ?\([^()\d]{1,12}\)|\)|\+(?= ))?"
    r"(?:[\s:=,~(-]|\b(?:is|was|were|of|at|levels?|counts?|value|concentration|measur\w+"
    r"|(?:previously|initially) normal|but|now|today"
    r"|recorded|(?:found )?to be|calculated|as|around|up ?to|(?:the )?(?:largest|biggest)"
    r"|showed|ha[sd]|being|reach\w+|about|approx\w*|estimated|only|(?!formerly)\w+ly|low|high|nadir(?:ed)?|peak(?:ed)?|stable"
    r"|remain\w*|still|then|came back|(?:on|at|upon) (?:admission|arrival|presentation|discharge|repeat|day \d+)"
    r"|in the(?= (?:\w+ )?\d+0['’]?s\b)|mid|this (?:morning|am|evening)|overnight|yesterday"
    r"|(?:dropped|fell|fallen|risen|declined|rose|spiked|increased"
    r"|decreased|elevated|up|down|drifted|(?:up|down)?trend(?:ed|ing)|dipped|climbed|jumped|improved|worsened|went)"
    r"(?: up| down)?(?: from \d[\d./]* ?[^\s\d]{0,8})? to"
)
_VALUE = spaced(
    _GAP + r")\b)*+(\d{1,3}(?:[, ]\d{3})+(?!\d)|\d+(?:[.,]\d+)?)"
    r"(?:\s*[-–]\s*(\d+)(?=\s*%))?(?!\d|\s*(?:[-–]|to )\s*\d|\s*(?:hours?|days?|weeks?|months?)\b)",
    regex.I,
)
# An organ's own size ends its phrase. In "Spleen: 14 cm cyst" the size is another thing's.
_SIZE = regex.compile(
    _GAP + r"|with an?(?: \w+(?:al|ar|um))?(?= (?:diameter|length|span|size|volume))|weigh\w+"
    r"|spans?|spanning|size|length|volume|diameter|calib(?:er|re)|thickness|wall|abnormal|prominent)\b)*+"
    r"(?P<number>\d+(?:[.,]\d+)?)(?:\s*[x×]\s*(?P<number>\d+(?:[.,]\d+)?))*\s*(?P<unit>[cm]m|ml|cc|g)(?:(?<=g)(?:ra)?ms?)?\b"
    r"(?=\s*(?:$|[.,;)\n]|(?:in|and|with|long|thick|at|on|which|\w+ly)\b))",
    regex.I,
)
# As in "a 2 cm short axis node", where no other noun follows as it does in "a 2 cm liver cyst".
_SIZE_AHEAD = spaced(
    r"(?<=(?<![\d.<>~-] ?|\b(?:than|under|to) )"
    r"(?P<size>(?P<number>\d+(?:\.\d+)?)(?: ?[x×] ?(?P<number>\d+(?:\.\d+)?))*[ -]?(?P<unit>[cm]m))"
    r"(?: (?:short[ -]axis|left|right|\p{L}+(?:al|ar|ary|ic|ing))){0,3} )",
    regex.I,
)
_IS_THE_NOUN = regex.compile(r"(?<!ic|al|ar)\s*(?:$|[.,;()\n]|(?:is|was|in|at|on|and|with|which|\w+ed)\b)", regex.I)
_DECIMAL = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:[.,]\d+)?"
# "146.9 pg/mL (normal: 10-65 pg/mL)", "21 (<20)", "(194 ng/L, normal < 10)"
_AND_ITS_REFERENCE = spaced(
    _GAP + rf")\b)*+(?P<bound>[<>] ?)?(?P<value>{_DECIMAL}) ?(?P<unit>[\p{{L}}%/]*)"
    r"(?: ?[(\[]|[,;] (?=n|ref))(?:(?:normal|ref(?:erence)?|range|values?|nl?|n[vr])\b[\s:.,]*)*"
    rf"(?:(?P<low>{_DECIMAL}) ?(?:[-–]|to) ?(?P<high>{_DECIMAL})|[<≤] ?(?P<high>{_DECIMAL})|[>≥] ?(?P<low>{_DECIMAL}))"
    r" ?(?P=unit)?[)\]]",
    regex.I,
)
_CHANGE = spaced(r"(?:(?:in|de)creased|dropped|declined|rose|risen|climbed) (?:to|from) \d", regex.I)
_UNITS = {"cm": ("cm", 1), "mm": ("cm", 0.1), "ml": ("ml", 1), "cc": ("ml", 1), "g": ("ml", 1)}


@dataclass(frozen=True)
class Range:
    measure: str  # a concept
    which: frozenset[str]  # the others of its name, as the abdomen is for the abdominal aorta
    low: float
    high: float
    unit: str | None  # for an organ's size
    text: str


def parsed(entry: str, concepts_of: Callable[[str], tuple[str, ...]]) -> Range:
    if not (match := _ENTRY.fullmatch(entry.strip())):
        raise ValueError(f"A range must be like 'temperature 38 to 43' or 'spleen 14 to 40 cm'; got {entry!r:.60}.")
    *which, measure = concepts_of(match[1])
    return Range(measure, frozenset(which), float(match[2]), float(match[3]), match[4], entry)


def measured(entry: Range, text: str, word: Word) -> Iterator[Span]:
    """The word with its value, if it names the range's measure and the value is in that range."""
    stretch = entry.unit and word.concepts[-1].endswith(f" {entry.measure}")  # the ascending aorta is the aorta
    if entry.measure not in word.concepts and not stretch:
        return
    if match := (_SIZE if entry.unit else _VALUE).match(text, word.end):
        span = word.start, match.end()
    elif entry.unit and _IS_THE_NOUN.match(text, word.end) and (match := _SIZE_AHEAD.match(text, word.start)):
        span = match.start("size"), word.end
    else:
        return
    value, unit = _size(match) if entry.unit else (number_of(match[2] or match[1]), None)
    if unit == entry.unit and entry.low <= value <= entry.high:
        yield span


def past_its_reference(text: str, position: int) -> tuple[str, int] | None:
    """Whether the value after this position is "high" or "low" by the range beside it, and where that ends."""
    if not (match := _AND_ITS_REFERENCE.match(text, position)):
        return None
    value = number_of(match["value"])
    high, low = match["high"] and value > number_of(match["high"]), match["low"] and value < number_of(match["low"])
    high, low = high and "<" not in (match["bound"] or ""), low and ">" not in (match["bound"] or "")
    return ("high" if high else "low", match.end()) if high or low else None


def is_a_change(text: str, word: Word) -> bool:
    """A pressure that "decreased to 120/70" is not thereby low."""
    return bool(_CHANGE.match(text, word.start))


def _size(match: regex.Match) -> tuple[float, str]:
    unit, factor = _UNITS[match["unit"].lower()]
    return round(max(map(number_of, match.captures("number"))) * factor, 6), unit


def number_of(digits: str) -> float:
    return float(regex.sub(r"[, ](?=\d{3}\b)", "", digits).replace(",", "."))

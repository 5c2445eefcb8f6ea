"""The numbers that a text states, each with its unit: dimensions, ranges, bounds and ratios."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from rationale_hf.clinical.spelling import ARABIC
from rationale_hf.text.units import Span
from rationale_hf.values.units import convert, unit_at
from rationale_hf.values.wording import pattern

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen".split()  # noqa: SIM905
_WORDS += ["seventeen", "eighteen", "nineteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SPELT = {word: n for n, word in enumerate(_WORDS)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SPELT["single"] = 1
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_NUMBERED_DAY = regex.compile(
    r"\b(?|(?:day|POD)\s*#?(\d{1,3})\b|(?|(\d{1,3})(?:st|nd|rd|th)|(\L<ordinals>))\s+(?:[\w-]+\s+)?day\b)",
    regex.I,
    ordinals=_ORDINALS,
)
_GROUPED = r"[1-9]\d?,\d\d,\d{3}(?!\d)|"  # as India groups them
_GROUPED += r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?(?!\d)|[1-9]\d{0,2}[ \u00a0\u2009\u202f](?:000|\d00(?= ?/))(?!\d)"
_COUNT_OF_CELLS = regex.compile(r"[1-9]\d{0,2}\.\d\d0 ?(?:cells ?)?/ ?(?:mm|[µμu]l|mcl)", regex.I)  # has no decimals
_SPLIT = r"0\. \d\d?(?!\d)|\d\. \d(?= ?[cm]m\b)"  # by a scan
_DIGITS = rf"{_GROUPED}|{_SPLIT}|\d{{1,12}}(?:[.,·]\d{{1,12}})?(?!\d)|\.\d{{1,12}}"
_TENS_AND_ONES = rf"(?:{'|'.join(_TENS)})(?:(?:[ -]|-\.? {{1,2}})(?:{'|'.join(_WORDS[1:10])}))?"
_NUMBER = regex.compile(rf"{_DIGITS}|(?:{_TENS_AND_ONES}|{'|'.join(_WORDS)}|(?<=\ba )single)\b", regex.I)
# Digits inside a word, as in "B12" and "Ki-67", are a name. So are dates and times.
_START = regex.compile(rf"(?<![\w#^](?<!nodes?\s\(?x)|\d[.,]|\p{{L}}\.(?=\d\D))(?:{_NUMBER.pattern})", regex.I)
_NO_QUANTITY = regex.compile(
    r"\d{1,4}([/.-])\d{1,2}\1\d{2,4}|(?<!\p{L}-)\d\d?:\d\d|\d+(?:st(?! \d\d? ?lb)|nd|rd|th)\b|\d\d?\s*o.?\s*clock",
    regex.I,
)
_AXIS = r"(?-i:AP|TR|CC|SI|ML|TV)"
_JOINTS = {
    "dimensions": regex.compile(
        r"\s*(?:\([^()\d]{1,20}\)\s*|" + _AXIS + r"\s*|(?<=m\s+)(?:\p{L}+\s+){1,4}(?=[x×]))?"
        r"(?:[x×*]{1,2}|by\b|(?<=\d):(?=[\d.]+:[\d.]+ ?cm)|(?<=\d:[\d.]+):(?=[\d.]+ ?cm))\s*",
        regex.I,
    ),
    "range": regex.compile(r"(?!\s\s+-\d|\t)\s*(?:[-–—~]|to\b)\s*", regex.I),
    "ratio": regex.compile(
        r"(?:\s*\(\d+\))?\s*(?:[+s]?/|\(?(?:out\s+)?of(?:\s+(?:the|a total of))?\b|over\b"
        r"|from(?= \d+ (?:lymph )?nodes))\s*",
        regex.I,
    ),
    "sum": regex.compile(r"(?<=\b\d)\.? ?\+\.? ?(?=\d\b)"),
}
_FRACTIONS = {"1/2": 0.5, "½": 0.5, "and a half": 0.5, "1/4": 0.25, "¼": 0.25, "3/4": 0.75, "¾": 0.75}
_FRACTION = regex.compile(r"[ -]?(½|¼|¾|(?<=[ -])(?:1/[24]|3/4|and[ -]a[ -]half))(?=[ -]?\p{L})", regex.I)
_TOLERANCE = regex.compile(r" ?(?:±|\+ ?/ ?-) ?\d+(?:\.\d+)?")
_BEFORE_UNIT = regex.compile(rf"\s+(?:{_AXIS} |\({_AXIS}\) )?(?=[cm]m\b)" r"|[-‐‑–](?=\p{L})|[^\S\n]{1,8}", regex.I)
_BOUNDS = {
    "<": r"<=?|≤|(?:less|smaller|lower|fewer) than|(?:no|not) (?:more|greater|larger) than|under|below|at most",
    ">": r"(?<![-=])>=?|≥|(?<!not? )(?:more|greater|larger|higher) than|over|above|at least|exceeding|in excess of",
}
_BOUND = regex.compile(
    rf"(?r)(?<!\w)(?:(?P<below>{_BOUNDS['<']})|(?P<above>{_BOUNDS['>']}))(?: or equal to| ?(?:or|/) ?=)?\s*", regex.I
)
_BOUND_AFTER = regex.compile(
    r"\s+or\s+(?:(?P<below>less|smaller|lower|below)|more|greater|larger|higher|above)\b", regex.I
)
# After most words a dash only introduces the number: "sodium -140".
_MINUS = r"(?<=(?P<sign>−|(?<=\s)− |(?<!plus or |plus/)\bminus )"
_MINUS += r"|{signed}(?::|\s+(?:of|is|was))?\s+(?P<sign>[-–])"
_MINUS += r"|{signed} ?[:=] ?(?P<sign>[-–]) ?|(?:(?-i:\bBE)|\b[TZ].?score)(?P<sign>-))"
_MINUS += r"|(?<=\s(?P<sign>-))\d+ ?HU\b"
_MINUS_UNLESS_A_LENGTH = r"(?<=(?:^|[=(]\s*|:\s+|\b(?:of|is|was|at)\s+)(?P<sign>-))"
_DASHED = regex.compile(r"(?<=[\p{L}):=,] +[-–])")
_MINUS_IF_BARE = regex.compile(r"(?<=(?:\b(?:and|to)\s|\s\s|\t)(?P<sign>-))")
# "Ferritin 8 (13-150 ng/mL)"
_BRACKETED_RANGE = (
    r"\s*(?:{flag}\s*)?[(\[]\s*(?:{reference}[\w\s:,]{0,12}?)?(?:[\d.,]+\s*(?:[-–]|to)|[<>≤≥])\s*[\d.,]+\s*"
)
_AND_SO_MANY, _ENDS = (
    r",?[\s-]*(?:and[\s-]+)?(\d\d?(?:\.\d)?)[\s-]*?(?:%s)\b",
    r"(?=[,;.)]?(?:$|\s))(?! *(?:k|lb|pound|stone|inch))",
)
_SMALLER = {
    "year": ("month", "months?"),
    "foot": ("inch", rf"in(?:ch(?:es)?)?|(?<=\b\d ?\w+ \d+){_ENDS}"),
    "meter": ("centimeter", rf"(?<=\b[12] ?m ?\d\d ?)(?:cm|{_ENDS})"),
    "pound": ("ounce", "oz|ounces?"),
    "hour": ("minute", "min(?:ute)?s?"),
}
_WEEKS_AND_DAYS = regex.compile(r"(?<=\b\d\d)(?: ?\+ ?[0-6](?:/7)? ?(?:weeks?|wks?)|w ?[0-6]d)\b", regex.I)
_FEET = regex.compile(r"['’′]\s*(\d\d?(?:\.\d)?)\s*(?:[\"”″]|'')?")
_STONES = regex.compile(r" ?st(?:ones?)? ?(\d\d?) ?(?:lbs?|pounds?)\b", regex.I)
_BRACKET = regex.compile(
    r"(?r)(?<=\p{L}\s*)(?|[(\[](?:in )?([^()\[\]]{1,25})[)\]][^\S\n]*[:=|]?|\bin (\p{L}{2,12}) ?[:=])[^\S\n]*"
)
_AGE_AND_SEX = regex.compile(
    r"(?<=(?:^|[.\n]|\b(?:[Aa]n?|[Pp]t)|(?<!\b(?i:T|Tmax|temp\w*|fever|size)):)\s*\d\d)\s?/?\s?[MF]\b"
    r"(?![/.]\w| (?:\w+ )?(?i:foley|catheter|tube|drain|sheath|pigtail))"
)
# "1G" is a block of tissue, the letter in "8 L 13-150" marks a low result, and "in the 90s" is no time.
_NO_UNIT = regex.compile(
    r"(?<=\b\d)G\b| +[HL](?=\s*[(\[]?[\d.]+ ?[-–] ?\d)|(?<=\b(?:in|the|his|her|early|mid|late)[ -]\d+0) ?s\b"
    r"|(?<=\d0)s(?=/\d+0s)|(?<=s/\d+0)s\b"
)
_AFTER_AGE = regex.compile(
    r"(?<=\b(?:the age of|at age) )\d\d?(?=[.,;)]|$| (?:and|with|when|for|after|s?he)\b)", regex.I
)
# "Two foci, 1.3 and 0.4 cm"
_SHARED_UNIT = regex.compile(
    r"(?:(?=\d+\.\d)|(?<=\p{L}, |\())[\d.]+(?:, [\d.]+){0,4},? and [\d.]+ ?([cm]m)\b(?![/²\d])"
)
# "60 mg of prednisolone per day", and not "40 mg twice daily"
_ONCE = regex.compile(
    r"\)?(?: (?!twice|thrice|times|two|three|four|[bt]\.?i?d|and\b|or\b|every|then)[\p{L}./-]+){0,3}?,? "
    r"(?:(?:once )?(?:daily|nightly|(?<week>weekly))"
    r"|(?:once a|once per|per|a|every|each) (?:day|(?<week>week))|[oq]\.?d)\b",
    regex.I,
)
_YEAR = regex.compile(r"(?:19|20)\d\d")  # "from 4 in 2019 to 6"
_TOTAL = regex.compile(r"\s*=\s*\d\d?\b")
_CHANGED = (
    r"(?:{changes}(?:\s+\w+){0,3}|\b(?!{measures}|rang|var|extend)\w+ed|\bup|\bdown)\s+from\s+"
    r"(?:(?:an?|his|her|the)\s+(?:\w+\s+){1,2}of\s+)?$|{changes}\s+by\s+$"
)
_MOST_PARTS = 4


@dataclass(frozen=True)
class Quantity:
    span: Span  # with its bound and its unit
    numbers: tuple[float, ...]
    units: tuple[str | None, ...]  # each number's, as Pint writes it
    form: str = "single"  # or "dimensions", "range", "ratio" or "sum"
    bound: str | None = None
    spelt: bool = False  # in words
    unclear: bool = False  # "1,250" is also a decimal number
    each: str | None = None  # "day" or "week", for an amount that is taken once in that time
    dashed: bool = False  # a dash before it may be a minus, or only introduce it

    @property
    def unit(self) -> str | None:
        return self.units[-1]

    @property
    def is_a_time(self) -> bool:
        return self.unit in ("year", "month", "week", "day", "hour", "minute")


@lru_cache(256)
def quantities(text: str) -> list[Quantity]:
    """In reading order."""
    found: list[Quantity] = []
    position = 0
    while start := _START.search(text, position):
        if other := _NO_QUANTITY.match(text, start.start()):
            position = other.end()
            continue
        quantity = _quantity(text, start)
        position = quantity.span[1]
        found += _unless_a_change(text, quantity)
    return found


def quantities_in(text: str, start: int, end: int) -> list[Quantity]:
    """Those that begin there."""
    found = quantities(text)
    return found[slice(*(bisect_left(found, edge, key=lambda quantity: quantity.span[0]) for edge in (start, end)))]


def roman(text: str, span: Span) -> Quantity:
    """A grade such as "III" or "G3", which is a number only after its name."""
    written = text[slice(*span)].removeprefix("G")
    return Quantity(span, (float(ARABIC.get(written, written)),), (None,))


def numbered_day(text: str, start: int, end: int) -> Quantity | None:
    """ "Day 5" or "the fifth postoperative day", which is a length of time only for a stay."""
    if not (day := _NUMBERED_DAY.search(text, start, end)):
        return None
    number = _ORDINALS.index(day[1].lower()) + 1 if day[1].isalpha() else int(day[1])
    return Quantity(day.span(), (float(number),), ("day",))


def after_and(text: str, quantity: Quantity) -> Quantity | None:
    """The one that only "and" parts from it."""
    start = quantity.span[1] + len(" and ")
    following = quantities_in(text, start, start + 1) if text.startswith(" and ", quantity.span[1]) else []
    return following[0] if following else None


def with_next_unit(text: str, quantity: Quantity) -> Quantity | None:
    """The first number of "8.4 and 5.1 mg/dL"."""
    if quantity.unit or not (second := after_and(text, quantity)):
        return None
    return replace(quantity, units=(second.unit,) * len(quantity.units))


def glued(text: str, position: int) -> Quantity | None:
    """The number of "HR112", which is one only after its name."""
    number = _NUMBER.match(text, position) if regex.match(r"\d(?![+⁺])", text[position : position + 2]) else None
    return number and _quantity(text, number)


def halved(text: str, name: Span, quantity: Quantity) -> Quantity | None:
    """The name's number in "QT/QTc 400/440" or "peak/mean gradient 70/45"."""
    if quantity.form != "ratio" or name[0] > quantity.span[0] or "/" not in text[slice(*quantity.span)]:
        return None
    if pattern("{scale}").search(text, name[0], quantity.span[0]):  # "WHO/ISUP grade 3/4"
        return None
    joint = r"\s?/\s?" + "|-" * (quantity.unit == "milligram")  # two drugs in one tablet
    second = bool(pattern(rf"(?<=\p{{L}}[+⁺]?(?:{joint}))").match(text, name[0]))
    if not (second or pattern(r"[+⁺]?\s?/\s?\p{L}").match(text, name[1])):
        return None
    return replace(quantity, numbers=(quantity.numbers[second],), units=quantity.units[-1:], form="single")


def in_words(number: int) -> str:
    return _WORDS[number] if number < len(_WORDS) else str(number)


def _quantity(text: str, first: regex.Match) -> Quantity:
    start, form, number = first.start(), "single", first
    parts: list[tuple[float, str | None]] = []
    while True:
        value, unit, end = _with_unit(text, number)
        parts.append((value, unit))
        joined = ((name, joint.match(text, end)) for name, joint in _JOINTS.items() if form in ("single", name))
        following = [(name, n) for name, gap in joined if gap and (n := _NUMBER.match(text, gap.end()))]
        if not following or len(parts) == (_MOST_PARTS if form == "dimensions" else 2):
            break
        name, number = following[0]
        its_unit = _with_unit(text, number)[1]
        mixed = name == "range" and first[0][0].isalpha() != number[0][0].isalpha()  # "block 10 - eight nodes"
        mixed = mixed or (name == "range" and _YEAR.fullmatch(first[0]) and number_in(number[0]) < value)
        if mixed or (name == "ratio" and unit) or (name == "range" and unit and its_unit != unit):
            break
        form = name
    if form == "sum":  # "3+4=7"
        end = total.end() if (total := _TOTAL.match(text, end)) else end
    if not any(unit for _, unit in parts) and (named := _unit_before(text, start) or _unit_of_range(text, end)):
        parts = [(value, named) for value, _ in parts]
    if not parts[-1][1] and (shared := _SHARED_UNIT.match(text, start)):
        parts = [(value, "centimeter" if shared[1].lower() == "cm" else "millimeter") for value, _ in parts]
    numbers = [value for value, _ in parts]
    minus = pattern(_MINUS).match(text, start) or (not parts[-1][1] and _MINUS_IF_BARE.match(text, start))
    if not minus and parts[-1][1] not in ("centimeter", "millimeter"):
        minus = pattern(_MINUS_UNLESS_A_LENGTH).match(text, start)
    if minus and not first[0][0].isalpha():
        numbers[0], start = -numbers[0], minus.start("sign")
    bound = _BOUND.match(text, max(start - 40, 0), start) or _BOUND_AFTER.match(text, end)
    units = tuple(next((unit for _, unit in parts[at:] if unit), parts[0][1]) for at in range(len(parts)))
    return Quantity(
        (min(start, bound.start()), max(end, bound.end())) if bound else (start, end),
        tuple(numbers),
        units,
        form,
        bound and ("<" if bound["below"] else ">"),
        first[0][0].isalpha(),
        bool(regex.fullmatch(r"[1-9],\d\d[1-9]", first[0])),
        ("week" if once["week"] else "day") if units[-1] and (once := _ONCE.match(text, end)) else None,
        form == "single" and first[0][0].isdigit() and bool(_DASHED.match(text, start)),
    )


def _with_unit(text: str, number: regex.Match) -> tuple[float, str | None, int]:
    value, end = number_in(number[0]), number.end()
    value = float(round(1000 * value)) if _COUNT_OF_CELLS.match(text, number.start()) else value
    if (inches := _FEET.match(text, end)) and value < 8:
        return 12 * value + float(inches[1]), "inch", inches.end()
    if pounds := _STONES.match(text, end):
        return 14 * value + float(pounds[1]), "pound", pounds.end()
    if _AGE_AND_SEX.match(text, end):
        return value, "year", end
    if days := _WEEKS_AND_DAYS.match(text, end):  # completed weeks, as a pregnancy is dated
        return value, "week", days.end()
    if _NO_UNIT.match(text, end):
        return value, None, end
    part = _FRACTION.match(text, end) if value.is_integer() else None
    if part and _unit_after(text, part.end()):
        value, end = value + _FRACTIONS[part[1].lower().replace("-", " ")], part.end()
    end = tolerance.end() if (tolerance := _TOLERANCE.match(text, end)) else end
    unit, end = _unit_after(text, end) or (None, end)
    unit = unit or ("year" if _AFTER_AGE.match(text, number.start()) and value.is_integer() else None)
    smaller, written = _SMALLER.get(unit or "", ("", ""))
    if unit and smaller and value.is_integer() and (rest := pattern(_AND_SO_MANY % written).match(text, end)):
        return (convert(value, unit, smaller) or 0) + float(rest[1]), smaller, rest.end()
    return value, unit, end


def _unit_after(text: str, end: int) -> tuple[str, int] | None:
    gap = _BEFORE_UNIT.match(text, end)
    return unit_at(text, gap.end() if gap else end)


def _unit_before(text: str, start: int) -> str | None:
    """As a form has it: "Size (cm): 3.5"."""
    bracket = _BRACKET.match(text, max(start - 40, 0), start)
    if not bracket or regex.fullmatch(r"(?!g)\p{L}", bracket[1]):  # "(s)" makes a plural, and "(H)" marks a high result
        return None
    found = unit_at(text, bracket.start(1))
    return found[0] if found and found[1] == bracket.end(1) else None


def _unit_of_range(text: str, end: int) -> str | None:
    bracket = pattern(_BRACKETED_RANGE).match(text, end)
    found = bracket and unit_at(text, bracket.end() + 2 * text.startswith(") ", bracket.end()))
    return found[0] if found else None


def number_in(written: str) -> float:
    if written[0].isalpha():
        return float(sum(_SPELT.get(word, 0) for word in regex.findall(r"\w+", written.casefold())))
    if regex.fullmatch(rf"{_GROUPED}|\d+\s\d+", written):
        return float(regex.sub(r"[^\d.]", "", written))
    return float(regex.sub(r"[,·]|\. ", ".", written))


def _unless_a_change(text: str, quantity: Quantity) -> Iterator[Quantity]:
    """In "grown from 2 to 3 cm" the numbers are no range, but two readings."""
    start, end = quantity.span
    changed = pattern(_CHANGED).search(text, max(start - 80, 0), start)
    if quantity.form == "range" and changed:
        last = list(_JOINTS["range"].finditer(text, start, end))[-1]
        spans = (start, last.start()), (last.end(), end)
        for span, number, unit in zip(spans, quantity.numbers, quantity.units, strict=True):
            yield replace(quantity, span=span, numbers=(number,), units=(unit,), form="single")
    else:
        yield quantity

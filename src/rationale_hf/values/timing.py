"""When a value held: now, or at an earlier study."""

from itertools import islice

import regex

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import like, pattern, times_in

# What may stand between a name and its present value, with an earlier one in it.
UNTIL_NOW = (
    r".{0,30}\b(?:from|(?<={changes}\s+)by)\b.{1,40}\bto\s+"
    r"|.{0,60}(?:[,;]|\band|\bbut)\s+(?:(?:it\s+)?is\s+)?(?:now|today|currently)\s+(?:is\s+)?"
)

_NEAR = 45  # characters in which a cue speaks of a value
_EARLIER = (
    r"(?:{earlier}(?:(?!{now}|(?<=\d.*)\bto\s+$)[^\d;)]|{date}){0,40}"
    r"|(?<!(?:rang|var)\w+\s+(?:in\s+\w+\s+)?)\bfrom\s+(?:an?\s+)?(?:\w+\s+of\s+)?"
    r"|(?:\(|(?<=\d ?[cm]m),)\s*was\s+"
    r"|\b(?:baseline|usual)\s+\w+(?:\s+\w+)?\s+is\s+(?:\w+\s+)?)$"
)
# What is only compared with an earlier time: "at her baseline of 1.6", "larger than previously, measuring 12 mm"
_THAT_TIME = r"(?:(?:on|in|at)\s+)?(?:(?:the|his|her)\s+)?(?:prior|previous(?:ly)?|baseline|before)(?:\s+{study})?"
_UNCHANGED = (
    r"\b(?:at|to)\s+(?:\S+\s+){1,2}baseline\s+(?:of\s+)?$"
    rf"|\b(?:(?:unchanged|stable|similar)\s+(?:in\s+size\s+)?(?:from|since|(?:compared\s+)?(?:to|with))"
    rf"|is at)\s+{_THAT_TIME}"
    r",?\s+(?:(?:at|measuring)\s+)?$"
    rf"|\b(?:than|since|above|below)\s+{_THAT_TIME}(?:,\s+measuring|,?\s+at)\s+$"
)
_AT_BIRTH = (
    r"\b(?:(?:was|been) born|delivered|gave birth|(?:section|delivery) of an?)\b[^;]{0,80}\bweigh\w+\s+(?:of\s+)?$"
)
_LONG_BEFORE = (
    r"\W*(?:\w+\s+){1,3}(?:week|month|year)s?\s+(?:ago|earlier|(?:before|prior\s+to)\s+(?:\w+\s+){0,2}?{occasion}),"
    r"(?:(?!{now}|\b(?:present|admit|refer)\w+)[^;])*$"
)
_THEN = r"(?<=[cm]m)\s*(?:->|→)\s*(?=[\d.x ]+[cm]m\b)|"
_THEN += r"\s*(?:in\s+(?:\w+\s+)?{size}\s*)?{then}(?![\s:(]*(?:measur\w+\s*)?\d)"
_NOW = r"\b(?:now|currently|today|this morning|(?:latest|most recent)(?= \w+ is))\b[^\d,;]*$"
_NOW += r"|\b(?:current\s+\w+|Tcurrent|correct\s+(?:\w+\s+)?size)(?:\s+is)?[\s:]+$"
_NOW_AFTER = r"\s*(?:now|today|this (?:morning|afternoon|evening))\b"
_OPENING = (
    r"\W*(?:(?:on|at|by)\s+(?:\w+\s+){0,2})?{times}(?:\s+day\s+\w+)?,"
    r"(?=(?:(?!{times}|{changes}|\bthen\b|later)[^;])*$)"
)
_HEADING = regex.compile(r"[^:\d]*:")
_OWN_BEFORE = regex.compile(r"(?r)(?<!\p{L}\d*)\d|,|\band\b|(?<=\bfrom .*\d.*)\bto\b|\. (?=\p{Lu}\p{Ll})")
_OWN_AFTER = regex.compile(r"[^\d,;]*?(?=\b(?:and|who)\b|[\d,;]|\([^()]*\d|\. \p{Lu}|$)")
_MOMENT = (
    r"\b(?:(?:post-?op\w*\s+|hospital\s+)?(?P<unit>day|POD|week|month|hour)\s*#?(?P<count>\d{1,3})\b(?![.,/]\d)"
    r"|(?:(?<=\b(?:at|after|by)\s+)|^)(?P<count>\d{1,3})[\s-]*(?P<unit>h(?:ou)?r|h|day|week|month|year)s?\b(?![\s-]+(?:old|of)))"
)
_AT_A_MOMENT = r"\s*(?:\(|(?:on|at|by|after)\s)\s*" + _MOMENT
_YEAR = r"(?:\p{L}{3,9}\.?\s+(?:of\s+)?|\d\d?/)?(?P<year>(?:19|20)\d\d)\b"
_YEAR += r"(?![./-]\d| ?\p{L}*/| ?(?:m?g|ml|I?U|units|hours)\b)"
_DAY = r"(?:\d\d?[/.]\d\d?[/.]|\d\d? \p{L}{3,9} |\p{L}{3,9} \d\d?, )(?P<year>(?:19|20)\d\d)\b"
_STILL_THEN = r"(?:(?!{now}|\b(?:since|then|later|compar\w+)\b|(?<=,\s){changes}\s+to\b|(?:19|20)\d\d)[^;])*$"
# Each pair stands before a value and after it.
_IN_A_YEAR = (
    rf"(?:\bin\s+|(?<!(?:since|{{earlier}})\s+(?:\w+\s+)?){{study}}\s+(?:from\s+|of\s+|\()?){_YEAR}{_STILL_THEN}",
    rf"(?:\s+(?:on|by)\s+\w+)?(?:\s+(?:back\s+)?in\s+|\s*\((?:in\s+)?){_YEAR}(?!\s*[:=,]?\s*\d)",
)
_ON_A_DAY = (
    rf"\bon\s+(?<=(?:^|[.\n])\W*on\s+){_DAY}{_STILL_THEN}",
    rf"[\s(]+on\s+(?:(?:the\s+)?{{study}}\s+\w+\s+)?{_DAY}",
)
_AT_AN_EARLIER_TIME = (
    r"(?<=(?:^|[.\n])\W*(?:(?:on|at|in)\s+)?(?:(?:an?|the|his|her)\s+)?)"
    rf"(?:previous|prior|earlier)\s+(?:\w+\s+)?{{study}}{_STILL_THEN}|\bhad been $"
    r"|\b(?:previously|formerly|used to be|pre-?treatment|stop|discontinued?)\s+(?:(?!{now}|and\b)\p{L}+\s+){0,2}$",
    r"(?:\s+\p{L}+){0,3}?\s+(?:(?:seen|described|noted)\s+on\s+(?:the\s+)?(?:prior|previous)|{stopped})",
)
_AN_EARLIER_SPECIMEN = (
    r"\b(?:previous|prior(?!\s+to)|earlier)\s+(?:\w+\s+){0,2}?{specimen}(?:\s*\([^()]*\))?\s+(?:\w+ly\s+|had\s+)?"
    rf"(?:show|reveal|demonstrat|contain|was\s+(?:reported|diagnosed|positive))\w*{_STILL_THEN}"
)
_RESULTS = (
    r"(?:(?:physical|pertinent|lab) )?(?:exam(?:ination)?|lab(?:s|oratory \w+)|vitals|vital signs|results|bloods)"
)
_TITLE = rf"(?rm)^[^\w\n]*(?P<it>{{times}} {_RESULTS}|{_RESULTS} (?:(?:on|at|upon) )?{{times}})(?=[^\w\n]*$)"
_ANOTHER_PART = r"(?m)\b(?:was|were|s?he)\b"
_ANOTHER_PART += r"|^[^\n\d]*(?:\b(?:exam\w*|labs|results|course|plan|med\w+|imaging)|{times})[^\w\n]*$"
_FURTHEST_TITLE = 1500  # characters
_MOST_DATES = 10  # of one year, that are searched for the presentation
_PRESENTED = r"\b(?:present(?:s|ed|ation)|admitted|admission|referred|hospitali[sz]ed)\b"
_HOURS = {"h": 1, "d": 24, "p": 24, "w": 7 * 24, "m": 730, "y": 12 * 730}  # by the unit's first letter


def earlier(passages: Passages, span: Span) -> str:
    """The words that say that it is an earlier value, if any do."""
    first, _ = passages.around(span)
    before = pattern(_EARLIER).search(passages.text, max(first, span[0] - _NEAR), span[0])
    before = None if before and pattern(_UNCHANGED).search(passages.text, first, span[0]) else before
    before = before or pattern(_AT_BIRTH).search(passages.text, first, span[0])
    before = before or pattern(_LONG_BEFORE).match(passages.text, first, span[0])
    return before[0] if before else then(passages, span)


def then(passages: Passages, span: Span) -> str:
    """As "on the last study" does, after it."""
    after = pattern(_THEN).match(passages.text, span[1], passages.around(span)[1])
    return after[0] if after else ""


def dated(passages: Passages, span: Span, by_day: bool = False) -> int | None:
    """The year that it is given for, or 0 for some earlier time. The year of the presentation is the report's own.
    A note dates its own results too, so a whole date counts only `by_day`."""
    text, (first, last) = passages.text, passages.around(span)
    for before, after in (_IN_A_YEAR, *[_ON_A_DAY] * by_day, _AT_AN_EARLIER_TIME):
        if said := pattern(after).match(text, span[1], last) or pattern(before).search(text, first, span[0]):
            year = said.groupdict().get("year")
            others = islice(regex.finditer(year, text), _MOST_DATES) if year else ()
            same = [passages.around(other.span()) for other in others]
            return None if any(pattern(_PRESENTED).search(text, *passage) for passage in same) else int(year or 0)
    return None


def is_of_an_earlier_specimen(passages: Passages, span: Span) -> bool:
    return bool(pattern(_AN_EARLIER_SPECIMEN).search(passages.text, passages.around(span)[0], span[0]))


def is_current(passages: Passages, span: Span) -> bool:
    text, (first, last) = passages.text, passages.around(span)
    before = pattern(_NOW).search(text, max(first, span[0] - _NEAR), span[0])
    return bool(before or pattern(_NOW_AFTER).match(text, span[1], last))


def occasion(passages: Passages, span: Span) -> str:
    """The words that may say when it was measured: its line's heading, and those up to the numbers beside it."""
    text, (first, last) = passages.text, passages.around(span)
    heading, before = _HEADING.match(text, first, span[0]), _OWN_BEFORE.search(text, first, span[0])
    after = _OWN_AFTER.match(text, span[1], last)
    under = passages.statement(span[0]).under
    line = under[1] if under and "\n" not in text[passages.report.units[under[0]][0] : span[0]] else ""
    own = text[before.end() if before else first : after.end() if after else span[1]]
    opening = pattern(_OPENING).match(text, first, span[0])
    opening = None if opening and times_in(own) else opening
    return f"{heading[0] if heading else line} {opening[0] if opening else ''} {own}".strip()


def title(passages: Passages, span: Span, own: str) -> Span | None:
    """The last line such as "DISCHARGE LABS" above it, unless prose or another part of the note has begun since."""
    if times_in(own):
        return None  # the words of its own occasion say when
    found = pattern(_TITLE).search(passages.text, max(span[0] - _FURTHEST_TITLE, 0), span[0])
    return (
        found.span("it") if found and not pattern(_ANOTHER_PART).search(passages.text, found.end(), span[0]) else None
    )


def _hours(moment: regex.Match) -> int:
    return int(moment["count"]) * _HOURS[moment["unit"][0].lower()]


class Occasion:
    """The one that a column's name asks for, if any."""

    def __init__(self, name: str) -> None:
        self.words, self._times = like(name, "occasion"), times_in(name)
        paired = pattern(r"\b(?:(?P<early>pre|ante)|post)[\s-]?(?P<event>\p{L}{3,})").search(name)
        # "Post-TAVI" is the other time for "pre-TAVI".
        other = paired and rf"\b(?:{'post' if paired['early'] else 'pre|ante'})[\s-]?{paired['event']}"
        self._pair = (pattern(regex.escape(paired[0])), pattern(other)) if paired and other else None
        self.is_asked = bool(self._times or self._pair)
        # A report's first value is seldom of such an occasion.
        self.must_be_said = "after" in self._times or bool(pattern("{late}").search(name))
        # "Day 7 CRP" has one, and a "24-hour urine" lasts so long.
        moment = pattern(_MOMENT).search(name)
        self._moment = _hours(moment) if moment and not pattern(r"\d+\W*h").match(name) else None

    def is_at_its_moment(self, passages: Passages, span: Span) -> bool | None:
        """None unless both the name and the report number the day or the hour."""
        if self._moment is None:
            return None
        text, (first, last) = passages.text, passages.around(span)
        said = pattern(_AT_A_MOMENT).match(text, span[1], last) or pattern(f"(?r){_MOMENT}").search(
            text, first, span[0]
        )
        return _hours(said) == self._moment if said else None

    def is_another(self, said: str) -> bool:
        """Whether these words give another time, as "before surgery" does for a postoperative value."""
        if self._pair and self._pair[1].search(said) and not self._pair[0].search(said):
            return True
        times = times_in(said) if self._times else set()
        return bool(times and times.isdisjoint(self._times)) or bool(
            self.must_be_said and pattern("{unasked}").search(said) and not self.words.search(said)
        )

    def is_in(self, said: str) -> bool:
        return bool(self.words.search(said)) and not self.is_another(said)

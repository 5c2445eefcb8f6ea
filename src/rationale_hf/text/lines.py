"""Where a text's layout ends a sentence: blank lines, headings, lists and checklists.

A line break alone ends nothing, because reports are often wrapped in mid-sentence.
"""

from collections.abc import Iterator

import regex

BLANK_LINE = regex.compile(r"\n[^\S\n]*+\n|\u2029")
HEADER = r"\p{Lu}[\p{L} /&\-]{1,40}:"
# Headings that are recognised without a colon, when they have a line to themselves.
BARE_HEADING = (
    r"[#* \t]*+(?i:findings?|impressions?|conclusions?|indications?|comparisons?|technique|opinion|summary|report"
    r"|recommendations?|assessment|plan|exam(?:ination)?|reason for \w+|clinical \w+|(?:\w+ ){0,2}history)[* \t\r]*+"
)
# Words that open a statement and seldom go on with one.
OPENER = (
    r"(?i:no|there|the|this|normal|stable|unchanged|mild|moderate|severe|small|large|minimal|trace|possible|probable"
    r"|negative|patient)\b"
)

_RULE = r"[ \t]*[-=_*~—─]{3,}[ \t\r]*"
_ITEM = r"[-*•·–—>](?:[ \t]|\p{L}|\d+(?:\.\d+)? ?[cm]m)|\(?\d{1,2}[.)](?:[ \t]+\D|\p{L})|\[[ xX]?\]|[☐☑☒]"
_ANSWER = r" {0,40}(?:[:=?\t]|[-–] )[ \t]{0,40}(?i:yes|no|none|negative|positive|absent|present)\.?[ \t\r]{0,80}$"
_ALWAYS = regex.compile(
    rf"{BLANK_LINE.pattern}|\n(?<=^(?:{_RULE}|{BARE_HEADING}|.{{1,60}}{_ANSWER})\n)|\n(?={_RULE}$)"
    r"|\n(?<=^[\p{L} /]{1,40}(?: +|\.{3,})(?:Yes|No)[ \t\r]*\n)(?=[ \t]*+\p{Lu})",
    regex.MULTILINE,
)
_UNLESS_WRAPPED = regex.compile(
    rf"\n(?=[ \t]*+(?:{_ITEM}|{HEADER}(?!//)|(?=[#* \t]*\p{{Lu}}){BARE_HEADING}$|\p{{L}}[\p{{L}} /]{{1,40}}{_ANSWER}))"
    rf"|\n(?<=^[ \t]*+(?:\p{{Lu}}[\p{{Lu}} /&\-]{{1,40}}|{BARE_HEADING}):[ \t\r]*+\n)",
    regex.MULTILINE,
)
_WRAPPED = regex.compile(r"(?<=\b(?:no|not|without|of|and|or|for|the|a|with)[ \t\r]*)\n", regex.I)
_UNFINISHED = regex.compile(
    r"(?:[,(/&\-]|\b(?:no|not|nor|neither|without|of|and|or|but|for|the|an?|any|with|in|on|at|to|by|from|as|than|that"
    r"|which|is|are|was|were|be|been|has|have|may|could|versus|vs|shows?|denies|left|right|acute|focal))$",
    regex.I,
)
_GOES_ON = regex.compile(r"(?:or|and|nor|of|in|to|is|are|was|were|has|have|with|cannot|seen|identified)\b", regex.I)
_BREAK = regex.compile(r"^(.*+)\n(?=[ \t]*+(\p{L}.{0,20}))", regex.MULTILINE)
_FULL_STOP = regex.compile(r"[.!?。](?!\d)")
_CAPITALISED = regex.compile(r"\p{Lu}(?:\p{Ll}| )")
_OPENS = regex.compile(OPENER)
_SHORT_LINE = 40
_NUMBER = regex.compile(
    r"(?<=^|\s|:)(?<!\b(?i:grade|type|stage|class|image|series|level|zone|segment|figure|table|day|rads|and|or|to) )"
    r"\(?(\d{1,2})[.)](?=[ \t]*\p{L})"
)
_LIST_START = regex.compile(r"(?<=(?:^|[:.])[ \t]*)", regex.MULTILINE)


def layout_cuts(text: str) -> list[int]:
    """Positions in ascending order."""
    cuts = {match.end() for match in _ALWAYS.finditer(text)}
    cuts |= {match.end() for match in _UNLESS_WRAPPED.finditer(text) if not _WRAPPED.match(text, match.start())}
    return sorted({*cuts, *_statement_lines(text), *_numbered_items(text)})


def _statement_lines(text: str) -> Iterator[int]:
    """One statement a line, with no full stop after it."""
    stops = bool(_FULL_STOP.search(text.rstrip(". \t\r\n")))
    for match in _BREAK.finditer(text):
        line, following = match[1].strip(), match[2]
        if not line or _UNFINISHED.search(line[-12:]) or _GOES_ON.match(following):
            continue
        short, opens = len(line) < _SHORT_LINE, bool(_OPENS.match(following))
        if _CAPITALISED.match(following):
            ends = short or opens or not stops
        else:  # in a text of one case, a capital says nothing
            ends = not stops and (line.isupper() or line.islower()) and (opens or len(line) < _SHORT_LINE // 2)
        if ends:
            yield match.end()


def _numbered_items(text: str) -> Iterator[int]:
    """A number starts an item if it is the next one of a list that began with 1."""
    expected = None
    for match in _NUMBER.finditer(text):
        if int(match[1]) == expected:
            expected = int(match[1]) + 1
            yield match.start()
        elif match[1] == "1" and _LIST_START.match(text, match.start()):
            expected = 2

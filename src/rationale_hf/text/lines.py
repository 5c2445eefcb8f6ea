"""Where a text's layout ends a sentence: blank lines, headings, lists and checklists.

A line break alone ends nothing, because reports are often wrapped in mid-sentence.
"""

from collections import Counter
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
_ITEM = r"[-*•·–—>](?:[ \t]|\p{L}|\d+(?:\.\d+)? ?[cm]m)|\(?\d{1,2}[.)](?:[ \t]+\D|\p{L})|\[[ xX+-]?\]|\([ xX]\)|[☐☑☒✓]"
_PART = r"\(?\p{Lu}\d?[.)][ \t]+\p{Lu}[^\n.:]{2,120}:"  # "B. Colon, biopsy:"
_ANSWER = r" {0,40}(?:[:=?\t]|[-–] |\.{4,80}+)[ \t]{0,40}"
_ANSWER += r"(?i:yes|no|none|negative|positive|absent|present|not identified)\.?[ \t\r]{0,80}$"
_VERDICT = r"(?<!(?:is|are|was|were|and|or|the) )(?:absent|present|pending)"
_VERDICT += r"|(?<=(?<!\p{Ll} )\b\p{Lu}{2,4}\d?:? )(?:positive|negative)|(?<=is )noted"
_MARKED = r"[ \t]*(?:#{2,4} \p{Lu}[\p{L} /&]{1,40}|[=*_~\[<-]{1,9} ?\p{Lu}[\p{L} /&]{1,40}:? ?[=*_~\]>-]{1,9})[ \t\r]*"
_ALWAYS = regex.compile(
    r"\u2029|\n(?=[ \t]*+\|)|\n(?<=\|[ \t\r]*\n)"  # a table's rows
    rf"|\n(?<=^(?:{_RULE}|{_MARKED}|{BARE_HEADING}|.{{1,60}}{_ANSWER})\n)(?![ \t]*for )|\n(?=(?:{_RULE}|{_MARKED})$)"
    r"|\n(?<=^[\p{L} /]{1,40}(?: +|\.{3,}|\r?\n)(?:Yes|No)[ \t\r]*\n)(?=[ \t]*+\p{Lu})"
    # A verdict ends its line, and two spaces after one stand for a line break.
    rf"|(?<=\w:? (?:{_VERDICT}))(?: ?\r?\n|  +)(?=\p{{Lu}})(?!(?i:for|in|at|on|to|and|or)\b)"
    r"|(?<=\p{Ll})  +(?=\p{Lu}[\p{L}\d]+(?: \p{Ll}+){0,2}: )"
    r"|\n(?<=(?:[\[(][ xX✓]?[\])]|[☐☑☒]) ?(?i:no)[ \t\r]*\n)"  # the last of a form's boxes
    rf"|\n(?<=^{HEADER} *\S.{{0,60}}\n)(?=\p{{Lu}}[\p{{Lu}} /&]{{3,30}}\r?\n[ \t]*+\p{{Lu}}\p{{Ll}}[\p{{L}} ]*: )",
    regex.MULTILINE,
)
_UNLESS_WRAPPED = regex.compile(
    rf"\n(?=[ \t]*+{_PART})"
    rf"|\n(?=[ \t]*+(?:{_ITEM}|{HEADER}(?!//)|[SOAP]:[ \t]|(?=[#* \t]*\p{{Lu}}){BARE_HEADING}$"
    rf"|\p{{L}}[\p{{L}} /]{{1,40}}{_ANSWER}))"
    rf"|\n(?<=^[ \t]*+(?:\p{{Lu}}[\p{{Lu}} /&\-]{{1,40}}|{BARE_HEADING}):[ \t\r]*+\n)",
    regex.MULTILINE,
)
_WRAPPED = regex.compile(r"(?<=\b(?:no|not|without|of|and|or|for|the|a|with|(?-i:in))[ \t\r]*)\n", regex.I)
_LEADS_ON = (
    r"not|nor|neither|without|of|and|or|but|for|the|an|any|with|in|on|at|to|by|from|as|than|that|which|is|are|was|were"
    r"|be|been|has|have|may|could|cannot|versus|vs|shows?|denies"
    r"|(?:suggest|indicate|represent|reflect|demonstrate|reveal|favou?r)s?|(?:suggest|indicat|represent|reflect)ing"
    r"|exclude|(?:rule|ruling) out"
)
# Words that stand before a noun: "no acute intracranial", "evidence of rib".
_MODIFIER = (
    r"(?!(?:signal|canal|material|interval|ovary|removal|normal|implant|transplant)\b)"
    r"\p{L}{2,}(?:al|ic|ary|ous|[ul]lar|ilar|ant|ive)|recurrent|persistent|adjacent|apparent|prominent|recent"
    r"|acute|large|small|new|old|definite|genuine|true|obvious|overt|gross|free|displaced|suspected|residual|left|right|deep|soft|tissue|lung|rib"
    r"|liver|bowel|kidney|bone|brain|lymph|midline|airspace"
)
AWAITS_A_NOUN = rf"\b(?:no|without|of|or|for|an?|any)(?:,? +(?:{_MODIFIER})){{1,4}}"
_UNFINISHED = regex.compile(
    rf"(?<=[,(/&\-]|\b(?:no|a|(?<!\bon the |than )(?:left|right)|acute|focal|{_LEADS_ON})|{AWAITS_A_NOUN}"
    r"|\b(?:(?:evidence|signs?) of|negative for)\.)",  # a scan may end each line with a full stop
    regex.I,
)
# Across a blank line it takes more: "Effusion: no" and "Hepatitis A" are whole.
_BROKEN_OFF = regex.compile(
    rf"(?<=(?:\b(?:{_LEADS_ON}|(?:{_LEADS_ON}|no) +a|(?:is|are|was|were|shows?|with|and|but|has) +no)"
    rf"|{AWAITS_A_NOUN})[ \t\r]*)",
    regex.I,
)
_GAP = regex.compile(r"\n(?:[^\S\n]*+\n)++")
_NEW_PART = regex.compile(rf"[ \t]*+(?:{_ITEM}|{HEADER}|{BARE_HEADING}$|{_RULE}|\|)", regex.MULTILINE)
_SMALL_START = regex.compile(r"[ \t]*+\p{Ll}")
_CLOSES = regex.compile(rf"(?!{OPENER}).*?\.(?!\d)")  # the rest of a sentence
_STARTS_ANEW = regex.compile(r"[ \t]*+(?:No|NO|There|THERE|The|This)\b")
# Some exports write a comma or a tilde for each line break: "No rash.,IMPRESSION:,1. Diabetes."
SAVED_BREAK = regex.compile(
    r"(?<=(?<!\b(?:\p{L}|etc|Inc|Jr|Dr|mg|mm|cm|ml))[.?]|\p{L}: ?),(?=\p{Lu}| {0,2}\d{1,2}\. | {2}\p{Lu})"
    r"|(?<=\p{Lu}: ?),(?= ?\p{L})|(?<=[\p{L}\d.)] ?),(?=\p{Lu}[\p{Lu} /&\-]{3,40}:)"
    r"|(?<=\. ?), +(?=\p{Lu}[\p{Lu} /&\-]{3,40}:)|(?<=[\p{L}.:])~+(?=\p{Lu}|\d{1,2}\. )"
)
_GOES_ON = regex.compile(r"(?:or|and|nor|of|in|to|is|are|was|were|has|have|with|cannot|seen|identified)\b", regex.I)
_BREAK = regex.compile(r"^(.*+)\n(?=[ \t]*+(\p{L}.{0,20}))", regex.MULTILINE)
_FULL_STOP = regex.compile(r"[.!?。](?!\d)")
_CAPITALISED = regex.compile(r"\p{Lu}(?:\p{Ll}| )")
_OPENS = regex.compile(OPENER)
_SHORT_LINE, _WIDEST_WRAP, _RAGGED = 40, 72, 10  # characters
_NUMBER = regex.compile(
    r"(?<=^|\s|:)(?<!\b(?i:grade|type|stage|class|image|series|level|zone|segment|figure|table|day|rads|and|or|to) )"
    r"\(?(\d{1,2})[.)](?=[ \t]*\p{L})"
)
_LIST_START = regex.compile(r"(?<=(?:^|[:.])[ \t]*)", regex.MULTILINE)
_LEVEL = r"[CTL]\d\d?[-/][CTLS]?\d\d?: "
_LABEL = r"\p{Lu}(?:\p{Lu}|\p{L}{2,})(?: \p{L}+)? ?:(?![/\d])"
# Any of these may begin a wrapped line by chance. Where several lines begin with the same kind, they are a list.
_MARKERS = {
    "bullet": r"(?:#{1,4}|\+)\d{0,2}[.:)]?[ \t]*\p{L}|[→➢►‣▪■●○◦][ \t]*\w",
    "letter": r"\(?(?:[a-z]|[ivx]{2,4})[.)][ \t]+\p{L}|\(?\p{Lu}[.)][ \t]+\p{Lu}",
    "number": r"(?:\d{1,2}[-/]|\[\d{1,2}\])[ \t]+\p{L}",
    "time": r"(?:\d\d?:\d\d|\d{1,4}[-/]\d\d?[-/]\d{2,4})[ \t]+(?!(?:and|or|with|which|\w+ed)\b)\p{L}",
    "code": r"[^\s\d:]{0,6}\d[^\s:]{0,8}(?::| [-–])[ \t]+(?:\p{L}|(?<=\p{L}\S* ?[:–-][ \t]+)\d)",  # "L4-5:", "POD#2:"
    "capitals": r"\p{Lu}{2}[\p{Lu} ,.()/&]{0,30}?(?::| [-–] | {3})",
    "bold": r"(?:\*\*|[_\[<])\p{Lu}[\p{L} /&:]{1,40}(?:\*\*|[_\]>])",
}
_MARKER = regex.compile(
    "^[ \t]*+(?:" + "|".join(f"(?<{kind}>{pattern})" for kind, pattern in _MARKERS.items()) + ")", regex.MULTILINE
)
# An export may have lost its line breaks: "Liver: No lesion Kidneys: Simple cyst".
_NEXT_LABEL = regex.compile(
    rf"(?=\p{{Lu}})(?<=(?<![\w-])\p{{Ll}}{{2,}},? +)"
    rf"(?:(?<={_LEVEL}.{{1,300}}){_LEVEL}|{_LABEL}(?<=\p{{L}} ?:[^.:\n]{{3,200}}:))"
)
# There, a label in capitals or a part of a note may also follow a word that has a capital.
_SECTION = (
    r"(?i:(?:(?:past )?(?:medical|surgical)|social|family) history|(?:(?:home|current|discharge) )?medications"
    r"|review of systems|physical exam(?:ination)?|hospital course)"
)
_NEXT_SECTION = regex.compile(
    rf"(?=\p{{Lu}})(?<=\p{{L}} ?:[^.:\n]{{0,200}}\p{{L}}{{2}} +)(?<!(?i:past|prior|previous|discontinued|stopped) )"
    rf"(?:{_SECTION}|(?<=\p{{Ll}} +)\p{{Lu}}{{4,}}(?: \p{{Lu}}{{2,}}){{0,3}}): "
)

_ROW = rf"(?!(?i:{_LEADS_ON})\b)[\p{{L}}-]{{2,}}(?: (?!(?i:{_LEADS_ON})\b)[\p{{L}}-]+){{0,2}}"
# So may a form: "Fever: Yes Cough: No". In "Bones: No Fracture Joints: Normal", the answer goes on.
_NEXT_FIELD = regex.compile(
    r"(?=\p{Lu})(?:(?<=: (?i:yes|present|absent|none|normal|NKDA|not (?:identified|present|seen)) +)"
    rf"(?!(?i:{_LEADS_ON})\b)\p{{L}}+(?: \p{{L}}+){{0,2}}"
    r"|(?<=: [YN] +)\p{L}+(?: \p{L}+){0,2}(?= ?: [YN]\b)"
    r"|(?<=: (?i:no|negative|positive) +)\p{L}+(?: \p{Ll}+){0,2}(?= ?: \D)"
    r"|(?<=\p{L}: (?:\p{Lu}\p{Ll}+(?: \p{Ll}+){0,2})?, +)\p{L}+(?: \p{L}+){0,2}) ?: "
    # Or a table, which has no colons: "Venous invasion Present Perineural invasion Absent".
    rf"|(?<=\p{{L}}{{2}} (?:(?i:present|absent)|Not identified) +){_ROW} (?i:present|absent|not identified)\b"
    rf"|(?<=\p{{Ll}}{{2}} (?:Yes|No) +)(?=\p{{Lu}}){_ROW} (?:Yes|No)\b(?! \p{{Ll}})"
)


def layout_cuts(text: str) -> list[int]:
    """Positions in ascending order."""
    cuts = {match.end() for match in _ALWAYS.finditer(text)}
    cuts |= {match.end() for match in _UNLESS_WRAPPED.finditer(text) if not _WRAPPED.match(text, match.start())}
    cuts |= {match.end() for match in SAVED_BREAK.finditer(text)}
    cuts |= {match.start() for match in _NEXT_FIELD.finditer(text)}
    return sorted({*cuts, *_paragraphs(text), *_statement_lines(text), *_numbered_items(text), *_marked_items(text)})


def _paragraphs(text: str) -> Iterator[int]:
    """A blank line ends a sentence, unless a page's end or double spacing has put it in the middle of one."""
    for gap in _GAP.finditer(text):
        line = text[text.rfind("\n", 0, gap.start()) + 1 : gap.start()].strip()
        wrapped = len(line) >= _SHORT_LINE and (line[-1].isalnum() or line[-1] == ",") and not line.islower()
        goes_on = _BROKEN_OFF.match(text, gap.start()) and not _STARTS_ANEW.match(text, gap.end())
        if small := _SMALL_START.match(text, gap.end()):
            start = small.end() - 1
            joins = _GOES_ON.match(text, start) or (wrapped and _CLOSES.match(text, start))
            goes_on = goes_on or ((joins or line.endswith((",", " no", " No"))) and line[-1:] not in ".:!?")
        if not goes_on or _NEW_PART.match(text, gap.end()):
            yield gap.end()


def _statement_lines(text: str) -> Iterator[int]:
    """One statement a line, with no full stop after it."""
    stops = bool(_FULL_STOP.search(text.rstrip(". \t\r\n")))
    width = max(_SHORT_LINE, *map(len, text.split("\n")))
    listed = not stops and text.strip().count("\n") > 1  # two lines may be one wrapped sentence
    for match in _BREAK.finditer(text):
        line, following = match[1].strip(), match[2]
        capital = following[0].isupper() and not line.isupper()  # it may begin an abbreviation
        short, opens = len(line) < _SHORT_LINE, bool(_OPENS.match(following))
        goes_on = _GOES_ON.match(following) and (short or not (listed and capital))
        if not line or goes_on or _UNFINISHED.match(line, len(line)):
            continue
        had_room = len(line) + len(following.split()[0]) + _RAGGED < min(width, _WIDEST_WRAP)  # so it was not wrapped
        if _CAPITALISED.match(following):
            ends = short or opens or had_room or not stops
        elif capital:
            ends = ((short and had_room) or listed) and " " in following.strip()
        elif line.isupper() and following.isupper():  # in a text of one case, a capital says nothing
            ends = (short and had_room) or (not stops and (opens or had_room or (short and "," not in line)))
        else:
            ends = not stops and (line.isupper() or line.islower()) and (opens or len(line) < _SHORT_LINE // 2)
        if ends:
            yield match.end()


def _marked_items(text: str) -> Iterator[int]:
    markers = list(_MARKER.finditer(text))
    kinds = Counter(marker.lastgroup for marker in markers)
    listed = [marker for marker in markers if kinds[marker.lastgroup] > 1]
    for start in (match.start() for match in (*listed, *_NEXT_LABEL.finditer(text), *_NEXT_SECTION.finditer(text))):
        before = text[max(start - _WIDEST_WRAP, 0) : start].rstrip(", ").rstrip()
        if before and not _UNFINISHED.match(before, len(before)):
            yield start


def _numbered_items(text: str) -> Iterator[int]:
    """A number starts an item if it is the next one of a list that began with 1."""
    expected = None
    for match in _NUMBER.finditer(text):
        if int(match[1]) == expected:
            expected = int(match[1]) + 1
            yield match.start()
        elif match[1] == "1" and _LIST_START.match(text, match.start()):
            expected = 2

"""Split a text into sentences or words, as exact character spans."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import regex
import sentencex

from rationale_hf.text.lines import AWAITS_A_NOUN, HEADER, OPENER, layout_cuts

Span = tuple[int, int]

_BLANK = r"\s\p{Cc}\p{Cf}"
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}"
_VISIBLE = regex.compile(rf"[^{_BLANK}](?:.*[^{_BLANK}])?", regex.DOTALL)
# "2.5", "don't" and "T2-weighted" are one word each; any other mark, and each CJK character, stands alone.
_LETTERS = rf"[[\p{{L}}\p{{N}}]--[{_CJK}]](?:[[\p{{L}}\p{{N}}\p{{M}}]--[{_CJK}]]|\p{{Cf}}+(?=\p{{L}}))*"
_WORD = regex.compile(rf"{_LETTERS}(?:(?:['’\-]|(?<=\d)[.,](?=\d)){_LETTERS})*|(?![{_BLANK}])\X", regex.V1)

# Quotes and brackets are hidden from the splitter: one stray mark would fuse every sentence up to the next.
_HIDDEN = regex.compile(r"[\s\p{Cc}\p{Cf}\"“”„«»()\[\]{}<>‘`]|(?<!\w)['’]|['’](?!\w)")
# A clinician's "?PE" or ", ? abscess" asks about what follows it, and ends nothing.
_IN_QUESTION = r"\b(?i:is|are|any|do|does|did|has|wh[oy]|what|how)\b[^.?\n]{0,100}"
_SPACED_END = r"[^.?!]{0,200} [.?!](?!\S)"  # as in a text that has a space before every mark
_ASKS_AHEAD = regex.compile(
    r"(?=\?)(?:(?<=^|[\s,;:.(\[/\-–—])\?++(?=\w)"
    rf"|(?<=(?:^|[\n,;:.(\[\-–—]) {{0,3}}|(?<!{_IN_QUESTION})\w )\?++"
    rf"(?= (?!{HEADER}|(?i:yes|no|none|not|there|the|this|it|i)\b|{_SPACED_END})\p{{Latin}}))"
)
_CLOSERS = regex.compile(r"[\"”’'»)\]]*")
_MEASURE = r"(?i:cm|mm|mg|ml|cc)"
_UNIT = r"(?:[\d/] ?(?:h|hr|min|sec|s|d|g|L|l)|(?:°|\d\d\.\d ?)[CF])"
_BEGINS = r"(?=\s+(?:\p{Lu}\p{Ll}|A \p{Ll}|\p{Lu}{4,}:))"
_MISSED_CUT = regex.compile(
    r"(?<=:[ \t]*(?:No|NO|no))\.(?=\s+(?:\p{Lu}|\d[\d.]* (?!is\b|and\b)\p{L}))"  # Effusion: No. Edema: Yes.
    r"|(?<=\? ?No|\w no)\.(?=\s+\p{Lu}(?:\p{Ll}|\p{L}+:))"  # Fever? No. Headache began at noon.
    r"|(?<=\p{Ll}{3})\.(?=\p{Lu}\p{Ll}+\s)"  # no infarct.The ventricles
    r"|(?<=\b(?:[Hh]epatitis|[Vv]itamin|[Tt]ype|[Gg]roup|[Ss]tage|[Cc]lass|Figure) \p{Lu})\.(?=\s+\p{Lu})"
    # The splitter takes the ends of "Denies LOC.", "for 24 h.", "No n/v." and "(5 g)." for abbreviations of its own.
    rf"|(?<=\b\p{{Lu}}{{2,6}}|{_UNIT})\.{_BEGINS}"
    r"|(?<=\p{L}/\p{L}{1,3}|\w[)\]]{1,2})\.(?=\s+\p{Lu})"
    r"|(?<=[!?])[!?](?=\s+\p{L})"  # so good!!! the cast
    rf"|(?<=\b{_MEASURE})\.(?=\s+\p{{Lu}}\p{{Ll}})"
    # "over 8 mm. A mass"
    rf"|(?<=\d ?{_MEASURE})\.(?=\s+(?:[\p{{Lu}}\d]|(?:an?|the|this)\s))"
)
_ABBREVIATION = regex.compile(r"(?<=\b(?:approx|appr|vs|e\.g|i\.e|cf|incl|dr|figs?|s/p|[rhwc]/o)\.)", regex.I)
# "a 4 mm. RUL nodule" and "3 CM. IN SIZE", where a capital says nothing
_MEASURE_GOES_ON = regex.compile(
    rf"(?<=\b(?i:an?|no) [\d.,xX ]{{1,20}}{_MEASURE}\.)\s+(?!(?i:no|there|an?|the)\b)\p{{Lu}}(?!\p{{Ll}})"
    rf"|(?<=\d ?{_MEASURE}\.)\s+(?:X|BY|IN (?!THE\b|ADDITION)|OF|FROM|TO|AND|OR|P\.?O|IV|DAILY|[BTQ]ID)\b"
)
# "Lesion No. 1", and not the answer in "Effusion: No. 2 nodules are seen."
_NUMBER_SIGN = regex.compile(r"(?<=(?<![:?=\-–]\s*)\bnos?\.)\s*#?\d(?!\d?[.)]\s+\p{L})", regex.I)
_DOSE_OR_SIZE = regex.compile(
    r"(?<=\d ?(?:cm|mm|mg|ml|cc)\.|\b[a-z]\.[a-z]\.|\bet al\.|\b[A-Z]\.|\.\.\.)\s+(?!(?:no|there|an?|the|this)\b)\p{Ll}"
)
# Words that are as likely to end a sentence as to be cut short, so the next word's case decides.
_SHORTENED = regex.compile(
    r"(?<=\b(?:neg|pos)\.)\s+for\b|(?<=\b(?:sign?|signif|neg|pos|poss|prob|susp|evid|bilat|bil|rt|lt|ant|post|sup|inf|lat"
    r"|med|max|min|mod|sev|abd|pulm|resp|esp|ca|pt|hx|fx|dx|sx|diam|vol|prox|dist|ext|int|avg|abnl?|prev|chr)\.)"
    rf"\s+(?!{OPENER})(?-i:\p{{Ll}})",
    regex.I,
)
_IN_MID_SENTENCE = regex.compile(r"(?<=\p{L}\.)\s+(?:of|for|in|to|with|or|and|on|at|from|than|is|are|was|were)\b")
# Scanned text may have a full stop at the end of each line. These words end no sentence, though "the OR" does.
_LEFT_OPEN = regex.compile(
    r"(?<=\b(?:n?or|and|(?<=\p{Lu} )(?<!\b(?:THE|TO|IN) )OR|AND"
    r"|(?i:(?:negative|suspicious|concerning) for|(?:evidence|signs?|free) of|no definite"
    r"|(?<!\b(?:or|and) )without))\.)\s"
    r"|(?<=\b(?i:is|are|was|were)\.)\s+(?i:not|absent|negative)\b"
    rf"|(?<=(?=(?i:no|without)\b)(?i:{AWAITS_A_NOUN})\.)\s+(?!{OPENER})\p{{Ll}}"
)
# Nor does one between words that belong together, where both are in small letters or both in capitals.
SCANNED_STOP = regex.compile(
    r"(?:(?<=\p{Ll}\.)(?= \p{Ll})|(?<=\p{Lu}\.)(?= \p{Lu}{2}))(?i:"
    rf"(?<=(?=no |without |negative for |evidence of )(?:\w+ )?{AWAITS_A_NOUN}\.)"
    rf"(?<=(?:al|ic|ary|ous|lar|ant|ive|ite)\.) (?!{OPENER})"
    r"|(?<=\b(?:is|are|was|were|does|do|did) not\.) (?:\w{2,}ed|seen|present|extend|involve|invade|reach|appear)\b"
    r"| (?:(?:is|are|was|were) (?:not|absent|present|seen|identified|noted)|cannot be)\b"
    r"|(?<=\b(?:the|an|of)\.) (?!no\b)\p{L}{3}|(?<=\([^()]{1,150}) (?=[^().]{1,150}\))"
    r"|(?<=\b(?:is|are)\.) (?:identified|seen|present|noted)\b"
    r"|(?<=\bno(?: [\w-]+){1,4}\.) (?:(?:is|are) )?(?:identified|seen)\b"
    r"|(?<=(?<!\b(?:is|are) )\b(?:lymph|cell|metastatic|invasive|\w*vascular|\w*lymphatic|venous|space|perineural)\.)"
    r" (?:nodes?|\w*carcinoma|space|invasion|involvement)\b)"
)
_LIST_NUMBER = regex.compile(rf"(?:{HEADER}\s*)?\(?\d{{1,2}}[.)]")
_CHUNK = 2000  # the splitter's time grows faster than its input


def split_words(text: str) -> list[Span]:
    """Whole words and single marks."""
    return [match.span() for match in _WORD.finditer(text)]


def split_sentences(text: str, language: str = "en") -> list[Span]:
    """Sentences in reading order, which together hold every visible character."""
    sentences: list[Span] = []
    for start, end in pairwise([0, *layout_cuts(text), len(text)]):
        block = text[start:end]
        plain = _ASKS_AHEAD.sub(lambda mark: " " * len(mark[0]), block) if language == "en" else block
        cuts = {*_splitter_cuts(plain, language), *(match.end() for match in _MISSED_CUT.finditer(plain))}
        sentences += [(start + left, start + right) for left, right in _between(block, sorted(cuts))]
    return sentences


def trim(text: str, start: int, end: int) -> Span | None:
    """The span without the blanks at its ends, or None if nothing in it is visible."""
    match = _VISIBLE.search(text, start, end)
    return match.span() if match else None


def touches(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _splitter_cuts(block: str, language: str) -> Iterator[int]:
    plain = _HIDDEN.sub(" ", block)
    start = 0
    while start < len(plain):
        chunk = plain[start : start + _CHUNK]
        boundaries = sentencex.get_sentence_boundaries(language, chunk)
        ends = [start + len(chunk[: sentence["end_index"]].rstrip()) for sentence in boundaries[:-1]]
        ends = [end for end in ends if end > start]
        for end in ends:
            closers = _CLOSERS.match(block, end)
            yield closers.end() if closers else end
        if start + _CHUNK >= len(plain):
            return
        start = ends[-1] if ends else start + _CHUNK // 2


def _between(block: str, cuts: list[int]) -> list[Span]:
    """The pieces between the cuts, less the cuts that would leave a fragment."""
    pieces: list[Span] = []
    for left, right in pairwise([0, *cuts, len(block)]):
        piece = trim(block, left, right)
        if piece is None:
            continue
        if pieces and _continues(block, pieces[-1], piece):
            piece = (pieces.pop()[0], piece[1])
        pieces.append(piece)
    return pieces


def _continues(block: str, before: Span, piece: Span) -> bool:
    return bool(
        _LIST_NUMBER.fullmatch(block, *before)
        or _ABBREVIATION.match(block, before[1])
        or _NUMBER_SIGN.match(block, before[1])
        or _MEASURE_GOES_ON.match(block, before[1])
        or _DOSE_OR_SIZE.match(block, before[1])
        or (block[slice(*before)] == "?" and before[1] == piece[0])  # ?Fracture
        or _LEFT_OPEN.match(block, before[1])
        or SCANNED_STOP.match(block, before[1])
        or _SHORTENED.match(block, before[1])
        or (block[before[0]].isupper() and _IN_MID_SENTENCE.match(block, before[1]))
        or not any(character.isalnum() for character in block[piece[0] : piece[1]])
    )

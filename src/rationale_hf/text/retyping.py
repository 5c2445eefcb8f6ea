"""Where a quote's wording stands in a text, however it was retyped, and without cutting into a word or a number."""

import unicodedata
from collections.abc import Iterator

import regex

from rationale_hf.text.units import Span, split_sentences

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[\p{{L}}\p{{M}}--{_UNSPACED}]"
_JOINED = rf"[\p{{L}}\d--{_UNSPACED}]"
_MARKS = r"\p{Quotation_Mark}`´*"  # quotation marks, and Markdown's emphasis
_TOKEN = regex.compile(
    rf"(?:(?<![\w.])\.)?\d+(?:[.,·*]\d+)*|{_LETTER}+(?:\p{{Cf}}+{_LETTER}+)*|[^\s\p{{Cf}}{_MARKS}]", regex.V1
)
_ELLIPSIS = r"[\[(](?:\.\.\.|…)[\])]|\.{2,}+|…"
_LOOSE_ENDS = regex.compile(
    rf"^\s*(?:(?:[-•]|\d\d?[.)])\s+(?=[{_MARKS}]*\p{{L}}))?(?:[\s{_MARKS}]|{_ELLIPSIS})*+"
    rf"|(?:[\s{_MARKS}]|{_ELLIPSIS})*+[.,;。，]?(?:[\s{_MARKS}]|{_ELLIPSIS})*+(*SKIP)$"
)
_BOUND = r"[<>≤≥±]=?|\b(?i:(?:less|more|greater|smaller|larger|fewer) than|up to|at (?:least|most))"
_CUT_AT_START = regex.compile(
    "|".join(
        [
            rf"(?<={_JOINED}(?:[\p{{Pd}}'’]|-\r?\n\s*)?){_JOINED}",  # T1, well-defined, a word broken over two lines
            r"(?<=\b(?i:non)\s+|\([-−]\)\s*)\w",
            rf"(?<=\d[/:]|\d\s*\p{{Pd}}\s*|(?:{_BOUND})\s*|[-−])\.?\d",  # 1/2, 3-5, <5, -20
            r"(?<=\d[^\S\r\n])\d{3}\b",  # 150 000
        ]
    ),
    regex.V1,
)
_CUT_AT_END = regex.compile(
    "|".join(
        [
            rf"(?<={_JOINED})(?:\p{{Pd}}?{_JOINED}|['’]t\b|[-−+](?![\w-]))",  # pain-free, can't, HER2-
            r"(?<=\d)(?:[/:]\d|[^\S\r\n]\d{3}\b|[^\S\r\n]*\p{Pd}[^\S\r\n]*\d)",
            r"(?<=\d\s*\p{L}{1,4})/\p{L}",  # 5 mg/kg
        ]
    ),
    regex.V1,
)
# A full stop may stand for a comma or a line's end, but must not end a sentence that runs on.
_FULL_STOP = regex.compile(rf"(?<!\.)[.。][\s{_MARKS}]*$")
_GOES_ON = regex.compile(rf"(?:[^\S\r\n]|[{_MARKS}])*[\p{{L}}\d]")
_BETWEEN_QUOTES = regex.compile(r"[\r\n]+|\s\|\s|(?<=\p{Quotation_Mark})[,;]\s*(?=\p{Quotation_Mark})")
_MOST_PLACES = 200


class Wording:
    def __init__(self, text: str) -> None:
        matches = list(_TOKEN.finditer(text))
        self._text, self._spans, self._keys = text, [m.span() for m in matches], [_key(m[0]) for m in matches]
        self._starts: dict[str, list[int]] = {}
        for index, key in enumerate(self._keys):
            self._starts.setdefault(key, []).append(index)

    def places(self, quote: str) -> Iterator[Span]:
        keys = [_key(token) for token in _TOKEN.findall(_LOOSE_ENDS.sub("", quote))]
        count, stops = 0, _FULL_STOP.search(quote)
        for first in self._starts.get(keys[0], ()) if any(key[-1].isalnum() for key in keys) else ():
            if self._keys[first : first + len(keys)] == keys and count < _MOST_PLACES:
                start, end = self._spans[first][0], self._spans[first + len(keys) - 1][1]
                cut = _CUT_AT_START.match(self._text, start) or _CUT_AT_END.match(self._text, end)
                if not (cut or (stops and _GOES_ON.match(self._text, end))):
                    count += 1
                    yield start, end

    def quoted(self, quote: str) -> list[Span]:
        """Its places, with its own stops and marks. Those where it stands letter for letter are preferred."""
        places = list(self.places(quote))
        literal = regex.finditer(r"\s+".join(map(regex.escape, quote.split())), self._text) if places else ()
        return [m.span() for m in literal if any(m.start() <= a and b <= m.end() for a, b in places)] or places


def sentences_of(quote: str, language: str) -> list[str]:
    """Its lines and sentences, as a list of quotes may be typed into one cell."""
    return [line[a:b] for line in _BETWEEN_QUOTES.split(quote) for a, b in split_sentences(line, language)]


def _key(token: str) -> str:
    plain = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFC", token).casefold())
    return regex.sub(r"[\p{Pd}−]", "-", plain)

"""Undo what typesetting and exporting did to a text's words and lines."""

import unicodedata
from functools import cache
from typing import Any

import regex

from rationale_hf.text.grids import without_grids
from rationale_hf.text.lines import SAVED_BREAK

# Excel's escapes for control characters, and line breaks that were written out with a backslash.
ESCAPED = regex.compile(r"_x00[01][0-9A-Fa-f]_|(?<!\\|\b\p{Lu}:)(?:\\r\\n|\\n(?=[\p{Lu}\d \\-]))")
_ESCAPED_BREAK = regex.compile(r"_x000[Dd]_(?:\r?\n|_x000[Aa]_)?")
_OTHER_BREAK = regex.compile(r"\r(?!\n)|[\x0b\x0c\x85\u2028]|¶(?![ ¶]{0,3}\d++(?!\. ))")  # "¶ 12" cites a paragraph
_PAGE_NUMBER = regex.compile(r"^[ \t\-–]*+page \d+(?: ?(?:of|/) ?\d+)?[ \t\-–]*+\r?(?:\n|\Z)", regex.I | regex.M)
_BOLD_HEADING = regex.compile(r"(?<![\[*\w])\*\*(\p{L}[^*\n]{0,60})\*\*(?:(?<=:\*\*)|(?=:))")
TWICE_ENCODED = regex.compile(r"â€[˜™œ“”¢¦]|â‰[¤¥]|â˜[‘’]|Â[\xa0-\xbf]|Ã—")  # UTF-8 that was opened as Windows-1252
_LIGATURE = regex.compile(r"[\ufb00-\ufb06]")
_INVISIBLE = regex.compile(r"\xad(?:[ \t]*\r?\n\s*)?|(?<=\p{Latin})[\u200b\u2060\ufeff](?=\p{Latin})")
_HYPHENATED = regex.compile(r"\b(\p{L}++)[-‐][ \t]*\r?\n\s*+(?!(?i:and|or|to|no|none|yes)\b)(\p{L}++)")
_PREFIX = regex.compile(r"\p{L}{3,}o|hyper|inter|intra|extra|infra|supra|para|peri|trans", regex.I)  # as "hydro"
BROKEN_WORD = regex.compile(r"\b\p{L}*?(?:[\ufb00-\ufb06\xad]|(?<=\p{L})-[ \t]*\r?\n\s*+(?=\p{L}))\p{L}*")


def tidied(text: str) -> str:
    text = ESCAPED.sub(_unescaped, _ESCAPED_BREAK.sub("\n", text))
    text = TWICE_ENCODED.sub(lambda match: match[0].encode("cp1252").decode(), text)
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _INVISIBLE.sub("", _OTHER_BREAK.sub("\n", text))
    text = _BOLD_HEADING.sub(r"\1", _PAGE_NUMBER.sub("", text))
    return without_grids(_HYPHENATED.sub(_joined, SAVED_BREAK.sub("\n", text)))


def _unescaped(match: regex.Match[str]) -> str:
    return chr(int(match[0][2:6], 16)) if match[0].startswith("_") else "\n"


def _joined(match: regex.Match[str]) -> str:
    """Two words keep their hyphen, as "ground-glass" does, unless they make one, as in "re-solved"."""
    first, second = match.groups()
    if second[0].isupper() and not (first + second).isupper():  # a name, or the next line's own start
        return match[0]
    words = english_words()
    if (first + second).lower() in words or _PREFIX.fullmatch(first):
        return first + second
    if first.lower() in words and second.lower() in words and len(first) > 2:
        return f"{first}-{second}"
    # A word before an unknown one, or an abbreviation as in "PR-", may be whole. Left as it is, it can raise a doubt.
    whole = first.lower() in words if len(first) > 3 else first.isupper()
    return match[0] if whole else first + second


@cache
def english_words() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency

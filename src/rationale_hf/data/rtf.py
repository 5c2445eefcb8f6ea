"""The text of an RTF document."""

import re

from striprtf.striprtf import rtf_to_text

from rationale_hf.data.symbols import SYMBOLS, drawn

START = re.compile(r"\{\\rtf\d?")
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+-?\d*| |\{[^{}]*\}){0,20}+([^\\{};]+)")
_HIDING = ("v", "strike", "striked", "deleted")


def rtf_text(text: str) -> str:
    """A cell may hold several documents, such as a report and its addendum, with plain text between."""
    parts, end = [], 0
    while start := START.search(text, end):
        parts.append(text[end : start.start()].strip())
        end = _end(text, start.start())
        try:
            plain = rtf_to_text(_with_symbols(_shown(text[start.start() : end])))
        except (LookupError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"The RTF cannot be read ({error!s:.100}). Export it again.") from None
        parts.append(plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip())
    return "\n\n".join(filter(None, [*parts, text[end:].strip(" \r\n\0")]))


def _end(text: str, start: int) -> int:
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return brace.end()
    raise ValueError("The RTF has no end, so the text may have been cut short. Export it again.")


def _with_symbols(document: str) -> str:
    """The library would read an empty box as the letter that has its code."""
    if (start := document.find(r"{\fonttbl")) < 0:
        return document
    body = _end(document, start)
    named = {number: name.strip() for number, name in _FONT.findall(document, start, body)}
    kept, fonts = [document[:body]], [""]
    for token in _TOKEN.finditer(document, body):
        part, word = token[0], token[1]
        if part in ("{", "}"):
            fonts = [*fonts, fonts[-1]] if part == "{" else fonts[:-1] or [""]
        elif word in ("f", "plain"):
            fonts[-1] = named.get(token[2], "")
        elif fonts[-1].lower() in SYMBOLS:
            if word == "u" and (code := int(token[2]) % 0x10000) >> 8 == 0xF0:
                part = rf"\u{ord(drawn(chr(code), fonts[-1]))} "
            elif part.startswith(r"\'") and not (letter := chr(int(part[2:], 16))).isdecimal():
                part = drawn(letter, fonts[-1])
            elif not part.startswith("\\"):
                part = drawn(part, fonts[-1])
        kept.append(part)
    return "".join(kept)


def _shown(document: str) -> str:
    """Without hidden, struck and deleted text, which the library would read."""
    kept, hiding = [], [frozenset[str]()]
    for token in _TOKEN.finditer(document):
        word = token[1]
        if token[0] == "{":
            hiding.append(hiding[-1])
        elif token[0] == "}":
            hiding.pop()
        elif word == "plain":
            hiding[-1] = frozenset()
        elif word in _HIDING:
            hiding[-1] = hiding[-1] - {word} if token[2] == "0" else hiding[-1] | {word}
        elif hiding[-1] and word in (None, "u"):
            continue
        kept.append(token[0])
    return "".join(kept)

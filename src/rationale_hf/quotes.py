"""Find someone's quotes in a text. Spacing, case and quotation marks may differ, but not the meaning."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import regex

from rationale_hf.data.cells import parsed
from rationale_hf.findings.mentions import Finder
from rationale_hf.selection.case import Supplied
from rationale_hf.text.document import Document, Given, LimitError, to_span
from rationale_hf.text.rows import overlaps
from rationale_hf.text.units import Span, split_sentences

MAX_QUOTES = 1000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_LETTER = rf"[\p{{L}}\p{{M}}--{_UNSPACED}]"
_TOKEN = regex.compile(
    rf"(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*|{_LETTER}+(?:\p{{Cf}}+{_LETTER}+)*|[^\s\p{{Cf}}\p{{Quotation_Mark}}`´]",
    regex.V1,
)
_DASHES = regex.compile(r"[\p{Pd}−]")
_LOOSE_ENDS = regex.compile(r"^(?:[\s\p{Quotation_Mark}`…]|\.{2,}+)++|[\s\p{Quotation_Mark}`….]++(*SKIP)$")
# A quote may not stop inside "T1", "non-enhancing", "3-5", "1/2" or "can't", nor leave out a sign or a bound.
_JOINED = rf"[\p{{L}}\d--{_UNSPACED}]"
_CUT_AT_START = regex.compile(
    rf"(?<={_JOINED}[\p{{Pd}}'’]?){_JOINED}|(?<=\d[/:]|\S?[<>≤≥±]=?\s*|(?<!^\s*)[-−])\.?\d", regex.V1 | regex.M
)
_CUT_AT_END = regex.compile(rf"(?<={_JOINED})(?:\p{{Pd}}?{_JOINED}|['’]t\b)|(?<=\d)[/:]\d", regex.V1)
# A full stop may stand for a comma or a line's end, but must not end a sentence that runs on.
_FULL_STOP = regex.compile(r"(?<!\.)\.[\s\p{Quotation_Mark}`]*$")
_GOES_ON = regex.compile(r"(?:[^\S\r\n]|[\p{Quotation_Mark}`])*[\p{L}\d]")
_PARTS = regex.compile(r"[\r\n]+|\s\|\s")
_MOST_PLACES = 200


@dataclass(frozen=True)
class Placed:
    spans: list[Span]
    unplaced: list[str]


class Quotes:
    """The evidence that came with one document."""

    def __init__(self, document: Document, finder: Finder, language: str) -> None:
        if document.given is None:
            raise ValueError(
                "select='given' checks evidence that comes with each text: {'text': ..., 'evidence': ['a quote']}."
            )
        self._text, self._given, self._finder, self._language = document.text, document.given, finder, language
        self._report = finder.report(document, language)
        matches = list(_TOKEN.finditer(document.text))
        self._spans = [match.span() for match in matches]
        self._keys = [_key(match[0]) for match in matches]
        self._starts: dict[str, list[int]] = {}
        for index, key in enumerate(self._keys):
            self._starts.setdefault(key, []).append(index)

    def supplied(self, units: Sequence[Span], *names: str) -> Supplied:
        """The units that it touches, for the claim that goes by these names."""
        found = Placed([], [])
        for item in _items(self._given, names):
            if isinstance(item, str):
                self._add_quote(item, found)
            elif isinstance(item, Integral) and not isinstance(item, bool):
                if not 0 <= int(item) < len(units := self._report.units):
                    raise ValueError(f"The evidence names sentence {item}, but they are 0 to {len(units) - 1}.")
                found.spans.append(units[int(item)])
            else:
                self._add_span(item, found)
        touched = tuple(np.flatnonzero(overlaps(units, found.spans)).tolist())
        return Supplied(touched, bool(found.spans), found.unplaced)

    def _add_span(self, item: Any, found: Placed) -> None:
        if isinstance(item, list | tuple) and len(item) == 2:
            item = dict(zip(("start", "end"), item, strict=True))
        quote = item.get("text") if isinstance(item, Mapping) else None
        try:
            span = to_span(item, self._text)
        except ValueError:
            if not isinstance(quote, str):
                raise
            span = (0, 0)
        if isinstance(quote, str) and quote != self._text[slice(*span)]:  # its offsets are wrong, or its words
            self._add_quote(quote, found)
        elif self._text[slice(*span)].strip():
            found.spans.append(span)

    def _add_quote(self, quote: str, found: Placed) -> None:
        """A quote that is not there in one piece may be several sentences from different places."""
        if span := self._place(quote, found.spans):
            found.spans.append(span)
            return
        parts = [line[a:b] for line in _PARTS.split(quote) for a, b in split_sentences(line, self._language)]
        places = [self._place(part, found.spans, whole=True) for part in parts[:MAX_QUOTES] if len(parts) > 1]
        if any(places):
            found.spans.extend(place for place in places if place)
            found.unplaced.extend(part for part, place in zip(parts, places, strict=False) if not place)
        elif quote.strip():
            found.unplaced.append(quote)

    def _place(self, quote: str, taken: Sequence[Span], whole: bool = False) -> Span | None:
        """Of several places, one that is not yet taken, and then one that is a whole sentence."""
        places = {span: self._is_whole(span) for span in self._occurrences(quote)}
        fitting = (span for span, own in places.items() if (own or not whole) and not self._denied(span))
        return min(fitting, key=lambda span: (span in taken, not places[span]), default=None)

    def _occurrences(self, quote: str) -> Iterator[Span]:
        keys = [_key(token) for token in _TOKEN.findall(_LOOSE_ENDS.sub("", quote))]
        count, stops = 0, _FULL_STOP.search(quote)
        for first in self._starts.get(keys[0], ()) if any(key[-1].isalnum() for key in keys) else ():
            if self._keys[first : first + len(keys)] == keys and count < _MOST_PLACES:
                start, end = self._spans[first][0], self._spans[first + len(keys) - 1][1]
                cut = _CUT_AT_START.match(self._text, start) or _CUT_AT_END.match(self._text, end)
                if not (cut or (stops and _GOES_ON.match(self._text, end))):
                    count += 1
                    yield start, end

    def _is_whole(self, span: Span) -> bool:
        touched = [unit for unit in self._report.units if unit[0] < span[1] and span[0] < unit[1]]
        rest = self._text[touched[0][0] : span[0]] + self._text[span[1] : touched[-1][1]]
        return not any(map(str.isalnum, rest))

    def _denied(self, span: Span) -> bool:
        """Whether the text denies these words, with a negation that the quote leaves out."""
        for statement in self._report.statements:
            start, end = statement.span
            if start < span[1] and span[0] < end:
                own = (max(span[0], start) - start, min(span[1], end) - start)
                if self._finder.grammar.denies(self._text[start:end], own):
                    return True
                heading = self._report.units[statement.units[0]]  # as in a list under "No evidence of:"
                if statement.ruling and statement.ruling.label == "absent" and heading[0] < span[0]:
                    return True
        return False


def _items(given: Given, names: Sequence[str]) -> list[Any]:
    evidence = parsed(given.evidence.tolist() if hasattr(given.evidence, "tolist") else given.evidence)
    wanted = {name.casefold() for name in names}
    if isinstance(evidence, Mapping) and not evidence.keys() & {"start", "text"}:
        return [
            item for name, own in evidence.items() if str(name).casefold() in wanted for item in _items(Given(own), ())
        ]
    items = list(evidence) if isinstance(evidence, list | tuple) else [evidence]
    if len(items) > MAX_QUOTES:
        raise LimitError(f"The evidence has {len(items):,} parts and the limit is {MAX_QUOTES:,}.")
    return [item for item in items if item is not None and item == item]


def _key(token: str) -> str:
    plain = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFC", token).casefold())
    return _DASHES.sub("-", plain)

"""Place the evidence that someone supplied. A quote that leaves out a negation is not placed."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from rationale_hf.clinical.finder import Finder
from rationale_hf.data.cells import parsed
from rationale_hf.selection.case import Supplied
from rationale_hf.text.document import Document, LimitError, to_span
from rationale_hf.text.retyping import Wording, sentences_of
from rationale_hf.text.rows import overlaps
from rationale_hf.text.units import Span

MAX_QUOTES = 1000

_QUOTE_KEYS = ("quote", "quotes", "evidence")  # as a language model may name it in JSON


@dataclass(frozen=True)
class Placed:
    spans: list[Span]
    unplaced: list[str]


class Quotes:
    """The evidence that came with one document."""

    def __init__(self, document: Document, finder: Finder, language: str, known: Sequence[str] = ()) -> None:
        """`known` are the labels or the findings under which evidence may be listed."""
        if document.given is None:
            raise ValueError(
                "select='given' checks evidence that comes with each text: {'text': ..., 'evidence': ['a quote']}."
            )
        self._text, self._given, self._finder, self._language = document.text, document.given, finder, language
        self._report = finder.report(document, language)
        self._wording, self._known = Wording(document.text), {name.casefold() for name in known}

    def supplied(self, units: Sequence[Span], *names: str) -> Supplied:
        """The units that it touches, for the claim that goes by these names."""
        placed = Placed([], [])
        for item in self._items(self._given.evidence, names):
            if isinstance(item, str):
                self._add_quote(item, placed)
            elif isinstance(item, Integral) and not isinstance(item, bool):
                if not 0 <= int(item) < len(units := self._report.units):
                    raise ValueError(f"The evidence names sentence {item}, but they are 0 to {len(units) - 1}.")
                placed.spans.append(units[int(item)])
            else:
                self._add_span(item, placed)
        touched = tuple(np.flatnonzero(overlaps(units, placed.spans)).tolist())
        return Supplied(touched, bool(placed.spans), placed.unplaced)

    def _add_span(self, item: Any, placed: Placed) -> None:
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
            self._add_quote(quote, placed)
        elif self._text[slice(*span)].strip():
            placed.spans.append(span)

    def _add_quote(self, quote: str, placed: Placed) -> None:
        """A quote that is not there in one piece may be several sentences from different places."""
        if span := self._place(quote, placed.spans):
            placed.spans.append(span)
            return
        parts = sentences_of(quote, self._language)
        places = [self._place(part, placed.spans, whole=True) for part in parts[:MAX_QUOTES] if len(parts) > 1]
        if any(places):
            placed.spans.extend(place for place in places if place)
            placed.unplaced.extend(part for part, place in zip(parts, places, strict=False) if not place)
        elif quote.strip():
            placed.unplaced.append(quote)

    def _place(self, quote: str, taken: Sequence[Span], whole: bool = False) -> Span | None:
        """Of several places, one that is not yet taken, and then one that is a whole sentence."""
        places = {span: self._is_whole(span) for span in self._wording.places(quote)}
        fitting = (span for span, is_whole in places.items() if (is_whole or not whole) and not self._denied(span))
        return min(fitting, key=lambda span: (span in taken, not places[span]), default=None)

    def _is_whole(self, span: Span) -> bool:
        touched = [unit for unit in self._report.units if unit[0] < span[1] and span[0] < unit[1]]
        rest = self._text[touched[0][0] : span[0]] + self._text[span[1] : touched[-1][1]]
        return not any(map(str.isalnum, rest))

    def _denied(self, span: Span) -> bool:
        """Whether the text denies these words, with a negation that the quote leaves out."""
        for statement in self._report.statements:
            start, end = statement.span
            if start < span[1] and span[0] < end:
                inside = (max(span[0], start) - start, min(span[1], end) - start)
                if self._finder.grammar.denies(self._text[start:end], inside):
                    return True
                heading = self._report.units[statement.units[0]]  # as in a list under "No evidence of:"
                if statement.ruling and statement.ruling.label == "absent" and heading[0] < span[0]:
                    return True
        return False

    def _items(self, evidence: Any, names: Sequence[str]) -> list[Any]:
        evidence = parsed(evidence.tolist() if hasattr(evidence, "tolist") else evidence)
        items = list(evidence) if isinstance(evidence, list | tuple) else [evidence]
        if len(items) > MAX_QUOTES:
            raise LimitError(f"The evidence has {len(items):,} parts and the limit is {MAX_QUOTES:,}.")
        listed_items = []
        for item in (item for item in items if item is not None and item == item):
            if isinstance(item, Mapping) and not item.keys() & {"start", "text"}:
                listed_items += [part for key in self._keys(item, names) for part in self._items(item[key], ())]
            else:
                listed_items.append(item)
        return listed_items

    def _keys(self, listed: Mapping[Any, Any], names: Sequence[str]) -> list[Any]:
        """Those under which this claim's evidence stands."""
        plain = {key: str(key).strip().casefold() for key in listed}
        if quoting := [key for key in listed if plain[key] in _QUOTE_KEYS and plain[key] not in self._known]:
            return quoting
        for key in listed:
            if plain[key] not in self._known and not (len(names) > 1 and plain[key] in self._text.casefold()):
                warnings.warn(f"The evidence under {key!r:.60} is not checked: no answer has that name.", stacklevel=2)
        return [key for key in listed if plain[key] in map(str.casefold, names)]

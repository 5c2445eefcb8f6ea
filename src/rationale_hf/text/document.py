"""One input, checked: a text, its query and the user's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rationale_hf.text.units import Span, split_sentences, split_words, trim

MAX_CHARACTERS = 1_000_000
MAX_UNITS = 50_000


class LimitError(ValueError):
    """An input is past a stated limit."""


Query = str | list[str] | None


@dataclass(frozen=True)
class Given:
    """An input's `evidence`, as it came. Only select="given" reads it."""

    evidence: Any


@dataclass(frozen=True)
class Document:
    text: str
    query: Query = None
    own_units: tuple[Span, ...] | None = None
    given: Given | None = field(default=None, compare=False)

    @property
    def blank(self) -> bool:
        return trim(self.text, 0, len(self.text)) is None

    def sentences(self, language: str = "en") -> Sequence[Span]:
        if language not in self._sentences:
            self._sentences[language] = self.own_units or tuple(split_sentences(self.text, language))
        return self._sentences[language]

    @cached_property
    def _sentences(self) -> dict[str, Sequence[Span]]:
        return {}

    def units(self, unit: str | None = None, language: str = "en") -> list[Span]:
        units = split_words(self.text) if unit == "word" else list(self.sentences(language))
        if len(units) > MAX_UNITS:
            raise LimitError(f"The text has {len(units):,} units and the limit is {MAX_UNITS:,}. Split it into parts.")
        return units


def to_document(source: Any) -> Document:
    """Read a string, or a mapping with `text` or `sentences`, and perhaps `query`, `units` and `evidence`."""
    if isinstance(source, str):
        return Document(_checked(source, "text"))
    if not isinstance(source, Mapping):
        raise TypeError(f"An input must be a string, or a dict with 'text' or 'sentences'; got {source!r:.60}.")
    if source.get("query") is not None and source.get("text_pair") is not None:
        raise ValueError("'query' and 'text_pair' mean the same. Give one of them.")
    query = _query(source.get("query") if source.get("query") is not None else source.get("text_pair"))
    given = Given(source["evidence"]) if "evidence" in source else None
    if source.get("sentences") is not None:
        if source.get("text") is not None:
            raise ValueError("Give 'text' or 'sentences', not both.")
        text, spans = join_sentences(source["sentences"])
        return Document(_checked(text, "text"), query, _own_units(text, spans), given)
    if "text" not in source:
        raise ValueError(f"An input dict needs 'text' or 'sentences'; this one has {list(source)}.")
    text = _checked(source["text"], "text")
    if not source.get("units"):
        return Document(text, query, None, given)
    return Document(text, query, _own_units(text, [to_span(unit, text) for unit in source["units"]]), given)


def join_sentences(sentences: Sequence[str], separator: str = " ") -> tuple[str, list[Span]]:
    """The joined text and each part's span in it."""
    if not isinstance(sentences, list | tuple) or not all(isinstance(part, str) for part in sentences):
        raise TypeError("'sentences' must be a list of strings.")
    spans, start = [], 0
    for sentence in sentences:
        spans.append((start, start + len(sentence)))
        start += len(sentence) + len(separator)
    return separator.join(sentences), spans


def to_span(value: Any, text: str) -> Span:
    start, end = (value.get("start"), value.get("end")) if isinstance(value, Mapping) else (None, None)
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start <= end <= len(text)):
        raise ValueError(f"A span must be {{'start', 'end'}} with 0 <= start <= end <= {len(text)}; got {value!r:.80}.")
    return start, end


def _own_units(text: str, spans: list[Span]) -> tuple[Span, ...]:
    previous = 0
    for start, end in [*spans, (len(text), len(text))]:
        if start < previous:
            raise ValueError(f"'units' must be in reading order and must not overlap; see character {start}.")
        if gap := trim(text, previous, start):
            raise ValueError(f"'units' must cover the text, but leave out {text[gap[0] : gap[1]]!r:.60}.")
        previous = end
    return tuple(span for span in spans if trim(text, *span))


def _query(query: Any) -> Query:
    if isinstance(query, list | tuple):
        parts = [_checked(part, "query") for part in query]
        return parts if any(part.strip() for part in parts) else None
    return None if query is None or not _checked(query, "query").strip() else query


def _checked(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"The {name} must be a string; got {value!r:.60}.")
    if len(value) > MAX_CHARACTERS:
        raise LimitError(
            f"The {name} has {len(value):,} characters and the limit is {MAX_CHARACTERS:,}. Split it into parts."
        )
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"The {name} has half of a character at position {error.start}. Decode it again.") from None
    return value

"""Place annotations in their text. A span that comes with a quote is checked against it."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from rationale_hf.data.doccano import counted
from rationale_hf.text.document import Document, to_span
from rationale_hf.text.retyping import Wording
from rationale_hf.text.units import Span

_WHOLE = r"\d+(?:\.0+)?"
_INDICES = re.compile(rf"\s*{_WHOLE}(?:(?:\s*[,;]\s*|\s+){_WHOLE})*\s*")
# How other tools count a text's characters: in UTF-16 as browsers do, in bytes, and with CRLF as one.
_WIDTHS: tuple[Callable[[str], int], ...] = (
    lambda character: 1 + (ord(character) > 0xFFFF),
    lambda character: len(character.encode(errors="replace")),
    lambda character: int(character != "\r"),
    lambda character: 1 + (character == "\n"),
)


def place(span: Any, text: str) -> Span:
    """`span` has `start` and `end`, and perhaps the `text` that should stand there."""
    if not isinstance(span, Mapping):
        return to_span(span, text)
    start, end = (whole(span.get(edge, span.get(f"{edge}_offset"))) for edge in ("start", "end"))
    quote = span.get("text")
    if not (isinstance(quote, str) and quote.strip() and isinstance(start, int) and isinstance(end, int)):
        if "start_offset" in span and isinstance(start, int) and isinstance(end, int):
            start, end = counted(start, end, text)
        return to_span({"start": start, "end": end}, text)
    for left, right in _readings(start, end, text):
        if 0 <= left <= right <= len(text) and _same(text[left:right], quote):
            return left, right
    if len(places := Wording(text).quoted(quote)) == 1:
        return places[0]
    raise ValueError(
        f"The span from {start} to {end} quotes {quote!r:.60}, but the text there is "
        f"{text[max(start, 0) : end]!r:.60}, and the quote stands in {len(places)} other places. "
        "Was the text changed after it was annotated?"
    )


def evidence_spans(evidence: Any, document: Document) -> list[Span]:
    """From spans, sentence indices from 0, or quotes. A quote that is given again means its next place."""
    if isinstance(evidence, str) and _INDICES.fullmatch(evidence):
        evidence = [int(index.partition(".")[0]) for index in re.findall(_WHOLE, evidence)]
    spans: list[Span] = []
    units = wording = None
    for item in evidence if isinstance(evidence, list | tuple) else [evidence]:
        if isinstance(item, str):
            wording = wording or Wording(document.text)
            if not (places := wording.quoted(item)):
                raise ValueError(
                    f"The evidence {item!r:.80} is not in the text. Quote it exactly, or give its sentence's index."
                )
            spans.append(next((span for span in places if span not in spans), places[0]))
        elif isinstance(index := whole(item), int):
            units = units or document.units()
            if not 0 <= index < len(units):
                raise ValueError(f"The evidence names sentence {index}, but the sentences are 0 to {len(units) - 1}.")
            spans.append(units[index])
        else:
            spans.append(place(item, document.text))
    return sorted(set(spans))


def whole(number: Any) -> Any:
    """Spreadsheets and pandas write 1 as 1.0."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _readings(start: int, end: int, text: str) -> Iterator[Span]:
    yield start, end
    for width in _WIDTHS:
        places = {count: index for index, count in enumerate(accumulate(map(width, text), initial=0))}
        if start in places and end in places:
            yield places[start], places[end] - (text[places[end] - 1 : places[end]] == "\r")


def _same(standing: str, quote: str) -> bool:
    """Label Studio writes a line break in a quote as a backslash and an n."""
    shifted = (standing != standing.strip()) and (quote == quote.strip()) and len(standing) == len(quote)
    return not shifted and standing.split() in (quote.split(), quote.replace("\\n", " ").split())

"""Bring any row to the standard form: names for labels, and character spans for evidence."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rationale_hf.data.record import blaming
from rationale_hf.text.document import Document, to_document, to_span
from rationale_hf.text.units import Span

Row = dict[str, Any]

_INDICES = re.compile(r"\s*\d+(\s*[,; ]\s*\d+)*\s*")


def as_rows(dataset: Iterable[Mapping[str, Any]]) -> Iterator[Row]:
    """The rows of a `datasets.Dataset`, or of any iterable of dicts."""
    if isinstance(dataset, str | Mapping):
        raise TypeError("Give rows: one split of a dataset, a list of dicts, or the result of `read_dataset(path)`.")
    feature = (getattr(dataset, "features", None) or {}).get("label")
    names = getattr(getattr(feature, "feature", feature), "names", None)
    for number, source in enumerate(dataset, 1):
        with blaming(f"Row {number}"):
            row = as_row({"text": source} if isinstance(source, str) else source, number, names)
        yield row


def as_row(source: Mapping[str, Any], number: int, names: list[str] | None = None) -> Row:
    document = to_document(source)
    row = {key: value for key, value in source.items() if key not in ("sentences", "text_pair")}
    row |= {"id": str(number if source.get("id") is None else source["id"]), "text": document.text}
    if "query" in source or "text_pair" in source:
        row["query"] = document.query
    if document.own_units:
        row["units"] = as_dicts(document.own_units)
    if source.get("label") is not None:
        row["label"] = _label(source["label"], names)
    if "evidence" in source:
        row["evidence"] = _evidence(source["evidence"], document)
    if source.get("entities") is not None:
        row["entities"] = [_entity(entity, document) for entity in source["entities"]]
    return row


def as_dicts(spans: Iterable[Span]) -> list[dict[str, int]]:
    return [{"start": start, "end": end} for start, end in spans]


def spans_of(evidence: list[dict[str, int]] | None) -> list[Span] | None:
    return None if evidence is None else [(span["start"], span["end"]) for span in evidence]


def _label(label: Any, names: list[str] | None) -> Any:
    if isinstance(label, list | tuple):
        return [_label(item, names) for item in label]
    if names:
        return names[label] if label >= 0 else None
    if isinstance(label, float):
        if not label.is_integer():
            raise ValueError(f"A label must be a name or a whole number; got {label}.")
        label = int(label)
    return str(label)


def _entity(entity: Any, document: Document) -> Row:
    start, end = to_span(entity, document.text)
    return {
        "start": start,
        "end": end,
        "label": str(entity["label"]),
        "evidence": _evidence(entity.get("evidence"), document),
    }


def _evidence(evidence: Any, document: Document) -> list[dict[str, int]] | None:
    """Spans, sentence indices from 0, or quotes. None is "not annotated"; an empty list is "no evidence"."""
    if evidence is None:
        return None
    if isinstance(evidence, str) and _INDICES.fullmatch(evidence):
        evidence = [int(index) for index in re.findall(r"\d+", evidence)]
    spans, units = [], None
    for item in evidence if isinstance(evidence, list | tuple) else [evidence]:
        if isinstance(item, int):
            units = units or document.units()
            if not 0 <= item < len(units):
                raise ValueError(f"The evidence names sentence {item}, but the sentences are 0 to {len(units) - 1}.")
            spans.append(units[item])
        else:
            spans.append(_quoted(item, document.text) if isinstance(item, str) else to_span(item, document.text))
    return as_dicts(sorted(spans))


def _quoted(quote: str, text: str) -> Span:
    """The first occurrence, whatever its line breaks; one made of whole words is preferred."""
    pattern = r"\s+".join(map(re.escape, quote.split()))
    match = pattern and (re.search(rf"(?<!\w){pattern}(?!\w)", text) or re.search(pattern, text))
    if not match:
        raise ValueError(
            f"The evidence {quote!r:.80} is not in the text. Quote it exactly, or give its sentence's index."
        )
    return match.span()

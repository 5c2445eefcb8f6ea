"""Check any reader's rows and bring them to the standard form: names for labels, and character spans for evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rationale_hf.data.cells import parsed
from rationale_hf.data.labels import label_key, unify
from rationale_hf.data.record import blaming
from rationale_hf.data.spans import evidence_spans, place, whole
from rationale_hf.tasks.tags import Scheme
from rationale_hf.text.document import Document, join_sentences, to_document
from rationale_hf.text.units import Span

Row = dict[str, Any]


def as_rows(dataset: Iterable[Mapping[str, Any]], known: Sequence[str] = ()) -> Iterator[Row]:
    """The rows of a `datasets.Dataset`, or of any iterable of dicts. `known` are the model's labels."""
    if isinstance(dataset, str | Mapping):
        raise TypeError("Give rows: one split of a dataset, a list of dicts, or the result of `read_dataset(path)`.")
    names, rows = class_names(getattr(dataset, "features", None) or {}), []
    for number, source in enumerate(dataset, 1):
        with blaming(f"Row {number}"):
            rows.append(as_row({"text": source} if isinstance(source, str) else source, number, names))
    return iter(consistent(rows, known))


def consistent(rows: list[Row], known: Sequence[str] = ()) -> list[Row]:
    """What only the whole of the rows can show."""
    tagged = any(row.get("entities") for row in rows)
    if tagged and not any(row.get("label") for row in rows):  # the label column held spans
        for row in rows:
            if [] in (row.pop("label", None), row.get("labels")) or row.get("annotation_id"):
                row["entities"] = row.get("entities") or []
    return unify(rows, known)


def class_names(features: Mapping[str, Any]) -> dict[str, list[str]]:
    """For the columns of a Hub dataset that hold numbered classes."""
    classes = {
        column: getattr(getattr(feature, "feature", feature), "names", None) for column, feature in features.items()
    }
    return {column: names for column, names in classes.items() if names}


def as_row(source: Mapping[str, Any], number: int, names: Mapping[str, list[str]] | None = None) -> Row:
    source, names = with_text(source), names or {}
    document = to_document(source)
    row = {key: value for key, value in source.items() if key not in ("sentences", "text_pair")}
    row |= {"id": str(number if source.get("id") is None else source["id"]), "text": document.text}
    if "query" in source or "text_pair" in source:
        row["query"] = document.query
    if document.own_units:
        row["units"] = as_dicts(document.own_units)
    label, entities = parsed(source.get("label")), parsed(source.get("entities"))
    if entities is None and source.get("ner_tags") is not None and source.get("tokens") is not None:
        entities = _tagged(source["tokens"], source["ner_tags"], names.get("ner_tags"), document.text)
    # doccano and Label Studio put spans among the labels, and Label Studio lets a project name that column.
    for column in source if "annotation_id" in source else ("label", "labels"):
        if column not in ("text", "evidence", "units", "entities") and holds_spans(value := parsed(source.get(column))):
            entities, label = value, None if column == "label" else label
            del row[column]
    if label is not None:
        row["label"] = _label(label, names.get("label"))
    if "evidence" in source:
        row["evidence"] = _labelled_evidence(parsed(source["evidence"]), document, row.get("label"))
    if entities is not None:
        if not isinstance(entities, list | tuple):
            raise ValueError(f"`entities` must be a list of spans with labels; got {entities!r:.60}.")
        row["entities"] = [_entity(entity, document) for entity in entities]
    return row


def with_text(source: Mapping[str, Any]) -> Mapping[str, Any]:
    """A row of `tokens`, as on the Hub, has them for its text, joined by one space."""
    if not isinstance(source, Mapping) or "text" in source or "sentences" in source or "tokens" not in source:
        return source
    tokens = source["tokens"]
    return (
        {**source, "text": " ".join(tokens)}
        if isinstance(tokens, list) and all(isinstance(t, str) for t in tokens)
        else source
    )


def entities_of(tags: Sequence[str], spans: Sequence[Span], evidence: Any = None) -> list[dict[str, Any]]:
    return [
        {"start": spans[first][0], "end": spans[end - 1][1], "label": label, "evidence": evidence}
        for first, end, label in Scheme(tags).decode(range(len(tags)))
    ]


def as_dicts(spans: Iterable[Span]) -> list[dict[str, int]]:
    return [{"start": start, "end": end} for start, end in spans]


def spans_of(evidence: list[dict[str, Any]] | None) -> list[Span] | None:
    return None if evidence is None else [(span["start"], span["end"]) for span in evidence]


def evidence_for(row: Mapping[str, Any], label: str) -> list[dict[str, Any]] | None:
    """The spans that name this label or none. Where all name other labels, this one is not annotated."""
    evidence = row.get("evidence")
    if not evidence or not isinstance(row.get("label"), list):
        return evidence
    return [s for s in evidence if s.get("label") is None or label_key(s["label"]) == label_key(label)] or None


def _tagged(tokens: Sequence[str], tags: Sequence[Any], names: list[str] | None, text: str) -> list[dict[str, Any]]:
    if len(tokens) != len(tags):
        raise ValueError(f"The row has {len(tokens)} tokens and {len(tags)} ner_tags. Give one tag for each token.")
    if not names and not all(isinstance(tag, str) for tag in tags):
        raise ValueError(
            "The ner_tags are numbers, and the file does not name them. "
            "Write tags such as B-Disease, or save the dataset as Parquet."
        )
    joined, spans = join_sentences(list(tokens))
    if joined != text:  # the row has a text of its own
        spans, end = [], 0
        for token in tokens:
            if (start := text.find(token, end)) < 0:
                raise ValueError(f"The token {token!r:.40} is not in the text.")
            spans.append((start, end := start + len(token)))
    return entities_of([names[tag] if names else tag for tag in tags], spans)


def holds_spans(value: Any) -> bool:
    return isinstance(value, list) and any(
        (isinstance(item, Mapping) and ("start" in item or "start_offset" in item))
        or (isinstance(item, list | tuple) and len(item) == 3 and isinstance(item[0], int))
        for item in value
    )


def _label(label: Any, names: list[str] | None, nested: bool = False) -> Any:
    if isinstance(label, Mapping) and list(label) == ["choices"]:  # Label Studio's CSV
        label = label["choices"]
    if isinstance(label, list | tuple) and not nested:
        return [name for item in label if (name := _label(item, names, nested=True)) is not None]
    if isinstance(label, list | tuple | Mapping) or (
        isinstance(label, str) and label.startswith(("['", '["', "[{", "[["))
    ):
        raise ValueError(f"A label must be a name, a whole list of names, or a list of spans; got {label!r:.60}.")
    if names:
        return names[label] if label >= 0 else None
    if isinstance(whole(label), float):
        raise ValueError(f"A label must be a name or a whole number; got {label}.")
    return None if label is None else str(whole(label))


def _entity(entity: Any, document: Document) -> Row:
    if isinstance(entity, list | tuple) and len(entity) == 3:
        entity = dict(zip(("start_offset", "end_offset", "label"), entity, strict=True))
    start, end = place(entity, document.text)
    labels = entity["labels"] if "labels" in entity and entity.get("label") is None else [entity["label"]]
    if not isinstance(labels, list) or len(labels) != 1 or labels[0] is None:
        raise ValueError(f"The entity {document.text[start:end]!r:.40} must have one label; got {labels!r:.60}.")
    return {
        "start": start,
        "end": end,
        "label": str(labels[0]),
        "evidence": _evidence(entity.get("evidence"), document),
    }


def _evidence(evidence: Any, document: Document) -> list[dict[str, int]] | None:
    """None is "not annotated"; an empty list is "no evidence"."""
    return None if evidence is None or evidence != evidence else as_dicts(evidence_spans(parsed(evidence), document))


def _labelled_evidence(evidence: Any, document: Document, label: Any) -> list[dict[str, Any]] | None:
    """Evidence belongs to one of the row's labels where a mapping lists it under that label, or its span names it."""
    if isinstance(evidence, Mapping) and not evidence.keys() & {"start", "start_offset"}:
        label_names = {
            label_key(name): name for name in (label if isinstance(label, list) else [label]) if name is not None
        }
        parts = [(label_key(str(name)), part) for name, part in evidence.items() if part not in (None, [])]
        if unknown := [name for name, _ in parts if name not in label_names]:
            raise ValueError(f"The evidence is for {unknown[0]!r:.40}, which is not among the row's labels.")
        return [
            span | {"label": label_names[name]} for name, part in parts for span in _evidence(part, document) or ()
        ] or None
    label_names = {label_key(name): name for name in label} if isinstance(label, list) else {}
    if not (label_names and isinstance(evidence, list) and any(_owner(item) in label_names for item in evidence)):
        return _evidence(evidence, document)
    # An annotation tool may give a span a label of its own, such as "Evidence". That span counts for every label.
    return [
        span | {"label": label_names.get(_owner(item))}
        for item in evidence
        for span in _evidence([item], document) or ()
    ]


def _owner(span: Any) -> str:
    name = span.get("label") or next(iter(span.get("labels") or ()), "") if isinstance(span, Mapping) else ""
    return label_key(str(name))

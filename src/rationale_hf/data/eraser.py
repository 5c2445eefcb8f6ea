"""ERASER benchmarks: a split's annotations beside a `docs` folder or `docs.jsonl`."""

import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rationale_hf.data.record import Record, blaming, json_lines
from rationale_hf.data.rows import as_dicts
from rationale_hf.data.tables import plain_text
from rationale_hf.text.document import join_sentences
from rationale_hf.text.units import Span


def splits_in(folder: Path) -> list[Path]:
    has_documents = (folder / "docs").is_dir() or (folder / "docs.jsonl").is_file()
    return sorted(path for path in folder.glob("*.jsonl") if path.name != "docs.jsonl") if has_documents else []


def read_eraser(path: Path) -> Iterator[Record]:
    """Each line of a document is a unit. A query that every row shares says nothing, and is left out."""
    if path.is_dir():
        splits = splits_in(path)
        if len(splits) != 1:
            raise ValueError(f"Give one split of {path}: {', '.join(str(split) for split in splits) or 'it has none'}.")
        path = splits[0]
    records, document = list(json_lines(path)), _documents(path.parent)
    one_query = len(records) > 1 and len({str(r.values.get("query")) for r in records if not r.error}) == 1
    missing = []
    for record in records:
        if record.error:
            yield record
            continue
        with blaming(record.where):
            item = record.values
            marks = [mark for group in item.get("evidences") or () for mark in group]
            names = item.get("docids") or list(dict.fromkeys(m["docid"] for m in marks)) or [item["annotation_id"]]
            texts = {name: document(name) for name in names}
            if absent := [name for name, text in texts.items() if text is None]:
                missing.append(absent[0])
                continue
            row = _row({name: text or "" for name, text in texts.items()}, marks)
            row = {"id": item["annotation_id"], "text": row["text"], "label": item.get("classification")} | row
        yield Record(record.where, row if one_query else row | {"query": item.get("query")})
    if missing:
        warnings.warn(
            f"{path.name}: skipped {len(missing)} rows, whose {len(set(missing))} documents are not in docs/ "
            f"(such as {missing[0]!r}).",
            stacklevel=2,
        )


def _row(documents: dict[str, str], marks: list[dict[str, Any]]) -> dict[str, Any]:
    """As in ERASER's own loader, only a space separates tokens."""
    lines = [
        (name, line.strip()) for name, text in documents.items() for line in re.split("\r\n?|\n", text) if line.strip()
    ]
    text, units = join_sentences([line for _, line in lines])
    parts: dict[str, dict[str, list[Span]]] = {name: {"sentence": [], "token": []} for name in documents}
    for (name, line), (start, end) in zip(lines, units, strict=True):
        parts[name]["sentence"].append((start, end))
        parts[name]["token"] += [(start + token.start(), start + token.end()) for token in re.finditer("[^ ]+", line)]
    evidence = []
    for mark in marks:  # -1 means that the mark does not count in that unit
        unit = next((unit for unit in ("token", "sentence") if int(mark.get(f"start_{unit}", -1)) >= 0), None)
        if unit and (first := int(mark[f"start_{unit}"])) < (end := int(mark[f"end_{unit}"])):
            spans = parts[mark["docid"]][unit]
            if end > len(spans):
                raise ValueError(f"the evidence ends at {unit} {end}, and {mark['docid']!r:.60} has {len(spans)}.")
            evidence.append((spans[first][0], spans[end - 1][1]))
    return {"text": text, "units": as_dicts(units), "evidence": as_dicts(evidence) or None}


def _documents(folder: Path) -> Callable[[str], str | None]:
    if (folder / "docs.jsonl").is_file():
        texts = {}
        for record in json_lines(folder / "docs.jsonl"):
            with blaming(record.where):
                if record.error:
                    raise ValueError(record.error)
                texts[record.values["docid"]] = record.values["document"]
        return texts.get

    def from_folder(name: str) -> str | None:
        if ".." in Path(name).parts or Path(name).is_absolute():
            raise ValueError(f"the document {name!r} lies outside docs/.")
        return plain_text(folder / "docs" / name) if (folder / "docs" / name).is_file() else None

    return from_folder

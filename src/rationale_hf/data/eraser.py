"""ERASER benchmarks: a split's annotations beside a `docs` folder."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from rationale_hf.data.record import Record, blaming, json_lines, lines
from rationale_hf.text.document import join_sentences


def read_eraser(path: Path) -> Iterator[Record]:
    """Each line of a document is a unit. A query that every row shares says nothing, and is left out."""
    if path.is_dir():
        splits = sorted(path.glob("*.jsonl"))
        if len(splits) != 1:
            raise ValueError(f"Give one split of {path}: {', '.join(str(split) for split in splits) or 'it has none'}.")
        path = splits[0]
    records = list(json_lines(path))
    one_query = len(records) > 1 and len({record.values.get("query") for record in records if not record.error}) == 1
    missing = []
    for record in records:
        if record.error:
            yield record
            continue
        with blaming(record.where):
            item = record.values
            marks = [mark for group in item.get("evidences") or () for mark in group]
            names = item.get("docids") or list(dict.fromkeys(m["docid"] for m in marks)) or [item["annotation_id"]]
            files = [_document(path.parent / "docs", name) for name in names]
            if None in files:
                missing.append(names[files.index(None)])
                continue
            sentences: list[str] = []
            first_token: dict[str, int] = {}
            for name, file in zip(names, files, strict=True):
                assert file is not None
                first_token[name] = sum(len(sentence.split()) for sentence in sentences)
                sentences += [line.strip() for _, line in lines(file) if line.strip()]
            text, units = join_sentences(sentences)
            tokens = [match.span() for match in re.finditer(r"\S+", text)]
            evidence = [
                {
                    "start": tokens[first_token[mark["docid"]] + int(mark["start_token"])][0],
                    "end": tokens[first_token[mark["docid"]] + int(mark["end_token"]) - 1][1],
                }
                for mark in marks
            ]
            row = {"id": item["annotation_id"], "text": text, "label": item.get("classification")}
        row |= {"units": [{"start": start, "end": end} for start, end in units], "evidence": evidence or None}
        yield Record(record.where, row if one_query else row | {"query": item.get("query")})
    if missing:
        warnings.warn(
            f"{path.name}: skipped {len(missing)} rows, whose {len(set(missing))} documents are not in docs/ "
            f"(such as {missing[0]!r}).",
            stacklevel=2,
        )


def _document(folder: Path, name: str) -> Path | None:
    if ".." in Path(name).parts or Path(name).is_absolute():
        raise ValueError(f"the document {name!r} lies outside docs/.")
    return folder / name if (folder / name).is_file() else None

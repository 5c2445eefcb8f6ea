"""Take a row's id and its text from the columns that a user names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rationale_hf.data.cells import parsed
from rationale_hf.data.header import no_column, plain_name
from rationale_hf.data.record import Record
from rationale_hf.data.rows import holds_spans


def with_columns(
    records: Iterable[Record],
    path: Path,
    text_columns: Sequence[str],
    id_column: str | None,
    read: Callable[[str], str],
) -> Iterator[Record]:
    """Each text goes through `read`. Several are joined, each under its column's name as a heading."""
    wanted = dict.fromkeys(text_columns[1:], "--text-column") | ({id_column: "--id-column"} if id_column else {})
    for record in records:
        cells = {plain_name(name): cell for name, cell in reversed(record.cells.items())}
        if not record.error:
            for column, flag in wanted.items():
                if plain_name(column) not in cells:
                    raise no_column(path, column, list(record.cells), flag)
            wanted = {}  # a later row of JSON may leave a column out
        changes: dict[str, Any] = {}
        if id_column:
            name = cells.get(plain_name(id_column))
            changes["id"] = None if name is None or not str(name).strip() else name
        error, reading = record.error, str if _annotated(record.values) else read
        try:
            if len(text_columns) > 1:
                parts = ((column, cells.get(plain_name(column))) for column in text_columns)
                texts = ((column, reading(str(cell))) for column, cell in parts if cell is not None)
                changes["text"] = "\n\n".join(f"{_heading(column)}:\n{text}" for column, text in texts if text.strip())
            elif isinstance(text := record.values.get("text"), str):
                changes["text"] = reading(text)
        except ValueError as fault:
            error = error or str(fault)
        yield replace(record, values=record.values | changes, error=error, numbered=record.numbered and not id_column)


def with_evidence(records: Iterable[Record], path: Path, column: str | None) -> Iterator[Record]:
    """A corpus has evidence of its own, and a sheet has it in the column that is named, or else in `evidence`."""
    name, checked = plain_name(column or "evidence"), False
    for record in records:
        cells = {plain_name(header): cell for header, cell in reversed((record.cells or record.values).items())}
        if not (checked or record.error or name in cells):
            raise no_column(path, column or "evidence", list(record.cells or record.values), "--evidence-column")
        checked = checked or not record.error
        yield replace(record, values=record.values | {"evidence": cells.get(name)})


def _heading(column: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", column)).upper()[:40] or "TEXT"


def _annotated(values: Mapping[str, Any]) -> bool:
    """Whether anything in the row may point into its text, which must then stay as it is."""
    pointing = ("units", "entities", "evidence", "tokens", "annotation_id")
    spans = (holds_spans(parsed(values.get(name))) for name in ("label", "labels"))
    return any(values.get(name) is not None for name in pointing) or any(spans)

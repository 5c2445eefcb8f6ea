"""Take a row's id and its text from the columns that a user names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rationale_hf.data.header import no_column, plain_name
from rationale_hf.data.record import Record


def with_columns(
    records: Iterable[Record], path: Path, text_columns: Sequence[str], id_column: str | None
) -> Iterator[Record]:
    """Several texts are joined, each under its column's name as a heading."""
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
        if len(text_columns) > 1:
            parts = ((column, cells.get(plain_name(column))) for column in text_columns)
            filled = (
                f"{_heading(column)}:\n{cell}" for column, cell in parts if cell is not None and str(cell).strip()
            )
            changes["text"] = "\n\n".join(filled)
        yield replace(record, values=record.values | changes)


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

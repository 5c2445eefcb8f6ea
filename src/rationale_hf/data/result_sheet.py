"""Read our own result sheets back. They have a row for each claim, which become one row for each text again."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

from rationale_hf.data.record import Record

_OWN_COLUMNS = {"evidence_spans", "entity_start", "search_complete"}
_GUARD = re.compile(r"'(?='*\s*[=+@-])")  # what keeps a spreadsheet from running a cell


def read_back(records: Iterator[Record]) -> Iterator[Record]:
    """Any other sheet passes through."""
    if (first := next(records, None)) is None:
        return
    if not first.cells.keys() >= _OWN_COLUMNS:
        yield from chain([first], records)
        return
    rows = (unguarded(record) for record in chain([first], records))
    for _, group in groupby(rows, lambda row: [row.cells.get(name) for name in ("id", "text", "query")]):
        yield from _texts(list(group))


def _texts(claims: list[Record]) -> Iterator[Record]:
    """A claim that comes again belongs to another row of the input, which had the same id and text."""
    group: list[Record] = []
    for claim in claims:
        if group and (claim.error or group[0].error or _claim(claim) == _claim(group[0])):
            yield _merged(group)
            group = []
        group.append(claim)
    yield _merged(group)


def _claim(record: Record) -> list[Any]:
    return [record.cells.get(name) for name in ("label", "entity_start")]


def unguarded(record: Record) -> Record:
    cells = {name: cell[1:] if _GUARD.match(cell) else cell for name, cell in record.cells.items()}
    return Record(record.where, record.values, record.error, cells)


def _merged(claims: list[Record]) -> Record:
    first, cells = claims[0], claims[0].cells
    if first.error:
        return first
    values: dict[str, Any] = {
        "id": cells.get("id") or None,
        "text": cells.get("text", ""),
        "query": cells.get("query") or None,
    }
    labels = [claim.cells.get("label") for claim in claims]
    if cells["entity_start"] and not values["query"]:
        values["entities"] = [_entity(claim.cells) for claim in claims]
        values["label"] = []
    elif labels[0]:
        values["label"] = labels[0] if len(labels) == 1 else labels
        values["evidence"] = [span for claim in claims for span in _spans(claim.cells)]
    else:  # the model found nothing, unless the row could not be read
        values["label"] = None if cells.get("error") else []
    return Record(first.where, values, None, cells)


def _entity(cells: dict[str, str]) -> dict[str, Any]:
    start, end = (
        int(cell) if cell.isdecimal() else cell for cell in (cells["entity_start"], cells.get("entity_end", ""))
    )
    return {
        "start": start,
        "end": end,
        "text": cells.get("entity"),
        "label": cells.get("label"),
        "evidence": _spans(cells),
    }


def _spans(cells: dict[str, str]) -> list[dict[str, int]]:
    return [
        {"start": int(a), "end": int(b)} for a, b in re.findall(r"\[(\d{1,9}), (\d{1,9})\)", cells["evidence_spans"])
    ]

"""What a run can be cited by, as a sheet of a workbook."""

from collections.abc import Iterator, Mapping
from typing import Any

from rationale_hf.report.workbook import Sheet

_TITLES = {
    "version": "rationale-hf version",
    "resumed_by": "Resumed by version",
    "date": "Date",
    "input": "Input",
    "sha256": "Input's SHA-256",
    "rows": "Rows",
    "model": "Model",
    "revision": "Model's revision",
    "reader": "Reader",
    "embedder": "Search by meaning",
    "scores": "Scores",
    "labels": "Labels",
    "language": "Language",
    "rules": "Added rules",
    "findings": "Finding",
    "expanded": "Finding as expanded",
}
_MOST_LISTED = 200  # in one cell


def provenance_sheet(about: Mapping[str, Any], more: Mapping[str, Any] | None = None) -> Sheet:
    facts = {title: about.get(name) for name, title in _TITLES.items()} | dict(more or {})
    rows = (row for title, fact in facts.items() for row in _rows(title, fact))
    return Sheet("provenance", ["Item", "Value"], [50, 100], rows)


def _rows(title: str, fact: Any) -> Iterator[list[Any]]:
    if isinstance(fact, Mapping):
        for name, part in fact.items():
            # A finding with no terms is listed all the same.
            yield from list(_rows(f"{title}: {name}", part)) or [[f"{title}: {name}", ""]] * isinstance(part, Mapping)
    elif isinstance(fact, list | tuple):
        for start in range(0, len(fact), _MOST_LISTED):
            yield [title, "; ".join(map(str, fact[start : start + _MOST_LISTED]))]
    elif fact is not None:
        yield [title, fact]

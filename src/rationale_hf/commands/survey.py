"""A first pass over the input, so that a file that cannot be used is refused before the model loads."""

import hashlib
from argparse import Namespace
from collections.abc import Iterator

from rationale_hf.data.columns import with_evidence
from rationale_hf.data.reading import read_records
from rationale_hf.runs.lines import Entry, entries

_NAMED_ROWS = 5


def read_entries(args: Namespace, for_findings: bool = False) -> Iterator[Entry]:
    query = args.query[0] if args.query and len(args.query) == 1 else args.query
    records = read_records(args.file, args.format, args.text_column, id_column=args.id_column, sheet=args.sheet)
    if getattr(args, "select", None) == "given":
        records = with_evidence(records, args.file, getattr(args, "evidence_column", None))
    return entries(records, query, for_findings)


class Survey:
    def __init__(self, args: Namespace, for_findings: bool) -> None:
        self.rows = self.longest_cell = 0
        self.columns: dict[str, None] = {}  # in order
        self._blank, self._repeated = _Some(), _Some()
        digest, seen = hashlib.sha256(), set()
        for entry in read_entries(args, for_findings):
            self.rows += 1
            read = [(entry.source or {}).get(name) for name in ("query", "text_pair", "units", "sentences")]
            digest.update(ascii((entry.line["id"], entry.text, read)).encode())
            if getattr(args, "select", None) == "given":
                digest.update(ascii((entry.source or {}).get("evidence")).encode())
            if cells := entry.line.get("columns"):
                digest.update(ascii(cells).encode())
                self.columns |= dict.fromkeys(cells)
                self.longest_cell = max(self.longest_cell, *(len(str(cell)) for cell in cells.values()))
            name = str(entry.line["id"]).strip()
            if entry.blank_id:
                self._blank.add(entry.where)
            elif name in seen:
                self._repeated.add(f"{name!r:.40} in {entry.where}")
            else:
                seen.add(name)
        if not self.rows:
            raise ValueError(f"{args.file} has no rows.")
        self.digest = digest.hexdigest()

    def remarks(self) -> Iterator[str]:
        if self._blank.count:
            yield f"Blank ids: {self._blank}. Each such row goes by its number."
        if self._repeated.count:
            yield f"Repeated ids: {self._repeated}. Every row is kept."


class _Some:
    def __init__(self) -> None:
        self.count = 0
        self._first: list[str] = []

    def add(self, place: str) -> None:
        self.count += 1
        self._first += [place] * (self.count <= _NAMED_ROWS)

    def __str__(self) -> str:
        more = self.count - len(self._first)
        return "; ".join(self._first) + (f"; and {more:,} more" if more else "")

"""A first pass over the input, so that a file that cannot be used is refused before the model loads."""

import hashlib
import zlib
from argparse import Namespace
from array import array
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from rationale_hf.data.columns import with_evidence
from rationale_hf.data.readable import readable
from rationale_hf.data.reading import read_records
from rationale_hf.report.workbook import written_length
from rationale_hf.runs.lines import Entry, entries

_NAMED_ROWS = 5


def read_entries(args: Namespace, for_findings: bool = False) -> Iterator[Entry]:
    query = args.query[0] if args.query and len(args.query) == 1 else args.query
    given = getattr(args, "select", None) == "given"  # evidence points into the text as it was typed
    columns = {"id_column": args.id_column, "sheet": args.sheet, "line_column": getattr(args, "line_column", None)}
    read = str if given or getattr(args, "as_typed", False) else readable
    records = read_records(args.file, args.format, args.text_column, read=read, **columns)
    if given:
        records = with_evidence(records, args.file, getattr(args, "evidence_column", None))
    return entries(records, query, for_findings)


class Survey:
    def __init__(self, args: Namespace, for_findings: bool) -> None:
        self._args, self._for_findings, self._saved = args, for_findings, _saved(args.file)
        self._checksums = array("L")
        self.rows = self.longest_cell = 0
        self.columns: dict[str, None] = {}  # in order
        self._blank, self._repeated = _Some(), _Some()
        digest, seen = hashlib.sha256(), set()
        for entry in read_entries(args, for_findings):
            self.rows += 1
            self._checksums.append(_checksum(entry))
            read = [(entry.source or {}).get(name) for name in ("query", "text_pair", "units", "sentences")]
            digest.update(ascii((entry.line["id"], entry.text, read)).encode())
            if getattr(args, "select", None) == "given":
                digest.update(ascii((entry.source or {}).get("evidence")).encode())
            if cells := entry.line.get("columns"):
                digest.update(ascii(cells).encode())
                self.columns |= dict.fromkeys(cells)
                self.longest_cell = max(self.longest_cell, *(written_length(cell) for cell in cells.values()))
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

    def entries(self) -> Iterator[Entry]:
        """The second pass, which must meet the rows that the first did."""
        try:
            for entry, checksum in zip_longest(read_entries(self._args, self._for_findings), self._checksums):
                if entry is None or _checksum(entry) != checksum:
                    raise self._changed()
                yield entry
        except (OSError, ValueError):
            self.require_unchanged()
            raise

    def require_unchanged(self) -> None:
        if _saved(self._args.file) != self._saved:
            raise self._changed()

    def _changed(self) -> ValueError:
        return ValueError(
            f"{self._args.file} was saved during the run, so the run has stopped. If its rows are as they were, give "
            "--resume. Otherwise give --overwrite."
        )

    def remarks(self) -> Iterator[str]:
        if self._blank.count:
            yield f"Blank ids: {self._blank}. Each such row goes by its number."
        if self._repeated.count:
            yield f"Repeated ids: {self._repeated}. Every row is kept. To join lines, give --line-column."


def _checksum(entry: Entry) -> int:
    return zlib.crc32(ascii(entry.line).encode())


def _saved(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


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

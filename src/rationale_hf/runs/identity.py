"""Which report a decision is about.

A report with an id of its own goes by that id. A row's number is no identity, since another row can take it, so such a
report goes by its cells; and among rows whose cells are alike, by its place in this very input.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_IN_FOLDER = re.compile(r".+\.(?:csv|tsv|txt|xlsx|jsonl?|ndjson|parquet):\d+", re.IGNORECASE)


class Key(NamedTuple):
    """Decisions are stored under this, so the forms of its parts must never change."""

    report: str
    digest: str  # of the text
    claim: str


@dataclass(frozen=True, slots=True)
class _Report:
    id: str
    digest: str
    numbered: bool
    row: str | None  # the digest of its cells, where they are known
    number: int = field(compare=False)  # its place in the file


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def row_digest(cells: Mapping[str, Any]) -> str:
    """Neither the columns' order nor an empty column changes it."""
    return digest_of(ascii(sorted((str(name), str(cell)) for name, cell in cells.items() if cell not in (None, ""))))


class Identities:
    """Of a result file's reports, in order."""

    def __init__(self) -> None:
        self._reports: list[_Report] = []
        self._by_text: dict[str, list[int]] = defaultdict(list)
        self._named: dict[str, dict[str, list[int]]] = {}
        self._ids: Counter[str] = Counter()
        self._first: dict[int, str] = {}
        self.input = ""  # the digest of the run's input
        self.whole = True  # in an unfinished run, a row's twin may be still to come
        self.unmarked = False  # the file is from before rows with no id were marked

    def add(self, name: str, line: Mapping[str, Any], number: int | None = None) -> None:
        """`number` is its place in the file, if reports with other texts are left out."""
        number, columns = number or len(self._reports) + 1, line.get("columns")
        row = line.get("row") or (row_digest(columns) if columns else None)
        numbered = "row" in line
        if self.unmarked and not numbered and (line["id"] == number or _IN_FOLDER.fullmatch(name)):
            # Unless a column holds that id too, as where JSON counts its rows from 1.
            numbered = line["id"] not in (columns or {}).values()
        self._reports.append(_Report(name, digest_of(line["text"]), numbered, row, number))
        self._ids[name] += not (numbered or self.unmarked)
        self._by_text[self._reports[-1].digest].append(len(self._reports) - 1)

    def key(self, report: int, claim: str = "") -> Key:
        digest = self._reports[report].digest
        self._names(digest)
        return Key(self._first[report], digest, claim)

    def numbered(self, report: int) -> bool:
        return self._reports[report].numbered

    def reports(self, key: Key) -> list[int]:
        """More than one only where the input repeats a row, id and all."""
        named = self._names(key.digest).get(key.report, [])
        alike = self._by_text.get(key.digest, [])
        if not named and self.unmarked and key.report.isdecimal() and len(alike) == 1 and self.numbered(alike[0]):
            return alike  # decided by its number in an earlier run
        return named

    def _names(self, digest: str) -> dict[str, list[int]]:
        """Every name that the reports with this text answer to. A new decision is stored under a report's first."""
        if digest not in self._named:
            alike = {index: self._reports[index] for index in self._by_text.get(digest, ())}
            rows = Counter(report.row for report in alike.values() if report.numbered)
            ids = Counter(report.id for report in set(alike.values()) if not report.numbered)
            named = self._named[digest] = defaultdict[str, list[int]](list)
            for index, report in alike.items():
                place = f"place {report.number} of {self.input}"
                if report.numbered:
                    holding = {
                        f"row {report.row}": bool(report.row) and self.whole and rows[report.row] == 1,
                        f"row {report.row} in {place}": bool(report.row),
                        "the only row with this text": self.whole and len(alike) == 1,
                        place: True,
                    }
                else:  # an id may be a patient's, whose reports can be word for word the same
                    in_row, alone = f"{report.id} in row {report.row}", ids[report.id] == 1 or self.unmarked
                    counted = len(alike) > 1 and report.id in (str(index), str(index + 1))  # and may be counted anew
                    holding = {in_row: True} if self._ids[report.id] > 1 or (counted and not self.unmarked) else {}
                    holding |= {report.id: alone, in_row: True, place: True}
                names = [name for name, holds in holding.items() if holds]
                self._first[index] = names[0]
                for name in {*names, *[report.id] * self.unmarked}:
                    named[name].append(index)
        return self._named[digest]

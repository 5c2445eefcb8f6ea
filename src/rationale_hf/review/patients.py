"""The patients' table: each patient's reviewed reports, folded into one row.

The reports are sorted by patient in a temporary database, so that memory does not grow with their number.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from rationale_hf.clinical.entries import across_of, has_threshold, has_value
from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.columns import column_kinds
from rationale_hf.columns.kind import ColumnKind, stated
from rationale_hf.data.header import distinct, spaced_name
from rationale_hf.report.provenance import provenance_sheet
from rationale_hf.report.table import write_table
from rationale_hf.report.workbook import Sheet, check_workbook
from rationale_hf.review.dates import Dates
from rationale_hf.runs.lines import Line

_PARTS = {"": 15, " date": 12, " report": 12, " evidence": 45, " doubts": 30}
_NAMED = 3  # other reports, in a cell's doubts


class Said(NamedTuple):
    """What one report says of one finding."""

    label: str
    answer: str
    cell: Any
    rank: float | None  # None if it has no value
    evidence: str
    doubts: str


class Visit(NamedTuple):
    when: datetime | None
    report: Any
    said: Mapping[str, Said] | None  # None if it could not be read


@dataclass
class Keys:
    """The input's columns that say whose a report is, and of when."""

    patient: str
    date: str | None

    def __post_init__(self) -> None:
        self.dates = Dates(self.date or "")

    def among(self, columns: Iterable[str]) -> "Keys":
        """Under the names that the file gives them."""
        columns = list(columns)
        return Keys(_column(self.patient, columns), self.date and _column(self.date, columns))

    def of(self, line: Line, where: str) -> tuple[str, Any]:
        cells = line.get("columns", {})
        patient, when = cells.get(self.patient), cells.get(self.date)
        patient = int(patient) if isinstance(patient, float) and patient.is_integer() else patient
        if patient is None or not str(patient).strip():
            raise ValueError(f"{where} has no patient in the column {self.patient!r}. Fill it in, or delete the row.")
        self.dates.see(when, where)
        return str(patient).strip(), when


def write_patients(path: Path, lines: Iterable[Line], keys: Keys, about: Mapping[str, Any]) -> tuple[int, int]:
    """`lines` have their answers as they stand. Gives the number of patients, and of reports."""
    entries = about["findings"]
    kinds = column_kinds(entries)
    ours = [name + part for name in entries for part in _PARTS]
    if len({name.casefold() for name in ours}) < len(ours):
        raise ValueError("One finding is named like another's date, report, evidence or doubts column. Rename it.")
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE reports (patient TEXT, content TEXT)")
            reports = database.executemany("INSERT INTO reports VALUES (?, ?)", _rows(lines, keys, kinds)).rowcount
            keys.dates.settle()
            database.execute("CREATE INDEX by_patient ON reports (patient)")
            database.execute(
                "CREATE TABLE patients AS SELECT patient FROM reports GROUP BY patient ORDER BY min(rowid)"
            )
            (count,) = database.execute("SELECT count(*) FROM patients").fetchone()
            if path.suffix.lower() == ".xlsx":
                check_workbook(count, 1 + len(ours), 0)
            rows = (
                [
                    patient,
                    *(cell for name, entry in entries.items() for cell in fold(name, entry, visits, bool(keys.date))),
                ]
                for patient, visits in _by_patient(database, keys.dates)
            )
            widths = [15, *list(_PARTS.values()) * len(entries)]
            write_table(
                path, Sheet("patients", [*distinct([keys.patient], ours), *ours], widths, rows), provenance_sheet(about)
            )
    except sqlite3.Error as error:
        raise OSError(f"Cannot sort the reports by patient; the temporary folder may be full ({error}).") from None
    return count, reports


def fold(name: str, entry: Mapping[str, Any], visits: Sequence[Visit], dated: bool = True) -> list[Any]:
    """One finding's cells. `visits` are one patient's, from the earliest, and then those that have no date."""
    said = [(visit, visit.said[name]) for visit in visits if visit.said and name in visit.said]
    across, by_value = across_of(entry), has_value(entry) and not has_threshold(entry)
    speaking = [pair for pair in said if pair[1].label != "not mentioned"]
    valued = [pair for pair in speaking if pair[1].rank is not None]
    pool = valued if valued and (by_value or across in ("largest", "smallest")) else speaking
    chosen = _ACROSS[across if pool is valued or across in ("first", "last") else "any"](pool) if pool else None
    doubts = [chosen[1].doubts] if chosen else []
    if chosen and by_value and "across" not in entry:
        doubts += _some([f"report {v.report} has {s.cell}" for v, s in valued if s.cell != chosen[1].cell])
    if not (chosen and across == "any" and chosen[1].label == "present"):  # a doubt elsewhere could change the cell
        doubts += _some(
            [f"report {v.report}: {s.doubts}" for v, s in said if s.doubts and not (chosen and v is chosen[0])]
        )
        doubts += _some([f"report {visit.report} could not be read" for visit in visits if visit.said is None])
    if dated and len(pool) > 1:
        doubts += _some([f"report {visit.report} has no date" for visit, _ in pool if visit.when is None])
    if chosen and dated and across in ("first", "last") and chosen[0].when:
        tied = (v for v, s in pool if v.when == chosen[0].when and s.answer != chosen[1].answer)
        doubts += _some([f"report {visit.report} has the same date and another answer" for visit in tied])
    doubt = "; ".join(filter(None, doubts))
    if not chosen:
        return ["not mentioned" if said and not by_value else None, None, None, None, doubt]
    visit, answer = chosen
    return [answer.cell, visit.when and visit.when.date().isoformat(), visit.report, answer.evidence, doubt]


Pairs = Sequence[tuple[Visit, Said]]
_ACROSS: dict[str, Callable[[Pairs], tuple[Visit, Said]]] = {
    "any": lambda pairs: min(pairs, key=lambda pair: ANSWERS.index(pair[1].label)),
    "first": lambda pairs: pairs[0],
    "last": lambda pairs: ([pair for pair in pairs if pair[0].when] or pairs)[-1],
    "largest": lambda pairs: max(pairs, key=lambda pair: pair[1].rank or 0),
    "smallest": lambda pairs: min(pairs, key=lambda pair: pair[1].rank or 0),
}


def _rows(lines: Iterable[Line], keys: Keys, kinds: Mapping[str, ColumnKind]) -> Iterator[tuple[str, str]]:
    for line in lines:
        patient, when = keys.of(line, f"Report {line['id']}")
        said = {p["query"]: _said(p, kinds[p["query"]]) for p in line["predictions"]}
        yield json.dumps(patient), json.dumps([when, line["id"], None if "error" in line else said])


def _said(prediction: Any, kind: ColumnKind) -> Said:
    cell, evidence, doubts = (kind.cells[part][1](prediction) for part in ("", " evidence", " doubts"))
    rank = kind.rank(prediction["value"]) if kind.rank and prediction.get("value") else None
    return Said(prediction["label"], stated(prediction), cell, rank, evidence, doubts)


def _by_patient(database: sqlite3.Connection, dates: Dates) -> Iterator[tuple[str, list[Visit]]]:
    query = "SELECT patient, content FROM patients p CROSS JOIN reports r USING (patient) ORDER BY p.rowid, r.rowid"
    for patient, rows in groupby(database.execute(query), key=lambda row: row[0]):
        visits = [
            Visit(dates.read(when), report, said and {name: Said(*cells) for name, cells in said.items()})
            for when, report, said in (json.loads(content) for _, content in rows)
        ]
        yield json.loads(patient), sorted(visits, key=lambda visit: visit.when or datetime.max)


def _some(remarks: list[str]) -> list[str]:
    return remarks[:_NAMED] + [f"and {len(remarks) - _NAMED:,} more"] * (len(remarks) > _NAMED)


def _column(name: str, columns: Sequence[str]) -> str:
    fitting = [name] if name in columns else [column for column in columns if spaced_name(column) == spaced_name(name)]
    if len(fitting) != 1:
        raise ValueError(f"The reports have no column {name!r}. They have: {', '.join(columns[:30])}.")
    return fitting[0]

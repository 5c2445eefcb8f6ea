"""The decisions file: SQLite beside the results. Rows are added, and never changed or removed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rationale_hf.runs.identity import Key
from rationale_hf.runs.results import NONE, storable
from rationale_hf.text.units import Span

DECISIONS_FORMAT = 1
WITHOUT_EVIDENCE = ("not mentioned", NONE)  # answers that no sentence can state

_TABLES = {
    "decisions": """id INTEGER PRIMARY KEY, report TEXT NOT NULL, digest TEXT NOT NULL, claim TEXT NOT NULL,
        reviewer TEXT NOT NULL, action TEXT NOT NULL, label TEXT, evidence TEXT, note TEXT NOT NULL, model_label TEXT,
        undoes INTEGER, time TEXT NOT NULL""",
    "draws": """id INTEGER PRIMARY KEY, results TEXT NOT NULL, answers TEXT NOT NULL, reviewer TEXT NOT NULL,
        time TEXT NOT NULL""",
    # Which report an id stood for when a sheet was "imported", or when old decisions were "carried" to a new run.
    "names": "occasion TEXT NOT NULL, name TEXT NOT NULL, report TEXT NOT NULL, digest TEXT NOT NULL",
}


@dataclass(frozen=True)
class Decision:
    """Its `action` is one of these. Earlier releases read any that they do not know as "decide".

    decide   one answer, in the app
    import   one answer, from a sheet
    confirm  one of the answers of a report that was confirmed as a whole
    wording  one answer, whose evidence is words that the reviewer gave as a term of the finding
    add      an entity that the model missed
    settle   overrules the decisions before it
    reading  a blind reading of an answer that was already settled, which counts for agreement alone
    undo     withdraws the decision that it names
    """

    key: Key
    reviewer: str
    action: str
    label: str = ""
    evidence: tuple[Span, ...] | None = None  # None where the reviewer named none; empty where there is none
    note: str = ""
    model_label: str = ""  # the answer that the reviewer saw
    undoes: int | None = None
    time: str = ""
    id: int = 0

    @property
    def lacks_evidence(self) -> bool:
        """Whether it changes the answer, and is marked as having no sentence."""
        return self.evidence == () and self.label not in (self.model_label, *WITHOUT_EVIDENCE)


class Store:
    """The file is made by the first write. Several processes may have it open."""

    def __init__(self, results: Path) -> None:
        self.path = results.with_suffix(".decisions.sqlite")

    def add(self, decisions: Iterable[Decision]) -> list[int]:
        """All of them or none. Gives their ids."""
        rows = (
            (
                *d.key,
                storable(d.reviewer),
                d.action,
                storable(d.label),
                None if d.evidence is None else json.dumps(d.evidence),
                storable(d.note),
                storable(d.model_label),
                d.undoes,
                _now(),
            )
            for d in decisions
        )
        with self._writing() as database:
            insert = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            return [database.execute(insert, row).lastrowid or 0 for row in rows]

    def decisions(self, after: int = 0) -> Iterator[Decision]:
        for row in self._read("SELECT * FROM decisions WHERE id > ? ORDER BY id", after):
            number, report, digest, claim, reviewer, action, label, evidence, note, model_label, undoes, time = row
            spans = evidence and tuple((start, end) for start, end in json.loads(evidence))
            yield Decision(
                Key(report, digest, claim), reviewer, action, label, spans, note, model_label, undoes, time, number
            )

    def add_draw(self, fingerprint: str, answers: list[int], reviewer: str) -> None:
        """A spot check's sample, which belongs to one version of the results."""
        row = fingerprint, json.dumps(answers), storable(reviewer), _now()
        with self._writing() as database:
            database.execute("INSERT INTO draws VALUES (NULL, ?, ?, ?, ?)", row)

    def draws(self, fingerprint: str) -> list[list[int]]:
        rows = self._read("SELECT answers FROM draws WHERE results = ? ORDER BY id", fingerprint)
        return [json.loads(answers) for (answers,) in rows]

    def drawn(self, fingerprint: str) -> list[int]:
        return list(dict.fromkeys(answer for draw in self.draws(fingerprint) for answer in draw))

    def add_names(self, occasion: str, names: Iterable[tuple[str, Key]]) -> None:
        if new := set(names) - set(self.names(occasion)):
            with self._writing() as database:
                rows = ((occasion, name, key.report, key.digest) for name, key in sorted(new))
                database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", rows)

    def names(self, occasion: str) -> list[tuple[str, Key]]:
        if not self._read("SELECT 1 FROM sqlite_master WHERE name = ?", "names"):
            return []
        rows = self._read("SELECT name, report, digest FROM names WHERE occasion = ?", occasion)
        return [(name, Key(report, digest, "")) for name, report, digest in rows]

    def _read(self, query: str, value: object) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._open() as database:
            return database.execute(query, (value,)).fetchall() if self._format(database) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            self._format(database)
            _create(database)
            yield database
            database.execute("COMMIT")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = FULL")
                yield database
        except sqlite3.Error as error:
            raise OSError(f"Cannot use the decisions in {self.path}: {error}.") from None

    def _format(self, database: sqlite3.Connection) -> int:
        (number,) = database.execute("PRAGMA user_version").fetchone()
        if number > DECISIONS_FORMAT:
            raise ValueError(f"{self.path.name} is in format {number}. Upgrade rationale-hf.")
        return number


def _create(database: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        for change in ("update", "delete"):
            refusal = "SELECT RAISE(ABORT, 'Rows are only ever added.')"
            trigger = f"{table}_{change} BEFORE {change} ON {table} BEGIN {refusal}; END"
            database.execute(f"CREATE TRIGGER IF NOT EXISTS {trigger}")
    database.execute(f"PRAGMA user_version = {DECISIONS_FORMAT}")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

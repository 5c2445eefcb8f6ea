"""A result file as numbered answers. Only what filters and orders them is kept in memory."""

import hashlib
import json
import zlib
from array import array
from collections import defaultdict
from collections.abc import Container
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.columns import column_kinds
from rationale_hf.columns.kind import ColumnKind, stated
from rationale_hf.data.record import at, blaming
from rationale_hf.results import Prediction
from rationale_hf.runs.about import Kind, kind_with
from rationale_hf.runs.file import full_results, recorded_about, stored_lines
from rationale_hf.runs.identity import Identities, Key, digest_of
from rationale_hf.runs.lines import Line
from rationale_hf.runs.predictions import NLI_LABELS, doubts_of, is_finding, query_of

NONE = "none of these"  # the answer for an entity or a label that should not be there


class Names(dict[Any, int]):
    """Numbers things as they are met."""

    def __init__(self) -> None:
        self.listed: list[Any] = []

    def __missing__(self, name: Any) -> int:
        self.listed.append(name)
        return self.setdefault(name, len(self))


class Results:
    """`report`, `group`, `label`, `score` and `doubts` have an item an answer. A group is a finding or a query.

    `answer` is as `label`, but with any value. If `only` is given, it holds the digests of the texts that are kept.
    """

    def __init__(self, path: Path, only: Container[str] | None = None) -> None:
        self._only, self.rows = only, 0
        self.numbers: list[int] = []  # each report's place in the file, from 1
        self.path = full_results(path)
        if not self.path.is_file():
            raise FileNotFoundError(f"There is no result file {path}.")
        self.about: dict[str, Any] = recorded_about(self.path)
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.columns: dict[str, None] = {}  # the input's, in order
        self.groups, self.labels, self.doubt_sets, self._claims = Names(), Names(), Names(), Names()
        self.kind: Kind = "several labels" if self.about.get("several") else "labels"
        self.unread = self.longest_cell = 0
        self._places: list[tuple[int, int]] = []
        self._named: dict[str, list[int]] = defaultdict(list)
        self.identities = Identities()
        self._index()

    def __len__(self) -> int:
        return len(self.report)

    def line(self, report: int) -> Line:
        offset, checksum = self._places[report]
        with self.path.open("rb") as file:
            file.seek(offset)
            if zlib.crc32(content := file.readline()) != checksum:
                raise ValueError(f"{self.path.name} has changed since it was opened. Start the review again.")
        return json.loads(content)

    def prediction(self, answer: int) -> Prediction:
        report = self.report[answer]
        return self.line(report)["predictions"][answer - self._starts[report]]

    def kind_for(self, answer: int) -> ColumnKind | None:
        """Its column's, if it is a finding's."""
        return self.column_kinds.get(self.groups.listed[self.group[answer]])

    def answers_in(self, report: int) -> range:
        return range(self._starts[report], self._starts[report + 1])

    def reports_named(self, name: str) -> list[int]:
        return self._named.get(name, [])

    def key(self, answer: int) -> Key:
        report = self.report[answer]
        claim = self._claims.listed[self._claim[answer]]
        if self.kind == "several labels":
            claim += "\n" + self.labels.listed[self.label[answer]]
        return self.identities.key(report, claim)

    def answers_for(self, key: Key) -> list[int]:
        """More than one where a row is repeated."""
        answers = (answer for report in self.identities.reports(key) for answer in self.answers_in(report))
        return [answer for answer in answers if self.key(answer).claim == key.claim]

    @property
    def unfinished(self) -> str | None:
        if (rows := self.about.get("rows", 0)) <= self.rows:
            return None
        return (
            f"The run is unfinished: {self.path.name} has {self.rows:,} of its {rows:,} rows. "
            "Run `explain` again with --resume."
        )

    def _index(self) -> None:
        numbers, scores, counts = array("i"), array("f"), []
        for line, number, offset, content in stored_lines(self.path):
            self.rows += 1
            with blaming(at(self.path, number)):
                self.about |= line.get("about", {})
                if self._only is not None and digest_of(line["text"]) not in self._only:
                    continue
                self._places.append((offset, zlib.crc32(content)))
                self._add(line)
                counts.append(len(line["predictions"]))
                for prediction in line["predictions"]:
                    _require_whole(prediction)
                    group, doubts = (
                        self.groups[query_of(prediction)],
                        self.doubt_sets[tuple(doubts_of(prediction))],
                    )
                    label, answer = self.labels[prediction["label"]], self.labels[stated(prediction)]
                    numbers.extend((group, label, answer, doubts, self._claims[_claim(prediction)]))
                    scores.append(prediction["score"])
        if not scores and self._only is None:
            raise ValueError(f"{self.path.name} has no answers to review.")
        self.group, self.label, self.answer, self.doubts, self._claim = np.array(numbers).reshape(-1, 5).T.copy()
        self.score, self.report = np.array(scores), np.repeat(np.arange(len(counts)), counts)
        self._starts = list(accumulate(counts, initial=0))
        entries = self.about.get("findings") or {}
        names = self.groups if self.kind == "findings" else ()
        self.column_kinds = column_kinds({name: entries.get(name) for name in names})
        self.choices = self._choices()
        self.identities.input = self.about.get("digest") or digest_of(ascii((self.ids, self.texts)))
        self.identities.whole = not self.unfinished
        self.fingerprint = hashlib.sha256(ascii(self._places).encode()).hexdigest()

    def _add(self, line: Line) -> None:
        name, text = storable(str(line["id"]).strip()), line["text"]
        self._named[name].append(len(self.ids))
        self.ids.append(name)
        self.texts.append(text)
        self.numbers.append(self.rows)
        self.identities.unmarked = "version" not in self.about
        self.identities.add(name, line, self.rows)
        cells = columns_of(line)
        self.columns |= dict.fromkeys(cells)
        self.longest_cell = max(self.longest_cell, *(len(str(cell)) for cell in cells.values()))
        self.unread += "error" in line
        self.kind = kind_with(line, self.kind)

    def _choices(self) -> list[str]:
        if self.kind == "findings":
            return list(ANSWERS)
        nli = NLI_LABELS if self.labels.keys() <= set(NLI_LABELS) else ()
        return [*sorted({*self.labels, *self.about.get("labels", nli)} - {NONE}), NONE]


def columns_of(line: Line) -> dict[str, Any]:
    return line.get("columns") or {"id": line["id"], "text": line["text"]}


def storable(text: str) -> str:
    """Without the half characters that JSON can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _require_whole(prediction: Any) -> None:
    """So that a damaged line is named as the file opens, and not in the middle of a review."""
    if missing := Prediction.__required_keys__ - prediction.keys():
        raise KeyError(min(missing))
    if not isinstance(prediction["label"], str):
        raise TypeError("a label must be text.")
    for unit in prediction["evidence"]:
        if not (isinstance(unit["start"], int) and isinstance(unit["end"], int)):
            raise TypeError("a position must be a whole number.")


def _claim(prediction: Prediction) -> str:
    """Decisions are stored under this, so its form must never change."""
    query = storable(query_of(prediction))
    if entity := prediction["entity"]:
        return f"entity:{entity['start']}-{entity['end']}" + (f":{query}" if query else "")
    return f"finding:{query.casefold()}" if is_finding(prediction) else f"label:{query}"

"""A result file as numbered answers. Only what filters and orders them is kept in memory."""

import hashlib
import json
import warnings
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.data.record import at, blaming
from rationale_hf.report import wording
from rationale_hf.results import RESULT_FORMAT, Prediction, entity_of

NONE = "none of these"  # the answer for an entity or a label that should not be there

Line = dict[str, Any]


class Key(NamedTuple):
    """What a decision is about. It holds across runs, for as long as the text is the same."""

    report: str
    digest: str
    claim: str


class Names(dict[Any, int]):
    """Numbers things as they are met."""

    def __init__(self) -> None:
        self.listed: list[Any] = []

    def __missing__(self, name: Any) -> int:
        self.listed.append(name)
        return self.setdefault(name, len(self))


def full_results(path: Path) -> Path:
    """Those beside a sheet that `explain` wrote, or else the file itself."""
    beside = path.with_name(path.name + ".jsonl")
    return beside if path.suffix.lower() != ".jsonl" and beside.is_file() else path


def is_result_file(path: Path) -> bool:
    if path.suffix.lower() != ".jsonl" or not path.is_file():
        return False
    with path.open("rb") as file:
        try:
            return _is_line(json.loads(file.readline()))
        except (ValueError, RecursionError):
            return False


class Results:
    """`report`, `group`, `label`, `score` and `doubts` have an item an answer. A group is a finding or a query."""

    def __init__(self, path: Path) -> None:
        self.path = full_results(path)
        if not self.path.is_file():
            raise FileNotFoundError(f"There is no result file {path}.")
        self.about: dict[str, Any] = _about(self.path)
        self.ids: list[str] = []
        self.texts: list[str] = []
        self.columns: dict[str, None] = {}  # the input's, in order
        self.groups, self.labels, self.doubt_sets, self._claims = Names(), Names(), Names(), Names()
        self.kind, self.unread, self.longest_cell = "several labels" if self.about.get("several") else "labels", 0, 0
        self._places: list[tuple[int, int]] = []
        self._digests: list[str] = []
        self._named: dict[str, list[int]] = defaultdict(list)
        self._numbered: dict[str, list[str]] = defaultdict(list)  # by digest, the ids that are only row numbers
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

    def answers_in(self, report: int) -> range:
        return range(self._starts[report], self._starts[report + 1])

    def reports_named(self, name: str) -> list[int]:
        return self._named.get(name, [])

    def key(self, answer: int) -> Key:
        report = self.report[answer]
        claim = self._claims.listed[self._claim[answer]]
        if self.kind == "several labels":
            claim += "\n" + self.labels.listed[self.label[answer]]
        return Key(self.ids[report], self._digests[report], claim)

    def current(self, key: Key) -> Key:
        """A text that has only its row's number for an id is followed when rows are added above it."""
        moved = self._numbered.get(key.digest, ()) if key.report.isdecimal() else ()
        return key._replace(report=moved[0]) if len(moved) == 1 and not self.answers_for(key) else key

    def answers_for(self, key: Key) -> list[int]:
        """More than one where a row is repeated."""
        same = (report for report in self.reports_named(key.report) if self._digests[report] == key.digest)
        return [answer for report in same for answer in self.answers_in(report) if self.key(answer) == key]

    def _index(self) -> None:
        numbers, scores, counts = array("i"), array("f"), []
        for number, line in self._scan():
            with blaming(at(self.path, number)):
                self._add(line)
                counts.append(len(line["predictions"]))
                for prediction in line["predictions"]:
                    group, doubts = (
                        self.groups[wording.query_of(prediction)],
                        self.doubt_sets[tuple(wording.doubts(prediction))],
                    )
                    numbers.extend(
                        (group, self.labels[str(prediction["label"])], doubts, self._claims[_claim(prediction)])
                    )
                    scores.append(prediction["score"])
        if not scores:
            raise ValueError(f"{self.path.name} has no answers to review.")
        self.group, self.label, self.doubts, self._claim = np.array(numbers).reshape(-1, 4).T.copy()
        self.score, self.report = np.array(scores), np.repeat(np.arange(len(counts)), counts)
        self._starts = list(accumulate(counts, initial=0))
        self.choices = self._choices()
        self.fingerprint = hashlib.sha256(ascii(self._places).encode()).hexdigest()

    def _scan(self) -> Iterator[tuple[int, Line]]:
        with self.path.open("rb") as file:
            offset = 0
            for number, content in enumerate(file, 1):
                if content.strip() and (line := self._parsed(content, number)):
                    self._places.append((offset, zlib.crc32(content)))
                    yield number, line
                offset += len(content)

    def _parsed(self, content: bytes, number: int) -> Line | None:
        try:
            line = json.loads(content)
        except (ValueError, RecursionError):
            line = None
        if line is None and self._places and not content.endswith(b"\n"):
            warnings.warn(f"{self.path.name} ends in half a line, so its run has not finished.", stacklevel=2)
        elif not _is_line(line):
            raise ValueError(f"{at(self.path, number)} is not a result. Give the .jsonl file that `explain` wrote.")
        elif line["format"] != RESULT_FORMAT:
            raise ValueError(f"{self.path.name} is in format {line['format']!r:.20}. Upgrade rationale-hf.")
        return line

    def _add(self, line: Line) -> None:
        name, text, predictions = storable(str(line["id"]).strip()), line["text"], line["predictions"]
        self._named[name].append(len(self.ids))
        self.ids.append(name)
        self.texts.append(text)
        self._digests.append(hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32])
        if line["id"] == len(self.ids):
            self._numbered[self._digests[-1]].append(name)
        self.about |= line.get("about", {})
        cells = columns_of(line)
        self.columns |= dict.fromkeys(cells)
        self.longest_cell = max(self.longest_cell, *(len(str(cell)) for cell in cells.values()))
        self.unread += "error" in line
        if predictions and (wording.is_finding(predictions[0]) or entity_of(predictions[0])):
            self.kind = "entities" if entity_of(predictions[0]) else "findings"
        elif self.kind == "labels" and "error" not in line:
            one_each = predictions and len(set(map(wording.query_of, predictions))) == len(predictions)
            self.kind = "labels" if one_each else "several labels"

    def _choices(self) -> list[str]:
        if self.kind == "findings":
            return list(ANSWERS)
        nli = wording.NLI.keys() if self.labels.keys() <= wording.NLI.keys() else ()
        return [*sorted({*self.labels, *self.about.get("labels", nli)} - {NONE}), NONE]


def columns_of(line: Line) -> dict[str, Any]:
    return line.get("columns") or {"id": line["id"], "text": line["text"]}


def storable(text: str) -> str:
    """Without the half characters that JSON can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def _is_line(line: Any) -> bool:
    return isinstance(line, dict) and line.keys() >= {"format", "id", "text", "predictions"}


def _claim(prediction: Prediction) -> str:
    """Decisions are stored under this, so its form must never change."""
    query = storable(wording.query_of(prediction))
    if entity := prediction["entity"]:
        return f"entity:{entity['start']}-{entity['end']}" + (f":{query}" if query else "")
    return f"finding:{query.casefold()}" if wording.is_finding(prediction) else f"label:{query}"


def _about(path: Path) -> dict[str, Any]:
    """From the hidden file beside the output, which a sheet's journal has under the sheet's name."""
    for run in (path.with_name(f".{path.name}.run"), path.with_name(f".{path.stem}.run")):
        if run.is_file():
            with blaming(str(run)):
                return dict(json.loads(run.read_bytes()).get("about", {}))
    return {}

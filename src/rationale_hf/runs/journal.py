"""A result file that survives a crash, and knows which run it belongs to."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rationale_hf.runs.file import as_text, record_beside, results_beside, stored_lines
from rationale_hf.runs.lines import Line
from rationale_hf.runs.writing import replacing, sole_writer, write_whole


@dataclass(frozen=True)
class View:
    """A CSV file that is written from the journal, and grows with it."""

    path: Path
    header: str
    rows: Callable[[Iterable[Line]], str]


class Journal:
    """JSON Lines, appended as rows finish."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.path, self._run = results_beside(output), record_beside(output)
        self._views: Sequence[View] = ()

    def earlier_run(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._run.read_text(encoding="utf-8")) if self._run.exists() else None
        except ValueError:
            raise ValueError(f"{self._run} is damaged. Give --overwrite to start again.") from None

    @contextmanager
    def open(self, run: Mapping[str, Any], resume: bool, views: Sequence[View]) -> Iterator[None]:
        self._views = views
        with sole_writer(self._run.with_suffix(".lock"), self.path):
            if resume and (self.path.exists() or self.output.exists()):
                self._take_up(run)
            else:
                self.path.write_bytes(b"")
                write_whole(self._run, json.dumps(run))
            for view in views:
                with (
                    replacing(view.path) as partial,
                    partial.open("w", encoding="utf-8", errors="replace", newline="") as file,
                ):
                    file.write(view.header)
                    file.writelines(view.rows([line]) for line in self.lines())
            yield

    def lines(self) -> Iterator[Line]:
        return (stored.line for stored in stored_lines(self.path, "Give --overwrite to start again."))

    def append(self, lines: list[Line]) -> None:
        try:
            _append(self.path, as_text(lines))
            for view in self._views:
                _append(view.path, view.rows(lines))
        except OSError as error:
            raise OSError(
                f"Cannot write {self.path}: {error.strerror}. Make room, then run again with --resume."
            ) from None

    def _take_up(self, run: Mapping[str, Any]) -> None:
        if self.path.exists() and not self.path.stat().st_size and not self._run.exists():
            write_whole(self._run, json.dumps(run))  # it stopped before its first row
        if not (self._run.exists() and self.path.exists()):
            raise ValueError(
                f"Cannot resume without {self.path.name} and {self._run.name}. Give --overwrite to start again."
            )
        earlier = self.earlier_run() or {}
        if changed := [part for part in ("input", "model", "settings") if earlier.get(part) != run[part]]:
            raise ValueError(
                f"Cannot resume: the {' and the '.join(changed)} changed. Give --overwrite, or another output."
            )
        with self.path.open("r+b") as file:  # a crash may have left half a line
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


def _append(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        os.fsync(file.fileno())

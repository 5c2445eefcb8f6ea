"""A result file that survives a crash, knows which run it belongs to, and replaces nothing that is not its own."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rationale_hf.runs.file import as_text, record_beside, results_beside, stored_lines
from rationale_hf.runs.lines import Line
from rationale_hf.runs.writing import cannot_write, file_digest, lock_beside, replacing, sole_writer, write_whole

_READ_ANEW = (
    " An earlier version began this run. It misread some workbooks, Word documents and PDF forms, and skipped RTF, HTML"
    " and HL7 files, so such an input counts as changed."
)


@dataclass(frozen=True)
class View:
    """A CSV file that is written from the journal, and grows with it."""

    path: Path
    header: str
    rows: Callable[[Iterable[Line]], str]


class Journal:
    """JSON Lines, appended as rows finish. `others` are the run's further outputs."""

    def __init__(self, output: Path, others: Sequence[Path] = ()) -> None:
        self.output, self.path, self._record = output, results_beside(output), record_beside(output)
        self._others = [path for path in dict.fromkeys([output, *others]) if path != self.path]
        self._views: Sequence[View] = ()
        self._run: dict[str, Any] = {}
        self._sizes: dict[Path, int] = {}

    @property
    def begun(self) -> bool:
        return self.path.exists() or self.output.exists()

    @property
    def about(self) -> dict[str, Any]:
        return self._run["about"]

    def earlier_run(self) -> dict[str, Any] | None:
        try:
            return json.loads(self._record.read_text(encoding="utf-8")) if self._record.exists() else None
        except ValueError:
            raise ValueError(f"{self._record} is damaged. Give --overwrite to start again.") from None

    @contextmanager
    def held(self) -> Iterator[None]:
        """No other run can write any of the outputs meanwhile."""
        with ExitStack() as locks:
            for path in (*self._others, self.path):
                locks.enter_context(sole_writer(lock_beside(path), path))
            yield

    def open(self, run: Mapping[str, Any], resume: bool, views: Sequence[View]) -> None:
        self._views, self._run = views, dict(run)
        if resume and self.begun:
            self._take_up()
        else:
            self.path.write_bytes(b"")
            self.stamp()
        for view in views:
            with replacing(view.path) as partial, partial.open("wb") as file:
                file.writelines(self._content(view))
        self._sizes = {path: path.stat().st_size for path in (self.path, *(view.path for view in views))}

    def stamp(self) -> None:
        """Record the run, and the outputs as they now are, which a resumed run may replace."""
        self._run["written"] = {path.name: file_digest(path) for path in self._others if path.exists()}
        self.note()

    def note(self, **about: Any) -> None:
        self._run["about"] = self.about | about
        write_whole(self._record, json.dumps(self._run))

    def lines(self) -> Iterator[Line]:
        return (stored.line for stored in stored_lines(self.path, "Give --overwrite to start again."))

    def append(self, lines: list[Line]) -> None:
        self._append(self.path, as_text(lines))
        for view in self._views:
            self._append(view.path, view.rows(lines))

    def _append(self, path: Path, text: str) -> None:
        if not path.exists() or path.stat().st_size != self._sizes[path]:
            raise ValueError(f"Another program changed {path} during the run. Move it away, then give --resume.")
        try:
            with path.open("ab") as file:
                self._sizes[path] += file.write(text.encode(errors="replace"))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            mend = "Then" if isinstance(error, PermissionError) else "Make room, then"
            raise OSError(f"{cannot_write(path, error)} {mend} run again with --resume.") from None

    def _take_up(self) -> None:
        earlier = self.earlier_run()
        if earlier is None and self.path.exists() and not self.path.stat().st_size:
            earlier = self._run  # it stopped before its first row
        if earlier is None or not self.path.exists():
            raise ValueError(
                f"Cannot resume without {self.path.name} and {self._record.name}. Give --overwrite to start again."
            )
        if changed := [part for part in ("input", "model", "settings") if earlier.get(part) != self._run[part]]:
            older = "input" in changed and "version" not in earlier.get("about", {})
            raise ValueError(
                f"Cannot resume: the {' and the '.join(changed)} changed. Give --overwrite, or another output."
                + _READ_ANEW * older
            )
        with self.path.open("r+b") as file:  # a crash may have left half a line
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        for path in self._others:
            if path.exists() and not self._is_own(path, earlier):
                raise ValueError(
                    f"{path} is not as this run left it, and resuming would replace it. "
                    "Move it away, or choose another name."
                )
        # It stays the run of the version and the day that began it.
        now = self.about
        about = {name: fact for name, fact in now.items() if name not in ("version", "date")} | earlier.get("about", {})
        about |= {} if about.get("version") == now["version"] else {"resumed_by": now["version"]}
        self._run = earlier | {"about": about}
        self.stamp()

    def _is_own(self, path: Path, earlier: Mapping[str, Any]) -> bool:
        """A file that was stamped, or one that holds only a start of what would be written."""
        if earlier.get("written", {}).get(path.name) == file_digest(path):
            return True
        if not (view := next((view for view in self._views if view.path == path), None)):
            return False
        with path.open("rb") as file:
            starts = all(part.startswith(file.read(len(part))) for part in self._content(view))
            return starts and (not file.read(1) or ("written" not in earlier and earlier is not self._run))

    def _content(self, view: View) -> Iterator[bytes]:
        yield view.header.encode(errors="replace")
        yield from (view.rows([line]).encode(errors="replace") for line in self.lines())

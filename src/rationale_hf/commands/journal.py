"""A result file that survives a crash, and knows which run it belongs to."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from rationale_hf.batch import Line
from rationale_hf.commands.shared import write_whole
from rationale_hf.report import sheet


class Journal:
    """JSON Lines, appended as rows finish. CSV output is written from it, and it stays beside that as OUT.csv.jsonl."""

    def __init__(self, output: Path) -> None:
        if output.suffix.lower() not in (".jsonl", ".csv"):
            raise ValueError(f"The output must end in .jsonl or .csv; got {output.name}.")
        self.csv = output if output.suffix.lower() == ".csv" else None
        self.path = output.with_name(output.name + ".jsonl") if self.csv else output
        self._run = output.with_name(f".{output.name}.run")

    @contextmanager
    def open(self, run: Mapping[str, Any], resume: bool) -> Iterator[None]:
        lock = FileLock(self._run.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise ValueError(f"Another run is writing {self.path}.") from None
        try:
            if resume and (self.path.exists() or (self.csv and self.csv.exists())):
                self._take_up(run)
            else:
                self.path.write_bytes(b"")
                write_whole(self._run, json.dumps(run))
            if self.csv:
                with self.csv.open("w", encoding="utf-8", errors="replace", newline="") as file:
                    file.write(sheet.HEADER)
                    file.writelines(sheet.csv_rows([line]) for line in self.lines())
            yield
        finally:
            lock.release()

    def lines(self) -> Iterator[Line]:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    yield json.loads(line)
                except ValueError:
                    raise ValueError(
                        f"{self.path}, line {number} is damaged. Give --overwrite to start again."
                    ) from None

    def append(self, lines: list[Line]) -> None:
        try:
            _append(self.path, "".join(json.dumps(line, allow_nan=False) + "\n" for line in lines))
            if self.csv:
                _append(self.csv, sheet.csv_rows(lines))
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
        earlier = json.loads(self._run.read_text(encoding="utf-8"))
        if changed := [part for part in run if earlier.get(part) != run[part]]:
            raise ValueError(
                f"Cannot resume: the {' and the '.join(changed)} changed. Give --overwrite, or another output."
            )
        with self.path.open("r+b") as file:  # a crash may have left half a line
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


def model_digest(model: Any) -> str:
    """Of what decides the answers, so that a moved folder resumes and a retrained one does not."""
    digest = hashlib.sha256(repr((model.config.id2label, model.config.problem_type, model.dtype)).encode())
    digest.update(repr(sorted(model.tokenizer.get_vocab().items())).encode())
    for tensor in model.state_dict().values():
        digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest() + (model_digest(model.selector) if model.selector else "")


def _append(path: Path, text: str) -> None:
    with path.open("ab") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        os.fsync(file.fileno())

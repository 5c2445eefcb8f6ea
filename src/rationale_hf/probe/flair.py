"""A Flair tagger in a process of its own, because Flair cannot be installed beside this package."""

import json
import subprocess
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from os import PathLike, fspath
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rationale_hf.probe.runner import pad
from rationale_hf.probe.scorer import Elsewhere, Scorer
from rationale_hf.text.presplit import SPLITTERS
from rationale_hf.text.rows import Row
from rationale_hf.text.word_rows import WordLayout

_WORKER = Path(__file__).with_name("flair_worker.py")
_SMALLEST = 1e-30


@dataclass(frozen=True)
class FlairTagger(Elsewhere):
    """`model` is a Flair file or name, and `python` the interpreter that has Flair. Flair unpickles the file.

    `words` is "segtok", which splits a text as Flair does by default, or "spaces" for text that is tokenised already.
    """

    model: str | PathLike[str]
    python: str | PathLike[str]
    _: KW_ONLY
    words: str = "segtok"

    def __post_init__(self) -> None:
        if self.words not in SPLITTERS:
            raise ValueError(f"Unknown `words` {self.words!r}. Valid values: {', '.join(SPLITTERS)}.")

    @property
    def name_or_path(self) -> str:
        return fspath(self.model)

    def scorer(self) -> Scorer:
        return FlairScorer(self)


class FlairScorer(Scorer):
    head = "token"

    def __init__(self, tagger: FlairTagger) -> None:
        self._tagger, self._lock, self.layout = tagger, threading.Lock(), WordLayout(tagger.words)
        self._process: subprocess.Popen[str] | None = None
        config = tagger.config
        config.id2label = dict(enumerate(self._ask("tags")))
        self.model = SimpleNamespace(config=config, name_or_path=tagger.name_or_path)

    def digest(self) -> str:
        return self._ask("digest") + self._tagger.words

    def score(self, rows: Sequence[Row]) -> Tensor:
        hidden = [np.zeros(len(row.words)) if row.masking is None else row.masking[row.body] for row in rows]
        shown = [
            [None if share else word for word, share in zip(row.words, shares, strict=True)]
            for row, shares in zip(rows, hidden, strict=True)
        ]
        before = [[1.0] * self.model.config.num_labels]  # a row's first position holds no word
        table = pad([np.array(before + words, dtype=np.float32) for words in self._ask("probabilities", shown)])
        return torch.from_numpy(table).clamp(min=_SMALLEST).log()

    def _ask(self, *request: Any) -> Any:
        with self._lock:
            # An exchange that is interrupted leaves no process here, so that no later one gets its reply.
            process, self._process = self._process or self._start(), None
            assert process.stdin and process.stdout
            try:
                with suppress(BrokenPipeError):
                    print(json.dumps(request), file=process.stdin, flush=True)
                reply = json.loads(process.stdout.readline())
            except BaseException as error:
                _stop(process)
                if isinstance(error, ValueError):
                    raise self._failure("the process ended without an answer") from None
                raise
            self._process = process
        if "error" in reply:
            raise self._failure(reply["error"])
        return reply["result"]

    def _start(self) -> "subprocess.Popen[str]":
        # -I keeps this environment's packages, and the worker's neighbours, out of the other's imports.
        command = [fspath(self._tagger.python), "-I", str(_WORKER), self._tagger.name_or_path]
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        except OSError as error:
            raise self._failure(f"{error.strerror}. Give the `python` of your Flair environment") from None
        weakref.finalize(self, _stop, process)
        return process

    def _failure(self, cause: str) -> OSError:
        return OSError(f"{fspath(self._tagger.python)} cannot run the Flair tagger {self._tagger.model}: {cause:.400}.")


def _stop(process: "subprocess.Popen[str]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()

"""The result file: JSON Lines with a line for each text, and beside it a hidden record of its run."""

import json
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ujson

from rationale_hf.data.record import at, blaming
from rationale_hf.results import RESULT_FORMAT
from rationale_hf.runs.lines import Line


class Stored(NamedTuple):
    line: Line
    number: int
    offset: int
    content: bytes


def as_text(lines: Iterable[Line]) -> str:
    """What `json.dumps` would write, in half of the time."""
    dumps = partial(ujson.dumps, allow_nan=False, escape_forward_slashes=False, separators=(", ", ": "))
    return "".join(dumps(line) + "\n" for line in lines)


def stored_lines(path: Path, advice: str = "Give the .jsonl file that `explain` wrote.") -> Iterator[Stored]:
    with path.open("rb") as file:
        offset = 0
        for number, content in enumerate(file, 1):
            if line := _parsed(content):
                if line["format"] != RESULT_FORMAT:
                    raise ValueError(f"{path.name} is in format {line['format']!r:.20}. Upgrade rationale-hf.")
                yield Stored(line, number, offset, content)
            elif offset and content.strip() and not content.endswith(b"\n"):
                warnings.warn(f"{path.name} ends in half a line, so its run has not finished.", stacklevel=2)
            elif content.strip():
                raise ValueError(f"{at(path, number)} is not a result. {advice}")
            offset += len(content)


def first_line(path: Path) -> Line | None:
    """None for any file but a result file."""
    if path.suffix.lower() != ".jsonl" or not path.is_file():
        return None
    with path.open("rb") as file:
        return _parsed(file.readline())


def results_beside(output: Path) -> Path:
    """Beside an output in another format, the results are kept as OUT.csv.jsonl."""
    return output if output.suffix.lower() == ".jsonl" else output.with_name(output.name + ".jsonl")


def full_results(path: Path) -> Path:
    """Those beside a sheet that `explain` wrote, or else the file itself."""
    return beside if (beside := results_beside(path)).is_file() else path


def record_beside(output: Path) -> Path:
    return output.with_name(f".{output.name}.run")


def recorded_about(results: Path) -> dict[str, Any]:
    """The results of a sheet have their record under the sheet's name."""
    for record in map(record_beside, (results, results.with_suffix(""))):
        if record.is_file():
            with blaming(str(record)):
                run = json.loads(record.read_bytes())
                return {"digest": run.get("input"), **run.get("about", {})}
    return {}


def about_of(results: Path) -> dict[str, Any]:
    """All that is known of a run: its record, and what its first line says."""
    return recorded_about(results) | (first_line(results) or {}).get("about", {})


def _parsed(content: bytes) -> Line | None:
    try:
        line = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return line if isinstance(line, dict) and line.keys() >= {"format", "id", "text", "predictions"} else None

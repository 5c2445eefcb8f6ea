"""What a result file says of its run, and what kind of answers it holds."""

import hashlib
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, cast

from huggingface_hub import try_to_load_from_cache

from rationale_hf.claims.explainer import Explainer
from rationale_hf.claims.flow import Flow
from rationale_hf.data.tables import files_in
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.related import Related
from rationale_hf.probe.encoders import EMBEDDER
from rationale_hf.runs.lines import Line
from rationale_hf.runs.predictions import kind_of, query_of
from rationale_hf.runs.writing import file_digest

Kind = Literal["findings", "entities", "labels", "several labels"]


def about_run(flow: Flow, source: Path, model: str, rows: int, weights: str | None = None) -> dict[str, Any]:
    """A model's folder goes by its own name, since its path may be private. `weights` is their digest."""
    about: dict[str, Any] = {"input": source.name, "sha256": _sha256(source), "rows": rows}
    about |= {"model": Path(model).resolve().name if Path(model).exists() else model}
    served = not flow.runner.has_weights and flow.runner.head == "prompt"  # a server does not say what it holds
    about |= {"revision": None if served else _commit(model) or (weights and f"sha256:{weights}")}
    about |= {"version": version("rationale-hf"), "date": date.today().isoformat()}
    if not isinstance(flow, FindingsFlow):
        task = cast(Explainer, flow).task
        return about | {"labels": task.labels, "several": not task.competing}
    if any(isinstance(source, Nearby | Related) for source in flow.reader.finder.sources):
        about["embedder"] = {"model": EMBEDDER, "revision": _commit(EMBEDDER)}
    # The reader's findings, since a taught model gives a bare name the terms that it was taught.
    about |= {"reader": flow.options.reader, "findings": flow.findings, "expanded": flow.expanded()}
    return about | {"rules": flow.options.rules, "language": flow.options.language}


def kind_with(line: Line, so_far: Kind = "labels") -> Kind:
    """A file's kind once this line has been seen. It is told from the lines, since a file may have lost its record."""
    predictions = line["predictions"]
    first = kind_of(predictions[0]) if predictions else None
    if first == "finding" or "columns" in line:
        return "findings"
    if first == "entity":
        return "entities"
    one_each = predictions and len(set(map(query_of, predictions))) == len(predictions)
    return "several labels" if so_far == "labels" and not (one_each or "error" in line) else so_far


def _commit(model: str) -> str | None:
    """Of a model from the Hub, as it was downloaded."""
    if Path(model).exists():
        return None
    with suppress(ValueError):
        if isinstance(config := try_to_load_from_cache(model, "config.json"), str):
            return Path(config).parent.name
    return None


def _sha256(source: Path) -> str:
    """Of a folder, it is that of its files' names and digests."""
    if not source.is_dir():
        return file_digest(source)
    listing = [(path.relative_to(source).as_posix(), file_digest(path)) for path in files_in(source)]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()

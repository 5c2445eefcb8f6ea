"""What a result file says of its run, and what kind of answers it holds."""

from pathlib import Path
from typing import Any, Literal

from rationale_hf.claims.explainer import Explainer
from rationale_hf.claims.flow import Flow
from rationale_hf.runs.lines import Line
from rationale_hf.runs.predictions import kind_of, query_of

Kind = Literal["findings", "entities", "labels", "several labels"]


def about_run(flow: Flow, source: Path, model: str) -> dict[str, Any]:
    """A model's folder goes by its own name, since its path may be private."""
    about = {"input": source.name, "model": Path(model).resolve().name if Path(model).exists() else model}
    if isinstance(flow, Explainer):
        return about | {"labels": flow.task.labels, "several": not flow.task.competing}
    return about | {option: getattr(flow.options, option) for option in ("findings", "rules", "language")}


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

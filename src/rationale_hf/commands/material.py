"""What `train` learns from: a file of labelled rows, or a result file with its decisions."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rationale_hf.commands.shared import say
from rationale_hf.data.reading import read_dataset, to_dataset
from rationale_hf.data.rows import as_rows
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.store import Store
from rationale_hf.runs.about import kind_with
from rationale_hf.runs.file import first_line, full_results
from rationale_hf.teaching.lessons import Lessons
from rationale_hf.teaching.rows import reviewed_rows


@dataclass(frozen=True)
class Material:
    rows: Any
    held_out: Any = None


def material(args: Namespace, seed: int) -> Material | Lessons:
    reading = {"text_column": args.text_column, "multi_label": args.multi_label, "seed": seed}
    ledger = _ledger(args.file) if not args.format else None
    for remark in ledger.remarks() if ledger else ():
        say(remark)
    if ledger and ledger.results.kind == "findings":
        if args.eval or args.loss:
            raise ValueError(
                "--eval and --loss do not apply to findings: the model reads one sentence at a time, which is its "
                "evidence. To measure it, run `rationale-hf evaluate` with --model afterwards."
            )
        return Lessons(ledger)
    if not args.model:
        raise ValueError("Give --model: an encoder or a classifier to start from.")
    if ledger:
        rows = to_dataset(list(as_rows(reviewed_rows(ledger))), args.file.name)
    else:
        rows = read_dataset(args.file, args.format, sheet=args.sheet, **reading)
    return Material(rows, args.eval and read_dataset(args.eval, args.format, **reading))


def _ledger(path: Path) -> Ledger | None:
    """A sheet that `explain` wrote stands for the results beside it, where those hold more than its rows do."""
    if not (first := first_line(results := full_results(path))):
        return None
    if results == path:
        return Ledger(path)
    if kind_with(first) == "findings" or Store(results).path.exists():
        say(f"Reading {results.name} and its decisions, in place of {path.name}.")
        return Ledger(results)
    return None

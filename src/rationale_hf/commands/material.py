"""What `train` learns from: a file of labelled rows, or a result file with its decisions."""

import math
from argparse import Namespace
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rationale_hf.calls.options import Options
from rationale_hf.commands.shared import process_count, say
from rationale_hf.data.reading import read_dataset, to_dataset
from rationale_hf.data.rows import as_rows
from rationale_hf.models.settings import update_settings
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.store import Store
from rationale_hf.runs.about import kind_with
from rationale_hf.runs.file import first_line, full_results
from rationale_hf.teaching.lessons import Lessons
from rationale_hf.teaching.rows import reviewed_rows

_BATCH, _EPOCHS, _FEWEST_STEPS = 16, 2, 120


@dataclass(frozen=True)
class Material:
    rows: Any
    held_out: Any = None
    arguments: dict[str, Any] = field(default_factory=dict)  # defaults for TrainingArguments
    settings: dict[str, Any] = field(default_factory=dict)  # for the model's config

    def prepare(self, model: Any) -> None:
        if self.settings:
            update_settings(model.config, **self.settings)
            model.get_input_embeddings().requires_grad_(False)  # words that these reports lack keep their meaning


def material(args: Namespace, seed: int) -> Material:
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
        return from_findings(ledger, seed)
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


def from_findings(ledger: Ledger, seed: int) -> Material:
    lessons = Lessons(ledger)
    rows = lessons.rows(seed)
    say(f"Learning {len(lessons.findings)} findings from {len(rows):,} rows, with {lessons.decisions:,} decisions.")
    if lessons.without_sentence:
        say(f"Decisions that teach nothing until their evidence is marked: {lessons.without_sentence:,}.")
    for name, words in lessons.leads.items():
        say(f"For {name}, the model will also read sentences with: {', '.join(words)}.")
    steps = math.ceil(len(rows) / _BATCH / process_count())
    arguments: dict[str, Any] = {"learning_rate": 1e-4, "per_device_train_batch_size": _BATCH, "warmup_steps": 0.06}
    arguments["num_train_epochs"] = max(_EPOCHS, math.ceil(_FEWEST_STEPS / steps))
    arguments |= {"save_strategy": "steps", "save_steps": 200}
    taught: dict[str, Any] = {
        "findings": lessons.findings,
        "leads": {name: lessons.leads.get(name, []) for name in lessons.findings},
    }
    taught["lexicon"] = True
    settings = {"options": Options().updated(lessons.options).stored(), "taught": taught}
    return Material(to_dataset(rows, ledger.results.path.name), None, arguments, settings)

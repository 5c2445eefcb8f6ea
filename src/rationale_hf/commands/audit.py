"""`rationale-hf audit`."""

import json
from argparse import Namespace

from rich.console import Console

from rationale_hf.commands.labelled import labelled_rows
from rationale_hf.commands.loading import load_pipeline
from rationale_hf.commands.shared import check_targets, given_options, process_count, progress_bar
from rationale_hf.evaluation.audit import audit
from rationale_hf.evaluation.scoring import rows_for
from rationale_hf.pipeline import explainer_of
from rationale_hf.report.audit import audit_tables
from rationale_hf.runs.writing import write_whole


def run(args: Namespace) -> int:
    if process_count() > 1:
        raise ValueError("An audit runs in one process. For a large data set, give --limit.")
    check_targets(args, [args.output], args.overwrite)
    options, rows = given_options(args), labelled_rows(args)
    explainer = explainer_of(load_pipeline(args, options))
    rows = rows_for(explainer.task, rows)
    with progress_bar() as progress:
        bar = progress.add_task("Auditing", total=len(rows))
        report = audit(explainer, rows, lambda count: progress.advance(bar, count))
    Console().print(*audit_tables(report))
    if args.output:
        write_whole(args.output, json.dumps(report, indent=1) + "\n")
    return 0

"""`rationale-hf evaluate`."""

import json
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from rich.console import Console

from rationale_hf.commands.evaluate_findings import AnswerSheet
from rationale_hf.commands.labelled import labelled_rows
from rationale_hf.commands.loading import load_pipeline
from rationale_hf.commands.shared import (
    check_targets,
    given_options,
    is_main,
    process_count,
    progress_bar,
    say,
)
from rationale_hf.evaluation.compare import evaluate_evidence
from rationale_hf.pipeline import flow_of
from rationale_hf.report.agreement import agreement_page, agreement_tables
from rationale_hf.report.comparison import comparison_page, terminal_table
from rationale_hf.runs.writing import write_whole

_TABLE_WIDTH = 150


def run(args: Namespace) -> int:
    check_targets(args, [args.output, args.html], args.overwrite)
    options = given_options(args, "method", "select", "k", "fraction")
    sheet = AnswerSheet(args, options["findings"]) if "findings" in options else None
    rows = [] if sheet else labelled_rows(args)
    extractor = load_pipeline(args, options)
    flow = flow_of(extractor)
    if flow.options.findings:  # they may have come with the model
        report = (sheet or AnswerSheet(args, flow.options.findings)).evaluate(flow)
        _show(args, report, agreement_tables, agreement_page)
        return 1 if report["unread"] else 0
    if args.line_column:
        raise ValueError("--line-column applies to findings, and not to comparing methods.")
    _show(args, _compare(args, extractor, rows), terminal_table, comparison_page)
    return 0


def _compare(args: Namespace, extractor: Any, rows: list[dict[str, Any]]) -> dict[str, Any]:
    given = {"methods": args.method, "select": args.select, "k": args.k, "fraction": args.fraction, "cues": args.cue}
    with progress_bar() as progress:
        bar = progress.add_task("Evaluating", total=-(-len(rows) // process_count()))
        return evaluate_evidence(
            extractor,
            rows,
            aopc=not args.no_aopc,
            progress=lambda count: progress.advance(bar, count),
            **{name: value for name, value in given.items() if value is not None},
        )


def _show(args: Namespace, report: dict[str, Any], table: Callable[[Any], Any], page: Callable[[Any], str]) -> None:
    if is_main():
        Console(width=max(Console().width, _TABLE_WIDTH)).print(table(report), crop=False)
        if args.output:
            write_whole(args.output, json.dumps(report, indent=1, allow_nan=False) + "\n")
        if args.html:
            write_whole(args.html, page(report))
            say(f"Page: {args.html.resolve()}")

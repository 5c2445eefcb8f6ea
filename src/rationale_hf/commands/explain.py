"""`rationale-hf explain`."""

import sys
from argparse import Namespace
from contextlib import nullcontext, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from rich.console import Console

from rationale_hf.calls.options import Options
from rationale_hf.claims.flow import Flow
from rationale_hf.clinical.entries import exactly
from rationale_hf.columns import column_kinds
from rationale_hf.commands import patients
from rationale_hf.commands.findings_run import FindingsTally, began_exactly
from rationale_hf.commands.shared import (
    check_targets,
    explained_in_rounds,
    given_options,
    is_main,
    process_count,
    progress_bar,
    say,
)
from rationale_hf.commands.survey import Survey
from rationale_hf.evaluation.processes import from_main
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.models.flows import flow_for
from rationale_hf.models.settings import DEFAULT_MODEL
from rationale_hf.probe.nothing import NoModel
from rationale_hf.report import sheet
from rationale_hf.report.page import review_page
from rationale_hf.report.provenance import provenance_sheet
from rationale_hf.report.table import Table, write_table
from rationale_hf.report.terminal import highlighted
from rationale_hf.report.workbook import check_workbook
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.store import Store
from rationale_hf.runs.about import about_run
from rationale_hf.runs.journal import Journal, View
from rationale_hf.runs.lines import Line
from rationale_hf.runs.writing import write_whole

PAGE_ROWS = 1000

_FIRST_DEFAULT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"


def run(args: Namespace) -> int:
    patients.check_flags(args)
    journal = _journal(args)
    with journal.held() if journal and is_main() else nullcontext():
        return _run(args, journal)


def _run(args: Namespace, journal: Journal | None) -> int:
    _settle_evidence(args)
    options = given_options(args)
    earlier = journal.earlier_run() if journal and args.resume and journal.begun else None
    args.as_typed = earlier is not None and "version" not in earlier.get("about", {})  # as earlier releases read texts
    exact = began_exactly(args, options, earlier)
    survey = _surveyed(args, "findings" in options)
    if (args.table or args.patients) and not (args.model or "findings" in options):
        raise _no_findings()
    default_model, first_release = _as_it_began(args, earlier)
    flow = _flow(args, options)
    flow.require_ready()
    findings = flow.options.findings
    if args.reader and not findings:
        raise ValueError("--reader says what reads the findings. Give --finding or --findings.")
    if findings and "findings" not in options:  # they came with the model
        survey = _surveyed(args, for_findings=True)
    table = _table(args, survey, flow.options)
    if args.patients and not findings:
        raise _no_findings()
    for remark in (*survey.remarks(), *(table.remarks() if table else ())):
        say(remark)
    writing = journal if is_main() else None
    identity = {"input": survey.digest, "settings": flow.options.identity(), "default_model": default_model}
    identity |= {"model": flow.runner.digest()} if writing else {}
    name = flow.runner.model.name_or_path if args.server or isinstance(flow.runner, NoModel) else args.model
    about = about_run(flow, args.file, name, survey.rows, identity.get("model")) | {"digest": survey.digest}
    flow = flow.using(shortlist=False) if first_release else flow
    flow = flow.using(findings=exactly(findings)) if findings and exact else flow
    tally = _Tally(flow, keep=PAGE_ROWS if args.html else 0)
    if writing:
        _carry_decisions(args, writing.path)
        writing.open(identity | {"about": about}, args.resume, _views(args, table, flow))

    with progress_bar() as progress:
        for line in writing.lines() if writing else ():
            tally.add(line)
        done = from_main(tally.rows)
        bar = progress.add_task("Explaining", total=survey.rows, completed=done)
        for lines in explained_in_rounds(flow, islice(survey.entries(), done, None)):
            survey.require_unchanged()
            if writing:
                if flow.runner.remark and "scores" not in writing.about:
                    writing.note(scores=flow.runner.remark)
                if findings and not tally.rows:  # `train` needs the terms, wherever the file is moved
                    lines[0]["about"] = writing.about
                writing.append(lines)
            for line in lines if is_main() else ():
                tally.add(line)
                if "error" in line:
                    say(line["error"])
                elif not journal and not args.html:
                    (progress.console if sys.stdout.isatty() else Console()).print(highlighted(line), soft_wrap=False)
            progress.advance(bar, len(lines))
    if writing and table and args.table.suffix.lower() == ".xlsx":
        write_table(args.table, table.sheet(writing.lines()), provenance_sheet(writing.about))
    if writing and args.patients:
        patients.fold_patients(args, writing.path)
    if is_main():
        _close(args, journal, tally, {"File": args.file.name, "Model": about["model"]})
    if writing:
        writing.stamp()
    return 1 if tally.errors else 0


def _flow(args: Namespace, options: dict[str, Any]) -> Flow:
    """The rules alone start without transformers, whose import takes as long as reading a thousand reports."""
    if options.get("reader") == "rules" and "findings" in options and process_count() == 1:
        return flow_for(NoModel(), Options().updated(options))
    from rationale_hf.commands.loading import load_pipeline
    from rationale_hf.pipeline import flow_of

    return flow_of(load_pipeline(args, options))


def _surveyed(args: Namespace, for_findings: bool) -> Survey:
    survey = Survey(args, for_findings)
    if args.patients and for_findings:
        patients.check_input(args, survey.columns, survey.entries())
    return survey


def _carry_decisions(args: Namespace, results: Path) -> None:
    if args.overwrite and Store(results).path.exists():
        with suppress(ValueError, FileNotFoundError):  # results that cannot be reviewed say nothing of any decision
            Ledger(results).carry()


class _Tally:
    def __init__(self, flow: Flow, keep: int) -> None:
        self.rows = self.errors = self.misquoted = 0
        self.kept: list[Line] = []
        self.findings = FindingsTally(flow) if isinstance(flow, FindingsFlow) else None
        self._keep = keep

    def add(self, line: Line) -> None:
        self.rows += 1
        self.errors += "error" in line
        self.misquoted += any(prediction.get("unplaced") for prediction in line["predictions"])
        if len(self.kept) < self._keep:
            self.kept.append(line)
        if self.findings:
            self.findings.add(line)


def _journal(args: Namespace) -> Journal | None:
    """Refuses outputs that cannot be written."""
    for path, name, endings in ((args.output, "output", (".jsonl", ".csv")), (args.table, "table", (".csv", ".xlsx"))):
        if path and path.suffix.lower() not in endings:
            raise ValueError(f"The {name} must end in {' or '.join(endings)}; got {path.name}.")
    for path, name in ((args.output, "output"), (args.table, "table"), (args.patients, "table")):
        if path and args.file.is_dir() and args.file.resolve() in path.resolve().parents:
            raise ValueError(f"The {name} would be read as input. Put it outside the input folder.")
    others = [path for path in (args.table, args.html, args.patients) if path]
    main = args.output or args.table or args.patients
    journal = Journal(main, others) if main else None
    if args.resume and not journal:
        raise ValueError("--resume needs the --output or the --table of the run to go on with.")
    beside = journal.path if journal and journal.path != args.output else None
    hint = "--resume or --overwrite" if journal and journal.begun else "--overwrite"
    replace = args.overwrite or bool(args.resume and journal and journal.begun)
    check_targets(args, [args.html, args.table, args.output, args.patients, beside], replace, hint)
    return journal


def _settle_evidence(args: Namespace) -> None:
    if args.evidence_column and args.select not in (None, "given"):
        raise ValueError(f"--evidence-column checks the evidence in that column, so --select {args.select} has no use.")
    args.select = "given" if args.evidence_column else args.select


def _as_it_began(args: Namespace, earlier: dict[str, Any] | None) -> tuple[str, bool]:
    """Sets the model that a stopped run began with. Gives its default model, and whether the first release began it."""
    first_release = earlier is not None and "default_model" not in earlier
    default_model = DEFAULT_MODEL if earlier is None else earlier.get("default_model", _FIRST_DEFAULT_MODEL)
    args.model = args.model or (None if args.server or args.flair else default_model)
    if first_release and args.dtype == "auto":
        from rationale_hf.models.auto import in_float16

        args.dtype = "float16" if in_float16(args.model, {"trust_remote_code": args.trust_remote_code}) else "auto"
    return default_model, first_release


def _table(args: Namespace, survey: Survey, options: Options) -> Table | None:
    if not args.table:
        return None
    if not options.findings:
        raise _no_findings()
    table = Table(list(survey.columns), column_kinds(options.findings))
    if args.table.suffix.lower() == ".xlsx":
        check_workbook(survey.rows, len(table.header), survey.longest_cell)
    return table


def _no_findings() -> ValueError:
    return ValueError("--table and --patients are tables of findings. Give --finding or --findings, or use --output.")


def _views(args: Namespace, table: Table | None, flow: Flow) -> list[View]:
    views, extra = [], sheet.columns_for(flow.options.findings) + ["unplaced"] * (flow.options.select == "given")
    if args.output and args.output.suffix.lower() == ".csv":
        if flow.runner.head == "token" and not (args.resume and sheet.has_header(args.output, extra)):
            extra += sheet.ENTITY_COLUMNS  # a sheet that was begun without them goes on so
        views.append(View(args.output, sheet.header(extra), partial(sheet.csv_rows, extra=extra)))
    if table and args.table.suffix.lower() == ".csv":
        views.append(View(args.table, table.csv_header(), table.csv_rows))
    return views


def _close(args: Namespace, journal: Journal | None, tally: _Tally, heading: dict[str, str]) -> None:
    warnings = tally.findings.close() if tally.findings else []
    if args.html:
        remark = f"This page shows the first {PAGE_ROWS:,} of {tally.rows:,} texts." if tally.rows > PAGE_ROWS else ""
        write_whole(args.html, review_page(tally.kept, " ".join([*warnings, remark]).strip(), heading))
        say(f"Review page: {args.html.resolve()} {remark}".strip())
    if args.table:
        say(f"Table: {args.table}")
    if journal:
        sheet_too = args.output and args.output != journal.path
        say(f"Results: {args.output}, and in full in {journal.path}" if sheet_too else f"Results: {journal.path}")
    if tally.misquoted:
        say(f"Rows with a quote that is not in the text: {tally.misquoted}. Those quotes are listed as `unplaced`.")
    unread = f" {tally.errors} could not be read." if tally.errors else ""
    say(f"Explained {tally.rows - tally.errors} of {tally.rows} rows.{unread}")

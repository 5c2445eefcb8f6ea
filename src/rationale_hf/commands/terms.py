"""`rationale-hf terms`."""

import random
from argparse import Namespace
from collections.abc import Iterator

from rationale_hf.clinical.entries import has_value
from rationale_hf.commands.loading import load_pipeline
from rationale_hf.commands.shared import check_targets, given_options, process_count, progress_bar, say
from rationale_hf.commands.survey import Survey
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.pipeline import flow_of
from rationale_hf.report.proposals import findings_sheet, summary
from rationale_hf.report.table import write_table

POOL = 5000  # reports, in which a candidate is tried


def run(args: Namespace) -> int:
    if process_count() > 1:
        raise ValueError("`terms` runs in one process. To make it quicker, give a smaller --sample.")
    if args.output.suffix.lower() not in (".csv", ".xlsx"):
        raise ValueError(f"The findings sheet must end in .csv or .xlsx; got {args.output.name}.")
    check_targets(args, [args.output], args.overwrite)
    options = given_options(args)
    options["reader"] = "model"
    if all(map(has_value, options["findings"].values())):
        raise ValueError("`terms` finds wording for findings that are present or absent, and these all have values.")
    survey = Survey(args, for_findings=True)
    for remark in survey.remarks():
        say(remark)
    flow = flow_of(load_pipeline(args, options))
    assert isinstance(flow, FindingsFlow)
    if flow.runner.head != "prompt":
        say("This model knows little medicine. A language model, given with --model or --server, finds more wording.")

    def texts() -> Iterator[str]:
        return (entry.text for entry in survey.entries() if entry.source)

    total = sum(1 for _ in texts())
    if not total:
        raise ValueError(f"{args.file.name} has no text that can be read.")
    drawn = set(random.Random(args.seed or 0).sample(range(total), min(total, max(POOL, args.sample))))
    pool = [text for number, text in enumerate(texts()) if number in drawn]
    sample = random.Random(args.seed or 0).sample(pool, min(len(pool), args.sample))
    with progress_bar() as progress:
        discovery = flow.discover(progress.track(sample, description="Reading the sample"), pool)
    discovery.count(texts(), flow.options.language)
    write_table(args.output, findings_sheet(flow.findings, discovery.proposals))
    for line in summary(discovery, total):
        say(line)
    for error in discovery.unread:
        say(f"A report of the sample could not be read: {error}")
    say(f"Findings sheet: {args.output}. Read each example, delete the rows that are wrong, and give it to --findings.")
    return 1 if discovery.unread or total < survey.rows else 0

"""`rationale-hf explain`."""

import hashlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice

from rich.console import Console

from rationale_hf.batch import Entry, Line, entries, explained
from rationale_hf.commands.journal import Journal, model_digest
from rationale_hf.commands.shared import (
    check_targets,
    given_options,
    is_main,
    load_pipeline,
    progress_bar,
    say,
    write_whole,
)
from rationale_hf.data.reading import read_records
from rationale_hf.evaluation.processes import from_main, sharded
from rationale_hf.explain import chunks
from rationale_hf.report.page import review_page
from rationale_hf.report.terminal import highlighted

PAGE_ROWS = 1000


def run(args: Namespace) -> int:
    if args.resume and not args.output:
        raise ValueError("--resume needs the --output of the run to go on with.")
    journal = Journal(args.output) if args.output else None
    targets = [args.html, *((journal.path, journal.csv) if journal else ())]
    if args.file.is_dir() and args.output and args.file.resolve() in args.output.resolve().parents:
        raise ValueError("The output would be read as input. Put it outside the input folder.")
    check_targets(
        args.file, targets, args.overwrite or args.resume, "--resume or --overwrite" if journal else "--overwrite"
    )
    options = given_options(args)
    total, input_digest = _survey(args)
    extractor = load_pipeline(args, options)
    tally = _Tally(keep=PAGE_ROWS if args.html else 0)
    writing = journal if is_main() else None
    settings = repr(extractor._options.updated({"batch_size": None}))
    identity = {"input": input_digest, "model": model_digest(extractor.model), "settings": settings} if writing else {}

    with writing.open(identity, args.resume) if writing else nullcontext(), progress_bar() as progress:
        for line in writing.lines() if writing else ():
            tally.add(line)
        done = from_main(tally.rows)
        bar = progress.add_task("Explaining", total=total, completed=done)
        # Each process takes a whole chunk, so batches, and with them rounding, are those of a single process.
        remaining = chunks(islice(_entries(args), done, None))
        while dealt := list(islice(remaining, int(os.environ.get("WORLD_SIZE", "1")))):
            lines = sharded(lambda own: [line for chunk in own for line in explained(extractor, chunk)], dealt)
            if writing:
                writing.append(lines)
            for line in lines if is_main() else ():
                tally.add(line)
                if "error" in line:
                    say(line["error"])
                elif not args.output and not args.html:
                    (progress.console if sys.stdout.isatty() else Console()).print(highlighted(line), soft_wrap=False)
            progress.advance(bar, len(lines))

    if args.html and is_main():
        remark = f"This page shows the first {PAGE_ROWS:,} of {total:,} texts." if total > PAGE_ROWS else ""
        write_whole(args.html, review_page(tally.kept, remark))
        say(f"Review page: {args.html.resolve()} {remark}".strip())
    if journal:
        say(f"Results: {args.output}" + (f", and in full in {journal.path}" if journal.csv else ""))
    say(
        f"Explained {tally.rows - tally.errors} of {total} rows."
        + (f" {tally.errors} could not be read." if tally.errors else "")
    )
    return 1 if tally.errors else 0


class _Tally:
    def __init__(self, keep: int) -> None:
        self.rows = self.errors = 0
        self.kept: list[Line] = []
        self._keep = keep

    def add(self, line: Line) -> None:
        self.rows += 1
        self.errors += "error" in line
        if len(self.kept) < self._keep:
            self.kept.append(line)


def _entries(args: Namespace) -> Iterator[Entry]:
    query = args.query[0] if args.query and len(args.query) == 1 else args.query
    return entries(read_records(args.file, args.format, args.text_column), query)


def _survey(args: Namespace) -> tuple[int, str]:
    """A first pass, so that a file that cannot be read is refused before the model loads."""
    count, digest = 0, hashlib.sha256()
    for entry in _entries(args):
        count += 1
        read = [(entry.source or {}).get(name) for name in ("query", "text_pair", "units", "sentences")]
        digest.update(ascii((entry.line["id"], entry.text, read)).encode())
    if not count:
        raise ValueError(f"{args.file} has no rows.")
    return count, digest.hexdigest()

"""`rationale-hf review`."""

import getpass
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rationale_hf.commands import patients
from rationale_hf.commands.shared import needing_gradio, say
from rationale_hf.review.final import write_final_table
from rationale_hf.review.importing import import_decisions
from rationale_hf.review.ledger import OPEN, Ledger, reviewer_name
from rationale_hf.review.listening import Address
from rationale_hf.review.methods import methods_paragraph
from rationale_hf.runs.file import about_of, full_results
from rationale_hf.runs.writing import file_digest, lock_beside, sole_writer, write_whole


def run(args: Namespace) -> int:
    address = Address(args.host, args.port, args.password or os.environ.get("RATIONALE_HF_PASSWORD"))
    reviewer = None if args.reviewer is None else reviewer_name(args.reviewer)
    _check_outputs(args)
    if args.patients and not (args.decisions or args.table or args.methods):  # which needs no ledger of every answer
        return _write_patients(args)
    ledger = Ledger(args.file)
    if args.decisions:
        counts = import_decisions(ledger, args.decisions, reviewer or getpass.getuser())
        say(f"Decisions in {args.decisions.name}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()) + ".")
    for remark in ledger.remarks():
        say(remark)
    if args.table:
        _write_table(ledger, args.table)
    if args.methods:
        with _writing(args.methods):
            write_whole(args.methods, methods_paragraph(ledger) + "\n")
        say(f"Methods: {args.methods}")
    if args.patients:
        _write_patients(args)
    if not (args.decisions or args.table or args.methods):
        with needing_gradio("The review app"):
            from rationale_hf.review.app import serve
        say(f"Each decision is saved at once in {ledger.store.path}. Press Ctrl+C to stop.")
        serve(ledger, reviewer, address)
    return 1 if ledger.results.unfinished and (args.table or args.methods or args.patients) else 0


def _check_outputs(args: Namespace) -> None:
    """A file that this command wrote is replaced freely, unless somebody has changed it since."""
    table = args.table
    patients.check_flags(args)
    if table and args.patients and table.resolve() == args.patients.resolve():
        raise ValueError("The outputs must be different files.")
    if table and (table.suffix.lower() not in (".csv", ".xlsx") or table.is_dir()):
        raise ValueError(f"The table must be a file that ends in .csv or .xlsx; got {table.name}.")
    if args.methods and (args.methods.suffix.lower() not in (".txt", ".md") or args.methods.is_dir()):
        raise ValueError(f"The methods paragraph needs a file that ends in .txt or .md; got {args.methods.name}.")
    for path in filter(None, (table, args.methods, args.patients)):
        if args.decisions and path.resolve() == args.decisions.resolve():
            raise ValueError(f"{path} is the sheet of decisions. Choose another name for the output.")
        digest = file_digest(path) if path.is_file() else None
        ours = digest and _stamp(path).is_file() and _stamp(path).read_bytes() == digest.encode()
        if path.exists() and not (ours or args.overwrite):
            raise ValueError(f"{path} exists. Give --overwrite, or choose another name.")
        if digest and digest == about_of(full_results(args.file)).get("sha256"):
            raise ValueError(f"{path} holds the reports that this run read. Choose another name for the output.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with sole_writer(lock_beside(path), path):
        yield
        write_whole(_stamp(path), file_digest(path))


def _write_patients(args: Namespace) -> int:
    with _writing(args.patients):
        return 0 if patients.fold_patients(args, args.file) else 1


def _write_table(ledger: Ledger, table: Path) -> None:
    with _writing(table):
        write_final_table(ledger, table)
    decided = ledger.decided != OPEN
    changed = (decided & (ledger.decided != ledger.results.answer)).sum()
    say(f"Table: {table}. Reviewers decided {decided.sum():,} of its {len(decided):,} answers and changed {changed:,}.")


def _stamp(table: Path) -> Path:
    return table.with_name(f".{table.name}.reviewed")

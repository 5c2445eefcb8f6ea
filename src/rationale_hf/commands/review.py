"""`rationale-hf review`."""

import getpass
import hashlib
import os
from argparse import Namespace
from pathlib import Path

from rationale_hf.commands.shared import needing_gradio, say
from rationale_hf.review.final import write_final_table
from rationale_hf.review.importing import import_decisions
from rationale_hf.review.ledger import OPEN, Ledger, reviewer_name
from rationale_hf.review.listening import Address
from rationale_hf.runs.writing import write_whole


def run(args: Namespace) -> int:
    address = Address(args.host, args.port, args.password or os.environ.get("RATIONALE_HF_PASSWORD"))
    reviewer = None if args.reviewer is None else reviewer_name(args.reviewer)
    if args.table:
        _check_table(args)
    ledger = Ledger(args.file)
    if args.decisions:
        counts = import_decisions(ledger, args.decisions, reviewer or getpass.getuser())
        say(f"Decisions in {args.decisions.name}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()) + ".")
    for remark in ledger.remarks():
        say(remark)
    if args.table:
        _write_table(ledger, args.table)
    if not (args.decisions or args.table):
        with needing_gradio("The review app"):
            from rationale_hf.review.app import serve
        say(f"Each decision is saved at once in {ledger.store.path}. Press Ctrl+C to stop.")
        serve(ledger, reviewer, address)
    return 0


def _check_table(args: Namespace) -> None:
    """A table that this command wrote is replaced freely, unless somebody has changed it since."""
    table = args.table
    if table.suffix.lower() not in (".csv", ".xlsx") or table.is_dir():
        raise ValueError(f"The table must be a file that ends in .csv or .xlsx; got {table.name}.")
    if args.decisions and table.resolve() == args.decisions.resolve():
        raise ValueError(f"{table} is the sheet of decisions. Choose another name for the table.")
    ours = table.exists() and _stamp(table).is_file() and _stamp(table).read_bytes() == _digest(table).encode()
    if table.exists() and not (ours or args.overwrite):
        raise ValueError(f"{table} exists. Give --overwrite, or choose another name.")


def _write_table(ledger: Ledger, table: Path) -> None:
    table.parent.mkdir(parents=True, exist_ok=True)
    write_final_table(ledger, table)
    write_whole(_stamp(table), _digest(table))
    decided = ledger.decided != OPEN
    changed = (decided & (ledger.decided != ledger.results.label)).sum()
    say(f"Table: {table}. Reviewers decided {decided.sum():,} of its {len(decided):,} answers and changed {changed:,}.")


def _stamp(table: Path) -> Path:
    return table.with_name(f".{table.name}.reviewed")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

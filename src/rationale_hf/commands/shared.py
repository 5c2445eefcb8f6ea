"""What the subcommands share: the model, the consoles, and care for existing files."""

import os
import warnings
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from rationale_hf.calls.options import OPTION_NAMES, Options
from rationale_hf.claims.flow import Flow
from rationale_hf.data.findings import named_findings
from rationale_hf.evaluation.processes import sharded
from rationale_hf.findings.flow import UnknownNameWarning
from rationale_hf.report.terminal import printable
from rationale_hf.runs.lines import Entry, Line, explained

MESSAGES = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: object) -> None:
    if is_main():
        MESSAGES.print(printable(message))


def is_main() -> bool:
    """The environment is asked, since `PartialState` must not be made before the device is known."""
    return int(os.environ.get("RANK", "0")) == 0


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def progress_bar() -> Progress:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=MESSAGES, disable=not is_main(), redirect_stdout=False)


def given_options(args: Namespace, *but: str) -> dict[str, Any]:
    options = {n: getattr(args, n) for n in OPTION_NAMES if n not in but and getattr(args, n, None) is not None}
    if getattr(args, "finding", None):
        options["findings"] = named_findings(args.finding, "Repeat the flag")
    if "findings" in options and args.query:
        raise ValueError("Findings take the place of --query. Give one or the other.")
    checked = Options(select="top-k").updated(options)  # a typing mistake should not wait for the model to load
    return options | {name: getattr(checked, name) for name in ("findings", "rules") if name in options}


def explained_in_rounds(flow: Flow, entries: Iterable[Entry]) -> Iterator[list[Line]]:
    """Each process takes a whole chunk a round, so batches, and with them rounding, are those of a single process."""
    remaining = flow.chunks(entries)
    while dealt := list(islice(remaining, process_count())):
        with warnings.catch_warnings(action="ignore", category=UnknownNameWarning):  # a chunk is not the whole run
            lines = sharded(lambda assigned: [line for chunk in assigned for line in explained(flow, chunk)], dealt)
        yield lines


def check_targets(args: Namespace, targets: list[Path | None], replace: bool, hint: str = "--overwrite") -> None:
    """Refuse before any work is done."""
    paths = [path for path in targets if path is not None]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("The outputs must be different files.")
    inputs = [Path(source).resolve() for name in ("file", "findings", "rules") if (source := getattr(args, name, None))]
    for path in paths:
        if path.resolve() in inputs:
            raise ValueError(f"{path} is the input. Choose another name for the output.")
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Give a file name.")
        if path.exists() and not replace and is_main():
            raise ValueError(f"{path} exists. Give {hint}, or choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def needing_gradio(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name != "gradio":
            raise
        raise ValueError(f"{what} needs Gradio. Install this package with its `demo` extra.") from None

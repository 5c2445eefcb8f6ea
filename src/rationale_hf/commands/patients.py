"""`--patients`, for `explain` and `review`."""

from argparse import Namespace
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from rationale_hf.commands.shared import say
from rationale_hf.review.final import standing_lines
from rationale_hf.review.patients import Keys, write_patients
from rationale_hf.runs.file import about_of, first_line, full_results, stored_lines
from rationale_hf.runs.lines import Entry
from rationale_hf.runs.results import columns_of

_FIRST_ROWS = 1000  # in which the columns are looked for, since a row of JSON may lack one


def check_flags(args: Namespace) -> None:
    if not args.patients and (args.patient_column or args.date_column):
        raise ValueError("--patient-column and --date-column are for the patients' table. Give --patients too.")
    if args.patients and not args.patient_column:
        raise ValueError("--patients needs --patient-column, the column that says whose each report is.")
    if args.patients and (args.patients.suffix.lower() not in (".csv", ".xlsx") or args.patients.is_dir()):
        raise ValueError(f"The patients' table must be a file that ends in .csv or .xlsx; got {args.patients.name}.")


def check_input(args: Namespace, columns: Iterable[str], entries: Iterable[Entry]) -> None:
    """So that a date which cannot be read is refused before the run, and not after it."""
    keys = Keys(args.patient_column, args.date_column).among(columns)
    for entry in entries:
        keys.of(entry.line, entry.where)
    keys.dates.settle()


def fold_patients(args: Namespace, results: Path) -> bool:
    """Gives whether the run is whole."""
    results = full_results(results)
    if not results.is_file():
        raise FileNotFoundError(f"There is no result file {results}.")
    first, about = first_line(results) or {}, about_of(results)
    if "columns" not in first:
        raise ValueError(f"--patients needs the .jsonl results of a run with findings, and {results.name} is none.")
    about.setdefault("findings", {prediction["query"]: {} for prediction in first["predictions"]})
    opening = islice(stored_lines(results), _FIRST_ROWS)
    columns = dict.fromkeys(column for stored in opening for column in columns_of(stored.line))
    keys = Keys(args.patient_column, args.date_column).among(columns)
    count, reports = write_patients(args.patients, standing_lines(results), keys, about)
    order = "" if keys.date else " With no --date-column, each patient's reports count in the order of the file."
    say(f"Patients: {args.patients}, with {count:,} rows from {reports:,} reports.{order}")
    if unfinished := about.get("rows", 0) > reports:
        say(f"The run is unfinished, and has {reports:,} of its {about['rows']:,} rows. Run `explain` with --resume.")
    return not unfinished

"""Read findings from a sheet, from JSON, or from the lists that come with the package."""

import json
import re
import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import rationale_hf.clinical
from rationale_hf.clinical.entries import CHOICES, KEYS, Findings, to_findings
from rationale_hf.clinical.vocabulary import stems
from rationale_hf.data.header import MissingColumnError
from rationale_hf.data.record import blaming, opened
from rationale_hf.data.tables import read_table

SHIPPED = ("chest", "brain", "abdomen", "musculoskeletal", "comorbidities")

_LISTS = Path(rationale_hf.clinical.__file__).with_name("lists")
_SHEETS = (".csv", ".tsv", ".xlsx")
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)
_SEPARATOR = re.compile(r"[,;|\r\n]")


def load_findings(value: Any) -> Findings:
    """What the `findings` option takes: a list, a mapping, the name of a shipped list, or a file's path."""
    if not isinstance(value, str | PathLike):
        return to_findings(value)
    path = _LISTS / f"{value}.csv" if value in SHIPPED else Path(value)
    if path.suffix.lower() not in (*_SHEETS, ".json"):
        raise ValueError(
            f"{str(value)!r:.60} is neither a findings file ({', '.join(_SHEETS)}, .json) nor one of: "
            f"{', '.join(SHIPPED)}. For a single finding, give a list of one name, or --finding NAME."
        )
    if not path.is_file():
        raise FileNotFoundError(f"There is no findings file {path}.")
    entries = _sheet(path) if path.suffix.lower() in _SHEETS else _json(path)
    with blaming(path.name):
        return to_findings(entries)


def split_terms(cell: str) -> list[str]:
    """Commas, semicolons or lines separate terms. A list as JSON or Python writes it is read too."""
    terms = (term.strip().strip("\"'“”").strip() for term in _SEPARATOR.split(cell.strip().strip("[]")))
    return [term for term in terms if term]


def _json(path: Path) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a name stands twice. Give it once, with all of its terms.")
        return dict(pairs)

    with opened(path) as file:
        text = file.read()
    with blaming(path.name):
        try:
            return json.loads(text, object_pairs_hook=once_each)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"this is not JSON: {error}.") from None


def _sheet(path: Path) -> dict[str, Any]:
    """A finding may take several rows."""
    findings: dict[str, Any] = {}
    try:
        records = list(read_table(path, "finding"))
    except MissingColumnError:
        raise ValueError(f"{path.name} needs a header with the columns finding, terms and perhaps except.") from None
    for record in records:
        cells = {name.strip().casefold(): cell for name, cell in record.cells.items()}
        name = " ".join(cells.get("finding", "").split())
        if record.error or not name:
            raise ValueError(f"{record.where}: {record.error or 'The row has terms but no finding.'}")
        if "terms" not in cells and (others := [column for column in cells if column not in ("finding", *KEYS, "")]):
            raise ValueError(f"{path.name} has no column 'terms'. If {others[0]!r} holds the terms, rename it.")
        entry = findings.setdefault(name, {"terms": [], "except": []})
        for column in ("terms", "except"):
            entry[column] += split_terms(cells.get(column, ""))
        for column in (column for column in CHOICES if cells.get(column, "").strip()):
            typed = cells[column].strip().casefold()
            value = _FLAGS.get(typed, typed) if column == "exact" else typed
            if entry.setdefault(column, value) != value:
                raise ValueError(f"{record.where}: the rows of {name!r} differ under {column!r}.")
    for name, entry in findings.items():
        words = {word for term in (name, *entry["terms"]) for word in stems(term)}
        if idle := [phrase for phrase in entry["except"] if words.isdisjoint(stems(phrase))]:
            warnings.warn(
                f"{path.name}: the exception {idle[0]!r} holds no term of {name!r}. If it is meant as a term, "
                "separate the terms with semicolons, or put quotes around them.",
                stacklevel=2,
            )
    if not findings:
        raise ValueError(f"{path.name} has no findings.")
    return findings


def named_findings(typed: Iterable[str], advice: str) -> dict[str, list[str]]:
    """Each is NAME or NAME=TERM,TERM."""
    findings: dict[str, list[str]] = {}
    for name, _, terms in (item.partition("=") for item in typed):
        if "," in name and not terms:
            raise ValueError(f"{name!r} is more than one finding. {advice}, or write NAME=TERM,TERM.")
        findings.setdefault(name.strip(), []).extend(split_terms(terms))
    return findings

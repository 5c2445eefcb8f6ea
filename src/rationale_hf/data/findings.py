"""Read findings from a sheet, from JSON, or from the lists that come with the package."""

import json
import re
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import rationale_hf.clinical
from rationale_hf.clinical.entries import KEYS, THRESHOLDS, Entry, Findings, has_value, to_findings
from rationale_hf.clinical.vocabulary import stems
from rationale_hf.data.cells import parsed
from rationale_hf.data.header import MissingColumnError
from rationale_hf.data.record import blaming, opened
from rationale_hf.data.tables import read_table
from rationale_hf.values.quantities import quantities
from rationale_hf.values.units import unit_named

SHIPPED = ("chest", "brain", "abdomen", "musculoskeletal", "comorbidities", "pathology", "vitals", "brain-features")

_LISTS = Path(rationale_hf.clinical.__file__).with_name("lists")
_SHEETS = (".csv", ".tsv", ".xlsx")
_FLAGS = dict.fromkeys(("true", "yes", "y", "1", "1.0", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)
_BARE = ("number", "none", "count", '""', "1")  # an empty cell cannot say that a number has no unit
_SEPARATOR = re.compile(r"[,;|\r\n]")


def load_findings(value: Any) -> Findings:
    """What the `findings` option takes: a list, a mapping, the name of a shipped list, or a file's path."""
    if not isinstance(value, str | PathLike):
        return _checked(value)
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
        return _checked(entries)


def _checked(value: Any) -> Findings:
    findings = to_findings(value)
    for name, entry in findings.items():
        if "unit" in entry:
            with blaming(f"The finding {name!r}"):
                unit_named(entry["unit"])
    return findings


def split_choices(cell: str) -> dict[str, list[str]]:
    """As in "left; right; bilateral=both, either side". Where no choice has further wording, commas do too."""
    if isinstance(mapping := parsed(cell), dict):
        return mapping
    choices: dict[str, list[str]] = {}
    for item in re.split(r"[;|\r\n]", cell) if "=" in cell else split_terms(cell):
        choice, _, wording = item.partition("=")
        if "," in choice or "=" in wording:
            raise ValueError("Separate the choices with semicolons, as in: left; right; bilateral=both.")
        if item.strip():
            choices.setdefault(choice.strip(), []).extend(split_terms(wording))
    return choices


def entry_cells(entry: Entry) -> dict[str, Any]:
    """The keys for values, as a sheet holds them."""
    cells: dict[str, Any] = {key: value for key, value in entry.items() if key in _CELLS}
    if "choices" in entry:
        plain = "; ".join(c + f"={', '.join(more)}" * bool(more) for c, more in entry["choices"].items())
        fits = not any(re.search("[,;|=]", text) for c, more in entry["choices"].items() for text in (c, *more))
        cells["choices"] = plain if fits else json.dumps(entry["choices"], ensure_ascii=False)
    return cells | ({"unit": _BARE[0]} if entry.get("unit") == "" else {})


def _number(cell: str) -> float | str:
    """What is none is left for the entry's own check to name."""
    with suppress(ValueError):
        return float(cell)
    found = quantities(cell.lstrip("'"))
    whole = len(found) == 1 and found[0].span == (0, len(cell.lstrip("'")))
    return (
        found[0].numbers[0]
        if whole and (found[0].form, found[0].bound, found[0].unit) == ("single", None, None)
        else cell
    )


# How the cells beside the terms are read.
_CELLS: dict[str, Callable[[str], Any]] = {
    "unit": lambda cell: "" if cell.casefold() in _BARE else cell,
    "choices": split_choices,
    **dict.fromkeys(THRESHOLDS, _number),
    **dict.fromkeys(("pick", "across", "when"), str.casefold),
    "exact": lambda cell: _FLAGS.get(cell.casefold(), cell.casefold()),
}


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
        for column in (column for column in _CELLS if cells.get(column, "").strip()):
            with blaming(record.where):
                value = _CELLS[column](cells[column].strip())
            if column == "choices":
                for choice, wording in value.items():
                    entry.setdefault(column, {}).setdefault(choice, []).extend(
                        [wording] if isinstance(wording, str) else wording or ()
                    )
            elif entry.setdefault(column, value) != value:
                raise ValueError(f"{record.where}: the rows of {name!r} differ under {column!r}.")
    for name, entry in findings.items():
        words = {word for term in (name, *entry["terms"]) for word in stems(term)}
        if not has_value(entry) and (idle := [phrase for phrase in entry["except"] if words.isdisjoint(stems(phrase))]):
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

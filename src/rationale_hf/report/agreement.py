"""Findings against the right answers, for a terminal and as a page."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from rationale_hf.report.page import TEMPLATES, Page, page
from rationale_hf.report.terminal import printable

_TITLES = {
    "present": "Counting present alone as positive",
    "present_or_uncertain": "Counting uncertain as positive too",
}
_METRICS = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV", "f1": "F1"}
_HEADER = ("Finding", "Positives", *_METRICS.values())
_SHARES = {"right": "Right", "missed": "Missed", "claimed_where_none": "Claimed where none"}
_PAGE_DIFFERENCES = 1000


def agreement_tables(report: Mapping[str, Any]) -> Group:
    tables = []
    for title, (header, *rows) in _tables(report).items():
        columns = (Column(Text(printable(name))) for name in header)
        tables.append(Table(*columns, title=Text(printable(title)), box=box.SIMPLE_HEAD, title_justify="left"))
        for row in rows:
            tables[-1].add_row(*(Text(printable(cell)) for cell in row))
    return Group(*tables, Text(_caption(report)))


def agreement_page(report: Mapping[str, Any]) -> Page:
    fragment = TEMPLATES.get_template("agreement.html").render(
        report=report, tables=_tables(report), caption=_caption(report), most=_PAGE_DIFFERENCES
    )
    return page("Findings against the right answers", fragment)


def _tables(report: Mapping[str, Any]) -> dict[str, list[list[str]]]:
    """Each with its header first."""
    tables = {title: [list(_HEADER), *_rows(report[key])] for key, title in _TITLES.items() if key in report}
    values = report.get("values", {})
    if values:
        within = list(dict.fromkeys(limit for figures in values.values() for limit in figures.get("within", ())))
        tables["Numbers and choices"] = [["Finding", "Cells", *_SHARES.values(), *(f"Within {w}" for w in within)]]
        for name, figures in values.items():
            shares = [*map(figures.get, _SHARES), *map(figures.get("within", {}).get, within)]
            cells = (_cell(share["share"], share["interval"]) if share else "" for share in shares)
            tables["Numbers and choices"].append([name, f"{figures['right']['of']:,}", *cells])
    for name, confusion in ((name, f["confusion"]) for name, f in values.items() if f.get("confusion")):
        given = sorted({*confusion, *(answer for counts in confusion.values() for answer in counts)})
        rows = ([right, *(f"{counts.get(answer, 0):,}" for answer in given)] for right, counts in confusion.items())
        tables[f"{name}: the answers given"] = [["In the sheet", *given], *rows]
    return tables


def _rows(counting: Mapping[str, Any]) -> Iterator[list[str]]:
    for name, figures in (*counting["findings"].items(), ("All findings", counting["all"])):
        positives = figures["counts"]["true_positives"] + figures["counts"]["false_negatives"]
        yield [name, f"{positives:,}", *(_cell(figures["metrics"][m], figures["intervals"][m]) for m in _METRICS)]


def _cell(value: float | None, interval: list[float] | None) -> str:
    if value is None or interval is None:
        return "none to count"
    return f"{100 * value:.1f} [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]"


def _caption(report: Mapping[str, Any]) -> str:
    answers, values = "present" in report, "values" in report
    filling = ["if they mean absent, fill them with 0"] * answers + ["if no value is stated, write none"] * values
    return (
        f"Percentages with 95% intervals, on {report['rows']:,} reports."
        + " PPV and NPV are the positive and negative predictive values." * answers
        + " A number is right if it is within 1% of the sheet's." * values
        + f" {report['empty_cells']:,} empty cells were left out; {', and '.join(filling)}."
        * bool(report["empty_cells"])
    )

"""Findings against the right answers, for a terminal and as a page."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from rationale_hf.report.page import TEMPLATES, Page, page
from rationale_hf.report.terminal import printable

_TITLES = {
    "present": "Counting present alone as positive",
    "present_or_uncertain": "Counting uncertain as positive too",
}
_METRICS = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV", "f1": "F1"}
_HEADER = ("Finding", "Positives", *_METRICS.values())
_PAGE_DIFFERENCES = 1000


def agreement_tables(report: Mapping[str, Any]) -> Group:
    tables = []
    for counting, title in _TITLES.items():
        tables.append(Table(*_HEADER, title=title, box=box.SIMPLE_HEAD, title_justify="left"))
        for row in _rows(report[counting]):
            tables[-1].add_row(*(Text(printable(cell)) for cell in row))
    return Group(*tables, Text(_caption(report)))


def agreement_page(report: Mapping[str, Any]) -> Page:
    tables = {title: list(_rows(report[counting])) for counting, title in _TITLES.items()}
    fragment = TEMPLATES.get_template("agreement.html").render(
        report=report, header=_HEADER, tables=tables, caption=_caption(report), most=_PAGE_DIFFERENCES
    )
    return page("Findings against the right answers", fragment)


def _rows(counting: Mapping[str, Any]) -> Iterator[list[str]]:
    for name, figures in (*counting["findings"].items(), ("All findings", counting["all"])):
        positives = figures["counts"]["true_positives"] + figures["counts"]["false_negatives"]
        yield [name, f"{positives:,}", *(_cell(figures["metrics"][m], figures["intervals"][m]) for m in _METRICS)]


def _cell(value: float | None, interval: list[float] | None) -> str:
    if value is None or interval is None:
        return "none to count"
    return f"{100 * value:.1f} [{100 * interval[0]:.1f}, {100 * interval[1]:.1f}]"


def _caption(report: Mapping[str, Any]) -> str:
    empty = f" {report['empty_cells']:,} empty cells were left out; if they mean absent, fill them with 0."
    return (
        f"Percentages with 95% intervals, on {report['rows']:,} reports. PPV and NPV are the positive and negative "
        "predictive values." + empty * bool(report["empty_cells"])
    )

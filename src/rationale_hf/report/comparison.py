"""The result of `evaluate_evidence`, as a table for the terminal and as a page."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich.table import Table
from rich.text import Text

from rationale_hf.report.page import TEMPLATES, Page, page

Report = Mapping[str, Any]
Points = Sequence[tuple[float, float]]

_REDUCED = "How often the answer is right when the model reads only the evidence."
_COLUMNS = {
    "comprehensiveness": ("Comp. ↑", "How much probability the answer loses without the evidence."),
    "sufficiency": ("Suff. ↓", "How much probability it loses on the evidence alone."),
    "csd": ("CSD ↑", "Comprehensiveness minus sufficiency."),
    "aopc_csd": ("AOPC CSD ↑", "The mean CSD over the five sizes of the curves."),
    "evidence_f1": ("Evidence F1", "The agreement with the evidence that the data marks."),
    "evidence_length": ("Length", "How many sentences or words the evidence has."),
    "verified": ("Verified", "The share of answers that the evidence alone gives again."),
    "necessary": ("Necessary", "The share that change or weaken without the evidence."),
    "hollow": ("Hollow", "The share that the model gives with no evidence at all."),
    "reduced_accuracy": ("Reduced accuracy", _REDUCED),
    "reduced_macro_f1": ("Reduced F1", _REDUCED),
    "reduced_entity_f1": ("Reduced F1", _REDUCED),
}
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8a8a")  # Okabe and Ito's
_DASHES = ("none", "6 3", "2 3")
_FEWEST_ROWS = 20  # below this, resampling gives intervals that are too narrow


def summary(report: Report) -> str:
    task = report["task"]
    scores = [
        f"{name.replace('_', ' ')} {value:.2f} ({_interval(task, name)})" for name, value in task["metrics"].items()
    ]
    counts = f"{report['model']}: {report['claims']} claims in {report['rows']} rows."
    return f"{counts} On the whole text: {', '.join(scores)}." if scores else counts


def verdicts(report: Report) -> list[str]:
    """The best method against the next, and against chance."""
    leads = report.get("leads", [])
    if not leads:
        return []
    said = [f"{leads[0]['name']} has the highest CSD with {_selector(report['results'][0])}."]
    for lead in (lead for lead in leads if lead is leads[0] or lead["over"] == "random"):
        low, high = lead["interval"]
        meaning = "more than noise" if low > 0 and report["rows"] >= _FEWEST_ROWS else "which may be noise"
        said.append(f"It leads {lead['over']} by {lead['csd']:.2f} ({low:.2f} to {high:.2f}), {meaning}.")
    return said + [f"Fewer than {_FEWEST_ROWS} rows cannot settle this."] * (report["rows"] < _FEWEST_ROWS)


def terminal_table(report: Report) -> Table:
    header, lines = _table(report)
    table = Table(
        *(name.replace(" ", "\n", 1) for name in header), title=Text(summary(report)), box=None, padding=(0, 1, 0, 0)
    )
    table.columns[0].overflow, table.caption = "fold", Text(" ".join(verdicts(report)))
    for line in lines:
        # An interval takes two lines, so that every column fits beside the methods' whole names.
        cells = [(value, interval and "\n" + interval.replace("to ", "to\n")) for value, interval in line]
        table.add_row(*(Text.assemble(value, (interval, "dim")) for value, interval in cells))
    return table


def comparison_page(report: Report) -> Page:
    header, lines = _table(report)
    first: dict[str, Report] = {}
    for result in report["results"]:
        if result["select"] and "csd" in result["metrics"]:
            first.setdefault(result["name"], result)
    curves = {name: result["curves"] for name, result in first.items() if result["curves"]}
    plots = [
        _curves(title, x_name, curves, key)
        for key, title, x_name in (
            ("without_evidence", "Without the top units (lower is better)", "Share of units removed, at least one"),
            ("evidence_only", "On the top units alone (higher is better)", "Share of units kept, at least one"),
        )
        if curves
    ]
    cost = None
    if first:
        points = {name: [(math.log2(max(r["passes"], 1)), r["metrics"]["csd"])] for name, r in first.items()}
        most = math.ceil(max(curve[0][0] for curve in points.values())) or 1
        title = f"CSD with {_selector(next(iter(first.values())))} (higher is better)"
        cost = _plot(title, "Model passes", [(power, str(2**power)) for power in range(most + 1)], points)
    template = TEMPLATES.get_template("comparison.html")
    words = {
        "summary": summary(report),
        "verdicts": verdicts(report),
        "key": {t: m for t, m in _COLUMNS.values() if t in header},
    }
    return page(
        "Which evidence to trust", template.render(header=header, table=lines, curves=plots, cost=cost, **words)
    )


def _curves(title: str, x_name: str, curves: Mapping[str, Report], key: str) -> dict[str, Any]:
    """The sizes are evenly spaced and there is no 0%, since even the smallest takes a whole unit."""
    first = next(iter(curves.values()))
    ticks = [(place, f"{share:.0%}") for place, share in enumerate(first["fractions"])]
    series = {name: list(enumerate(curve[key])) for name, curve in curves.items()}
    return _plot(title, x_name, ticks, series | {"the whole text": [(place, first["whole"]) for place, _ in ticks]})


def _table(report: Report) -> tuple[list[str], list[list[tuple[str, str]]]]:
    results = report["results"]
    names = [name for name in _COLUMNS if any(name in result["metrics"] for result in results)]
    lines = [
        [
            (result["name"] + (" (some by integrated gradients)" if result["metrics"].get("fell_back") else ""), ""),
            (_selector(result), ""),
            *(
                (f"{result['metrics'][n]:.2f}", _interval(result, n)) if n in result["metrics"] else ("", "")
                for n in names
            ),
            (f"{result['passes']:.1f}", ""),
            (f"{result['seconds']:.1f}", ""),
        ]
        for result in sorted(results, key=lambda result: (result["select"] is None, _selector(result)))
    ]
    return ["Method", "Selector", *(_COLUMNS[name][0] for name in names), "Passes", "Seconds"], lines


def _selector(result: Report) -> str:
    return f"{result['select'] or 'baseline'} {result['k'] or result['fraction'] or ''}".strip()


def _interval(result: Report, name: str) -> str:
    return "{:.2f} to {:.2f}".format(*result["intervals"][name])


def _plot(
    title: str, x_name: str, x_ticks: Sequence[tuple[float, str]], series: Mapping[str, Points]
) -> dict[str, Any]:
    values = [y for points in series.values() for _, y in points]
    low = math.floor(min(values) * 10)
    high = max(math.ceil(max(values) * 10), low + 1)
    across, up = _scale(x_ticks[0][0], x_ticks[-1][0], 55, 390), _scale(low / 10, high / 10, 250, 30)
    return {
        "title": title,
        "x_name": x_name,
        "x_ticks": [(across(value), label) for value, label in x_ticks],
        "y_ticks": [(up(tenth / 10), f"{tenth / 10:.1f}") for tenth in range(low, high + 1)],
        "series": [
            (name, _COLOURS[i % len(_COLOURS)], _DASHES[i % len(_DASHES)], [(across(x), up(y)) for x, y in points])
            for i, (name, points) in enumerate(series.items())
        ],
    }


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (value - low) / (high - low) * (end - start), 1)

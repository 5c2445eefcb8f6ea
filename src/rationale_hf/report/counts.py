"""How often each finding got each answer."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from rationale_hf.report.terminal import printable
from rationale_hf.results import Prediction

COLUMNS = ("present", "uncertain", "absent", "not mentioned", "with doubts")


class Counts:
    def __init__(self, findings: Sequence[str], title: str = "finding", columns: Sequence[str] = COLUMNS) -> None:
        self.title, self.columns = title, columns
        self.rows: dict[str, Counter[str]] = {name: Counter() for name in findings}

    def add(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            self.rows[str(prediction["query"])].update(
                [prediction["label"], *["with doubts"] * bool(prediction["doubts"])]
            )

    def table(self) -> Table:
        table = Table(self.title, box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
        for column in self.columns:
            table.add_column(column, justify="right")
        for name, counts in self.rows.items():
            table.add_row(Text(printable(name)), *(f"{counts[column]:,}" for column in self.columns))
        return table

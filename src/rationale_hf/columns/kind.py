"""What the table, the review and the evaluation need to know of a finding's column.

They compare answers as text: the label, and after it any value, as in "present: 24 mm".
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rationale_hf.text.units import Span

# What follows the finding's name in the header, the column's width, and how its cell is made from a prediction.
Cells = Mapping[str, tuple[int, Callable[[Any], Any]]]
# For each report, each finding's answer. A right answer that nobody gave is None.
Answers = Sequence[Mapping[str, Any]]
AS_VALUE = "value:"  # before what is typed, where "1" could also be the answer yes


@dataclass(frozen=True, eq=False)
class ColumnKind:
    answers: Sequence[str]  # what a reviewer chooses from
    same: Callable[[Any, Any], bool]  # an answer and the right one
    parse: Callable[[Any], Any]  # a cell that someone typed, as an answer; None if it is empty
    cells: Cells
    metrics: Callable[[Answers, Answers, Sequence[str], int], dict[str, Any]]  # said, right, findings and a seed
    # The rest is for a column with a value.
    value: Callable[[str], Any] | None = None  # an answer's, as a prediction has it but for its place
    rank: Callable[[Any], float] | None = None  # of such a value, from the smallest
    offers: Callable[[str], list[tuple[Span, str]]] | None = None  # a text's values, each as it would be typed
    typing: str = ""  # what a reviewer is asked to type


def stated(prediction: Mapping[str, Any]) -> str:
    """A prediction's answer."""
    value = prediction.get("value")
    return f"{prediction['label']}: {written(value)}" if value else prediction["label"]


def written(value: Mapping[str, Any]) -> str:
    number = value["value"]
    said = number if isinstance(number, str) else f"{number:.10f}".rstrip("0").rstrip(".")
    return f"{value.get('bound') or ''}{said} {value['unit'] or ''}".strip()


def label_of(answer: str) -> str:
    return answer.partition(": ")[0]

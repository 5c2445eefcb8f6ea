"""What the table, the review and the evaluation need to know of a finding's column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# What follows the finding's name in the header, the column's width, and how its cell is made from a prediction.
Cells = Mapping[str, tuple[int, Callable[[Any], Any]]]
# For each report, each finding's answer. A right answer that nobody gave is None.
Answers = Sequence[Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class ColumnKind:
    fits: Callable[[Any], bool]  # a finding's entry
    answers: Sequence[str]  # what a reviewer chooses from
    same: Callable[[Any, Any], bool]  # an answer and the right one
    parse: Callable[[Any], Any]  # a cell that someone typed; None if it is empty
    cells: Cells
    metrics: Callable[[Answers, Answers, Sequence[str], int], dict[str, Any]]  # said, right, findings and a seed

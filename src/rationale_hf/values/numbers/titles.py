"""Which of a table's columns a study asks for: the result, the share of the predicted, or that of an occasion."""

import regex

from rationale_hf.values.numbers.parts import Parts
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.numbers.tables import Cell, Row
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern


class Titles:
    def __init__(self, name: str, scale: Scale, parts: Parts, occasion: regex.Pattern, is_a_change: bool) -> None:
        self._scale, self._parts, self._occasion, self._is_a_change = scale, parts, occasion, is_a_change
        self._is_a_share = bool(pattern(r"\bpred").search(name)) and scale.unit == "percent"

    def suiting(self, passages: Passages, row: Row, named: bool) -> list[Cell]:
        """The cells that suit best. Unless the row has the column's name, it and the title must have all its words."""
        own = (c for c in row.cells if named or self._parts.are_all_in(passages, row.name, c.title or row.name))
        fits = [(fit, cell) for cell in own if (fit := self._fit(passages, cell))]
        best = max((fit for fit, _ in fits), default=None)
        return [cell for fit, cell in fits if fit == best]

    def _fit(self, passages: Passages, cell: Cell) -> tuple[bool, int, bool] | None:
        """None for a share or a change that was not asked for."""
        title = passages.report.words(cell.title) if cell.title else ""
        is_a_share = bool(pattern("{titles.share}").search(title))
        if is_a_share != self._is_a_share or (pattern("{titles.change}").search(title) and not self._is_a_change):
            return None
        words = len(self._parts.within(passages, cell.title)) if cell.title else 0
        converts = bool(self._scale.read(passages.text, cell.quantity)[0])
        return converts, words + bool(self._occasion.search(title)), bool(pattern("{titles.result}").search(title))


def is_current(passages: Passages, cell: Cell) -> bool:
    return bool(cell.title and pattern("{now}|latest").search(passages.text, *cell.title))

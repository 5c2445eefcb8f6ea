"""Set the answers for findings beside a sheet's right answers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rationale_hf.metrics.diagnostic import diagnostic, outcomes

# What counts as a positive, in the answers and in the sheet alike.
COUNTINGS = {"present": ("present",), "present_or_uncertain": ("present", "uncertain")}

_SPELLINGS = {
    "present": ("1", "yes", "y", "true", "positive", "pos", "+"),
    "absent": ("0", "no", "n", "false", "negative", "neg", "none"),
    "uncertain": ("-1", "?", "possible", "equivocal"),
    "not mentioned": (),
}
_ANSWERS = {spelling: answer for answer, spellings in _SPELLINGS.items() for spelling in (answer, *spellings)}


def gold_columns(columns: Iterable[str], findings: Iterable[str]) -> dict[str, str]:
    """Each finding's column, whatever its case and with or without underscores."""
    matched: dict[str, str] = {}
    for name in findings:
        matching = [column for column in columns if _plain(column) == _plain(name)]
        if len(matching) > 1:
            raise ValueError(f"Both {matching[0]!r} and {matching[1]!r} could hold the answers for {name}. Rename one.")
        if matching:
            matched[name] = matching[0]
    return matched


def gold_answer(cell: Any) -> str | None:
    """None for an empty cell, which is no answer."""
    typed = "" if cell is None else re.sub(r"(?<=\d)[.,]0+$", "", _plain(str(cell)).lstrip("'").replace("−", "-"))
    if typed and typed not in _ANSWERS:
        raise ValueError(
            f"{cell!r:.40} is no answer. Write present, absent, uncertain or not mentioned; or 1, 0, -1; or yes, no."
        )
    return _ANSWERS.get(typed)


def score_findings(
    said: Sequence[Mapping[str, str]], gold: Sequence[Mapping[str, str | None]], names: Sequence[str], seed: int = 0
) -> dict[str, Any]:
    """For each way of counting, the figures of each finding and of all cells together."""
    known = np.array([[row[name] is not None for name in names] for row in gold])
    figures = {}
    for counting, positives in COUNTINGS.items():
        answers, truth = (
            np.array([[row[name] in positives for name in names] for row in rows]) for rows in (said, gold)
        )
        counts = outcomes(answers, truth, known)
        by_finding = {name: diagnostic(counts[:, index], seed) for index, name in enumerate(names)}
        figures[counting] = {"findings": by_finding, "all": diagnostic(counts.sum(1), seed)}
    return figures


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())

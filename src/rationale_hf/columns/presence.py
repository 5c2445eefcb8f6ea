"""A column that says whether a finding is present."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.columns.kind import Answers, Cells, ColumnKind, label_of
from rationale_hf.data.header import spaced_name
from rationale_hf.metrics.diagnostic import diagnostic, outcomes

# What counts as a positive, in the answers and in the sheet alike.
_COUNTINGS = {"present": ("present",), "present_or_uncertain": ("present", "uncertain")}

_SPELLINGS = {
    "present": ("1", "yes", "y", "true", "positive", "pos", "+"),
    "absent": ("0", "no", "n", "false", "negative", "neg", "none"),
    "uncertain": ("-1", "?", "possible", "equivocal"),
    "not mentioned": (),
}
_ANSWERS = {spelling: answer for answer, spellings in _SPELLINGS.items() for spelling in (answer, *spellings)}
_CELLS: Cells = {
    "": (15, lambda prediction: prediction["label"]),
    " score": (8, lambda prediction: None if prediction["score"] is None else round(prediction["score"], 3)),
    " evidence": (45, lambda prediction: " ".join(unit["text"] for unit in prediction["evidence"])),
    " doubts": (30, lambda prediction: "; ".join(prediction["doubts"])),
}


def _same(answer: str, right: str) -> bool:
    return all((label_of(answer) in positives) == (label_of(right) in positives) for positives in _COUNTINGS.values())


def _parse(cell: Any) -> str | None:
    typed = "" if cell is None else re.sub(r"(?<=\d)[.,]0+$", "", spaced_name(str(cell)).lstrip("'").replace("−", "-"))
    if typed and typed not in _ANSWERS:
        raise ValueError(
            f"{cell!r:.40} is no answer. Write present, absent, uncertain or not mentioned; or 1, 0, -1; or yes, no."
        )
    return _ANSWERS.get(typed)


def _metrics(said: Answers, gold: Answers, names: Sequence[str], seed: int) -> dict[str, Any]:
    """For each way of counting, the figures of each finding and of all cells together."""
    known = np.array([[row[name] is not None for name in names] for row in gold])
    figures = {}
    for counting, positives in _COUNTINGS.items():
        answers, truth = (
            np.array([[label_of(row[name] or "") in positives for name in names] for row in rows])
            for rows in (said, gold)
        )
        counts = outcomes(answers, truth, known)
        by_finding = {name: diagnostic(counts[:, index], seed) for index, name in enumerate(names)}
        figures[counting] = {"findings": by_finding, "all": diagnostic(counts.sum(1), seed)}
    return figures


PRESENCE = ColumnKind(ANSWERS, _same, _parse, _CELLS, _metrics)

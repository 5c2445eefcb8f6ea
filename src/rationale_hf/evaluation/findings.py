"""Set the answers for findings beside a sheet's right answers."""

from collections.abc import Iterable, Mapping
from typing import Any

from rationale_hf.columns.kind import Answers, ColumnKind
from rationale_hf.data.header import spaced_name


def gold_columns(columns: Iterable[str], findings: Iterable[str]) -> dict[str, str]:
    """Each finding's column, whatever its case and with or without underscores."""
    matched: dict[str, str] = {}
    for name in findings:
        matching = [column for column in columns if spaced_name(column) == spaced_name(name)]
        if len(matching) > 1:
            raise ValueError(f"Both {matching[0]!r} and {matching[1]!r} could hold the answers for {name}. Rename one.")
        if matching:
            matched[name] = matching[0]
    return matched


def score_findings(said: Answers, gold: Answers, kinds: Mapping[str, ColumnKind], seed: int = 0) -> dict[str, Any]:
    """Each kind of column has figures of its own, under keys of its own."""
    figures: dict[str, Any] = {}
    for metrics in dict.fromkeys(kind.metrics for kind in kinds.values()):
        for key, own in metrics(said, gold, [name for name in kinds if kinds[name].metrics is metrics], seed).items():
            figures[key] = figures.get(key, {}) | own
    return figures

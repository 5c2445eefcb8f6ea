"""The kinds of column that a finding can be."""

from collections.abc import Callable, Mapping
from typing import Any

from rationale_hf.columns.kind import ColumnKind
from rationale_hf.columns.presence import PRESENCE
from rationale_hf.columns.values import choice_kind, number_kind, threshold_kind

# A finding is of the first kind whose key its entry has.
KINDS: dict[str, Callable[[str, Any], ColumnKind]] = {
    "above": threshold_kind,
    "below": threshold_kind,
    "unit": number_kind,
    "choices": choice_kind,
}


def column_kinds(findings: Mapping[str, Any]) -> dict[str, ColumnKind]:
    return {
        name: next((make(name, entry) for key, make in KINDS.items() if key in (entry or ())), PRESENCE)
        for name, entry in findings.items()
    }

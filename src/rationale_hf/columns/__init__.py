"""The kinds of column that a finding can be."""

from collections.abc import Mapping
from typing import Any

from rationale_hf.columns.kind import ColumnKind
from rationale_hf.columns.presence import PRESENCE

KINDS = {"presence": PRESENCE}  # a finding is of the first that fits it


def column_kinds(findings: Mapping[str, Any]) -> dict[str, ColumnKind]:
    return {name: next(kind for kind in KINDS.values() if kind.fits(entry)) for name, entry in findings.items()}

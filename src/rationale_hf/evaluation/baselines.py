"""Evidence chosen without an attribution method (Tang et al., table 2)."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from rationale_hf.selection.case import Case, Search, as_keep
from rationale_hf.selection.selectors import Selection

NAMES = ("no-text", "fulldoc", "first2", "first3", "ent", "bestpair")

Baseline = str | Callable[[Mapping[str, Any]], Iterable[int]]

_SIZES = {"no-text": 0, "first2": 2, "first3": 3, "fulldoc": None}


def search(baseline: Baseline, case: Case, row: Mapping[str, Any]) -> Search[Selection]:
    claim = case.claim
    if callable(baseline):
        return Selection(as_keep(set(baseline(row)) & set(claim.everything)))
    if baseline == "ent":  # the units that hold either name in full
        names = claim.document.query if isinstance(claim.document.query, list) else []
        patterns = [re.compile(r"\s*".join(map(re.escape, "".join(name.split())))) for name in names]
        return Selection(tuple(i for i in claim.everything if any(p.search(claim.text_of((i,))) for p in patterns)))
    if baseline == "bestpair":  # the two units that, each alone, give the most confident prediction
        readings = yield [(index,) for index in claim.everything]
        confidence = [r.distribution.max() if claim.competes else r.probability for r in readings]
        return Selection(as_keep(np.argsort(-np.array(confidence), kind="stable")[:2].tolist()))
    return Selection(claim.everything[: _SIZES[baseline]])

"""How far one claim rests on its evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

BINS = (0.01, 0.05, 0.1, 0.2, 0.5)  # ERASER's shares of the units

_NO_GAP = 1e-5


def faithfulness(prediction: Mapping[str, Any], erasures: Mapping[str, Any] | None = None) -> dict[str, float]:
    """Whatever the prediction's keys allow, so that explanations made elsewhere can be scored.

    `erasures` holds `evidence_only` and `without_evidence` as lists, one probability per bin.
    """
    values = {name: float(prediction[name]) for name in ("verified", "necessary", "hollow") if name in prediction}
    if "evidence" in prediction:
        values["evidence_length"] = len(prediction["evidence"])
    if "score" not in prediction:
        return values
    whole, scores = prediction["score"], prediction.get("scores", {})
    if "evidence_only" in scores and "without_evidence" in scores:
        values |= _drops(whole, scores, "")
        if "empty" in scores:  # Carton et al., 2020: as shares of the drop with no text, and higher is better for both
            gap = whole - scores["empty"]
            comprehensive, lost = (
                np.clip(values[n] / max(gap, _NO_GAP), 0, 1) for n in ("comprehensiveness", "sufficiency")
            )
            values["normalized_comprehensiveness"] = float(comprehensive) if gap >= _NO_GAP else 0.0
            values["normalized_sufficiency"] = float(1 - lost) if gap >= _NO_GAP else 0.0
    return values | (_drops(whole, erasures, "aopc_") if erasures else {})


def _drops(whole: float, scores: Mapping[str, Any], prefix: str) -> dict[str, float]:
    comprehensiveness = whole - float(np.mean(scores["without_evidence"]))
    sufficiency = whole - float(np.mean(scores["evidence_only"]))
    values = {
        "comprehensiveness": comprehensiveness,
        "sufficiency": sufficiency,
        "csd": comprehensiveness - sufficiency,
    }
    return {prefix + name: value for name, value in values.items()}

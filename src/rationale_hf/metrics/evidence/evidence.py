"""Faithfulness and plausibility of evidence, as an `evaluate` module."""

import json
from collections.abc import Mapping
from typing import Any

import datasets
import evaluate

from rationale_hf.metrics import summary

_INPUTS = """
Args:
    predictions: one dict per claim, as the "evidence-extraction" pipeline returns. Missing keys leave out the metrics
        that need them.
    references (optional): per claim, its gold evidence as a list of {"start", "end"}, or None if not annotated.
    erasures (optional): per claim, {"evidence_only": [...], "without_evidence": [...]} over the AOPC bins.
    cues (optional): words whose attribution mass is measured.
Returns:
    Each metric's mean over the claims that have it; see the module's card.
"""


class Evidence(evaluate.Metric):
    def _info(self) -> Any:
        # Claims travel as JSON: Arrow would demand every key, and truncate numbers that it took for integers.
        features = datasets.Features({"predictions": datasets.Value("string"), "references": datasets.Value("string")})
        return evaluate.MetricInfo(description=__doc__, citation="", inputs_description=_INPUTS, features=features)

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """Add one claim, with its gold evidence if there is any."""
        self.add_batch(predictions=[prediction], references=None if reference is None else [reference])

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add claims, with their gold evidence if there is any."""
        if not all(isinstance(prediction, Mapping) for prediction in predictions):
            raise TypeError("Give one dict per claim. The pipeline gives a list per text: flatten those first.")
        if references is not None and len(references) != len(predictions):
            raise ValueError(f"There are {len(predictions)} predictions and {len(references)} references.")
        golds = [""] * len(predictions) if references is None else [json.dumps(gold) for gold in references]
        super().add_batch(predictions=[json.dumps(p, default=_plain) for p in predictions], references=golds)

    def compute(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> Any:
        """Score these claims together with any that were added."""
        if predictions is not None and not len(predictions) and self.writer is None and self.num_process == 1:
            return summary.summarise([], references)
        return super().compute(predictions=predictions, references=references, **kwargs)

    def _compute(self, predictions: Any, references: Any, erasures: Any = None, cues: Any = None) -> Any:
        golds = [json.loads(gold or "null") for gold in references] if any(references) else None
        return summary.summarise([json.loads(prediction) for prediction in predictions], golds, erasures, cues)


def _plain(value: Any) -> Any:
    return value.tolist()

"""The metric's Space."""

import json
from pathlib import Path
from typing import Any

import evaluate
import gradio


def compute(predictions: str, references: str) -> Any:
    """Score predictions against optional references, both given as JSON."""
    try:
        metric = evaluate.load(str(Path(__file__).with_name("evidence.py")), keep_in_memory=True)
        return metric.compute(predictions=json.loads(predictions), references=json.loads(references or "null"))
    except (KeyError, TypeError, ValueError) as error:
        raise gradio.Error("These are not predictions and references in the form that the card describes.") from error


_EXAMPLE = '[{"score": 0.9, "scores": {"evidence_only": 0.8, "without_evidence": 0.2, "empty": 0.5}}]'
demo = gradio.Interface(
    compute,
    [gradio.Textbox(_EXAMPLE, lines=6, label="Predictions"), gradio.Textbox("", lines=3, label="References")],
    gradio.JSON(label="Metrics"),
    title="Evidence",
    flagging_mode="never",
    analytics_enabled=False,
)

if __name__ == "__main__":
    demo.launch(share=False)

"""The only inference code that calls a model."""

from typing import Any

from rationale_hf.probe.core import Probe, grouped
from rationale_hf.probe.flair import FlairTagger
from rationale_hf.probe.gradients import Job, gradients
from rationale_hf.probe.language import CausalRunner, EncoderDecoderRunner
from rationale_hf.probe.probes import Probes
from rationale_hf.probe.runner import Runner
from rationale_hf.probe.scorer import Elsewhere, Scorer
from rationale_hf.probe.server import Server
from rationale_hf.tasks import head_of

__all__ = [
    "Elsewhere",
    "FlairTagger",
    "Job",
    "Probe",
    "Probes",
    "Runner",
    "Scorer",
    "Server",
    "gradients",
    "grouped",
    "scorer_for",
]


def scorer_for(model: Any, tokenizer: Any) -> Scorer:
    if isinstance(model, Elsewhere):
        return model.scorer()
    if head_of(model) != "prompt":
        return Runner(model, tokenizer)
    return (EncoderDecoderRunner if model.config.is_encoder_decoder else CausalRunner)(model, tokenizer)

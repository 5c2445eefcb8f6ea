"""Labels and entities from Hugging Face models, each with verified evidence. Importing registers the pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rationale_hf import methods
from rationale_hf.methods import Attribution, Method
from rationale_hf.models.auto import AutoModelForEvidenceExtraction
from rationale_hf.pipeline import EvidenceExtractionPipeline
from rationale_hf.probe import FlairTagger, Server

if TYPE_CHECKING:
    from rationale_hf import losses
    from rationale_hf.data.keywords import label_with_keywords
    from rationale_hf.data.reading import read_dataset
    from rationale_hf.evaluation.compare import evaluate_evidence
    from rationale_hf.metrics.loading import load_metric
    from rationale_hf.report.page import to_html
    from rationale_hf.training.fresh import FreshTrainer
    from rationale_hf.training.trainer import RationaleTrainer

__all__ = [
    "Attribution",
    "AutoModelForEvidenceExtraction",
    "EvidenceExtractionPipeline",
    "FlairTagger",
    "FreshTrainer",
    "Method",
    "RationaleTrainer",
    "Server",
    "evaluate_evidence",
    "label_with_keywords",
    "load_metric",
    "losses",
    "methods",
    "read_dataset",
    "to_html",
]

# Loaded on first use: explaining needs none of them.
_LAZY = {
    "FreshTrainer": "training.fresh",
    "RationaleTrainer": "training.trainer",
    "evaluate_evidence": "evaluation.compare",
    "label_with_keywords": "data.keywords",
    "load_metric": "metrics.loading",
    "read_dataset": "data.reading",
    "to_html": "report.page",
}


def __getattr__(name: str) -> Any:
    if name == "losses":
        return import_module("rationale_hf.losses")
    if name in _LAZY:
        return getattr(import_module(f"rationale_hf.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'rationale_hf' has no attribute {name!r}")

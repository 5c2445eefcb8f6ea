"""Labels and entities from Hugging Face models, each with verified evidence. Importing registers the pipeline."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from wrapt import register_post_import_hook

if TYPE_CHECKING:
    from rationale_hf import losses, methods
    from rationale_hf.data.keywords import label_with_keywords
    from rationale_hf.data.reading import read_dataset
    from rationale_hf.evaluation.compare import evaluate_evidence
    from rationale_hf.methods import Attribution, Method
    from rationale_hf.metrics.loading import load_metric
    from rationale_hf.models.auto import AutoModelForEvidenceExtraction
    from rationale_hf.pipeline import EvidenceExtractionPipeline
    from rationale_hf.probe import FlairTagger, Server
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

# Each is loaded on first use, since transformers takes seconds to import and some commands need none of it.
_LAZY = {
    "Attribution": "methods",
    "AutoModelForEvidenceExtraction": "models.auto",
    "EvidenceExtractionPipeline": "pipeline",
    "FlairTagger": "probe",
    "FreshTrainer": "training.fresh",
    "Method": "methods",
    "RationaleTrainer": "training.trainer",
    "Server": "probe",
    "evaluate_evidence": "evaluation.compare",
    "label_with_keywords": "data.keywords",
    "load_metric": "metrics.loading",
    "read_dataset": "data.reading",
    "to_html": "report.page",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(f"rationale_hf.{_LAZY[name]}"), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"rationale_hf.{name}"):
        return import_module(f"rationale_hf.{name}")
    raise AttributeError(f"module 'rationale_hf' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


# The task is registered now if transformers' pipelines are loaded, and otherwise as soon as they are.
register_post_import_hook(lambda _: import_module("rationale_hf.pipeline"), "transformers.pipelines")

"""The evidence for an answer that a reviewer changed. The model's evidence may say the very opposite."""

from typing import Any

from rationale_hf.columns.kind import label_of, stated
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import evidence_of
from rationale_hf.review.store import WITHOUT_EVIDENCE
from rationale_hf.runs.predictions import is_finding, unsettled
from rationale_hf.runs.results import Results
from rationale_hf.text.units import Span

NO_SENTENCE = "no sentence is marked for this answer"

_STATING = {"present", "uncertain"}


def needs_sentence(prediction: Prediction, label: str) -> bool:
    """An entity's own words say what it is."""
    changed: Any = {**prediction, "label": label}
    return not (label in (stated(prediction), *WITHOUT_EVIDENCE) or prediction["entity"] or unsettled(changed))


def sentence_for(results: Results, answer: int, label: str) -> list[Span]:
    """Only where the results leave little doubt of it.

    That is the model's sentence if it states the finding too, with the same value; or else the one other sentence that
    was read as giving the new answer.
    """
    prediction, kind = results.prediction(answer), results.kind_for(answer)
    if not (kind and is_finding(prediction)):
        return []
    evidence, value = evidence_of(prediction), label.partition(": ")[2]
    if value:
        offers = kind.offers(results.texts[results.report[answer]]) if kind.offers else []
        return _holding(evidence, [span for span, offered in offers if offered == value])
    if {prediction["label"], label_of(label)} <= _STATING:
        return evidence
    saying = [(mention["start"], mention["end"]) for mention in prediction["mentions"] if mention["label"] == label]
    others = _holding([(unit["start"], unit["end"]) for unit in prediction["units"]], saying)
    return others if len(others) == 1 and others[0] not in evidence else []


def _holding(units: list[Span], spans: list[Span]) -> list[Span]:
    return [unit for unit in units if any(unit[0] <= start < unit[1] for start, _ in spans)]

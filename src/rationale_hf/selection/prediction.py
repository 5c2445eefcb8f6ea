"""Write a verified case down as a Prediction."""

import numpy as np

from rationale_hf.results import Excerpt, Prediction, Unit, Word
from rationale_hf.selection.case import Case
from rationale_hf.selection.verifier import Verdict
from rationale_hf.text.rows import owners
from rationale_hf.text.units import split_words


def to_prediction(case: Case, verdict: Verdict, method: str, selector: str) -> Prediction:
    claim, selection, text = case.claim, verdict.selection, case.claim.document.text
    shown, _ = claim.shown(selection.evidence)
    ranks = (np.argsort(case.order) + 1).tolist()
    units = [
        Unit(index=index, text=text[start:end], start=start, end=end, attribution=score, rank=ranks[index])
        for index, ((start, end), score) in enumerate(zip(claim.units, case.attribution.units.tolist(), strict=True))
    ]
    entity, checked = claim.entity, case.whole.holds and (case.given is None or case.given.found)
    prediction: Prediction = {
        "label": claim.label,
        "score": case.score,
        "entity": Excerpt(text=text[entity[0] : entity[1]], start=entity[0], end=entity[1]) if entity else None,
        "query": claim.document.query,
        "units": units,
        "evidence": [units[index].copy() for index in selection.evidence],
        "verified": checked and case.passes(verdict.alone),
        "necessary": checked and not case.passes(verdict.without),
        "hollow": case.passes(verdict.empty),
        "words": _words(case),
        "scores": {
            "evidence_only": verdict.alone.probability,
            "without_evidence": verdict.without.probability,
            "empty": verdict.empty.probability,
        },
        "settings": {
            "method": case.attribution.method or method,
            "select": selection.selector or selector,
            "alpha": case.alpha,
            "removal": claim.removal,
            "windows": claim.windows,
            "search_complete": selection.complete,
        },
    }
    if claim.context:
        prediction["settings"]["context"] = claim.context
    if shown.part:
        prediction["settings"]["part"] = [list(span) for span in shown.part]
    if case.shortlist is not None:
        prediction["settings"]["shortlist"] = list(case.shortlist)
    if case.given:
        prediction["unplaced"] = list(case.given.unplaced)
    return prediction


def _words(case: Case) -> list[Word] | None:
    claim, tokens = case.claim, case.attribution.tokens
    if tokens is None or not claim.in_sentences:
        return None
    text = claim.document.text
    spans = [(start + a, start + b) for start, end in claim.units for a, b in split_words(text[start:end])]
    scores = np.bincount(owners(claim.token_spans, spans), tokens, len(spans)).astype(float).tolist()
    return [Word(start=start, end=end, attribution=score) for (start, end), score in zip(spans, scores, strict=True)]

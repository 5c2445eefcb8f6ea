"""How far one claim's evidence agrees with gold evidence."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rationale_hf.text.rows import overlaps, owners
from rationale_hf.text.units import Span, split_words

Item = Mapping[str, Any]


def plausibility(prediction: Item, gold: Sequence[Span]) -> dict[str, float]:
    """Unit scores as Tang et al. count them; token, IOU and ranking scores as ERASER does."""
    units, evidence = prediction.get("units", ()), _spans(prediction.get("evidence", ()))
    if not units:
        return {}
    values: dict[str, float] = {}
    chosen, wanted = overlaps(_spans(units), evidence), overlaps(_spans(units), gold)
    if wanted.any():  # choosing nothing where there is evidence is a miss, not a row to skip
        values |= dict(zip(("evidence_precision", "evidence_recall", "evidence_f1"), _f1(chosen, wanted), strict=True))
    if not all("text" in unit for unit in units):
        return values
    # ERASER's tokens are what white space separates.
    tokens = [(u["start"] + m.start(), u["start"] + m.end()) for u in units for m in re.finditer(r"\S+", u["text"])]
    chosen, wanted = overlaps(tokens, evidence), overlaps(tokens, gold)
    if chosen.any() or wanted.any():
        values["token_f1"] = _f1(chosen, wanted)[2]
    predicted = _runs(chosen) if prediction.get("entity") or len(tokens) <= len(units) else _as_tokens(evidence, tokens)
    targets = _as_tokens(gold, tokens)
    hits = sum(any(2 * len(span & target) >= len(span | target) for target in targets) for span in predicted)
    if predicted:
        values["iou_precision"] = hits / len(predicted)
    if targets:
        values["iou_recall"] = min(hits / len(targets), 1.0)
    if wanted.any() and all("attribution" in unit for unit in units):
        values["auprc"] = _auprc(wanted, _token_scores(prediction, tokens))
    return values


def cue_mass(prediction: Item, cues: Sequence[str]) -> dict[str, float]:
    """The share of all absolute attribution that a cue word has: the mean and the most over its occurrences."""
    units = prediction.get("units", ())
    scored = prediction.get("words") or units
    if not units or not all("attribution" in item for item in scored):
        return {}
    wanted = {cue.casefold() for cue in cues}
    means = {
        (unit["start"] + start, unit["start"] + end)
        for unit in units
        for start, end in split_words(unit["text"])
        if unit["text"][start:end].casefold() in wanted
    }
    total = sum(abs(item["attribution"]) for item in scored)
    masses = [abs(item["attribution"]) / total for item in scored if total and (item["start"], item["end"]) in means]
    return {"cue_mass_mean": float(np.mean(masses)), "cue_mass_max": max(masses)} if masses else {}


def _spans(items: Sequence[Item]) -> list[Span]:
    return [(item["start"], item["end"]) for item in items]


def _f1(chosen: np.ndarray, wanted: np.ndarray) -> tuple[float, float, float]:
    hits, predicted, gold = int((chosen & wanted).sum()), int(chosen.sum()), int(wanted.sum())
    return hits / max(predicted, 1), hits / max(gold, 1), 2 * hits / (predicted + gold)


def _as_tokens(spans: Sequence[Span], tokens: Sequence[Span]) -> list[set[int]]:
    bounds = np.array(tokens)
    token_sets = (set(np.flatnonzero(overlaps(bounds, [span])).tolist()) for span in dict.fromkeys(spans))
    return [span for span in token_sets if span]


def _runs(chosen: np.ndarray) -> list[set[int]]:
    """Neighbouring words make one span."""
    indices = np.flatnonzero(chosen)
    return [set(run.tolist()) for run in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(run)]


def _token_scores(prediction: Item, tokens: Sequence[Span]) -> np.ndarray:
    """Its words' attributions where there are any, else its unit's."""
    if words := prediction.get("words"):
        return np.bincount(
            owners(np.array(_spans(words)), tokens), [word["attribution"] for word in words], len(tokens)
        )
    units = prediction["units"]
    return np.array([unit["attribution"] for unit in units])[owners(np.array(tokens), _spans(units))]


def _auprc(wanted: np.ndarray, scores: np.ndarray) -> float:
    from sklearn.metrics import auc, precision_recall_curve

    precision, recall, _ = precision_recall_curve(wanted, scores)
    return float(auc(recall, precision))

"""Verify each finding's answer by reading its evidence again, and write it down as a Prediction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from rationale_hf.clinical.mentions import ANSWERS, Footing, Report
from rationale_hf.clinical.rules import Ruling
from rationale_hf.data.readable import left_raw
from rationale_hf.findings.answer import NEARLY, Answer
from rationale_hf.findings.predictor import Predictor
from rationale_hf.findings.values import Valued
from rationale_hf.findings.weighing import Weighed
from rationale_hf.results import MentionFound, Prediction, Unit
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.document import Document

# Beside a denial, these doubts of other mentions are kept.
_OVERTURNING = (Doubt.DISAGREE, Doubt.UNDER_HEADING, Doubt.PASSED_OVER)


def predictions(predictor: Predictor, answers: Sequence[Answer], alpha: float) -> list[Prediction]:
    parts = [
        (text, a.name) for a in answers if a.mentions and a.evidence for text in (_alone(a), _without(predictor, a))
    ]
    distinct = list(dict.fromkeys(parts))
    read = dict(zip(distinct, predictor.answers([(Document(text), [name]) for text, name in distinct]), strict=True))
    again = (read[part] for part in parts)
    (nothing,) = predictor.answers([(Document(""), [answers[0].name])])
    foreign = predictor.reader.finder.grammar.cues.lists["scope", "foreign"]
    results = []
    for report, of_report in groupby(answers, lambda answer: answer.report):
        plain = _plain_units(report)
        doubts = [Doubt.EMPTY.said()] * (not plain) + [Doubt.FOREIGN.said()] * bool(foreign.search(report.text))
        unnamed = None  # most findings are not named, and their predictions differ only in the name
        for answer in of_report:
            is_unnamed = not (answer.mentions or answer.given or isinstance(answer, Valued))
            if unnamed and is_unnamed:
                results.append(_renamed(unnamed, answer.name))
                continue
            alone, without = (next(again), next(again)) if answer.evidence else (nothing, answer)
            results.append(_prediction(answer, alone, without, nothing, alpha, _units(answer, plain), doubts))
            unnamed = results[-1] if is_unnamed else unnamed
    return results


def _renamed(unnamed: Prediction, name: str) -> Prediction:
    """A copy that shares nothing that a caller could change."""
    other = unnamed.copy()
    other["query"], other["units"] = name, [unit.copy() for unit in unnamed["units"]]
    other["scores"], other["settings"] = unnamed["scores"].copy(), unnamed["settings"].copy()
    other["evidence"], other["mentions"], other["doubts"] = [], [], list(unnamed["doubts"])
    return other


def with_every_statement(predictor: Predictor, answers: Sequence[Answer], alpha: float) -> list[Answer]:
    """Each statement that agrees with its answer is read alone, and kept if it is enough."""
    parts = [
        [replace(a, every=units) for units in {m.mention.statement.units for m in a.mentions if m.answer == a.label}]
        if a.evidence
        else []
        for a in answers
    ]
    again = iter(
        predictor.answers([(Document(_alone(part)), [part.name]) for statements in parts for part in statements])
    )
    enough = [
        {u for part in statements if part.is_kept_by(next(again), alpha) for u in part.evidence} for statements in parts
    ]
    return [replace(answer, every=tuple(sorted(units))) for answer, units in zip(answers, enough, strict=True)]


def _alone(answer: Answer) -> str:
    return " ".join(answer.report.text[slice(*answer.report.units[index])] for index in answer.evidence)


def _without(predictor: Predictor, answer: Answer) -> str:
    """The rest keeps its layout, since that says which heading a sentence is under. With no mention, it is as empty."""
    if not isinstance(answer, Valued) and predictor.reader.finds_only_in(answer.report, answer.name, answer.evidence):
        return ""
    text = answer.report.text
    for index in reversed(answer.evidence):
        start, end = answer.report.units[index]
        text = text[:start] + text[end:]
    return text


def _prediction(
    answer: Answer, alone: Answer, without: Answer, nothing: Answer, alpha: float, units: list[Unit], of_text: list[str]
) -> Prediction:
    label, text, score = answer.label, answer.report.text, answer.probability(answer.label)
    passes = partial(answer.is_kept_by, alpha=alpha)
    verified = bool(answer.evidence) and passes(alone)
    doubts = _doubts(answer) if answer.mentions else []
    doubts += [Doubt.UNVERIFIED.said(), *of_text] if answer.evidence and not verified else of_text
    if raw := left_raw(text, _alone(answer), (text[slice(*weighed.mention.span)] for weighed in answer.mentions)):
        doubts.append(Doubt.MARKUP.said(raw))
    prediction: Prediction = {
        "label": label,
        "score": score,
        "entity": None,
        "query": answer.name,
        "units": units,
        "evidence": [units[index].copy() for index in answer.evidence],
        "verified": verified,
        "necessary": not passes(without),
        "hollow": passes(nothing),
        "words": None,
        "scores": {
            "evidence_only": alone.probability(label),
            "without_evidence": without.probability(label),
            "empty": nothing.probability(label),
        },
        "settings": {
            "method": "mentions",
            "select": "all" if answer.every else "minimal",
            "alpha": alpha,
            "removal": "delete",
            "windows": 1,
            "search_complete": True,
        },
        "mentions": [
            MentionFound(
                text=text[start:end], start=start, end=end, label=weighed.label, score=weighed.score, by=weighed.by
            )
            for weighed in answer.mentions
            for start, end in [weighed.mention.span]
        ],
        "doubts": doubts,
    }
    if isinstance(answer, Valued):
        prediction["value"] = answer.value
    if answer.given:
        prediction["settings"]["select"], prediction["unplaced"] = "given", list(answer.given.unplaced)
        doubts += [Doubt.UNPLACED.said(quote) for quote in answer.given.unplaced]
        doubts += [Doubt.NONE_GIVEN.said()] * (
            label != "not mentioned" and not (answer.evidence or prediction["unplaced"])
        )
    return prediction


def _plain_units(report: Report) -> list[Unit]:
    return [
        {"index": at, "text": report.text[start:end], "start": start, "end": end, "attribution": 0.0, "rank": at + 1}
        for at, (start, end) in enumerate(report.units)
    ]


def _units(answer: Answer, plain: list[Unit]) -> list[Unit]:
    """A unit's attribution is the score of its best mention with the answer. The evidence holds the first ranks."""
    units, evidence = [unit.copy() for unit in plain], answer.evidence
    if evidence:
        for weighed in answer.mentions:
            for index in weighed.mention.statement.units if weighed.answer == answer.label else ():
                units[index]["attribution"] = max(units[index]["attribution"], weighed.score)
        best = max(unit["attribution"] for unit in units)  # nearly equal units stay in reading order
        order = sorted(units, key=lambda unit: (unit["index"] not in evidence, (best - unit["attribution"]) // NEARLY))
        for rank, unit in enumerate(order, 1):
            unit["rank"] = rank
    return units


def _doubts(answer: Answer) -> list[str]:
    """Those of the deciding mention, and of any other that could overturn it."""
    doubts = [*answer.deciding.doubts.items()] if answer.deciding else []
    denied = any(other.answer == "absent" and other.mention.footing is Footing.TERM for other in answer.standing)
    # "The tumour invades the fat" casts no doubt on "No vascular invasion".
    # A troponin that was normal may have risen, though.
    once = answer.deciding and answer.deciding.mention.ruling == Ruling("absent", caveat="normal")
    kept = _OVERTURNING if denied and not once else (*_OVERTURNING, Doubt.INCOMPLETE)
    for other in answer.standing if answer.label in ANSWERS[2:] else ():
        doubts += [pair for pair in other.doubts.items() if answer.label == "not mentioned" or pair[0] in kept]
    if answer.label == "present" and denied:
        doubts.append((Doubt.BOTH, ""))
    if answer.label == "present" and answer.deciding and _is_hedged_by_name(answer.deciding, answer.standing):
        doubts.append((Doubt.HEDGED, ""))
    if answer.amended:
        doubts.append((Doubt.AMENDED, ""))
    first_words = dict(reversed(doubts))
    return [doubt.said(first_words[doubt]) for doubt in dict(doubts)]


def _is_hedged_by_name(deciding: Weighed, others: Sequence[Weighed]) -> bool:
    """As in "The liver is echogenic, possibly fatty liver", where only its description is stated outright."""
    hedged = any(other.answer == "uncertain" and other.mention.footing is Footing.TERM for other in others)
    return hedged and deciding.mention.footing is Footing.KIND

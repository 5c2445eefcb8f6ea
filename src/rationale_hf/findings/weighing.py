"""Weigh a reader's opinion of one mention against the rules', and say what is doubtful about the outcome.

The score is a logistic regression's probability that the answer is right. `weights.json` has its coefficients.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
from scipy.special import expit, logit

from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention
from rationale_hf.findings.readers.base import Opinion, Vote
from rationale_hf.results.doubts import Doubt

_FLOOR = 0.005  # for each answer, so that none is ever certain
_SURE = 0.8  # of a model's answer
_LIKELY = 0.5  # of its word that other wording names the finding
_SUREST_VOTE = 1e-3  # a vote's log-odds are cut off here, since models differ most in how far they go
_CAVEATS = {
    "borderline": Doubt.BORDERLINE,
    "alternatives": Doubt.ALTERNATIVES,
    "understood": Doubt.BOTH,
    "answer": Doubt.STRANGE,
    "guarded": Doubt.GUARDED,
    "dated": Doubt.HISTORY,
    "whose": Doubt.WHOSE,
}
_FOOTINGS = {
    Footing.GUESS: Doubt.INFERRED,
    Footing.SCATTERED: Doubt.TAKEN,
    Footing.NUMBER: Doubt.TAKEN,
    Footing.SLIP: Doubt.MISSPELT,
    Footing.SECONDED: Doubt.TAKEN,
    Footing.MODEL: Doubt.TAKEN,
    Footing.PART: Doubt.INCOMPLETE,
    Footing.SIGN: Doubt.PASSED_OVER,
    Footing.NEAR: Doubt.PASSED_OVER,
}


@dataclass(frozen=True)
class Weighed:
    mention: Mention
    label: str
    chances: Vote  # over ANSWERS
    by: str
    doubts: Mapping[Doubt, str] = field(default_factory=dict)  # each with the words that it quotes

    @property
    def answer(self) -> str:
        return self.label if self.label in ANSWERS else "not mentioned"

    @property
    def score(self) -> float:
        return self.chances[ANSWERS.index(self.answer)]


@lru_cache(2**10)
def chances(*shares: tuple[str, float]) -> Vote:
    """Shares that add up to 1, as probabilities over ANSWERS."""
    totals = (float(sum(share for label, share in shares if label == answer)) for answer in ANSWERS)
    return tuple(total * (1 - len(ANSWERS) * _FLOOR) + _FLOOR for total in totals)


def reading(mention: Mention) -> str:
    """What the rules make of it, which is the answer unless a model overturns it."""
    return mention.ruling.label if mention.footing.counts or mention.ruling.label not in ANSWERS else "not mentioned"


def features(opinion: Opinion) -> dict[str, float]:
    """What the regression sees. A vote's log-odds mean one thing where the rules affirm, and another elsewhere."""
    mention, ruling = opinion.mention, opinion.mention.ruling
    kind = f"{ruling.label}{'' if ruling.firm else ', unsure'}" if mention.footing.counts else mention.footing.value
    found = {kind: 1.0}
    if mention.footing.counts and ruling.label in ANSWERS[:2]:
        # That no wording matched counts against a model's find only if the lexicon knows the finding.
        new = mention.footing is Footing.MODEL and not opinion.known
        found[f"found as {mention.footing.value}{', for a new name' * new}"] = 1.0
    if ruling.caveat in _CAVEATS:
        found["with reserve"] = 1.0
    if opinion.vote:
        side = "affirmed" if reading(mention) == "present" else "hedged" if reading(mention) == "uncertain" else "other"
        found[f"{opinion.reader}, {side}"] = 1.0
        present, _, absent, _ = logit(np.clip(opinion.vote, _SUREST_VOTE, 1 - _SUREST_VOTE)).tolist()
        found |= {f"{opinion.reader} says present, {side}": present, f"{opinion.reader} says absent, {side}": absent}
        if (kind, opinion.standing) == ("present, unsure", "clause") and opinion.vote[2] >= _SURE:
            found["denied, with no cue"] = 1.0
    return found


def weigh(opinion: Opinion) -> Weighed:
    if opinion.standing == "answer" and opinion.vote:
        return _decided(opinion, opinion.vote)
    mention, label = opinion.mention, reading(opinion.mention)
    right = float(expit(sum(weights().get(name, 0.0) * value for name, value in features(opinion).items())))
    says = ANSWERS[int(np.argmax(opinion.vote))] if opinion.vote else None
    uncued = (label, mention.ruling.firm) == ("present", False)
    if uncued and (says, opinion.standing) == ("absent", "clause") and right < 0.5:
        return Weighed(mention, "absent", chances(("absent", 1 - right), (label, right)), "model", {Doubt.DISAGREE: ""})
    answer = label if label in ANSWERS else "not mentioned"
    other = "present" if answer != "present" else "absent" if says == "absent" else "not mentioned"
    by = "model" if opinion.vote and (uncued or mention.footing.needs_model) else "rule"
    return Weighed(mention, label, chances((answer, right), (other, 1 - right)), by, _doubts(opinion, label, says))


def _doubts(opinion: Opinion, label: str, says: str | None) -> dict[Doubt, str]:
    mention, ruling = opinion.mention, opinion.mention.ruling
    if mention.doubts is not None:
        added = {_FOOTINGS[mention.footing]: opinion.words} if mention.footing is not Footing.NUMBER else {}
        return dict(mention.doubts) | added | ({Doubt.DISAGREE: ""} if {label, says} == {"present", "absent"} else {})
    if ruling.label not in ANSWERS:
        disputed = {Doubt.DISAGREE: ""} if says == "present" else {}
        return _set_aside(mention) | disputed if mention.footing.counts else {}
    if mention.footing is Footing.NEAR:
        return {Doubt.PASSED_OVER: opinion.words} if opinion.vote and opinion.vote[0] >= _LIKELY else {}
    reasons = {
        _FOOTINGS.get(mention.footing): ruling.label != "absent" or mention.footing is Footing.SLIP,
        Doubt.DISAGREE: mention.footing.counts
        and ({label, says} == {"present", "absent"} or (label, says) == ("not mentioned", "present")),
        Doubt.HEDGED: label == "uncertain",
        Doubt.UNCONFIRMED: (label, says) == ("present", "uncertain"),
        Doubt.SILENT_ORGAN: ruling.label == "not mentioned" and says != "present",
        _CAVEATS.get(ruling.caveat or ""): label == "present",
        Doubt.GUESSED_REACH: (label, ruling.firm, says) == ("absent", False, None) or ruling.caveat == "indirect",
    }
    return {doubt: opinion.words for doubt, holds in reasons.items() if doubt and holds}


def _set_aside(mention: Mention) -> dict[Doubt, str]:
    ruling, statement = mention.ruling, mention.statement
    reasons = {
        Doubt.HISTORY: ruling.label == "past" or ruling.caveat == "known",
        Doubt.WHOSE: ruling.caveat == "whose",
        Doubt.BLANK: ruling.caveat == "blank",
        Doubt.QUESTION: ruling.label == "asked" and not statement.ruling and ruling.caveat != "blank",
        Doubt.UNDER_HEADING: ruling.label != "past" and statement.distant,
    }
    return {doubt: statement.heading for doubt, holds in reasons.items() if holds}


def _decided(opinion: Opinion, vote: Vote) -> Weighed:
    """A taught model has seen the rules' reading, and its own probabilities stand."""
    mention, shares = opinion.mention, chances(*zip(ANSWERS, vote, strict=True))
    label, counts = ANSWERS[int(np.argmax(shares))], mention.footing.counts
    if label == "not mentioned" and mention.ruling.label not in ANSWERS and counts:
        return Weighed(mention, mention.ruling.label, shares, "rule", _set_aside(mention))
    reasons = {
        _FOOTINGS.get(mention.footing): counts and label in ANSWERS[:2],
        Doubt.DISAGREE: counts and label != mention.ruling.label,
        Doubt.TAKEN: not counts and label != "not mentioned",
        Doubt.HEDGED: label == "uncertain",
        _CAVEATS.get(mention.ruling.caveat or ""): label == "present",
        Doubt.UNSURE: max(shares) < _SURE,
    }
    return Weighed(mention, label, shares, "model", {d: opinion.words for d, holds in reasons.items() if d and holds})


@cache
def weights() -> dict[str, float]:
    return json.loads(files("rationale_hf.findings").joinpath("weights.json").read_text(encoding="utf-8"))

"""Weigh the rules' reading of one mention against the model's, and say what is doubtful about the outcome."""

from dataclasses import dataclass, replace

import numpy as np

from rationale_hf.clinical.mentions import ANSWERS, Likeness, Mention
from rationale_hf.findings.readers.base import Opinion, Vote
from rationale_hf.results.doubts import Doubt

# The rules' share of the vote. From one half up, the model can lower a score and not change the answer.
_CUE = 0.7
_LOOSE_CUE = 0.6
_NO_CUE = 0.4
_SILENT_ORGAN = 0.45
_FLOOR = 0.005  # for each answer, so that none is ever certain
_SET_ASIDE = 0.1  # for `present`, where a mention is a question, history or another person's
# The entailment that wording with no term needs: to count, to count if it calls an organ enlarged, and to be a doubt.
_SURE, _SURE_OF_ORGAN, _LIKELY = 0.9, 0.6, 0.8
_SURE_TAUGHT = 0.8
_CAVEATS = {"borderline": Doubt.BORDERLINE, "alternatives": Doubt.ALTERNATIVES}


@dataclass(frozen=True)
class Weighed:
    mention: Mention
    label: str
    chances: np.ndarray  # over ANSWERS
    by: str
    doubts: tuple[str, ...] = ()

    @property
    def answer(self) -> str:
        return self.label if self.label in ANSWERS else "not mentioned"

    @property
    def score(self) -> float:
        return float(self.chances[ANSWERS.index(self.answer)])


def chances(*shares: tuple[str, float]) -> np.ndarray:
    """Shares that add up to 1, as probabilities over ANSWERS."""
    total = np.array([sum(share for label, share in shares if label == answer) for answer in ANSWERS])
    return total * (1 - len(ANSWERS) * _FLOOR) + _FLOOR


def weigh(opinion: Opinion) -> Weighed:
    mention, words, vote = opinion.mention, opinion.words, opinion.vote
    if vote and opinion.reader == "taught":
        return _taught(mention, words, vote)
    if vote is None:
        return set_aside(mention)
    return _named(mention, vote) if mention.likeness is None else _unnamed(mention, mention.likeness, words, vote)


def _taught(mention: Mention, words: str, vote: Vote) -> Weighed:
    shares, ruling = chances(*zip(ANSWERS, vote, strict=True)), mention.ruling
    label = ANSWERS[int(shares.argmax())]
    if label == "not mentioned" and ruling.label not in ANSWERS and mention.likeness is None:
        return replace(set_aside(mention), chances=shares)
    expected = ruling.label if mention.likeness is None else "not mentioned"
    reasons = {
        Doubt.DISAGREE.said(): label != expected and mention.likeness is None,
        f"no term matched, and “{words}” was taken to mean it": label != expected and mention.likeness is not None,
        Doubt.HEDGED.said(): label == "uncertain",
        _CAVEATS[ruling.caveat or "borderline"].said(): bool(ruling.caveat) and label == "present",
        "the model is unsure": shares.max() < _SURE_TAUGHT,
    }
    return Weighed(mention, label, shares, "model", tuple(reason for reason, holds in reasons.items() if holds))


def set_aside(mention: Mention) -> Weighed:
    label, statement = mention.ruling.label, mention.statement
    doubts = ["it is named as history, and may still apply"] if label == "past" else []
    if label == "asked" and not statement.ruling:
        doubts = ["it is named only as a question or a condition"]
    elif label == "asked" and statement.distant:
        doubts = [f"it is named under “{statement.heading}”, which was not read as findings"]
    return Weighed(
        mention, label, chances(("not mentioned", 1 - _SET_ASIDE), ("present", _SET_ASIDE)), "rule", (*doubts,)
    )


def _named(mention: Mention, vote: Vote) -> Weighed:
    ruling, (entails, neutral, contradicts, _) = mention.ruling, vote
    silent = ruling.label == "not mentioned"
    cued = ruling.firm or ruling.label in ("absent", "uncertain")
    weight = _CUE if ruling.firm else _LOOSE_CUE if cued else _SILENT_ORGAN if silent else _NO_CUE
    # The model takes "the heart is stable" to deny an enlarged heart. Its `neutral` half agrees with any reading.
    model = [("present", entails), (ruling.label if silent else "absent", contradicts)]
    model += [(ruling.label, neutral / 2), ("uncertain", neutral / 2)]
    shares = chances((ruling.label, weight), *((label, (1 - weight) * share) for label, share in model))
    label, says = ANSWERS[int(shares.argmax())], ("present", "neutral", "absent")[int(np.argmax(vote))]
    reasons = {
        Doubt.DISAGREE.said(): {ruling.label, says} == {"present", "absent"} or (silent and says == "present"),
        Doubt.HEDGED.said(): label == "uncertain",
        "the model does not confirm it": (label, says) == ("present", "neutral"),
        "an organ is described, but not as normal or abnormal": label == "not mentioned" and says != "present",
        _CAVEATS[ruling.caveat or "borderline"].said(): bool(ruling.caveat) and label == "present",
    }
    return Weighed(
        mention, label, shares, "rule" if cued else "model", tuple(r for r, holds in reasons.items() if holds)
    )


def _unnamed(mention: Mention, likeness: Likeness, words: str, vote: Vote) -> Weighed:
    """The model was asked only whether the words name the finding. The rules say what the sentence makes of them."""
    entails, label = max(vote[0], _SURE * likeness.shortened), mention.ruling.label
    sure = (
        likeness.shortened or (likeness.close and entails >= _SURE) or (likeness.enlarged and entails >= _SURE_OF_ORGAN)
    )
    # Where a user has listed terms, other wording is more often another thing, so it is only ever a doubt.
    if likeness.bare and sure:
        share = 0.5 + entails / 4
        doubt = f"no term matched, and “{words}” was taken to mean it"
        return Weighed(mention, label, chances((label, share), ("not mentioned", 1 - share)), "model", (doubt,))
    doubts = (f"no term matched, but “{words}” may mean it",) if entails >= _LIKELY and label != "absent" else ()
    return Weighed(
        mention, "not mentioned", chances((label, entails / 4), ("not mentioned", 1 - entails / 4)), "model", doubts
    )

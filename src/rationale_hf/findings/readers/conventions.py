"""What one training learned from a review: where the reviewers read a mention otherwise than the reader did.

Everything here is worked out from the mention's own statement, so the evidence alone gives the same answer.
Saved models hold weights for these features and digests of these sentences, so their forms must never change.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import regex
from scipy.special import softmax

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.clinical.spelling import singular

BESIDE = "beside "  # opens the trait of a word that stands near the mention
HEAD_START = 2.0  # the log-odds of the reader's own answer against each other one, before anything is learned

_SURE = 0.5  # from this probability, another answer replaces the reader's
_REMEMBERED = 0.95  # the probability of the answer that a reviewer gave to this very sentence
_BEFORE, _AFTER = 4, 2  # words
_WORD = regex.compile(r"\p{L}+")


@dataclass(frozen=True)
class Reading:
    """A mention as a reader read it."""

    name: str  # the finding's, without case
    rank: int  # of its answer, in ANSWERS
    features: Mapping[str, float]
    sentence: str  # a digest
    length: int  # the sentence's, in words


@dataclass(frozen=True)
class Conventions:
    """With nothing in it, it changes no answer."""

    findings: Sequence[str] = ()  # those to which the weights apply
    weights: Mapping[str, Sequence[float]] = field(default_factory=dict)  # each feature's log-odds for ANSWERS
    sentences: Mapping[str, str] = field(default_factory=dict)  # the answers for sentences that recur word for word
    leads: Mapping[str, Sequence[str]] = field(default_factory=dict)  # wording that reviewers marked

    def vote(self, reading: Reading) -> np.ndarray | None:
        """Probabilities for ANSWERS, or None where the reader's answer stands."""
        if answer := self.sentences.get(reading.sentence):
            shares = np.where(np.equal(ANSWERS, answer), _REMEMBERED, (1 - _REMEMBERED) / (len(ANSWERS) - 1))
        elif reading.name in self.findings:
            known = [feature for feature in reading.features if feature in self.weights]
            odds = np.array([reading.features[f] for f in known]) @ np.array([self.weights[f] for f in known])
            shares = softmax(odds + HEAD_START * np.eye(len(ANSWERS))[reading.rank])
        else:
            return None
        return shares if shares.argmax() != reading.rank and shares.max() >= _SURE else None

    def rank(self, reading: Reading) -> int:
        vote = self.vote(reading)
        return reading.rank if vote is None else int(vote.argmax())


def rank_of(label: str) -> int:
    return ANSWERS.index(label if label in ANSWERS else "not mentioned")


def is_named(mention: Mention) -> bool:
    """Whether the terms or the lexicon say that its words are the finding."""
    return mention.footing.counts and not mention.footing.needs_model


def reading_of(report: Report, name: str, mention: Mention, label: str, cues: Cues) -> Reading:
    """What is learned of a term holds for any finding too. What is learned of other words holds for them alone."""
    name, ruling, (start, end) = name.casefold(), mention.ruling, mention.statement.span
    sentence, words = report.words((start, end)), _words(mention.subject or report.words(mention.span))
    marks = [mark for mark in cues.marks(sentence) if mark.table != "scope"]
    near = _words(report.text[start : mention.span[0]])[-_BEFORE:] + _words(report.text[mention.span[1] : end])[:_AFTER]
    traits = {
        "any": 1.0,
        f"ruled {'firmly' if ruling.firm else 'unsurely'}, {ruling.caveat}{', of an organ' * ruling.site}": 1.0,
        f"cued {', '.join(sorted({mark.kind for mark in marks if mark.table == ruling.label}))}": 1.0,
        **{f"cue {sentence[mark.start : mark.end].lower()}": 0.7 for mark in marks},
        **{BESIDE + word: 0.5 for word in near},
        **{f"word {word}": 1.0 for word in words},
    }
    if is_named(mention):
        traits[f"found as {mention.footing.value}"] = 1.0
        scopes = [label, f"{label} {name}"]
    else:
        scopes = [f"{label} {name} as {' '.join(words)}, ruled {ruling.label}"]
    features = {f"{trait} | {scope}": value for scope in scopes for trait, value in traits.items()}
    digest = hashlib.sha256(ascii((name, label, words, sentence.casefold())).encode()).hexdigest()
    return Reading(name, rank_of(label), features, digest[:16], len(_WORD.findall(sentence)))


def _words(text: str) -> list[str]:
    return [singular(word) for word in _WORD.findall(text)]

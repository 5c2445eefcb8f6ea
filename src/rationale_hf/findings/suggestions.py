"""Suggest terms from the wording that came close to a finding in a user's own reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from rationale_hf.findings.cues import cues_with
from rationale_hf.findings.terms import Findings, terms_of
from rationale_hf.results import Prediction
from rationale_hf.shortlist.encoders import similarities

_LONGEST = 3  # words
_KEPT_PHRASES = 200  # for each finding
_SHOWN = 5
_LIKELY = 0.87  # a mention's score for `not mentioned` falls below this where the model leans towards the finding


class Suggestions:
    def __init__(self, findings: Findings) -> None:
        self._terms = terms_of(findings)
        self._phrases: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, predictions: Iterable[Prediction]) -> None:
        """One report's."""
        for prediction in predictions:
            name = str(prediction["query"])
            likely = (m for m in prediction["mentions"] if m["label"] != "not mentioned" or m["score"] < _LIKELY)
            counts = self._phrases[name]
            counts.update({m["text"].lower() for m in likely if not self._terms[name].occurs(m["text"])})
            if len(counts) > 2 * _KEPT_PHRASES:
                self._phrases[name] = Counter(dict(counts.most_common(_KEPT_PHRASES)))

    def terms(self) -> dict[str, list[tuple[str, int]]]:
        """For each finding that has any, the commonest terms with how often each was met."""
        found = {}
        for name, phrases in self._phrases.items():
            counts: Counter[str] = Counter()
            for phrase, count in phrases.items():
                counts[_core(phrase, name)] += count
            if counts:
                found[name] = counts.most_common(_SHOWN)
        return found


def _core(phrase: str, name: str) -> str:
    """The few words of the phrase that are closest to the name, with no verb, degree or article at either end."""
    empty = cues_with().pattern("{opener}", "{weak_opener}", "{auxiliary}", "{seen}", "of", "in", "at", "on", "to")
    words = regex.findall(r"\w[\w'-]*", phrase)
    runs = [words[a:b] for a in range(len(words)) for b in range(a + 1, min(a + _LONGEST, len(words)) + 1)]
    abnormal = cues_with().lists["state", "abnormal"]
    terms = [
        " ".join(r) for r in runs if not any(empty.fullmatch(w) and not abnormal.fullmatch(w) for w in (r[0], r[-1]))
    ]
    return terms[int(similarities(terms, [name.lower()])[:, 0].argmax())] if terms else phrase

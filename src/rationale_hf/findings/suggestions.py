"""Suggest terms from the wording that came close to a finding in a user's own reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from rationale_hf.clinical.cues import cues_with
from rationale_hf.clinical.terms import Findings, american, terms_of
from rationale_hf.findings.nearby import NEAR
from rationale_hf.probe.encoders import similarities
from rationale_hf.results import Prediction

_LONGEST = 3  # words
_KEPT_PHRASES = 200  # for each finding
_SHOWN = 5
_LIKELY = 0.79  # a mention's score for `not mentioned` falls below this where the model leans towards the finding


class Suggestions:
    def __init__(self, findings: Findings) -> None:
        self._terms = terms_of(findings)
        self._phrases: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)

    def add(self, predictions: Iterable[Prediction]) -> None:
        """One report's."""
        for prediction in predictions:
            name = str(prediction["query"])
            likely = (m for m in prediction["mentions"] if m["label"] != "not mentioned" or m["score"] < _LIKELY)
            counts = self._phrases[name]
            unlisted = (m for m in likely if not self._terms[name].occurs(m["text"]))
            counts.update({(m["text"].lower(), m["label"] != "not mentioned") for m in unlisted})
            if len(counts) > 2 * _KEPT_PHRASES:
                self._phrases[name] = Counter(dict(counts.most_common(_KEPT_PHRASES)))

    def terms(self) -> dict[str, list[tuple[str, int]]]:
        """For each finding that has any, the commonest terms with how often each was met."""
        suggested = {}
        for name, phrases in self._phrases.items():
            counts: Counter[str] = Counter()
            for (phrase, taken), count in phrases.items():  # wording that gave an answer is always worth a look
                if term := _core(phrase, name, 0 if taken else NEAR):
                    counts[term] += count
            if counts:
                suggested[name] = counts.most_common(_SHOWN)
        return suggested


def _core(phrase: str, name: str, least: float) -> str | None:
    """The few words of the phrase that are closest to the name, if any are close and say more than an organ."""
    cues = cues_with()
    empty = cues.pattern(
        "{opener}", "{weak_opener}(?<!{enlarged})", "{auxiliary}", "{seen}", "of", "in", "at", "on", "to"
    )
    words = regex.findall(r"\w[\w'-]*", phrase)
    runs = [words[a:b] for a in range(len(words)) for b in range(a + 1, min(a + _LONGEST, len(words)) + 1)]
    runs = [run for run in runs if not (empty.fullmatch(run[0]) or empty.fullmatch(run[-1]))]
    terms = [" ".join(run) for run in runs if not all(map(cues.lists["scope", "sites"].fullmatch, run))]
    cosines = similarities(list(map(american, terms)), [american(name)])[:, 0]
    return terms[int(cosines.argmax())] if terms and cosines.max() >= least else None

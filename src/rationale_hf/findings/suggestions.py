"""What a run has to say of its findings' wording: which names were not understood, and what may mean them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

import torch

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.spelling import american
from rationale_hf.probe.encoders import similarities
from rationale_hf.results import Prediction
from rationale_hf.results.doubts import Doubt, kind_of, quoted
from rationale_hf.text.document import Document

_KEPT_TEXTS = 500  # in which wording is looked for, if a finding turns out to be in none
_KEPT_PHRASES = 2000
_LONGEST_PHRASE = 5  # words
_SHOWN = 5
_LIKELY = 0.35  # a cosine
_QUOTING = (Doubt.TAKEN.value, Doubt.PASSED_OVER.value, Doubt.INCOMPLETE.value)


class Suggestions:
    def __init__(self, finder: Finder, by_meaning: bool, device: torch.device) -> None:
        """`by_meaning` allows a small model to compare wording, where otherwise only the spelling is compared."""
        self._finder, self._by_meaning, self._device = finder, by_meaning, device
        self._doubted: dict[str, Counter[str]] = defaultdict(Counter)
        self._texts: list[str] = []
        self.mentioned: Counter[str] = Counter()  # the reports with any answer but `not mentioned`
        self.history: Counter[str] = Counter()  # those that name it as history only

    def add(self, text: str, predictions: Iterable[Prediction]) -> None:
        if len(self._texts) < _KEPT_TEXTS:
            self._texts.append(text)
        for prediction in predictions:
            name, counts = str(prediction["query"]), self._doubted[str(prediction["query"])]
            self.mentioned[name] += prediction["label"] != "not mentioned"
            self.history[name] += Doubt.HISTORY.value in prediction["doubts"]
            counts.update(quoted(doubt).lower() for doubt in prediction["doubts"] if kind_of(doubt) in _QUOTING)
            if len(counts) > 2 * _KEPT_PHRASES:
                self._doubted[name] = Counter(dict(counts.most_common(_KEPT_PHRASES)))

    def wording(self, name: str) -> list[tuple[str, int]]:
        """With how often each was met. For a finding that was not understood or not found, the nearest phrases too."""
        sought, doubted = self._finder.sought[name], self._doubted[name]
        short = [pair for pair in doubted.most_common() if len(pair[0].split()) <= _LONGEST_PHRASE]
        nearest = self._nearest(name) if sought.meaning.unknown or not self.mentioned[name] else ()
        return list((dict(short[:_SHOWN]) | dict(nearest)).items())[:_SHOWN]

    def known_names(self, name: str) -> list[str]:
        """The lexicon's entries that are spelt most like the words that it does not know."""
        entries = [text.lower() for texts in self._finder.lexicon.vocabulary.synonyms.values() for text in texts]
        unknown = self._finder.sought[name].meaning.unknown
        return [entry for word in unknown for entry in get_close_matches(word.lower(), entries, 1, 0.85)]

    def _nearest(self, name: str) -> Iterator[tuple[str, int]]:
        sought, plain = self._finder.sought[name], american(name).replace("_", " ")

        def is_open(text: str) -> bool:
            """Where the lexicon knows both the name and the phrase, it has already kept them apart."""
            strange = any(not word.known for word in self._finder.lexicon.vocabulary.wording(text))
            return bool(strange or sought.meaning.unknown) and not sought.terms.occurs(text)

        counts = {text: count for text, count in self._phrases().most_common(_KEPT_PHRASES) if is_open(text)}
        phrases = list(counts)
        if self._by_meaning:
            cosines = dict(zip(phrases, similarities(phrases, [plain], self._device)[:, 0].tolist(), strict=True))
            near = sorted((text for text in phrases if cosines[text] >= _LIKELY), key=lambda text: -cosines[text])
        else:
            near = get_close_matches(plain, phrases, _SHOWN)
        return ((text, counts[text]) for text in near[:_SHOWN])

    def _phrases(self) -> Counter[str]:
        reports = (self._finder.report(Document(text)) for text in self._texts)
        spans = ((r, span) for r in reports for s in r.statements for span in self._finder.phrases(r, s))
        texts = (report.words(span).lower() for report, span in spans)
        return Counter(text for text in texts if len(text.split()) <= 2 * _LONGEST_PHRASE)

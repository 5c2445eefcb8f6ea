"""Phrases that hold no term of a finding, but are close to its name in meaning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import regex

from rationale_hf.clinical.mentions import Finder, Likeness, Mention, Report, own_words
from rationale_hf.clinical.terms import Terms, american
from rationale_hf.probe.encoders import similarities

NEAR = 0.45  # the cosine from which a phrase is read
CLOSE = 0.55

_WORD = regex.compile(r"\p{L}{4,}")


class Nearby:
    def __init__(self, finder: Finder, terms: Mapping[str, Terms]) -> None:
        self._finder, self._terms, cues = finder, terms, finder.grammar.cues
        self._lists, self._enlarged = cues.lists, cues.pattern("{enlarged}")
        self._modifier = cues.pattern(
            "{opener}", "{weak_opener}", "{auxiliary}", "{adverb}", "{seen}", "definite", "sided"
        )
        self._last_words = {name: Terms(name, name.split()[-1:]) for name in terms if " " in name}

    def prepare(self, reports: Sequence[Report]) -> None:
        """Embed the phrases of many reports at once, so that they share batches."""
        self._cosines(list({text for report in reports for *_, text in self._phrases(report)}), list(self._terms))

    def mentions(self, report: Report, named: Mapping[str, Sequence[Mention]]) -> Iterator[tuple[str, Mention]]:
        """`named` has each finding's mentions by term; their statements are passed over."""
        phrases, names = list(self._phrases(report)), list(named)
        cosines = self._cosines([text for *_, text in phrases], names)
        for row, column in np.argwhere(cosines >= NEAR).tolist():
            name, (index, start, end, text), cosine = names[column], phrases[row], float(cosines[row, column])
            statement = report.statements[index]
            if any(mention.statement is statement for mention in named[name]) or self._is_another_thing(name, text):
                continue
            mention = self._finder.mention(report.text, statement, (start, end))
            if mention.ruling.label in ("present", "uncertain") or (
                mention.ruling.label == "absent" and cosine >= CLOSE
            ):
                shortened = name in self._last_words and self._last_words[name].is_all_of(self._modifier.sub(" ", text))
                likeness = Likeness(
                    cosine >= CLOSE, bool(self._enlarged.search(text)), shortened, self._terms[name].bare
                )
                yield name, replace(mention, likeness=likeness)

    def _is_another_thing(self, name: str, phrase: str) -> bool:
        terms, known = self._terms[name], self._lists["scope", "distinct"].finditer(phrase)
        other = any(not terms.has_word(match[0]) for match in known)
        return other or terms.occurs(phrase) or bool(self._lists["state", "normal"].search(phrase))

    def _phrases(self, report: Report) -> Iterator[tuple[int, int, int, str]]:
        """Each one's statement, span and words."""
        for index, statement in enumerate(report.statements):
            start, end = own_words(statement, report.units)
            for left, right in self._finder.phrases(report.text[start:end]):
                yield (
                    index,
                    start + left,
                    start + right,
                    " ".join(report.text[start + left : start + right].lower().split()),
                )

    def _cosines(self, phrases: Sequence[str], names: Sequence[str]) -> np.ndarray:
        """(phrases, names). A long phrase dilutes a synonym, so a name of one word is set against each word too."""
        phrases, names = list(map(american, phrases)), [american(name).replace("_", " ") for name in names]
        cosines = similarities(phrases, names)
        if single := [column for column, name in enumerate(names) if " " not in name]:
            organ = self._lists["scope", "sites"].fullmatch
            pairs = [(row, word) for row, text in enumerate(phrases) for word in _WORD.findall(text) if not organ(word)]
            by_word = np.zeros((len(phrases), len(single)))
            np.maximum.at(
                by_word, [row for row, _ in pairs], similarities([w for _, w in pairs], [names[c] for c in single])
            )
            cosines[:, single] = np.maximum(cosines[:, single], by_word * (by_word >= CLOSE))
        return cosines

"""Statements that did not match a finding, and are near it in meaning. A model may tell that they describe it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.spelling import american
from rationale_hf.clinical.statements import Statement
from rationale_hf.findings.stretches import Stretch, stretches
from rationale_hf.probe.encoders import similarities
from rationale_hf.text.units import Span, touches

_HINTS = (Footing.PART, Footing.SIGN)
_MOST = 2  # stretches for one finding in one report
_RELATED = 0.35  # the cosine from which a stretch is read
_LONGEST = 200  # characters
_SHARING = 0.1  # what it gains by having the finding's organ or noun
_WORDINGS, _INDIRECT = 24, 0.2  # how many of the lexicon's wordings are compared too, and what their cosines lose


class Related:
    def __init__(self, finder: Finder, device: torch.device) -> None:
        """A user who lists terms has said how the reports word the finding, so only bare names are searched for."""
        self._finder, self._device = finder, device
        self.names = [name for name, sought in finder.sought.items() if sought.bare and not sought.exact]

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        unanswered = [[name for name in self.names if name in named and _is_open(named[name])] for named in found]
        stated = [
            list(stretches(self._finder, r)) if names else [] for r, names in zip(reports, unanswered, strict=True)
        ]
        words = [
            [[american(r.words(span)) for span in s.spans] for s in of] for r, of in zip(reports, stated, strict=True)
        ]
        texts = list(dict.fromkeys(text for of_report in words for of_stretch in of_report for text in of_stretch))
        for name in dict.fromkeys(name for names in unanswered for name in names):
            cosines = dict(zip(texts, self._closeness(texts, name), strict=True))
            for index in (index for index, names in enumerate(unanswered) if name in names):
                report, mentions = reports[index], found[index][name]
                loose = list(self._loose(report, name, stated[index], report.without(mentions)))
                scored = [
                    (s, [cosines[text] for text in of]) for s, of in zip(stated[index], words[index], strict=True)
                ]
                for mention in (*loose, *self._near(report, name, [*mentions, *loose], scored)[:_MOST]):
                    yield index, name, mention

    def _closeness(self, texts: list[str], name: str) -> list[float]:
        sought = self._finder.sought[name]
        others = [american(wording.text) for wording in sought.meaning.wordings[1:_WORDINGS]]
        cosines = similarities(texts, [american(sought.plain).replace("_", " "), *others], self._device)
        return np.max(cosines - np.array([0, *[_INDIRECT] * len(others)]), axis=1).tolist()

    def _loose(self, report: Report, name: str, stated: list[Stretch], unread: list[Statement]) -> Iterator[Mention]:
        """Every part of a wording is there, although the rules could not tie them to each other."""
        wordings = [wording for wording in self._finder.sought[name].meaning.wordings if len(wording.concepts) > 1]
        for stretch in stated:
            whole = next((w for w in wordings if w.concepts <= stretch.concepts), None)
            if whole and stretch.statement in unread:
                span = stretch.holding(whole.concepts)
                if span[1] - span[0] <= _LONGEST // 2:
                    yield from self._affirmed(report, name, stretch, span, Footing.SIGN)

    def _near(
        self, report: Report, name: str, mentions: list[Mention], scored: list[tuple[Stretch, list[float]]]
    ) -> list[Mention]:
        """The nearest first, and before them those that the lexicon points to."""
        parts = self._finder.sought[name].parts
        read = {m.statement.span for m in mentions if m.footing not in _HINTS}
        ranked = []
        for stretch, cosines in scored:
            (start, end), nearest = stretch.spans[0], stretch.spans[cosines.index(max(cosines))]
            span = (start, end) if end - start <= _LONGEST else nearest  # of a long list, only that phrase is read
            score = max(cosines) + _SHARING * bool(parts & stretch.concepts) + bool(hint_at(span, mentions))
            if score >= _RELATED and stretch.statement.span not in read:
                ranked.append((score, stretch, span))
        ranked.sort(key=lambda entry: -entry[0])
        return [m for _, stretch, span in ranked for m in self._affirmed(report, name, stretch, span, Footing.NEAR)]

    def _affirmed(self, report: Report, name: str, stretch: Stretch, span: Span, footing: Footing) -> Iterator[Mention]:
        mention = self._finder.mention(report, name, stretch.statement, span)
        if mention.ruling.label == "present" and not self._finder.is_another_thing(report, name, mention):
            yield replace(mention, footing=footing)


def hint_at(span: Span, mentions: Sequence[Mention]) -> Mention | None:
    """An affirmed part or sign of the finding among these words."""
    hints = (m for m in mentions if m.footing in _HINTS and m.ruling.label == "present")
    return next((hint for hint in hints if touches(hint.span, [span])), None)


def _is_open(mentions: list[Mention]) -> bool:
    """That one meniscus is normal leaves open what is said of the other."""
    rulings = (mention.ruling for mention in mentions if mention.footing.counts)
    return not any(ruling.label in ANSWERS[: 2 if ruling.site else 3] for ruling in rulings)

"""Phrases that are close in meaning to a name that the lexicon does not know. For a known name they add nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.spelling import american
from rationale_hf.probe.encoders import similarities

NEAR = 0.5  # the cosine from which a phrase is read
_CPU = torch.device("cpu")


class Nearby:
    def __init__(self, finder: Finder, device: torch.device = _CPU) -> None:
        self._finder, self._device = finder, device
        self.names = [name for name, sought in finder.sought.items() if sought.meaning.unknown and not sought.exact]

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        phrases = [
            (index, statement, span)
            for index, report in enumerate(reports)
            if any(name in found[index] for name in self.names)
            for statement in report.statements
            for span in self._finder.phrases(report, statement)
        ]
        texts = [american(reports[index].words(span)) for index, _, span in phrases]
        cosines = similarities(texts, [american(name).replace("_", " ") for name in self.names], self._device)
        for row, column in np.argwhere(cosines >= NEAR).tolist():
            name, (index, statement, span) = self.names[column], phrases[row]
            report, mentions = reports[index], found[index].get(name)
            if mentions is None or statement not in report.without(mentions):
                continue
            mention = self._finder.mention(report, name, statement, span)
            if mention.ruling.label in ANSWERS[:2] and not self._finder.is_another_thing(report, name, mention):
                yield index, name, replace(mention, footing=Footing.NEAR)

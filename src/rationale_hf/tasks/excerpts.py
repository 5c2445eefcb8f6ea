"""An entity's evidence is checked in a short excerpt. A long run of masks is dear, and unlike any text."""

from collections.abc import Iterator, Sequence
from itertools import product, starmap

import numpy as np
import regex

from rationale_hf.tasks.claim import Claim, Keep
from rationale_hf.tasks.entities import EntityClaim
from rationale_hf.text.rows import covering, overlaps
from rationale_hf.text.units import Span

_SHORT = 12  # words. Such a context is never cut
_EVEN, _LOPSIDED = (3, 6), (0, 1, 2, 3, 6, 12)  # words on a side of the entity
_WORD = regex.compile(r"\S+")


def is_long(claim: EntityClaim) -> bool:
    return len(_words(claim)) > _SHORT


def phrases(claim: EntityClaim) -> Iterator[EntityClaim | None]:
    """The claim within a few words on each side, and then within lopsided phrases from the shortest on."""
    words = _words(claim)
    own = covering(words, claim.entity)

    def around(before: int, after: int) -> range:
        return range(max(own.start - before, 0), min(own.stop + after, len(words)))

    lopsided = [sides for sides in product(_LOPSIDED, repeat=2) if 0 < sum(sides) < 2 * max(_LOPSIDED)]
    for chosen in dict.fromkeys([*map(around, _EVEN, _EVEN), *sorted(starmap(around, lopsided), key=len)]):
        if len(own) < len(chosen) < len(words):
            yield claim.within([(words[chosen[0]][0], words[chosen[-1]][1])])


def _words(claim: EntityClaim) -> list[Span]:
    spans = claim.mention.words.spans
    return [word.span() for word in _WORD.finditer(claim.document.text, spans[0][0], spans[-1][1])]


class ExcerptedClaim(EntityClaim):
    """Of the words that are not kept, those of its phrase are masked, and the others are left out."""

    def __init__(self, claim: EntityClaim, phrase: EntityClaim | None) -> None:
        super().__init__(claim.task, claim.document, claim.mention, claim.windows, claim.context)
        self._in_context, self._phrase = claim, phrase
        self._staying = overlaps(self.mention.words.spans, phrase.part if phrase and phrase.part else [self.entity])
        self.likely = _touched(self.units, phrase.units) if phrase else ()
        self.removal = "mask" if phrase else "delete"

    def shown(self, keep: Keep) -> tuple[Claim, Keep]:
        if self._phrase and set(keep) <= set(self.likely):
            excerpt: EntityClaim | None = self._phrase
        else:
            present = self._present(keep)
            excerpt = None if present.all() else self.within(_stretches(self.mention.words.spans, present))
        if excerpt is None:
            return self._in_context, keep
        return excerpt, _touched(excerpt.units, [self.units[unit] for unit in keep])

    def cost(self, keep: Keep) -> float:
        of_token = self.mention.words.of_token
        return self.size - int((~self._present(keep)[of_token]).sum())

    def blocks(self, units: Sequence[int], size: int) -> list[Sequence[int]]:
        """Words that are left out go in runs, from each end inwards, so that what remains still reads as text."""
        if self.likely:
            return super().blocks(units, size)
        before = sorted(unit for unit in units if self.units[unit] < self.entity)
        return super().blocks([*sorted(set(units).difference(before), reverse=True), *before], size)

    def _present(self, keep: Keep) -> np.ndarray:
        """For each word, whether it is kept or masked."""
        return self._staying | overlaps(self.mention.words.spans, [self.units[unit] for unit in keep])


def _touched(units: Sequence[Span], spans: Sequence[Span]) -> Keep:
    return tuple(np.flatnonzero(overlaps(units, spans)).tolist())


def _stretches(words: Sequence[Span], present: np.ndarray) -> list[Span]:
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
    return [(words[first][0], words[end - 1][1]) for first, end in edges.tolist()]

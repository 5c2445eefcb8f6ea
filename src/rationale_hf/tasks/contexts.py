"""The parts of a text within which an entity may be explained, from the narrowest on."""

from collections.abc import Iterator, Sequence
from itertools import product, starmap

import numpy as np
import regex

from rationale_hf.text.rows import owners
from rationale_hf.text.units import Span

Part = tuple[Span, ...]  # stretches of the text, in order

_SHORT, _LONG = 12, 30  # words in a sentence. A short one is never cut
_EVEN, _LOPSIDED = (3, 6), (0, 1, 3, 6, 12)  # words on a side of the entity
_NEIGHBOURS = ((1, 0), (0, 1), (1, 1))  # sentences before and after
_WORD = regex.compile(r"\S+")


def covering(spans: Sequence[Span], inner: Span) -> range:
    """The indices of the sentences or words that `inner` runs over."""
    first, last = owners(np.array([[inner[0]], [inner[1] - 1]]), spans).tolist()
    return range(first, last + 1)


def within_sentence(text: str, sentence: Span, entity: Span) -> Iterator[Part]:
    """The words on both sides of the entity, its sentence, and then lopsided phrases from the shortest on.

    A long sentence comes last, because all of its phrases cost less than one search among its words.
    """
    words = [word.span() for word in _WORD.finditer(text, *sentence)] or [sentence]
    own, whole = covering(words, entity), range(len(words))

    def around(before: int, after: int) -> range:
        return range(max(own.start - before, 0), min(own.stop + after, len(words)))

    even = [around(reach, reach) for reach in _EVEN]
    lopsided = sorted(starmap(around, product(_LOPSIDED, repeat=2)), key=len)
    choices = [*even, *lopsided, whole] if len(words) > _LONG else [*even, whole, *lopsided]
    for chosen in dict.fromkeys(choices if len(words) > _SHORT else [whole]):
        yield (sentence if chosen == whole else (words[chosen[0]][0], words[chosen[-1]][1]),)


def widenings(text: str, sentences: Sequence[Span], entity: Span, window: Span) -> Iterator[Part]:
    """The entity's sentence with its neighbours, with another that holds the name, and then with ever more."""
    own = covering(sentences, entity)
    seen = covering(sentences, window)

    def around(before: int, after: int) -> set[int]:
        return set(range(max(own.start - before, seen.start), min(own.stop + after, seen.stop)))

    name = regex.compile(rf"(?<!\w){regex.escape(text[slice(*entity)])}(?!\w)")
    naming = [index for index in seen if index not in own and name.search(text, *sentences[index])]
    choices = [around(*reach) for reach in _NEIGHBOURS]
    choices += [{index, *own} for index in (*naming[:1], seen.start)]
    choices += [around(reach, reach) for reach in (2, 4)]
    for chosen in dict.fromkeys(map(frozenset, choices)):
        if len(own) < len(chosen) < len(seen):
            starts = [sentences[index][0] for index in sorted(chosen) if index - 1 not in chosen]
            ends = [sentences[index][1] for index in sorted(chosen) if index + 1 not in chosen]
            yield tuple(zip(starts, ends, strict=True))

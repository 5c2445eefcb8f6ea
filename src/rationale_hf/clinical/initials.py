"""How a writer may shorten a name that the lexicon has no abbreviation for."""

from collections.abc import Iterator
from itertools import combinations, product

import regex

from rationale_hf.clinical.spelling import is_english
from rationale_hf.clinical.vocabulary import FUNCTION_WORDS, Vocabulary

# The first part of "subclavian" and of "tubulointerstitial", after which the next has an initial of its own.
_PREFIX = regex.compile(r"(?:neo|sub|intra|extra|inter|supra|hyper|hypo|trans|retro|poly)(?=\p{L}{5})")
_SHORTEST_ROOT, _SHORTEST_REST = 4, 6
_LETTERS = range(3, 6)  # two are too often something else
_MOST_WORDS = 6


def shortened(name: str, vocabulary: Vocabulary) -> Iterator[str]:
    """The name with some of its words as initials: "RCN" for renal cortical necrosis, and "SCA stenosis"."""
    words = [word for word in regex.split(r"[\s_\p{Pd}]+", name) if word.lower() not in FUNCTION_WORDS]
    if len(words) > _MOST_WORDS or not all(word.isalpha() and len(word) > 2 and word[1:].islower() for word in words):
        return
    for first, last in combinations(range(len(words) + 1), 2):
        run = words[first:last]
        if len(run) > 1 and (len(run) == len(words) or _is_a_place(" ".join(run), vocabulary)):
            for letters in product(*(initials_of(word.lower(), vocabulary) for word in run)):
                if len(short := "".join(letters).upper()) in _LETTERS and _is_free(short, vocabulary):
                    yield " ".join([*words[:first], short, *words[last:]])


def _is_free(short: str, vocabulary: Vocabulary) -> bool:
    words = vocabulary.wording(short, correcting=False)
    return bool(words) and not words[0].known


def _is_a_place(words: str, vocabulary: Vocabulary) -> bool:
    return vocabulary.places.issuperset(vocabulary.exactly(words) or [""])


def initials_of(word: str, vocabulary: Vocabulary) -> list[str]:
    joints = (at for at in range(_SHORTEST_ROOT, len(word) - _SHORTEST_REST + 1) if word[at - 1] == "o")
    cuts = [at for at in joints if is_english(word[at:]) or vocabulary.exactly(word[at:])]
    cuts = [prefix.end()] if (prefix := _PREFIX.match(word)) else cuts[:1]
    return [word[0], *(word[0] + word[at] for at in cuts)]

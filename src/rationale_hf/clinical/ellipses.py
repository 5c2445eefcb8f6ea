"""A noun that two places share, of which only the second is denied: "mild canal but no foraminal stenosis"."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile

import regex

from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token
from rationale_hf.text.spacing import spaced

_DENIAL = spaced(r"(?<=\p{L})(?:(?:,| and|,? but) not?|(?:,? but)? without)(?: any| significant)? ", regex.I)
_DEGREE = regex.compile(r"mild|moderate|severe", regex.I)  # no organ is so
_GRADE = regex.compile(rf"{_DEGREE.pattern}|small|large|trace|minimal|marked|central|[\d.]+|[cm]m", regex.I)
_A_PREDICATE = spaced(r"(?<!there )\b(?:is|are|was|were)\b[^,;]*$", regex.I)
_MOST_DENIALS = 6  # so that an endless sentence costs no more than a long one


@lru_cache(2**8)
def completed(sentence: Sentence) -> list[tuple[int, int, Sentence]]:
    """Where each first place begins and the second ends, and the sentence with blanks for the denial and the second."""
    return list(_completed(sentence))


def _completed(sentence: Sentence) -> Iterator[tuple[int, int, Sentence]]:
    text, sides = sentence.text, sentence.lexicon.lists["sides"]
    for denial in islice(_DENIAL.finditer(text), _MOST_DENIALS):
        before, after = sentence.inside((0, denial.start())), sentence.inside((denial.end(), len(text)))
        if not (before and after and _awaits_its_noun(sentence, last := before[-1])):
            continue
        if _A_PREDICATE.search(text, 0, denial.start()):
            continue
        sided = last.word.concepts[0] in sides and last.role != "site"
        run = list(takewhile(lambda token: token.role in ("site", "qualifier"), after))
        second = [token for token in run if (token.word.concepts[0] in sides if sided else token.role == "site")]
        if second:
            end = second[-1].word.end
            blanked = text[: denial.start()] + " " * (end - denial.start()) + text[end:]
            yield last.word.start, end, sentence.reworded(blanked)


def _awaits_its_noun(sentence: Sentence, last: Token) -> bool:
    phrase = sentence.phrases[last.phrase]
    words = [token for token in phrase.naming if token.word.start <= last.word.start]
    if last.chunk or not all(token.role in ("site", "qualifier") or _GRADE.fullmatch(token.text) for token in words):
        return False
    if last.role == "site":
        return last.adjective or any(_DEGREE.fullmatch(token.text) for token in words)
    return last.word.concepts[0] in sentence.lexicon.lists["sides"] and len(words) > 1

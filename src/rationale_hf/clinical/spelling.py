"""One spelling for the forms of a word, and words that are a typing error apart."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

import regex

from rationale_hf.text.tidying import english_words

# Each applies once, in this order. Short words keep their endings, so that "coming" is no coma and "scared" no scar.
_ENDINGS = [
    (regex.compile(ending), folded)
    for ending, folded in [
        (r"'s?$", ""),
        (r"(?<=..)ies$", "y"),
        (r"(?<=...)(?:aces)$", "ax"),
        (r"(?<=...)(?:ices|ex)$", "ix"),
        (r"itides$", "itis"),
        (r"(?<=oma)ta$", ""),
        (r"(?<=...)(?:uses|i)$", "us"),
        (r"(?<=..[^sui])s$", ""),
        (r"(?<=...)(?:um|ae)$", "a"),
        (r"(?<=...)(?:osis|otic)$", "os"),
        (r"(?<=...s)is$", ""),
        (r"(?<=path|troph|megal|scop)ic$", "y"),
        (r"(?<=...)graphy?$", "gram"),
        (r"(?<=...ly)tic$", "s"),
        (r"(?<=....)ic$", "ia"),
        (r"(?<=oma)tous$", ""),
        (r"(?<=if)(?:ication|ied)$", "y"),
        (r"(?<=...)is(?=(?:e|ed|ing|ation)$)", "iz"),
        (r"(?<=\p{L}{5})(?:ed|ing|ement|(?<=t)ion|e)$|(?<=ch|sh|x|ss)e$", ""),
    ]
]
ARABIC = {"I": "1", "II": "2", "III": "3", "IV": "4", "V": "5"}
_UNSEEN = regex.compile(r"[\p{Cf}\p{M}]")
_DERIVING = regex.compile(r"(?<=\p{L}{6})(?:at|ar|us|e?al|i?a|(?<=[ae]n)(?:t|cy?)|(?<=[st])(?:iv(?:ity)?|ion))$")
_QUALITY = regex.compile(r"(?<=\p{L}{3}(?:[lr]|ic))ity$")
_BASES = (
    (r"(.{5,})(?:al|ness|(?<=al)ly)", r"\1|\1e"),
    (r"(.{4,})i(?:al|ness)", r"\1y"),
    (r"(.*lar|.*il(?=e))e?", r"\1ity"),
    (r"(.{3,}(?:[lr]|ic))ity", r"\1"),
    (r"(.{4})(?<![^aeiou][aeiou][^aeiou])(?:ed|ing)", r"\1"),  # "scared" is from "scare"
    (r"(.*scop)ically", r"\1y"),
    (r"(.*(?:cutane|ven)ous|chronic(?=al))(?:al)?ly", r"\1"),
    (r"(.{3,}barbit)one", r"\1al"),
    (r"(?!neur)(.{3,}it)ic", r"\1is"),
    (r"(.{4,}in)i[sz](?:ed|ation)", r"\1"),  # "heparinised"
    (r"(.{3,}tom)i[sz]ed", r"\1y"),
    (r"intra(?!op|proc|part)(.{4,})", r"\1"),
    (r"intra(.{5,})al", r"\1"),
)
_compiled = cache(regex.compile)
_BRITISH = regex.compile(r"[ao]e(?=\p{L}{2})|(?<=\p{L}{3})oe(?=a)|(?<=\p{L}{3}o)u(?=rs?\b)")
_SHORTEST_SLIP, _SHORTEST_WRONG_LETTER = 7, 10  # in shorter words, one letter too often makes another word
_SOUND_ALIKE = [set("ei"), set("iy"), set("ck"), set("cs"), set("sz")]


def american(text: str) -> str:
    """In lower case, with "oedema", "haemorrhage" and "tumour" spelt as most models know them."""
    return _BRITISH.sub(lambda match: match[0][1:], text.lower())


@lru_cache(2**16)
def spelt(word: str) -> str:
    """Without case, ligatures, accents, soft hyphens or British spelling."""
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", word)).replace("’", "'")
    return american(plain).replace("sulph", "sulf").replace("distention", "distension")


@lru_cache(2**16)
def stem(word: str) -> str:
    """The same for "restricted" and "restriction", or for "calculus" and "calculi"."""
    word = spelt(word)
    for ending, folded in _ENDINGS:
        word = ending.sub(folded, word)
    return word


def unknown_stem(word: str) -> str:
    """With no entry to go by, "prolongation" is also "prolonged", and "glomeruli" are "glomerular"."""
    return _DERIVING.sub("", _QUALITY.sub("", stem(word)))


def bases(word: str) -> Iterator[str]:
    """What it may be derived from: "facetal" from "facet", "sleepiness" from "sleepy", "leaked" from "leak"."""
    return rewritten(spelt(word), _BASES)


def rewritten(word: str, table: Iterable[tuple[str, str]]) -> Iterator[str]:
    """By each row whose pattern is the whole word. A row has its results with bars between them."""
    for pattern, results in table:
        if match := _compiled(pattern).fullmatch(word):
            yield from match.expand(results).split("|")


def singular(word: str) -> str:
    """Of a regular plural."""
    return regex.sub(r"(?<=ch|sh|x|ss)es$|(?<!s)s$", "", regex.sub("ies$", "y", spelt(word)))


class Slips:
    """Finds the known word that a non-word was meant to be: one letter is missing, added, wrong or out of place."""

    def __init__(self, words: Iterable[str]) -> None:
        self._near: dict[str, list[str]] = {}
        for word in (word for word in words if len(word) >= _SHORTEST_SLIP):
            for key in (word, *_shortened(word)):
                self._near.setdefault(key, []).append(word)

    def meant(self, typed: str) -> str | None:
        if not _SHORTEST_SLIP - 1 <= len(typed) <= 40:
            return None
        near = (word for key in (typed, *_shortened(typed)) for word in self._near.get(key, ()))
        meant = next((word for word in near if _slipped(typed, word)), None)
        return meant if meant and not (is_english(typed) or is_english(singular(typed))) else None


def is_english(word: str) -> bool:
    return spelt(word) in english_words()


def swapped(word: str) -> Iterator[str]:
    """With each pair of neighbouring letters changed over."""
    return (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))


def _shortened(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1 :] for at in range(len(word)))


def _slipped(typed: str, word: str) -> bool:
    """The first letters and the last carry meaning, as in "macro" and "micro", or "appendix" and "appendic"."""
    if word in swapped(typed):
        return typed[0] == word[0]
    if typed[:2] != word[:2] or typed[-1] != word[-1]:
        return False
    wrong = [{a, b} for a, b in zip(typed, word, strict=False) if a != b]
    alike = len(word) >= _SHORTEST_WRONG_LETTER or any(letters in _SOUND_ALIKE for letters in wrong)
    return len(typed) != len(word) or (len(wrong) == 1 and alike)

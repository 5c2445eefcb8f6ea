"""Where a user's terms stand in a sentence, word for word."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from rationale_hf.text.units import Span

# Singular and plural endings, English, Latin and Greek.
_ENDINGS = [
    ("", "s"), ("s", "ses"), ("x", "xes"), ("ch", "ches"), ("sh", "shes"), ("o", "oes"), ("y", "ies"), ("is", "es"),
    ("um", "a"), ("a", "ae"), ("ma", "mata"), ("us", "i"), ("ax", "aces"), ("ex", "ices"), ("ix", "ices"),
    ("itis", "itides"), ("lf", "lves"), ("men", "mina"),
]  # fmt: skip
_SHORTEST_STEM = 3  # "MS" is not the plural of "M"
_JOINER = regex.compile(r"[\s_\-‐‑–]+")
# "pleural or pericardial effusion" also names a pleural effusion. "The skull and a fracture" names no skull fracture.
_OPENS = r"(?:an?|the|no|some|his|her|one|two|several|multiple|another|possible|probable)\s"
_BETWEEN_WORDS = rf"(?:[\s_\-‐‑–]+|\s+(?:and/or|or|and)\s+(?!{_OPENS})(?<other>\w+)\s+(?=\w+\b))"


class Terms:
    """Whole words, singular or plural. The longest term wins. Only the `acronyms` keep their case."""

    def __init__(self, terms: Sequence[str], exceptions: Sequence[str] = (), acronyms: Iterable[str] = ()) -> None:
        cased = frozenset(acronyms)
        self._terms, self._exceptions = _pattern(tuple(terms), cased), _pattern(tuple(exceptions), cased)

    def find(self, sentence: str, compounds: regex.Pattern) -> list[Span]:
        """A term inside an exception, or inside one of the longer `compounds`, names something else."""
        spans = [match.span() for match in self._terms.finditer(sentence)]
        if not spans:
            return []
        others = list(self._exceptions.finditer(sentence))
        others += [match for match in compounds.finditer(sentence) if match.span() not in spans]
        return [span for span in spans if not any(_hides(other, span) for other in others)]

    def occurs(self, phrase: str) -> bool:
        """Whether it holds a term or an exception at all."""
        return bool(self._terms.search(phrase) or self._exceptions.search(phrase))

    def is_all_of(self, phrase: str) -> bool:
        return bool(self._terms.fullmatch(phrase.strip(" -")))


def _hides(other: regex.Match, span: Span) -> bool:
    """The exception "pericardial effusion" leaves the other half of "pericardial and pleural effusions"."""
    beside = other.starts("other") if "other" in other.re.groupindex else ()
    return other.start() <= span[0] and span[1] <= other.end() and span[0] not in beside


@lru_cache(4096)
def _pattern(terms: tuple[str, ...], acronyms: frozenset[str]) -> regex.Pattern:
    def any_form(word: str) -> str:
        return f"(?-i:{regex.escape(word)}s?)" if word in acronyms else f"(?:{'|'.join(_forms(word.lower()))})"

    split = ([word for word in _JOINER.split(term) if word] for term in sorted(terms, key=len, reverse=True))
    choices = [_BETWEEN_WORDS.join(map(any_form, words)) for words in split if words]
    return regex.compile(rf"(?<!\w)(?:{'|'.join(choices) or '(?!)'})(?!\w)", regex.I)


def _forms(word: str) -> Iterable[str]:
    forms = {word}
    for one, other in (*_ENDINGS, *(pair[::-1] for pair in _ENDINGS)):
        changed = word.removesuffix(one) + other
        if word.endswith(one) and word[-1].isalpha() and min(len(word) + 1, len(changed)) >= _SHORTEST_STEM:
            forms.add(changed)
    return (regex.sub("['’]", "['’]", regex.escape(form)) for form in sorted(forms, key=lambda f: (-len(f), f)))

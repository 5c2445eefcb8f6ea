"""What a user means by a finding, and where its terms stand in a sentence."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import regex

from rationale_hf.text.units import Span

MAX_FINDINGS = 500
MAX_TERMS = 1000  # for one finding
MAX_TERM_CHARACTERS = 200

Findings = dict[str, dict[str, list[str]]]  # name: {"terms": [...], "except": [...]}

# Singular and plural endings, English, Latin and Greek.
_ENDINGS = [
    ("", "s"), ("s", "ses"), ("x", "xes"), ("ch", "ches"), ("sh", "shes"), ("o", "oes"), ("y", "ies"), ("is", "es"),
    ("um", "a"), ("a", "ae"), ("ma", "mata"), ("us", "i"), ("ax", "aces"), ("ex", "ices"), ("ix", "ices"),
    ("itis", "itides"), ("lf", "lves"), ("men", "mina"),
]  # fmt: skip
_SHORTEST_STEM = 3  # "MS" is not the plural of "M"
_JOINER = regex.compile(r"[\s_\-‐‑–]+")
# "pleural or pericardial effusion" also names a pleural effusion.
_BETWEEN_WORDS = r"(?:[\s_\-‐‑–]+|\s+(?:and/or|or|and)\s+\w+\s+(?=\w+\b))"


def to_findings(value: Any) -> Findings:
    """A list of names, or a mapping from each name to its terms or to its `terms` and `except`."""
    pairs = list(value.items()) if isinstance(value, Mapping) else None
    if isinstance(value, list | tuple):
        pairs = [(name, []) for name in value]
    if not pairs:
        raise ValueError(f"`findings` must be a list of names, or map each name to its terms; got {value!r:.60}.")
    if len(pairs) > MAX_FINDINGS:
        raise ValueError(f"There are {len(pairs):,} findings and the limit is {MAX_FINDINGS}.")
    findings: Findings = {}
    for given, entry in pairs:
        (name,) = _phrases([given], "A finding's name")
        if name.casefold() in map(str.casefold, findings):
            raise ValueError(f"The finding {name!r} is given twice. Give it once, with all of its terms.")
        entry = entry if isinstance(entry, Mapping) else {"terms": entry}
        if unknown := [key for key in entry if key not in ("terms", "except")]:
            raise ValueError(f"The finding {name!r} has {unknown[0]!r}. It may have 'terms' and 'except'.")
        findings[name] = {key: _phrases(entry.get(key), f"Each term of {name!r}") for key in ("terms", "except")}
    return findings


def terms_of(findings: Findings) -> dict[str, "Terms"]:
    """A finding's name is always one of its terms."""
    return {name: Terms(name, [name, *entry["terms"]], entry["except"]) for name, entry in findings.items()}


def american(text: str) -> str:
    """In lower case, with "oedema", "haemorrhage" and "tumour" spelt as most models know them."""
    return regex.sub(r"[ao]e(?=\p{L}{2})|(?<=\p{L}{3}o)u(?=rs?\b)", lambda match: match[0][1:], text.lower())


class Terms:
    """Whole words in any case, singular or plural. The longest term wins."""

    def __init__(self, name: str, terms: Sequence[str], exceptions: Sequence[str] = ()) -> None:
        self.name, self.bare = name, len(terms) == 1
        self._terms, self._exceptions = _pattern(tuple(terms)), _pattern(tuple(exceptions))
        self._words = american(" ".join(terms))

    def find(self, sentence: str, compounds: regex.Pattern) -> list[Span]:
        """A term inside an exception, or inside one of the longer `compounds`, names something else."""
        spans = [match.span() for match in self._terms.finditer(sentence)]
        if not spans:
            return []
        others = [match.span() for match in self._exceptions.finditer(sentence)]
        others += [match.span() for match in compounds.finditer(sentence) if match.span() not in spans]
        return [(start, end) for start, end in spans if not any(a <= start and end <= b for a, b in others)]

    def occurs(self, phrase: str) -> bool:
        """Whether it holds a term or an exception at all."""
        return bool(self._terms.search(phrase) or self._exceptions.search(phrase))

    def is_all_of(self, phrase: str) -> bool:
        return bool(self._terms.fullmatch(phrase.strip(" -")))

    def has_word(self, word: str) -> bool:
        """Whether some term has this word, in British or American spelling."""
        return bool(_pattern((american(word),)).search(self._words))


def _phrases(value: Any, what: str) -> list[str]:
    phrases = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(phrases, list | tuple) or len(phrases) > MAX_TERMS:
        raise ValueError(f"{what} must stand in a list of at most {MAX_TERMS:,}; got {value!r:.60}.")
    for phrase in phrases:
        if not isinstance(phrase, str) or not _JOINER.sub("", phrase).strip("`") or len(phrase) > MAX_TERM_CHARACTERS:
            raise ValueError(f"{what} must be words, of up to {MAX_TERM_CHARACTERS} characters; got {phrase!r:.60}.")
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))


@lru_cache(4096)
def _pattern(terms: tuple[str, ...]) -> regex.Pattern:
    split = ([word for word in _JOINER.split(term.lower()) if word] for term in sorted(terms, key=len, reverse=True))
    choices = [_BETWEEN_WORDS.join(f"(?:{'|'.join(_forms(word))})" for word in words) for words in split if words]
    return regex.compile(rf"(?<!\w)(?:{'|'.join(choices) or '(?!)'})(?!\w)", regex.I)


def _forms(word: str) -> Iterable[str]:
    forms = {word}
    for one, other in (*_ENDINGS, *(pair[::-1] for pair in _ENDINGS)):
        changed = word.removesuffix(one) + other
        if word.endswith(one) and word[-1].isalpha() and min(len(word) + 1, len(changed)) >= _SHORTEST_STEM:
            forms.add(changed)
    return (regex.sub("['’]", "['’]", regex.escape(form)) for form in sorted(forms, key=lambda f: (-len(f), f)))

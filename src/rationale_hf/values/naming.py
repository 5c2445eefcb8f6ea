"""The words of a column's name, and where a report has each of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import regex

from rationale_hf.clinical.initials import initials_of
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.spelling import is_english
from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import in_words
from rationale_hf.values.wording import kind_of, pattern, stem

_ACRONYM = regex.compile(r"\b\p{Lu}{2,6}\b")
_DAILY = r"\b24[ -]?h(?:ou)?r?s?\b"
_MOST_PARTS = 8


@dataclass(frozen=True)
class Part:
    text: str
    role: str  # "own", "site", "side", "sample", or "generic" for one that the unit can stand in for
    search: regex.Pattern
    concepts: frozenset[str]
    initials: tuple[str, ...]
    rare: bool  # it is a drug, a finding or a technical word, which says much by itself


Found = dict[Part, Span]


class Name:
    def __init__(self, name: str, lexicon: Lexicon) -> None:
        self.parts = list(_parts_of(name, lexicon))[:_MOST_PARTS]
        self.own = [part for part in self.parts if part.role == "own"]
        runs = (self.parts[a:b] for a, b in combinations(range(len(self.parts) + 1), 2) if b - a > 1)
        self._acronyms = {"".join(each): run for run in runs for each in product(*(part.initials for part in run))}

    def within(self, passages: Passages, span: Span) -> Found:
        """Those that stand there, in any form or as their initials."""
        text, words = passages.text, list(passages.tokens(*span))
        found = {p: m.span() for m in _ACRONYM.finditer(text, *span) for p in self._acronyms.get(m[0], ())}
        for at, token in words:  # ceftriaxone is the antibiotic, but a kidney is not the abdomen
            said = ((part, token.concepts if part.rare else token.word.concepts) for part in self.parts)
            found |= {part: at for part, concepts in said if part.concepts and part.concepts.issubset(concepts)}
        return found | {p: match.span() for p in self.parts if (match := p.search.search(text, *span))}

    def are_all_in(self, passages: Passages, *spans: Span) -> bool:
        found = {part: at for span in spans for part, at in self.within(passages, span).items()}
        return any(part.role != "generic" for part in found) and not self.lacking(found)

    def lacking(self, found: Found) -> list[Part]:
        return [part for part in self.parts if part not in found and part.role != "generic"]

    def is_told_by(self, found: Found) -> bool:
        """Whether these are all of it, or have its rare words and lack one common word."""
        lacking = self.lacking(found)
        if not lacking:
            return any(part.role != "generic" for part in found)
        common = lacking[0].role == "own" and not (
            lacking[0].rare or pattern("{variants}|{derived}").fullmatch(lacking[0].text)
        )
        return len(lacking) == 1 and common and any(part.rare for part in found)


def _words_of(name: str, lexicon: Lexicon) -> Iterator[tuple[str, frozenset[str]]]:
    """Of several words that the lexicon has as one, only a place stays whole."""
    for word in lexicon.vocabulary.wording(name):
        typed = name[word.start : word.end]
        if " " not in typed or lexicon.sites.issuperset(word.concepts) or kind_of(typed, "samples"):
            yield typed, frozenset(word.concepts if word.known else ())
        else:
            yield from (word for piece in typed.split() for word in _words_of(piece, lexicon))


def _parts_of(name: str, lexicon: Lexicon) -> Iterator[Part]:
    for typed, concepts in _words_of(pattern(_DAILY).sub("daily", name), lexicon):
        if pattern("{idle}|per|fluid|since").fullmatch(typed):
            continue
        sample = kind_of(typed, "samples")
        roles = {
            "sample": sample,
            "generic": pattern("{generic}|{size}|{dose}|{scale}").fullmatch(typed),
            "side": concepts & lexicon.lists["sides"],
            "site": concepts and concepts <= lexicon.sites - lexicon.broad,
        }
        number = typed.isdecimal() and pattern(rf"(?<![\w.])(?:{typed}|{in_words(int(typed))}\b)(?![.,]?\d)")
        pieces = (initials_of(piece.lower(), lexicon.vocabulary) for piece in regex.findall(r"\w+", typed))
        initials = (typed,) if typed.isupper() else tuple("".join(each).upper() for each in product(*pieces))
        role = next((role for role, holds in roles.items() if holds), "own")
        named = concepts & lexicon.things - lexicon.describing
        rare = role == "own" and not number and (typed.isupper() or not is_english(typed) or named)
        yield Part(typed, role, sample or number or stem(typed), concepts, initials, bool(rare))

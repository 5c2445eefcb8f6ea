"""The one margin that a column asks for, such as the radial one, which the lexicon would take any other for."""

from collections.abc import Sequence

import regex

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import clause_of, pattern, phrases, stems

_IDLE = r"{idle}|{affected}|{spared}|distance|clearance|resection|surgical|status"
_CLAUSE = r";|\)\.|\bbut\b|(?<={affected}|{spared})(?:,|\s+and\b)"
_ITS_NOUN = r"(?:[\s()/]+\p{L}+){0,2}?[\s()]+(?:margins?|{cut}|stapled?\s+line)\b"
# "7 cm from the proximal and 4 cm from the distal margin"
_SHARES_ITS_NOUN = rf"(?=,?\s+(?:and\s+)?[\d.]+\s?[cm]m\s+from\s+the{_ITS_NOUN})"
_RADIAL = ("radial", "circumferential")
_ANOTHER = (
    r"\b(?!(?:all|other|remaining|both|surgical|resection|excision|inked|final|the|{link}|{stop}|{preposition})\b)"
    r"\p{L}+\s+(?:(?:surgical|resection)\s+)?margins?\b"
    r"|(?!margin){bearing}[\s:-]+(?:{affected}|{spared})"
)


def named_margin(names: Sequence[str]) -> regex.Pattern | None:
    """None if the names ask for any margin."""
    plain = [pattern(_IDLE).sub(" ", name).split() for name in names]
    kinds = [" ".join(words[:-1]) for words in plain if words and words[-1].casefold() in ("margin", "margins")]
    if not kinds or not all(kinds) or pattern("{disease}").search(" ".join(kinds)):
        return None
    names, kinds = ([*names, "CRM"], [*kinds, *_RADIAL]) if _is_radial(names) else (names, kinds)
    short = phrases(tuple(name for name in names if name.isupper()))
    return pattern(rf"{phrases(tuple(kinds)).pattern}(?:{_ITS_NOUN}|{_SHARES_ITS_NOUN})|{short.pattern}")


def is_of_another(names: Sequence[str], passages: Passages, span: Span) -> bool:
    """Whether its clause names some margin, and has no word of the one that is asked for."""
    passage = passages.text[slice(*clause_of(_CLAUSE, passages.text, span, *passages.around(span)))]
    return bool(pattern(_ANOTHER).search(passage)) and not is_named(names, passage)


def is_named(names: Sequence[str], words: str) -> bool:
    """Whether these have a word of the margin that is asked for."""
    names = [*names, *_RADIAL, "CRM"] if _is_radial(names) else names
    return any(word.search(words) for word in stems(pattern(_IDLE + "|margins?").sub(" ", " ".join(names))))


def _is_radial(names: Sequence[str]) -> bool:
    return bool(phrases(_RADIAL).search(" ".join(names)))

"""The one margin that a column asks for, such as the radial one, which the lexicon would take any other for."""

from collections.abc import Sequence

import regex

from rationale_hf.values.wording import pattern, phrases, stems

_IDLE = r"{idle}|{affected}|{spared}|distance|clearance|resection|surgical|status"
_ANOTHER = (
    r"\b(?!(?:all|other|remaining|both|surgical|resection|excision|inked|final|the|{link}|{stop}|{preposition})\b)"
    r"\p{L}+\s+(?:(?:surgical|resection)\s+)?margins?\b"
)


def named_margin(names: Sequence[str]) -> regex.Pattern | None:
    """None if the names ask for any margin."""
    plain = [pattern(_IDLE).sub(" ", name).split() for name in names]
    kinds = [" ".join(words[:-1]) for words in plain if words and words[-1].casefold() in ("margin", "margins")]
    if not kinds or not all(kinds) or pattern("{disease}").search(" ".join(kinds)):
        return None
    short = phrases(tuple(name for name in names if name.isupper()))
    return pattern(rf"{phrases(tuple(kinds)).pattern}(?:[\s()/]+\p{{L}}+){{0,2}}?[\s()]+margins?\b|{short.pattern}")


def is_of_another(names: Sequence[str], passage: str) -> bool:
    """Whether it names some margin, and has no word of the one that is asked for."""
    own = stems(pattern(_IDLE + "|margins?").sub(" ", " ".join(names)))
    return bool(pattern(_ANOTHER).search(passage)) and not any(word.search(passage) for word in own)

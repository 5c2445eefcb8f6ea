"""The lists of wording.toml and measures.toml, compiled."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import regex

from rationale_hf.clinical.knowledge import lexicon_with
from rationale_hf.text.units import Span

_STEM, _FEWEST_UNCASED = 6, 4  # letters
_LONGEST_CASED = 2  # "Na" is sodium, and "na" is not
_LAST_WORD = (
    r"(?<=^(?-i:\p{Lu})\p{L}{2,}(?: (?-i:I+V?))?)\s+(?:{scale}|category|(?:skin )?type)$"
    r"|(?<=^(?-i:\p{Lu}{2,}))\s+(?:interval|duration|time|count|index)$"
)
_JOINT = regex.compile(
    r"^(?:\p{Lu}{2,}(?=\d)|(?i:anti|peri|para|non|pre|post|intra|extra|trans|sub|micro|macro|multi)(?=\p{Ll}{5}))"
)
_TWO_AUTHORS = regex.compile(r"(\p{Lu}\p{Ll}{5,})-\p{Lu}\p{Ll}+\b")  # "Clavien-Dindo grade" is also "Clavien"
_SHORTEST_CLIPPED = 19  # characters


@dataclass(frozen=True)
class Measure:
    """See measures.toml."""

    names: Sequence[str] = ()
    after: Sequence[str] = ()
    hints: Sequence[str] = ()
    units: Sequence[str] = ()
    exceptions: Sequence[str] = ()
    not_under: Sequence[str] = ()
    part_of: str | None = None
    second: bool = False
    of: str | None = None
    if_any: str | None = None
    bare: Mapping[str, Sequence[float]] = field(default_factory=dict)
    per: str | None = None
    grams: float | None = None
    charge: int | None = None
    letters: Sequence[str] = ()
    of_the_body: bool = False
    settable: bool = False
    worded: bool = False
    denied_by: Sequence[str] = ()
    prevails: Sequence[str] = ()
    pick: str | None = None
    background: bool = False
    ever: bool = False
    written: Sequence[str] = ()
    points_near: Sequence[str] = ()
    in_a_run: str | None = None
    beside: str | None = None
    begun_by: Sequence[str] = ()


def listed(*keys: str) -> str:
    """A list of wording.toml as a regular expression."""
    entries: Any = _table("wording")
    for key in keys:
        entries = entries[key]
    entries = [entry for rows in entries.values() for entry in rows] if isinstance(entries, dict) else entries
    return rf"(?<!\w)(?:{'|'.join(map(_spaced, entries))})(?!\w)"


@cache
def pattern(source: str) -> regex.Pattern:
    """In any case. {name} and {table.name} stand for lists."""
    return regex.compile(_with_lists(source), regex.I)


def _with_lists(source: str) -> str:
    return regex.sub(r"\{([a-z][a-z.]+)\}", lambda name: _with_lists(listed(*name[1].split("."))), source)


def like(words: str, key: str) -> regex.Pattern:
    """Those entries of a list that these words have, in any of their forms."""
    entries = (entry for entry in map(_spaced, _table("wording")[key]) if pattern(rf"\b(?:{entry})\b").search(words))
    return pattern(rf"\b(?:{'|'.join(entries) or '(?!)'})\b")


def entries_of(key: str) -> list[str]:
    """A list that holds plain words."""
    return list(_table("wording")[key])


def pick_in(words: str) -> str | None:
    return next((pick for pick in _table("wording")["picks"] if pattern(f"{{picks.{pick}}}").search(words)), None)


def written_out(name: str) -> str:
    for short, words in _table("wording")["abbreviations"].items():
        name = pattern(rf"(?<!\S)(?:{short})(?!\S)").sub(words, name)
    return name


def shorthands() -> list[dict[str, str]]:
    return list(_table("wording")["shorthand"].values())


def aspects() -> list[str]:
    return list(_table("wording")["aspects"])


@cache
def variants() -> list[list[regex.Pattern]]:
    return [[pattern(rf"\b(?:{_spaced(one)})\b") for one in group] for group in _table("wording")["variants"].values()]


def further(texts: Iterable[str], *keys: str) -> list[str]:
    """Regular expressions, from the table with these keys, for what else gives a choice that is worded so."""
    table, wanted = _table("wording"), {text.casefold() for text in texts}
    for key in keys:
        table = table[key]
    rows = (row for names, row in table.items() if not wanted.isdisjoint(names.split(", ")))
    return [_spaced(source) for row in rows for source in row]


def topics(words: str) -> list[str]:
    """Those tables under `about` that a column with these words has."""
    plain = regex.sub(r"[ -](?=\d)", "", words)
    return [topic for topic in _table("wording")["about"] if pattern(rf"(?<!\p{{L}}){topic}").search(plain)]


def _spaced(source: str) -> str:
    return regex.sub(r" (?![^\[]*\])", r"(?:\\s+)", source.replace("[ -]?", r"[\s-]*").replace("[ -]", r"[\s-]+"))


def ruling_of(choice: str) -> str | None:
    return next((label for label, names in _table("wording")["rulings"].items() if choice.casefold() in names), None)


@lru_cache(4096)
def phrases(texts: tuple[str, ...]) -> regex.Pattern:
    """Any of these, the longest first, perhaps in the plural. A scan may have left a full stop between the words,
    and have lost or misread the first letter of a long phrase."""

    def one(text: str) -> str:
        words = r"(?:['’]s)?[\s._()\p{Pd}]*".join(map(regex.escape, regex.split(r"[\s_\p{Pd}]+", text.strip())))
        if " " in text and len(text) >= _SHORTEST_CLIPPED and regex.match(r"\p{L}\S{2}", text):  # "RV" is not "LV"
            words = rf"\p{{L}}?{words[1:]}"
        words = "-?".join(text) if regex.fullmatch(r"\p{Lu}{5,7}", text) else words  # "BI-RADS"
        words = _as_a_code(text) if is_lettered_code(text) else _loosely_joined(words, text)
        words = words.replace("2", "[2₂]").replace("3", "[3₃]")
        return f"(?-i:{words})" if len(text) <= _LONGEST_CASED else f"{words}(?:e?s)?"

    alternatives = "|".join(map(one, sorted(texts, key=len, reverse=True))) or "(?!)"
    return regex.compile(rf"(?<![\p{{L}}\d])(?:{alternatives})(?!\p{{L}})", regex.I)


def is_lettered_code(text: str) -> bool:
    """As "phq9" and "PDL1" are."""
    return bool(regex.fullmatch(r"\p{L}{2,}\d[\p{L}\d]*", text))


def _as_a_code(text: str) -> str:
    """A regular expression, which also takes "PHQ-9" and "PD-L1", but not the "FEV 1" of "FEV 1.8"."""
    whole = r"(?!\d(?![\d.]*%))" * text[-1].isdigit()  # CD45 is not CD4
    joined = "".join(
        rf"(?:-?|\s(?!\d+[.,]\d)){one}" if one.isdigit() and before.isalpha() else f"-?{one}" if before != " " else one
        for before, one in pairwise(f" {text}")
    )
    return joined + whole


def names(texts: Sequence[str]) -> regex.Pattern:
    """As `phrases`. "Clark level" may lack its last word, and "NYHA" may be written out."""
    short = [pattern(_LAST_WORD).sub("", text) for text in texts]
    short += [match[1] for text in texts if (match := _TWO_AUTHORS.match(text))]
    initials = (match[1] for text in short if (match := regex.fullmatch(r"(\p{L}\p{Lu}{2,5})(?: I+V?)?", text)))
    return either(phrases((*texts, *short)), *map(_spelt_out, initials))


def _spelt_out(initials: str) -> regex.Pattern:
    """Three words have such initials too often, unless they begin with capitals."""
    words = r"[\s-]+(?:(?:of|and|for)\s+)?".join(rf"{letter}\p{{Ll}}{{2,}}" for letter in initials)
    return pattern(rf"\b(?-i:{words})\b" if len(initials) < _FEWEST_UNCASED else rf"\b{words}\b")


def stems(words: str) -> list[regex.Pattern]:
    """How each of a name's telling words begins, so that "operation" is found for "operative"."""
    telling = pattern(r"\b(?!{idle}|{preposition}|{attribute}|{scale}|{dose}|time\b)\p{L}{3,}").findall(words)
    return list(map(stem, telling))


def stem(word: str) -> regex.Pattern:
    """A short word, and one in capitals, must stand whole."""
    if len(word) <= _LONGEST_CASED + 1 or not word.isalpha() or word.isupper():
        return phrases((word,))
    rest = rf"{word.removesuffix('ing')[:_STEM]}\p{{L}}*" if len(word) > 5 else rf"{word}(?:s|e?d|ing)?\b"
    return pattern(rf"\b(?<!\b(?:pre|post|intra|peri|non)-){_loosely_joined(rest, word)}")


def _loosely_joined(source: str, word: str) -> str:
    """A regular expression for a word, which also takes "CD 4" and "anti-thrombin"."""
    joint = _JOINT.search(word)
    return source.replace(word[: joint.end()], rf"{word[: joint.end()]}[\s-]?", 1) if joint else source


def times_in(words: str) -> set[str]:
    """Those lists under `times` that these words have."""
    return {time for time in _table("wording")["times"] if pattern(f"{{times.{time}}}").search(words)}


def kind_of(word: str, table: str) -> regex.Pattern | None:
    """That list of a table which has this word."""
    kinds = (pattern(f"{{{table}.{kind}}}") for kind in _table("wording")[table])
    return next((kind for kind in kinds if kind.fullmatch(word)), None)


@lru_cache(4096)
def either(*patterns: regex.Pattern) -> regex.Pattern:
    return regex.compile("|".join(one.pattern for one in patterns), regex.I)


def clause_of(boundary: str, text: str, span: Span, first: int, last: int) -> Span:
    """From the last such boundary before the span to the first after it, within these limits."""
    opening = pattern(f"(?r){boundary}").search(text, first, span[0])
    closing = pattern(boundary).search(text, span[1], last)
    return opening.end() if opening else first, closing.start() if closing else last


def is_organ(words: str) -> bool:
    """Whether the last of these words is one."""
    lexicon = lexicon_with()
    return any(word.concepts[0] in lexicon.sites - lexicon.broad for word in lexicon.vocabulary.wording(words)[-1:])


@cache
def measures() -> dict[str, Measure]:
    rows = {name: dict(row) for name, row in _table("measures").items()}
    return {
        name: Measure(names=[name, *row.pop("names", ())], exceptions=row.pop("except", ()), **row)
        for name, row in rows.items()
    }


def measure_for(texts: Iterable[str]) -> Measure | None:
    """The first that a name or a term is, with or without words such as "serum"."""
    known = _by_plain_name()
    parts = (part for text in texts for part in (text, *regex.split(r"\s+or\s+|[(),]", text)))
    return next((known[plain] for part in parts if (plain := _plain(part)) in known), None)


@cache
def _by_plain_name() -> dict[str, Measure]:
    return {_plain(name): measure for measure in measures().values() for name in measure.names}


def _plain(name: str) -> str:
    words = regex.sub(r"[_\p{Pd}]|(?<=\p{L})(?=\d)|\bindex$", " ", name.replace("₂", "2"))
    return " ".join(
        pattern(r"^{blood}(?= (?!loss|pressure|urea|sugar))|{idle}(?! density)|(?<=\p{L}{4}[et])s\b")
        .sub(" ", words)
        .lower()
        .split()
    )


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(files("rationale_hf.values").joinpath(f"{name}.toml").read_text(encoding="utf-8"))

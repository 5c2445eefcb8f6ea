"""The lists of wording.toml and measures.toml, compiled."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import regex

_LONGEST_CASED = 2  # "Na" is sodium, and "na" is not
_SHORTEST_CLIPPED = 19  # characters


@dataclass(frozen=True)
class Measure:
    """See measures.toml."""

    names: Sequence[str] = ()
    after: Sequence[str] = ()
    hints: Sequence[str] = ()
    units: Sequence[str] = ()
    exceptions: Sequence[str] = ()
    second_of: str | None = None
    of: str | None = None
    bare: Mapping[str, Sequence[float]] = field(default_factory=dict)
    grams: float | None = None
    charge: int | None = None
    background: bool = False


def listed(*keys: str) -> str:
    """A list of wording.toml as a regular expression."""
    entries: Any = _table("wording")
    for key in keys:
        entries = entries[key]
    return rf"(?<!\w)(?:{'|'.join(entries)})(?!\w)".replace("[ -]", r"[\s-]+").replace(" ", r"\s+")


@cache
def pattern(source: str) -> regex.Pattern:
    """In any case. {name} and {table.name} stand for lists."""
    return regex.compile(regex.sub(r"\{([a-z][a-z.]+)\}", lambda name: listed(*name[1].split(".")), source), regex.I)


def aspects() -> list[str]:
    return list(_table("wording")["aspects"])


def further(choice: str) -> list[str]:
    """Regular expressions for what else gives a choice."""
    return list(_table("wording")["choices"].get(choice.casefold(), ()))


def ruling_of(choice: str) -> str | None:
    return next((label for label, names in _table("wording")["rulings"].items() if choice.casefold() in names), None)


@lru_cache(4096)
def phrases(texts: tuple[str, ...]) -> regex.Pattern:
    """Any of these, the longest first, perhaps in the plural. A scan may have left a full stop between the words,
    and have lost or misread the first letter of a long phrase."""

    def one(text: str) -> str:
        words = r"[\s._\p{Pd}]*".join(map(regex.escape, regex.split(r"[\s_\p{Pd}]+", text.strip())))
        if " " in text and len(text) >= _SHORTEST_CLIPPED and text[0].isalpha():
            words = rf"\p{{L}}?{words[1:]}"
        words = words.replace("2", "[2₂]").replace("3", "[3₃]")
        return f"(?-i:{words})" if len(text) <= _LONGEST_CASED else f"{words}(?:e?s)?"

    alternatives = "|".join(map(one, sorted(texts, key=len, reverse=True))) or "(?!)"
    return regex.compile(rf"(?<![\p{{L}}\d])(?:{alternatives})(?!\p{{L}})", regex.I)


@cache
def measures() -> dict[str, Measure]:
    rows = {name: dict(row) for name, row in _table("measures").items()}
    return {
        name: Measure(names=[name, *row.pop("names", ())], exceptions=row.pop("except", ()), **row)
        for name, row in rows.items()
    }


def measure_for(texts: Iterable[str]) -> Measure | None:
    """The first that a name or a term is, with or without words such as "serum"."""
    known = {_plain(name): measure for measure in measures().values() for name in measure.names}
    parts = (part for text in texts for part in (text, *regex.split(r"\s+or\s+|[(),]", text)))
    return next((known[plain] for part in parts if (plain := _plain(part)) in known), None)


def _plain(name: str) -> str:
    return " ".join(pattern("{idle}").sub(" ", regex.sub(r"[_\p{Pd}]", " ", name).replace("₂", "2")).lower().split())


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(files("rationale_hf.values").joinpath(f"{name}.toml").read_text(encoding="utf-8"))

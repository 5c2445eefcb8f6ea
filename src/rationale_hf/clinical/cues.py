"""The rules' wording, compiled: the shipped lists and a user's own phrases."""

import json
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import regex

from rationale_hf.clinical.knowledge import TABLES
from rationale_hf.clinical.vocabulary import is_wording

Rules = dict[str, dict[str, list[str]]]
Key = tuple[str, str]  # a table of cues.toml, and a list in it

LABELS = ("other person", "asked", "absent", "past", "uncertain", "present")  # where several apply, the first counts
FAR_REACHING = ("other person", "asked", "past")  # these pass "with" and "which"

# No cue starts or ends inside a word.
_EDGE = r"(?:(?<!\w)|(?!\w))"
_TOKEN = regex.compile(r"(\w+|\S)(?=(.?))", regex.DOTALL)  # with the character after it
# A pattern's lookaheads and lookbehinds, which need more of the sentence than one word.
_CONTEXT = regex.compile(r"\(\?<?[=!](?<inner>(?:\\.|\[(?:\\.|[^]])++]|[^()]|\((?&inner)\))*+)\)")
_BARS = ("stop", "pause", "ignore")


class Mark(NamedTuple):
    """A cue in a sentence. `table` and `kind` say which list of cues.toml it is from."""

    start: int
    end: int
    table: str
    kind: str


class Cues:
    def __init__(self, rules: Rules) -> None:
        self.lists = {
            (table, kind): self.pattern(*entries, *map(_literal, rules.get(table, {}).get(kind, ())))
            for table, kinds in _shipped("cues").items()
            for kind, entries in kinds.items()
        }
        marking = [key for key in self.lists if key[0] in (*LABELS, "state")] + [("scope", kind) for kind in _BARS]
        self._openings = {key: regex.compile(_CONTEXT.sub("", self.lists[key].pattern), regex.I) for key in marking}
        self._begun_by = lru_cache(2**15)(lambda token: self._begun(token, self._openings))
        self._opened_by = lru_cache(2**15)(self._opened_by_anew)
        self.marks = lru_cache(256)(self._marks)  # a sentence is read for one finding after another
        self.wording = cache(self._wording)  # compiled when a mention first needs it

    def pattern(self, *entries: str) -> regex.Pattern:
        """Any of these entries, written as in cues.toml. The longest wins."""
        return regex.compile(self._spaced(entries), regex.I | regex.S | regex.POSIX)

    def _wording(self, entry: str) -> regex.Pattern:
        """For asking only whether a text has it, which is faster than finding the longest."""
        return regex.compile(self._spaced([entry]), regex.I | regex.S)

    def _spaced(self, entries: Iterable[str]) -> str:
        spaced = _filled(entries).replace("[ -]", r"[\s-]").replace(" ?", r"\s*").replace(" ", r"\s+")
        return f"{_EDGE}(?:{spaced}){_EDGE}"

    def _marks(self, sentence: str) -> list[Mark]:
        found = list(self.found(sentence))
        marks: list[Mark] = []
        for mark in sorted((m for m in found if m.table not in ("present", "state")), key=lambda m: (m.start, -m.end)):
            if not marks or mark.start >= marks[-1].end or (mark.start, mark.end) == (marks[-1].start, marks[-1].end):
                marks.append(mark)
        ignored = _covering(mark for mark in marks if mark.kind == "ignore")
        marks = [mark for mark in marks if mark.kind == "ignore" or not ignored(mark)]
        affirming = [mark for mark in found if mark.table == "present"]
        affirmed = _covering(affirming)
        return [
            *(mark for mark in marks if not (mark.kind == "pause" and affirmed(mark))),
            *affirming,
            *(mark for mark in found if mark.table == "state" and not ignored(mark)),
        ]

    def found(self, sentence: str) -> Iterator[Mark]:
        """What `finditer` gives for each list in turn. A list is tried only at the words that can begin a cue of it."""
        starts: dict[Key, list[int]] = defaultdict(list)
        for token in _TOKEN.finditer(sentence):
            for key in self._opened_by(*token.groups()):
                starts[key].append(token.start())
        for key in filter(starts.__contains__, self._openings):
            end = 0
            for start in starts[key]:
                if start >= end and (match := self.lists[key].match(sentence, start)):
                    yield Mark(start, end := match.end(), *key)

    def _opened_by_anew(self, token: str, following: str) -> list[Key]:
        """The lists with a cue that is the token or goes on from it. "In" before a space begins no "inconsistent"."""
        keys = self._begun_by(token)
        longer = self._begun(token + following, keys)
        return [key for key in keys if key in longer or self._openings[key].fullmatch(token)]

    def _begun(self, text: str, keys: Iterable[Key]) -> list[Key]:
        return [key for key in keys if self._openings[key].fullmatch(text, partial=True)]


def cues_with(rules: Rules | None = None) -> Cues:
    return _compiled(json.dumps(rules or {}, sort_keys=True))


def to_rules(value: Any) -> Rules:
    """A user's phrases, checked: a mapping shaped like cues.toml, or the path of such a file."""
    if isinstance(value, str | PathLike):
        try:
            value = tomllib.loads(Path(value).read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"{Path(value).name} is not a TOML file in UTF-8: {error}.") from None
    known = {table: list(kinds) for table, kinds in _shipped("cues").items()}
    if not isinstance(value, Mapping) or not all(isinstance(kinds, Mapping) for kinds in value.values()):
        raise ValueError("`rules` must hold lists of phrases, as in {'absent': {'after': ['has faded']}}.")
    for table, kinds in value.items():
        for kind, phrases in kinds.items():
            if table not in TABLES and kind not in known.get(table, ()):
                lists = "; ".join(f"{name}: {', '.join(names)}" for name, names in known.items())
                raise ValueError(
                    f"The rules have no list {kind!r} under {table!r}. They have {lists}. "
                    f"The lexicon's tables are: {', '.join(TABLES)}."
                )
            if not isinstance(phrases, list | tuple) or not all(isinstance(p, str) and p.strip() for p in phrases):
                raise ValueError(f"In the rules, {kind!r} under {table!r} must be a list of phrases.")
            if table in TABLES and (idle := [p for p in (kind, *phrases) if not is_wording(p)]):
                raise ValueError(f"In the rules, {idle[0]!r:.60} under {table!r} has no word to look for.")
    return {table: {kind: list(phrases) for kind, phrases in kinds.items()} for table, kinds in value.items()}


@lru_cache(8)
def _compiled(rules: str) -> Cues:
    return Cues(json.loads(rules))


@cache
def _shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(files("rationale_hf.clinical").joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _filled(entries: Iterable[str]) -> str:
    return regex.sub(r"(?<!\\p)\{([a-z_]+)\}", lambda name: _words(name[1]), "|".join(entries))


@cache
def _words(name: str) -> str:
    return f"(?:{_filled(_shipped('groups')[name])})"


def _literal(phrase: str) -> str:
    return " ".join(map(regex.escape, phrase.split()))


def _covering(marks: Iterable[Mark]) -> Callable[[Mark], bool]:
    """A test of whether a mark lies inside one of these."""
    reach: dict[int, int] = {}
    for mark in marks:
        reach |= {position: max(mark.end, reach.get(position, 0)) for position in range(mark.start, mark.end)}
    return lambda mark: mark.end <= reach.get(mark.start, -1)

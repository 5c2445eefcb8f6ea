"""Mentions of a name that is made of simpler questions, from the answers to those."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import regex

from rationale_hf.clinical.composites import Change, Pair, Threshold
from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.provisos import Proviso
from rationale_hf.clinical.rules import Ruling
from rationale_hf.clinical.sought import Sought
from rationale_hf.findings.values import Valued, ValueReader
from rationale_hf.results.doubts import Doubt
from rationale_hf.values.columns import Columns
from rationale_hf.values.units import convert, unit_named
from rationale_hf.values.wording import measure_for

Way = Callable[[Report], list[Mention]]

_HAIR = 1e-6  # by which a threshold moves, so that the number itself is past it
_FEVER, _DEGREES = ("fever", "pyrexia"), r"(?i)(?:°|deg\w*)? ?[CF]?"
_CHOICES = {
    "worsened": ["worsening", "worse", "deteriorated", "progressed", "progressing", "progression"],
    "improved": ["improving", "improvement", "better", "resolving", "clearing"],
    "increased": ["increase"],
    "decreased": ["decrease"],
    "stable": [],
}
# More of a finding is worse, unless it is something that one ought to have.
_ALIKE = {"worsened": "increased", "increased": "worsened", "improved": "decreased", "decreased": "improved"}
_WANTED = regex.compile(r"function|strength|vision|hearing|mobility|aeration|appetite|output|status", regex.I)
_CAUSING = regex.compile(
    r"\b(?:due to|secondary to|2/2|from|caus\w+|related|induced|attribut\w+|result\w+"
    r"|complicat\w+|after|following|post)\b",
    regex.I,
)
_LOCAL = frozenset(["lesion", "mass", "nodule", "cyst", "fracture", "tear", "opacity", "effusion", "hernia"])


class Derived:
    def __init__(self, finder: Finder, names: Sequence[str]) -> None:
        self._finder = finder
        self.names: dict[str, Way] = {}
        self._parts: dict[str, list[str]] = {}
        self._told: dict[str, dict[str, list[str]]] = {}  # how each threshold was understood
        for name in names:
            self._add(name)

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        for index, (report, named) in enumerate(zip(reports, found, strict=True)):
            for name in filter(self.names.__contains__, named):
                taken = {m.statement.span for m in named[name] if m.footing is Footing.TERM}
                yield from ((index, name, m) for m in self.names[name](report) if m.statement.span not in taken)

    def expanded(self, name: str) -> dict[str, list[str]]:
        """What a name stands for, with what its parts do."""
        own = self._finder.sought[name].meaning.expanded() | self._told.get(name, {})
        every = [own, *map(self.expanded, self._parts.get(name, ()))]
        return {key: list(dict.fromkeys(text for part in every for text in part[key])) for key in own}

    def _add(self, name: str) -> None:
        sought = self._finder.sought[name]
        ways: dict[type, Callable[..., Way | None]] = {
            Threshold: self._past,
            Change: self._changed,
            Pair: self._both,
            Proviso: self._provided,
        }
        if sought.composite and (way := ways[type(sought.composite)](sought, sought.composite)):
            self.names[name] = way

    def _past(self, sought: Sought, threshold: Threshold) -> Way | None:
        subject, number, unit, above, equal, _ = threshold
        subject = "temperature" if subject.lower() in _FEVER and regex.fullmatch(_DEGREES, unit) else subject
        measure = measure_for([subject])
        possible = [unit for unit, (low, high) in measure.bare.items() if low <= number <= high] if measure else []
        unit = unit or next(iter(possible), "")
        try:
            lasting = convert(1, unit_named(unit), "day") and not measure
        except ValueError:
            self._told[sought.name] = {"unknown": [unit]}
            return None
        side, hair = ("above", -_HAIR * equal) if above else ("below", _HAIR * equal)
        self._told[sought.name] = {"numbers": [f"{subject} {'at or ' * equal}{side} {number:g} {unit}".strip()]}
        keys = {"unit": unit, side: number + hair, "pick": "largest" if above else "smallest"}
        read = self._column(f"duration of {subject}" if lasting else subject, sought, keys)
        return lambda report: _of_a_value(answer := read(report), answer.label)

    def _changed(self, sought: Sought, change: Change) -> Way:
        alike = not (measure_for([change.subject]) or _WANTED.search(change.subject))
        wanted = {change.change, _ALIKE.get(change.change) if alike else None}
        read = self._column("change", sought, {"terms": [change.subject], "choices": _CHOICES})

        def way(report: Report) -> list[Mention]:
            answer = read(report)
            if not answer.value:
                return _of_a_value(answer, "absent") if answer.label == "absent" else []
            return _of_a_value(answer, answer.label if answer.value["value"] in wanted else "absent")

        return way

    def _column(self, name: str, sought: Sought, keys: dict[str, Any]) -> Callable[[Report], Valued]:
        """It has a finder of its own, since another column may have the same name."""
        entry: Any = _part_of(sought) | keys
        columns = Columns({name: entry}, Finder(self._finder.rules))
        return lambda report: ValueReader(columns, None).answer(columns.passages(report), name)

    def _seek(self, part: str, whole: Sought, entry: Entry) -> str:
        """The name under which the finder has it."""
        finder, key = self._finder, f"{part}, of {whole.name}"
        finder.seek(key, Sought(part, entry, finder.lexicon, finder.grammar))
        self._parts.setdefault(whole.name, []).append(key)
        self._add(key)
        return key

    def _provided(self, sought: Sought, proviso: Proviso) -> Way:
        key = self._seek(proviso.main, sought, _part_of(sought) | ({"when": "ever"} if proviso.ever else {}))

        def way(report: Report) -> list[Mention]:
            (mentions,) = self._finder.find([report], [[key]])[0].values()
            allowed = {m for m in mentions if proviso.allows(proviso.words, m, mentions, report)}
            return [_in_doubt(m, m in allowed, report) if m.ruling.label in ANSWERS[:2] else m for m in mentions]

        return way

    def _both(self, sought: Sought, pair: Pair) -> Way:
        finder, keys = self._finder, [self._seek(part, sought, _part_of(sought)) for part in (pair.main, pair.other)]
        local = not _LOCAL.isdisjoint(finder.lexicon.closure(finder.sought[keys[0]].concepts))
        treats = not finder.lexicon.treatments.isdisjoint(finder.lexicon.closure(finder.sought[keys[1]].concepts))
        joined = partial(_joined, pair.link, pair.link == "because" or (local and not treats))

        def way(report: Report) -> list[Mention]:
            mains, others = finder.find([report], [keys])[0].values()
            others = [other for other in others if other.footing.counts and other.ruling.label in ANSWERS[:3]]
            return [joined(report, main, others) for main in mains]

        return way


def _part_of(sought: Sought) -> Entry:
    return {"terms": [], "except": sought.exceptions, "when": "ever" if sought.ever else "now"}


def _of_a_value(answer: Valued, label: str) -> list[Mention]:
    if not answer.chosen:
        return []
    ruling, doubts = Ruling(label, caveat="number"), tuple(answer.chosen.doubts.items())
    return [replace(answer.chosen.mention, ruling=ruling, footing=Footing.NUMBER, doubts=doubts)]


def _in_doubt(mention: Mention, counts: bool, report: Report) -> Mention:
    footing, doubt = (Footing.GUESS, Doubt.INFERRED) if counts else (Footing.PART, Doubt.INCOMPLETE)
    doubts = None if mention.doubts is None else (*mention.doubts, (doubt, report.words(mention.span)))
    return replace(mention, footing=footing, doubts=doubts) if mention.footing.counts else mention


def _joined(link: str, close: bool, report: Report, main: Mention, others: list[Mention]) -> Mention:
    """With `close`, the two must share a statement, since the other may be another lesion's or no cause of it."""
    if link == "either" or not main.footing.counts or main.ruling.label not in ANSWERS[:2]:
        return main
    apart = [m for m in others if m.span[1] <= main.span[0] or m.span[0] >= main.span[1]]
    other = min(apart or others, key=lambda m: (close and _far(m, main), ANSWERS.index(m.ruling.label)), default=None)
    if not other:
        return replace(main, footing=Footing.GUESS if link == "without" else Footing.PART)
    units = tuple(sorted({*main.statement.units, *other.statement.units}))
    both = replace(main, statement=main.statement._replace(units=units))
    if other.ruling.label == "uncertain":
        return replace(both, ruling=Ruling("uncertain", caveat="denial"))
    if (other.ruling.label == "present") == (link == "without"):
        return replace(both, ruling=Ruling("absent", not (close and _far(other, main)), caveat="denial"))
    if link != "without" and close and _far(other, main):
        return replace(main, footing=Footing.PART)
    said = _CAUSING.search(report.text, *main.statement.span) if link == "because" else not _far(other, main)
    sure = (said or link == "without") and other.footing in (Footing.TERM, Footing.KIND)
    return both if sure else replace(both, footing=Footing.GUESS)


def _far(one: Mention, other: Mention) -> bool:
    return one.statement.span != other.statement.span

"""Mentions of a name that is made of simpler questions, from the answers to those."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.finder import Finder, Named
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.names.categories import Category
from rationale_hf.clinical.names.composites import AnyOf, Change, Pair
from rationale_hf.clinical.names.events import changed
from rationale_hf.clinical.names.pairs import joined
from rationale_hf.clinical.names.provisos import Proviso
from rationale_hf.clinical.names.thresholds import Threshold, threshold_of
from rationale_hf.clinical.rules import Ruling
from rationale_hf.clinical.sought import Sought
from rationale_hf.findings.implied import Implied
from rationale_hf.findings.values import Valued, ValueReader
from rationale_hf.values.columns import Columns
from rationale_hf.values.units import convert, unit_named
from rationale_hf.values.wording import measure_for

Way = Callable[[Report], list[Mention]]

_ORDER = regex.compile(r"(?<=\b(?:for|with|when)\b[^.;]{1,30})", regex.I)  # "give dextrose for glucose < 70 mg/dL"
_FEVER = regex.compile(r"(?:fever|pyrexia) (?:°|deg\w*)? ?[CF]?", regex.I)


class Derived:
    def __init__(self, finder: Finder, names: Sequence[str]) -> None:
        self._finder, self._implied = finder, Implied(finder)
        self.names: dict[str, Way] = {}
        self._parts: dict[str, list[str]] = defaultdict(list)
        self._told: dict[str, dict[str, list[str]]] = {}  # how each threshold was understood
        for name in names:
            self._add(name)

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterator[tuple[int, str, Mention]]:
        """But for the statements that affirm the whole name."""
        for index, (report, named) in enumerate(zip(reports, found, strict=True)):
            for name in filter(self.names.__contains__, named):
                taken = {
                    m.statement.span for m in named[name] if m.footing is Footing.TERM and m.ruling.label == "present"
                }
                yield from ((index, name, m) for m in self.names[name](report) if m.statement.span not in taken)

    def expanded(self, name: str) -> dict[str, list[str]]:
        """What a name stands for, with what its parts do."""
        own = self._finder.sought[name].meaning.expanded() | self._told.get(name, {})
        every = [own, *map(self.expanded, self._parts[name])]
        return {key: list(dict.fromkeys(text for part in every for text in part[key])) for key in own}

    def _add(self, name: str) -> None:
        ways: dict[type, Callable[..., Way]] = {
            Threshold: self._past,
            Change: self._changed,
            Pair: self._both,
            Proviso: self._provided,
            AnyOf: self._any,
            Category: self._among,
        }
        sought = self._finder.sought[name]
        own = [ways[type(sought.composite)](name, sought.composite)] if sought.composite else []
        own += [partial(self._implied.mentions, name)] * bool(sought.meaning.ranges or sought.meaning.near_ranges)
        if own:
            self.names[name] = lambda report: [mention for way in own for mention in way(report)]

    def _entry(self, whole: str, ever: bool = False) -> Any:
        sought = self._finder.sought[whole]
        return {"terms": [], "except": sought.exceptions, "when": "ever" if ever or sought.ever else "now"}

    def _part(self, part: str, whole: str, ever: bool = False) -> Way:
        finder, key = self._finder, f"{part}, part {len(self._parts[whole])} of {whole}"
        finder.seek(key, Sought(part, self._entry(whole, ever), finder.lexicon, finder.grammar))
        self._parts[whole].append(key)
        self._add(key)
        return lambda report: finder.find([report], [[key]])[0][key]

    def _past(self, name: str, threshold: Threshold) -> Way:
        subject, unit, limits = threshold
        subject = "temperature" if _FEVER.fullmatch(f"{subject} {unit}") else subject
        measure, number = measure_for([subject]), max(limits.values())
        possible = [unit for unit, (low, high) in measure.bare.items() if low <= number <= high] if measure else []
        unit = unit or next(iter(possible), "")
        try:
            subject = f"duration of {subject}" if convert(1, unit_named(unit), "day") and not measure else subject
        except ValueError:
            self._told[name] = {"unknown": [unit]}
            return lambda report: []
        told = " and ".join(_limit(side, limit) for side, limit in limits.items())
        self._told[name] = {"numbers": [f"{subject} {told} {unit}".strip()]}
        pick = {"pick": "largest" if "above" in limits else "smallest"} if len(limits) == 1 else {}
        read = self._column(subject, self._entry(name) | {"unit": unit} | limits | pick)
        guessed = subject.startswith("number of") and "node" not in subject  # "ribs 7 and 8" are two

        def way(report: Report) -> list[Mention]:
            answer = read(report)
            ordered = answer.value and "bound" in answer.value and _ORDER.match(report.text, answer.value["start"])
            return [m.doubted() if guessed or ordered else m for m in _as_mentions(answer, answer.label)]

        return way

    def _among(self, name: str, category: Category) -> Way:
        self._told[name] = {"numbers": [f"{category.column} {' or '.join(category.wanted)}"], "unknown": []}
        read = self._column(category.column, self._entry(name) | {"choices": category.choices})

        def way(report: Report) -> list[Mention]:
            answer = read(report)
            other = answer.value and answer.value["value"] not in category.wanted
            return _as_mentions(answer, "absent" if other else answer.label)

        return way

    def _column(self, name: str, entry: Entry) -> Callable[[Report], Valued]:
        reader = ValueReader(Columns({name: entry}, self._finder), None)
        return lambda report: reader.answer(reader.columns.passages(report), name)

    def _changed(self, name: str, change: Change) -> Way:
        found = self._part(change.subject, name)
        return lambda report: [read for m in found(report) if (read := changed(*change, m, report))]

    def _provided(self, name: str, proviso: Proviso) -> Way:
        found = self._part(proviso.main, name, proviso.ever)

        def way(report: Report) -> list[Mention]:
            mentions = found(report)
            return [proviso.read(mention, mentions, report) for mention in mentions]

        return way

    def _any(self, name: str, composite: AnyOf) -> Way:
        """Beside the user's own number, the lexicon's says nothing."""
        ways = [self._part(part, name) for part in composite.parts]
        numbered = any(map(threshold_of, composite.parts))
        return lambda report: [
            m
            for way in ways
            for m in way(report)
            if not (numbered and m.footing is Footing.NUMBER and m.doubts is None)
        ]

    def _both(self, name: str, pair: Pair) -> Way:
        first, second = self._part(pair.main, name), self._part(pair.other, name)

        def way(report: Report) -> list[Mention]:
            mains = first(report)
            others = second(report) if mains else []
            return [joined(pair, report, main, others) for main in mains]

        return way


def _limit(side: str, limit: float) -> str:
    """One that counts its own number has been moved by a hair."""
    typed = round(limit, 5)
    return f"{'at or ' * (typed != limit)}{side} {typed:.12g}"


def _as_mentions(answer: Valued, label: str) -> list[Mention]:
    if not (read := answer.chosen):
        return []
    ruling, doubts = Ruling(label, caveat="number"), tuple(read.doubts.items())
    return [replace(read.mention, ruling=ruling, footing=Footing.NUMBER, doubts=doubts)]

"""A report as statements: each unit, with the heading that changes what it means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import regex

from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.text.lines import BARE_HEADING, BLANK_LINE
from rationale_hf.text.units import Span

_INLINE = regex.compile(r"[#* \t]*(\p{L}[\p{L}\p{N} /&()_'’\-]{0,48}?)[* \t]*:(?!\d|//)[*\s]*")
_BARE = regex.compile(BARE_HEADING)
_RULED = regex.compile(r"[\W_]+")
_SHORT_ANSWER = regex.compile(r"(?:yes|no|none|negative|positive|absent|present|possibly|not seen)\W*", regex.I)
_ROLES = ("asked", "past", "other person", "technical", "findings")
_LATER_HEADING = regex.compile(r"\b(?:FINDINGS?|IMPRESSIONS?|CONCLUSIONS?|Findings|Impression|Conclusion)\s*:")
_STAND_IN = "x"


@dataclass(frozen=True)
class Statement:
    span: Span  # what is read
    units: tuple[int, ...]  # the evidence, should this statement decide
    ruling: Ruling | None = None  # what its heading says of everything in it
    heading: str = ""
    distant: bool = False  # the heading is some way off, so that its section may have ended unmarked


@dataclass(frozen=True)
class _Heading:
    unit: int
    name: str
    role: str | None
    alone: bool  # it is the whole unit


def statements(text: str, units: Sequence[Span], grammar: Grammar) -> list[Statement]:
    """In reading order. A heading alone is read with the unit after it, as in "Pneumothorax:" and "None."."""
    filled = [index for index, unit in enumerate(units) if not _RULED.fullmatch(text, *unit)]
    headings = {index: h for index in filled if (h := _heading(text, units, index, grammar))}
    by_unit = {index: Statement(units[index], (index,)) for index in filled}
    for index, following in zip_longest(filled, filled[1:]):
        alone = index in headings and headings[index].alone
        answered = following is not None and following not in headings
        if following is not None and answered and (alone or _asks(text, units[index], units[following])):
            by_unit[index] = Statement((units[index][0], units[following][1]), (index, following))
        elif alone:
            by_unit[index] = replace(by_unit[index], ruling=Ruling("asked"))
    order = list(headings.values())
    reported = any(heading.role == "findings" for heading in order)
    for heading, after in zip_longest(order, order[1:]):
        body = [index for index in range(heading.unit, after.unit if after else len(units)) if index in by_unit]
        for index, statement in _governed(text, units, heading, body, after, reported, grammar):
            by_unit[index] = statement
    return [part for statement in by_unit.values() for part in _ended(text, statement)]


def sections(text: str, units: Sequence[Span], grammar: Grammar) -> Iterator[str]:
    """For each unit, the last heading before or in it."""
    name = ""
    for index in range(len(units)):
        heading = _heading(text, units, index, grammar)
        yield (name := heading.name if heading else name)


def _governed(
    text: str,
    units: Sequence[Span],
    heading: _Heading,
    body: list[int],
    after: _Heading | None,
    reported: bool,
    grammar: Grammar,
) -> Iterator[tuple[int, Statement]]:
    """The units of a section whose meaning its heading changes."""
    first = body[min(heading.alone, len(body) - 1)]
    closed = after is not None and after.role in ("findings", "technical")
    cue = grammar.rule(f"{heading.name}: {_STAND_IN}", (len(heading.name) + 2, len(heading.name) + 3))
    # With no heading for the findings, and no layout to end the section, they must be among its sentences.
    start, end = units[first][0], units[after.unit][0] if after else len(text.rstrip())
    marked = reported or closed or bool(BLANK_LINE.search(text, start, end))
    line_end = text.find("\n", start, end)
    for index in body:
        if index > first and not closed and BLANK_LINE.search(text, units[index - 1][1], units[index][0]):
            return
        if heading.role in ("asked", "past", "other person", "technical"):
            prose = not marked and units[index][0] > line_end and grammar.reports(text[slice(*units[index])])
            if index > first and (heading.role == "technical" or (heading.role == "asked" and prose)):
                return
            label = "asked" if heading.role == "technical" else heading.role
            yield index, Statement(units[index], (index,), Ruling(label), heading.name, index > first and not closed)
        elif heading.alone and index > heading.unit and cue.label != "present":  # "No evidence of:" above a list
            if grammar.verb.search(text, *units[index]):
                return
            yield index, Statement(units[index], (heading.unit, index), cue, heading.name)


def _ended(text: str, statement: Statement) -> list[Statement]:
    """A heading may follow on the same line with no full stop before it: "HISTORY: cough FINDINGS: pneumonia"."""
    start, end = statement.span
    later = statement.ruling and _LATER_HEADING.search(text, start + 1, end)
    if not later:
        return [statement]
    return [replace(statement, span=(start, later.start())), Statement((later.start(), end), statement.units[-1:])]


def _heading(text: str, units: Sequence[Span], index: int, grammar: Grammar) -> _Heading | None:
    start, end = units[index]
    if inline := _INLINE.match(text, start, end):
        name, alone = inline[1], inline.end() == end
    elif _BARE.fullmatch(text, start, end):
        name, alone = text[start:end].strip("#* "), True
    elif later := _LATER_HEADING.search(text, start, end):
        name, alone = later[0].rstrip(": "), False
    else:
        return None
    # "INDICATION/HISTORY" has the role of its parts.
    parts = regex.split(r"\s*(?:/|&|\band\b)\s*", name.replace("_", " ").replace("(s)", ""), flags=regex.I)
    lists = grammar.cues.lists
    role = next((role for role in _ROLES if all(lists["headings", role].fullmatch(part) for part in parts)), None)
    if role and inline and _LATER_HEADING.search(text, inline.end(), end):
        return _Heading(index, name, "technical", False)
    return _Heading(index, name, role, alone)


def _asks(text: str, unit: Span, following: Span) -> bool:
    """As in "Fracture? No."."""
    return text[unit[1] - 1] == "?" and bool(_SHORT_ANSWER.fullmatch(text, *following))

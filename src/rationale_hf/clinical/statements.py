"""A report as statements: each unit, with the heading that changes what it means."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from string import ascii_lowercase
from typing import NamedTuple

import regex

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.spelling import is_english, swapped
from rationale_hf.text.lines import BARE_HEADING, BLANK_LINE
from rationale_hf.text.units import Span

_INLINE = regex.compile(r"[#* \t]*(\p{L}[\p{L}\p{N} /&()_'’\-]{0,48}?)[* \t]*:(?!\d|//)[*\s]*")
_FIELD = regex.compile(r"[-•\s]+\p{L}[\p{L} /]{0,40}:")
_BARE = regex.compile(BARE_HEADING)
_RULED = regex.compile(r"[\W_]+")
_SHORT_ANSWER = regex.compile(
    r"(?:(?P<plain>yes|no|none|nil|absent|present|not (?:seen|identified|present))|negative|positive|possibly)\W*",
    regex.I,
)
_TITLE = regex.compile(r"\s*((?:[\p{L}/&-]+ ){1,7}[\p{L}-]+)[ \t\r]*\n\s*\S")
_ROLES = ("asked", "past", "other person", "technical", "findings", "addendum", "other")
_LATER_HEADING = regex.compile(r"\b(?:FINDINGS?|IMPRESSIONS?|CONCLUSIONS?|Findings|Impression|Conclusion)\s*:")
_BACKGROUND = regex.compile(r"history|hx|clinical (?!question|query|indication)", regex.I)
_REFERRAL = regex.compile(r"history|hx|clinical(?! question| query)|indication|reason|refer|admitting", regex.I)
_ITEM = regex.compile(r"[-*•·–]|\(?\d{1,2}[.)]")
_CAPITALS = regex.compile(r"\p{Lu}[\p{Lu} /&]{5,40}")
_SHOWS = regex.compile(r"\b(?:show(?:s|ed)?|demonstrate[sd]?|reveal(?:s|ed)?|there (?:is|are))\b", regex.I)
_VISIT = regex.compile(
    r"^(?:(?:on|upon|at) (?:\w+ )?(?:exam|admission|arrival|presentation)|o/e\b"
    r"|(?:\w+ ){0,2}(?:exam(?:ination)?|vitals?|vital signs|lab(?:s|oratory)) )|\bnow presents\b",
    regex.I,
)
_SHORTEST_MISSPELT, _LONGEST_REMNANT = 7, 40  # characters
_STAND_IN = "x"


class Statement(NamedTuple):
    span: Span  # what is read
    units: tuple[int, ...]  # the evidence, should this statement decide
    ruling: Ruling | None = None  # what its heading says of everything in it
    heading: str = ""
    distant: bool = False  # the heading is some way off, so that its section may have ended unmarked
    body: int = 0  # where the words begin that the ruling is about
    under: tuple[int, str] | None = None  # the unit and the name of the heading that it stands under, whatever that is
    amends: bool = False  # it is in an addendum

    @property
    def referral(self) -> bool:
        """Whether it says why the patient was sent, which may be for a disease that is known."""
        return bool(self.ruling and self.ruling.label == "asked" and _REFERRAL.search(self.heading))

    @property
    def historical(self) -> bool:
        """Whether it gives the patient's background, although the heading also opens the referral's question."""
        return bool(self.ruling and self.ruling.label == "asked" and _BACKGROUND.search(self.heading))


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
        answered = following is not None and (
            following not in headings or bool(grammar.remnant.match(text, units[following][0]))
        )
        if following is not None and answered and (alone or _goes_on(text, units[index], units[following], grammar)):
            by_unit[index] = Statement((units[index][0], units[following][1]), (index, following))
        elif alone:
            by_unit[index] = by_unit[index]._replace(ruling=Ruling("asked", caveat="blank"))
    if 0 in by_unit and 0 not in headings and _is_title(text, units[0], grammar):
        title = text[slice(*units[0])]
        by_unit[0] = Statement(units[0], (0,), Ruling("asked"), title, distant=not title.isupper())
    order = list(_without_subheadings(headings.values()))
    reported = any(heading.role == "findings" for heading in order)
    visit = next((h.unit for h in reversed(order) if grammar.cues.lists["headings", "visit"].fullmatch(h.name)), 0)
    for at, heading in enumerate(order):
        # Above an examination of the patient, "History" is the present illness and no referral.
        if heading.name.lower() == "history" and heading.unit < visit and not reported:
            order[at], first = replace(heading, role="other"), by_unit[heading.unit]
            by_unit[heading.unit] = first._replace(units=(*first.units, visit))
        elif reported and grammar.cues.lists["headings", "referral"].fullmatch(heading.name):
            order[at] = replace(heading, role="asked")
    for heading, after in zip_longest(order, order[1:]):
        body = [index for index in range(heading.unit, after.unit if after else len(units)) if index in by_unit]
        for index, statement in _governed(text, units, heading, body, after, reported, grammar):
            by_unit[index] = statement
    under, amends = None, False
    for index, statement in by_unit.items():
        if own := headings.get(index):
            under, amends = (index, own.name), amends or own.role == "addendum"
        elif under and not (headings[under[0]].alone and under[0] == index - 1) and _parted(text, units, index):
            under = None
        elif under and not headings[under[0]].alone and _FIELD.match(text, *units[index]):
            under = None  # the next of "VASCULAR INVASION: none" and "- MARGINS: involved"
        if under or amends:
            by_unit[index] = statement._replace(under=under, amends=amends)
    return [part for statement in by_unit.values() for part in _ended(text, statement)]


def _without_subheadings(headings: Iterable[_Heading]) -> Iterator[_Heading]:
    """A history that has no text but further headings, such as "Cardiac:", goes on until a heading that is known."""
    last, inside = None, False
    for heading in headings:
        opens = (
            last is not None and last.role in ("past", "other person") and last.alone and last.unit + 1 == heading.unit
        )
        inside = heading.role is None and (inside or opens)
        if not inside:
            yield (last := heading)


def _parted(text: str, units: Sequence[Span], index: int) -> bool:
    return bool(BLANK_LINE.search(text, units[index - 1][1], units[index][0]))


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
    cue = _as_cue(heading.name, grammar)
    if heading.role not in _ROLES[:4] and cue.label == "present":
        return
    # With no heading for the findings, and no layout to end the section, they must be among its sentences.
    start, end = units[first][0], units[after.unit][0] if after else len(text.rstrip())
    marked = reported or closed or bool(BLANK_LINE.search(text, start, end))
    line_end = text.find("\n", start, end)
    for index in body:
        words = text[slice(*units[index])]
        listed = heading.role in ("past", "other person") and bool(_ITEM.match(words) or not grammar.reports(words))
        if index > first and not (closed or listed) and _parted(text, units, index):
            return
        if index > first and "\n" not in text[start : units[index][0]] and _moves_on(heading, words, grammar):
            return
        if heading.role == "technical" and _SHOWS.search(words) and not heading.name.lower().startswith("compar"):
            return
        if heading.role in ("asked", "past", "other person", "technical"):
            prose = not marked and units[index][0] > line_end and grammar.reports(words)
            if index > first and (heading.role == "technical" or (heading.role == "asked" and prose)):
                return
            label = "asked" if heading.role == "technical" else heading.role
            distant = grammar.reports(words) if heading.role == "technical" else index > first and not closed
            body_start = units[heading.unit][0] + len(heading.name) * heading.name.lower().endswith(
                ("allergy", "allergies")
            )
            yield index, Statement(units[index], (index,), Ruling(label), heading.name, distant, body_start)
        elif heading.alone and index > heading.unit:  # "No evidence of:" above a list
            if grammar.verb.search(text, *units[index]):
                return
            yield index, Statement(units[index], (heading.unit, index), cue, heading.name)


def _moves_on(heading: _Heading, words: str, grammar: Grammar) -> bool:
    """In running prose no layout ends a history. A sentence about the visit does, or one that is about no relative."""
    own = heading.role == "other person" and grammar.verb.search(words) and not grammar.of_others.search(words)
    return bool(own or (heading.role in ("past", "other person") and _VISIT.search(words)))


@lru_cache(2**10)
def _as_cue(heading: str, grammar: Grammar) -> Ruling:
    """What it says of a thing that follows it."""
    return grammar.rule(f"{heading}: {_STAND_IN}", (len(heading) + 2, len(heading) + 3))


def _ended(text: str, statement: Statement) -> list[Statement]:
    """A heading may follow on the same line with no full stop before it: "HISTORY: cough FINDINGS: pneumonia"."""
    start, end = statement.span
    later = statement.ruling and _LATER_HEADING.search(text, start + 1, end)
    if not later:
        return [statement]
    return [
        statement._replace(span=(start, later.start())),
        Statement((later.start(), end), statement.units[-1:], amends=statement.amends),
    ]


def _heading(text: str, units: Sequence[Span], index: int, grammar: Grammar) -> _Heading | None:
    start, end = units[index]
    if inline := _INLINE.match(text, start, end):
        name, alone = inline[1], inline.end() == end
    elif _BARE.fullmatch(text, start, end):
        name, alone = text[start:end].strip("#* "), True
    elif later := _LATER_HEADING.search(text, start, end):
        name, alone = later[0].rstrip(": "), False
    elif _is_bare(text, units, index, grammar):
        name, alone = text[start:end].partition("\n")[0].strip(), "\n" not in text[start:end]
    else:
        return None
    role = _role(name, grammar.cues)
    if role in _ROLES[:5] and inline and _LATER_HEADING.search(text, inline.end(), end):
        return _Heading(index, name, "technical", False)
    return _Heading(index, name, role, alone)


def _is_bare(text: str, units: Sequence[Span], index: int, grammar: Grammar) -> bool:
    """A line with no colon is a heading if it is a known one, or if it is in capitals and a list follows."""
    start, end = units[index]
    line = text[start : start + 60].partition("\n")[0].strip()
    if text[text.rfind("\n", max(start - 80, 0), start) + 1 : start].strip() or len(line) > min(end - start, 42):
        return False
    above_list = index + 1 < len(units) and _ITEM.match(text, units[index + 1][0]) and _CAPITALS.fullmatch(line)
    return line[0].isupper() and line[-1].isalpha() and bool(above_list or _role(line, grammar.cues))


@lru_cache(4096)
def _role(name: str, cues: Cues) -> str | None:
    """ "INDICATION/HISTORY" has the role of its parts. A long word may have a typing error."""
    parts = regex.split(r"\s*(?:/|&|\band\b)\s*", name.replace("_", " ").replace("(s)", ""), flags=regex.I)
    for spellings in (lambda part: [part], _misspellings):
        for role in _ROLES:
            if all(any(map(cues.lists["headings", role].fullmatch, spellings(part))) for part in parts):
                return role
    return None


def _misspellings(name: str) -> Iterator[str]:
    """What may have been meant."""
    yield name
    if _SHORTEST_MISSPELT <= len(name) <= 30 and not all(map(is_english, name.split())):  # "Material" is no "Maternal"
        yield from swapped(name)
        for at in range(1, len(name)):
            yield name[:at] + name[at + 1 :]
            yield from (name[:at] + letter + name[at + skip :] for letter in ascii_lowercase for skip in (0, 1))


def _goes_on(text: str, unit: Span, following: Span, grammar: Grammar) -> bool:
    """Whether the next unit means nothing without this one: "Fracture? No.", or "No effusion. Mild on the left."."""
    if answer := _SHORT_ANSWER.fullmatch(text, *following):
        return text[unit[1] - 1] == "?" or bool(answer["plain"] and not grammar.reports(text[slice(*unit)]))
    return following[1] - following[0] <= _LONGEST_REMNANT and bool(grammar.remnant.match(text, following[0]))


def _is_title(text: str, unit: Span, grammar: Grammar) -> bool:
    """As "US DVT LEFT LEG" is, on the first line."""
    line, titles = _TITLE.match(text), grammar.cues.lists["headings", "title"]
    if not line or line.end(1) != unit[1] or grammar.reports(line[1]) or grammar.cuts(line[1], ()):
        return False
    words = line[1].split()
    return bool(titles.fullmatch(words[0]) or titles.fullmatch(words[-1]))

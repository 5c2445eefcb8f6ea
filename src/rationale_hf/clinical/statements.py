"""A report as statements: each unit, with the heading that changes what it means."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import regex

from rationale_hf.clinical.headings import ITEM, LATER_HEADING, SETTING_ASIDE, Heading, Headings
from rationale_hf.clinical.nesting import parents, specimens
from rationale_hf.clinical.persons import goes_on_with_another
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.syntax import ASIDE
from rationale_hf.clinical.titles import titles
from rationale_hf.text.lines import BLANK_LINE
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_FIELD = regex.compile(r"[-•\s]+\p{L}[\p{L} /]{0,40}:")
_LABELLED = regex.compile(rf"{ITEM.pattern}|\p{{Lu}}[\p{{L}} /]{{1,30}} [-–—] ")
_MARKER = regex.compile(r"(?P<bullet>[-*•·–])|\(?(?:(?P<number>\d{1,2})|(?P<letter>\p{L}))[.)] ")
# These parts are the first report's, although an addendum may be printed above them.
_ORIGINAL = regex.compile(r"gross|macroscopic|history", regex.I)
_FIRST_ITEM = regex.compile(r"[^:]*:\s*\(?1[.)] ")
_RULED = regex.compile(r"[\W_]+")
_SHORT_ANSWER = spaced(
    r"(?:(?P<plain>yes|no|none|nil|absent|present|not (?:seen|identified|present))"
    r"|negative|positive|possibly|denie[sd])\W*",
    regex.I,
)
_BACKGROUND = regex.compile(r"history|hx|clinical (?!q|indication|concern|suspicion|impression|diagnosis$)", regex.I)
_REFERRAL = regex.compile(
    r"history|hx|clinical(?! q| concern| suspicion)|indication|reason(?!s? to)|refer|admitting|order|request"
    r"|^pre[ -]?op|^(?:signs|symptoms)|codes?$|condition|ICD",
    regex.I,
)
_SHOWS = regex.compile(r"\b(?:show(?:s|ed)?|demonstrate[sd]?|reveal(?:s|ed)?|there (?:is|are))\b", regex.I)
_VISIT = regex.compile(
    r"^(?:(?:on|upon|at) (?:\w+ )?(?:exam|admission|arrival|presentation)|o/e\b"
    r"|(?:\w+ ){0,2}(?:exam(?:ination)?|vitals?|vital signs|lab(?:s|oratory)) )|\bnow presents\b",
    regex.I,
)
_TODAY = spaced(
    r"^s?he (?:her|him)self\b|"
    r"^(?:(?:s?he|pt|(?:the )?patient) )?(?:now )?presents\b|\btoday (?:shows?|reveals?|with|for|s?he)\b",
    regex.I,
)
_ADMITTED = spaced(
    r"(?:s?he|pt|(?:the )?patient) (?:(?:was|is) admitted|presented) (?!.*\b(?:ago|last|previous\w*"
    r"|in (?-i:\p{Lu})\w+|\d{4})\b)",
    regex.I,
)
_LONGEST_REMNANT = 40  # characters


class Statement(NamedTuple):
    span: Span  # what is read
    units: tuple[int, ...]  # the evidence, should this statement decide
    ruling: Ruling | None = None  # what its heading says of everything in it
    heading: str = ""
    distant: bool = False  # the heading is some way off, so that its section may have ended unmarked
    body: int = 0  # where the words begin that the ruling is about
    under: tuple[int, str] | None = None  # the unit and the name of the heading that it stands under, whatever that is
    amends: bool = False  # it is in an addendum
    above: tuple[int, str] | None = None  # a wider one, as "LIVER:" is over "Size: enlarged", or its specimen's line

    @property
    def headings(self) -> list[tuple[int, str]]:
        """Those that it stands under, from the nearest."""
        return [heading for heading in (self.under, self.above) if heading]

    @property
    def referral(self) -> bool:
        """Whether it says why the patient was sent, which may be for a disease that is known."""
        return bool(self.ruling and self.ruling.label == "asked" and _REFERRAL.search(self.heading))

    @property
    def historical(self) -> bool:
        """Whether it gives the patient's background, although the heading also opens the referral's question."""
        return bool(self.ruling and self.ruling.label == "asked" and _BACKGROUND.search(self.heading))


def statements(text: str, units: Sequence[Span], reader: Headings) -> list[Statement]:
    """In reading order."""
    grammar, labelled = reader.grammar, reader.of(text, units)
    headings = {index: heading for index, heading in labelled.items() if not heading.line}
    by_unit = _with_neighbours(text, units, headings, grammar)
    for index in filter(by_unit.__contains__, titles(text, units, labelled, grammar)):
        title = text[slice(*units[index])]
        by_unit[index] = Statement(units[index], (index,), Ruling("asked", caveat="title"), title, not title.isupper())
    order = list(_without_subheadings(headings.values()))
    reported = any(heading.role == "findings" for heading in order)
    for heading, after in zip_longest(order, order[1:]):
        body = [index for index in range(heading.unit, after.unit if after else len(units)) if index in by_unit]
        by_unit.update(_governed(text, units, heading, body, after, reported, reader))
    _place_under(text, units, headings, by_unit, grammar)
    for label in (heading for heading in labelled.values() if heading.line):
        body = [index for index in _on_its_line(text, units, label.unit, labelled) if index in by_unit]
        own = dict(_governed(text, units, label, body, None, reported, reader)) if label.role else {}
        for index in body:
            amends = by_unit[index].amends
            by_unit[index] = own.get(index, by_unit[index])._replace(under=(label.unit, label.name), amends=amends)
    of_fields, of_diagnoses = parents(text, units, labelled, reader), specimens(text, units, labelled, reader)
    for index, statement in by_unit.items() if of_fields or of_diagnoses else ():
        parent = of_fields.get(statement.under[0]) if statement.under else None
        by_unit[index] = statement._replace(above=parent or of_diagnoses.get(index))
    return [part for statement in by_unit.values() for part in _ended(text, statement)]


def _with_neighbours(
    text: str, units: Sequence[Span], headings: dict[int, Heading], grammar: Grammar
) -> dict[int, Statement]:
    """Each unit's statement. A heading alone is read with the unit after it, as in "Pneumothorax:" and "None."."""
    filled = [index for index, unit in enumerate(units) if not _RULED.fullmatch(text, *unit)]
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
        if index and goes_on_with_another(text[slice(*units[index - 1])], text[slice(*units[index])]):
            by_unit[index] = by_unit[index]._replace(ruling=Ruling("other person", caveat="whose"))
        if index in headings and (witness := headings[index].witness):
            by_unit[index] = by_unit[index]._replace(units=(*by_unit[index].units, witness))
    return by_unit


def _place_under(
    text: str, units: Sequence[Span], headings: dict[int, Heading], by_unit: dict[int, Statement], grammar: Grammar
) -> None:
    under, amends = None, False
    for index, statement in by_unit.items():
        if own := headings.get(index):
            under, amends = (index, own.name), own.role == "addendum" or (amends and not _ORIGINAL.search(own.name))
        elif under and not (headings[under[0]].alone and under[0] == index - 1) and _parted(text, units, index):
            under = under if grammar.cues.wording("{discussion}").fullmatch(under[1]) else None  # it has paragraphs
        elif under and not headings[under[0]].alone and _FIELD.match(text, *units[index]):
            under = None  # the next of "VASCULAR INVASION: none" and "- MARGINS: involved"
        if under or amends:
            by_unit[index] = statement._replace(under=under, amends=amends)


def _on_its_line(text: str, units: Sequence[Span], first: int, headings: Container[int]) -> Iterator[int]:
    """The units that a label such as "Family history -" or "2. Liver:" speaks for."""
    yield first
    for index in range(first + 1, len(units)):
        start, end = units[index]
        if index in headings or "\n" in text[units[index - 1][1] : start] or _LABELLED.match(text, start, end):
            return
        yield index


def _without_subheadings(headings: Iterable[Heading]) -> Iterator[Heading]:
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


def _governed(
    text: str,
    units: Sequence[Span],
    heading: Heading,
    body: list[int],
    after: Heading | None,
    reported: bool,
    reader: Headings,
) -> Iterator[tuple[int, Statement]]:
    """The units of a section whose meaning its heading changes."""
    first = body[min(heading.alone, len(body) - 1)]
    closed = after is not None and after.role in ("findings", "technical")
    grammar, cue = reader.grammar, reader.as_cue(heading.name)
    if heading.role not in SETTING_ASIDE and cue.label == "present":
        return
    # With no heading for the findings, and no layout to end the section, they must be among its sentences.
    start, end = units[first][0], units[after.unit][0] if after else len(text.rstrip())
    marked = reported or closed or bool(BLANK_LINE.search(text, start, end))
    line_end = text.find("\n", start, end)
    numbered = not heading.alone and _FIRST_ITEM.match(text, *units[heading.unit])
    for index in body:
        words = text[slice(*units[index])]
        listed = heading.role in ("past", "other person") and bool(ITEM.match(words) or not grammar.reports(words))
        if index > first and not (closed or listed) and _parted(text, units, index):
            return
        if index > first and "\n" not in text[start : units[index][0]] and _moves_on(heading, words, grammar):
            return
        if index > first and heading.role in ("past", "other person") and _is_of_today(heading, words):
            return
        if heading.role == "technical" and _SHOWS.search(words) and not heading.name.lower().startswith("compar"):
            return
        if heading.role in SETTING_ASIDE:
            prose = not marked and units[index][0] > line_end and grammar.reports(words)
            if index > first and (heading.role == "technical" or (heading.role == "asked" and prose)):
                return
            label = "asked" if heading.role == "technical" else heading.role
            distant = grammar.reports(words) if heading.role == "technical" else index > first and not closed
            body_start = units[heading.unit][0] + len(heading.name) * heading.name.lower().endswith(
                ("allergy", "allergies")
            )
            yield index, Statement(units[index], (index,), Ruling(label), heading.name, distant, body_start)
        elif (heading.alone or numbered) and index > heading.unit:  # "No evidence of:" before a list
            listed = _marker(words) == ("number" if numbered else _marker(text[slice(*units[first])]))
            told = grammar.verb.search(words) and not (cue.label == "asked" and _marker(words))
            if not listed or told or grammar.cues.lists["present", "before"].match(words):
                return
            yield index, Statement(units[index], (heading.unit, index), cue, heading.name)


def _marker(item: str) -> str | None:
    """The kind of mark that it begins with, which the items of one list share."""
    marker = _MARKER.match(item)
    return marker and marker.lastgroup


def _moves_on(heading: Heading, words: str, grammar: Grammar) -> bool:
    """In running prose no layout ends a history. A sentence about the visit does, or one that is about no relative."""
    own = heading.role == "other person" and grammar.verb.search(words) and not grammar.of_others.search(words)
    return bool(own or (heading.role in ("past", "other person") and _VISIT.search(words)))


def _is_of_today(heading: Heading, words: str) -> bool:
    """A history with lines of its own may tell of an earlier admission."""
    return bool(_TODAY.search(words) or (heading.role == "past" and not heading.alone and _ADMITTED.match(words)))


def _ended(text: str, statement: Statement) -> list[Statement]:
    """A heading may follow on the same line with no full stop before it: "HISTORY: cough FINDINGS: pneumonia"."""
    start, end = statement.span
    later = statement.ruling and LATER_HEADING.search(text, start + 1, end)
    if not later:
        return [statement]
    return [
        statement._replace(span=(start, later.start())),
        Statement((later.start(), end), statement.units[-1:], amends=statement.amends),
    ]


def _goes_on(text: str, unit: Span, following: Span, grammar: Grammar) -> bool:
    """Whether the next unit means nothing without this one: "Fracture? No.", or "No effusion. Mild on the left."."""
    if answer := _SHORT_ANSWER.fullmatch(text, *following):
        words = ASIDE.sub("", text[slice(*unit)])
        return text[unit[1] - 1] == "?" or bool(answer["plain"] and not grammar.reports(words))
    return following[1] - following[0] <= _LONGEST_REMNANT and bool(grammar.remnant.match(text, following[0]))

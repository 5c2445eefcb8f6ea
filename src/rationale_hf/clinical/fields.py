"""A form may name a finding once and answer it in parts: "Effusion:" above "Right: none" and "Left: small"."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rationale_hf.clinical.mentions import Report
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.statements import Statement
from rationale_hf.text.units import Span

_ANSWERED = regex.compile(r"\W*(?P<part>\p{L}+)(?: side)? ?[:–-]\s*(?P<answer>\w.{0,80})", regex.I)
_KNOWN = r"(?:{degree}|{seen}|yes|no|none|nil|not|absent|negative|positive|possible)(?:{end}| {seen})"
_NOTHING = r"normal|unremarkable|no|(?:grade )?{zero}{end}"
_SIDE = regex.compile(r"left|right|[LR]t?", regex.I)


class Field(NamedTuple):
    statement: Statement  # its first unit is the heading's
    part: Span
    name: str  # what the part and the heading name together
    ruling: Ruling | None  # where the rules cannot read its answer


def fields(report: Report, grammar: Grammar) -> Iterator[Field]:
    says = grammar.cues.wording
    for statement in report.statements:
        heading = statement.above or statement.under
        answered = heading and heading[0] < statement.units[0] and _ANSWERED.fullmatch(report.text, *statement.span)
        if not (heading and answered) or report.words(report.units[heading[0]]).strip("#*: ") != heading[1]:
            continue
        part, answer = answered["part"], answered["answer"]
        known, sided = says(_KNOWN).match(answer), _SIDE.fullmatch(part)
        if sided or (known and grammar.is_adjective(part)):
            guess = Ruling("absent") if says(_NOTHING).match(answer) else Ruling("present", False, caveat="answer")
            whole = statement._replace(units=(heading[0], *statement.units))
            yield Field(whole, answered.span("part"), f"{part} {heading[1]}", None if known else guess)

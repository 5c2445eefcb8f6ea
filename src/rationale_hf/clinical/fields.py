"""A form may name a finding once and answer it in parts: "Effusion:" above "Right: none" and "Left: small"."""

from collections.abc import Iterator

import regex

from rationale_hf.clinical.mentions import Report
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.statements import Statement
from rationale_hf.text.units import Span

_ANSWERED = regex.compile(r"\W*(?P<part>\p{L}+)(?: side)? ?[:–-]\s*(?P<answer>\w\S*(?: \S+){0,3})", regex.I)
_KNOWN = r"(?:{degree}|{seen}|yes|no|none|nil|not|absent|negative|positive|possible)(?:{end}| {seen})"
_SIDE = regex.compile(r"left|right|[LR]t?", regex.I)


def fields(report: Report, grammar: Grammar) -> Iterator[tuple[Statement, Span, str]]:
    """Each such answer, with the word for its part, and the name that this word and the heading make together."""
    for statement in report.statements:
        heading = statement.above or statement.under
        if (
            not heading
            or heading[0] >= statement.units[0]
            or report.words(report.units[heading[0]]).strip("#*: ") != heading[1]
        ):
            continue
        answered = _ANSWERED.fullmatch(report.text, *statement.span)
        known = answered and grammar.cues.wording(_KNOWN).match(answered["answer"])
        if answered and known and (_SIDE.fullmatch(answered["part"]) or grammar.is_adjective(answered["part"])):
            whole = statement._replace(units=(heading[0], *statement.units))
            yield whole, answered.span("part"), f"{answered['part']} {heading[1]}"

"""An abbreviation that a report spells out means what the report says, as in "pericardial effusion (PE)"."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.text.units import Span, touches

_SHORT = regex.compile(r"\p{Lu}{2,5}")


def as_defined(report: Report, mentions: Sequence[Mention]) -> list[Mention]:
    """Of one finding. Where the long form does not name it, the abbreviation only raises a doubt."""
    spans = [mention.span for mention in mentions]
    defined = ((mention, _long_form(report.text, mention.span)) for mention in mentions)
    return [replace(m, footing=Footing.SIGN) if long and not touches(long, spans) else m for m, long in defined]


def _long_form(text: str, span: Span) -> Span | None:
    """The words whose initials spell it, before its brackets."""
    short = text[slice(*span)]
    if not _SHORT.fullmatch(short) or f"({short})" not in text:
        return None
    words = r"[\s-]+".join(rf"{letter}\p{{L}}+" for letter in short)
    match = regex.search(rf"\b{words}(?=\s*\((?-i:{short})\))", text, regex.I)
    return match and match.span()

"""An abbreviation that a report spells out means what the report says, as in "pericardial effusion (PE)"."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.text.units import Span, touches

_SHORT = regex.compile(r"\b\p{Lu}{2,5}\b")


def as_defined(report: Report, mentions: Sequence[Mention], lexicon: Lexicon) -> list[Mention]:
    """Of one finding. Where the long form does not name it, the abbreviation only raises a doubt."""
    text, spans = report.text, [mention.span for mention in mentions]

    def is_another(span: Span, short: regex.Match) -> bool:
        if not (long := _long_form(text, short[0])):
            return False
        if short.span() == span:
            return not touches(long, spans)
        meant = lexicon.closure(c for word in lexicon.vocabulary.words(text[slice(*long)]) for c in word.concepts)
        ambiguous = short[0] in lexicon.lists["ambiguous"]  # "mechanical ventilation (MV)"
        return ambiguous and meant.isdisjoint(lexicon.vocabulary.exactly(short[0]) or meant)

    misread = (any(is_another(span, short) for short in _SHORT.finditer(text, *span)) for span in spans)
    return [replace(m, footing=Footing.SIGN) if wrong else m for m, wrong in zip(mentions, misread, strict=True)]


def _long_form(text: str, short: str) -> Span | None:
    """The words whose initials spell it, before its brackets."""
    if f"({short})" not in text:
        return None
    words = r"[\s-]+".join(rf"{letter}\p{{L}}+" for letter in short)
    match = regex.search(rf"\b{words}(?=\s*\((?-i:{short})\))", text, regex.I)
    return match and match.span()

"""The one stage that makes a text readable, so that nothing after it needs to know how the text was exported."""

import html
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from rationale_hf.data import hl7, rtf
from rationale_hf.data.html import SIGN, html_text
from rationale_hf.text.document import MAX_CHARACTERS
from rationale_hf.text.tidying import BROKEN_WORD, ESCAPED, TWICE_ENCODED, tidied

_ENTITY = re.compile(r"&(?:lt|gt|amp|nbsp|quot|apos|[lr][sd]quo|[nm]dash|[lg]e|deg|times|#\d{1,6}|#x[0-9a-fA-F]{1,5});")
_TABLE_ROW = re.compile(r"^[ \t]*\|[^|\n]+\|.*\||\|[ \t]*(?:yes|no)[ \t]*(?:\||\r?$)", re.MULTILINE | re.IGNORECASE)
_LONGEST = 30 * MAX_CHARACTERS  # markup may hold pictures


def _without_entities(text: str) -> str:
    return text if SIGN.search(text) else _ENTITY.sub(lambda match: html.unescape(match[0]), text)


# Each form's sign and its reader, from the outside in: a message may carry RTF, and HTML may itself be escaped.
_FORMS: tuple[tuple[Any, Callable[[str], str]], ...] = (
    (hl7.START, hl7.message_text),
    (hl7.ESCAPE, lambda text: text if rtf.START.search(text) else hl7.unescaped(text)),
    (rtf.START, rtf.rtf_text),
    (_ENTITY, _without_entities),
    (SIGN, html_text),
)


def without_markup(text: str) -> str:
    """A text with none is returned as it is."""
    plain = text
    for sign, read in _FORMS if len(text) <= _LONGEST else ():
        plain = read(plain) if sign.search(plain) else plain
    return text if plain == text else tidied(plain)


def readable(text: str) -> str:
    plain = without_markup(text)
    return tidied(text) if plain == text and len(text) <= MAX_CHARACTERS else plain


def left_raw(text: str, evidence: str, mentions: Iterable[str]) -> str | None:
    """A sample of what `readable` would have changed: markup anywhere, or a broken word that is no term."""
    named = " ".join(mentions)
    sample = _markup(text) or next((word for word in BROKEN_WORD.findall(evidence) if word not in named), None)
    return sample and " ".join(sample.split())[:40]


@lru_cache(8)
def _markup(text: str) -> str | None:
    signs = (*(sign for sign, _ in _FORMS), ESCAPED, TWICE_ENCODED, _TABLE_ROW)
    return next((match[0] for sign in signs if (match := sign.search(text))), None)

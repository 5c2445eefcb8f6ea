"""An abbreviation that a report spells out means what the report says, as in "pericardial effusion (PE)"."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.vocabulary import FUNCTION_WORDS, stems
from rationale_hf.text.units import Span, touches

_SHORT = r"\p{Lu}[\p{L}\d]{0,4}\p{Lu}"
_DEFINED = regex.compile(rf"\(({_SHORT})s?\)")
_WORDS_BEFORE = regex.compile(r"(?r)(?:[\p{L}\d]+(?:['’]s)?[\s-]*){1,9}$")
_WORD = regex.compile(r"[\p{L}\d]+")
_FURTHEST_WORD = 120  # characters
_MOST_DEFINITIONS = 100

Read = Callable[[Statement, Span], Mention]


class _Definition(NamedTuple):
    short: str
    long: Span
    end: int  # of its brackets
    initials: bool  # whether its letters are just the initials of the long form


def as_defined(report: Report, mentions: list[Mention], lexicon: Lexicon, read: Read) -> list[Mention]:
    """Of one finding. An abbreviation stands for it if its long form does, and otherwise only raises a doubt."""
    for defined in _definitions(report.text):
        misread = _misread(report, mentions, defined, lexicon)
        mentions = [replace(m, footing=Footing.SIGN) if m.span in misread else m for m in mentions]
        if defined.short in lexicon.lists["ambiguous"] or lexicon.vocabulary.exactly(defined.short):
            continue  # the lexicon knows its other meanings
        if named := next(
            (m for m in mentions if m.footing.counts and _is_its_noun(m, defined.long, report.text)), None
        ):
            mentions += _later_uses(report, named, defined, mentions, read)
    return mentions


def _misread(report: Report, mentions: list[Mention], defined: _Definition, lexicon: Lexicon) -> set[Span]:
    """The mentions that rest on it, if it is another thing. "Atrioventricular (AV) block" does not rest on it."""
    spans = [mention.span for mention in mentions]
    resting = {
        (start, end)
        for start, end in spans
        if defined.short in report.text[start:end] and not (start <= defined.long[0] and end > defined.end)
    }
    if not resting or _is_otherwise(defined.short, report.words(defined.long), lexicon):
        return resting
    unnamed = defined.initials and not touches(defined.long, spans)
    return {span for span in resting if unnamed and report.words(span) == defined.short}


def _is_its_noun(mention: Mention, long: Span, text: str) -> bool:
    """As the dyskinesia is of "levodopa-induced dyskinesia (LID)", and the levodopa is not."""
    following = _WORD.findall(text, mention.span[1], long[1])[:1] if mention.span[1] < long[1] else []
    inside = long[0] <= mention.span[0] < long[1]
    return inside and not mention.ruling.site and FUNCTION_WORDS.issuperset(following)


def _later_uses(
    report: Report, named: Mention, defined: _Definition, known: list[Mention], read: Read
) -> list[Mention]:
    """The evidence for each holds the sentence that spelt it out. Two letters may well be something else again."""
    footing = named.footing if len(defined.short) > 2 else Footing.SCATTERED
    taken = {at for mention in known if mention.footing.counts for at in range(*mention.span)}
    short = regex.compile(rf"\b{defined.short}s?\b")
    return [
        replace(read(statement, use.span()), footing=footing).resting_on(named.statement.units)
        for statement in report.statements
        for use in short.finditer(report.text, *report.own_words(statement))
        if use.start() >= defined.end and use.start() not in taken
    ]


def _is_otherwise(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether the lexicon knows it as a thing that has nothing to do with this long form."""
    meant = lexicon.closure(concept for word in lexicon.vocabulary.words(long) for concept in word.concepts)
    known = lexicon.closure(lexicon.vocabulary.exactly(short) or ())
    shared = set(stems(long)).intersection(stems(" ".join(known)))
    return bool(known) and not shared and meant.isdisjoint(known - lexicon.broad or known)


@lru_cache(16)
def _definitions(text: str) -> list[_Definition]:
    """Each abbreviation in brackets, with the words before it that have its letters."""
    found: dict[str, _Definition] = {}
    for match in islice(_DEFINED.finditer(text), _MOST_DEFINITIONS):
        short, before = match[1], _WORDS_BEFORE.search(text, max(match.start() - _FURTHEST_WORD, 0), match.start())
        words = list(_WORD.finditer(text, *before.span())) if before else []
        words = [word for word in words if word[0] != "s"][-min(len(short) + 3, 2 * len(short)) :]
        initials = "".join(word[0][0] for word in words[-len(short) :]).upper() == short.upper()
        starts = (word.start() for word in ([words[-len(short)]] if initials else reversed(words)))
        start = next((at for at in starts if _has_its_letters(text[at : words[-1].end()], short)), None)
        if start is not None:
            found.setdefault(short, _Definition(short, (start, words[-1].end()), match.end(), initials))
    return list(found.values())


def _has_its_letters(long: str, short: str) -> bool:
    """In their order, and the first at its beginning (Schwartz and Hearst 2003)."""
    letters = iter(long.lower())
    return long[0].lower() == short[0].lower() and all(letter in letters for letter in short.lower())

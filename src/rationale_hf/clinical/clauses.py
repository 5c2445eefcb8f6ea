"""Where a list of places ends and the subject of the next clause begins.

In "a cyst in the liver, and the spleen and kidneys are normal", the spleen has no cyst.
"""

from itertools import takewhile

import regex

from rationale_hf.clinical.tokens import LISTING, Phrase

_SHOWS = regex.compile(r"show(?:s|ed)?|demonstrate[sd]?|reveal(?:s|ed)?|contains?|ha(?:s|ve|d)", regex.I)
_SINGULAR = regex.compile(r"is|was|appears|remains", regex.I)


def before_the_next_clause(own: Phrase, after: list[Phrase]) -> list[Phrase]:
    """Those of the phrases after a thing's own that may still say where it is."""
    items = list(takewhile(_is_only_a_place, after))
    if not items or len(items) == len(after):
        return after
    following = after[len(items)]
    if following.joint == "verb" and _SHOWS.fullmatch(following.tokens[0].text):
        last = items.pop()
        opens = own.has_verb or own.joint in ("verb", "cue", "colon") or last.is_definite
        return _without_its_subject(items, last) if opens else after
    return _without_its_subject(items, following) if _is_a_clause(following, own) else after


def _is_only_a_place(phrase: Phrase) -> bool:
    return phrase.joint in LISTING and phrase.only_places and not phrase.has_verb


def _is_a_clause(phrase: Phrase, own: Phrase) -> bool:
    """In "cysts in the liver and kidneys are seen", the verb is that of the cysts."""
    named = (phrase.has_verb or bool(phrase.having("site"))) and not phrase.tokens[0].is_copula
    return phrase.joint in LISTING and named and (phrase.is_normal or (phrase.has_verb and own.has_verb))


def _without_its_subject(items: list[Phrase], last: Phrase) -> list[Phrase]:
    """`last` is the last part of that subject. An article shows where the subject begins."""
    several = last.joint == "and" and not any(_SINGULAR.fullmatch(token.text) for token in last.tokens)
    if not (several and items) or (last.is_definite and not items[-1].is_definite):
        return items
    *items, first = items
    # A bare "and" has closed the earlier list: "enlarged liver and spleen, pancreas and kidneys normal".
    while (
        first.joint == "comma"
        and not first.is_definite
        and items
        and (items[-1].joint == "comma" or items[-1].is_definite)
    ):
        *items, first = items
    return items

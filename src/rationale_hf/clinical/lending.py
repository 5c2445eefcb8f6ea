"""Which words may say more of a thing: those of its own phrase, and those that the phrases around it lend."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile

import regex

from rationale_hf.clinical.tokens import Phrase, Token

LISTING = ("and", "comma")
PLACES_IT = regex.compile(r"(?:involv|affect)(?:es|s|ing)", regex.I)
# How far words may stand from their head, so that an endless sentence costs no more than a long one.
_NEAREST_WORDS, _NEAREST_PHRASES = 24, 6
_LEVEL = regex.compile(r"(?i:levels?|stations?)\b|[IV]+[ABab]?$")
_LIKEWISE = regex.compile(r"(?:as|(?:and )?so) (?:is|are|was|were)\b", regex.I)
_AS_BEFORE = ("unchanged", "stable")
_LONGEST_LABEL = 2  # words before a colon


def own_words(phrases: list[Phrase], head: Token) -> list[Token]:
    """The words that may say more of it, in reading order: its phrase's, and those that the next ones lend."""
    tokens = phrases[head.phrase].tokens
    at = bisect_right(tokens, head.word.start, key=lambda token: token.word.start)
    near = tokens[max(at - _NEAREST_WORDS, 0) : at + _NEAREST_WORDS]
    subject, predicate = _denied_clause(phrases, head.phrase - 2, 0), _denied_clause(phrases, head.phrase, 2)
    subject = subject or _subject_of_a_cue(phrases, head)
    return [*(subject or _lent_forward(phrases, head)), *near, *(predicate or _lent_back(phrases, head))]


def _denied_clause(phrases: list[Phrase], first: int, half: int) -> list[Token]:
    """One half of "diffusion is not restricted", which its cue cuts into three phrases."""
    clause = phrases[first : first + 3] if first >= 0 else []
    denied = len(clause) == 3 and clause[0].tokens[-1].is_copula and clause[1].tokens[-1].text.lower() == "not"
    return clause[half].tokens[-_NEAREST_WORDS:] if denied and clause[2].tokens[-1].adjective else []


def _subject_of_a_cue(phrases: list[Phrase], head: Token) -> list[Token]:
    """The first half of "the drain was removed", which is cut in two since its second is a cue."""
    phrase = phrases[head.phrase]
    passive = head.phrase and phrase.joint == "cue" and phrase.tokens[0].is_copula and head is phrase.tokens[-1]
    return phrases[head.phrase - 1].tokens[-_NEAREST_WORDS:] if passive else []


def _lent_forward(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "pleural and pericardial effusions", or "The liver and spleen are enlarged"."""
    lent: list[Token] = []
    for index in phrases_before(head, _NEAREST_PHRASES):
        phrase, later = phrases[index], phrases[index + 1]
        if later.joint == "colon" and len(phrase.tokens) <= _LONGEST_LABEL and not phrase.having("site"):
            return phrase.tokens + lent  # "Elevated: troponin"
        opening = next(iter(later.naming), head)
        if later.joint not in LISTING or opening is head or not _modifies(opening):
            break
        if not (run := _waiting(phrase)):
            break
        lent = run + lent
        if len(run) < len(phrase.naming):
            break
    return lent


def _lent_back(phrases: list[Phrase], head: Token) -> list[Token]:
    """As in "cysts in the liver and both kidneys", or "a fracture, probably acute"."""
    own, after = phrases[head.phrase], phrases_after(phrases, head)
    if after and after[0].joint == "colon" and len(own.tokens) <= _LONGEST_LABEL:  # "Allergies: latex, penicillin"
        answers = [after[0], *takewhile(lambda phrase: phrase.joint in LISTING, after[1:])]
        return [token for phrase in answers for token in phrase.tokens]
    if len(after) > 1 and after[0].tokens[-1].text.lower() == "which" and _only_qualifies(after[1]):
        return after[1].tokens  # "a hematoma, which is chronic"
    if len(after) > 1 and after[0].tokens[-1].text.lower() == "which" and not own.having("site"):
        verb, *place = after[1].tokens
        if PLACES_IT.fullmatch(verb.text) and all(token.role not in ("thing", "state") for token in place):
            return place  # "a tear which involves the meniscus"
    if after and own.has_verb and _is_likewise(after[0]):
        return after[0].tokens  # "The pelvis is dilated, as is the ureter."
    lent: list[Token] = []
    rest = own.tokens[own.tokens.index(head) + 1 :]
    waits = any(t.text.lower() in ("a", "an") for t in own.tokens[-2:]) or (
        len(own.tokens) == 1 and after and after[0].joint == "comma" and after[0].tokens[0].describes
    )
    waits = waits or (
        head.role == "state" and not (own.has_verb or own.having("site")) and after and _is_a_pair(after[0])
    )
    if head.adjective and (_lacks_its_noun(rest) if rest else waits):
        for phrase in takewhile(lambda phrase: phrase.joint in LISTING, after):
            lent += phrase.tokens  # "enlarged iliac and aortic nodes", "a distended and tender abdomen"
            if not _lacks_its_noun(phrase.naming):
                return lent
    lent = []
    for phrase in after:
        if phrase.joint not in (*LISTING, "cue") or phrase.having("thing", "state"):
            break
        ends = phrase.tokens[-1].text in _AS_BEFORE or _is_a_label(phrases, phrase)
        if phrase.joint == "comma" and phrase.tokens[0].role == "site" and ends:
            break  # "a cyst in the liver, kidneys unchanged", "chest: pain, neck: normal"
        if phrase.has_verb or phrase.is_normal or (own.having("site") and phrase.tokens[0].text.endswith("ing")):
            break
        if not phrase.having("site"):
            lent += [] if phrase.having("other") else phrase.tokens
            continue
        listed = own.tokens[-1].chunk > head.chunk or phrase.only_places
        # A list of places may go on to its noun, as in "in the hilar, paratracheal and subcarinal nodes".
        again = phrase.tokens[0].chunk > 0 or is_shared((lent or own.tokens)[-1]) or phrase is phrases[-1]
        if phrase.joint == "cue" or not listed or (is_shared(phrase.tokens[-1]) and not again):
            break
        lent += phrase.tokens
    return lent


def _is_likewise(phrase: Phrase) -> bool:
    words = " ".join(token.text for token in phrase.tokens[:3])
    return bool(_LIKEWISE.match(words)) and not phrase.having("thing", "state")


def _is_a_label(phrases: list[Phrase], phrase: Phrase) -> bool:
    return any(later.joint == "colon" for later in phrases_after(phrases, phrase.tokens[0])[:1])


def phrases_before(head: Token, most: int) -> Iterator[int]:
    return reversed(range(max(head.phrase - most, 0), head.phrase))


def phrases_after(phrases: list[Phrase], head: Token) -> list[Phrase]:
    return phrases[head.phrase + 1 : head.phrase + 1 + _NEAREST_PHRASES]


def _waiting(phrase: Phrase) -> list[Token]:
    """The words at its end that wait for the next phrase's noun, unless they have said something of their own."""
    run = list(takewhile(_modifies, reversed(phrase.tokens)))[::-1]
    rest = phrase.tokens[: len(phrase.tokens) - len(run)]
    if not run or (rest and rest[-1].is_copula and rest[0].text.lower() != "there"):
        return []
    placed = any(token.role in ("thing", "state") for token in rest) or (
        run[-1].role == "site" and phrase.having("state")
    )
    return [] if placed and not is_shared(run[-1]) else run


def _only_qualifies(phrase: Phrase) -> bool:
    return phrase.tokens[0].is_copula and not phrase.having("thing", "site", "state", "other")


def _is_a_pair(second: Phrase) -> bool:
    """As "and inflamed tonsil" is with "enlarged"."""
    first = next(iter(second.naming), None)
    return (
        second.joint == "and"
        and bool(first and first.adjective and first.role in ("state", "thing"))
        and not second.is_normal
    )


def _modifies(token: Token) -> bool:
    return token.role in ("site", "qualifier") or token.adjective


def _lacks_its_noun(tokens: list[Token]) -> bool:
    """Whether they only say where or of what kind something is, as "left iliac" and "level II" do."""
    waiting = all(_modifies(token) or _LEVEL.match(token.text) for token in tokens)
    return waiting and bool(tokens) and (tokens[-1].adjective or bool(_LEVEL.match(tokens[-1].text)))


def is_shared(token: Token) -> bool:
    """An adjective of place that ends a phrase belongs to the next phrase's noun."""
    return token.role == "site" and token.adjective

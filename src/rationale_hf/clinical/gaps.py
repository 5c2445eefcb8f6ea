"""Whether the words between a wording's parts leave it in doubt that the parts are said of each other."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token

# Words that only relate or count others, and so bring in no other thing.
_LINKING = regex.compile(
    r"\w{1,3}|over|under|about|above|below|around|between|through(?:out)?|across|along|within|into|from|down|each|both"
    r"|more|most|less|some|many|three|four|five|first|second|third|\w+th|found|like",
    regex.I,
)
_LANDMARK = regex.compile(r"above|below|beneath|between|overl(?:ying|ies)|project(?:s|ing|ed)", regex.I)
_OF_A_MEASURE = regex.compile(r"(?:level|count|concentration|value|reading|ratio|index|test|result)s?", regex.I)
_IN_BRACKETS = regex.compile(r"[^()]{0,30}\)")
_MOST_STRANGERS = 1


def is_interrupted(sentence: Sentence, head: Token, parts: Sequence[Token], lexicon: Lexicon) -> bool:
    """As in "pain using lidocaine before cardiac surgery", or in "blood clearance via the kidneys".

    In the second, the head only describes the noun after it.
    """
    inside = sentence.inside((parts[0].word.end, parts[-1].word.start))
    between = [token for token in inside if token not in parts]
    strangers = [token for token in between if _is_a_stranger(token, sentence.text, lexicon)]
    following = dict(pairwise(sentence.phrases[head.phrase].tokens)).get(head)
    owned = following in strangers and head.is_noun and following.role == "other" and not _may_be_a_verb(following)
    repeated = any(token.word.concepts == head.word.concepts for token in between)
    return owned or repeated or len(strangers) > _MOST_STRANGERS


def is_by_a_landmark(sentence: Sentence, parts: Sequence[Token]) -> bool:
    """Whether its place is only one that it lies near, as in "an abscess above the bladder"."""
    gaps = (sentence.inside((a.word.end, b.word.start)) for a, b in pairwise(parts) if b.role == "site")
    return any(_LANDMARK.fullmatch(token.text) for gap in gaps for token in gap)


def _is_a_stranger(token: Token, text: str, lexicon: Lexicon) -> bool:
    concept = token.word.concepts[0]
    idle = any(concept in words for words in (lexicon.idle, lexicon.framing, lexicon.treating))
    if not token.is_noun or token.describes or idle:
        return False
    relates = _LINKING.fullmatch(token.text) or _OF_A_MEASURE.fullmatch(token.text)
    return not (relates or _IN_BRACKETS.match(text, token.word.end))


def _may_be_a_verb(token: Token) -> bool:
    """As in "fluid layers in the pleural space"."""
    return token.text.lower().endswith(("s", "ing"))

"""Whether the words between a wording's parts leave it in doubt that the parts are said of each other."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import LANDMARK, Token, concepts_of
from rationale_hf.clinical.vocabulary import Concepts

# Words that only relate or count others, and so bring in no other thing.
_LINKING = regex.compile(
    r"\w{1,3}|over|under|about|above|below|around|between|through(?:out)?|across|along|within|into|from|down|each|both"
    r"|more|most|less|some|many|three|four|five|first|second|third|\w+th|found|like",
    regex.I,
)
_OUTSIDE = regex.compile(r"around|surround(?:s|ing|ed)|outside", regex.I)
_INVADES = regex.compile(r"invad(?:es|ing)|infiltrates|extend(?:s|ing)", regex.I)
_OF_A_MEASURE = regex.compile(r"(?:level|count|concentration|value|reading|ratio|index|test|result)s?", regex.I)
_IN_BRACKETS = regex.compile(r"[^()]{0,30}\)")
_ASIDE = regex.compile(r"\w+ly|very|left|right|both|bilateral|his|her|bright|dark|red|fresh|some|\d+", regex.I)
_GOES_ON = regex.compile(
    r"\w+(?:ed|ly)|\w{1,3}|\d.*|after|before|since|during|today|again|over|throughout|features?|findings?", regex.I
)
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


def is_a_phrase(sentence: Sentence, parts: Sequence[Token], concepts: Sequence[str]) -> bool:
    """Whether the words for these stand together, as in "delayed speech" and "speech is delayed"."""
    words = [next((part for part in parts if concept in part.concepts), None) for concept in concepts]
    if None in words:
        return False
    tokens = list(dict.fromkeys(filter(None, words)))
    ordered = sorted(tokens, key=lambda token: token.word.start)
    between = [token for token in sentence.inside((ordered[0].word.end, ordered[-1].word.start)) if token not in tokens]
    if any(token.phrase != ordered[0].phrase for token in tokens) and not any(token.is_copula for token in between):
        return False
    # "The spleen and the distal pancreas were resected."
    listed = ordered[0].role == "site" and [t.text.lower() for t in between if t.is_copula] in (["were"], ["are"])
    aside = ("function", "site", "qualifier") if listed and ordered[0].phrase != ordered[-1].phrase else ("function",)
    if not all(token.role in aside or _ASIDE.fullmatch(token.text) for token in between):
        return False
    tied = any(token.is_copula or token.text.lower() in ("of", "in") for token in between)
    turned = ordered != tokens and not (tied or (not between and (ordered[0].adjective or ordered[0].role == "site")))
    noun = dict(pairwise(sentence.phrases[ordered[-1].phrase].tokens)).get(ordered[-1])
    # "Pericardial window settings" are no pericardial window.
    owned = (
        noun
        and noun not in parts
        and (noun.is_noun or noun.role == "site")
        and not _GOES_ON.fullmatch(noun.text)
        and len(tokens) > 1
    )
    return not (turned or owned)


def is_of_a_lesion(sentence: Sentence, head: Token, wanted: Concepts, lexicon: Lexicon) -> bool:
    """In "a small cyst in the kidney" the kidney is not small, and in "a bright liver nodule" the liver not bright."""
    if head.role != "qualifier" and lexicon.lists["overall"].isdisjoint(head.word.concepts):
        return False
    rest = wanted - head.concepts
    if rest.isdisjoint(lexicon.sites) or not rest <= lexicon.describing:
        return False
    tokens = sentence.phrases[head.phrase].tokens
    named = concepts_of(takewhile(lambda token: token.role == "site", tokens[tokens.index(head) + 1 :]))
    passing = lexicon.lists["passing"]
    if head.adjective and named & passing and wanted.isdisjoint(named | passing):
        return True
    noun = _described(head, tokens)
    if noun and "area" in noun.concepts and "thickened" in wanted:
        return False  # a wall may be thickened in one place
    return bool(noun and (_is_focal(noun, lexicon) or (head.role, noun.role) == ("qualifier", "thing")))


def is_a_second_kind(sentence: Sentence, head: Token, heading: Concepts = frozenset()) -> bool:
    """As in "Vascular invasion: absent, capsular invasion: present", where the second takes no place from the first."""
    if not (noun := next((c for c in head.word.concepts if c in sentence.lexicon.lists["relations"]), None)):
        return False
    tokens = sentence.phrases[head.phrase].tokens
    described = any(token.role != "qualifier" and token.adjective for token in tokens[: tokens.index(head)][-1:])
    return (described or len(head.word.concepts) > 1) and (
        noun in heading or sentence.having[noun][0].phrase < head.phrase
    )


def takes_out_another(head: Token, wanted: Concepts, lexicon: Lexicon) -> bool:
    """Whether it is an operation on something else in the organ, as in "uterine myomectomy"."""
    organs = (lexicon.closure(wanted) & lexicon.sites) - lexicon.lists["regions"]
    return "removal" in wanted and head.word.concepts != ("removal",) and bool(organs) and not organs & head.concepts


def _described(adjective: Token, tokens: list[Token]) -> Token | None:
    """The noun after it, or else the subject, as in "the cyst in the kidney is small"."""
    at = tokens.index(adjective)
    noun = next((token for token in tokens[at + 1 :] if not (token.role == "site" or token.describes)), None)
    if noun and noun.role != "function":
        return noun
    subjects = (token for token in tokens[:at] if token.is_noun or (token.role == "site" and not token.adjective))
    return next(subjects, None) if any(token.is_copula for token in tokens[:at]) else None


def is_by_a_landmark(sentence: Sentence, head: Token, parts: Sequence[Token], lexicon: Lexicon) -> bool:
    """Whether its place is only one that it lies near, as in "an abscess above the bladder".

    An inflammation around an organ is usually that organ's, and a mass around it is not. A cancer that invades an
    organ may be another's.
    """
    gaps = [(b, sentence.inside((a.word.end, b.word.start))) for a, b in pairwise(parts) if "site" in (a.role, b.role)]
    outside = _is_focal(head, lexicon) and any(_OUTSIDE.fullmatch(token.text) for _, gap in gaps for token in gap)
    leading = [token.text for b, gap in gaps if b.role == "site" for token in gap]
    invades = "cancer" in head.concepts and any(map(_INVADES.fullmatch, leading))
    return outside or invades or any(map(LANDMARK.fullmatch, leading))


def _is_focal(token: Token, lexicon: Lexicon) -> bool:
    return any(not token.concepts.isdisjoint(lexicon.lists[kind]) for kind in ("local", "spots"))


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

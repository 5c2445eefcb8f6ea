"""Where a thing is, if its own phrase does not say: at the sentence's subject, or at a place that follows."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

import regex

from rationale_hf.clinical.lending import is_shared, phrases_after, phrases_before
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import LISTING, Phrase, Token
from rationale_hf.text.spacing import spaced

_FURTHEST_SUBJECT = 24  # phrases
_RESPECT = regex.compile(r"sized?|dimensions?|shape|contours?|outline|span|position", regex.I)
_UNLIKE = spaced(r"(?<=\bunlike )", regex.I)
_NONE_OF_THEM = spaced(r"(?<=(?:,|and|but) )none\b", regex.I)  # "stones, none in the duct"
_THERE_IS = spaced(r"(?:,|\band) there (?:is|are|was|were)\b", regex.I)
_WHICH_IS = spaced(r"(?<=, which (?:is|are|was|were|appears?) (?:\w+ly )?)", regex.I)
_PRESSING = frozenset(["mass effect", "effacement", "compression"])
_HOLDING = regex.compile(r"(?:contain|show|demonstrat)ing\b", regex.I)
# After a comma, these words say more of the thing before it.
_GOING_ON = spaced(
    r"(?:consistent|compatible|in keeping|typical|diagnostic|characteristic|\w{3,}ing the)\b"
    r"|(?<=\b(?:lesion|nodule|mass|focus), )an?(?: [\w-]+){1,3}\W*$",
    regex.I,
)


def subject_of(sentence: Sentence, head: Token) -> tuple[list[Token], bool]:
    """The words that say where it is, if its own phrase does not; and whether that is beyond doubt."""
    tokens, sure = _subject(sentence, head)
    own = sentence.phrases[head.phrase]
    # "Hardware in the tibia and a fracture of the fibula."
    apart = own.joint == "and" and own.located and any(token.chunk for token in tokens)
    if head.role == "thing" and (own.joint == "place" or apart):
        sure = sure and all(token.phrase > head.phrase for token in tokens)  # "The uterus is displaced by a mass."
    # "The right kidney is normal, and the left has a stone."
    before = sentence.phrases[head.phrase - 1].naming[-1:] if head.phrase else []
    sides = sentence.lexicon.lists["sides"]
    if tokens and before and before[0].phrase > tokens[-1].phrase and before[0].word.concepts[0] in sides:
        return [*(token for token in tokens if token.role != "qualifier"), *before], sure
    return tokens, sure


def _subject(sentence: Sentence, head: Token) -> tuple[list[Token], bool]:
    if head.adjective and head.phrase > 1 and _WHICH_IS.match(sentence.text, head.word.start):
        before = sentence.phrases[head.phrase - 2]
        if before.tokens[-1].role == "site" and not before.located and "lymph node" not in sentence.concepts:
            # "The prostate indents the bladder, which is thickened."
            return list(takewhile(lambda token: token.role != "function", reversed(before.tokens))), True
    for phrase in phrases_after(sentence.phrases, head):  # "Cysts and stones are seen in the left kidney."
        things = [token for token in phrase.having("thing") if not (phrase.joint == "verb" and token.adjective)]
        # In "a collection containing gas in the liver", the place is likely both things'.
        holds = phrase.joint == "with" or _HOLDING.match(sentence.text, phrase.tokens[0].word.start)
        if phrase.joint in ("stop", "place") or (things and phrase.joint not in LISTING and not holds):
            break
        if _NONE_OF_THEM.match(sentence.text, phrase.tokens[0].word.start) or _is_a_new_clause(sentence, head, phrase):
            break
        if any(not _PRESSING.isdisjoint(token.word.concepts) for token in things):
            break  # "A hematoma with mass effect on the ventricle."
        if head.role == "state" and head.adjective and phrase.joint in ("verb", "with"):
            break  # "It is enlarged and shows stones in the duct."
        if phrase.located and not (things and phrase.joint == "comma"):
            beyond = [*phrase.located, *_listed_after(sentence, phrase)], not things
            return _earlier_subject(sentence, head, beyond) if things and holds else beyond
        if phrase.having("site"):
            break
    return _earlier_subject(sentence, head, ([], True))


def _is_a_new_clause(sentence: Sentence, head: Token, phrase: Phrase) -> bool:
    """As in "The duct shows no stone and there is a stone in the kidney"."""
    return bool(_THERE_IS.search(sentence.text, head.word.end, phrase.tokens[-1].word.end))


def _listed_after(sentence: Sentence, phrase: Phrase) -> Iterator[Token]:
    """The rest of "in hilar, paratracheal and subcarinal nodes"."""
    for later in phrases_after(sentence.phrases, phrase.tokens[-1]):
        if not (is_shared(phrase.tokens[-1]) and later.joint in LISTING):
            return
        yield from (phrase := later).tokens


def _earlier_subject(sentence: Sentence, head: Token, otherwise: tuple[list[Token], bool]) -> tuple[list[Token], bool]:
    earlier = [index for index in phrases_before(head, _FURTHEST_SUBJECT) if sentence.placing(sentence.phrases[index])]
    since = sentence.phrases[earlier[0] + 1 : head.phrase + 1] if earlier else []
    goes_on = any(_GOING_ON.match(sentence.text, phrase.tokens[0].word.start) for phrase in since)
    # "The gallbladder is distended, with several stones."
    for index in filter(partial(_is_subject, sentence), earlier):
        if not (goes_on and _is_wider(sentence, index, earlier[0])):
            phrase, said = sentence.phrases[index], sentence.phrases[index + 1].joint == "verb"
            return _with_list(sentence, index), said or phrase.has_verb or not _is_done_with(phrase)
    for index in earlier[:1]:  # "A liver lesion, probably a cyst."
        joints = {phrase.joint for phrase in since}
        if sentence.phrases[index].joint != "place" and (joints != {"comma"} or goes_on):
            return sentence.placing(sentence.phrases[index]), joints.isdisjoint(("and", "with", "stop"))
    return otherwise


def _is_done_with(phrase: Phrase) -> bool:
    """After "Liver normal" a report may go on to another organ. After "Liver normal in size" more is to come."""
    return phrase.is_normal and not any(_RESPECT.fullmatch(token.text) for token in phrase.tokens)


def _is_subject(sentence: Sentence, index: int) -> bool:
    """Whether the phrase is about its organ, and not about some other thing in it."""
    phrase = sentence.phrases[index]
    opens = (
        phrase.joint in ("stop", "colon") or phrase.has_verb or sentence.phrases[index + 1].joint in ("verb", "colon")
    )
    anew = phrase.only_places and sentence.phrases[index - 1].is_normal  # "liver normal, kidney with a cyst"
    opens = opens or (anew and sentence.phrases[index + 1].joint == "with")
    predicate = phrase.tokens[-1] if phrase.has_verb else None
    others = (token for token in phrase.having("thing") if not token.adjective and token is not predicate)
    return opens and bool(phrase.having("site")) and not any(others)


def _is_wider(sentence: Sentence, index: int, other: int) -> bool:
    """As the first place is in "Chest: nodules in the lungs, consistent with metastases"."""
    wide, narrow = ({c for t in sentence.placing(sentence.phrases[at]) for c in t.concepts} for at in (index, other))
    return wide & sentence.lexicon.sites < narrow & sentence.lexicon.sites


def _with_list(sentence: Sentence, index: int) -> list[Token]:
    """As in "The liver and spleen show"."""
    tokens = sentence.placing(sentence.phrases[index])
    while index and sentence.phrases[index].joint in LISTING and sentence.phrases[index - 1].only_places:
        if _UNLIKE.match(sentence.text, sentence.phrases[index - 1].tokens[0].word.start):
            break
        index -= 1
        tokens = sentence.placing(sentence.phrases[index]) + tokens
    opening, listed = sentence.phrases[index - 1], index and sentence.phrases[index].joint == "and"
    if listed and opening.located and opening.having("thing", "other") and _has_no_verb_yet(sentence, index):
        return sentence.placing(opening) + tokens  # "Lesions in the liver and spleen are"
    return tokens


def _has_no_verb_yet(sentence: Sentence, index: int) -> bool:
    return not any(p.has_verb or p.is_normal or p.joint in ("verb", "cue") for p in sentence.phrases[:index])

"""That a tumour has grown into a place, or has not, which a report may say without a word such as "invasion"."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.meaning import Wording
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.units import Span

# The first of these need no tumour as their subject.
_ENTERS = regex.compile(
    r"(?r)\b(?:(?P<plain>invad(?:es?|ed|ing)|invasi(?:on|ve)\s+(?:in)?to|invasion(?:\s+(?:of|through)|(?<=of\s+\w+)\s*:)"
    r"|tumou?r\s+exten(?:t|sion)\s*:)|infiltrat(?:es|ing(?=\s+(?:the|in|through)))|penetrat(?:es|ed|ing)|breach(?:es|ing)"
    r"|involv(?:es?|ing)|exten(?:ds?|ded|ding|sion)(?:\s+\w+ly)?[\s.]+(?:into|through|beyond))(?!\w)",
    regex.I,
)
_SHORT_OF = regex.compile(
    r";|,\s+and\s+the\b|\b(?:not?|but|without|free|spar\w+|short|within|from|near|close|(?:over|under)lying|beneath|abut\w*|approach\w*"
    r"|adjacent|up\s+to|towards?|with|which|is|are|of(?<!invasion\s+of)(?=\s+the\s+\w+\s+of))\b|(?<!into.*)\bto\s+the\s+$",
    regex.I,
)
_BUT_NOT_THROUGH = regex.compile(r",?\s+but\s+not\s+(?:through|beyond),?", regex.I)
_FOUND_IN = regex.compile(
    r"\s+(?:(?:is|was)\s+)?(?:\w+ly\s+|also\s+)?(?:present|seen|identified|found)\s+(?:with)?in\s+(?:the\s+)?(?:\w+\s+)?",
    regex.I,
)
_VERDICT = regex.compile(
    r"(?:(?:,\s*|,?\s+and\s+)(?:\w+\s+)?\w+)*(?:,\s*(?:left|right|bilateral))?\s*(?::|-|\b(?:is|are|was|were)\b)?\s*(?:\w+ly\s+)?"
    r"(?:(?P<no>negative|uninvolved|not\s+(?:involved|invaded)|spared|(?:free|clear)(?=[\s.]+of[\s.]+\w+|\W*$))"
    r"|positive|involved|invaded|infiltrated)(?:[\s.]+(?:of|for|by)[\s.]+(?P<what>[\w\s.-]{3,30}))?(?=\W*$|\s*[,;.(]|\s+\w+ly|(?<=\w))",
    regex.I,
)
_DISEASE = regex.compile(
    r"tumou?r|carcinoma|cancer|malignan|neoplas|melanoma|sarcoma|lymphoma|involvement|disease", regex.I
)
_FURTHEST, _LONGEST_PLACE = 110, 3  # characters, and words


class Reached(NamedTuple):
    words: Span  # on which the rules are asked whether it holds
    span: Span
    denied: bool = False
    guessed: bool = False


class Spread:
    """For a name such as "seminal vesicle invasion"."""

    def __init__(self, lexicon: Lexicon, named: list[Wording]) -> None:
        relations = (wording for wording in named if wording.head in lexicon.lists["relations"])
        places = (wording.concepts - {wording.head, "tumor"} for wording in relations)
        self.places = [place for place in places if place and place.isdisjoint(lexicon.lists["worded"])]

    def within(self, sentence: Sentence) -> Iterator[Reached]:
        for place in self.places:
            for span in _spans(sentence, place) if place <= sentence.concepts else ():
                if reached := _entered(sentence, span) or _judged(sentence.text, span) or _found_in(sentence, span):
                    yield reached


def _spans(sentence: Sentence, place: Concepts) -> Iterator[Span]:
    """Where its words stand together, and describe no margin or node."""
    tokens = sentence.tokens
    for at, first in enumerate(tokens):
        run: list[Token] = []
        for token in tokens[at : at + _LONGEST_PLACE] if place & first.concepts else ():
            run.append(token)
            if place <= frozenset().union(*(other.concepts for other in run)):
                following = tokens[at + len(run) :][:2]
                if not any(
                    {"margin", "lymph node"} & t.concepts and t.chunk == token.chunk and t.phrase == token.phrase
                    for t in (*run, *following)
                ):
                    yield first.word.start, token.word.end
                break


def _entered(sentence: Sentence, span: Span) -> Reached | None:
    verb = _ENTERS.search(sentence.text, max(span[0] - _FURTHEST, 0), span[0])
    if not verb or _SHORT_OF.search(_BUT_NOT_THROUGH.sub("", sentence.text[verb.end() : span[0]])):
        return None
    if not (
        verb["plain"]
        or any("mass" in t.concepts or "lesion" in t.word.concepts for t in sentence.inside((0, verb.start())))
    ):
        return None
    # In "invades the muscle of the bladder" and "into the fat around the rectum", the organ may only say which.
    owner = regex.search(r"\b(?:of|around)\s+(?:the\s+)?$", sentence.text[verb.end() : span[0]], regex.I)
    return Reached(verb.span(), (verb.start(), span[1]), guessed=bool(owner))


def _judged(text: str, span: Span) -> Reached | None:
    """ "Seminal vesicles: negative", "The renal vein is involved"."""
    verdict = _VERDICT.match(text, span[1])
    if not verdict or (verdict["what"] and not _DISEASE.search(verdict["what"])):
        return None
    if not (verdict["what"] or verdict["no"] or not verdict[0].lower().endswith("positive") or ":" in verdict[0]):
        return None
    return Reached(span, (span[0], verdict.start("what") if verdict["what"] else verdict.end()), bool(verdict["no"]))


def _found_in(sentence: Sentence, span: Span) -> Reached | None:
    for token in sentence.inside((max(span[0] - _FURTHEST, 0), span[0])):
        if "tumor" in token.concepts and _FOUND_IN.fullmatch(sentence.text, token.word.end, span[0]):
            return Reached((token.word.start, token.word.end), (token.word.start, span[1]), guessed=True)
    return None

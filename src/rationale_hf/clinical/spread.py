"""That a tumour has grown into a place, or has not, which a report may say without a word such as "invasion"."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.meaning import Wording
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import concepts_of
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

# The first of these need no tumour as their subject.
_ENTERS = regex.compile(
    r"(?r)\b(?:(?P<plain>invad(?:es?|ed|ing)|invasi(?:on|ve)\s+(?:in)?to|invasion(?:\s+(?:of|through)|(?<=of\s+\w+)\s*:)"
    r"|tumou?r\s+exten(?:t|sion)\s*:)|infiltrat(?:es|ing(?=\s+(?:the|in|through)))|penetrat(?:es|ed|ing)|breach(?:es|ing)"
    r"|involv(?:es?|ing)|exten(?:ds?|ded|ding|sion)(?:\s+\w+ly)?[\s.]+(?:into|through|beyond))(?!\w)",
    regex.I,
)
_SHORT_OF = regex.compile(
    r";|,\s+and\s+the\b|\b(?:displac|compress|caus|encas|distort|deviat|obstruct)(?:es|ing)\b|"
    r"\b(?:not?|but|without|free|spar\w+|short|within|from|near|close|(?:over|under)lying|beneath|abut\w*|approach\w*"
    r"|adjacent|up\s+to|towards?|with|which|is|are|of(?<!invasion\s+of)(?=\s+the\s+\w+\s+of))\b|(?<!into.*)\bto\s+the\s+$",
    regex.I,
)
# The last noun before the verb that could be its subject.
_SUBJECT = regex.compile(
    r"(?r)(?P<other>\b(?:inflammation|infiltrates?|o?edema|ulcer|abscess|incision|fibrosis|ha?ematoma|in[ -]situ|such"
    r"|often|usually)\b(?:\s+(?:around|of)\s+the\s+\w+)?)|(?<!(?:around|of)\s+the\s+)\b(?:tumou?r|mass|lesion|\w+oma|cancer)\b",
    regex.I,
)
_IS_A_SUBJECT = regex.compile(r"(?:\s+and\s+(?:the\s+)?\w+)?\s+(?:is|are)\s+(?!invol|invad)", regex.I)
_BESIDE = regex.compile(r"p(?:eri|ara)(?!met|cardi|tone|oste|neu?[ma])", regex.I)
_BUT_NOT_THROUGH = regex.compile(r",?\s+but\s+not\s+(?:through|beyond),?", regex.I)
_BUT_NOT = regex.compile(r"\bbut\s+not\s+(?:into\s+)?(?=the\b)", regex.I)
_SPARES = spaced(r"\b(?P<verb>spar(?:es|ing)) the (?:(?:\w+,? ){1,3}and (?:the )?)?$", regex.I)
_FOUND_IN = regex.compile(
    r"(?:\s+thrombus)?\s+(?:(?:is|was)\s+)?(?:\w+ly\s+|also\s+)?(?:present|seen|identified|found)\s+(?:with)?in\s+(?:the\s+)?(?:\w+\s+)?",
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
_EXTRA = regex.compile(r"extra-?(\w+) (?:extension|invasion|spread)", regex.I)
_LEAVES = spaced(
    r"\b(?:(?P<stays>(?<!\bnot )(?:confined|limited) (?:to|within))"
    r"|(?:exten|spread|invad)\w* (?:beyond|outside(?: of)?)) (?:the )?$",
    regex.I,
)
_FURTHEST, _LONGEST_PLACE = 110, 3  # characters, and words


class Reached(NamedTuple):
    words: Span  # on which the rules are asked whether it holds
    span: Span
    denied: bool = False
    guessed: bool = False


class Spread:
    """For a name such as "seminal vesicle invasion"."""

    def __init__(self, lexicon: Lexicon, wordings: list[Wording]) -> None:
        relations = lexicon.lists["relations"]
        naming = (w for w in wordings if w.names_it and w.head in relations | lexicon.lists["judged"])
        places = dict.fromkeys(w.concepts - relations - {"tumor"} for w in naming if w.concepts & relations)
        self.places = [place for place in places if place and place.isdisjoint(lexicon.lists["worded"])]
        self._judged = lexicon.lists["judged"]
        left = (_EXTRA.fullmatch(wording.text) for wording in wordings if wording.names_it)
        organs = (lexicon.concepts_in(word[1]) & lexicon.sites for word in left if word)
        self.organs = [organ for organ in organs if organ]  # that it has left, as in "extrathyroidal extension"

    def within(self, sentence: Sentence) -> Iterator[Reached]:
        for span in (span for organ in self.organs if organ <= sentence.concepts for span in _spans(sentence, organ)):
            said = _LEAVES.search(sentence.text, max(span[0] - _FURTHEST, 0), span[0])
            if said and (said["stays"] or "mass" in sentence.concepts):
                yield Reached(said.span(), (said.start(), span[1]), denied=bool(said["stays"]))
        for place in self.places:
            for span in _spans(sentence, place) if place <= sentence.concepts else ():
                if not place.isdisjoint(self._judged):
                    verdict = _judged(sentence.text, span)
                    yield from [verdict] if verdict and verdict.denied else ()
                elif reached := _entered(sentence, span) or _judged(sentence.text, span) or _found_in(sentence, span):
                    yield reached
                elif said := _SPARES.search(sentence.text, max(span[0] - _FURTHEST, 0), span[0]):
                    yield Reached(said.span("verb"), (said.start(), span[1]), denied=True)


def _spans(sentence: Sentence, place: Concepts) -> Iterator[Span]:
    """Where its words stand together, and only they say what is meant: not in "renal artery" or "hilar nodes"."""
    for phrase in sentence.phrases:
        tokens = phrase.tokens
        for at in (at for at, token in enumerate(tokens) if place & token.concepts):
            ends = (end for end in range(at + 1, at + _LONGEST_PLACE + 1) if place <= concepts_of(tokens[at:end]))
            if (end := next(ends, None)) is None:
                continue
            rest = list(takewhile(lambda token: token.role != "function", tokens[end : end + 2]))
            beside = _BESIDE.match(tokens[at].text) and "fatty" not in place
            beside = beside or ("vessel" in tokens[at].concepts and place.isdisjoint(tokens[at].word.concepts))
            others = (token for token in rest if token.role in ("site", "thing", "state") or token.text == "fossa")
            if not beside and all(place & token.concepts or "wall" in token.concepts for token in others):
                yield tokens[at].word.start, tokens[end - 1].word.end


def is_of_another_process(text: str, first: int, verb: int) -> bool:
    """Whether what extends or involves is an inflammation or the like, and no tumour."""
    subject = _SUBJECT.search(text, first, verb)
    return bool(subject and subject["other"])


def _entered(sentence: Sentence, span: Span) -> Reached | None:
    text = sentence.text
    verb = _ENTERS.search(text, max(span[0] - _FURTHEST, 0), span[0])
    if not verb:
        return None
    *spared, between = _BUT_NOT.split(_BUT_NOT_THROUGH.sub("", text[verb.end() : span[0]]))
    if _SHORT_OF.search(between):
        return None
    if is_of_another_process(text, 0, verb.start()) or _IS_A_SUBJECT.match(text, span[1]):
        return None
    tumours = (t for t in sentence.inside((0, verb.start())) if "mass" in t.concepts or "lesion" in t.word.concepts)
    if not (verb["plain"] or any(tumours)):
        return None
    # In "invades the muscle of the bladder" and "into the fat around the rectum", the organ may only say which.
    owner = regex.search(r"\b(?:of|around)\s+(?:the\s+)?$", sentence.text[verb.end() : span[0]], regex.I)
    guessed = bool(owner) or verb[0].lower().startswith("invol")
    return Reached(verb.span(), (verb.start(), span[1]), bool(spared), guessed)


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

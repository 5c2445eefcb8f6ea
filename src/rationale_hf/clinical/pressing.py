"""A mass effect, which a report more often tells than names: "the cyst displaces the uterus"."""

from collections.abc import Iterable, Iterator

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_PRESSES = spaced(
    r"\b(?<!\b(?:by|after|on) )(?:displac|compress|effac|indent|deform|distort|flatten|splay|push|deviat)"
    r"(?:(?:e?s|ing)(?= (?:\w+ly |on |upon )?(?:the(?! image)|both|adjacent|surrounding|neighbou?ring)\b)"
    r"|(?P<passive>ed)(?= (?:\w+ly |to the \w+ )?by\b))"
    r"|(?<=\b(?:caus(?:es|ing)|produc(?:es|ing)|result(?:s|ing) in) (?:\w+ ){0,2})"
    r"(?:displacement|compression|effacement|deviation|bowing)(?= of\b| ?[.,;]| ?$)",
    regex.I,
)
_ANOTHER_SUBJECT = spaced(r"(?r);|\b(?:and|but|while) (?=(?:(?!\w+ly |also |it )\w+ ){1,3}$)", regex.I)
_FURTHEST_SUBJECT, _FURTHEST_AGENT = 150, 50  # characters


def pressing_things(sought: Concepts, lexicon: Lexicon) -> Concepts:
    """Those whose pressing states the finding. Only a mass effect has any."""
    return lexicon.lists["bulky"] if sought == {"mass effect"} else frozenset()


def pressings(sentence: Sentence) -> Iterator[Span]:
    """The words that say that something which takes up room does so to its neighbour."""
    lists = sentence.lexicon.lists
    for said in _PRESSES.finditer(sentence.text) if sentence.concepts.isdisjoint(lists["harms"]) else ():
        start, end = said.span()
        if said["passive"]:
            agents = _things(sentence.inside((end, end + _FURTHEST_AGENT)))[:1]
        else:
            anew = _ANOTHER_SUBJECT.search(sentence.text, 0, start)
            agents = _things(sentence.inside((max(start - _FURTHEST_SUBJECT, anew.end() if anew else 0), start)))
        if any(token.concepts & lists["bulky"] for token in agents):
            yield start, end


def _things(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if token.role == "thing" and token.is_noun]

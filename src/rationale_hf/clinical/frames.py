"""Names that ask something about a finding, such as "family history of diabetes", and what a ruling means for each."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS
from rationale_hf.clinical.rules import Ruling

_ANOTHERS = Ruling("other person")


def _of_an_absence(ruling: Ruling) -> Ruling:
    """To deny the pulses is to state "absent pulses". To name them does not say that they are there."""
    if ruling.label == "absent":
        return Ruling("absent" if ruling.caveat == "normal" else "present", caveat="denial")
    if ruling.label == "present":
        return Ruling("absent", caveat="denial") if ruling.firm else Ruling("not mentioned", False, True)
    return ruling


def _of_the_family(ruling: Ruling) -> Ruling:
    """Here it is the patient, like a wife or a friend, who is another person."""
    if ruling.label != "other person" or ruling.caveat == "unrelated" or ruling.beneath == "asked" or ruling.site:
        return _ANOTHERS
    return Ruling(ruling.beneath if ruling.beneath in ANSWERS[1:3] else "present", caveat="earlier")


def _of_a_habit_given_up(ruling: Ruling) -> Ruling:
    """Who does not smoke may once have, and who is said to smoke may since have stopped."""
    if ruling.label == "past":
        return Ruling(ruling.beneath or "present", caveat="earlier")
    return Ruling("absent", False, caveat="denial") if ruling.label in ("present", "absent") else ruling


class Frame(NamedTuple):
    words: regex.Pattern  # of the name, which are not looked for
    read: Callable[[Ruling], Ruling]


_FRAMES = (
    Frame(regex.compile(r"^(?:absent|(?:absence|lack)[ _]of)[ _](?=\w)", regex.I), _of_an_absence),
    Frame(
        regex.compile(
            r"^(?:positive[ _])?(?:family[ _](?:history|hx)|fhx?)[ _:]+(?:(?:of|for)[ _])?(?=\w)"
            r"|(?<=\w)[ _](?:family[ _](?:history|hx)|in[ _](?:the[ _])?family)$",
            regex.I,
        ),
        _of_the_family,
    ),
    Frame(
        regex.compile(r"^(?:former|ex)[ _-](?=smok|tobacco|drink|alcohol|.*\buser?$)", regex.I), _of_a_habit_given_up
    ),
)


def frame_of(name: str, lexicon: Lexicon) -> Frame | None:
    """None for a name that the lexicon has as a whole, since it knows how an absent kidney is stated."""
    concepts = frozenset(concept for word in lexicon.vocabulary.wording(name) for concept in word.concepts)
    return None if concepts in lexicon.entries else next((f for f in _FRAMES if f.words.search(name)), None)

"""What a tumour's stage says in code: "pT3N1M0" has metastases in the nodes, and no distant ones."""

from collections.abc import Iterator

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.meaning import Wording
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.spread import Reached
from rationale_hf.clinical.vocabulary import Concepts

_MEANINGS = {"N": "lymph node metastasis", "M": "distant metastasis"}
_NEXT = r"(?:[a-d]|mi)?(?: ?\([\w/+-]{1,8}\))?[\s,;/-]{0,3}y?[cp]?"
# Only after a T category or a small p is a letter with a digit sure to be a stage.
_STAGE = regex.compile(
    rf"\b(?:[ymr]{{0,2}}(?:(?<clinical>c)|p)?T(?:[0-4Xx]|is){_NEXT}|y?p)(?<N>N[0-3Xx])(?:{_NEXT}(?<M>M[01Xx]))?"
)


class Codes:
    def __init__(self, lexicon: Lexicon, wordings: list[Wording]) -> None:
        """A code states every finding that it is a kind of, and denies only its own."""
        named = [wording.concepts for wording in wordings if wording.names_it and "metastasis" in wording.concepts]
        self._stating = {letter for letter in _MEANINGS for concepts in named if concepts <= _meant(letter, lexicon)}
        self._denying = self._stating if len(self._stating) == 1 else {"M"}

    def within(self, sentence: Sentence) -> Iterator[Reached]:
        for stage in _STAGE.finditer(sentence.text) if self._stating else ():
            for letter in (letter for letter in _MEANINGS if stage[letter] and stage[letter][1].isdecimal()):
                denied = stage[letter][1] == "0"
                if letter in (self._denying if denied else self._stating):
                    yield Reached(stage.span(letter), stage.span(letter), denied, guessed=bool(stage["clinical"]))


def _meant(letter: str, lexicon: Lexicon) -> Concepts:
    return lexicon.closure(c for word in lexicon.vocabulary.wording(_MEANINGS[letter]) for c in word.concepts)

"""Whether a wording's parts were picked from two items of a list that each have their own."""

from collections.abc import Sequence
from itertools import permutations

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token, concepts_of


def is_crossed(sentence: Sentence, head: Token, parts: Sequence[Token], lexicon: Lexicon) -> bool:
    """As "left" and "kidney" are in "stones in the right kidney and left ureter"."""

    def has_a_rival(item: int, token: Token) -> bool:
        others = sentence.phrases[item].tokens
        said, own = concepts_of(others), token.word.concepts[0]
        if own in said:
            return False
        if token.role == "site":
            return any(other.role == "site" for other in others)
        return not said.isdisjoint(lexicon.opposites.get(own, ()))

    return any(
        one.role == "qualifier" and has_a_rival(other.phrase, one) and has_a_rival(one.phrase, other)
        for one, other in permutations((part for part in parts if part is not head), 2)
        if one.phrase != other.phrase
    )

"""What is particular to left and right: both together, and organs that have neither."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from rationale_hf.clinical.mentions import Mention
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern


def with_both(passages: Passages, found: list[Candidate], choices: Iterable[str]) -> list[Candidate]:
    """ "A left effusion and a small right effusion" are bilateral, if that is a choice."""
    both = next((choice for choice in choices if choice.casefold() in ("bilateral", "both")), None)
    sided = (c for c in found if str(c.value).casefold() in ("left", "right") and c.tie > Tie.NEAR and c.holds)
    for one, other in pairwise(sided) if both else ():
        together = passages.index(one.span[0]) == passages.index(other.span[0])
        said = one.tie == Tie.SAID and (other.tie == Tie.SAID or (together and other.support == one.support))
        if one.value != other.value and said and (together or not passages.are_apart(one.span, other.span)):
            span = (one.span[0], other.span[1]) if together else one.span
            joined = replace(one, span=span, value=both, support=(*one.support, other.span, *other.support))
            return [joined.guessed(passages) if c is one else c for c in found if c is not other]
    return found


def is_in_the_midline(passages: Passages, things: Sequence[Mention]) -> bool:
    """Whether the organ that is most often named with the thing has no sides."""
    lexicon = passages.finder.lexicon
    stated = (thing for thing in things if passages.status(thing) != "absent")
    organs = Counter(site for thing in stated for site in sorted(passages.sites(thing.span) - lexicon.broad))
    return any(pattern("{midline}").fullmatch(organ) for organ, _ in organs.most_common(1))

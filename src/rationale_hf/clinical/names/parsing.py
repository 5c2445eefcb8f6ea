"""Take a tidied name apart. A proviso is outermost, then a category, then a frame, and then any other composite."""

from functools import partial
from typing import NamedTuple

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.names.alternatives import spelt_out
from rationale_hf.clinical.names.categories import Category
from rationale_hf.clinical.names.composites import Composite, Pair, composite_of
from rationale_hf.clinical.names.frames import Frame, frame_of
from rationale_hf.clinical.names.provisos import proviso_of
from rationale_hf.clinical.rules import Grammar


class Parts(NamedTuple):
    frame: Frame | None
    plain: str  # without the frame's words
    spelt: str  # its alternatives, each whole, with "or" between them
    composite: Composite | None = None


def taken_apart(name: str, lexicon: Lexicon, grammar: Grammar, bare: bool) -> Parts:
    """A user's terms say how the whole name is worded, so only a `bare` name has a frame or is a composite."""
    spell = partial(spelt_out, lexicon=lexicon, is_adjective=grammar.is_adjective)
    spelt = spell(name)
    if not bare:
        return Parts(None, name, spelt)
    if proviso := proviso_of(name.replace("_", " ")):
        main = taken_apart(proviso.main, lexicon, grammar, bare)
        return Parts(None, name, spelt, proviso._replace(own=not (main.frame or main.composite)))
    composite, (frame, rest) = composite_of(name, spelt, lexicon), frame_of(name, lexicon)
    if frame and not (isinstance(composite, Category) or (isinstance(composite, Pair) and composite.link == "and")):
        return Parts(frame, rest, spell(rest))
    return Parts(None, name, spelt, composite)

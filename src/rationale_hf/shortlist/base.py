"""What a shortlist is, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rationale_hf.selection.case import Case
from rationale_hf.text.document import Document


@dataclass(frozen=True)
class Pick:
    shown: Document  # what the model reads
    widen: Callable[[Case], Case]  # a case about that, as one about the whole document


class Shortlist:
    """This one shows the model everything."""

    selects = False  # the pick is itself the evidence, so nothing is attributed or searched for afterwards

    def pick(self, documents: Sequence[Document]) -> list[Pick | None]:
        """None for a document that is read whole."""
        return [None] * len(documents)

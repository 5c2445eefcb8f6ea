"""Pick the units that the model is shown."""

from rationale_hf.shortlist.base import Pick, Shortlist
from rationale_hf.shortlist.fresh import Fresh
from rationale_hf.shortlist.passages import Passages

__all__ = ["Fresh", "Passages", "Pick", "Shortlist"]

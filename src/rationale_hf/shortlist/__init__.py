"""Pick the units that the model is shown."""

from rationale_hf.shortlist.base import Pick, Shortlist
from rationale_hf.shortlist.fresh import Fresh

__all__ = ["Fresh", "Pick", "Shortlist"]

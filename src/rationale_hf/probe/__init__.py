"""The only inference code that calls a model."""

from rationale_hf.probe.core import Probe, grouped
from rationale_hf.probe.gradients import Job, gradients
from rationale_hf.probe.runner import Runner

__all__ = ["Job", "Probe", "Runner", "gradients", "grouped"]

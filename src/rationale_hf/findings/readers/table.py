"""Which reader a model is."""

from rationale_hf.calls.options import Options
from rationale_hf.findings.readers.base import Reader
from rationale_hf.findings.readers.nli import Nli, Prompted
from rationale_hf.findings.readers.taught import Taught
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Scorer


def reader_for(runner: Scorer, options: Options) -> Reader:
    taught = settings_of(runner.model.config).get("taught")
    return (Taught if taught else Prompted if runner.head == "prompt" else Nli)(runner, options)

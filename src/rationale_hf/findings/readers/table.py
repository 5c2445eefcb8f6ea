"""Which reader a model is, under each value of `reader`."""

from collections.abc import Callable

from rationale_hf.calls.options import Options
from rationale_hf.findings.readers.base import Reader
from rationale_hf.findings.readers.nli import Nli
from rationale_hf.findings.readers.prompted import Prompted
from rationale_hf.findings.readers.rules import Rules
from rationale_hf.findings.readers.searching import Searching
from rationale_hf.findings.readers.taught import Taught
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Scorer

READERS: dict[tuple[str, str], Callable[[Scorer, Options], Reader]] = {
    ("auto", "classifier"): Nli,
    ("auto", "taught"): Taught,
    ("auto", "language"): lambda runner, options: Searching(Prompted(runner, options)),
    ("model", "classifier"): lambda runner, options: Searching(Nli(runner, options)),
    ("model", "language"): lambda runner, options: Searching(Prompted(runner, options)),
    **{("rules", kind): Rules for kind in ("classifier", "taught", "language")},
}


def reader_for(runner: Scorer, options: Options) -> Reader:
    taught = settings_of(runner.model.config).get("taught")
    kind = "taught" if taught else "language" if runner.head == "prompt" else "classifier"
    if (options.reader, kind) not in READERS:
        raise ValueError("A taught model reads only the mentions that the rules find, so `reader` cannot be 'model'.")
    return READERS[options.reader, kind](runner, options)

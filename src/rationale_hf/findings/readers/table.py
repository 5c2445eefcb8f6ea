"""Which reader a model is, under each value of `reader`."""

from collections.abc import Callable

from rationale_hf.calls.options import Options
from rationale_hf.findings.readers.base import Reader
from rationale_hf.findings.readers.nli import Nli
from rationale_hf.findings.readers.prompted import Prompted
from rationale_hf.findings.readers.rules import Rules
from rationale_hf.findings.readers.searching import Searching
from rationale_hf.findings.readers.taught import FineTuned, as_taught, with_reviews
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Scorer

READERS: dict[tuple[str, str], Callable[[Scorer, Options], Reader]] = {
    ("auto", "classifier"): Nli,
    ("auto", "fine-tuned"): FineTuned,
    ("auto", "language"): lambda runner, options: Searching(Prompted(runner, options)),
    ("model", "classifier"): lambda runner, options: Searching(Nli(runner, options)),
    ("model", "language"): lambda runner, options: Searching(Prompted(runner, options)),
    **{("rules", kind): Rules for kind in ("classifier", "fine-tuned", "language")},
}


def reader_for(runner: Scorer, options: Options) -> Reader:
    taught = {} if options.reader == "rules" else settings_of(runner.model.config).get("taught", {})
    kind = "fine-tuned" if "leads" in taught else "language" if runner.head == "prompt" else "classifier"
    if not taught:
        return READERS[options.reader, kind](runner, options)
    began = taught.get("reader", "auto")
    if options.reader not in ("auto", began):
        raise ValueError("A taught model reads as the reader that it began with did, so `reader` cannot be 'model'.")
    return with_reviews(READERS[began, kind](runner, as_taught(options, taught)), taught.get("reviews", ()))

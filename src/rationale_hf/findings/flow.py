"""The flow for findings: read, verify, and attribute words if a method was given."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rationale_hf.calls.options import Options
from rationale_hf.claims.explainer import suited
from rationale_hf.claims.flow import Draft, Flow
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.entries import has_value
from rationale_hf.findings.answer import Answer
from rationale_hf.findings.derived import Derived
from rationale_hf.findings.discovery import Discovery
from rationale_hf.findings.prediction import predictions, with_every_statement
from rationale_hf.findings.predictor import Predictor
from rationale_hf.findings.readers.searching import Searching
from rationale_hf.findings.readers.table import reader_for
from rationale_hf.findings.values import ValueReader
from rationale_hf.findings.words import add_words
from rationale_hf.probe import Scorer
from rationale_hf.results import Prediction
from rationale_hf.selection.rounding import unsettled_finding
from rationale_hf.text.document import Document
from rationale_hf.values.columns import Columns

_IDLE_OPTIONS = ("candidate_labels", "labels", "multi_label", "select", "unit")


class UnknownNameWarning(UserWarning):
    """A column of `not mentioned` may mean only that its name was not understood."""


class FindingsFlow(Flow):
    def __init__(self, runner: Scorer, options: Options) -> None:
        for name in _IDLE_OPTIONS:
            if getattr(options, name) not in (getattr(Options, name), "given", "all"):
                raise ValueError(f"`{name}` does not apply to `findings`: the evidence is the sentence that decides.")
        if options.shortlist not in ("auto", False):
            raise ValueError("With `findings`, `shortlist` is 'auto', or False to read only the sentences with a term.")
        super().__init__(runner, suited(options, runner))
        given = self.options.findings or {}
        plain = {name: entry for name, entry in given.items() if not has_value(entry)}
        # With values alone, no model is asked but a language model.
        idle = {} if plain or runner.head == "prompt" else {"reader": "rules", "method_given": False}
        self.reader = reader_for(runner, replace(self.options, findings=plain or given, **idle))  # type: ignore[arg-type]
        self.findings = {name: entry | self.reader.findings.get(name, entry) for name, entry in given.items()}
        asks = isinstance(self.reader, Searching) and runner.head == "prompt"
        self._values = ValueReader(Columns(given, self.reader.finder), self.reader.model if asks else None)  # type: ignore[attr-defined]
        self._sought = {name: self.reader.finder.sought[name] for name in plain}
        self._derived = Derived(self.reader.finder, list(plain))
        self.reader.finder.sources[:0] = [self._derived] if self._derived.names else []

    def expanded(self) -> dict[str, dict[str, list[str]]]:
        """What each name stood for."""
        return {name: self._derived.expanded(name) for name in self._sought}

    def explain(self, inputs: Iterable[Any]) -> Iterator[list[Prediction]]:
        unseen = {name for name, sought in self._sought.items() if sought.meaning.unknown}
        for results in super().explain(inputs):
            unseen -= {str(prediction["query"]) for prediction in results if prediction["label"] != "not mentioned"}
            yield results
        if unseen and not isinstance(self.reader, Searching):
            names = ", ".join(map(repr, sorted(unseen)[:10]))
            message = f"The lexicon does not know {names}, and no text has those words. Other wording would be missed."
            warnings.warn(message, UnknownNameWarning, stacklevel=2)

    def discover(self, sample: Iterable[str], pool: Iterable[str]) -> Discovery:
        """Further terms, from what the model finds in the sample. Each is tried on the texts of the pool."""
        assert isinstance(self.reader, Searching)
        report = partial(self.reader.finder.report, language=self.options.language)
        discovery = Discovery(self.reader, [report(Document(text)) for text in pool], self.options.seed)
        for text in sample:
            with self.afresh().session() as flow:
                discovery.read(report(Document(text)), flow._probes.exact)
        with self.afresh().session() as flow:
            discovery.propose(flow._probes.exact)
        return discovery

    def predictor(self) -> Predictor:
        """For use inside `session()`."""
        options, probes = self.options, self._probes
        quick = probes.predicting(not options.method_given or options.method.forward_only)
        return Predictor(self.reader, options.language, probes.exact, quick, self._values)

    def _draft(self, documents: Sequence[Document]) -> Draft:
        if any(document.query for document in documents):
            raise ValueError("`findings` take the place of the query. Give one or the other.")
        options, probes, names = self.options, self._probes, list(self.findings)
        predictor = self.predictor()
        answers = predictor.answers([(document, names) for document in documents])
        if options.select == "given":
            answers = self._with_given(documents, answers)
        if options.select == "all":
            answers = with_every_statement(predictor, answers, options.alpha)
        every = predictions(predictor, answers, options.alpha)
        if options.method_given:
            plain = [index for index, answer in enumerate(answers) if answer.name in self._sought]
            add_words(self.reader, probes, [answers[i] for i in plain], [every[i] for i in plain])
        results = [every[start : start + len(names)] for start in range(0, len(every), len(names))]
        rounded = enumerate(results) if predictor.quick is not probes.exact else ()
        return results, [index for index, of_text in rounded if any(map(unsettled_finding, of_text))]

    def _with_given(self, documents: Sequence[Document], answers: Sequence[Answer]) -> list[Answer]:
        names = list(self.findings)
        quotes = [Quotes(document, self.reader.finder, self.options.language, names) for document in documents]
        return [
            replace(answer, given=quotes[number // len(names)].supplied(answer.report.units, answer.name))
            for number, answer in enumerate(answers)
        ]

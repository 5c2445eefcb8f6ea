"""The flow for findings: read, verify, and attribute words if a method was given."""

from collections.abc import Sequence
from dataclasses import replace

from rationale_hf.calls.options import Options
from rationale_hf.claims.explainer import suited
from rationale_hf.claims.flow import Draft, Flow
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.mentions import Finder
from rationale_hf.findings.answer import Answer
from rationale_hf.findings.prediction import predictions, with_every_statement
from rationale_hf.findings.predictor import Predictor
from rationale_hf.findings.readers.table import reader_for
from rationale_hf.findings.words import add_words
from rationale_hf.probe import Scorer
from rationale_hf.selection.rounding import unsettled_finding
from rationale_hf.text.document import Document

_IDLE_OPTIONS = ("candidate_labels", "labels", "multi_label", "select", "unit")


class FindingsFlow(Flow):
    def __init__(self, runner: Scorer, options: Options) -> None:
        for name in _IDLE_OPTIONS:
            if getattr(options, name) not in (getattr(Options, name), "given", "all"):
                raise ValueError(f"`{name}` does not apply to `findings`: the evidence is the sentence that decides.")
        if options.shortlist not in ("auto", False):
            raise ValueError("With `findings`, `shortlist` is 'auto', or False to read only the sentences with a term.")
        super().__init__(runner, suited(options, runner))
        self.reader = reader_for(runner, self.options)
        self.finder = Finder(options.rules, self.reader.findings)
        self.finder.sources += self.reader.sources(self.finder)

    def _draft(self, documents: Sequence[Document]) -> Draft:
        if any(document.query for document in documents):
            raise ValueError("`findings` take the place of the query. Give one or the other.")
        options, probes, names = self.options, self._probes, list(self.reader.findings)
        quick = probes.predicting(not options.method_given or options.method.forward_only)
        predictor = Predictor(self.finder, self.reader, options.language, probes.exact, quick)
        answers = predictor.answers([(document, names) for document in documents])
        if options.select == "given":
            answers = self._with_given(documents, answers)
        if options.select == "all":
            answers = with_every_statement(predictor, answers, options.alpha)
        every = predictions(predictor, answers, options.alpha)
        if options.method_given:
            add_words(self.reader, probes, answers, every)
        results = [every[start : start + len(names)] for start in range(0, len(every), len(names))]
        rounded = enumerate(results) if quick is not probes.exact else ()
        return results, [index for index, of_text in rounded if any(map(unsettled_finding, of_text))]

    def _with_given(self, documents: Sequence[Document], answers: Sequence[Answer]) -> list[Answer]:
        names = list(self.reader.findings)
        quotes = [Quotes(document, self.finder, self.options.language, names) for document in documents]
        return [
            replace(answer, given=quotes[number // len(names)].supplied(answer.report.units, answer.name))
            for number, answer in enumerate(answers)
        ]

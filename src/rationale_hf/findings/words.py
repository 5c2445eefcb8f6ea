"""Word attributions for a finding: those of the model's vote on the deciding clause, set in the whole report."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from rationale_hf.claims.explainer import Explainer
from rationale_hf.findings.answer import Answer
from rationale_hf.findings.readers.base import Reader
from rationale_hf.probe import Probes
from rationale_hf.results import Prediction, Word
from rationale_hf.text.document import Document
from rationale_hf.text.units import split_words


def add_words(reader: Reader, probes: Probes, answers: Sequence[Answer], predictions: Sequence[Prediction]) -> None:
    for label, own_label in reader.labels.items():
        options = replace(reader.options, labels=[own_label], unit="word", precision="full")
        chosen = [
            (answer.report.text, asked, prediction)
            for answer, prediction in zip(answers, predictions, strict=True)
            if answer.label == label and answer.deciding
            if (asked := reader.asked(answer.report, answer.name, answer.deciding.mention))
        ]
        clauses = [Document(regex.sub(r"\s", " ", text[slice(*a.premise)]), a.query) for text, a, _ in chosen]
        cases = Explainer(probes.exact.runner, options).on(probes).predict(clauses, ranked=True)
        for (text, asked, prediction), (case,) in zip(chosen, cases, strict=True):
            starts = (asked.premise[0] + start for start, _ in case.claim.units)
            scores = dict(zip(starts, case.attribution.units.tolist(), strict=True))
            prediction["words"] = [Word(start=a, end=b, attribution=scores.get(a, 0.0)) for a, b in split_words(text)]
            prediction["settings"]["method"] = case.attribution.method or options.method.name

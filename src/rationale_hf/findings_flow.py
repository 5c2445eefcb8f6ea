"""The flow for findings, on an explainer's model: read, verify, and attribute words if a method was given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rationale_hf.findings.mentions import ANSWERS, Finder
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.prediction import predictions, with_every_statement
from rationale_hf.findings.reader import Judge, Question, Reader
from rationale_hf.findings.stock import Stock
from rationale_hf.findings.taught import Taught
from rationale_hf.findings.terms import Findings, terms_of
from rationale_hf.findings.weighing import Vote
from rationale_hf.findings.words import deciding_clause, words_of
from rationale_hf.options import Options
from rationale_hf.quotes import Quotes
from rationale_hf.results import Prediction
from rationale_hf.selection.case import Case
from rationale_hf.tasks import Task
from rationale_hf.text.document import Document

# Each premise's case: for the likeliest label, or attributed word by word for the label that is named.
Ask = Callable[[list[Document], str | None], list[Case]]

_IDLE_OPTIONS = ("candidate_labels", "labels", "multi_label", "select", "unit")


@dataclass(frozen=True)
class _Head:
    """What the flow needs to know of a model."""

    reader: Reader
    vote: Callable[[Sequence[float]], Vote]  # from the model's probabilities
    labels: Mapping[str, str]  # for each answer that has evidence, the model's label whose words are attributed


class FindingsFlow:
    def __init__(self, task: Task, options: Options, taught: Mapping[str, Any] | None) -> None:
        """`taught` is what `train` stored, in a model that has learned findings."""
        assert options.findings
        for name in _IDLE_OPTIONS:
            if getattr(options, name) not in (getattr(Options, name), "given", "all"):
                raise ValueError(f"`{name}` does not apply to `findings`: the evidence is the sentence that decides.")
        if options.shortlist not in ("auto", False):
            raise ValueError("With `findings`, `shortlist` is 'auto', or False to read only the sentences with a term.")
        self._options, findings = options, options.findings
        self._head = _taught(task, options, findings, taught) if taught else _stock(task, options, findings)

    def explain(self, documents: Sequence[Document], ask: Ask, exactly: Ask | None) -> list[list[Prediction]]:
        """`exactly` is given where `ask` rounds."""
        if any(document.query for document in documents):
            raise ValueError("`findings` take the place of the query. Give one or the other.")

        usual = partial(self._votes, ask)
        judge = Judge(partial(self._votes, exactly), quick=usual) if exactly else Judge(usual)
        reader, names = self._head.reader, list(self._head.reader.terms)
        answers = [a for row in reader.read([(document, names) for document in documents], judge) for a in row]
        if self._options.select == "given":
            quotes = [Quotes(document, reader.finder, self._options.language, names) for document in documents]
            answers = [
                replace(answer, given=quotes[number // len(names)].supplied(answer.report.units, answer.name))
                for number, answer in enumerate(answers)
            ]
        if self._options.select == "all":
            answers = with_every_statement(reader, answers, judge, self._options.alpha)
        results = predictions(reader, answers, judge, self._options.alpha)
        for label, model_label in self._head.labels.items() if self._options.method_given else ():
            pairs = [pair for pair in zip(answers, results, strict=True) if pair[0].label == label]
            cases = ask([deciding_clause(reader, answer) for answer, _ in pairs], model_label)
            for (answer, prediction), case in zip(pairs, cases, strict=True):
                prediction["words"] = words_of(reader, answer, case)
                prediction["settings"]["method"] = case.attribution.method or self._options.method.name
        return [results[start : start + len(names)] for start in range(0, len(results), len(names))]

    def _votes(self, ask: Ask, questions: list[Question]) -> list[Vote]:
        cases = ask([Document(*question) for question in questions], None)
        return [self._head.vote(list(map(float, case.whole.distribution))) for case in cases]


def _stock(task: Task, options: Options, findings: Findings) -> _Head:
    columns = task.finding_votes
    other = next(name for index, name in enumerate(task.names) if index != columns["present"])

    def vote(shares: Sequence[float]) -> Vote:
        """A model with two labels never contradicts."""
        entails, contradicts = (0.0 if (c := columns[label]) is None else shares[c] for label in ("present", "absent"))
        return entails, max(1 - entails - contradicts, 0.0), contradicts

    terms, finder = terms_of(findings), Finder(options.rules)
    manner = Stock(Nearby(finder, terms) if options.shortlist else None, task.finding_question)
    reader = Reader(terms, finder, manner, options.language)
    return _Head(reader, vote, {label: other if c is None else task.names[c] for label, c in columns.items()})


def _taught(task: Task, options: Options, findings: Findings, taught: Mapping[str, Any]) -> _Head:
    """A bare name stands for the finding as it was taught, with its terms."""
    known = {name.casefold(): name for name in taught["findings"]}
    if unknown := [name for name in findings if name.casefold() not in known]:
        raise ValueError(f"This model was not taught {unknown[0]!r}. It knows: {', '.join(known.values())}.")
    taught_names = {name: known[name.casefold()] for name in findings}
    terms = terms_of(
        {n: entry if any(entry.values()) else taught["findings"][taught_names[n]] for n, entry in findings.items()}
    )
    finder, leads = (
        Finder(options.rules),
        {name: taught["leads"][taught_names[name]] for name in taught_names if options.shortlist},
    )
    columns = [task.names.index(answer) for answer in ANSWERS]
    reader = Reader(terms, finder, Taught(finder, leads), options.language)
    return _Head(reader, lambda shares: tuple(shares[c] for c in columns), {answer: answer for answer in ANSWERS[:3]})

"""The flow for findings, on an explainer's model: read, verify, and attribute words if a method was given."""

from collections.abc import Callable, Sequence

from rationale_hf.findings.prediction import predictions
from rationale_hf.findings.reader import Question, Reader
from rationale_hf.findings.weighing import Vote
from rationale_hf.findings.words import NLI_STEMS, deciding_clause, words_of
from rationale_hf.options import Options
from rationale_hf.results import Prediction
from rationale_hf.selection.case import Case
from rationale_hf.tasks import Task
from rationale_hf.tasks.labels import nli_column
from rationale_hf.text.document import Document

# Each premise's case: for the likeliest label, or attributed word by word for the label that is named.
Ask = Callable[[list[Document], str | None], list[Case]]

_IDLE_OPTIONS = ("candidate_labels", "labels", "multi_label", "select", "unit")


class FindingsFlow:
    def __init__(self, task: Task, options: Options) -> None:
        assert options.findings
        if task.kind != "nli":
            raise ValueError(
                f"`findings` needs an NLI model, with an entailment label; this one has {task.names[:10]}."
            )
        for name in _IDLE_OPTIONS:
            if getattr(options, name) != getattr(Options, name):
                raise ValueError(f"`{name}` does not apply to `findings`: the evidence is the sentence that decides.")
        if options.shortlist not in ("auto", False):
            raise ValueError("With `findings`, `shortlist` is 'auto', or False to read only the sentences with a term.")
        self._names, self._options = task.names, options
        self._columns = {label: nli_column(task.names, stem) for label, stem in NLI_STEMS.items()}
        self._reader = Reader(options.findings, options.rules, bool(options.shortlist), options.language)

    def explain(self, documents: Sequence[Document], ask: Ask) -> list[list[Prediction]]:
        if any(document.query for document in documents):
            raise ValueError("`findings` take the place of the query. Give one or the other.")

        def judge(questions: list[Question]) -> list[Vote]:
            return [self._vote(case) for case in ask([Document(*question) for question in questions], None)]

        names = list(self._reader.terms)
        answers = [a for row in self._reader.read([(document, names) for document in documents], judge) for a in row]
        found = predictions(self._reader, answers, judge, self._options.alpha)
        for label, column in self._columns.items() if self._options.method_given else ():
            pairs = [pair for pair in zip(answers, found, strict=True) if pair[0].label == label]
            other = next(name for index, name in enumerate(self._names) if index != self._columns["present"])
            cases = ask(
                [deciding_clause(answer) for answer, _ in pairs], other if column is None else self._names[column]
            )
            for (answer, prediction), case in zip(pairs, cases, strict=True):
                prediction["words"] = words_of(answer, case)
                prediction["settings"]["method"] = case.attribution.method or self._options.method.name
        return [found[start : start + len(names)] for start in range(0, len(found), len(names))]

    def _vote(self, case: Case) -> Vote:
        """A model with two labels never contradicts."""
        shares = (
            0.0 if (c := self._columns[label]) is None else case.whole.distribution[c]
            for label in ("present", "absent")
        )
        entails, contradicts = map(float, shares)
        return entails, max(1 - entails - contradicts, 0.0), contradicts

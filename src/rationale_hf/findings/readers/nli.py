"""A stock NLI model is asked whether a mention's clause has the finding."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import ANSWERS, Finder, Mention, Report
from rationale_hf.clinical.terms import terms_of
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.readers.base import Asked, Vote
from rationale_hf.findings.readers.voting import Voting, unsuited
from rationale_hf.probe import Scorer
from rationale_hf.tasks.labels import nli_column

_STEMS = {"present": "entail", "uncertain": "neutral", "absent": "contra"}


class Nli(Voting):
    name = "nli"
    question = "There is {}."

    def __init__(self, runner: Scorer, options: Options) -> None:
        super().__init__(runner, options)
        self._searching, names, self._columns = bool(options.shortlist), self.task.names, self.columns()
        other = next(name for index, name in enumerate(names) if index != self._columns["present"])
        self.labels = {answer: other if c is None else names[c] for answer, c in self._columns.items()}

    def columns(self) -> dict[str, int | None]:
        if self.task.entailment is None:
            raise unsuited(self.task.names)
        return {answer: nli_column(self.task.names, stem) for answer, stem in _STEMS.items()}

    def sources(self, finder: Finder) -> Iterable:
        return [Nearby(finder, terms_of(self.findings))] if self._searching else []

    def asked(self, report: Report, name: str, mention: Mention) -> Asked | None:
        """The query has the words that matched, unless they name only an organ or are no term."""
        if mention.ruling.label not in ANSWERS:
            return None
        subject = name.replace("_", " ") if mention.ruling.site or mention.likeness else report.words(mention.span)
        return Asked(mention.span if mention.likeness else mention.clause, self.question.format(subject.lower()))

    def premise(self, words: str, mention: Mention) -> str:
        return words.capitalize() + "." if mention.likeness else words.capitalize() if words.isupper() else words

    def vote(self, shares: Sequence[float]) -> Vote:
        """A model with two labels never contradicts."""
        entails, denies = (0.0 if (c := self._columns[answer]) is None else shares[c] for answer in ANSWERS[0:3:2])
        return entails, max(1 - entails - denies, 0.0), denies, 0.0


class Prompted(Nli):
    question = "Is there {}?"

    def __init__(self, runner: Scorer, options: Options) -> None:
        super().__init__(runner, replace(options, candidate_labels=("yes", "no")))

    def columns(self) -> dict[str, int | None]:
        return {"present": 0, "uncertain": None, "absent": 1}

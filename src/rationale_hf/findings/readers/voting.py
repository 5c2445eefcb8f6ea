"""Readers that put one question to a classifier for each mention."""

from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.findings.readers.base import Cell, Opinion, Reader, Vote
from rationale_hf.probe import Probe, Scorer
from rationale_hf.probe.memory import Memory
from rationale_hf.tasks import TASKS
from rationale_hf.tasks.labels import LabelTask
from rationale_hf.text.document import Document

Question = tuple[str, str]  # a premise and a query

_REMEMBERED_QUESTIONS = 2**16


class Voting(Reader):
    """It remembers the model's votes, so that a sentence which many reports share is read once."""

    def __init__(self, runner: Scorer, options: Options) -> None:
        super().__init__(runner, options)
        self.options = replace(options, findings=None, shortlist=False, select="minimal")
        task = TASKS[runner.head](runner.model.config, runner.layout, self.options)
        if not isinstance(task, LabelTask):
            raise unsuited(task.names)
        self.task = task
        self._votes: dict[Scorer, Memory[Question, Vote]] = defaultdict(lambda: Memory(_REMEMBERED_QUESTIONS))

    @abstractmethod
    def vote(self, shares: Sequence[float]) -> Vote:
        """From the probabilities of the model's labels."""

    def question(self, subject: str, ever: bool = False) -> str:
        raise NotImplementedError

    def query(self, name: str) -> str:
        """About the finding itself, however the text words it."""
        sought = self.finder.sought[name]
        return self.question(sought.plain.replace("_", " "), sought.ever)

    def premise(self, words: str, mention: Mention) -> str:
        return words

    def could_matter(self, report: Report, mention: Mention) -> bool:
        """Whether the model's vote could change the answer or a doubt."""
        return True

    def read(self, cells: Sequence[Cell], probe: Probe) -> list[list[Opinion]]:
        questions = [[self._question(cell, mention) for mention in cell.mentions] for cell in cells]
        votes = iter(self.votes([question for of_cell in questions for question in of_cell if question], probe))
        return [
            [
                self.opinion(cell, mention, next(votes) if question else None)
                for mention, question in zip(cell.mentions, of_cell, strict=True)
            ]
            for cell, of_cell in zip(cells, questions, strict=True)
        ]

    def votes(self, questions: Sequence[Question], probe: Probe) -> list[Vote]:
        return self._votes[probe.runner].get(questions, partial(self._ask, probe))

    def _question(self, cell: Cell, mention: Mention) -> Question | None:
        asked = self.asked(cell.report, cell.name, mention) if self.could_matter(cell.report, mention) else None
        return (self.premise(cell.report.words(asked.premise), mention), asked.query) if asked else None

    def _ask(self, probe: Probe, questions: list[Question]) -> list[Vote]:
        rows = [self.task.rows(Document(*question)) for question in questions]
        if max(Counter(premise for premise, _ in questions).values()) > 1:
            rows = [[row.sharing_text() for row in of_question] for of_question in rows]
        logits = iter(probe.logits([row for of_question in rows for row in of_question]))
        return [self.vote(self.task.distribution([next(logits) for _ in of_question])) for of_question in rows]


def unsuited(labels: Sequence[str]) -> ValueError:
    return ValueError(
        f"`findings` needs an NLI model, with an entailment label, or a language model; this one has {labels[:10]}."
    )

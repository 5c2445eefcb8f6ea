"""A language model is asked whether a text has the finding.

It answers only yes or no. Given more answers to choose among, small models said "no" of texts that say nothing, and
"maybe" when they were merely unsure. The rules tell a denial from silence, and a hedge from a statement.
"""

from collections.abc import Sequence
from dataclasses import replace

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.findings.readers.base import Asked, Vote
from rationale_hf.findings.readers.voting import Voting
from rationale_hf.probe import Scorer

# The text comes before the question, so that the findings of one report share the work of reading it.
PROMPT = (
    "You read clinical reports as a doctor would. Answer each question with one word, yes or no.\n\n"
    "Report:\n{text}\n\n{query} Answer {labels}."
)
_LEAST_ROOM = 256  # tokens. A model that reads fewer gets the plain prompt, and the shortest question.


class Prompted(Voting):
    name = "prompted"

    def __init__(self, runner: Scorer, options: Options) -> None:
        roomy = runner.layout.limit >= _LEAST_ROOM
        prompt = options.prompt or (PROMPT if roomy else None)
        super().__init__(runner, replace(options, candidate_labels=("yes", "no"), prompt=prompt))
        self._now = "Does the report describe {}, or a kind of it?" if roomy else "Is there {}?"
        self.labels = {"present": "yes", "uncertain": "yes", "absent": "no"}

    def question(self, subject: str, ever: bool = False) -> str:
        return ("Has this patient ever had {}?" if ever else self._now).format(subject)

    def asked(self, report: Report, name: str, mention: Mention) -> Asked:
        return Asked(mention.statement.span, self.query(name))

    def vote(self, shares: Sequence[float]) -> Vote:
        return shares[0], 0.0, shares[1], 0.0

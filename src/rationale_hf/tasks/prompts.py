"""A language model as a classifier: the claim is the candidate that it is likeliest to answer with."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from rationale_hf.tasks.claim import Claim, TaskSettings
from rationale_hf.tasks.labels import MAX_CANDIDATES, LabelTask
from rationale_hf.tasks.pooling import is_background
from rationale_hf.text.document import Document
from rationale_hf.text.messages import MessageLayout
from rationale_hf.text.prompts import Prompt, PromptLayout
from rationale_hf.text.rows import Layout, Row

NO_REPLY = -1e4  # every candidate's log-probability, where a server's model says none of them
_FAINT = math.log(1e-3)


class PromptTask(LabelTask):
    kind = "prompted"
    rankings: ClassVar = {"strongest": "checked"}

    def __init__(self, config: Any, layout: Layout, settings: TaskSettings) -> None:
        self.names = self.labels = list(settings.candidate_labels or ())
        prompt = Prompt(settings.prompt, tuple(self.labels))
        self.layout = MessageLayout(prompt) if isinstance(layout, MessageLayout) else PromptLayout(layout, prompt)
        self.settings, self.hypotheses, self.entailment, self._head_competes = settings, [], None, True
        self._refuse("a language model is told what to do by `prompt`.", "hypothesis_template", "query_first")
        self._refuse("a language model gives one answer. Ask a question for each label.", "multi_label", "keep_entity")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise ValueError(f"The candidate labels must differ in more than their case; got {self.labels[:10]}.")
        if len(self.labels) == 1 or len(self.labels) > MAX_CANDIDATES:
            raise ValueError(f"A language model chooses among 2 to {MAX_CANDIDATES} labels; got {len(self.labels):,}.")
        # In a text of several windows, one "yes" is enough and "no" must hold in all.
        self._backgrounds = [is_background(name) or name.lower() in ("no", "not mentioned") for name in self.labels]
        self.pooling = settings.pooling or ("logsumexp" if any(self._backgrounds) else "mean")
        if self.labels:
            self._require_known(self.labels)

    def require_ready(self) -> None:
        if not self.labels:
            raise ValueError(
                "A language model needs `candidate_labels` to choose among, such as yes and no, or `findings`."
            )

    def rows(self, document: Document) -> list[Row]:
        return self.lay_out(document.text, document, ())

    def distribution(self, logits: Sequence[Tensor]) -> list[float]:
        self._require_reply(logits)
        return super().distribution(logits)

    def claims(self, document: Document, rows: list[Row], logits: Sequence[Tensor]) -> list[Claim]:
        self._require_reply(logits)
        return super().claims(document, rows, logits)

    def _require_reply(self, logits: Sequence[Tensor]) -> None:
        if self.winner(self.label_logits([logits])) is None:
            raise ValueError(
                f"The model's likeliest replies hold none of the candidates ({', '.join(self.labels):.200}). "
                "Say in `prompt` that it must answer with one of them and nothing else."
            )
        if max(float(scores.logsumexp(0)) for scores in logits) < _FAINT:
            warnings.warn(
                "On some texts the model is very unlikely to reply with any candidate, so its choice among them means "
                "little. Type the candidates as it writes them, and ask for one of them in `prompt`.",
                stacklevel=2,
            )

    def winner(self, scores: Tensor) -> int | None:
        return None if scores.max() <= NO_REPLY else super().winner(scores)

"""A stock NLI model is asked whether each mention's clause has the finding."""

from collections.abc import Sequence
from dataclasses import replace

from rationale_hf.calls.options import Options
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.readers.base import Asked, Cell, Opinion, Vote
from rationale_hf.findings.readers.voting import Voting, unsuited
from rationale_hf.findings.related import Related, hint_at
from rationale_hf.probe import Scorer
from rationale_hf.tasks.labels import nli_column

# The entailment with which other words are taken for the finding: alone, with all of its words, and with a hint.
_SURE, _FIRM, _LIKELY = 0.95, 0.9, 0.5
_STEMS = {"present": "entail", "uncertain": "neutral", "absent": "contra"}


class Nli(Voting):
    name = "nli"

    def __init__(self, runner: Scorer, options: Options) -> None:
        super().__init__(runner, options)
        names = self.task.names
        if self.task.entailment is None:
            raise unsuited(names)
        self._columns = {answer: nli_column(names, stem) for answer, stem in _STEMS.items()}
        other = next(name for index, name in enumerate(names) if index != self._columns["present"])
        self.labels = {answer: other if c is None else names[c] for answer, c in self._columns.items()}
        if options.shortlist:
            sources = (source(self.finder, runner.model.device) for source in (Nearby, Related))
            self.finder.sources += [source for source in sources if source.names]

    def opinion(self, cell: Cell, mention: Mention, vote: Vote | None = None) -> Opinion:
        """Other wording is often another thing. It counts where the lexicon points to it too, or knows no better."""
        sought = self.finder.sought[cell.name]
        if mention.footing is Footing.NEAR and vote and sought.bare:
            hint = hint_at(mention.span, cell.mentions)
            hint = hint if hint and sought.is_partly_named(*self.finder.within(cell.report, hint)) else None
            whole = vote[0] >= _FIRM and sought.is_wholly_named(*self.finder.within(cell.report, mention))
            if (hint and vote[0] >= _LIKELY) or whole:
                mention = replace(mention, footing=Footing.SECONDED, statement=(hint or mention).statement)
            elif sought.meaning.unknown and vote[0] >= _SURE:
                mention = replace(mention, footing=Footing.MODEL)
        return super().opinion(cell, mention, vote)

    def could_matter(self, report: Report, mention: Mention) -> bool:
        """Where a cue spoke plainly, or the rules know every word that might, its dissent is nearly always wrong."""
        if mention.footing is Footing.NEAR or mention.ruling.label != "present":
            return mention.footing is Footing.NEAR or not mention.ruling.firm
        sentence, span = self.finder.within(report, mention)
        return not mention.ruling.firm and sentence.may_deny(span)

    def question(self, subject: str, ever: bool = False) -> str:
        return f"The patient has had {subject}." if ever else f"There is {subject}."

    def asked(self, report: Report, name: str, mention: Mention) -> Asked | None:
        """The query has the words that matched, unless they name only an organ or are no term."""
        ruling, near = mention.ruling, mention.footing.needs_model
        if (
            ruling.label not in ANSWERS
            or ruling.caveat in ("earlier", "denial", "number")
            or (ruling.caveat, ruling.label, ruling.firm) == ("normal", "present", True)
            or not (near or mention.footing.counts)
        ):
            return None
        subject = name.replace("_", " ") if ruling.site or near else mention.subject or report.words(mention.span)
        return Asked(mention.span if near else mention.clause, self.question(subject.lower()))

    def premise(self, words: str, mention: Mention) -> str:
        near = mention.footing.needs_model
        return words.capitalize() + "." if near else words.capitalize() if words.isupper() else words

    def vote(self, shares: Sequence[float]) -> Vote:
        """A model with two labels never contradicts."""
        entails, denies = (0.0 if (c := self._columns[answer]) is None else shares[c] for answer in ANSWERS[0:3:2])
        return entails, max(1 - entails - denies, 0.0), denies, 0.0

"""A model that was trained on a user's answers sees the rules' reading of each mention, and decides."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rationale_hf.calls.options import Options
from rationale_hf.clinical.entries import CHOICES, Entry, exactly
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.findings.leads import Leads
from rationale_hf.findings.readers.base import Asked, Vote
from rationale_hf.findings.readers.voting import Voting
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Scorer


class Taught(Voting):
    name = "taught"
    standing = "answer"

    def __init__(self, runner: Scorer, options: Options) -> None:
        """A bare name stands for the finding as it was taught, with its terms."""
        assert options.findings
        taught = settings_of(runner.model.config)["taught"]
        known = {name.casefold(): name for name in taught["findings"]}
        if unknown := [name for name in options.findings if name.casefold() not in known]:
            raise ValueError(f"This model was not taught {unknown[0]!r}. It knows: {', '.join(known.values())}.")
        as_taught = {name: known[name.casefold()] for name in options.findings}
        findings = {
            name: entry if entry["terms"] or entry["except"] else taught["findings"][as_taught[name]] | _chosen(entry)
            for name, entry in options.findings.items()
        }
        # A model that was taught before there was a lexicon has never seen what the lexicon finds.
        super().__init__(runner, replace(options, findings=findings if taught.get("lexicon") else exactly(findings)))
        leads = {name: taught["leads"][as_taught[name]] for name in as_taught if options.shortlist}
        self.finder.sources.append(Leads(self.finder, leads))
        self._columns = [self.task.names.index(answer) for answer in ANSWERS]
        self.labels = {answer: answer for answer in ANSWERS[:3]}

    def asked(self, report: Report, name: str, mention: Mention) -> Asked:
        return asked_of_taught(report, name, mention)

    def vote(self, shares: Sequence[float]) -> Vote:
        return tuple(shares[column] for column in self._columns)


def _chosen(entry: Entry) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in CHOICES}


def asked_of_taught(report: Report, name: str, mention: Mention) -> Asked:
    return Asked(mention.statement.span, query(hint_of(mention), name, report.words(mention.span)))


def hint_of(mention: Mention) -> str:
    return mention.ruling.label if mention.footing.counts else f"no term, {mention.ruling.label}"


def query(hint: str, name: str, words: str) -> str:
    """Saved models were trained on this form, so it must never change."""
    return f"{hint}: {name}".lower() + (f" ({words.lower()})" if words.lower() != name.lower() else "")

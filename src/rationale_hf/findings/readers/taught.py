"""A taught model: the reader that it began with, and over that the conventions of each review that taught it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from rationale_hf.calls.options import Options
from rationale_hf.clinical.entries import CHOICES, Entry, exactly
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.findings.leads import Leads
from rationale_hf.findings.readers.base import Asked, Cell, Opinion, Reader, Vote
from rationale_hf.findings.readers.conventions import Conventions, reading_of
from rationale_hf.findings.readers.voting import Voting
from rationale_hf.findings.weighing import weigh
from rationale_hf.models.settings import settings_of
from rationale_hf.probe import Probe, Scorer

_AFFIRMED: Vote = (1.0, 0.0, 0.0, 0.0)


class Taught(Reader):
    """Mixed into the class of the starting reader, which so remains the kind of reader that it was."""

    reviews: list[tuple[Conventions, Leads]]

    def read(self, cells: Sequence[Cell], probe: Probe, *more: Any, **named: Any) -> list[list[Opinion]]:
        opinions = super().read(cells, probe, *more, **named)  # type: ignore[safe-super]
        for review in self.reviews:
            opinions = [self._amended(cell, of_cell, *review) for cell, of_cell in zip(cells, opinions, strict=True)]
        return opinions

    def finds_only_in(self, report: Report, name: str, units: Collection[int]) -> bool:
        return False

    def _amended(self, cell: Cell, opinions: list[Opinion], conventions: Conventions, leads: Leads) -> list[Opinion]:
        """Marked wording that the conventions do not make an answer is a doubt."""
        led = [
            Opinion(m, cell.report.words(m.span), "marked", _AFFIRMED if m.ruling.label in ANSWERS[:2] else None)
            for m in leads.beside(cell.report, cell.name, [opinion.mention for opinion in opinions])
        ]
        amended = []
        for opinion in sorted([*opinions, *led], key=lambda opinion: opinion.mention.span):
            label, cues = weigh(opinion).label, self.finder.grammar.cues
            vote = conventions.vote(reading_of(cell.report, cell.name, opinion.mention, label, cues))
            amended.append(opinion if vote is None else replace(opinion, vote=tuple(vote), standing="answer"))
        return amended


def with_reviews(reader: Reader, reviews: Sequence[dict[str, Any]]) -> Reader:
    """In place."""
    taught: Any = reader
    taught.__class__, taught.reviews = _taught_class(reader.__class__), []
    for conventions in (Conventions(**review) for review in reviews):
        leads = {name: conventions.leads.get(name.casefold(), ()) for name in reader.findings}
        taught.reviews.append((conventions, Leads(reader.finder, leads)))
    return taught


@cache
def _taught_class(start: type) -> type:
    return type(f"Taught{start.__name__}", (Taught, start), {})


def as_taught(options: Options, taught: dict[str, Any]) -> Options:
    """A bare name stands for the finding as it was taught, with its terms."""
    assert options.findings
    known = {name.casefold(): entry for name, entry in taught["findings"].items()}
    if unknown := [name for name in options.findings if name.casefold() not in known]:
        raise ValueError(f"This model was not taught {unknown[0]!r}. It knows: {', '.join(taught['findings'])}.")
    findings = {
        name: entry if entry["terms"] or entry["except"] else known[name.casefold()] | _chosen(entry)
        for name, entry in options.findings.items()
    }
    return replace(options, findings=findings)


class FineTuned(Voting):
    """A network that release `ebd0be3` trained to answer for each mention, given the rules' reading of it."""

    name = "taught"
    standing = "answer"

    def __init__(self, runner: Scorer, options: Options) -> None:
        assert options.findings
        taught = settings_of(runner.model.config)["taught"]
        # A model that was taught before there was a lexicon has never seen what the lexicon finds.
        findings = options.findings if taught.get("lexicon") else exactly(options.findings)
        super().__init__(runner, replace(options, findings=findings))
        known = {name.casefold(): words for name, words in taught["leads"].items() if options.shortlist}
        self.finder.sources.append(Leads(self.finder, {name: known.get(name.casefold(), ()) for name in findings}))
        self._columns = [self.task.names.index(answer) for answer in ANSWERS]
        self.labels = {answer: answer for answer in ANSWERS[:3]}

    def asked(self, report: Report, name: str, mention: Mention) -> Asked:
        hint = mention.ruling.label if mention.footing.counts else f"no term, {mention.ruling.label}"
        return Asked(mention.statement.span, query(hint, name, report.words(mention.span)))

    def vote(self, shares: Sequence[float]) -> Vote:
        return tuple(shares[column] for column in self._columns)


def _chosen(entry: Entry) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key in CHOICES}


def query(hint: str, name: str, words: str) -> str:
    """Saved models were trained on this form, so it must never change."""
    return f"{hint}: {name}".lower() + (f" ({words.lower()})" if words.lower() != name.lower() else "")

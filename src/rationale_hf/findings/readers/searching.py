"""A model reads the whole text, whether or not a term occurs. The rules then read the evidence for its answer."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rationale_hf.claims.explainer import Explainer
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.statements import Statement
from rationale_hf.findings.readers.base import Asked, Cell, Opinion, Reader, Vote
from rationale_hf.findings.readers.voting import Voting
from rationale_hf.methods import Attribution, Method
from rationale_hf.probe import Probe, Probes
from rationale_hf.tasks import Claim
from rationale_hf.text.document import Document, join_sentences
from rationale_hf.text.units import Span

_Shown = tuple[Cell, list[Any], str, list[Span]]  # what each unit of a text stands for, the text, and its units


@dataclass(frozen=True)
class Alone(Method):
    """Score each unit by the claim's log-odds on it alone. Reports repeat themselves, so a removal says little."""

    name = "alone"

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        readings = iter(probe.read((claim, (unit,)) for claim in claims for unit in claim.everything))
        return [Attribution(np.array([next(readings).log_odds for _ in claim.units])) for claim in claims]


class Searching(Reader):
    standing = "whole"

    def __init__(self, model: Voting) -> None:
        self.model, self.name, self.labels = model, f"{model.name} reading", model.labels
        self.findings, self.finder, self.options = model.findings, model.finder, model.options
        self.finder.sources.clear()

    def asked(self, report: Report, name: str, mention: Mention) -> Asked:
        return Asked(mention.statement.span, self.model.query(name))

    def finds_only_in(self, report: Report, name: str, units: Collection[int]) -> bool:
        return False

    def read(self, cells: Sequence[Cell], probe: Probe, denials: bool = True) -> list[list[Opinion]]:
        read = [cell for cell in cells if cell.report.units]
        votes = self.model.votes([(cell.report.text, self.model.query(cell.name)) for cell in read], probe)
        said = list(zip(read, votes, strict=True))
        missed = [cell for cell, vote in said if affirms(vote) and not _has(cell, ANSWERS[:2])]
        silent = [cell for cell, vote in said if denials and not affirms(vote) and not _has(cell, ANSWERS[:3])]
        found = dict([*self._affirmed(missed, probe), *self._denied(silent, probe)])
        opinions = {}
        for cell, vote in said:
            new = [found[id(cell)]] if id(cell) in found else []
            others = [m for m in cell.mentions if all(m.statement.span != n.statement.span for n in new)]
            opinions[id(cell)] = [self.opinion(cell, m, vote) for m in sorted([*others, *new], key=lambda m: m.span)]
        return [opinions.get(id(cell), []) for cell in cells]

    def evidence(self, documents: Sequence[Document], probe: Probe) -> list[list[Span]]:
        """For texts that the model affirms, the fewest units on which it still does, the strongest first."""
        options = replace(self.options, labels=[self.labels["present"]], method=Alone(), ranking="sum")
        explainer = Explainer(probe.runner, replace(options, precision="full")).on(Probes(probe, probe))
        cases = [case for (case,) in explainer.predict(documents, ranked=True)]
        return [
            [case.claim.units[index] for index in case.order if index in selection.evidence]
            for case, selection in zip(cases, explainer.select(cases), strict=True)
        ]

    def _affirmed(self, cells: Sequence[Cell], probe: Probe) -> Iterator[tuple[int, Mention]]:
        """The sentences that the rules have read are left out, since a model may affirm a denial or a question."""
        shown = [(cell, *_unread(cell)) for cell in cells]
        for (cell, indices, _, spans), evidence in self._searched([item for item in shown if item[1]], probe):
            units = [indices[spans.index(span)] for span in evidence]
            if mention := self._likeliest(cell, units, probe):
                known = self.finder.sought[cell.name].is_otherwise_known(*self.finder.within(cell.report, mention))
                other = known or self.finder.is_another_thing(cell.report, cell.name, mention)
                statement = mention.statement._replace(units=tuple(sorted({*units, *mention.statement.units})))
                footing = Footing.NEAR if other else Footing.MODEL
                yield id(cell), replace(mention, statement=statement, footing=footing)

    def _likeliest(self, cell: Cell, units: list[int], probe: Probe) -> Mention | None:
        """The phrase of the evidence that names the finding. The model is asked only if the rules read them apart."""
        ends = (cell.report.units[unit][1] for unit in units)
        statement = next((s for end in ends for s in cell.report.statements if s.span[0] < end <= s.span[1]), None)
        mentions = self._phrases(cell, [statement] if statement else [])
        if len({mention.ruling.label for mention in mentions}) > 1:
            votes = self.model.votes(
                [(cell.report.words(m.span), self.model.query(cell.name)) for m in mentions], probe
            )
            return mentions[int(np.argmax([vote[0] for vote in votes]))]
        return replace(mentions[0], span=(mentions[0].span[0], mentions[-1].span[1])) if mentions else None

    def _denied(self, cells: Sequence[Cell], probe: Probe) -> Iterator[tuple[int, Mention]]:
        """A model also says no of a silent text. So it is shown the things that are denied, without the denial."""
        denials = [
            [m for m in self._phrases(c, c.report.statements) if m.ruling.label == "absent" and m.ruling.firm]
            for c in cells
        ]
        shown = [
            (cell, mentions, *join_sentences([cell.report.words(mention.span) + "." for mention in mentions]))
            for cell, mentions in zip(cells, denials, strict=True)
            if mentions
        ]
        for (cell, mentions, _, spans), evidence in self._searched(shown, probe):
            mention = mentions[spans.index(evidence[0])]
            if len(evidence) == 1 and not self.finder.is_another_thing(cell.report, cell.name, mention):
                yield id(cell), replace(mention, footing=Footing.MODEL)

    def _searched(self, shown: list[_Shown], probe: Probe) -> Iterator[tuple[_Shown, list[Span]]]:
        """Those that the model affirms, with their evidence."""
        votes = self.model.votes([(text, self.model.query(cell.name)) for cell, _, text, _ in shown], probe)
        affirmed = [item for item, vote in zip(shown, votes, strict=True) if affirms(vote)]
        documents = [Document(text, self.model.query(cell.name), tuple(spans)) for cell, _, text, spans in affirmed]
        return zip(affirmed, self.evidence(documents, probe), strict=True)

    def _phrases(self, cell: Cell, statements: Sequence[Statement]) -> list[Mention]:
        spans = [(statement, span) for statement in statements for span in self.finder.phrases(cell.report, statement)]
        return [self.finder.mention(cell.report, cell.name, statement, span) for statement, span in spans]


def affirms(vote: Vote) -> bool:
    return vote[0] == max(vote)


def _unread(cell: Cell) -> tuple[list[int], str, list[Span]]:
    report = cell.report
    read = {m.statement.span for m in cell.mentions if m.footing.counts and m.ruling.label != "not mentioned"}
    indices = [index for index, (start, _) in enumerate(report.units) if not any(a <= start < b for a, b in read)]
    if not read:
        return indices, report.text, report.units
    return indices, *join_sentences([report.text[slice(*report.units[index])] for index in indices], "\n")


def _has(cell: Cell, labels: Sequence[str]) -> bool:
    return any(mention.footing.counts and mention.ruling.label in labels for mention in cell.mentions)

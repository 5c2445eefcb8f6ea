"""A reviewed findings run as cases: how the starting reader reads each finding's mentions, and what the answer is."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rationale_hf.clinical.entries import Findings, exactly, has_value, to_findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.terms import Terms
from rationale_hf.findings.leads import Leads
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.readers.conventions import Reading, is_named, rank_of, reading_of
from rationale_hf.findings.weighing import reading
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Final, Ledger, evidence_of
from rationale_hf.teaching.leads import leads_of
from rationale_hf.text.document import Document
from rationale_hf.text.units import Span, touches

Read = list[tuple[Mention, str]]  # a finding's mentions in one report, each with the reader's label

NOT_MENTIONED = ANSWERS.index("not mentioned")


@dataclass(frozen=True)
class Cell:
    """One finding in one report of the run."""

    number: int  # the report's
    report: Report
    name: str
    prediction: Prediction
    final: Final


@dataclass(frozen=True)
class Case:
    report: int
    name: str  # without case
    readings: Sequence[Reading]
    bearing: Sequence[Reading]  # those that the answer says something about
    telling: Sequence[Reading]  # of those, the ones that this decision alone shows to have the answer
    rank: int  # of the answer as it stands, in ANSWERS
    decided: bool

    @property
    def before(self) -> int:
        """The starting reader's answer."""
        return min((reading.rank for reading in self.readings), default=NOT_MENTIONED)


class Lessons:
    def __init__(self, ledger: Ledger) -> None:
        about = ledger.results.about
        self.ledger, findings = ledger, _findings(ledger)
        valued = {name: entry for name, entry in findings.items() if has_value(entry)}
        if len(valued) == len(findings):
            raise ValueError("These findings are all numbers or choices, which rules read. No model is taught those.")
        if valued:
            warnings.warn(
                f"No model is taught numbers or choices, so the rules still read: {', '.join(valued)}.", stacklevel=2
            )
        self.findings = {name: entry for name, entry in findings.items() if name not in valued}
        self._finder = Finder(about.get("rules"), self.findings)
        self.options: dict[str, Any] = {"findings": findings, "rules": about.get("rules")}
        self.options["language"] = about.get("language", "en")
        stock = "expanded" in about and about.get("reader") == "auto"
        self.without_embedder = stock and "embedder" not in about and bool(Nearby(self._finder).names)

    def cells(self, decided: bool = False) -> Iterator[list[Cell]]:
        """Each report's, but for those on which reviewers differ. `decided` leaves out the reports with no decision."""
        for number, (line, finals) in enumerate(self.ledger.reports()):
            pairs = zip(line["predictions"], finals, strict=True)
            kept = [(p, final) for p, final in pairs if p["query"] in self.findings and not final.differing]
            if any(final.by or not decided for _, final in kept):
                units = tuple((unit["start"], unit["end"]) for unit in kept[0][0]["units"])
                report = self._finder.report(Document(line["text"], None, units))
                yield [Cell(number, report, p["query"], p, final) for p, final in kept]

    def as_stored(self, cells: Sequence[Cell]) -> list[Read]:
        """How the run read one report's cells, so that no model need read them again."""
        (named,) = self._finder.find([cells[0].report], [[cell.name for cell in cells]])
        return [self._stored(cell, named[cell.name]) for cell in cells]

    def cases(self, read: Callable[[Sequence[Cell]], list[Read]]) -> tuple[list[Case], dict[str, list[str]]]:
        """Also gives the wording that reviewers marked where the reader saw nothing."""
        decided = {cells[0].number: (cells, read(cells)) for cells in self.cells(decided=True)}
        unnamed = [
            (cell.name, cell.report.words(span), span not in cell.report.units)
            for cells, reads in decided.values()
            for cell, of_cell in zip(cells, reads, strict=True)
            if cell.final.label in ANSWERS[:2] and not any(_is_marked(m, _marks(cell)) for m, _ in of_cell)
            for span in _marks(cell)
        ]
        words = leads_of(unnamed, self.ledger.results.texts, self._finder)
        leads, cases = Leads(self._finder, words), []
        for cells in self.cells():
            reads = decided[cells[0].number][1] if cells[0].number in decided else read(cells)
            for cell, of_cell in zip(cells, reads, strict=True):
                led = leads.beside(cell.report, cell.name, [mention for mention, _ in of_cell])
                if of_cell or led or cell.final.by:
                    cases.append(self._case(cell, [*of_cell, *((mention, reading(mention)) for mention in led)]))
        return cases, {name.casefold(): wording for name, wording in words.items()}

    def _stored(self, cell: Cell, mentions: Sequence[Mention]) -> Read:
        labels = {(m["start"], m["end"]): m["label"] for m in cell.prediction["mentions"]}
        read = [(mention, labels.pop(mention.span, reading(mention))) for mention in mentions]
        for span, label in labels.items():  # a model found these
            holding = (s for s in cell.report.statements if touches(cell.report.own_words(s), [span]))
            if statement := next(holding, None):
                mention = self._finder.mention(cell.report, cell.name, statement, span)
                read.append((replace(mention, footing=Footing.NEAR), label))
        return read

    def _case(self, cell: Cell, read: Read) -> Case:
        """An answer rules out any that outranks it. It is credited to what was marked, or else to the terms."""
        amending = [(mention, label) for mention, label in read if mention.statement.amends]
        read = amending if any(rank_of(label) != NOT_MENTIONED for _, label in amending) else read
        rank, marks = rank_of(cell.final.label), _marks(cell)
        readings = [reading_of(cell.report, cell.name, *pair, self._finder.grammar.cues) for pair in read]
        credited = [_is_marked(mention, marks) if marks else is_named(mention) for mention, _ in read]
        bearing = [r for r, is_credited in zip(readings, credited, strict=True) if is_credited or r.rank <= rank]
        # Where a finding is stated and nothing is marked, the fault is more often a miss than a misread denial.
        unsaid = [r for r, (_, label) in zip(readings, read, strict=True) if label in ANSWERS[2:] and not marks]
        telling = [r for r in bearing if cell.final.label in ANSWERS[2:] or r not in unsaid]
        return Case(cell.number, cell.name.casefold(), readings, bearing, telling, rank, bool(cell.final.by))


def _marks(cell: Cell) -> list[Span]:
    """The evidence that a person marked or confirmed. What was marked for another answer may just have been left so."""
    final = cell.final
    added = [span for span in final.evidence if span not in evidence_of(cell.prediction)]
    return [] if not final.by else added if added and final.label != cell.prediction["label"] else list(final.evidence)


def _is_marked(mention: Mention, marks: Sequence[Span]) -> bool:
    """Words that were marked beside a term are about that term."""
    return touches(mention.statement.span if is_named(mention) else mention.span, marks)


def _findings(ledger: Ledger) -> Findings:
    names, known = ledger.results.groups.listed, ledger.results.about.get("findings") or {}
    if known.keys() >= set(names):
        findings = to_findings({name: known[name] for name in names})
        # Results from before there was a lexicon say nothing of the mentions that it finds.
        return findings if "expanded" in ledger.results.about else exactly(findings)
    warnings.warn("The results do not list their findings' terms, so the words that matched stand in.", stacklevel=2)
    terms: dict[str, set[str]] = {name: set() for name in names}
    for line, _ in ledger.reports():
        for prediction in line["predictions"]:
            ruled = (mention["text"].lower() for mention in prediction["mentions"] if mention["by"] == "rule")
            terms[prediction["query"]].update(t for t in ruled if not Terms([prediction["query"]]).is_all_of(t))
    return exactly(to_findings({name: sorted(wordings) for name, wordings in terms.items()}))

"""Turn a model's evidence into terms: the slow model reads a sample once, and the rules then read the cohort."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.spelling import stem
from rationale_hf.clinical.vocabulary import stems
from rationale_hf.findings.readers.base import Cell
from rationale_hf.findings.readers.searching import Searching, affirms
from rationale_hf.findings.weighing import weigh
from rationale_hf.probe import Probe
from rationale_hf.text.document import Document, join_sentences

_TRIALS = 6  # other sentences on which a candidate is tried
_AGREEMENT = 2 / 3  # the share of them that the model must affirm
_LONGEST_TERM = 4  # words


@dataclass
class Proposal:
    finding: str
    term: str
    example: str
    tried: int
    agreed: int
    reports: int = 0  # in which the term states the finding, and the present terms do not


@dataclass
class Discovery:
    """`pool` are the reports in which candidates are tried. `missed` counts, for each finding, the reports that were
    read and that state it in words that its terms lack."""

    reader: Searching
    pool: Sequence[Report]
    seed: int
    reports: int = 0  # that were read
    unread: list[str] = field(default_factory=list)  # why others were not
    missed: Counter[str] = field(default_factory=Counter)
    proposals: list[Proposal] = field(default_factory=list)
    _rejected: set[tuple[str, str]] = field(default_factory=set)

    def read(self, report: Report, probe: Probe) -> None:
        (named,) = self.reader.finder.find([report], [self.reader.findings])
        cells = [Cell(report, name, mentions) for name, mentions in named.items() if not any(map(states, mentions))]
        try:
            read = self.reader.read(cells, probe, denials=False)
        except ValueError as error:  # such as a text that is too long for a server
            self.unread.append(str(error))
            return
        self.reports += 1
        for cell, opinions in zip(cells, read, strict=True):
            found = [
                w.mention for w in map(weigh, opinions) if w.mention.footing is Footing.MODEL and w.label == "present"
            ]
            self.missed[cell.name] += bool(found)
            if found and not self._stating(cell.name, self._terms(cell.name), [report]):
                self._propose(cell, found[0], probe)

    def count(self, texts: Iterable[str], language: str) -> None:
        """Fill in each proposal's counts over the whole file."""
        finder, own = self.reader.finder, [self._finder(p.finding, [p.term]) for p in self.proposals]
        for text in texts if self.proposals else ():
            report = finder.report(Document(text), language)
            for proposal, with_term in zip(self.proposals, own, strict=True):
                if _stated(with_term, report, proposal.finding) and not _stated(finder, report, proposal.finding):
                    proposal.reports += 1

    def _propose(self, cell: Cell, mention: Mention, probe: Probe) -> None:
        """The words that the answer rests on. If they are too wide, those that tell its sentences apart join them."""
        report, name = cell.report, cell.name
        words = self._words(report, mention)
        text, spans = join_sentences(words)
        asked = Document(text, self.reader.model.query(name), tuple(spans))
        if not words or not affirms(self.reader.model.votes([(text, str(asked.query))], probe)[0]):
            return
        kept = {spans.index(span) for span in self.reader.evidence([asked], probe)[0]}
        while len(kept) <= _LONGEST_TERM:
            term = self._matching(cell, words, kept)
            if term is None or (name, term) in self._rejected:
                return
            example = report.words(mention.statement.span)
            others = self._trials(name, term, example)
            votes = self.reader.model.votes([(other, str(asked.query)) for other in others], probe)
            denied = [other for other, vote in zip(others, votes, strict=True) if not affirms(vote)]
            if len(others) - len(denied) >= _AGREEMENT * len(others):
                self.proposals.append(Proposal(name, term, example, len(others), len(others) - len(denied)))
                return
            if (further := _telling(words, kept, [o for o in others if o not in denied], denied)) is None:
                self._rejected.add((name, term))
                return
            kept.add(further)

    def _words(self, report: Report, mention: Mention) -> list[str]:
        """Those of its phrase that can be part of a term."""
        start, end = report.own_words(mention.statement)
        tokens = self.reader.finder.sentence(report.text[start:end]).tokens
        inside = (t for t in tokens if mention.span[0] <= start + t.word.start < mention.span[1])
        words = (" ".join(t.text.split()) for t in inside if t.role != "function" and not t.text[0].isdigit())
        return [word if word.isupper() and not report.text[start:end].isupper() else word.lower() for word in words]

    def _matching(self, cell: Cell, words: list[str], kept: set[int]) -> str | None:
        """As a term that finds its own sentence. An exact one needs the words between, too."""
        between = range(min(kept), max(kept) + 1)
        terms = (" ".join(words[index] for index in indices) for indices in (sorted(kept), between))
        return next((term for term in terms if self._stating(cell.name, [term], [cell.report])), None)

    def _trials(self, name: str, term: str, example: str) -> list[str]:
        """Other sentences in which the term would state the finding, and the terms so far do not."""
        wanted, known = set(stems(term)), self._finder(name, self._terms(name))
        holding = [report for report in self.pool if wanted <= set(stems(report.text))]
        sentences = (
            report.words(mention.statement.span)
            for report, mention in self._stating(name, [term], holding)
            if mention.statement.span not in {m.statement.span for m in _mentions(known, report, name) if states(m)}
        )
        others = sorted(set(sentences) - {example})
        return random.Random(f"{self.seed} {term}").sample(others, min(len(others), _TRIALS))

    def _terms(self, name: str) -> list[str]:
        return [proposal.term for proposal in self.proposals if proposal.finding == name]

    def _stating(self, name: str, terms: list[str], reports: Sequence[Report]) -> list[tuple[Report, Mention]]:
        finder = self._finder(name, terms)
        return [(report, m) for report in reports for m in _mentions(finder, report, name) if states(m)]

    def _finder(self, name: str, terms: list[str]) -> Finder:
        entry = self.reader.findings[name]
        return Finder(self.reader.options.rules, {name: entry | {"terms": [*entry["terms"], *terms]}})


def states(mention: Mention) -> bool:
    return mention.footing.counts and mention.ruling.label in ANSWERS[:2]


def _mentions(finder: Finder, report: Report, name: str) -> list[Mention]:
    return finder.find([report], [[name]])[0][name]


def _stated(finder: Finder, report: Report, name: str) -> bool:
    return any(map(states, _mentions(finder, report, name)))


def _telling(words: list[str], kept: set[int], affirmed: list[str], denied: list[str]) -> int | None:
    """The further word that the affirmed sentences have and the denied ones lack; of equal ones, the nearest."""

    def share(word: str, sentences: list[str]) -> float:
        return sum(stem(word) in stems(sentence) for sentence in sentences) / max(len(sentences), 1)

    scores = {
        index: (share(word, affirmed) - share(word, denied), -min(abs(index - other) for other in kept))
        for index, word in enumerate(words)
        if index not in kept and share(word, denied) < 1
    }
    return max(scores, key=scores.__getitem__, default=None)

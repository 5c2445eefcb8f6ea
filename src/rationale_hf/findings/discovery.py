"""Turn a model's evidence into terms: the slow model reads a sample once, and the rules then read the cohort."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.spelling import stem
from rationale_hf.clinical.vocabulary import stems
from rationale_hf.findings.readers.base import Cell
from rationale_hf.findings.readers.searching import Searching, affirms
from rationale_hf.probe import Probe
from rationale_hf.text.document import Document, join_sentences

_TRIALS = 6  # further reports on which a candidate is tried
_AGREEMENT = 0.8  # the share of its reports that the model must affirm
_FEWEST_FURTHER = 3  # reports that a wider term must add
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
    reader: Searching
    pool: Sequence[Report]  # in which a candidate's other reports are looked for
    seed: int
    reports: int = 0  # that were read
    unread: list[str] = field(default_factory=list)  # why others were not
    # For each finding, where its terms find nothing: what the model found, and the reports where it did not.
    missed: dict[str, list[tuple[Report, Mention]]] = field(default_factory=lambda: defaultdict(list))
    without: dict[str, list[Report]] = field(default_factory=lambda: defaultdict(list))
    proposals: list[Proposal] = field(default_factory=list)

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
            found = [o.mention for o in opinions if o.mention.footing is Footing.MODEL and states(o.mention)]
            self.missed[cell.name] += [(report, mention) for mention in found]
            self.without[cell.name] += [report] * (not found)

    def propose(self, probe: Probe) -> None:
        """Once the whole sample has been read. The shortest evidence comes first, as it has the fewest idle words."""
        for name, missed in self.missed.items():
            for report, mention in sorted(missed, key=lambda pair: pair[1].span[1] - pair[1].span[0]):
                if not self._stating(name, self._terms(name), [report]):
                    self._propose(name, report, mention, probe)

    def count(self, texts: Iterable[str], language: str) -> None:
        """Fill in each proposal's counts over the whole file."""
        finder, own = self.reader.finder, [self._finder(p.finding, [p.term]) for p in self.proposals]
        for text in texts if self.proposals else ():
            report = finder.report(Document(text), language)
            for proposal, with_term in zip(self.proposals, own, strict=True):
                if _stated(with_term, report, proposal.finding) and not _stated(finder, report, proposal.finding):
                    proposal.reports += 1

    def _propose(self, name: str, report: Report, mention: Mention, probe: Probe) -> None:
        """The words that the answer rests on. If they are too wide, those that tell its sentences apart join them."""
        words, query = self._words(report, mention), self.reader.model.query(name)
        text, spans = join_sentences(words)
        if not words or not affirms(self.reader.model.votes([(text, query)], probe)[0]):
            return
        kept = {spans.index(span) for span in self.reader.evidence([Document(text, query, tuple(spans))], probe)[0]}
        example = report.words(mention.statement.span)
        while len(kept) <= _LONGEST_TERM and (term := self._matching(name, report, words, kept)):
            affirmed, denied = self._judged(name, term, report, probe)
            if _agrees(len(affirmed), len(denied)):
                self.proposals.append(Proposal(name, term, example, len(affirmed) + len(denied), len(affirmed)))
                self._widen(report, probe)
                return
            if (further := _telling(words, kept, affirmed, denied)) is None:
                return
            kept.add(further)

    def _widen(self, source: Report, probe: Probe) -> None:
        """The last term loses each word without which the model affirms the further reports too, as "small" may be."""
        last = self.proposals[-1]
        words = last.term.split()
        for index in range(len(words)) if len(words) > 1 else ():
            term = " ".join(words[:index] + words[index + 1 :])
            if not self._stating(last.finding, [term], [source]):
                continue
            affirmed, denied = map(len, self._judged(last.finding, term, source, probe))
            if affirmed >= _FEWEST_FURTHER and _agrees(affirmed, denied):
                last.term, last.tried, last.agreed = term, last.tried + affirmed + denied, last.agreed + affirmed
                self._widen(source, probe)
                break

    def _judged(self, name: str, term: str, source: Report, probe: Probe) -> tuple[list[str], list[str]]:
        """The term's sentences in other reports that the model affirms, and in those that it does not.

        A small model affirms too much of one sentence, so it judges whole reports. The sample's cost nothing.
        """
        missed = [other for other, _ in self.missed[name] if other is not source]
        affirmed, denied = ([s for _, s in self._sentences(name, term, of)] for of in (missed, self.without[name]))
        if _agrees(len(affirmed) + 1, len(denied)):
            read = {other.text for other in (source, *missed, *self.without[name])}
            others = self._sentences(name, term, [other for other in self.pool if other.text not in read])
            others = random.Random(f"{self.seed} {term}").sample(others, min(len(others), _TRIALS))
            votes = self.reader.model.votes([(other.text, self.reader.model.query(name)) for other, _ in others], probe)
            for (_, sentence), vote in zip(others, votes, strict=True):
                (affirmed if affirms(vote) else denied).append(sentence)
        return affirmed, denied

    def _words(self, report: Report, mention: Mention) -> list[str]:
        """Those of its phrase that can be part of a term."""
        start, end = report.own_words(mention.statement)
        tokens = self.reader.finder.sentence(report.text[start:end]).tokens
        inside = (t for t in tokens if mention.span[0] <= start + t.word.start < mention.span[1])
        words = (" ".join(t.text.split()) for t in inside if t.role != "function" and not t.text[0].isdigit())
        return [word if word.isupper() and not report.text[start:end].isupper() else word.lower() for word in words]

    def _matching(self, name: str, report: Report, words: list[str], kept: set[int]) -> str | None:
        """As a term that finds its own sentence. An exact one needs the words between, too."""
        between = range(min(kept), max(kept) + 1)
        terms = (" ".join(words[index] for index in indices) for indices in (sorted(kept), between))
        return next((term for term in terms if self._stating(name, [term], [report])), None)

    def _sentences(self, name: str, term: str, reports: Sequence[Report]) -> list[tuple[Report, str]]:
        """Each report that the term would add to those of the terms so far, with a sentence that has it."""
        wanted, known = set(stems(term)), self._finder(name, self._terms(name))
        holding = [r for r in reports if wanted <= set(stems(r.text)) and not _stated(known, r, name)]
        stating = self._stating(name, [term], holding)
        return list({report.text: (report, report.words(m.statement.span)) for report, m in stating}.values())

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


def _agrees(affirmed: int, denied: int) -> bool:
    return affirmed >= _AGREEMENT * (affirmed + denied)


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

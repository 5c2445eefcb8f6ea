"""The predictor for findings: texts in, an answer for each finding out. Verification runs it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rationale_hf.clinical.mentions import Report
from rationale_hf.findings.answer import Answer
from rationale_hf.findings.readers.base import Cell, Opinion, Reader
from rationale_hf.findings.values import ValueReader
from rationale_hf.findings.weighing import weigh
from rationale_hf.probe import Probe
from rationale_hf.selection.rounding import could_have_been
from rationale_hf.text.document import Document

Request = tuple[Document, Sequence[str]]  # a text, and the findings to read it for


@dataclass(frozen=True)
class Predictor:
    reader: Reader
    language: str
    exact: Probe
    quick: Probe  # asked first, and trusted where rounding could change nothing
    values: ValueReader

    def answers(self, requests: Sequence[Request]) -> list[Answer]:
        """One for each finding of each request, in order."""
        reports, columns = self._reports(requests), self.values.columns
        plain = [[name for name in names if name not in columns.columns] for _, names in requests]
        read = iter(
            self._opinions([r for r, names in zip(reports, plain, strict=True) if names], list(filter(None, plain)))
        )
        return [
            self.values.answer(passages, name, self.exact)
            if name in columns.columns
            else Answer(name, passages.report, list(map(weigh, next(read)[1])))
            for passages, (_, names) in zip(map(columns.passages, reports), requests, strict=True)
            for name in names
        ]

    def opinions(self, requests: Sequence[Request]) -> list[tuple[Cell, list[Opinion]]]:
        return self._opinions(self._reports(requests), [names for _, names in requests])

    def _reports(self, requests: Sequence[Request]) -> list[Report]:
        return [self.reader.finder.report(document, self.language) for document, _ in requests]

    def _opinions(self, reports: Sequence[Report], names: Sequence[Sequence[str]]) -> list[tuple[Cell, list[Opinion]]]:
        found = self.reader.finder.find(reports, names)
        cells = [Cell(report, *named) for report, of in zip(reports, found, strict=True) for named in of.items()]
        return list(zip(cells, self._rechecked(cells), strict=True))

    def _rechecked(self, cells: Sequence[Cell]) -> list[list[Opinion]]:
        opinions = self.reader.read(cells, self.quick)
        if self.quick is not self.exact:
            close = [index for index, of_cell in enumerate(opinions) if not all(map(_settled, of_cell))]
            for index, again in zip(close, self.reader.read([cells[i] for i in close], self.exact), strict=True):
                opinions[index] = again
        return opinions


def _settled(opinion: Opinion) -> bool:
    outcomes = (weigh(replace(opinion, vote=vote)) for vote in could_have_been(opinion.vote)) if opinion.vote else ()
    return len({(weighed.label, *weighed.doubts) for weighed in outcomes}) <= 1

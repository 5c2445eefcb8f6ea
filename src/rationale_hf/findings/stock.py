"""How a stock model reads a mention: it is asked whether the clause has the finding, and weighed against the rules."""

from collections.abc import Iterable, Mapping, Sequence

from rationale_hf.findings.mentions import ANSWERS, Mention, Report
from rationale_hf.findings.nearby import Nearby
from rationale_hf.findings.weighing import weigh
from rationale_hf.text.units import Span


class Stock:
    weigh = staticmethod(weigh)

    def __init__(self, nearby: Nearby | None, question: str) -> None:
        self._nearby, self._question = nearby, question

    def prepare(self, reports: Sequence[Report]) -> None:
        if self._nearby:
            self._nearby.prepare(reports)

    def unnamed(self, report: Report, named: Mapping[str, Sequence[Mention]]) -> Iterable[tuple[str, Mention]]:
        return self._nearby.mentions(report, named) if self._nearby else ()

    def premise(self, mention: Mention) -> Span:
        return mention.clause if mention.likeness is None else mention.span

    def question(self, report: Report, name: str, mention: Mention) -> tuple[str, str] | None:
        """The hypothesis has the words that matched, unless they name only an organ or are no term."""
        if mention.ruling.label not in ANSWERS:
            return None
        premise = report.words(self.premise(mention))
        if mention.likeness is not None:
            premise = premise.capitalize() + "."
        subject = name.replace("_", " ") if mention.ruling.site or mention.likeness else report.words(mention.span)
        return premise.capitalize() if premise.isupper() else premise, self._question.format(subject.lower())

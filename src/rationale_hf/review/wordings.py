"""Words that a reviewer selected and gave as a term of a finding, and the other reports that have them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from rationale_hf.clinical.entries import MAX_TERM_CHARACTERS, to_findings
from rationale_hf.clinical.terms import Terms
from rationale_hf.data.findings import split_terms
from rationale_hf.findings.discovery import Proposal
from rationale_hf.report.proposals import findings_sheet
from rationale_hf.report.workbook import Sheet
from rationale_hf.review.ledger import Ledger, evidence_of
from rationale_hf.runs.predictions import query_of
from rationale_hf.text.units import Span

_REMEMBERED = 4096
_NOTHING = regex.compile("(?!)")


class Added(NamedTuple):
    reviewer: str
    answer: int
    span: Span
    term: str


def whole_words(text: str, start: int, end: int) -> Span:
    """A selection as it was meant: without the punctuation at its ends, and with no word cut short."""
    if not (0 <= start < end <= len(text) and any(map(str.isalnum, text[start:end]))):
        raise ValueError("Select some words of the text.")
    while text[start].isspace() or text[start] in ".,;:!?":
        start += 1
    while text[end - 1].isspace() or text[end - 1] in ".,;:!?":
        end -= 1
    while start and text[start - 1 : start + 1].isalnum():
        start -= 1
    while end < len(text) and text[end - 1 : end + 1].isalnum():
        end += 1
    return start, end


def located(text: str, typed: str) -> Span:
    """The first place that has these words, for selecting by keyboard."""
    words = r"\s+".join(map(re.escape, typed.split()))
    if not (words and (found := re.search(rf"(?<!\w){words}", text, re.IGNORECASE))):
        raise ValueError(f"This text does not have {typed.strip()!r:.60}.")
    return whole_words(text, *found.span())


def as_term(words: str) -> str | None:
    """None if a findings sheet could not hold them as one term."""
    term = " ".join(words.split())
    return term if len(term) <= MAX_TERM_CHARACTERS and split_terms(term) == [term] else None


class Wordings:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._results = ledger, ledger.results
        self.reports_with = lru_cache(_REMEMBERED)(self._reports_with)
        self.unread = lru_cache(_REMEMBERED)(self._unread)

    def added(self) -> Iterator[Added]:
        results = self._results
        for decision in self._ledger.live():
            if decision.action == "wording" and decision.evidence:
                answer, span = results.answers_for(decision.key)[0], decision.evidence[0]
                if term := as_term(results.texts[results.report[answer]][slice(*span)]):
                    yield Added(decision.reviewer, answer, span, term)

    def queued(self, reviewer: str) -> list[int]:
        own = (added for added in self.added() if added.reviewer == reviewer)
        return [answer for added in own for answer in self.unread(self._results.group[added.answer], added.term)]

    def places(self, reviewer: str, report: int) -> dict[int, list[Span]]:
        """For each of the report's answers that is queued, where the reviewer's wordings for it stand."""
        results, places = self._results, defaultdict[int, list[Span]](list)
        for added in (added for added in self.added() if added.reviewer == reviewer):
            for answer in set(self.unread(results.group[added.answer], added.term)) & set(results.answers_in(report)):
                places[answer] += Terms([added.term]).find(results.texts[report], _NOTHING)
        return dict(places)

    def sheet(self) -> Sheet:
        """The run's findings, with a row for each added term."""
        results, proposals = self._results, dict[tuple[str, str], Proposal]()
        for _, answer, (start, end), term in self.added():
            prediction = results.prediction(answer)
            example = " ".join(u["text"] for u in prediction["units"] if u["start"] < end and start < u["end"])
            proposal = Proposal(query_of(prediction), term, example, 0, 0, len(self.reports_with(term)))
            proposals.setdefault((proposal.finding, term.casefold()), proposal)
        entries = results.about.get("findings") or {}
        findings = to_findings({name: entries.get(name) for name in results.groups})
        return findings_sheet(findings, list(proposals.values()))

    def _reports_with(self, term: str) -> list[int]:
        terms = Terms([term])
        return [report for report, text in enumerate(self._results.texts) if terms.occurs(text)]

    def _unread(self, group: int, term: str) -> list[int]:
        """This finding's answers in the reports that have the term, unless they already rest on it."""
        results, terms = self._results, Terms([term])
        return [
            answer
            for report in self.reports_with(term)
            for answer in results.answers_in(report)
            if results.group[answer] == group
            and not any(terms.occurs(results.texts[report][a:b]) for a, b in evidence_of(results.prediction(answer)))
        ]

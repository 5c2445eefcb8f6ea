"""Find the places where a report names a finding, and what the rules say of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from rationale_hf.clinical.cues import Rules, cues_with
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.statements import Statement, statements
from rationale_hf.clinical.terms import Findings, Terms, terms_of
from rationale_hf.text.document import Document
from rationale_hf.text.units import Span

ANSWERS = ("present", "uncertain", "absent", "not mentioned")  # between mentions, the first counts

_REMEMBERED_SENTENCES = 2**15


@dataclass(frozen=True)
class Likeness:
    """How wording that is no term resembles a finding's name."""

    close: bool  # in meaning
    enlarged: bool  # it calls an organ enlarged
    shortened: bool  # it is the name's last word, as "small effusion" is of "pleural effusion"
    bare: bool  # the name has no terms beside it


@dataclass(frozen=True)
class Mention:
    span: Span
    clause: Span
    statement: Statement
    ruling: Ruling
    likeness: Likeness | None = None  # if the words are none of the finding's terms


@dataclass(frozen=True)
class Report:
    text: str
    units: list[Span]
    statements: list[Statement]

    def words(self, span: Span) -> str:
        """On one line."""
        return " ".join(self.text[slice(*span)].split())


class Finder:
    def __init__(self, rules: Rules | None = None, findings: Findings | None = None) -> None:
        self.terms, self.sources = terms_of(findings or {}), []
        self.grammar = Grammar(cues_with(rules))
        self._read = lru_cache(_REMEMBERED_SENTENCES)(self._read_anew)
        self.phrases = lru_cache(_REMEMBERED_SENTENCES)(self.grammar.phrases)

    def report(self, document: Document, language: str = "en") -> Report:
        units = document.units(language=language)
        return Report(document.text, units, statements(document.text, units, self.grammar))

    def find(self, reports: Sequence[Report], names: Sequence[Sequence[str]]) -> list[dict[str, list[Mention]]]:
        """For each report, the mentions of the findings that are named for it, in reading order."""
        for source in self.sources:
            source.prepare(reports)
        found = []
        for report, of_report in zip(reports, names, strict=True):
            named = {name: list(self.mentions(report, self.terms[name])) for name in of_report}
            for name, mention in [pair for source in self.sources for pair in source.mentions(report, named)]:
                named[name].append(mention)
            found.append({name: sorted(mentions, key=lambda m: m.span) for name, mentions in named.items()})
        return found

    def mentions(self, report: Report, terms: Terms) -> Iterator[Mention]:
        text, compounds = report.text, self.grammar.cues.lists["scope", "compounds"]
        plain = self.grammar.is_site(terms.name)  # as in "lymph nodes": the organ is itself what is looked for
        for statement in report.statements:
            start, end = own_words(statement, report.units)
            for left, right in terms.find(text[start:end], compounds):
                # In "Effusion: there is no effusion" the first word only says what the line is about.
                topic = text.startswith(":", start + right) and not left
                if not (topic and terms.find(text[start + right : statement.span[1]], compounds)):
                    site = not plain and self.grammar.is_site(text[start + left : start + right])
                    yield self.mention(text, statement, (start + left, start + right), site)

    def mention(self, text: str, statement: Statement, span: Span, site: bool = False) -> Mention:
        start, end = statement.span
        ruling, (left, right) = self._read(text[start:end], (span[0] - start, span[1] - start), site)
        above = statement.ruling
        if above and (above.label not in ANSWERS or ruling.label in ("present", "uncertain")):
            ruling = replace(above, site=ruling.site)
        return Mention(span, (start + left, start + right), statement, ruling)

    def _read_anew(self, sentence: str, span: Span, site: bool) -> tuple[Ruling, Span]:
        return self.grammar.rule(sentence, span, site), self.grammar.clause(sentence, span)


def own_words(statement: Statement, units: Sequence[Span]) -> Span:
    """A heading's statement runs on into the next unit, whose words belong to a statement of their own."""
    start, end = statement.span
    return start, min(end, next(units[index][1] for index in statement.units if units[index][1] > start))

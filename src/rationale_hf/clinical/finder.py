"""Find the places where a report names a finding, and have the rules read each."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from threading import Lock
from typing import Protocol
from weakref import WeakKeyDictionary

import regex
from cachetools import LRUCache, cached

from rationale_hf.clinical.abbreviations import as_defined
from rationale_hf.clinical.cues import Rules, cues_with
from rationale_hf.clinical.entries import Findings
from rationale_hf.clinical.fields import Field, fields
from rationale_hf.clinical.habits import as_given_up
from rationale_hf.clinical.headings import Headings
from rationale_hf.clinical.knowledge import lexicon_with
from rationale_hf.clinical.matching import Match
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.names.frames import framed
from rationale_hf.clinical.names.provisos import Proviso
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.places import Placed, Places
from rationale_hf.clinical.ranges import is_a_change
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.sifting import ORDER, best, reconciled
from rationale_hf.clinical.sought import Sought
from rationale_hf.clinical.statements import Statement, statements
from rationale_hf.clinical.ways import WAYS, Search
from rationale_hf.text.document import Document
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span, touches

Named = dict[str, list[Mention]]  # each finding's mentions in one report

_REMEMBERED_SENTENCES, _REMEMBERED_UNITS = 2**14, 2**16
_OF_THE_REST = spaced(r"(?<=\b(?:other|further|additional) (?:\w+ ){0,2})", regex.I)  # "no other fracture"
_IS_CLEAR = spaced(r"\b(?:negative for|free of)\b|\b(?:in|within) (?:\w+ ){0,3}node|nodes? (?:with|show)", regex.I)


class Source(Protocol):
    """Finds further mentions, where the terms and the lexicon found none."""

    @property
    def names(self) -> Collection[str]:
        """The findings that it looks for."""

    def mentions(self, reports: Sequence[Report], found: Sequence[Named]) -> Iterable[tuple[int, str, Mention]]:
        """Each with its report's index and its finding."""


class Finder:
    def __init__(self, rules: Rules | None = None, findings: Findings | None = None) -> None:
        self.grammar, self.lexicon = Grammar(cues_with(rules)), lexicon_with(rules)
        self.headings = Headings(self.grammar, self.lexicon)
        self.sought = {
            name: Sought(name, entry, self.lexicon, self.grammar) for name, entry in (findings or {}).items()
        }
        self.sources: list[Source] = []
        # Normal reports repeat, and a sentence is the evidence of many.
        self.report = cached(LRUCache(_REMEMBERED_UNITS, _size), lock=Lock())(self._report_anew)
        self._found: WeakKeyDictionary[Report, Named] = WeakKeyDictionary()
        self._read = lru_cache(_REMEMBERED_SENTENCES)(self._read_anew)
        self.sentence = lru_cache(_REMEMBERED_SENTENCES)(lambda text: Sentence(text, self.lexicon, self.grammar))
        self._held = lru_cache(_REMEMBERED_SENTENCES)(self._held_anew)

    def seek(self, name: str, sought: Sought) -> None:
        self.sought[name] = sought
        self._held.cache_clear()

    def _held_anew(self, sentence: Sentence) -> list[str]:
        """The findings of which it has a word."""
        return [name for name, sought in self.sought.items() if sought.may_be_in(sentence)]

    def _report_anew(self, document: Document, language: str = "en") -> Report:
        units = document.units(language=language)
        return Report(document.text, units, statements(document.text, units, self.headings))

    def find(self, reports: Sequence[Report], names: Sequence[Collection[str]]) -> list[Named]:
        """For each report, the mentions of the findings that are named for it, in reading order."""
        found = list(map(self._named, reports, names))
        for source in self.sources:
            for index, name, mention in list(source.mentions(reports, found)):
                found[index][name].append(mention)
        for mentions in (of for named in found for of in named.values() if len(of) > 1):
            mentions.sort(key=lambda mention: mention.span)
        return found

    def mention(self, report: Report, name: str, statement: Statement, span: Span, site: bool = False) -> Mention:
        mention, frame = self._mention(report, name, statement, span, site), self.sought[name].frame
        return frame.read(mention, report) if frame else mention

    def _mention(
        self, report: Report, name: str, statement: Statement, span: Span, site: bool = False, subject: str = ""
    ) -> Mention:
        start, end = statement.span
        ruling, (left, right) = self._read(report.text[start:end], (span[0] - start, span[1] - start), site)
        ruling = self.sought[name].under(statement, span, ruling)
        return Mention(span, (start + left, start + right), statement, ruling, subject=subject)

    def ruling(self, report: Report, statement: Statement, span: Span) -> Ruling:
        """What the sentence says of these words, whatever its heading and whichever finding is sought."""
        start, end = statement.span
        return self._read(report.text[start:end], (span[0] - start, span[1] - start), False)[0]

    def phrases(self, report: Report, statement: Statement) -> Iterator[Span]:
        """Its stretches between cues, commas and conjunctions that can each name one thing."""
        start, end = report.own_words(statement)
        for phrase in self.sentence(report.text[start:end]).phrases:
            if tokens := phrase.naming:
                yield start + tokens[0].word.start, start + tokens[-1].word.end

    def is_another_thing(self, report: Report, name: str, mention: Mention) -> bool:
        """Whether words that a model takes for the finding are an exception, or of another age, side or organ."""
        sought = self.sought[name]
        return sought.conflicts(*self.within(report, mention)) or sought.terms.occurs(report.words(mention.span))

    def is_only_in(self, report: Report, name: str, units: Collection[int]) -> bool:
        """Whether the report's other units have no word by which the finding could be found."""
        rest = (
            self.sentence(report.text[start:end]) for at, (start, end) in enumerate(report.units) if at not in units
        )
        return not (any(name in source.names for source in self.sources) or any(name in self._held(s) for s in rest))

    def within(self, report: Report, mention: Mention) -> tuple[Sentence, Span]:
        """Its sentence, and its place there."""
        start, end = report.own_words(mention.statement)
        return self.sentence(report.text[start:end]), (mention.span[0] - start, mention.span[1] - start)

    def _named(self, report: Report, names: Collection[str]) -> Named:
        known = self._found.setdefault(report, {})
        if new := [name for name in names if name not in known]:
            known |= self._named_anew(report, new)
        return {name: list(known[name]) for name in names}

    def _named_anew(self, report: Report, names: Iterable[str]) -> Named:
        spans = list(map(report.own_words, report.statements))
        sentences = [self.sentence(report.text[start:end]) for start, end in spans]
        places = Places(self.lexicon, self.headings, report, sentences)
        named: Named = {name: [] for name in names}
        for index, (statement, (start, _), sentence) in enumerate(
            zip(report.statements, spans, sentences, strict=True)
        ):
            for name in filter(named.__contains__, self._held(sentence)):
                read = partial(self._mention, report, name, statement)
                search = Search(self.sought[name], sentence, statement, start, self.headings, read)
                found = list(self._by_meaning(report, name, index, start, sentence, places))
                found += (mention for way in WAYS for mention in way(search))
                named[name] += best(found) if len(found) > 1 else found
        for field in fields(report, self.grammar):
            for name in filter(named.__contains__, self._held(self.sentence(field.name))):
                named[name] = self._with_field(report, name, field, named[name])
        for name, of in named.items():
            if of and "(" in report.text and not self.sought[name].exact:
                of = as_defined(report, of, self.lexicon, partial(self._mention, report, name))
            of = [self.sought[name].reread(mention, report) for mention in of]
            of = reconciled(report, of) if len(of) > 1 else of
            of = as_given_up(report, of) if of and self.sought[name].is_a_habit else of
            named[name] = framed(frame, of, report) if of and (frame := self.sought[name].frame) else of
        return named

    def _with_field(self, report: Report, name: str, field: Field, mentions: list[Mention]) -> list[Mention]:
        """If it answers for the finding, its heading was only the question."""
        sought, heading = self.sought[name], report.units[field.statement.units[0]]
        if not (
            sought.in_fields and any(m.whole and not sign for m, sign in sought.matches(self.sentence(field.name)))
        ):
            return mentions
        mention = self._mention(report, name, field.statement, field.part, subject=field.name)
        others = [other for other in mentions if not touches(other.span, [heading])]
        return [*others, replace(mention, ruling=field.ruling or mention.ruling)]

    def _by_meaning(
        self, report: Report, name: str, index: int, start: int, sentence: Sentence, places: Places
    ) -> Iterator[Mention]:
        sought, statement = self.sought[name], report.statements[index]
        for match, listed in sought.matches(sentence):
            changed = sought.meaning.ranges and any(is_a_change(sentence.text, part.word) for part in match.parts)
            # Of a change, only the value can say that it is the finding.
            described = match.wording.table != "terms" and sought.has_a_rival(sentence)
            sign = listed or bool(changed) or described or places.is_misplaced(index, match)
            placed = self._completed(name, match, index, places)
            if placed is None or places.is_of_another_field(index, match):
                continue
            footing = max(placed.footing or Footing.TERM, Footing.SIGN if sign else match.footing, key=ORDER.index)
            telling = len(match.parts) > 1 or sought.meaning.is_about(match.wording)
            near = match.wording.table == "terms" or (match.wording.names_it and telling) or match.specific
            if (placed.footing or match.guessed) and (sign or not near):
                continue
            if footing is Footing.PART and match.head.adjective:
                continue
            units = tuple(sorted({*statement.units, *placed.units})) if placed.units else statement.units
            widened = statement if units == statement.units else statement._replace(units=units)
            mention = self._ruled(report, name, widened, start, match)
            if match.denies(match.wording.concepts | sought.concepts):
                if not match.wording.names_it and not match.denies(sought.concepts | {match.wording.head}):
                    continue  # a non-small cell cancer is not that kind of carcinoma, and may be another
                mention = mention.denied()
            denied_in_part = footing is Footing.PART and mention.ruling.label == "absent"
            whole = (
                match.bare
                and placed.denies
                and not (match.unplaced and _OF_THE_REST.match(sentence.text, match.span[0]))
            )
            if denied_in_part and whole and not self._says_too_little(sought, match, sentence):
                # "No fracture" denies a fracture of the rib, but "Excision: no tumour" states no hysterectomy.
                if sought.reread(mention, report).ruling.label == "absent":
                    yield replace(mention, wider=bool(match.unsaid) and "tumor" in match.head.concepts)
            elif footing.counts or mention.ruling.label in ANSWERS[:2]:
                yield mention if footing is mention.footing else replace(mention, footing=footing)

    def _says_too_little(self, sought: Sought, match: Match, sentence: Sentence) -> bool:
        """ "No disease", "no loss" and "no invasion" deny none in particular."""
        judged = (self.lexicon.lists["judged"] & sentence.concepts) - self.lexicon.closure(match.wording.concepts)
        if judged and "tumor" in match.head.concepts and _IS_CLEAR.search(sentence.text):
            return True  # nodes or margins that are free of a cancer say nothing of the rest
        lacking = match.unplaced or match.unsaid - self.lexicon.describing
        heads = {match.wording.head, *(named.head for named in sought.meaning.named)}
        if match.wording.head in sought.lacks.heads:
            return True  # "no appetite" states its loss
        if isinstance(sought.composite, Proviso):
            return True  # its finding is looked for alone too, and there the time of a denial is weighed
        return bool(lacking) and (
            match.wording.head in self.lexicon.incomplete or bool(heads & self.lexicon.lists["relations"])
        )

    def _completed(self, name: str, match: Match, index: int, places: Places) -> Placed | None:
        """Where the sentence lacks a part of the wording, whether the report supplies it."""
        placed = places.place(index, match) if match.unplaced else Placed()
        heading, under = places.heading(index, match.unsaid) if match.unsaid else ((), frozenset())
        under |= placed.bearings if placed else frozenset()
        if placed is None or any(not under.isdisjoint(self.lexicon.opposites.get(c, ())) for c in match.unsaid - under):
            return None
        if unsaid := match.unsaid - under:
            presumed = self.sought[name].presumed
            usual = unsaid <= self.lexicon.usual(match.head.concepts) | presumed and placed.footing is not Footing.PART
            return placed._replace(
                footing=Footing.GUESS if usual and (match.wording.names_it or unsaid <= presumed) else Footing.PART
            )
        return placed._replace(units=(*placed.units, *heading))

    def _ruled(self, report: Report, name: str, statement: Statement, start: int, match: Match) -> Mention:
        """A cue may also stand between the parts: "the fracture is not displaced"."""
        (left, right), last = match.span, match.parts[-1]
        mention = self._mention(report, name, statement, (start + left, start + right), subject=match.subject)
        if last.phrase != match.parts[0].phrase and mention.ruling.label == "present":
            inner = self._mention(report, name, statement, (start + last.word.start, start + right)).ruling
            return replace(mention, ruling=inner) if inner.label in ("absent", "uncertain") else mention
        return mention

    def _read_anew(self, sentence: str, span: Span, site: bool) -> tuple[Ruling, Span]:
        return self.grammar.rule(sentence, span, site), self.grammar.clause(sentence, span)


def _size(report: Report) -> int:
    """In units, of which a long one counts as several."""
    return 4 + max(len(report.units), len(report.text) // 50)

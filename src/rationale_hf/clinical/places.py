"""Which organ a report is speaking of, where a sentence does not say: its heading's, or that of the text around it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from rationale_hf.clinical.gaps import is_a_second_kind
from rationale_hf.clinical.headings import Headings
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.matching import Match
from rationale_hf.clinical.mentions import Footing, Report
from rationale_hf.clinical.nesting import has_another
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.spelling import stem
from rationale_hf.clinical.tokens import LANDMARK, concepts_of
from rationale_hf.clinical.vocabulary import Concepts, stems

# Shares of a report's words for places. It is about a region or an organ that has the first, and touches on one
# that has the second. With the third, it is about little else.
_ABOUT, _TOUCHES, _ONLY = 0.5, 0.25, 0.8
_FURTHEST_STATEMENT, _SHORTEST_STORY = 30, 4
_OUTSIDE = frozenset(["bone", "extracranial", "subcutaneous", "chest wall"])  # in an organ's region, and not in it
_OVER = regex.compile(rf"{LANDMARK.pattern}|over|underlying|behind|along", regex.I)
_A_PATIENT = regex.compile(r"s?he\b", regex.I)
_PERSON = regex.compile(r"\b(?:s?he|his|her(?![ -]?2)|the patient(?= (?:was|had|\w+ed)\b)|year[ -]old)\b", regex.I)


class Placed(NamedTuple):
    footing: Footing | None = None  # set if that is weaker than the wording's
    units: tuple[int, ...] = ()  # those that name the organ, which the evidence then needs
    bearings: Concepts = frozenset()  # which side or end of the organ they name
    denies: bool = True  # whether a denial with no organ covers the wanted one


class Places:
    def __init__(self, lexicon: Lexicon, headings: Headings, report: Report, sentences: Sequence[Sentence]) -> None:
        self._lexicon, self._headings, self._report, self._sentences = lexicon, headings, report, sentences

    def place(self, index: int, match: Match) -> Placed | None:
        """For a match that lacks a site in the statement with this index. None if it is somewhere else."""
        lexicon, wanted = self._lexicon, match.unplaced
        usual = lexicon.usual(match.head.concepts) & lexicon.sites
        understood = wanted <= lexicon.closure(usual) and not self._sentences[index].is_attribute(match.head)
        heading, under = self.heading(index, wanted)
        if not match.elsewhere and wanted <= under:
            names = (name for unit, name in self._report.statements[index].headings if unit in heading)
            shared = any(has_another(name, wanted, self._headings) for name in names)
            return Placed(Footing.GUESS if shared else None, heading)
        if there := match.elsewhere or under & lexicon.sites:
            near = not lexicon.regions(there).isdisjoint(lexicon.regions(wanted))
            # There, the same word is a finding of its own, as a pericardial effusion is.
            own = any(
                frozenset((site, match.wording.head)) in lexicon.entries for site in there - lexicon.broad - wanted
            )
            if understood and near and not own and there.isdisjoint(usual - lexicon.closure(wanted)):
                return Placed()
            if lexicon.apart(wanted, there):
                return None
        regions = lexicon.regions(wanted)
        share = max(map(self._share, regions)) if regions else self._share_of_a_tissue(wanted)
        sure = share >= _ONLY or (share >= _ABOUT and min(map(self._share, wanted)) > 0)
        # A patient's story goes over the whole body, and may speak of some other hemorrhage than the brain's.
        if understood and match.wording.head in lexicon.lists["anywhere"] and self._is_a_story:
            named, earlier = self._sentences[index].concepts & lexicon.sites, self._earlier(index)
            last = frozenset() if earlier is None else self._sentences[earlier].concepts & lexicon.sites
            sure, understood = self._suits(wanted, named), self._suits(wanted, named or last)
        if understood and sure:
            # With no place at all: "She had heavy bleeding", "Postpartum hemorrhage".
            sentence = self._sentences[index]
            told = not self._counts[0] and (_A_PATIENT.match(sentence.text) or _is_of_a_kind(sentence, match))
            return Placed(Footing.GUESS if told and match.wording.head in lexicon.lists["anywhere"] else None)
        if match.wording.head in lexicon.lists["vague"] and not (match.bare and share >= _TOUCHES):
            return None
        earlier = self._earlier(index)
        telling = match.wording.names_it or (match.specific and not wanted <= lexicon.broad)
        relates = match.wording.head in lexicon.lists["relations"]
        inferring = telling and not (match.sited or relates) and match.wording.head not in lexicon.lists["felt"]
        if wanted <= lexicon.broad:  # "No vascular invasion" does not say where another invasion is
            inferring = inferring and not any(self._has_both(other, match) for other in self._around(index))
        if inferring and earlier is not None and wanted <= self._sentences[earlier].topic:
            return Placed(Footing.GUESS, self._unit(earlier), self._bearings(earlier))
        if understood and share >= _TOUCHES:
            return Placed(Footing.GUESS)
        apart = earlier is not None and earlier == index - 1 and lexicon.apart(wanted, self._sentences[earlier].topic)
        naming = [other for other in self._around(index) if wanted <= self._sentences[other].topic]
        if inferring and naming and not apart and min(map(self._share, wanted)) >= _ABOUT:
            return Placed(Footing.GUESS, self._unit(naming[0]), self._bearings(naming[0]))
        # A pain with a place, and a disease such as gout, say what they are.
        own = match.sited if match.wording.head in lexicon.lists["felt"] else match.names_a_disease
        return None if share < _TOUCHES or own else Placed(Footing.PART, denies=understood or not apart)

    def is_misplaced(self, index: int, match: Match) -> bool:
        return self._is_a_homonym(match) or self._is_away(self._sentences[index], match)

    def is_of_another_field(self, index: int, match: Match) -> bool:
        """As "Pleural invasion is seen" is, below "Vascular invasion: no"."""
        statement = self._report.statements[index]
        if match.whole or not statement.headings or statement.units[0] in dict(statement.headings):
            return False
        return is_a_second_kind(self._sentences[index], match.head, self._headings.meant(statement.headings[0][1]))

    def _is_away(self, sentence: Sentence, match: Match) -> bool:
        """Whether it is one organ's own finding, and is said of another part of the body, as in "orbital emphysema"."""
        lexicon = self._lexicon
        home = next((lexicon.homes[c] for part in match.parts if (c := part.word.concepts[0]) in lexicon.homes), None)
        if not home:
            return False
        own = sentence.phrases[match.head.phrase].tokens
        if any(token.concepts & lexicon.lists["tests"] or _OVER.fullmatch(token.text) for token in own):
            return False  # the other part is only what was imaged, or a landmark
        there = concepts_of(token for token in own if token.role == "site" and token not in match.parts)
        regions = lexicon.regions(there)
        far = (regions and regions.isdisjoint(lexicon.regions(home))) or not there.isdisjoint(_OUTSIDE)
        return bool(far) and home.isdisjoint(there)

    def _is_a_homonym(self, match: Match) -> bool:
        """Whether it rests on a word such as "ventricles" in a report that is about another organ which has them."""
        lexicon, wording = self._lexicon, match.wording
        sized = not wording.concepts.isdisjoint(lexicon.lists["sizes"])
        # In "right atrium and ventricle", the second has taken the side of the first.
        plain = (token for token in match.parts if token.word.concepts[0].split()[0] not in lexicon.lists["sides"])
        placing = (stem(token.text) for token in plain if token.role in ("site", "thing") or sized)
        return any(
            own not in self._unmistaken and not others.isdisjoint(self._unmistaken)
            for word in placing
            if word in lexicon.homonyms and not (wording.table == "terms" and word in stems(wording.text))
            for own, others in [lexicon.homonyms[word]]
        )

    @cached_property
    def _unmistaken(self) -> Concepts:
        """All that the report's other words stand for."""
        homonyms = self._lexicon.homonyms
        words = ((s.text[word.start : word.end], cs) for s in self._sentences for word, cs in s.words.items())
        return frozenset().union(*(concepts for typed, concepts in words if stem(typed) not in homonyms))

    def heading(self, index: int, wanted: Concepts) -> tuple[tuple[int, ...], Concepts]:
        """The units that hold the statement's headings, if they are needed, and what their words stand for."""
        units: tuple[int, ...] = ()
        meant: Concepts = frozenset()
        for unit, name in self._report.statements[index].headings:
            if not wanted <= meant and (own := self._headings.meant(name)):
                units, meant = units if wanted.isdisjoint(own) else (*units, unit), meant | own
        return units, meant

    def _suits(self, wanted: Concepts, places: Concepts) -> bool:
        """Whether they have the wanted ones, or else only their region."""
        lexicon = self._lexicon
        return wanted <= places or not (lexicon.regions(wanted).isdisjoint(places) or lexicon.apart(wanted, places))

    @cached_property
    def _is_a_story(self) -> bool:
        return len(self._sentences) >= _SHORTEST_STORY and len(_PERSON.findall(self._report.text)) > 1

    def _bearings(self, index: int) -> Concepts:
        """Those of the statement, if it names no two that are opposed."""
        lexicon = self._lexicon
        said = self._sentences[index].concepts & (lexicon.lists["sides"] | lexicon.lists["bearings"])
        return frozenset(concept for concept in said if said.isdisjoint(lexicon.opposites[concept]))

    def _has_both(self, index: int, match: Match) -> bool:
        return match.wording.concepts <= self._sentences[index].concepts

    def _unit(self, index: int) -> tuple[int, ...]:
        return self._report.statements[index].units[:1]

    def _earlier(self, index: int) -> int | None:
        """The last statement that names a place."""
        return next((other for other in self._around(index) if other < index and self._sentences[other].topic), None)

    def _around(self, index: int) -> list[int]:
        """Earlier statements from the nearest, and then later ones."""
        first, last = max(index - _FURTHEST_STATEMENT, 0), min(index + _FURTHEST_STATEMENT, len(self._sentences))
        return [*range(index - 1, first - 1, -1), *range(index + 1, last)]

    def _share(self, site: str) -> float:
        total, counts = self._counts
        return counts[site] / total if total else 1.0

    def _share_of_a_tissue(self, wanted: Concepts) -> float:
        """A bone or a joint may be anywhere, but is seldom meant in a report on the inner organs."""
        total, counts = self._counts
        inner = sum(counts[organ] for organ in self._lexicon.lists["viscera"]) / total if total else 0
        return max(1 - inner, _TOUCHES * any(wanted <= sentence.concepts for sentence in self._sentences))

    @cached_property
    def _counts(self) -> tuple[int, Counter[str]]:
        regions = self._lexicon.lists["regions"]
        placed = [cs for sentence in self._sentences for cs in sentence.words.values() if not regions.isdisjoint(cs)]
        return len(placed), Counter(concept for concepts in placed for concept in concepts)


def _is_of_a_kind(sentence: Sentence, match: Match) -> bool:
    """Whether the word before its noun may say where it is, since that is no size, age or side."""
    before = sentence.inside((0, match.head.word.start))[-1:] if match.wording.names_it else []
    own = (token for token in before if token.phrase == match.head.phrase and token not in match.parts)
    return any(token.role in ("other", "thing") and not sentence.affirms(token) for token in own)

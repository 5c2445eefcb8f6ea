"""A finding that is a measure's being high, low or abnormal: "normal sodium" denies it, and a reference range tells."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.matching import Matcher
from rationale_hf.clinical.meaning import Wording
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.ranges import past_its_reference
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_FAULTS = frozenset(["abnormality", "dysfunction", "loss", "deficit", "deficiency", "palsy"])
_NORMAL = r"(?:normal|unremarkable|intact|preserved|wnl)\b(?! (?:in )?(?:size|saline|position))"
_ANY_NORMAL = regex.compile(_NORMAL, regex.I)
_AFTER_NORMAL = spaced(
    rf"(?<=(?<!(?:low|high|near|previously|initially|for an?|of)[ -])\b{_NORMAL}[^\d;:]{{1,50}})", regex.I
)
# It may be one of a list, and have its value in brackets.
_IS_NORMAL = spaced(
    r"(?:(?:[^\d;:()]|\([^()]*\)){0,120}?\b(?:is|are|was|were|remain(?:s|ed)?|appear(?:s|ed)?|measures)|(?: \w+)?:?)"
    rf" (?:(?:(?!previously|initially|formerly)\w+ly|all|also|both|still|now"
    r"|(?:found|reported) to be|within(?: the)?) )*"
    rf"{_NORMAL}",
    regex.I,
)
_WORKING = regex.compile(r"function|tests?\b|panel|profile|enzymes|contracti|motion|systolic|(?-i:[LRT]FT)", regex.I)


class Measure(NamedTuple):
    wording: Wording
    fault: str  # "high", "low", or one of _FAULTS
    works: bool  # it is how an organ works, which its looking normal does not tell


class Measures:
    def __init__(self, lexicon: Lexicon, matcher: Matcher, ever: bool) -> None:
        """That a pressure is normal today does not say that it always was."""
        self._matcher, self._measures = matcher, list[Measure]()
        for wording in matcher.meaning.wordings:
            faults = wording.concepts & (_FAULTS | {"high", "low"} if wording.names_it else {"high", "low"})
            rest = tuple(sorted(wording.concepts - faults, key=lambda concept: concept == wording.head))
            if len(faults) == 1 and rest and (wording.names_it or not ever) and wording.table != "initials":
                measure = Wording(frozenset(rest), lexicon.head(rest), wording.text, "same")
                works = "dysfunction" in faults and not lexicon.lists["viscera"].isdisjoint(lexicon.closure(rest))
                self._measures.append(Measure(measure, min(faults), works))
        self.heads = frozenset(measure.wording.head for measure in self._measures)

    def perhaps_normal(self, sentence: Sentence) -> Iterator[Span]:
        """Where one may be called normal. The rules tell whether that reaches it."""
        text = sentence.text
        named = not self.heads.isdisjoint(sentence.concepts) and _ANY_NORMAL.search(text)
        for measure, (start, end) in self._named(sentence) if named else ():
            if measure.works and not _WORKING.search(text):
                continue
            if _AFTER_NORMAL.match(text, start) or _IS_NORMAL.match(text, end):
                yield start, end

    def out_of_range(self, sentence: Sentence) -> Iterator[Span]:
        """Where one has a value on the finding's side of the reference range that the report gives."""
        for (_, fault, _), (start, end) in (
            self._named(sentence) if "(" in sentence.text or "[" in sentence.text else ()
        ):
            past = past_its_reference(sentence.text, end)
            if past and past[0] == {"deficiency": "low", "abnormality": past[0]}.get(fault, fault):
                yield start, past[1]

    def _named(self, sentence: Sentence) -> Iterator[tuple[Measure, Span]]:
        for measure in self._measures:
            wording = measure.wording
            for match in self._matcher.of(wording, sentence) if wording.concepts <= sentence.concepts else ():
                own = all(not wording.concepts.isdisjoint(part.word.concepts) for part in match.parts)
                if match.whole and own and not (match.guessed or match.scattered):
                    yield measure, match.span

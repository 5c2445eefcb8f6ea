"""A column that asks whether a tumour has reached a place, which a report may answer after the place's name alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices.agents import is_by_another
from rationale_hf.values.choices.captions import SPREAD
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.naming import Name
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_TOLD = r"(?:\s+(?:fat|glands?|tissues?|wall))?(?:,[\w\s,]{0,30})?(?:\s*[:-]|\s+(?:is|are|was|were))?\s*"
_TOLD += r"(?:(?:present|identified|seen)\W+(?:and|but)?\s*(?:is\s+|are\s+)?)?"
_MUSCLE = r"(?:detrusor(?: muscle)?|muscle)(?= \w+$)"
_A_PART = r"(?:,[\w\s,]{0,30})?:[^.;]*?{disease}"
_VERDICT = (
    r"(?:on both sides\s+|\w+ly\s+)?(?:(?P<absent>not\s+(?:invad|involv|infiltrat)ed|uninvolved|negative|benign"
    r"|(?:tumou?r-)?free|spared|(?:(?:[\w\s]{1,30}\swith\s+)?no|without)\s+(?:evidence\s+of\s+)?{disease})|invaded|involved|infiltrated|positive"
    r"|(?:(?:with|shows?|contains?)\s+)?metasta\w+)\b"
)


def is_spread(name: str, entry: Entry) -> bool:
    return bool(pattern(rf"\w\s+{SPREAD}$").search(name)) and not entry.get("exact")


class Spread(Choices):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        if not entry["terms"] and (muscle := pattern(_MUSCLE).match(name)):
            entry = {**entry, "terms": [muscle[0], "muscularis propria"]}
        super().__init__(name, entry, lexicon)
        places = [pattern(SPREAD).sub(" ", text) for text in (name, *entry["terms"])]
        places += ["cervix"] * (places[0].strip().casefold() == "cervical")  # which the lexicon takes for the neck
        self._places = [Name(place, lexicon) for place in places if place.strip()]

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        return (self._of_a_tumour(passages, candidate) for candidate in super().candidates(passages, things))

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        by_ruling, found = self._stances.by_ruling, []
        for place in self._named(passages) if {"present", "absent"} <= by_ruling.keys() and not things else ():
            verdict = pattern(_TOLD + _VERDICT).match(passages.text, place[1], passages.around(place)[1])
            if verdict and (
                verdict["absent"] or passages.status(passages.mention(self.key, verdict.span())) == "present"
            ):
                span, choice = (place[0], verdict.end()), by_ruling["absent" if verdict["absent"] else "present"]
                found.append(Candidate(span, choice, Tie.INFERRED).guessed(passages))
        return (self._of_a_tumour(passages, candidate) for candidate in found or super().stand_ins(passages, things))

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """A specimen's part that is named as the place has a diagnosis, which may answer the column."""
        parts = (place for place in self._named(passages) if pattern(_A_PART).match(passages.text, place[1]))
        return [*super().names(passages, things), *parts]

    def _of_a_tumour(self, passages: Passages, candidate: Candidate) -> Candidate:
        affirmed = candidate.value == self._stances.by_ruling.get("present")
        another = affirmed and is_by_another(
            passages, candidate.span, " ".join([self.name, *self.entry["terms"]]), False
        )
        return replace(candidate, tie=min(candidate.tie, Tie.NEAR)) if another else candidate

    def _named(self, passages: Passages) -> Iterator[Span]:
        for passage in passages.spans:
            found = ((place, place.within(passages, passage)) for place in self._places)
            whole = (parts.values() for place, parts in found if parts and not place.lacking(parts))
            yield from dict.fromkeys((min(spans)[0], max(spans)[1]) for spans in whole)

"""A column whose choices are the layers of a wall: the one that the tumour reaches, and not each that is described."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.mentions import Mention
from rationale_hf.clinical.spread import is_of_another_process
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_ASKS = (
    r"\b(?:depth|extent|level|layer)\b.*\b(?:inva|infiltrat|penetrat)|\b(?:inva|infiltrat|penetrat)\w+ (?:depth|extent)"
)
_REACHES = (
    r"(?r)\b(?:inva(?:d\w+|sion|sive\s+(?:in)?to)|infiltrat(?!ing\s+\w*carcinoma)\w+|penetrat\w+|exten[dst]\w*|involv\w+"
    r"|perforat\w+|(?:confined|limited)\s+to|reach\w+)\b"
)
_IS_REACHED = (
    r"\s+(?:invasion|infiltration|involvement)\b(?!\s*:|\s+(?:cannot|could not))"
    r"|\s+(?:is|was)\s+(?:\w+ly\s+)?(?:inva|infiltrat|involv)"
)
_SHORT_OF = (
    r"\b(?:not?|without|free|spar\w+|short|within|from|overlying|underlying|beneath|near|abut\w*|approach\w*|up\s+to)\b"
)
_IS_SPARED = (
    r"(?:\s+(?:is|was|are|were|remains))?\s+(?:\w+ly\s+)?(?:(?:tumou?r-)?{spared}|intact|spared|(?<=s\s)not\s+\w+ed)\b"
)
_IS_SPARED += r"(?!\s+(?:\w+\s+)?margin)"
_NOT_THROUGH = r"\b(?:but|and)\s+not\s+(?:through|beyond)\b"
_INVADES = r"\b(?:invad|infiltrat|penetrat)(?:es?|ing(?=\s+(?:the|into|through)))\b"
_FURTHER = r"[\s,]*(?:and\s+(?:\w+\s+){0,2})?(?:in)?to\s(?!within)"


def is_depth(name: str, entry: Entry) -> bool:
    layers = any(pattern("{layer}").search(choice) for choice in entry["choices"])
    return layers and not any(map(codes.is_code, entry["choices"])) and bool(pattern(_ASKS).search(name))


def _is_passed(passages: Passages, candidate: Candidate) -> bool:
    first, start = passages.around(candidate.span)[0], candidate.span[0]
    return bool(pattern(r"(?<!not\s+)\b(?:through|beyond)\s+(?:the\s+)?$").search(passages.text, first, start))


class Depths(Choices):
    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        found = [self._reached(passages, candidate) for candidate in super().candidates(passages, things)]
        reached = [candidate for candidate in found if candidate.tie > Tie.NEAR and candidate.holds]
        for candidate in reached:
            last = passages.around(candidate.span)[1]
            if any(candidate.span < other.span and other.span[0] < last for other in reached):
                continue  # a sentence goes from the surface downwards
            if pattern(_FURTHER).match(passages.text, candidate.span[1]) or _is_passed(
                passages, candidate
            ):  # into a layer in words that no choice has
                yield replace(candidate, tie=Tie.NEAR, doubts={})
            else:
                yield candidate

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        return iter(())

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        return [match.span() for match in pattern(_INVADES).finditer(passages.text)] or super().names(passages, things)

    def _reached(self, passages: Passages, candidate: Candidate) -> Candidate:
        text, (start, end), (first, _) = passages.text, candidate.span, passages.around(candidate.span)
        if pattern(r"muscularis\s+mucosa").match(text, start) and "mucosa" not in text[start:end].casefold():
            return replace(candidate, tie=Tie.NONE)
        if candidate.tie is Tie.LABELLED:
            return candidate
        if pattern(_IS_SPARED).match(text, end):
            return replace(candidate, tie=Tie.NONE)
        verb = pattern(_REACHES).search(text, first, start)
        lead = pattern(_NOT_THROUGH).sub("", text[verb.end() : start]) if verb else ""
        if not (pattern(_IS_REACHED).match(text, end) or (verb and not pattern(f"{_SHORT_OF}|;").search(lead))):
            return replace(candidate, tie=Tie.NONE)
        if verb and is_of_another_process(text, first, verb.start()):
            return replace(candidate, tie=Tie.NONE)
        words = verb.span() if verb else candidate.span
        status = passages.status(passages.mention(self.key, words))
        doubts: dict[Doubt, str] = {kind: said for kind, said in candidate.doubts.items() if kind is not Doubt.TIED}
        return replace(candidate, tie=Tie.SAID, status=status, support=(words,), doubts=doubts)

"""A column that is a length of time: how long something lasted, or how long ago it was."""

from collections.abc import Iterator, Sequence

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.naming import Name
from rationale_hf.values.numbers.aspects import HEDGES
from rationale_hf.values.numbers.column import Link
from rationale_hf.values.numbers.readings import Readings
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, numbered_day, quantities, quantities_in
from rationale_hf.values.units import convert
from rationale_hf.values.wording import pattern

_SINCE = r"\b(?:since|from|after|post)\b"
_LASTING = r"\b(?:duration|length)\b"
_FOR = r"\b(?:for|over|since|last(?:s|ed|ing)|x)\s+(?:a\s+(?:total|period)\s+of\s+|the\s+)?(?:(?:past|last|pre\w+)\s+)?"
_LONG = r"['’]?s?[\s-]+(?:history|duration|course|of(?!\s+(?:age|life|gestation)))\b"
_BEGAN = r"\b(?:began|started|appeared)\s+"
_AGO = r"\s+(?:ago|earlier|previously|prior|before)\b"
_AFTER = r"\s+(?:after|following|post|since)\b"
_AFTER_ITS_START = r" after (?:\w+ )?(?:admission|surgery|operation|\w+ectomy)"
_UNTIL_DISCHARGE = r"\bdischarged\b[^,;\d]{0,50}$"
_NOT_GOING_ON = r"\b(?:no|off|free|(?:with)?held|stopped|paused|lost|planned|expected)\b[^,;]*$"
_FURTHEST = 60  # characters between a thing and its time


def is_duration(name: str, scale: Scale) -> bool:
    timed = bool(scale.unit) and convert(1, scale.unit, "day") is not None
    return timed and bool(scale.measure.begun_by or pattern(f"{_LASTING}|{_SINCE}").search(name))


class Durations(Readings):
    def __init__(self, name: str, scale: Scale, lexicon: Lexicon) -> None:
        super().__init__(name, scale, lexicon)
        words = name
        self._is_since = not pattern(_LASTING).search(words) and not scale.measure.begun_by
        thing = pattern(f"{_LASTING}|{_SINCE}").sub(" ", words)
        self._names = [Name(text, lexicon) for text in (thing, *self.entry["terms"])]
        self._is_a_stay = "stay" in words.casefold()
        self._begun_by = pattern(rf"\b(?:{'|'.join(scale.measure.begun_by) or '(?!)'})\b")

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        linked = [*self._until_discharge(passages), *self._of_its_thing(passages)]
        found = (self._candidate(passages, q, Link(Tie.INFERRED, words), (), True) for q, words in linked)
        return iter([*filter(None, found)] or super().stand_ins(passages, things))

    def _is_earlier(self, passages: Passages, span: Span, on_the_occasion: bool) -> bool:
        lasted = pattern(r"(?<=\bthe previous )").match(passages.text, span[0])
        return not (self._is_since or lasted) and super()._is_earlier(passages, span, on_the_occasion)

    def _is_as_asked(self, passages: Passages, quantity: Quantity, words: Sequence[Span]) -> bool:
        return not pattern(_NOT_GOING_ON).search(passages.text, passages.around(quantity.span)[0], quantity.span[0])

    def _until_discharge(self, passages: Passages) -> Iterator[tuple[Quantity, Span]]:
        """A stay ends with "discharged on day 5" or "discharged after five days"."""
        text = passages.text
        for word in self._begun_by.finditer(text) if self._is_a_stay else ():
            last = passages.around(word.span())[1]
            times = (q for q in quantities_in(text, word.end(), last) if q.is_a_time)
            later = (
                q
                for q in times
                if text.endswith(" after ", 0, q.span[0]) or pattern(_AFTER_ITS_START).match(text, q.span[1])
            )
            quantity = numbered_day(text, word.end(), last) or next(later, None)
            if quantity and pattern(_UNTIL_DISCHARGE).search(text, word.start(), quantity.span[0]):
                yield quantity, word.span()

    def _of_its_thing(self, passages: Passages) -> Iterator[tuple[Quantity, Span]]:
        for quantity in quantities(passages.text) if not self._is_a_stay else ():
            if quantity.is_a_time and (words := self._thing(passages, quantity)):
                yield quantity, words

    def _thing(self, passages: Passages, quantity: Quantity) -> Span | None:
        """The words for what lasted so long, or was so long ago."""
        text, (start, end), (first, last) = passages.text, quantity.span, passages.around(quantity.span)
        others = [q.span for q in quantities_in(text, first, last) if q.is_a_time and q is not quantity]
        before = max([first, *(b for _, b in others if b <= start)]), start
        after = end, min([last, end + _FURTHEST, *(a for a, _ in others if a >= end)])
        if pattern(_NOT_GOING_ON).search(text, max(before[0], start - _FURTHEST), start):
            return None
        ago, long = pattern(_AGO).match(text, end), pattern(_LONG).match(text, end)
        if self._is_since:
            places = [before] if ago else [after] if pattern(_AFTER).match(text, end) else []
        else:
            lasted = not pattern(r"\s+ago").match(text, end) and pattern(_FOR + HEDGES).search(text, first, start)
            places = [after] * bool(long) + [before] * bool(lasted or (long and "duration" in long[0]))
            began = ago and pattern(_BEGAN + HEDGES).search(text, first, start)
            places += [before] * bool(began)
            following = long and self._begun_by.match(text, long.end() + 1)  # "two weeks of treatment"
            if (lasted or long or began) and (begun := following or self._begun_by.search(text, before[0], end)):
                return begun.span()
        for place in places:
            for name in self._names:
                if name.is_told_by(found := name.within(passages, place)):
                    words = min(found.values())[0], max(found.values())[1]
                    if place is after or _is_the_last_thing(passages, words, start):
                        return words
        return None


def _is_the_last_thing(passages: Passages, words: Span, start: int) -> bool:
    """In "diabetes, and a cough for two weeks", only the cough is."""
    parted = pattern(r"[,;]|\b(?:and(?= an?\b| \w+ed\b)|but|who|with)\b").search(passages.text, words[1], start)
    things = any(token.role == "thing" for _, token in passages.tokens(parted.end(), start)) if parted else False
    return start - words[1] <= _FURTHEST and not things

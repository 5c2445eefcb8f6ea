"""A name that the report gives only word by word, as "LV: ... mass 176 g" gives the left ventricle's mass."""

from dataclasses import dataclass

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Tie
from rationale_hf.values.naming import Found, Name, Part
from rationale_hf.values.numbers import samples
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities_in
from rationale_hf.values.wording import pattern

_BOUNDARY = r";(?!\s*[<>]?\d)|,(?!\s*[<>]?\d|\s+at\s+an?\s)|(?<=\d\S*(?: \S+)?\s*),|\n|\b(?:and|but|while|whereas)\b"
# What may stand between a word and the number after it, and between a number and the word after it.
_LEADS_TO_IT = r"(?:[\s:=(),/+⁺⁻]|{link}|{generic}|{scale}|\b(?:for|over|up)\b|(?<=/)\p{L}+)*+"
_FOLLOWS_IT = r"\s*(?:period\s+)?(?:(?:on|at|in|of|over)\s+(?:the\s+)?(?:\w+\s+)?)?"
# A moment is no duration, a numbering no count, and in "6 and 9 at 1 and 5 minutes" neither has its own words.
_IS_A_MOMENT = r"(?<=\b(?:at|in|within|until)\s+)|\S+\s+\w+\s+(?:later|after|before|ago|prior|earlier|old)\b"
_IS_A_NUMBERING = r"(?<=(?:{numbered}(?<!grade|score)|(?:{serial}|\btype|\bcycle)\.?|#)\s*)"
_IN_TURN = r"(?<=\d and )\S+ at \S+ and |\S+ and \S+ at \S+ and "
_LABELLED = r"(?r)(\b(?!{link})\w+)\s+(?:count|level|score|index|ratio)\s+(?:of|was|is)\s+$"
_NOT_YET = r"\b(?:recommend|advis|plan(?:s|ned)?\b|schedul|expect|will\b|should\b)"
_NEXT_ITEM = r"(?:\band|,)\s+(?!{link}|{generic}|\(|\d(?<=,\s\d))|\band\s+$"
_PLAINLY = r"(?:^|[^\w\s-]|{link}|{idle}|{generic}|\b(?:its|his|her|and|median|mean|tak(?:es|ing)|on|started))\s*$"
_ENDS = r"\s*(?:$|[^\w\s]|{link}|{stop}|{preposition})"
_FURTHEST_ORGAN, _FURTHEST_WORD = 1200, 35  # characters


@dataclass(frozen=True)
class Named:
    """How a number has the name's words."""

    tie: Tie
    words: tuple[Span, ...]  # the first is in its clause
    count: int  # of those in its clause
    clause: Span


class Parts(Name):
    def __init__(self, name: str, lexicon: Lexicon) -> None:
        super().__init__(name, lexicon)
        self._lexicon = lexicon

    def of(self, passages: Passages, quantity: Quantity) -> Named | None:
        """Inferred if the rest of the name is given around the number's clause, and else only near."""
        clause = self._clause(passages, quantity)
        local = self.within(passages, clause)
        if all(part.role == "generic" for part in local) and not self._is_plain(passages, clause, local):
            return None
        if self._is_elsewhere(passages, clause, local):
            return None
        further = [self._around(passages, part, quantity.span, clause) for part in self.lacking(local)]
        ordered = sorted(filter(local.__contains__, self.parts), key=lambda part: part.role != "own")
        told = bool(quantity.unit) and not quantity.is_a_time and self.is_told_by(local)
        whole = len(self.parts) > 1 and (all(further) or told) and self._says_what(passages, quantity, clause, local)
        linked = _is_linked(passages.text, quantity, local) or (told and _is_undisputed(passages, quantity, local))
        tie = Tie.INFERRED if whole and linked else Tie.NEAR
        return Named(tie, (*map(local.__getitem__, ordered), *filter(None, further)), len(local), clause)

    def beside(self, passages: Passages, quantity: Quantity) -> tuple[Span, ...]:
        """Where the number's sentence has all of the name, unless the number describes or follows another thing."""
        text, (start, end), passage = passages.text, quantity.span, passages.around(quantity.span)
        found = self.within(passages, passage)
        own = tuple(at for part, at in found.items() if part.role != "generic")
        if not own or self.lacking(found) or self._is_elsewhere(passages, self._clause(passages, quantity), found):
            return ()
        if quantity.is_a_time and pattern(r"(?<=\b(?:in|every|within|until)\s+)").match(text, start):
            return ()
        if (label := pattern(_LABELLED).search(text, passage[0], start)) and not touches(
            label.span(1), list(found.values())
        ):
            return ()
        nearest = min(own, key=lambda at: max(at[0] - end, start - at[1]))
        gap = (nearest[1], start) if nearest < quantity.span else (end, nearest[0])
        if pattern(_NOT_YET).search(text, passage[0], start) or (
            not quantity.is_a_time and pattern(_NEXT_ITEM).search(text, *gap)
        ):
            return ()
        others = (t for at, t in passages.tokens(*gap) if at not in found.values())
        rivals = [
            t
            for t in others
            if t.role == "thing" and t.is_noun and not pattern("{link}|{generic}|{dose}").fullmatch(t.text)
        ]
        return () if rivals or gap[1] - gap[0] > 2 * _FURTHEST_WORD or ";" in text[slice(*gap)] else (nearest, *own)

    def _clause(self, passages: Passages, quantity: Quantity) -> Span:
        """Up to the other numbers, but for those of the name. One in brackets shares the words before the bracket."""
        text, (start, end), (first, last) = passages.text, quantity.span, passages.around(quantity.span)
        others = [other.span for other in quantities_in(text, first, last) if other.span[0] != start]
        others = [span for span in others if not any(part.search.match(text, span[0]) for part in self.parts)]
        earlier = [b for _, b in others if b <= start and text[b:start].strip() != "("]
        left = pattern(f"(?r){_BOUNDARY}").search(text, first, start)
        right = pattern(_BOUNDARY).search(text, end, last)
        stop = right.start() if right else last
        taken = any(end <= a < stop and not text[end:a].strip().endswith("(") for a, _ in others)
        return max(first, left.end() if left else 0, *earlier), end if taken else stop

    def _is_plain(self, passages: Passages, clause: Span, local: Found) -> bool:
        """Whether no other word narrows the first of them, as in "a residual volume" or "urine protein"."""
        start = min((start for start, _ in local.values()), default=None)
        return start is not None and bool(pattern(_PLAINLY).search(passages.text[clause[0] : start]))

    def _says_what(self, passages: Passages, quantity: Quantity, clause: Span, local: Found) -> bool:
        text, own = passages.text, [part for part in self.own if part in local]
        if len(local) > 1 and own:
            return True
        if self.own and not text[clause[0] : quantity.span[0]].strip():  # "... and 15 mmHg in the left"
            return True
        totalled = not self.own or pattern(r"\b(?:total|sum|combined)\b").search(text, *clause)
        things = any(token.role == "thing" and not token.adjective for _, token in passages.tokens(*clause))
        generic = totalled and not things and any(part.role == "generic" for part in local)
        follows = min(local.values()) > quantity.span
        return bool(own or generic) and (follows or self._is_plain(passages, clause, local))

    def _is_elsewhere(self, passages: Passages, clause: Span, local: Found) -> bool:
        """Whether the clause has another side, organ or sample in place of the name's."""
        said, given = passages.concepts(clause), {part.role for part in local}
        wrong = {
            "side": said & self._lexicon.lists["sides"],
            "site": self._organs(said),
            "sample": pattern("{samples}|{blood}").search(passages.text, *clause),
        }
        return any(wrong.get(part.role) for part in self.lacking(local) if part.role not in given)

    def _around(self, passages: Passages, part: Part, span: Span, clause: Span) -> Span | None:
        """An organ is the last one named, or the sentence's. Any other word opens the sentence or list."""
        first, last = passages.around(span)
        if part.role == "sample" and (heading := samples.heading(passages, clause[0])):
            return self.within(passages, heading).get(part)
        if part.role != "site":
            numbers = (other.span[0] for other in quantities_in(passages.text, first, last) if not other.spelt)
            return self.within(passages, (first, min(next(numbers, last), span[0]))).get(part)
        tokens = passages.tokens(max(span[0] - _FURTHEST_ORGAN, 0), span[0])
        latest = max((at for at, t in tokens if t.role == "site" and self._organs(t.concepts)), default=None)
        own = latest and self.within(passages, latest).get(part)
        return own or (None if latest and latest[0] >= first else self.within(passages, (first, last)).get(part))

    def _organs(self, concepts: set[str] | frozenset[str]) -> frozenset[str]:
        return (self._lexicon.sites & concepts) - self._lexicon.broad


def _is_undisputed(passages: Passages, quantity: Quantity, local: Found) -> bool:
    """Whether the name comes shortly before it, with no other thing between them or right after it."""
    start, end = quantity.span
    latest = max((b for _, b in local.values() if b <= start), default=None)
    if latest is None or start - latest > _FURTHEST_WORD or not pattern(_ENDS).match(passages.text, end):
        return False
    return not any(t.role == "site" or (t.role == "thing" and t.is_noun) for _, t in passages.tokens(latest, start))


def _is_linked(text: str, quantity: Quantity, local: Found) -> bool:
    start, end = quantity.span
    if pattern(_IN_TURN).match(text, start) or (not quantity.unit and pattern(_IS_A_NUMBERING).match(text, start)):
        return False
    moment = quantity.is_a_time and pattern(_IS_A_MOMENT).match(text, start)
    before = any(b <= start and pattern(_LEADS_TO_IT).fullmatch(text, b, start) for _, b in local.values())
    return (before and not moment) or any(
        a >= end and pattern(_FOLLOWS_IT).fullmatch(text, end, a) for a, _ in local.values()
    )

"""Whether a cue reaches some words of its sentence."""

from bisect import bisect_left
from functools import lru_cache

import regex

from rationale_hf.clinical.backward import Backward, is_its_subject
from rationale_hf.clinical.cues import FAR_REACHING, Cues, Mark
from rationale_hf.clinical.denials import Denials
from rationale_hf.clinical.forward import Forward
from rationale_hf.clinical.persons import Persons
from rationale_hf.clinical.syntax import ASIDE, JOINT, Syntax
from rationale_hf.text.units import Span, touches

REACH = 400  # characters on either side, so that an endless sentence costs no more than a long one
_NEAR_CUE = 60
_NUMBER = regex.compile(r"\d+|one|two|three|four|five|six|seven|eight|nine", regex.I)


class Reach(Syntax):
    def __init__(self, cues: Cues) -> None:
        super().__init__(cues)
        self.denials, self.persons = Denials(cues, self.verb), Persons(cues)
        self._forward, self._backward = Forward(self, self.denials, self.persons), Backward(self)
        self._turns = lru_cache(8)(self._turns_anew)

    def _reaches(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        """None if the cue does not reach the span; else whether it does so beyond doubt."""
        ahead = mark.end <= span[0]
        start, end = (mark.end, span[0]) if ahead else (span[1], mark.start)
        if mark.kind in (("after", "behind", "blank") if ahead else ("before", "next")):
            return None
        if (mark.table, mark.kind) == ("absent", "after") and is_its_subject(sentence, mark, span):
            return True
        if self._barred(sentence, marks, mark, start, end):
            return None
        if not ahead and mark.table == "absent" and self._backward.is_only_its_reason(sentence, mark, span):
            return None
        if mark.kind == "behind":
            return self._backward.reaches_behind(sentence, mark, span) or None
        if mark.kind == "next":
            return self._forward.reaches_next(sentence, mark, span) or None
        if mark.kind == "between":
            return self._offers(sentence, mark, sentence[start:end], ahead) or None
        if mark.table == "present":
            return not JOINT.search(sentence, start, end) or None
        if ahead:
            return self._forward.reaches(sentence, marks, mark, span, site)
        return self._backward.reaches(sentence, mark, span, site)

    def _barred(self, sentence: str, marks: list[Mark], mark: Mark, start: int, end: int) -> bool:
        kinds = ("stop",) if mark.table in FAR_REACHING and mark.kind == "before" else ("stop", "pause")
        between = [m for m in marks if m.kind in kinds and start <= m.start < end]
        asides = [aside.span() for aside in ASIDE.finditer(sentence, start, end)] if between else []
        bars = [sentence[m.start : m.end].lower() for m in between if not touches((m.start, m.end), asides)]
        gap = sentence[start:end]
        if mark.start >= end:  # "the effusion, which has resolved"
            passed = ("which", "with") if self._backward.is_the_predicate(sentence, mark) else ("which",)
            return any(bar not in passed for bar in bars)
        return bool(bars) or gap.count(")") > gap.count("(")

    def _offers(self, sentence: str, mark: Mark, gap: str, ahead: bool) -> bool:
        """Whether the words are one of two alternatives, which they are not in "mild or moderate edema"."""
        if JOINT.search(gap) or self.verb.search(gap) or len(gap.split()) > (4 if ahead else 1):
            return False
        if ahead and self.owning.search(gap):  # "the wall or the septa of the cyst"
            return False
        before = sentence[: mark.start].split()
        if before and _NUMBER.fullmatch(before[-1]):  # "four or five loose stools"
            return False
        return not (ahead and before and self.adjective.fullmatch(before[-1]))

    def _within_reach(self, sentence: str, span: Span) -> tuple[str, Span]:
        """The words around the span. Of a long list, the items between its cue and those words are left out."""
        offset, end = max(span[0] - REACH, 0), span[1] + REACH
        opening = closing = ""
        if offset and (comma := sentence.find(",", offset, span[0])) > 0:
            turns = self._turns(sentence)
            last = turns[at - 1] if (at := bisect_left(turns, comma)) else 0
            opening, offset = sentence[max(last - _NEAR_CUE, 0) : sentence.find(",", last)][: 2 * REACH], comma
        if end < len(sentence) and (comma := sentence.rfind(",", span[1], end)) > 0:
            turns = self._turns(sentence)
            first = turns[at] if (at := bisect_left(turns, comma)) < len(turns) else len(sentence)
            closing, end = sentence[sentence.rfind(",", 0, first + 1) : first + _NEAR_CUE][-2 * REACH :], comma
        shift = len(opening) - offset
        return opening + sentence[offset:end] + closing, (span[0] + shift, span[1] + shift)

    def _turns_anew(self, sentence: str) -> list[int]:
        """Where its cues and verbs begin."""
        cues = (mark.start for mark in self.cues.marks(sentence) if mark.table not in ("present", "state"))
        return sorted([*cues, *(verb.start() for verb in self.verb.finditer(sentence))])

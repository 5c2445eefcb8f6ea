"""A finding that a report states by what is lacking, as "cannot pass urine" states a urinary retention."""

from collections.abc import Iterator

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.matching import Matcher
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.text.units import Span

_NEAR = 60  # characters before the thing that is lacking


class Lacks:
    def __init__(self, matcher: Matcher, cues: Cues) -> None:
        self._matcher, self._cues = matcher, cues
        self.heads = frozenset(wording.head for wording in matcher.meaning.lacks)

    def within(self, sentence: Sentence) -> Iterator[Span]:
        """Each with its own denial, so that the rules ask only what is said of the two together."""
        if self.heads.isdisjoint(sentence.concepts):
            return
        says, text = self._cues.wording, sentence.text
        wordings = (wording for wording in self._matcher.meaning.lacks if wording.concepts <= sentence.concepts)
        for match in (match for wording in wordings for match in self._matcher.of(wording, sentence)):
            (start, end), word = match.span, match.head.word
            if not match.whole or match.scattered or self._matcher.conflicts(sentence, match.head, match.wording):
                continue
            if before := says("{lacks} $").search(text, max(start - _NEAR, 0), start):
                if says("{lacked}").match(text, end):
                    yield before.start(), end
            elif after := says("{is_lacking}").match(text, word.end):
                yield start, max(end, after.end())

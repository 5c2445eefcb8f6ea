"""Whether a sentence speaks of a finding with words of doubt, judgement or intent that no cue accounts for.

No list of cues is complete. So a finding that only lacks a cue is doubted if such a word stands near it.
"""

import regex

from rationale_hf.clinical.cues import Cues, Mark
from rationale_hf.text.units import Span, touches

_BARS = ("stop", "pause")
_NEAR = 7  # words on either side
_OWN_WORDS_BEFORE = regex.compile(rf"(?r)(?:[^\s:;()]+\s+){{0,{_NEAR}}}\Z")
_OWN_WORDS_AFTER = regex.compile(rf"(?:\s+[^\s,:;()]+){{0,{_NEAR}}}")


def is_discussed(heading: str, sentence: str, cues: Cues) -> bool:
    """Whether it stands in a case's discussion, and has no word that ties it to the patient."""
    discussed = cues.wording("{discussion}").fullmatch(heading)
    return bool(discussed and not cues.lists["scope", "particular"].search(sentence))


class Guarded:
    def __init__(self, cues: Cues) -> None:
        self._before, self._after = cues.wording("{guards}"), cues.wording("{guarded}")
        self._grants = cues.wording("{definite}|{grants}")
        self._denied = cues.wording(
            r"^(?: {auxiliary}| did| does)+ (?:not|never)(?: be| been| {adverb})*+ (?:an? |the )?{unsettled}{no_object}"
        )
        self._elliptic = cues.wording("{elliptic}")
        self._owns = cues.wording(r"of {definite} (?:\w+ ){0,3}$")

    def is_so(self, sentence: str, marks: list[Mark], span: Span) -> bool:
        first = max((m.end for m in marks if m.kind in _BARS and m.end <= span[0]), default=0)
        last = min((m.start for m in marks if m.kind in _BARS and m.start >= span[1]), default=len(sentence))
        before = _OWN_WORDS_BEFORE.search(sentence, first, span[0])
        after = _OWN_WORDS_AFTER.match(sentence, span[1], last)
        ahead = self._before.finditer(sentence, *before.span()) if before else ()
        words = [word for word in ahead if not self._grants.search(sentence, word.end(), span[0])]
        owns = self._owns.search(sentence, 0, span[0])  # "the cause of her anemia is unclear"
        words += self._after.finditer(sentence, *after.span()) if after and not owns else ()
        if not owns and (self._denied.match(sentence[span[1] :]) or self._elliptic.search(sentence, span[1])):
            return True
        # A cue that looks back and falls short has accounted for nothing.
        cued = [(m.start, m.end) for m in marks if not (m.kind == "after" and m.start >= span[1])]
        return any(not touches(word.span(), cued) for word in words)

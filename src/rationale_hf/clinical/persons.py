"""Whether a finding near another person's name is that person's, or the patient's."""

import regex

from rationale_hf.clinical.cues import Cues, Mark
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_THE_PATIENT = regex.compile(r"\b(?:patient|s?he|personal\s+history)\b", regex.I)
_AND_HAS = spaced(r"[\s,]*and (?:ha[sd]|is|was)\b|(?:(?!who)[^,])*\band (?:was diagnosed|suffers)\b", regex.I)
_OF_THE_CHILD = spaced(r"(?<!who .*)\b(?:was|were|developed|had)\b|\b(?:infant|baby|neonate)\b", regex.I)
_NO_VERB = regex.compile(r"\W*(?:\w+(?<!s|ed)\W*)?")
_MEN, _WOMEN = (
    "father|dad|brother|son|uncle|husband|grandfather",
    "mother|mom|mum|sister|daughter|aunt|wife|grandmother",
)
_SPEAKS_OF = spaced(
    rf"(?:(?P<He>her (?:\w+ )?(?:{_MEN}))|(?P<She>his (?:\w+ )?(?:{_WOMEN}))) (?:died|passed|ha[sd]|was|is)\b", regex.I
)


class Persons:
    def __init__(self, cues: Cues) -> None:
        self._relative, self._kin = cues.wording("{relative}"), cues.wording("{kin}|famil\\w+|fhx?")
        self._owns, self._attends = cues.wording("{owns}"), cues.wording("{attends}")
        self._born = cues.wording(r"(?<={born_to})\w+")
        self._bystander = cues.wording(r"{bystander}(?:[’']s)?(?: \w+){0,2} {owns}(?: \w+){0,3} $")

    def is_kin(self, sentence: str, mark: Mark) -> bool:
        return bool(self._kin.search(sentence, mark.start, mark.end))

    def reaches(self, sentence: str, mark: Mark, span: Span) -> bool | None:
        """For a cue before the finding. None if it is the patient's; else whether it is the other's beyond doubt."""
        gap = sentence[mark.end : span[0]]
        anew = _AND_HAS.match(gap) and sentence[mark.start : mark.end].lower().endswith("history")
        anew = anew or (self._born.match(sentence, mark.start) and _OF_THE_CHILD.search(sentence[mark.start : span[0]]))
        if anew or _THE_PATIENT.search(gap):
            return None
        if not self._relative.fullmatch(sentence, mark.start, mark.end):
            return True
        if self._attends.match(sentence, mark.end):
            return None
        return bool(_NO_VERB.fullmatch(gap)) or bool(self._owns.search(gap))

    def may_be_anothers(self, sentence: str, span: Span) -> bool:
        """As in "her baby had a fever", where the report may be of either."""
        return bool(self._bystander.search(sentence, 0, span[0]))


def goes_on_with_another(earlier: str, sentence: str) -> bool:
    """As in "Her father died at 60. He had diabetes."."""
    subject = _SPEAKS_OF.match(earlier)
    return bool(subject and sentence.split()[0] == subject.lastgroup)

"""How far a cue reaches back, as in "A, B and C were not seen"."""

import regex

from rationale_hf.clinical.cues import Mark
from rationale_hf.clinical.syntax import AFTER_COLON, AND, JOINT, MODIFIERS, OR, Syntax, after_or_at
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_PLURAL = regex.compile(r"\b(?:are|were|could)\b", regex.I)
_SINGULAR = regex.compile(r"\b(?:is|was|has)\b", regex.I)
_A_SECOND_CLAUSE = regex.compile(r"[^,]*,\s+and\b", regex.I)
_REST_OF_A_LIST = regex.compile(r"^(?:,|\s+(?:and|or)\b)[^():]*\)")  # "Complications (bleeding, infection): none"
_COMPLICATED = spaced(r",? (?:complicated by|c/b) ", regex.I)
_ITS_COMPLICATION = spaced(rf"{_COMPLICATED.pattern}[^()]*(?:, which |\()", regex.I)  # "sepsis c/b AKI (resolved)"
_IS_STATED = regex.compile(r"[^,]*\b(?:mild|moderate|severe|small|stable|is|are|has|be|shows)\b[^,]*", regex.I)
_SECOND_VERB = spaced(r"\band (?:ha[sd]|have|was|is)\b", regex.I)
_SUBJECT = spaced(r"([^,;]*) (?:is|are|was|were) ", regex.I)
_IN_A_PHRASE = spaced(r"\b(?:in|of|with)(?! the\b)(?: \w+){1,2} $", regex.I)
_IN_A_RELATIVE = spaced(r"(?<=\b(?:that|which) (?:was|were) )", regex.I)
_WHERE = spaced(r" (?:on|in|at) (?!(?:the )?(?:current|present|today|this|follow|later|subsequent))", regex.I)
# "Stones in the kidney, none in the ureter"
_OF_THE_REST = spaced(
    r"(?<=\b(?:and|but) )none\b"
    rf"|(?<=, )none(?: (?:seen|identified))?(?:{_WHERE.pattern}(?!all\b|(?:the )?(?:last|past|recent))"
    r"| with\b| within\b)"
    r"|(?<=, )(?:negative|absent|nil|not seen) on the (?:left|right|other|contralateral)",
    regex.I,
)
# "Most of the nodules have resolved", "Repeat it once the pneumonia has cleared"
_NOT_YET_ALL = spaced(
    r"(?<=\b(?:(?:most|many|some|several|one|two) of (?:the|these|his|her)|^some(?=.*others)|until"
    r"|once(?! daily|(?: [\w-]+){1,4} (?:was|were|had)\b)) (?:[\w-]+ ){0,3})",
    regex.I,
)
_EXCEPTED = spaced(
    r"(?<=\b(?:except(?: for)?|(?:apart|aside) from|other than|besides|all (?:\w+ )?but) (?:[\w-]+ ){0,3})", regex.I
)
_ITS_OWN = regex.compile(r"\b(?:which|that)\b|[:(]", regex.I)
_ITS_VALUE = spaced(r"\w \d+(?:\.\d+(?! ?(?:[cm]m|x))| ?\p{L}+/\p{L}+)\W*$", regex.I)
_AND_ANOTHER = spaced(r" and (?!the |there |s?he |it )(?:[\w-]+ ){1,2}(?:is|was) ", regex.I)
_OF_THE_PATIENT = spaced(
    r"(?<=^(?:an?|the|this) (?:[\w-]+ ){0,5}(?:(?:wo)?man|(?:fe)?male|patient|boy|girl|child) with "
    r"(?:(?!(?:who|is|was|has|had)\b)[\w,-]+ ){0,20})",
    regex.I,
)
_A_VERB = regex.compile(r"(?:is|was|has|will|refused|declined)\b", regex.I)
_FOR_IT = (
    r"(?:\w+(?<!ana)lysis|(?!{transparent} |test|serolog|screen|stain|cultur|pcr|biops|up )\w+) for (?:[\w-]+ ){0,4}$"
)
_THE = spaced(r"(?:the|his|her) (?:[\w-]+ ){0,2}", regex.I)
_THAT_SHE_HAD = spaced(
    r" (?:that |which )?(?:s?he|they|I) (?:had|got|\w+ed|(?:was|were|had been) \w+ing)"
    r"(?: (?!and\b|but\b|when\b|until\b)[\w-]+){0,4}? (?:has|have|had)(?: now| since| \w+ly)? ",
    regex.I,
)
_AND_SO_IT_IS = spaced(
    r":? (?:is )?(?:yes|present|positive|identified|mild|moderate|severe|[\d.]+ ?[cm]m)"
    r"(?:,? and\b|,| \((?!.*\)))(?!.*\b(?:are|were|have)\b)",
    regex.I,
)
_ITS = r"^the (?:(?:full|exact|precise|true) )?%s of (?!.*\b{verb}\b)" + MODIFIERS
# For each table, the subject that keeps its cues from the finding: "The source of bleeding was not found".
_OF_IT = {"uncertain": _ITS % "{attribute}", "asked": _ITS % "{attribute}", "absent": _ITS % "{cause}"}
_AN_ASIDE = spaced(r"\([^()]*\)|^, which [^,]*,|, however,")
_BEFORE_AN_ANSWER = " \t\r\n:=?-–—("


class Backward:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax, cues = syntax, syntax.cues
        self._verb, self._only_filler = syntax.verb, syntax.only_filler
        self._placed = cues.pattern(r"\w+ {place} " + MODIFIERS)
        self._second_verb = cues.pattern("(?:but|(?:al)?though) {after_all}")
        self._main_verb = cues.pattern(r" (?:on|in|at|by)(?: (?!and\b|but\b)\w+){1,3},? {affirmed}")
        self._showing = cues.pattern(r"(?:{found}|ha[sd])(?!.*\b(?:that|{verb})\b)")
        self._seen = cues.pattern("{seen}", "diagnosed")

    def reaches_behind(self, sentence: str, mark: Mark, span: Span) -> bool:
        """For a cue that covers only the words just before it."""
        if _OF_THE_PATIENT.match(sentence, span[0]) and _A_VERB.match(sentence, mark.start):
            return False  # "A man with melanoma was offered surgery"
        return self._only_filler(regex.sub(r"\([^()]*\)|\d\S*(?: mg)?", "", sentence[span[1] : mark.start]))

    def reaches(self, sentence: str, mark: Mark, span: Span, site: bool) -> bool | None:
        """None if it does not reach the span; else whether it does so beyond doubt."""
        if mark.table == "absent" and self._is_spared(sentence, mark, span, site):
            return None
        if mark.table in _OF_IT and self._syntax.cues.wording(_OF_IT[mark.table]).search(sentence, 0, span[0]):
            return None
        if not self._reaches_back(sentence, mark, span):
            return False if self._is_one_of_two(sentence, mark, span) else None
        return self._despite_a_verb(sentence, mark, span)

    def _is_spared(self, sentence: str, mark: Mark, span: Span, site: bool) -> bool:
        """Whether the denial is of something of its, of only some of it, or of all else."""
        if not site and (self._syntax.is_owner(sentence, span) or self._restored(sentence, mark)):
            return True
        # "Except for a cough the review was negative", and not "except for a cough, which has resolved".
        excepted = _EXCEPTED.match(sentence, span[0]) and not _ITS_OWN.search(sentence[span[1] : mark.start])
        return bool(excepted or _NOT_YET_ALL.match(sentence, span[0]))

    def is_the_predicate(self, sentence: str, mark: Mark) -> bool:
        """Whether all that stands before it is its subject, as in "A nodule with calcification was not seen"."""
        subject = _SUBJECT.fullmatch(sentence, 0, mark.start)
        return bool(subject and mark.table == "absent" and not self._verb.search(subject[1]))

    def is_only_its_reason(self, sentence: str, mark: Mark, span: Span) -> bool:
        """As the stenosis is in "Surgery for the stenosis was not feasible"."""
        undone = self._syntax.cues.wording("{done}|{undone}").search(sentence, mark.start, mark.end)
        return bool(undone and self._syntax.cues.wording(_FOR_IT).search(JOINT.split(sentence[: span[0]])[-1]))

    def _restored(self, sentence: str, mark: Mark) -> bool:
        """Whether the denial holds for one side, test or time, as in "is not seen on the right but is on the left"."""
        reduced = not self._verb.search(sentence, 0, mark.start) and self._main_verb.match(sentence, mark.end)
        reduced = reduced or (_IN_A_RELATIVE.match(sentence, mark.start) and _WHERE.match(sentence, mark.end))
        return bool(reduced or _OF_THE_REST.match(sentence, mark.start) or self._second_verb.search(sentence, mark.end))

    def _is_one_of_two(self, sentence: str, mark: Mark, span: Span) -> bool:
        """In "Rash and fever was not seen" the verb is wrong, since a bare noun is no statement of its own."""
        if mark.table != "absent" or not _AND_ANOTHER.fullmatch(sentence, span[1], mark.start):
            return False
        return self._only_filler(sentence[: span[0]]) and not self._verb.search(sentence, 0, span[1])

    def _despite_a_verb(self, sentence: str, mark: Mark, span: Span) -> bool | None:
        """In "CT showed ascites and stones were not seen", the first thing may belong to the first verb alone."""
        if _COMPLICATED.match(sentence, span[1], mark.start):
            return False  # "Cirrhosis complicated by encephalopathy, now resolved"
        joints = JOINT.findall(sentence, span[1], mark.start)
        shown = joints and self._showing.search(sentence, 0, span[0])
        if not shown or not self._verb.search(JOINT.split(sentence[span[1] : mark.end])[-1]):
            return True
        commas = [joint for joint in joints if joint.startswith(",")]
        return None if commas == joints[-1:] and AND.search(joints[-1]) else False

    def _reaches_back(self, sentence: str, mark: Mark, span: Span) -> bool:
        if self._placed.search(JOINT.split(sentence[: span[0]])[-1]):  # "edema around the mass has resolved"
            return False
        if _ITS_COMPLICATION.match(sentence, span[1], mark.start):
            return False
        gap = _REST_OF_A_LIST.sub(" ", _AN_ASIDE.sub(" ", sentence[span[1] : mark.start]))
        if self._only_filler(gap) or (mark.table == "other person" and self._only_filler(self._seen.sub("", gap))):
            return True
        if _answers_another(sentence, mark, span, gap) or self._has_its_own_say(sentence, mark, span, gap):
            return False
        return self._is_in_its_subject(sentence, mark, span, gap)

    def _has_its_own_say(self, sentence: str, mark: Mark, span: Span, gap: str) -> bool:
        """Whether a verb or an answer closes the statement about the span before the cue's begins."""
        *items, last = JOINT.split(gap.rstrip(_BEFORE_AN_ANSWER))
        said = after_or_at(_AND_SO_IT_IS, sentence[: mark.start], span)
        if said and not self._only_filler(JOINT.split(sentence[said.end() : mark.start])[0]):
            return True  # "Fracture: yes, the effusion has resolved"
        if any(map(_ITS_VALUE.search, items[1:])):
            return True  # "hematuria, pH 7.1 and toxicology negative"
        if items and self._verb.search(sentence, *span):
            return True  # "Blood cultures grew E. coli and urine cultures were negative."
        return any(map(self._verb.search, (*items, self._without_closing_filler(last))))

    def _is_in_its_subject(self, sentence: str, mark: Mark, span: Span, gap: str) -> bool:
        """Whether the span is one of the things that the cue is said of."""
        *items, last = JOINT.split(gap.rstrip(_BEFORE_AN_ANSWER))
        subject = not self._verb.search(sentence, 0, span[0])
        if items and self._only_filler(last) and not subject and _SECOND_VERB.search(gap):
            return False  # "He has leukemia and has not been treated."
        if not items or self._only_filler(last):
            return len(items) <= 1 or bool(OR.search(gap) or AND.search(gap))
        joint = JOINT.findall(gap.rstrip(_BEFORE_AN_ANSWER))[-1]
        verb = f"{last} {sentence[mark.start : mark.end]}"
        if _A_SECOND_CLAUSE.match(gap) and _IS_STATED.fullmatch(sentence, 0, span[0]) and not _PLURAL.search(verb):
            return False  # "Mild edema, and an effusion not seen"
        listed = len(items) > 1 or (subject and sentence.count(",", 0, span[0]) > 1)
        if self.is_the_predicate(sentence, mark) and _IN_A_PHRASE.search(sentence[: mark.start].rpartition(joint)[0]):
            return not self._syntax.opener.match(last.strip())  # "A node of abnormal size and shape was not seen"
        plural = listed and _PLURAL.search(verb)  # "A, B, C were not found"
        return bool(plural or OR.search(joint) or (AND.search(joint) and not _SINGULAR.search(verb)))

    def _without_closing_filler(self, words: str) -> str:
        kept = words.split()
        while kept and self._syntax.filler.fullmatch(kept[-1]):
            kept.pop()
        return " ".join(kept)


def is_its_subject(sentence: str, mark: Mark, span: Span) -> bool:
    """As in "The cough that she had with ramipril has gone"."""
    return bool(_THAT_SHE_HAD.fullmatch(sentence, span[1], mark.start) and _THE.fullmatch(sentence, 0, span[0]))


def _answers_another(sentence: str, mark: Mark, span: Span, gap: str) -> bool:
    """Whether the cue is the answer of another field."""
    answer = AFTER_COLON.match(sentence, mark.start)
    if (answer and regex.search(r"\n\s*\w", gap)) or (mark.table == "asked" and not answer):
        return True  # it answers the line that it is on
    # "Extent of invasion: capsular invasion: none"
    return gap.count(":") > 1 and sentence[slice(*span)].split()[-1].lower() in gap.lower()

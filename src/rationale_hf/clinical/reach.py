"""How far a cue reaches: along a list ("no A, B or C"), and not into the next clause ("no A, small B persists")."""

from bisect import bisect_left
from functools import lru_cache

import regex

from rationale_hf.clinical.cues import Cues, Mark
from rationale_hf.clinical.denials import BECAUSE, OF_A_NOUN, Denials
from rationale_hf.clinical.persons import Persons
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span, touches

REACH = 400  # characters on either side, so that an endless sentence costs no more than a long one
_NEAR_CUE = 60
_LONG_LIST = 3  # commas
FAR_REACHING = ("other person", "asked", "past")  # these pass "with" and "which"
JOINT = regex.compile(r",(?!\d)(?:\s*(?:and/or|and|n?or)\b)?|\b(?:and/or|and|n?or)\b|\s[-–—]+\s|(?<=\w\w):\s", regex.I)
OR = regex.compile(r"\bn?or\b|(?<=\p{L}{3})/(?=\p{L}{3})", regex.I)
AND = regex.compile(r"\band\b", regex.I)
_ADJECTIVE = regex.compile(
    r"(?<=\p{L}{2})(?:turator|[^e]al|[^r]eal|[hgpsn]eal|ic|[lb]ar|ous|ive|[ao]ry|[^e]ed|(?:(?<!mega|anoma)l|k|z|ch|tt)y|ior|ac)$|^\d",
    regex.I,
)
_NO_ADJECTIVE = regex.compile(r"\b(?:the|ovary|canal)$|^an?$", regex.I)
_PLURAL = regex.compile(r"\b(?:are|were|could)\b", regex.I)
_SINGULAR = regex.compile(r"\b(?:is|was|has)\b", regex.I)
_COLON = regex.compile(r"\s*:")
YES = regex.compile(r"\s*:\s*(?:yes|present|positive)\b", regex.I)
_IN_THE_SUBJECT = spaced(r"(?<=\b(?:with|without|and no) (?:\w+ ){0,4})", regex.I)
_NUMBER = regex.compile(r"\d+|one|two|three|four|five|six|seven|eight|nine", regex.I)
_A_SECOND_CLAUSE = regex.compile(r"[^,]*,\s+and\b", regex.I)
_REST_OF_A_LIST = regex.compile(r"^(?:,|\s+(?:and|or)\b)[^():]*\)")  # "Complications (bleeding, infection): none"
_COMPLICATED = spaced(r",? (?:complicated by|c/b) ", regex.I)
_ITS_COMPLICATION = spaced(rf"{_COMPLICATED.pattern}[^()]*(?:, which |\()", regex.I)  # "sepsis c/b AKI (resolved)"
_IS_STATED = regex.compile(r"[^,]*\b(?:mild|moderate|severe|small|stable|is|are|has|be|shows)\b[^,]*", regex.I)
_SECOND_VERB = spaced(r"\band (?:ha[sd]|have|was|is)\b", regex.I)
_STILL = spaced(r"\b(?:takes|is (?:taking|on)|currently|now|still)\b", regex.I)
_SUBJECT = spaced(r"([^,;]*) (?:is|are|was|were) ", regex.I)
_IN_A_PHRASE = spaced(r"\b(?:in|of|with)(?! the\b)(?: \w+){1,2} $", regex.I)
_CONDITION = spaced(r"(?:if|unless|should|in case|in the event)\b|.{0,12}\b(?:if|whether)\b", regex.I)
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
_MEASURED = spaced(r"\b(?:of|measuring) \d[\d. x]*[cm]m\b", regex.I)  # "no rubs, a raised JVP of 8 cm, and ..."
_ITS_VALUE = spaced(r"\w \d+(?:\.\d+(?! ?(?:[cm]m|x))| ?\p{L}+/\p{L}+)\W*$", regex.I)
_AND_ANOTHER = spaced(r" and (?!the |there |s?he |it )(?:[\w-]+ ){1,2}(?:is|was) ", regex.I)
_OF_THE_PATIENT = spaced(
    r"(?<=^(?:an?|the|this) (?:[\w-]+ ){0,5}(?:(?:wo)?man|(?:fe)?male|patient|boy|girl|child) with "
    r"(?:(?!(?:who|is|was|has|had)\b)[\w,-]+ ){0,20})",
    regex.I,
)
_A_VERB = regex.compile(r"(?:is|was|has|will|refused|declined)\b", regex.I)
_FOR_WHAT = r"(?!{transparent} )\w+ for|(?:treatment|therapy|repair|drainage) of"  # "refused a drain for pus"
_FOR_IT = (
    r"(?:\w+(?<!ana)lysis|(?!{transparent} |test|serolog|screen|stain|cultur|pcr|biops|up )\w+) for (?:[\w-]+ ){0,4}$"
)
_THE = spaced(r"(?:the|his|her) (?:[\w-]+ ){0,2}", regex.I)
_THAT_SHE_HAD = spaced(
    r" (?:that |which )?(?:s?he|they|I) (?:had|got|\w+ed|(?:was|were|had been) \w+ing)"
    r"(?: (?!and\b|but\b|when\b|until\b)[\w-]+){0,4}? (?:has|have|had)(?: now| since| \w+ly)? ",
    regex.I,
)
_ITS_OWN_SUBJECT = spaced(
    r"(?:(?!(?:that|which|when|where|as|if|after|before|since|until)\b)[\w-]+ ){0,4}"
    r"(?:s?he|we|they|(?-i:I)(?= \w+ed\b)) \w"
    r"|(?:state|say|report|note)[sd]? that\b",
    regex.I,
)
_ITS_OWN = regex.compile(r"\b(?:which|that)\b|[:(]", regex.I)
ASIDE = regex.compile(r"\([^()]*\)")
_ITS_VERDICT = spaced(rf"{YES.pattern}|:? (?:positive|mild|moderate|severe)(?= ?(?:$|[.,;)]))", regex.I)
_IN_A_NEW_ITEM = regex.compile(r"(?:,|\((?!.*\)))(?!.*\bn?or\b)", regex.I)
_AND_SO_IT_IS = spaced(
    r":? (?:is )?(?:yes|present|positive|identified|mild|moderate|severe|[\d.]+ ?[cm]m)"
    r"(?:,? and\b|,| \((?!.*\)))(?!.*\b(?:are|were|have)\b)",
    regex.I,
)
_BETWEEN_COMMAS = r"^, (?:\w+ly|thought|felt) [^,]*, and (?!.*\b(?:less|also|possib))"  # ", probably a cyst, and"
_LIMITED_BY = r"^.{0,40}\b(?:assess|evaluate|exclude|rule out) (?:due to|because of|owing to|in the presence of) "
# From just before a cue of such a table: what shows that it has had its object.
_ENDED = {
    "uncertain": spaced(f"{_BETWEEN_COMMAS}|{_LIMITED_BY}", regex.I),
    "asked": spaced(rf"^..to prevent [^,]* and \w+ for |{_LIMITED_BY}", regex.I),
}
_AFTER_COLON = regex.compile(r"(?<=:\s*)")


class Reach:
    def __init__(self, cues: Cues) -> None:
        self.cues = cues
        self.verb = cues.pattern("(?<!(?:that|which) ){verb}")
        self.denials, self.persons = Denials(cues, self.verb), Persons(cues)
        self._opener = cues.pattern("{opener}")
        self._weak_opener = cues.pattern("{weak_opener}")
        self._filler = cues.pattern(
            "{auxiliary}",
            "{adverb}",
            "which|that|in size|(?:in )?amount|not|may|felt|stable|unchanged",
            "(?-i:[AB])(?= $)",  # as in "hepatitis B vaccine"
        )
        self._adjective = cues.pattern("{opener}", "{weak_opener}", "acute", "subacute", "upper", "lower", "more")
        modifiers = r"(?:(?!(?:n?or|and|to|of|for|suggest\w*|with|as|but|{found})\b)[\w.-]+ ){0,6}$"
        self._granted = cues.pattern(r"\w+(?<!that) {definite} " + modifiers, "{place} " + modifiers)
        self._placed = cues.pattern(r"\w+ {place} " + modifiers)
        self._owning = cues.pattern(r"(?:\w+(?<!{itself}) of|(?:work-?up|evaluation) for) {definite} " + modifiers)
        self._second_verb = cues.pattern("(?:but|(?:al)?though) {after_all}")
        self._main_verb = cues.pattern(r" (?:on|in|at|by)(?: (?!and\b|but\b)\w+){1,3},? {affirmed}")
        self._found = cues.pattern(r"(?<=\w(?<!\b(?:that|which|who|have|has|be|been|as))[,)]? ){found}")
        self._occasion = cues.pattern(r"\w+(?<!ed|ly|longer|ence|ency|ance) (?:on|{occasion}) " + modifiers)
        self._showing = cues.pattern(r"(?:{found}|ha[sd])(?!.*\b(?:that|{verb})\b)")
        self._listing, self._single = cues.pattern("{listing}"), cues.pattern("{single}")
        self._seen = cues.pattern("{seen}", "diagnosed")
        self.is_adjective = lru_cache(2**14)(self._is_adjective)
        self._turns = lru_cache(8)(self._turns_anew)

    def _is_adjective(self, word: str) -> bool:
        """By its ending, or because it is among the words that open a statement."""
        return bool(_ADJECTIVE.search(word) or self._adjective.fullmatch(word)) and not _NO_ADJECTIVE.search(word)

    def _reaches(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        """None if the cue does not reach the span; else whether it does so beyond doubt."""
        ahead = mark.end <= span[0]
        start, end = (mark.end, span[0]) if ahead else (span[1], mark.start)
        if mark.kind in (("after", "behind", "blank") if ahead else ("before", "next")):
            return None
        if (mark.table, mark.kind) == ("absent", "after") and _is_its_subject(sentence, mark, span):
            return True
        if self._barred(sentence, marks, mark, start, end):
            return None
        if not ahead and mark.table == "absent" and self._is_only_its_reason(sentence, mark, span):
            return None
        if mark.kind == "behind" and _OF_THE_PATIENT.match(sentence, span[0]) and _A_VERB.match(sentence, mark.start):
            return None  # "A man with melanoma was offered surgery"
        if mark.kind == "behind":
            return self._only_filler(regex.sub(r"\([^()]*\)|\d\S*(?: mg)?", "", sentence[start:end])) or None
        if mark.kind == "next":
            return (
                not self._granted.search(sentence, start, end)
                and not BECAUSE.search(sentence, start - 1, end)
                and len(sentence[start:end].split()) <= 3
                and "," not in sentence[start:end]
                and not (mark.table == "absent" and self.cues.wording(_FOR_WHAT).search(sentence, start, end))
            ) or None
        if mark.kind == "between":
            return self._offers(sentence, mark, sentence[start:end], ahead) or None
        if mark.table == "present":
            return not JOINT.search(sentence, start, end) or None
        if ahead:
            return self._reaches_forward(sentence, marks, mark, span, site)
        if mark.table == "absent" and not site and (self._is_owner(sentence, span) or self._restored(sentence, mark)):
            return None
        if mark.table == "absent" and _NOT_YET_ALL.match(sentence, span[0]):
            return None
        if mark.table == "absent" and self._is_excepted(sentence, mark, span):
            return None
        if not self._reaches_back(sentence, mark, span):
            return False if self._is_one_of_two(sentence, mark, span) else None
        return self._despite_a_verb(sentence, mark, span)

    def _is_one_of_two(self, sentence: str, mark: Mark, span: Span) -> bool:
        """In "Rash and fever was not seen" the verb is wrong, since a bare noun is no statement of its own."""
        if mark.table != "absent" or not _AND_ANOTHER.fullmatch(sentence, span[1], mark.start):
            return False
        return self._only_filler(sentence[: span[0]]) and not self.verb.search(sentence, 0, span[1])

    def _despite_a_verb(self, sentence: str, mark: Mark, span: Span) -> bool | None:
        """In "CT showed ascites and stones were not seen", the first thing may belong to the first verb alone."""
        if _COMPLICATED.match(sentence, span[1], mark.start):
            return False  # "Cirrhosis complicated by encephalopathy, now resolved"
        joints = JOINT.findall(sentence, span[1], mark.start)
        shown = joints and self._showing.search(sentence, 0, span[0])
        if not shown or not self.verb.search(JOINT.split(sentence[span[1] : mark.end])[-1]):
            return True
        commas = [joint for joint in joints if joint.startswith(",")]
        return None if commas == joints[-1:] and AND.search(joints[-1]) else False

    def _barred(self, sentence: str, marks: list[Mark], mark: Mark, start: int, end: int) -> bool:
        kinds = ("stop",) if mark.table in FAR_REACHING and mark.kind == "before" else ("stop", "pause")
        between = [m for m in marks if m.kind in kinds and start <= m.start < end]
        asides = [aside.span() for aside in ASIDE.finditer(sentence, start, end)] if between else []
        bars = [sentence[m.start : m.end].lower() for m in between if not touches((m.start, m.end), asides)]
        gap = sentence[start:end]
        if mark.start >= end:  # "the effusion, which has resolved"
            passed = ("which", "with") if self._is_the_predicate(sentence, mark) else ("which",)
            return any(bar not in passed for bar in bars)
        return bool(bars) or gap.count(")") > gap.count("(")

    def _is_excepted(self, sentence: str, mark: Mark, span: Span) -> bool:
        """As in "Except for a cough the review was negative", and not in "except for a cough, which has resolved"."""
        return bool(_EXCEPTED.match(sentence, span[0])) and not _ITS_OWN.search(sentence[span[1] : mark.start])

    def _is_only_its_reason(self, sentence: str, mark: Mark, span: Span) -> bool:
        """As the stenosis is in "Surgery for the stenosis was not feasible"."""
        undone = self.cues.wording("{done}|{undone}").search(sentence, mark.start, mark.end)
        return bool(undone and self.cues.wording(_FOR_IT).search(JOINT.split(sentence[: span[0]])[-1]))

    def _is_owner(self, sentence: str, span: Span) -> bool:
        """Whether the statement is about something of its, as in "Biopsy of the mass was negative"."""
        return bool(self._owning.search(JOINT.split(sentence[: span[0]])[-1]))

    def _restored(self, sentence: str, mark: Mark) -> bool:
        """Whether the denial holds for one side, test or time, as in "is not seen on the right but is on the left"."""
        reduced = not self.verb.search(sentence, 0, mark.start) and self._main_verb.match(sentence, mark.end)
        reduced = reduced or (_IN_A_RELATIVE.match(sentence, mark.start) and _WHERE.match(sentence, mark.end))
        return bool(reduced or _OF_THE_REST.match(sentence, mark.start) or self._second_verb.search(sentence, mark.end))

    def _is_the_predicate(self, sentence: str, mark: Mark) -> bool:
        """Whether all that stands before it is its subject, as in "A nodule with calcification was not seen"."""
        subject = _SUBJECT.fullmatch(sentence, 0, mark.start)
        return bool(subject and mark.table == "absent" and not self.verb.search(subject[1]))

    def _reaches_forward(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        gap = sentence[mark.end : span[0]]
        if _COLON.match(sentence, span[1]) and _AFTER_COLON.match(sentence, mark.start):
            return None  # "Fracture: no, effusion: small"
        if gap.startswith(",") and any(m[:3] == mark[:3] and m.kind == "after" for m in marks):
            return None  # "A fracture is suspected, an effusion is seen"
        if _after_or_at(_ITS_VERDICT, sentence, span) and mark.table not in FAR_REACHING and _IN_A_NEW_ITEM.search(gap):
            return None  # "No fever, cough: yes", "No stenosis, regurgitation mild"
        if mark.table in _ENDED and _ENDED[mark.table].search(sentence[max(mark.start - 2, 0) : span[0]]):
            return None
        if mark.table == "other person":
            return self.persons.reaches(sentence, mark, span)
        if mark.table == "past" and (
            _STILL.search(gap)
            or self.cues.wording("{arrives}").search(gap)
            or (_IN_THE_SUBJECT.match(sentence, mark.start) and self.denials.has_own_verb(gap))
        ):
            return None
        if mark.table != "absent" and self._found.search(gap) and not _CONDITION.match(sentence, mark.start):
            return None  # "CT for suspected embolism revealed pneumonia"
        if mark.table == "absent" and self.denials.is_spent(sentence, mark, gap):
            return None
        if mark.table == "absent" and self.denials.has_run_on(sentence, mark, span):
            return None
        if not site and self._granted.search(JOINT.split(gap)[-1]):
            return None
        if OF_A_NOUN.match(sentence, mark.start) and self._occasion.search(JOINT.split(gap)[-1]):
            return None  # "no bleeding on warfarin"
        limit = min(
            (m.start for m in marks if m.kind in ("stop", "pause") and m.start >= span[1]), default=len(sentence)
        )
        firm = mark.table != "absent" or not self.denials.may_be_spent(sentence, mark, gap)
        for joint in JOINT.finditer(sentence, mark.end, span[0]):
            before = sentence[mark.end : joint.start()].replace(",", " ").split()
            if (
                OR.search(joint[0])
                or (
                    joint[0].strip() == ","
                    and len(before) < 4
                    and all(map(self.is_adjective, before))
                    and not self._opener.match(sentence[joint.end() : limit].lstrip())
                    and not self.verb.match(sentence[joint.end() : limit].lstrip())
                )
                or not before
                or (joint[0].startswith(":") and "following" in before[-2:])
            ):
                continue  # "no displaced, acute fracture" is one item
            following = sentence[joint.end() : limit].lstrip()
            if _ITS_OWN_SUBJECT.match(following) and not _CONDITION.match(sentence, mark.start):
                return None  # "Given his history of gout, we diagnosed a flare"
            verb = self.verb.search(following)
            listed = bool(OR.search(following, 0, verb.start() if verb else len(following)))
            listed = listed or (not verb and bool(self._listing.search(sentence, mark.start, mark.end)))
            listed = listed or (
                not verb and sentence.count(",", mark.end, limit) >= _LONG_LIST and bool(AND.search(following))
            )
            # "Risks of bleeding and infection were explained": the plural verb belongs to the whole list.
            listed = listed or bool(mark.table == "asked" and verb and verb[0].lower() in ("are", "were"))
            if self._opens_clause(following, listed, mark) or (
                not listed and mark.table == "absent" and self.verb.search(sentence, mark.end, joint.start())
            ):
                return None
            if not listed and joint[0] == "," and self.denials.is_of_an_act(sentence, mark, joint.start()):
                return None
            if not listed and not AND.search(joint[0] + following) and self._single.match(sentence, mark.start):
                return None
            firm = firm and listed
        return firm

    def _opens_clause(self, following: str, listed: bool, mark: Mark) -> bool:
        item = JOINT.split(following)[0]
        if listed:
            measured = _MEASURED.search(item) and not OR.search(following)
            return mark.table == "absent" and bool(self._opener.match(following) or measured)
        affirmed = self.cues.lists["present", "after"].search(item) or regex.search(r"\bpresent\b", item, regex.I)
        return bool(self._opener.match(item) or self._weak_opener.match(item) or self.verb.search(item) or affirmed)

    def _reaches_back(self, sentence: str, mark: Mark, span: Span) -> bool:
        if self._placed.search(JOINT.split(sentence[: span[0]])[-1]):  # "edema around the mass has resolved"
            return False
        gap = regex.sub(r"\([^()]*\)|^,\s+which\s[^,]*,|,\s+however,", " ", sentence[span[1] : mark.start])
        gap = _REST_OF_A_LIST.sub(" ", gap)
        if _ITS_COMPLICATION.match(sentence, span[1], mark.start):
            return False
        if self._only_filler(gap) or (mark.table == "other person" and self._only_filler(self._seen.sub("", gap))):
            return True
        if mark.table == "asked" and not _AFTER_COLON.match(sentence, mark.start):
            return False
        if _AFTER_COLON.match(sentence, mark.start) and regex.search(r"\n\s*\w", gap):
            return False  # it answers the line that it is on
        if gap.count(":") > 1 and sentence[slice(*span)].split()[-1].lower() in gap.lower():
            return False  # "Extent of invasion: capsular invasion: none"
        *items, last = JOINT.split(gap.rstrip(" \t\r\n:=?-–—("))
        said = _after_or_at(_AND_SO_IT_IS, sentence[: mark.start], span)
        if said and not self._only_filler(JOINT.split(sentence[said.end() : mark.start])[0]):
            return False  # "Fracture: yes, the effusion has resolved"
        if any(map(_ITS_VALUE.search, items[1:])):
            return False  # "hematuria, pH 7.1 and toxicology negative"
        if items and self.verb.search(sentence, *span):
            return False  # "Blood cultures grew E. coli and urine cultures were negative."
        if any(self.verb.search(item) for item in items) or self.verb.search(self._without_closing_filler(last)):
            return False
        subject = not self.verb.search(sentence, 0, span[0])
        if items and self._only_filler(last) and not subject and _SECOND_VERB.search(gap):
            return False  # "He has leukemia and has not been treated."
        if not items or self._only_filler(last):
            return len(items) <= 1 or bool(OR.search(gap) or AND.search(gap))
        joint = JOINT.findall(gap.rstrip(" \t\r\n:=?-–—("))[-1]
        verb = f"{last} {sentence[mark.start : mark.end]}"
        if _A_SECOND_CLAUSE.match(gap) and _IS_STATED.fullmatch(sentence, 0, span[0]) and not _PLURAL.search(verb):
            return False  # "Mild edema, and an effusion not seen"
        listed = len(items) > 1 or (subject and sentence.count(",", 0, span[0]) > 1)
        if self._is_the_predicate(sentence, mark) and _IN_A_PHRASE.search(sentence[: mark.start].rpartition(joint)[0]):
            return not self._opener.match(last.strip())  # "A node of abnormal size and shape was not seen"
        plural = listed and _PLURAL.search(verb)  # "A, B, C were not found"
        return bool(plural or OR.search(joint) or (AND.search(joint) and not _SINGULAR.search(verb)))

    def _offers(self, sentence: str, mark: Mark, gap: str, ahead: bool) -> bool:
        """Whether the words are one of two alternatives, which they are not in "mild or moderate edema"."""
        if JOINT.search(gap) or self.verb.search(gap) or len(gap.split()) > (4 if ahead else 1):
            return False
        if ahead and self._owning.search(gap):  # "the wall or the septa of the cyst"
            return False
        before = sentence[: mark.start].split()
        if before and _NUMBER.fullmatch(before[-1]):  # "four or five loose stools"
            return False
        return not (ahead and before and self._adjective.fullmatch(before[-1]))

    def _only_filler(self, words: str) -> bool:
        return not regex.search(r"\w", self._filler.sub("", words))

    def _without_closing_filler(self, words: str) -> str:
        kept = words.split()
        while kept and self._filler.fullmatch(kept[-1]):
            kept.pop()
        return " ".join(kept)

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


def _after_or_at(verdict: regex.Pattern, sentence: str, span: Span) -> regex.Match | None:
    """A column's choice is itself the verdict."""
    return verdict.match(sentence, span[1]) or verdict.match(sentence, max(span[0] - 1, 0))


def _is_its_subject(sentence: str, mark: Mark, span: Span) -> bool:
    """As in "The cough that she had with ramipril has gone"."""
    return bool(_THAT_SHE_HAD.fullmatch(sentence, span[1], mark.start) and _THE.fullmatch(sentence, 0, span[0]))

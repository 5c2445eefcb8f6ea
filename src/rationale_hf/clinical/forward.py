"""How far a cue reaches forward: along a list ("no A, B or C"), and not into the next clause ("no A, B persists")."""

import regex

from rationale_hf.clinical.cues import FAR_REACHING, Mark
from rationale_hf.clinical.denials import BECAUSE, OF_A_NOUN, Denials
from rationale_hf.clinical.persons import Persons
from rationale_hf.clinical.syntax import AFTER_COLON, AND, JOINT, MODIFIERS, OR, YES, Syntax, after_or_at
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_LONG_LIST = 3  # commas
_COLON = regex.compile(r"\s*:")
_IN_THE_SUBJECT = spaced(r"(?<=\b(?:with|without|and no) (?:\w+ ){0,4})", regex.I)
_STILL = spaced(r"\b(?:takes|is (?:taking|on)|currently|now|still)\b", regex.I)
_CONDITION = spaced(r"(?:if|unless|should|in case|in the event)\b|.{0,12}\b(?:if|whether)\b", regex.I)
_MEASURED = spaced(r"\b(?:of|measuring) \d[\d. x]*[cm]m\b", regex.I)  # "no rubs, a raised JVP of 8 cm, and ..."
_FOR_WHAT = r"(?!{transparent} )\w+ for|(?:treatment|therapy|repair|drainage) of"  # "refused a drain for pus"
_ITS_OWN_SUBJECT = spaced(
    r"(?:(?!(?:that|which|when|where|as|if|after|before|since|until)\b)[\w-]+ ){0,4}"
    r"(?:s?he|we|they|(?-i:I)(?= \w+ed\b)) \w"
    r"|(?:state|say|report|note)[sd]? that\b",
    regex.I,
)
_ITS_VERDICT = spaced(rf"{YES.pattern}|:? (?:positive|mild|moderate|severe)(?= ?(?:$|[.,;)]))", regex.I)
_IN_A_NEW_ITEM = regex.compile(r"(?:,|\((?!.*\)))(?!.*\bn?or\b)", regex.I)
_BETWEEN_COMMAS = r"^, (?:\w+ly|thought|felt) [^,]*, and (?!.*\b(?:less|also|possib))"  # ", probably a cyst, and"
_LIMITED_BY = r"^.{0,40}\b(?:assess|evaluate|exclude|rule out) (?:due to|because of|owing to|in the presence of) "
# From just before a cue of such a table: what shows that it has had its object.
_ENDED = {
    "uncertain": spaced(f"{_BETWEEN_COMMAS}|{_LIMITED_BY}", regex.I),
    "asked": spaced(rf"^..to prevent [^,]* and \w+ for |{_LIMITED_BY}", regex.I),
}


class Forward:
    def __init__(self, syntax: Syntax, denials: Denials, persons: Persons) -> None:
        self._syntax, self._denials, self._persons, cues = syntax, denials, persons, syntax.cues
        self._granted = cues.pattern(r"\w+(?<!that) {definite} " + MODIFIERS, "{place} " + MODIFIERS)
        self._found = cues.pattern(r"(?<=\w(?<!\b(?:that|which|who|have|has|be|been|as))[,)]? ){found}")
        self._occasion = cues.pattern(r"\w+(?<!ed|ly|longer|ence|ency|ance) (?:on|{occasion}) " + MODIFIERS)
        self._behaves = cues.pattern(r"(?:\w+ly )?{behaves}")
        self._goes_on = cues.wording(r"\w+ and (?:s?he|they|(?:\w+ly )?(?:{behaves}|{verb}))")
        self._listing, self._single = cues.pattern("{listing}"), cues.pattern("{single}")

    def reaches_next(self, sentence: str, mark: Mark, span: Span) -> bool:
        """For a cue that covers only the words that follow at once."""
        start, end = mark.end, span[0]
        return (
            not self._granted.search(sentence, start, end)
            and not BECAUSE.search(sentence, start - 1, end)
            and len(sentence[start:end].split()) <= 3
            and "," not in sentence[start:end]
            and not self._goes_on.search(sentence, start, span[1])
            and not (mark.table == "absent" and self._syntax.cues.wording(_FOR_WHAT).search(sentence, start, end))
        )

    def reaches(self, sentence: str, marks: list[Mark], mark: Mark, span: Span, site: bool) -> bool | None:
        """None if it does not reach the span; else whether it does so beyond doubt."""
        gap = sentence[mark.end : span[0]]
        if _is_a_new_field(sentence, marks, mark, span):
            return None
        if mark.table == "other person":
            return self._persons.reaches(sentence, mark, span)
        if self._has_ended(sentence, mark, span) or self._is_granted(sentence, mark, gap, site):
            return None
        ends = (m.start for m in marks if m.kind in ("stop", "pause") and m.start >= span[1])
        firm = self._along_a_list(sentence[: min(ends, default=len(sentence))], mark, span)
        return firm and (mark.table != "absent" or not self._denials.may_be_spent(sentence, mark, gap))

    def _has_ended(self, sentence: str, mark: Mark, span: Span) -> bool:
        """Whether it has had its object, and the sentence has moved on."""
        gap = sentence[mark.end : span[0]]
        if mark.table == "absent":
            return self._denials.is_spent(sentence, mark, gap) or self._denials.has_run_on(sentence, mark, span)
        if mark.table in _ENDED and _ENDED[mark.table].search(sentence[max(mark.start - 2, 0) : span[0]]):
            return True
        if mark.table == "past" and (
            _STILL.search(gap)
            or self._syntax.cues.wording("{arrives}").search(gap)
            or (_IN_THE_SUBJECT.match(sentence, mark.start) and self._denials.has_own_verb(gap))
        ):
            return True
        # "CT for suspected embolism revealed pneumonia"
        return bool(self._found.search(gap)) and not _CONDITION.match(sentence, mark.start)

    def _is_granted(self, sentence: str, mark: Mark, gap: str, site: bool) -> bool:
        """As in "no edema around the mass" and "no bleeding on warfarin"."""
        item = JOINT.split(gap)[-1]
        placed = not site and self._granted.search(item)
        return bool(placed or (OF_A_NOUN.match(sentence, mark.start) and self._occasion.search(item)))

    def _along_a_list(self, clause: str, mark: Mark, span: Span) -> bool | None:
        """Whether every joint on the way is surely one of a list. None if one of them begins a new statement."""
        firm = True
        for joint in JOINT.finditer(clause, mark.end, span[0]):
            following = clause[joint.end() :].lstrip()
            if self._divides_nothing(clause, mark, joint, following):
                continue
            if _ITS_OWN_SUBJECT.match(following) and not _CONDITION.match(clause, mark.start):
                return None  # "Given his history of gout, we diagnosed a flare"
            listed = self._is_a_list(clause, mark, following)
            if self._opens_clause(following, listed, mark) or not (listed or self._may_pass(clause, mark, joint)):
                return None
            firm = firm and listed
        return firm

    def _divides_nothing(self, clause: str, mark: Mark, joint: regex.Match, following: str) -> bool:
        """An "or" never ends a cue, and "no displaced, acute fracture" is one item."""
        syntax, before = self._syntax, clause[mark.end : joint.start()].replace(",", " ").split()
        if OR.search(joint[0]) or not before or (joint[0].startswith(":") and "following" in before[-2:]):
            return True
        verbal = clause[mark.start : mark.end].lower() == "never"  # "never smoked" has no adjective
        described = joint[0].strip() == "," and not verbal and len(before) < 4 and all(map(syntax.is_adjective, before))
        return described and not (syntax.opener.match(following) or syntax.verb.match(following))

    def _is_a_list(self, clause: str, mark: Mark, following: str) -> bool:
        if verb := self._syntax.verb.search(following):
            # "Risks of bleeding and infection were explained": the plural verb belongs to the whole list.
            shared = mark.table == "asked" and verb[0].lower() in ("are", "were")
            return bool(shared or OR.search(following, 0, verb.start()))
        long = clause.count(",", mark.end) >= _LONG_LIST and AND.search(following)
        return bool(long or OR.search(following) or self._listing.search(clause, mark.start, mark.end))

    def _may_pass(self, clause: str, mark: Mark, joint: regex.Match) -> bool:
        """Where nothing shows that the joint is one of a list."""
        if mark.table == "absent" and self._syntax.verb.search(clause, mark.end, joint.start()):
            return False
        if AND.search(joint[0]) and self._behaves.match(clause[joint.end() :].lstrip()):
            return False
        if joint[0] == "," and self._denials.is_of_an_act(clause, mark, joint.start()):
            return False
        return bool(AND.search(joint[0] + clause[joint.end() :].lstrip())) or not self._single.match(clause, mark.start)

    def _opens_clause(self, following: str, listed: bool, mark: Mark) -> bool:
        syntax, item = self._syntax, JOINT.split(following)[0]
        if listed:
            measured = _MEASURED.search(item) and not OR.search(following)
            return mark.table == "absent" and bool(syntax.opener.match(following) or measured)
        affirmed = syntax.cues.lists["present", "after"].search(item) or regex.search(r"\bpresent\b", item, regex.I)
        return bool(syntax.opener.match(item) or syntax.weak_opener.match(item) or syntax.verb.search(item) or affirmed)


def _is_a_new_field(sentence: str, marks: list[Mark], mark: Mark, span: Span) -> bool:
    """Whether the cue answers for what stands before it, or the span has an answer of its own."""
    gap = sentence[mark.end : span[0]]
    if _COLON.match(sentence, span[1]) and AFTER_COLON.match(sentence, mark.start):
        return True  # "Fracture: no, effusion: small"
    if gap.startswith(",") and any(m[:3] == mark[:3] and m.kind == "after" for m in marks):
        return True  # "A fracture is suspected, an effusion is seen"
    # "No fever, cough: yes", "No stenosis, regurgitation mild"
    answered = mark.table not in FAR_REACHING and after_or_at(_ITS_VERDICT, sentence, span)
    return bool(answered and _IN_A_NEW_ITEM.search(gap))

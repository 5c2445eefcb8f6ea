"""Whether a denial has been spent on something else by the time that a sentence comes to a finding."""

from collections.abc import Callable
from functools import lru_cache

import regex

from rationale_hf.clinical.cues import Cues, Mark
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_AFTER_COPULA = regex.compile(r"(?<=\b(?:is|are|was|were)\s+)", regex.I)
_RELATIVE = regex.compile(r"\b(?:which|who|that|when|where)\b|\(", regex.I)
_IN_A_SUBJECT = spaced(
    r"(?<=\bwith (?:(?:[\w-]+ ){1,3}and )?)no\b"
    r"|(?<=\b(?:that|which) (?:do|does|did) )not (?!appear|look|seem|represent)",
    regex.I,
)
# "Diverticulosis without diverticulitis, steatosis, and a small hernia"
_AMONG_FINDINGS = spaced(
    r"without (?!.*\bn?or\b)[^,]*,(?:.*\band (?:an?|mild|small) (?!normal)|(?: \w+){1,3} without )",
    regex.I,
)
_THEN_HEDGES = regex.compile(
    r",\s*(?:\w+ly\s+)?\w+(?:ous|ing|some|ful|able|ive|ate)\s+(?:for|(?<=ive\s+)of)\b|,\s*favou?ring\b", regex.I
)
BECAUSE = spaced(r"\w(?<!\bbe|ly|felt|thought|considered|been),? (?:(?:due|owing) to|2/2)\b", regex.I)
OF_A_NOUN = regex.compile(r"(?:no|without)\b", regex.I)
_ARRIVES = r"\w+,? {arrives}|(?:history|hx|pmhx?|factors|comorbidities),? (?:transferred|referred|seen|diagnosed)"
_CONCEDES = regex.compile(r"(?:al)?though\b|whil(?:e|st)\b|despite\b", regex.I)
_A_NEW_SUBJECT = spaced(r"\w{4}(?<!with|from|within|into|suggest|show|ing|ate|reveal) (?:an?|the) ", regex.I)
_WITHOUT = spaced(r"^ \w+(?: \w+){0,3} without $", regex.I)
_PLUS = spaced(r"\w (?:\+|[1-4]\+ )$")
_UNABLE = spaced(r"\b(?:cannot|can[’']t|unable to|could not) \w+(?: \w+){0,3} $", regex.I)
_OF_A_THING = spaced(r"(?<=\w,? )without\b|(?<=\b(?:with|with .{1,80} and) )no\b", regex.I)
_UNFILLED = spaced(r" (?:filling|opacification|enhancement) of\b", regex.I)  # of an artery, or of a sinus
_CLOSED_LIST = regex.compile(r"\bor\b[^,]*,", regex.I)
_GOES_ON = regex.compile(r"\bor\b[^,]*,.*\bn?or\b", regex.I)
_AFTER_DO = spaced(r"(?<=\b(?:do|does|did|could) )", regex.I)
_OF_A_VERB = regex.compile(r"not|never|\w+n[’']t", regex.I)
_AN_ACT = r" (?:been |able to )?(?:eat|sleep|walk|stand|keep|mov|talk|speak|feel\w* well|tak\w+ (?:his|her) med)[\w\s]*"
_AFTER_A_NOUN = (
    r"(?-i:(?=\p{Lu})(?<=\w \p{Ll}{4,}(?<!al|ic|ar|ous|ive|ed|ry|[ae]nt|ing)(?<!{leading}) ))(?!\w\b|\w+[’']s)"
)
_CAPITAL = _AFTER_A_NOUN + r"(?-i:\p{Lu}\p{Ll}+)"
# With no full stop between, an organ and its verb begin anew, and so may a capital after a noun.
_RUNS_ON = (
    r"(?<=\w \w{3,}(?<!the|for|either|both|left|right|any|within|enlarged|transplant) )(?:left |right |both )?"
    r"{organ}(?= (?:shows?|(?:is|are) (?!{seen})))|" + _AFTER_A_NOUN + r"(?:{opener}|{weak_opener}|{verb}"
    r"|(?-i:(?=\p{Lu}{3})){organ}|(?-i:(?<=\w\x20{2,4})\p{Lu}\p{Ll}+)|\w+(?=(?: \w+){0,3} (?:is|are) (?!{seen}|not)))"
)
_IS_LACKING = regex.compile(r"absen|lack", regex.I)


class Denials:
    def __init__(self, cues: Cues, verb: regex.Pattern) -> None:
        self.cues, self.verb = cues, verb
        unpunctuated = (
            r"(?<!\b(?:of|for|n?or|to|any|new|even|a|suggest\w*|definite) )(?<=\w )(?:mild|moderate|severe|stable)"
        )
        self._moves_on = cues.pattern("(?<!that ){infers}", unpunctuated)
        self._explains = cues.pattern(r"\w+ {explains}")
        self._concludes, self._hints = cues.pattern(r"\w+ {concludes}"), cues.pattern(r"\w+ {hints}")
        self._generic = cues.pattern(r"(?:\w+ ){0,2}{generic}")
        self._abnormal = cues.pattern("{abnormal}")
        self._expected = cues.pattern(r"\s*(?:{expectedly} ){0,2}{expected}")
        self._carries = cues.wording("{carries}")
        self._verbal = cues.wording(
            r" (?:(?:be|been|{adverb}) )*+(?!(?:an?y?|the|that|in|on|at|to|of|for)\b)(?P<word>\w+) (?!n?or )"
        )
        self.has_run_on, self._passes_a_capital = _passing(cues.wording(_RUNS_ON)), _passing(cues.wording(_CAPITAL))
        self._of_a_noun = cues.wording(
            r"\b(?!{transparent} )\w+ (?:of|for|(?:related|attributable) to) (?:(?!n?or |and |of |for )[\w-]+ ){0,4}$"
        )
        self._because = cues.pattern(r"\w+ (?:due|owing|secondary) to")

    def has_own_verb(self, gap: str) -> bool:
        """As in "A man with a history of gout was found to have a stone"."""
        verb = self.verb.search(gap)
        return bool(verb and not _RELATIVE.search(gap, 0, verb.start()))

    def is_spent(self, sentence: str, mark: Mark, gap: str) -> bool:
        """Whether it has denied something else, and the sentence has moved on."""
        cue = sentence[mark.start : mark.end].lower()
        if cue == "non":
            return gap != "-"
        if cue == "without" and _UNABLE.search(sentence, 0, mark.start):  # "She cannot walk without pain"
            return True
        if gap.isspace():
            return False
        in_subject = cue.startswith(("without", "absence", "lack of")) or _IN_A_SUBJECT.match(sentence, mark.start)
        return bool(
            self._moves_on.search(gap)
            or ("," in gap and _AMONG_FINDINGS.match(sentence, mark.start))
            or self._ends_its_clause(sentence, mark, gap)
            or (cue.endswith(("not", "unable")) and _WITHOUT.search(gap))  # "She could not walk without pain"
            or _PLUS.search(gap)  # "no fever +cough"
            or self._is_of_the_expected(cue, gap)
            or (self._is_an_attribute(sentence, mark) and self._concludes.search(gap))
            or (OF_A_NOUN.match(cue) and self.cues.wording(_ARRIVES).search(gap))  # "with no history presented with"
            or (in_subject and self.has_own_verb(gap))  # "A man without diabetes developed an ulcer"
            or (cue == "without" and _CLOSED_LIST.search(gap) and self._is_an_item(sentence, mark))
            or (in_subject and _THEN_HEDGES.search(gap))  # "A nodule without calcification, suspicious for cancer"
            or (cue.startswith(("not", "unable", "cannot", "could not")) and BECAUSE.search(gap))
            or (cue == "not" and _AFTER_COPULA.match(sentence, mark.start) and self._explains.search(gap))
        )

    def _ends_its_clause(self, sentence: str, mark: Mark, gap: str) -> bool:
        """With no comma, as in "Although there is no dislocation a fracture is seen"."""
        opened = _CONCEDES.match(sentence) and "," not in sentence and OF_A_NOUN.match(sentence, mark.start)
        return bool(opened and (_A_NEW_SUBJECT.search(gap) or self.has_own_verb(gap)))

    def _is_an_item(self, sentence: str, mark: Mark) -> bool:
        """Whether it speaks of one item of a list, as in "fever, a goiter without bruit or nodes, and a rash"."""
        verb = list(self.verb.finditer(sentence, 0, mark.start))[-1:]
        return "," in sentence[verb[0].end() if verb else 0 : mark.start].rstrip(", ") and not _GOES_ON.search(
            sentence, mark.end
        )

    def _is_of_the_expected(self, cue: str, gap: str) -> bool:
        """Whether it denies what ought to be there, as in "No flow in the testis consistent with torsion"."""
        lacking = (_IS_LACKING.match(cue) and not self._generic.match(gap, 1)) or self._expected.match(gap)
        return bool(lacking) and any(then.search(gap) for then in (self._concludes, self._hints, self._because))

    def _is_an_attribute(self, sentence: str, mark: Mark) -> bool:
        """Whether it only says what some abnormal thing lacks, as in "a lesion without washout"."""
        follows = _OF_A_THING.match(sentence, mark.start) and self._abnormal.search(sentence, 0, mark.start)
        return bool(follows and not self._generic.match(sentence, mark.end + 1))

    def is_of_an_act(self, sentence: str, mark: Mark, comma: int) -> bool:
        """Whether it has denied something that the patient does, as in "Not eating, fever since Monday"."""
        verbal = _OF_A_VERB.fullmatch(sentence, mark.start, mark.end)
        return bool(verbal and self.cues.wording(_AN_ACT).fullmatch(sentence, mark.end, comma))

    def may_be_spent(self, sentence: str, mark: Mark, gap: str) -> bool:
        """In "no heparin due to bleeding" the reason stands, and in "no pain due to the stent" it may not."""
        because = OF_A_NOUN.match(sentence, mark.start) and BECAUSE.search(gap)
        unfilled = _UNFILLED.match(gap) and (self._concludes.search(gap) or self._hints.search(gap))
        return bool(because or unfilled or (self._is_an_attribute(sentence, mark) and self._hints.search(gap)))

    def is_indirect(self, sentence: str, mark: Mark, span: Span) -> bool:
        """Whether it passes a capital, a noun that it may deny instead, or another verb, as in "does not know why"."""
        if self._of_a_noun.search(sentence, mark.end, span[0]):
            return True
        verb = _OF_A_VERB.fullmatch(sentence, mark.start, mark.end) and self._verbal.match(sentence, mark.end, span[0])
        apart = verb and (" " in sentence[verb.end() : span[0]] or _AFTER_DO.match(sentence, mark.start))
        if verb and apart and not self._carries.fullmatch(verb["word"]):
            return True
        return self._passes_a_capital(sentence, mark, span)


def _passing(pattern: regex.Pattern) -> Callable[[str, Mark, Span], bool]:
    """A test of whether the pattern begins between a cue and a span. A sentence is searched once for all its cues."""
    starts = lru_cache(8)(lambda sentence: [match.start() for match in pattern.finditer(sentence)])
    return lambda sentence, mark, span: any(mark.end + 1 < start <= span[0] for start in starts(sentence))

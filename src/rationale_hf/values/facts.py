"""Whether a report states a value, or only gives it as a wish, a condition, a rule or an option of a form."""

from dataclasses import replace
from functools import lru_cache

from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Candidate
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_IN_ITS_CLAUSE = r"(?:(?!\b(?:that|but|and|was|were|had|showed)\b)[^,;:()\n]|\n(?=(?-i:\p{Ll})))*"
_PREDICATED = r"(?:\b(?:is|are|was|were|ha[sd]|\w+ed)\b|{measures}|[:=])[^,;]*$"
_A_TRIGGER = r"(?<!(?:significant|notable|remarkable|positive|stain\w*|\w+ed)\s+)\bfor\s+(?:[\w-]+\s+){1,3}$"
_DEFINITION = r"(?-i:\b(?:y?p)?[TN][1-4l](?:[a-d]|mi)?\b)[^;]*$"  # "pT1a: Tumour 4 cm or less"
# The definition of N0 itself begins with "No".
_ANSWERED_NO = r"(?<![TNM]0) *(?:[:?]| -)\s*(?:no|absent|false|0 points?)[^\S\n]*(?:$|[;,]|[\n.](?!\s*(?-i:\p{Ll})))"
_KEY = r"(?<![\w./+-]|\d ?\+ )(?:\d\d?(?:-\d\d?)?|I{1,3}|IV)\+?"
_MEANS = rf"{_KEY} ?= ?(?=\p{{L}}|\d+ ?- ?\d)"
_NEXT = r"[^=;:\n]{1,80}?(?:[,;.\n]|\band\b)\s*"
_CLASS = r"\b(?:{everyday}|intermediate)[ :(]+(?:[<>≤≥] ?|\d+ ?[-–] ?)\d+ ?%?\)?"
# "0 = none, 1 = mild" and "low <10%, high >20%". With another mark, it may be a numbered list, whose items are facts.
_LEGEND = (
    rf"(?P<part>{_MEANS}(?:(?:{_NEXT}(?:{{scale}}\s+)?|[^=\d]{{1,40}} ){_MEANS})+[^,;)\n.]*"
    rf"|{_CLASS}(?:[,;]\s+{_CLASS})+)"
    rf"|(?=[01I]\b)(?<=(?P<name>\b[\p{{L}}-]+ |))(?P<part>{_KEY})(?P<mark> ?[:,(–-] ?)(?=\p{{L}})"
    rf"(?:{_NEXT}(?P=name)?(?P<part>{_KEY})(?P=mark)(?=\p{{L}})){{2,}}"
)
# "High-grade tumours tend to recur", which has no article
_OF_ITS_KIND = (
    r"\W*(?:\w+:\s*)?(?:(?!\b(?:the|both|all|his|her|two|three|several|multiple|with|has|is|are|and)\b)[\w+/-]+\s+){0,6}?"
    r"(?:(?:tumou?r|cancer|\w+oma|case|patient)s)\s+(?:(?!which|that)[\w.]+\s+){0,4}?{generally}"
)
_CALLED = r"\b(?:is|are)\s+(?:considered|(?:defined|reported|scored|regarded|interpreted|classified)\s+as)\s+"
_IN_GENERAL = (
    r" +(?:if|cases|patients|or (?:higher|more|greater|above|less|lower)|ha(?:s|ve) been (?:reported|described))\b"
    rf"| +{_CALLED}"
)
_SPURIOUS = r"[\s,(]*(?:(?:but|which|was|is|sample|specimen|\w+ly)\s+)*(?:ha?emoly[sz]ed|clumped|spurious|erroneous)\b"
_BOX = r"(?:\[ *(?P<x>x)? *\]|\((?: +|(?P<x>x))\)|(?P<x>[☒☑])|☐|_+(?P<x>x)_+|(?<![x_])__+(?![x_]))"


def as_stated(passages: Passages, candidate: Candidate) -> Candidate:
    """Set aside if it is no fact, and with a doubt if it may be none."""
    if not (candidate.tie and candidate.holds):
        return candidate
    text, (start, end), (first, last) = passages.text, candidate.span, passages.around(candidate.span)
    if pattern(_ANSWERED_NO).match(text, end):
        return replace(candidate, status="absent")
    if spurious := pattern(_SPURIOUS).match(text, end, last):
        return replace(candidate, second_best=True).doubted(Doubt.ASIDE, spurious[0].strip(" ,("))
    general = candidate.bound and pattern(_IN_ITS_CLAUSE + "{general}").match(text, end, last)
    general = general and not pattern(_PREDICATED).search(text, first, start)
    if general or is_supposed(passages, candidate.span):
        return replace(candidate, status="asked")
    before = pattern(f"{{modal}}{_IN_ITS_CLAUSE}$" + f"|{_A_TRIGGER}" * bool(candidate.bound))
    guarded = before.search(text, first, start) or pattern(_IN_GENERAL).match(text, end, last)
    return candidate.doubted(Doubt.GUARDED) if guarded else candidate


def _is_of_no_patient(passages: Passages, span: Span) -> bool:
    """Whether it stands in a scale's legend, in a definition or in what is said of all tumours of a kind."""
    text, (first, last) = passages.text, passages.around(span)
    if touches(span, legends(text)):
        return not is_ticked(text, span)
    defined = pattern(r"\s+(?:when|if)\b").match(text, span[1]) and pattern(f"{_CALLED}$").search(text, first, span[0])
    return bool(defined or pattern(_OF_ITS_KIND).match(text, first, last))


@lru_cache(256)
def legends(text: str) -> list[Span]:
    return [span for legend in pattern(_LEGEND).finditer(text) for span in legend.spans("part")]


def is_supposed(passages: Passages, span: Span) -> bool:
    """In "whether the 3 cm mass is malignant", the size is taken for granted."""
    supposing = pattern(rf"{{supposing}}{_IN_ITS_CLAUSE}(?<!\b(?:the|this|his|her|known)\s+)$")
    return bool(supposing.search(passages.text, passages.around(span)[0], span[0])) or _is_of_no_patient(passages, span)


def is_a_rule(passages: Passages, span: Span, is_a_bound: bool) -> bool:
    """Whether a number is the limit in an order, a guideline or a stage's definition."""
    text, (first, last) = passages.text, passages.around(span)
    if is_a_bound and (
        pattern(_DEFINITION).search(text, first, span[0]) or pattern("{rule}").search(text, first, last)
    ):
        return True
    limit = is_a_bound or pattern(r"\b(?:exceed|reach)\w*\s+$").search(text, first, span[0])
    return bool(limit and pattern("{condition}[^;]*$").search(text, first, span[0]))


def is_ticked(text: str, span: Span) -> bool | None:
    """None if it has no box. The boxes stand after their options if one ends the line."""
    trailing = pattern(rf"[^\n]*(?<=\w ?){_BOX}(?<!_)[ .]*(?:\n|$)").match(text, span[1], span[1] + 120)
    box = pattern(rf" ?{_BOX}").match(text, span[1]) if trailing else None
    box = box or pattern(rf"(?r){_BOX}\s*|(?<!:\s*_*){_BOX}\s*\w+:\s*").match(text, max(span[0] - 30, 0), span[0])
    return bool(box["x"]) if box else None

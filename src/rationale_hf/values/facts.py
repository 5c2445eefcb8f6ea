"""Whether a report states a value, or only gives it as a wish, a condition, a rule or an option of a form."""

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_IN_ITS_CLAUSE = r"(?:(?!\b(?:that|but|and|was|were|had|showed)\b)[^,;:()\n]|\n(?=(?-i:\p{Ll})))*"
_PREDICATED = r"(?:\b(?:is|are|was|were|ha[sd]|of which|\w+ed)\b|{measures}|[:=])[^,;]*$"
_A_TRIGGER = r"(?<!(?:significant|notable|remarkable|positive|stain\w*|\w+ed)\s+)\bfor\s+(?:[\w-]+\s+){1,3}$"
_ANSWERED_NO = r"\s*(?:[:?]|\s-)\s*(?:no|absent|false|0 points?)[^\S\n]*(?:$|[\n.;,])"
_BOX = r"(?:\[ *(?P<x>x)? *\]|\((?: +|(?P<x>x))\)|(?P<x>[☒☑])|☐|_+(?P<x>x)_+|(?<![x_])__+(?![x_]))"


def standing(passages: Passages, span: Span, is_a_limit: bool = False) -> str | None:
    """ "asked" or "absent" if it is no fact, and "guarded" if it may be none."""
    text, (start, end), (first, last) = passages.text, span, passages.around(span)
    if pattern(_ANSWERED_NO).match(text, end):
        return "absent"
    if pattern(f"{{supposing}}{_IN_ITS_CLAUSE}$").search(text, first, start):
        return "asked"
    general = is_a_limit and pattern(_IN_ITS_CLAUSE + "{general}").match(text, end, last)
    if general and not pattern(_PREDICATED).search(text, first, start):
        return "asked"
    if pattern(f"{{modal}}{_IN_ITS_CLAUSE}$" + f"|{_A_TRIGGER}" * is_a_limit).search(text, first, start):
        return "guarded"
    return "guarded" if pattern(r" +if\b").match(text, end, last) else None


def is_ticked(text: str, span: Span) -> bool | None:
    """None if it has no box. The boxes stand after their options if one ends the line."""
    trailing = pattern(rf"[^\n]*(?<=\w ?){_BOX}(?<!_)[ .]*(?:\n|$)").match(text, span[1], span[1] + 120)
    box = pattern(rf" ?{_BOX}").match(text, span[1]) if trailing else None
    box = box or pattern(rf"(?r){_BOX}\s*(?:\w+:\s*)?").match(text, max(span[0] - 30, 0), span[0])
    return bool(box["x"]) if box else None

"""Which sample a measure is of, where that is not the blood."""

from rationale_hf.text.units import Span
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_TITLE = r"(?P<sample>{samples})(?:[^\S\n]*\(\w+\))?(?:[^\S\n]+{sampling}(?:[^\S\n]*\(\w+\))?)*"
# "CSF analysis showed ...", "Urine osmolality was 610 and ..."
_TOLD = r"(?:\s*(?::|(?:show|reveal|yield|demonstrat)\w+|had\b|(?:was|were|is) (?:notable|significant|remarkable) for)"
_TOLD += r"|\s+(?:osmolality|sodium|protein|glucose|pH)\b)"
_ENDS = r"{blood}(?! cell)|\b(?:normal|negative|no|unremarkable)\b(?!\W*(?:range|results? \(|[<\d]))|\bwhile\b"
_OF_A_FLUID = r"{sampling}\s+of\s+(?:\w+\s+){0,2}(?P<sample>fluid|aspirate|{samples})"
_OPENING = r"\W*(?:[\w-]+\s+){0,3}?" + f"(?:{_TITLE}|{_OF_A_FLUID})" + _TOLD + rf"(?:(?!{_ENDS})[\s\S])*"
# A line of its own, above a list of results. "Blood negative" is one of the urine's.
_RESULT = r"(?!\W*{blood}(?! *[\d+]| +(?:neg|pos|trace)))[^\n]{1,60}\n"
_ABOVE = r"(?r)(?<![^\n])[^\w\n]*" + _TITLE + r"(?:[^\w\n]|{titles})*\n(?:" + _RESULT + r"){0,10}[^\w\n]*"
# "The CSF was turbid. Protein was 220 mg/dL and glucose 18 mg/dL."
_TAPPED = (
    r"\W*(?:the\s+|an?\s+)?(?:diagnostic\s+)?"
    r"(?P<sample>{samples.spinal}|(?:{samples.pleural}|{samples.ascitic}|{samples.joint})"
    r"(?:\s+fluid|(?<=centesis)(?!\s+(?:was|is)\b)))"
    rf"\s+(?:was|is|yielded|revealed|showed)\s+(?:(?!{_ENDS})[^\d]|\d+\s?m?l\b)*"
)
_GOES_ON = rf"(?:(?:its|the)\s+)?(?:(?:protein|glucose|albumin|LDH|WBC|white.cell)\b(?:(?!{_ENDS})[\s\S])*)?"
_FURTHEST = 700  # characters


def is_named_before(text: str, position: int) -> bool:
    """As in "urine sodium"."""
    return bool(pattern(r"(?<=(?:{samples}|\bfluid)[\s-]+)").match(text, position))


def heading(passages: Passages, position: int) -> Span | None:
    """The sample that opens the sentence or heads the list, if the blood has not been named since."""
    text, first = passages.text, passages.around((position, position + 1))[0]
    if pattern("{blood}(?! cell)\\s+\\p{L}").match(text, position):
        return None
    found = pattern(_OPENING).fullmatch(text, first, position)
    found = found or pattern(_ABOVE).match(text, max(position - _FURTHEST, 0), position)
    if not found and (at := passages.index(position)) and pattern(_GOES_ON).fullmatch(text, first, position):
        found = pattern(_TAPPED).fullmatch(text, *passages.spans[at - 1])
    return found.span("sample") if found else None

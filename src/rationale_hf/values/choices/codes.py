"""How reports write a choice that is a numeral or a code: "III" for 3, "ypT2aN0" for T2."""

import regex

from rationale_hf.clinical.spelling import ARABIC
from rationale_hf.values.wording import pattern

_ROMAN = {digit: roman for roman, digit in ARABIC.items()}
_ROMAN_SIGNS = dict(zip("1234", "ⅠⅡⅢⅣ", strict=True))
_SCANNED = {"2": r"(?-i:Il|ll)(?!-)", "3": r"(?-i:I[Il]l|IlI|lll)(?![ -]defined)"}
_NUMERAL = regex.compile(r"(\d+|IV|V|I{1,3})([a-c]\d?)?", regex.I)
_BEFORE_A_NUMERAL = r"(?:(?<![\w.]|\d,)|(?<=(?-i:\p{Lu}{3}|\b(?:GG|PS)))(?=\d))"  # or "CKD3"
_LETTER = regex.compile(r"[A-Ea-e]")
_CODE = regex.compile(r"(?:y?[pc])?([TNM])(\d|is|x|a)([a-d]\d?|mi)?", regex.I)
# A scan reads 0 as O and 1 as I or l. That is taken only inside a stage, since "NO" is also a word.
_MISREAD = {"0": "[Oo]", "1": "[Il]"}
_CATEGORY = r"[TNM] ?(?:[\dOXx]|is|IS|[Il](?=[a-c]))(?:mi|MI|[a-dA-D][12]?|\w(?<=pT..))?(?:\s*\([^()]{1,8}\))?"
_PREFIX = r"(?:(?i:[yrm]?p|yc)|[rm]?c|mr)"  # "CT" is a scan
_JOINT = r"[\s,;./-]*(?:y?[pc]|(?<!O)Y?[PC]|(?i:\(?sn\)?))?"  # between two categories, and not in "SYNOPTIC"
_NO_CATEGORY = r"[\s/-]*(?:(?:hyper|hypo|iso)intens|weighted|signal|vertebra|level|FLAIR)|(?<=(?<!stag\w+) at T\d)"
_STAGING = r"\b(?:stag\w+|p?TNM|AJCC|category|classification|primary tumou?r|regional (?:lymph )?nodes)\b"
_ENDS_IT = r"(?=[,;)]|\s+y?p?[NM][\dXx]|\.?\s*$)"  # so that the letter of "pT3 a" is no article
_BASIS = (
    r"(?<=\b(?:(?P<p>patholog\w+|final)|clinical\w*|pre-?op\w*|radiolog\w+|EUS|MRI)\s+stag\w+[\s:]+(?:(?:is|was|as|of)\s+)?"
    rf"(?:{_CATEGORY}[\s,]*)*)|(?:{_CATEGORY}[\s,]*)+(?:on|by)\s+(?:MRI|CT|EUS|imaging)"
)
_APART = r"(?:(?<=(?i:stag\w+|TNM)\b[^.]{0,30})(?:-| ?= ?))?"  # elsewhere, "T=3, N=2" scores tubules and nuclei
_IN_STAGE = rf"(?<=(?<!\p{{L}}){_PREFIX}|(?<!\p{{Lu}}{{3}}(?=.[OI])){_CATEGORY}{_JOINT})"


def is_numeral(choice: str) -> bool:
    """Or a class's letter, which also means nothing without the column's name."""
    return bool(_NUMERAL.fullmatch(choice) or _LETTER.fullmatch(choice))


def is_code(choice: str) -> bool:
    return bool(_CODE.fullmatch(choice))


def number(choice: str) -> int | None:
    numeral = _NUMERAL.fullmatch(choice)
    return int(ARABIC.get(numeral[1].upper(), numeral[1])) if numeral else None


def numeral(choice: str) -> str:
    """A regular expression, which also takes a letter that narrows it, as in "IIb"."""
    if not _NUMERAL.fullmatch(choice):
        return rf"(?<!\w)(?-i:{choice}|{choice.upper()})\d?(?!\w)"
    number, letter = _NUMERAL.fullmatch(choice).groups()
    digit = ARABIC.get(number.upper(), number)
    letter = letter or "(?:[a-c][12]?)?(?-i:[EX])?"
    forms = "|".join([digit, *filter(None, [_ROMAN.get(digit), _ROMAN_SIGNS.get(digit), _SCANNED.get(digit)])])
    return rf"{_BEFORE_A_NUMERAL}G?(?:{forms}){letter}(?!\w|[.,]\d|=\p{{L}}|\s*(?:%|[cm]m\b))"


def code(choice: str) -> str:
    """A regular expression, which also takes a letter that narrows it, as in "T1c"."""
    letter, number, part = _CODE.fullmatch(choice).groups()
    letter, rest = letter.upper(), rf"(?i:{_narrowed(part)})(?=(?:y?[pc])?[NMLVRG][\dOXx]|[^\p{{L}}\d]|$)"
    plain = rf"(?:(?<![\p{{L}}\d])(?i:[yrm]?[pc]|mr)?|{_IN_STAGE}){letter}{_APART}(?i:{number})"
    apart = r"(?: ?|\)? ?: ?|\((?i:sn)\))"  # "pT 3", "(pT): 3" or "pN(sn)0"
    other = rf"(?!{letter}){_CATEGORY}"
    # "PNI" and "PMI" are also abbreviations, unless another category in capitals stands beside them.
    no_word = rf"(?!(?<=P)(?<!P{other}[\s,]*P).[OI]\b(?!{_JOINT}(?!T){other}(?!\p{{Ll}}{{2}})| ?\(\d+/))"
    misread = rf"{_IN_STAGE}{no_word}{letter}{apart}(?:{_MISREAD.get(number, number)}|(?i:{number}))"
    misread += rf"|(?<!\p{{L}})(?:y?p)?{letter}[ -](?i:stage|category):? ?{number}"
    if number.upper() == "X":
        misread += rf"|(?<=\(y?p){letter}\) ?: ?(?i:cannot be (?:assess|evaluat|determin)ed)"
    # This spares the slow look behind at nearly every position.
    ahead = rf"(?=(?i:[yrm]?[pc]|mr)?{letter}[\W{number.lower()}{number.upper()}OoIl])"
    return rf"{ahead}(?-i:(?:{plain}|{misread}){rest})"


def any_code(choice: str) -> str:
    """A regular expression for whatever a pathologist's stage has under this code's letter."""
    return rf"(?-i:(?<!\p{{L}})y?p{_CODE.fullmatch(choice)[1].upper()}(?!NM)(?: ?\d|[^\sN)]))\w*"


def _narrowed(part: str | None) -> str:
    return {None: r"(?:mic?|[a-d][12]?)?", "mi": r"mic?| ?\(mic?\)"}.get(part, f"{part}[12]?| {part}{_ENDS_IT}")


def in_stage(text: str, start: int, end: int) -> bool:
    """Whether a code has a prefix or another category beside it, and so is no vertebra or MRI sequence."""
    letter = regex.search("[TNM]", text[start:end])
    at = start + (letter.start() if letter else 0)
    others = rf"(?:\s*\([^()]{{1,8}}\))?{_JOINT}(?!{text[at]}){_CATEGORY}"
    before = regex.compile(rf"(?<=(?<!\p{{L}}){_PREFIX}|(?!{text[at]}){_CATEGORY}{_JOINT})")
    named = pattern(_STAGING).search(text[max(start - 30, 0) : end]) and not pattern(_NO_CATEGORY).match(text, end)
    return bool(before.match(text, at) or regex.compile(others).match(text, end) or named)


def has_stage(text: str) -> bool:
    return bool(regex.search(rf"p{_CATEGORY}|{_STAGING}", text))


def prefix(text: str, start: int) -> str:
    """ "p" or "c", if the code or the stage that it stands in begins so, or is called so."""
    own = regex.compile(r"[yrm]?([pc])", regex.I).match(text, start)
    earlier = regex.compile(rf"(?r)([pcP])(?:{_CATEGORY}[\s,;./-]*)+").match(text, max(start - 30, 0), start)
    if found := own or earlier:
        return found[1].lower()
    said = pattern(_BASIS).match(text, start)
    return "" if not said else "p" if said["p"] else "c"

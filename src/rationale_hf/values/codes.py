"""How reports write a choice that is a numeral or a code: "III" for 3, "ypT2aN0" for T2."""

import regex

_ROMAN = {"1": "I", "2": "II", "3": "III", "4": "IV", "5": "V"}
_ARABIC = {roman: digit for digit, roman in _ROMAN.items()}
_NUMERAL = regex.compile(r"(\d+|IV|V|I{1,3})([a-c]\d?)?", regex.I)
_CODE = regex.compile(r"(?:y?[pc])?([TNM])(\d|is|x)([a-d]|mi)?", regex.I)
# A scan reads 0 as O and 1 as I or l. That is taken only inside a stage, since "NO" is also a word.
_MISREAD = {"0": "[Oo]", "1": "[Il]"}
_CATEGORY = r"[TNM] ?(?:[\dOXx]|is|[Il](?=[a-c]))(?:mi|[a-d])?(?:\s*\([^()]{1,8}\))?"
_IN_STAGE = rf"(?<=(?<!\p{{L}})[yr]?[pc]|{_CATEGORY}[\s,;.]*(?:y?[pc])?)"


def is_numeral(choice: str) -> bool:
    return bool(_NUMERAL.fullmatch(choice))


def is_code(choice: str) -> bool:
    return bool(_CODE.fullmatch(choice))


def numeral(choice: str) -> str:
    """A regular expression, which also takes a letter that narrows it, as in "IIb"."""
    number, letter = _NUMERAL.fullmatch(choice).groups()
    digit = _ARABIC.get(number.upper(), number)
    letter = letter or "(?:[a-c][12]?)?"
    return rf"(?<![\w.]|\d,)G?(?:{digit}|{_ROMAN.get(digit, digit)}){letter}(?!\w|[.,]\d|\s*(?:%|[cm]m\b))"


def code(choice: str) -> str:
    """A regular expression, which also takes a letter that narrows it, as in "T1c"."""
    letter, number, part = _CODE.fullmatch(choice).groups()
    letter, rest = letter.upper(), rf"(?i:{part or '(?:mic?|[a-d])?'})(?=(?:y?[pc])?[NMLVRG][\dOXx]|[^\p{{L}}\d]|$)"
    plain = rf"(?:(?<![\p{{L}}\d])(?i:[yr]?[pc])?|{_IN_STAGE}){letter}(?i:{number})"
    return rf"(?-i:(?:{plain}|{_IN_STAGE}{letter} ?(?:{_MISREAD.get(number, number)}|{number})){rest})"


def in_stage(text: str, start: int, end: int) -> bool:
    """Whether a code has a prefix or another category beside it, and so is no vertebra or MRI sequence."""
    letter = regex.search("[TNM]", text[start:end])
    at = start + (letter.start() if letter else 0)
    others = rf"(?:\s*\([^()]{{1,8}}\))?[\s,;.]*(?:y?[pc])?(?!{text[at]}){_CATEGORY}"
    before = regex.compile(rf"(?<=(?<!\p{{L}})[yr]?[pcP]|(?!{text[at]}){_CATEGORY}[\s,;.]*(?:y?[pc])?)")
    named = regex.search(r"\b(?:stag\w+|p?TNM|AJCC|category)\b", text[max(start - 30, 0) : start], regex.I)
    return bool(before.match(text, at) or regex.compile(others).match(text, end) or named)


def is_clinical(text: str, start: int) -> bool:
    return "c" in text[start : start + 2].partition("T")[0].partition("N")[0].partition("M")[0]

"""A name that is one or several of a scale's categories: "pT3", "PI-RADS 4 or 5", "HER2 negative", "clear margins"."""

from typing import NamedTuple

import regex

from rationale_hf.clinical.spelling import ARABIC

_TNM = r"y?[pc]?(?P<letter>[TNM])(?P<step>(?:[0-4]|is)[a-d]?)"
_CODES = regex.compile(
    rf"(?i:stage )?{_TNM}(?:(?: or |, |(?P<upto> ?[-–] ?)|/){_TNM})*(?i: (?:disease|stage|tumou?r|category))?"
)
_SCALE = regex.compile(
    r"(?P<scale>(?:(?:histolog\w+|tumou?r|Nottingham|Fuhrman|WHO|FIGO|AJCC|clinical|patholog\w+) )?(?:grade|stage)"
    r"|(?:\w+-?RADS|NYHA|ECOG|ASA|Killip|mRS|Child[- ]Pugh|BCLC|Bosniak)(?: (?:class|grade|stage|category|score))?)"
    r" (?P<step>[0-6]|[A-D]|IV|V|I{1,3})(?: (?:lesion|nodule|tumou?r|disease))?",
    regex.I,
)
_MARKER = regex.compile(
    r"(?P<marker>\p{Lu}[\p{Lu}\d-]{1,6}|(?i:her-?2|(?:o?estrogen|progesterone) receptor))"
    r"[ -](?P<result>(?i:positive|negative))"
)
_CLEAR = r"(?i:negative|clear|uninvolved|(?:tumou?r[- ])?free)"
_MARGINS = regex.compile(rf"{_CLEAR} (?P<which>(?i:(?:\w+ )?margins?))|(?P<which>(?i:(?:\w+ )?margins?)) {_CLEAR}")
_DIFFERENTIATION = {"1": ["well differentiated"], "2": ["moderately differentiated"], "3": ["poorly differentiated"]}


class Category(NamedTuple):
    column: str
    choices: dict[str, list[str]]
    wanted: list[str]
    own: bool = True  # the name's words are looked for too


def category_of(name: str, parts: list[str]) -> Category | None:
    """`parts` are the name's alternatives."""
    return _of_a_stage(name) or _of_a_scale(parts) or _of_a_result(name)


def _of_a_stage(name: str) -> Category | None:
    match = _CODES.fullmatch(name)
    if not match or len(set(match.captures("letter"))) > 1:
        return None
    steps = match.captures("step")
    if match["upto"] and steps[0].isdecimal() and steps[-1].isdecimal():
        steps = list(map(str, range(int(steps[0]), int(steps[-1]) + 1)))
    coded = [[match["letter"] + step for step in of] for of in (["is", *"01234", *steps], steps)]
    return Category(f"{match['letter']} category", {code: [] for code in coded[0]}, coded[1])


def _of_a_scale(parts: list[str]) -> Category | None:
    matches = [_SCALE.fullmatch(part) for part in parts]
    if not all(matches):
        return None
    found = list(filter(None, matches))
    wanted = [ARABIC.get(match["step"].upper(), match["step"].upper()) for match in found]
    steps, scale = "0123456" if wanted[0].isdecimal() else "ABCD", found[0]["scale"]
    worded = _DIFFERENTIATION if regex.fullmatch(r"(?i)(?:histolog\w+ |tumou?r |Nottingham )?grade", scale) else {}
    return Category(scale, {step: worded.get(step, []) for step in steps}, wanted)


def _of_a_result(name: str) -> Category | None:
    choices: dict[str, list[str]] = {"positive": [], "negative": []}
    if marker := _MARKER.fullmatch(name):
        return Category(marker["marker"], choices, [marker["result"].lower()], False)
    margins = _MARGINS.fullmatch(name)
    return Category(margins["which"], choices, ["negative"], False) if margins else None

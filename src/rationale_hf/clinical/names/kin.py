"""What a mention means for a name that asks about the family, as "mother with diabetes" does."""

import regex

from rationale_hf.clinical.mentions import Mention, Report

_KIN = {
    "mother": r"mother|mom|mum",
    "father": r"father|dad",
    "parents": r"parents",
    "parent": r"parent",
    "sibling": r"sisters?|brothers?|siblings?|twin",
    "child": r"sons?|daughters?|child(?:ren)?",
    "further": r"aunts?|uncles?|cousins?|niece|nephew|grand\w+",
}
_ANY_KIN = regex.compile(
    "|".join((r"(?P<inlaw>\w+-in-law|\bstep-?\w+)", *(rf"\b(?P<{kin}>{words})\b" for kin, words in _KIN.items()))),
    regex.I,
)
_FOLLOWING = regex.compile(r"[^,;.]*?(?: in (?:\w+ ){0,2}| ?\((?:\w+ )?| [-–] )", regex.I)


def of_the_family(wanted: tuple[str, ...], mention: Mention, report: Report) -> Mention:
    """Here it is the patient, like a wife or a friend, who is another person. With none `wanted`, any kin counts."""
    ruling, kin = mention.ruling, _whose(mention, report)
    unrelated = ruling.caveat == "unrelated" or kin == "inlaw" or (wanted and kin and kin not in wanted)
    if ruling.label != "other person" or unrelated or ruling.beneath == "asked" or ruling.site:
        return mention.read_as("other person")
    label = ruling.beneath or "present"
    return mention.in_part() if wanted and not kin and label == "present" else mention.read_as(label)


def _whose(mention: Mention, report: Report) -> str | None:
    """The relative in "diabetes in his mother", or else the last one before the words."""
    (start, end), (left, right) = mention.statement.span, mention.span
    after = _ANY_KIN.search(report.text, right, end)
    if after and _FOLLOWING.fullmatch(report.text, right, after.start()):
        return after.lastgroup
    before = list(_ANY_KIN.finditer(f"{mention.statement.heading} {report.text[start:left]}"))
    return before[-1].lastgroup if before else None

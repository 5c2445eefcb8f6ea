"""The many ways to ask whether a margin, a node or a marker is positive, each put as the one that the rules read best.

"Margins clear" with yes and no is the margins' status, and "node status" with positive and negative is the finding
"lymph node metastasis".
"""

from collections.abc import Sequence

from rationale_hf.clinical.entries import Entry
from rationale_hf.values.wording import pattern

INVOLVED, CLEAR = ("positive", "involved"), ("negative", "clear", "uninvolved", "free")
IN_NODES = "lymph node metastasis"

_YES, _NO = ("yes", "present"), ("no", "absent")
_VERDICT = r"(?:\btumou?r[ -])?(?:{affected}|{spared}|\b(?:involvement|positivity)\b)(?: (?:of|by|for) tumou?r)?|^R\d$"
_NODES = (
    r"(?:(?:any|regional|patholog\w+) )*(?P<group>(?:(?!clinical|radiolog)\w+(?:al|ary|ic|ar)|sentinel) )?"
    r"(?:(?:lymph )?nod(?:es?|al)|LNs?)(?: status| disease)?"
)
_HAS_A_STATUS = r"(?:.*\bmargins?|{marker})(?: status)?"


def plainly_asked(name: str, entry: Entry) -> tuple[str, Entry, dict[str, str]]:
    """With the choice that each of the new ones stands for."""
    bare, *terms = (" ".join(pattern(_VERDICT).sub(" ", text).split()).strip("-") for text in (name, *entry["terms"]))
    answers = named(entry, INVOLVED, CLEAR)
    if turned := not all(answers):
        kinds = (_NO, _YES) if pattern("{spared}").search(name) else (_YES, _NO)
        answers = named(entry, *kinds) if bare != name else named(entry, ["1"], ["0"])
    if entry.get("exact") or not all(answers) or (bare == name and turned and len(entry["choices"]) > len(answers)):
        return name, entry, {}
    if (nodes := pattern(_NODES).fullmatch(bare)) and all(map(pattern(_NODES).fullmatch, terms)):
        name, terms, new = (nodes["group"] or "") + IN_NODES, [], ("yes", "no")
    elif turned and pattern(_HAS_A_STATUS).fullmatch(bare):
        name, terms, new = bare, list(filter(None, terms)), ("positive", "negative")
    else:
        return name, entry, {}
    renamed = dict(zip(answers, new, strict=True))
    choices = {renamed.get(choice, choice): more for choice, more in entry["choices"].items()}
    return name, {**entry, "terms": terms, "choices": choices}, dict(zip(new, answers, strict=True))


def named(entry: Entry, *kinds: Sequence[str]) -> list[str]:
    """For each kind, the choice that has one of its names, or an empty string."""
    return [next((choice for choice in entry["choices"] if choice.casefold() in kind), "") for kind in kinds]

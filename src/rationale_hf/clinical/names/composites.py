"""Names that are made of simpler questions: "LVEF < 40%", "worsening edema" and "cirrhosis without ascites"."""

from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.names.categories import Category, category_of
from rationale_hf.clinical.names.events import CHANGES, WANTED
from rationale_hf.clinical.names.provisos import Proviso
from rationale_hf.clinical.names.thresholds import Threshold, criteria, threshold_of

_CHANGE = regex.compile(
    r"(?:interval )?(?:(?P<worsened>worsen(?:ing|ed)|worse|deteriorating|declining)"
    r"|(?P<improved>improv(?:ing|ed|ement)|resolving)|(?P<increased>increas(?:e|ing)|enlarging|growing)"
    r"|(?P<decreased>decreas(?:e|ing)|shrinking)|(?P<stable>stable|unchanged))(?: (?:in|of))? (?!or )(?P<subject>\w.*)",
    regex.I,
)
_PAIRS = [
    regex.compile(pattern, regex.I)
    for pattern in (
        r"(?!non)(?P<other>\w[\w ]*?)[- ](?:(?P<because>induced|related|associated)|dependent|treated|requiring) "
        r"(?!with |to |by )(?P<main>.+)",
        r"(?P<main>.+?),? (?:(?P<either>with (?:or|and) without|with/without|\+/-|±)"
        r"|(?P<without>without|w/o|but no|with no)"
        r"|(?P<because>(?:due|secondary|related|attributed) to|caused by|induced by|after|following)"
        r"|(?:associated |treated )?with|complicated by|requiring|needing|(?P<on>on)) (?P<other>.+)",
    )
]
_BILATERAL = regex.compile(r"bilateral (.+)", regex.I)
_RESULTS = regex.compile(r"(.+?[ -](?:posi|nega)tive)(?:,? and |, | ?/ ?| )(.+[ -](?:posi|nega)tive)", regex.I)
_STAGED = regex.compile(r"(y?[pc]?T[0-4][a-d]?) ?(p?N[0-3][a-c]?)")


class Change(NamedTuple):
    subject: str
    change: str

    @property
    def own(self) -> bool:
        """Whether the name's words are looked for too, since "increased" also means high."""
        return self.change in ("increased", "decreased")


class Pair(NamedTuple):
    main: str
    link: str  # "with", "and" (of two results), "because", "without", or "either" where the other makes no difference
    other: str
    close: bool = False  # the two must share a statement, since the other may be another lesion's or no cause of it

    @property
    def own(self) -> bool:
        return self.link not in ("and", "without", "either")


class AnyOf(NamedTuple):
    parts: list[str]
    own: bool  # the name's words are looked for too


Composite = Threshold | Change | Pair | Proviso | AnyOf | Category


def composite_of(name: str, spelt: str, lexicon: Lexicon) -> Composite | None:
    """`spelt` has the name's alternatives, each whole."""
    words, parts = name.replace("_", " "), spelt.replace("_", " ").split(" or ")
    # A germ has its own frames, since "no HIV" says as much as "HIV negative".
    category = None if lexicon.names_one_of("catching", words) else category_of(words, parts)
    if whole := category or _pair(words, lexicon):
        return whole
    if numbered := criteria(words):
        return AnyOf(numbered, False)
    changes = [part for part in parts if _change(part, lexicon)]
    if changes and words not in parts:
        return AnyOf(changes, True)
    return threshold_of(words) or _change(words, lexicon)


def _change(name: str, lexicon: Lexicon) -> Change | None:
    """Not for a name that the lexicon has whole, such as "stable angina"."""
    match = _CHANGE.fullmatch(name)
    if not match or not (
        WANTED.search(name) or (lexicon.names_a_thing(match["subject"]) and not lexicon.has_entry(name))
    ):
        return None
    return Change(match["subject"], next(change for change in CHANGES if match[change]))


def _pair(name: str, lexicon: Lexicon) -> Pair | None:
    """Both must be findings, which the second is not in "pain on palpation"."""
    if both := _BILATERAL.fullmatch(name):
        return Pair(f"left {both[1]}", "with", f"right {both[1]}") if lexicon.names_a_thing(both[1]) else None
    if (results := _RESULTS.fullmatch(name)) and category_of(results[1], [results[1]]):
        return Pair(results[1], "and", results[2])
    if staged := _STAGED.fullmatch(name):
        return Pair(staged[1], "with", staged[2])
    if not (match := next(filter(None, (pair.fullmatch(name) for pair in _PAIRS)), None)):
        return None
    said, main, other = match.groupdict(), match["main"], match["other"]
    link = next((link for link in ("either", "without", "because") if said.get(link)), "with")
    fits = link in ("either", "without") or lexicon.names_a_thing(other) or threshold_of(other)
    if not (lexicon.names_a_thing(main) and fits) or (said.get("on") and not lexicon.names_one_of("treatments", other)):
        return None
    local = lexicon.names_one_of("local", main) and not lexicon.names_one_of("treatments", other)
    return Pair(main, link, other, local or link == "because")

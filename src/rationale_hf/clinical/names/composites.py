"""Names that are made of simpler questions: "LVEF < 40%", "worsening edema" and "cirrhosis without ascites"."""

from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.names.events import WANTED
from rationale_hf.clinical.names.provisos import Proviso
from rationale_hf.clinical.names.thresholds import Threshold, criteria, threshold_of

_CHANGE = regex.compile(
    r"(?:interval )?(?:(?P<worsened>worsen(?:ing|ed)|worse|deteriorating|declining)"
    r"|(?P<improved>improv(?:ing|ed|ement)|resolving)|(?P<increased>increas(?:e|ing)|enlarging|growing)"
    r"|(?P<decreased>decreas(?:e|ing)|shrinking)|(?P<stable>stable|unchanged))(?: (?:in|of))? (?!or )(?P<subject>\w.*)",
    regex.I,
)
_CHANGES = ("worsened", "improved", "increased", "decreased", "stable")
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


class Change(NamedTuple):
    subject: str
    change: str

    @property
    def own(self) -> bool:
        """Whether the name's words are looked for too, since "increased" also means high."""
        return self.change in ("increased", "decreased")


class Pair(NamedTuple):
    main: str
    link: str  # "with", "because", "without", or "either" where the other makes no difference
    other: str


class AnyOf(NamedTuple):
    parts: list[str]
    own: bool  # the name's words are looked for too


Composite = Threshold | Change | Pair | Proviso | AnyOf


def composite_of(name: str, spelt: str, lexicon: Lexicon) -> Composite | None:
    """`spelt` has the name's alternatives, each whole."""
    words, parts = name.replace("_", " "), spelt.split(" or ")
    if pair := _pair(words, lexicon):
        return pair
    if (
        graded := len(parts) > 1
        and regex.search(r"\d", spelt)
        and not regex.search(r"[<>≤≥]", spelt)
        and spelt != words
    ):
        graded = not any(map(threshold_of, parts))
    if not graded and (numbered := criteria(words)):
        return AnyOf(numbered, False)
    changes = [part for part in parts if _change(part, lexicon)]
    if len(parts) > 1 and changes:
        return AnyOf(changes, True)
    return (None if graded else threshold_of(words)) or _change(words, lexicon)


def _change(name: str, lexicon: Lexicon) -> Change | None:
    """Not for a name that the lexicon has whole, such as "stable angina"."""
    match = _CHANGE.fullmatch(name)
    if not match or not (
        WANTED.search(name) or (lexicon.names_a_thing(match["subject"]) and not lexicon.has_entry(name))
    ):
        return None
    return Change(match["subject"], next(change for change in _CHANGES if match[change]))


def _pair(name: str, lexicon: Lexicon) -> Pair | None:
    """Both must be findings, which the second is not in "pain on palpation"."""
    if not (match := next(filter(None, (pair.fullmatch(name) for pair in _PAIRS)), None)):
        return None
    said, main, other = match.groupdict(), match["main"], match["other"]
    link = next((link for link in ("either", "without", "because") if said.get(link)), "with")
    fits = link in ("either", "without") or lexicon.names_a_thing(other) or threshold_of(other)
    if not (lexicon.names_a_thing(main) and fits) or (said.get("on") and not lexicon.names_one_of("treatments", other)):
        return None
    return Pair(main, link, other)

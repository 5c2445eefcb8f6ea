"""Names that are made of simpler questions: "LVEF < 40%", "worsening edema" and "cirrhosis without ascites"."""

from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.provisos import Proviso

_SIGN = (
    r"(?:(?P<above>(?P<equal>≥|>=|\bat least|\b(?:greater|more) than or equal to)"
    r"|>|\b(?:over|above|exceeding|(?:greater|more|larger|higher|longer|older|bigger|thicker) than))"
    r"|(?P<equal>≤|<=|\bat most|\bless than or equal to)"
    r"|<|\b(?:under|below|(?:less|lower|smaller|shorter|younger|fewer) than)) ?"
)
_OR_BEYOND = r" (?P<equal>(?:or|and) (?:(?P<above>more|greater|over|above|higher|larger|older)|less|under|below|lower))"
_NUMBER = r"(?P<number>-?(?:\d{1,3}(?:,\d{3})+|\d+(?:[.,]\d+)?)) ?"
_SUBJECT = r"(?P<subject>\p{L}[^<>≤≥()]*?)"
_THRESHOLDS = [
    regex.compile(pattern, regex.I)
    for pattern in (
        rf"{_SUBJECT}(?: (?:of|for|lasting|measuring|is|was))? ?\(?{_SIGN}{_NUMBER}(?P<unit>[^<>≤≥()]*?)(?: old)?\)?",
        rf"{_SUBJECT}(?: of)? {_NUMBER}(?P<unit>\S*){_OR_BEYOND}",
        rf"{_SIGN}{_NUMBER}(?P<unit>%|[cm]m) {_SUBJECT}",
    )
]
_GRADED = regex.compile(r"\b(?:grade|stage|class)$", regex.I)
_DEFINED = regex.compile(r"(?P<defined>[^()]*\w) ?\((?:defined as )?(?P<rule>\p{L}[^()]*)\)", regex.I)

CHANGES = {
    "worsened": r"worsen(?:ing|ed)|worse|deteriorating",
    "improved": r"improv(?:ing|ed|ement)|resolving",
    "increased": r"increas(?:e|ing)|enlarging|growing",
    "decreased": r"decreas(?:e|ing)|shrinking",
    "stable": r"stable|unchanged",
}
_CHANGE = regex.compile(
    r"(?:interval )?(?:{})(?: (?:in|of))? (?P<subject>\w.*)".format(
        "|".join(f"(?P<{change}>{words})" for change, words in CHANGES.items())
    ),
    regex.I,
)
_PAIR = regex.compile(
    r"(?P<main>.+?),? (?:(?P<either>with (?:or|and) without|with/without|\+/-|±)"
    r"|(?P<without>without|w/o|but no|with no)"
    r"|(?P<because>(?:due|secondary|related|attributed) to|caused by|induced by|after|following)"
    r"|(?P<with>(?:associated |treated )?with|complicated by|requiring|needing)|(?P<on>on)) (?P<other>.+)",
    regex.I,
)
_JOINED = regex.compile(
    r"(?!non)(?P<other>\w[\w ]*?)[- ](?:(?P<because>induced|related|associated)|dependent|treated|requiring) (?P<main>.+)",
    regex.I,
)


class Threshold(NamedTuple):
    subject: str
    number: float
    unit: str
    above: bool
    equal: bool  # the number itself counts
    defined: str = ""  # the finding that it defines, as in "hypotension (SBP < 90)"


class Change(NamedTuple):
    subject: str
    change: str  # one of CHANGES


class Pair(NamedTuple):
    main: str
    link: str  # "with", "because", "without", or "either" where the other makes no difference
    other: str


Composite = Threshold | Change | Pair | Proviso


def composite_of(name: str, lexicon: Lexicon) -> Composite | None:
    words = name.replace("_", " ")
    return _pair(words, lexicon) or _threshold(words) or _change(words, lexicon)


def _threshold(name: str) -> Threshold | None:
    defining = _DEFINED.fullmatch(name)
    rule, defined = (defining["rule"], defining["defined"]) if defining else (name, "")
    if not (match := next(filter(None, (pattern.fullmatch(rule) for pattern in _THRESHOLDS)), None)):
        return None
    if _GRADED.search(match["subject"]) and match["unit"]:  # "grade ≥3 neutropenia" is spelt out
        return None
    number = float(regex.sub(r",(?=\d{3}\b)", "", match["number"]).replace(",", "."))
    return Threshold(match["subject"], number, match["unit"], bool(match["above"]), bool(match["equal"]), defined)


def _change(name: str, lexicon: Lexicon) -> Change | None:
    """Not for a name that the lexicon has whole, such as "stable angina"."""
    match = _CHANGE.fullmatch(name)
    if not match or lexicon.has_entry(name) or not lexicon.names_a_thing(match["subject"]):
        return None
    return Change(match["subject"], next(change for change in CHANGES if match[change]))


def _pair(name: str, lexicon: Lexicon) -> Pair | None:
    """Both must be findings, which the second is not in "pain on palpation"."""
    if joined := _JOINED.fullmatch(name):
        main, other = joined["main"], joined["other"]
        known = lexicon.names_a_thing(main) and lexicon.names_a_thing(other)
        return Pair(main, "because" if joined["because"] else "with", other) if known else None
    if not (match := _PAIR.fullmatch(name)):
        return None
    main, other = match["main"], match["other"]
    treats = not lexicon.treatments.isdisjoint(lexicon.closure(lexicon.concepts_in(other)))
    fits = match["either"] or match["without"] or lexicon.names_a_thing(other) or _threshold(other)
    if not (lexicon.names_a_thing(main) and fits) or (match["on"] and not treats):
        return None
    return Pair(main, next((link for link in ("either", "without", "because") if match[link]), "with"), other)

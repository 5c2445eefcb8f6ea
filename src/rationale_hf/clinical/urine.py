"""What a urinalysis states by its results: "protein 2+" is a proteinuria, and "0-2 RBC/hpf" no hematuria."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from rationale_hf.clinical.meaning import Wording
from rationale_hf.clinical.ranges import number_of
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_CELLS = r"(?: blood)? (?:cells?|corpuscles)"
_FIELD = r"[^\d,;.]{0,40}?(?:hpf|field)"
# For each finding, what is tested, and for each unit the least amount that is too much.
_TESTED: dict[str, tuple[str, dict[str, float]]] = {
    "proteinuria": (r"proteins?|albumin", {"mg/dl": 30, "g/l": 0.3, "mg(?!/[dlm][lm]?\\b)": 300, "g(?:rams?)?": 0.3}),
    "hematuria": (rf"(?<!(?:white|red) )blood(?! cell)|RBCs?|erythrocytes|red{_CELLS}", {_FIELD: 3, "/[uµμ]l": 25}),
    "pyuria": (rf"WBCs?|leu[ck]ocytes(?! est)|(?:white|pus){_CELLS}", {_FIELD: 6, "/[uµμ]l": 30}),
    "glycosuria": (r"glucose|sugar", {"mg/dl": 50, "mmol/l": 2.8}),
    "ketonuria": (r"ketones?(?: bodies)?|acetone", {"mg/dl": 15, "mmol/l": 1.5}),
    "bacteriuria": (r"bacteria", {}),
}
_URINE = (
    r"\b(?:urinalys[ie]s|dip-?stick|(?-i:U/?A)|urin(?:e|ary)(?= ?(?::|$)| (?:anal|dip|micro|exam|test|sedi|stud|routine"
    r"|sample|collect|show|reveal|contain|DR\b|(?:was |is )?(?:pos|neg))))\b"
    r"(?!:? (?:was |is )?(?:neg\w*|normal|clean|bland|unremarkable|wnl)\b(?! (?:for|except|apart|but)))"
)
_OTHER = (
    r"\b(?:serum|plasma|CBC|[BC]MP|CSF|stools?|sputum|labs?|laboratory|fluid|blood (?:test|work|count|gas|cult)\w*)\b"
)
_NAMES_IT = spaced(rf"{_URINE}(?:(?!{_OTHER}).)*$", regex.I)
_URINARY = spaced(r"\burin(?:e|ary) (?:total |occult )?$", regex.I)
_IN_IT = spaced(r" (?:(?:is|was|were|are) (?:\w+ )?)?(?:in|on) (?:(?:the|his|her) )?(?:urin|dip-?stick)", regex.I)
_OF_THE_BLOOD = spaced(r"\b(?:blood(?<![\d+:] ?blood)|reactive|total|Jones) $", regex.I)
_ANOTHER_THING = spaced(
    r" ?(?:pressure|urea|sugar|glucose(?! ?[\d+:]| (?:neg|pos))|cultures?|gas|tests?|work|count(?<=blood count)|casts?"
    r"|electrophoresis|loss|transfusion|samples?|(?:[-/:]|to|-to-) ?creat)",
    regex.I,
)
_NUMBER = r"\d{1,6}(?:,\d{3})?(?:[.,]\d{1,2})?"
_RESULT = (
    r"(?:(?P<yes>[1-4] ?\+|\+[1-4]?\+*(?!ve)|(?:positive|pos|\+ve|present|large|moderate|mod|many|numerous|TNTC)\b)"
    r"|(?P<no>(?:negative|neg|-ve|nil|none|absent)\b)|(?P<faint>(?:trace|few|rare|occasional|small|scant)\b)"
    rf"|(?P<below><)? ?[>≥]? ?(?P<low>{_NUMBER})(?: ?(?:[-–]|to) ?(?P<high>{_NUMBER}))?)"
)
_AFTER = spaced(rf"(?:[\s:=(]|- |\b(?:is|was|were|of|at|level|excretion|count)\b)*+{_RESULT}(?! for\b)", regex.I)
_BEFORE = spaced(rf"(?<![\w.+-]){_RESULT}(?P<unit> ?[mg/][\w/]{{0,6}})?(?: (?:amounts? )?of)? ?$", regex.I)
_OPENS = spaced(r"(?:^|[,;:(]|\b(?:and|with|for|of|show\w*|\w+ed|UA|urinalysis|dipstick)) ?$", regex.I)
_TOLD = spaced(r"\b(?:show|reveal|demonstrat|indicat|positive|negative|notable|significant|remarkable|no\b)", regex.I)
_NEAR, _FURTHEST = 60, 300  # characters


class Result(NamedTuple):
    span: Span
    says: str  # "yes", "no", "faint", or "named" where only the sentence's own cues tell


class Urinalysis:
    def __init__(self, wordings: list[Wording]) -> None:
        named = {frozenset(wording.concepts - {"microscopic"}) for wording in wordings if wording.names_it}
        tested, limits = next((of for finding, of in _TESTED.items() if {finding} in named), ("", {}))
        self._tested = spaced(rf"\b(?:{tested})\b", regex.I) if tested else None
        self._limits = [(spaced(f" ?(?:{unit})\\b", regex.I), least) for unit, least in limits.items()]

    def may_be_in(self, text: str) -> bool:
        return bool(self._tested and self._tested.search(text))

    def within(self, text: str, heading: str) -> Iterator[Result]:
        for word in self._tested.finditer(text) if self._tested else ():
            start, end = word.span()
            first = max(start - _FURTHEST, 0)
            own = _URINARY.search(text, first, start)
            start = own.start() if own else start
            sampled = own or _NAMES_IT.search(f"{heading} {text[first:start]}") or _IN_IT.match(text, end)
            if not sampled or _OF_THE_BLOOD.search(text, first, start) or _ANOTHER_THING.match(text, end):
                continue
            before, after = _BEFORE.search(text, max(start - _NEAR, 0), start), _AFTER.match(text, end)
            # In "protein 2+ blood negative", a result between two names belongs to the first.
            if before and (not after or _OPENS.search(text, first, before.start())):
                yield Result((before.start(), end), self._says(before, f"{before['unit'] or ''}{text[end:]}"))
            elif after:
                yield Result((start, after.end()), self._says(after, text[after.end() :]))
            elif _TOLD.search(text, first, end + _NEAR) or _IN_IT.match(text, end):
                yield Result((start, end), "named")

    def _says(self, result: regex.Match, rest: str) -> str:
        if word := next((word for word in ("yes", "no", "faint") if result[word]), None):
            return word
        low, high = number_of(result["low"]), number_of(result["high"] or result["low"])
        least = next((least for unit, least in self._limits if unit.match(rest)), None)
        if least is None and result["high"] and self._limits:  # only cells are counted as "20-30"
            least = self._limits[0][1]
        if least is None:
            return "faint" if high else "no"
        return "no" if high < least or result["below"] else "yes" if low >= least else "faint"


def is_its_heading(heading: str) -> bool:
    return bool(_NAMES_IT.search(heading))

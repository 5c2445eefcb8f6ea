"""Whether a finding that is affirmed may be over: it is dated, or what follows takes it back."""

from bisect import bisect_left
from dataclasses import replace

import regex

from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.text.spacing import spaced

_NEAR = 100  # characters on either side of a mention
_TREATED_FOR = spaced(r"\b(?:treat|cover|start|admitt|manag)\w+ (?:\w+ ){0,3}(?:for|as) (?:\w+ ){0,3}$", regex.I)
_AFTER_ALL = spaced(
    r"[^;]{0,40}?\b(?:but|however|later|subsequently)\b.{0,80}?"
    r"\b(?:(?<!cultures? \w+ )negative|ruled out|excluded|proved to be|turned out|(?:was|were) stopped)\b",
    regex.I,
)
_GIVEN_UP = spaced(
    r"(?:\bbut|\band|\.) (?:(?:s?he|the patient) )?(?:(?:ha[sd]|since|then|later) )*"
    r"(?:stopped|discontinued) (?:taking )?(?:it|them|this|(?:all )?these)\b",
    regex.I,
)
_OF_IT = spaced(r"(?:it|this|both|these|they) (?=is|are|was|were|ha[sdv]|\w+ed\b)|(?=(?:now )?resolved\W*$)", regex.I)


def dated(mention: Mention, report: Report, grammar: Grammar) -> Mention:
    """As in "pneumonia in 2015". The words do not say that it is over, as "history of" would."""
    says, right = grammar.cues.wording, mention.span[1]
    after = says("{dates}").match(report.text, right, min(mention.clause[1], right + _NEAR))
    after = after or _GIVEN_UP.search(report.text, right, right + _NEAR)
    taken_back = _is_taken_back(mention, report, grammar)
    if after or says("{formerly} $").search(_before(mention, report)):
        return replace(mention, ruling=Ruling("past")) if taken_back else _with(mention, "dated")
    return _with(mention, "understood") if taken_back or _is_withdrawn(mention, report) else mention


def is_known(mention: Mention, report: Report, grammar: Grammar) -> bool:
    """Whether a referral says that the patient has had it, as in "Indication: known cirrhosis"."""
    return bool(grammar.cues.wording("{is_known} $").search(_before(mention, report)))


def _before(mention: Mention, report: Report) -> str:
    return report.text[max(mention.clause[0], mention.span[0] - _NEAR) : mention.span[0]]


def _is_withdrawn(mention: Mention, report: Report) -> bool:
    """As in "treated for an embolism, but the scan was negative"."""
    turned = _AFTER_ALL.match(report.text, mention.span[1], mention.statement.span[1])
    return bool(turned and _TREATED_FOR.search(_before(mention, report)))


def _is_taken_back(mention: Mention, report: Report, grammar: Grammar) -> bool:
    """As in "There was a pneumothorax. This has resolved."."""
    at = bisect_left(report.units, (mention.span[1],))
    if not (pronoun := at < len(report.units) and _OF_IT.match(report.text, *report.units[at])):
        return False
    ruling = grammar.rule(f"It {report.text[pronoun.end() : report.units[at][1]]}", (0, 2))
    return ruling.label == "absent" and ruling.caveat != "normal"


def _with(mention: Mention, caveat: str) -> Mention:
    return replace(mention, ruling=replace(mention.ruling, caveat=caveat))

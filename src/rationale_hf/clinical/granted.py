"""What a sentence takes for granted: the stent in "no stent migration", and the pain in "he was evaluated for pain"."""

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.mentions import Mention, Report

_NEAR = 60  # characters on either side of a mention
_DESCRIBED = r"(?:(?!possible|probable|suspected|any|signs?|symptoms?|risk|recurrence)[\w-]+ ){0,3}$"
_LOOKED_INTO = (
    r"(?:(?:was|were|been|being) (?:evaluated|investigated|worked up) for"
    r"|(?:(?:referred|present(?:s|ed)|admitted|came|seen|consulted)(?: \w+){0,4} for|during|part of)"
    r"(?: an?| the| further)? (?:evaluation|investigation|assessment|work[ -]?up) (?:of|for)) "
)
_TESTED_FOR = r"(?:CT|MRI|ultrasound|radiographs?|x-rays?|\w+scopy|cultures?|stress test)(?: (?!neg|pos)\w+){0,2} for "
# By what the cues say of a complaint: what must stand before and after it.
_REASONS = {
    "asked": (_LOOKED_INTO + _DESCRIBED, r"^(?!.*\b(?:denie[sd]|none)\b)"),
    "absent": (_TESTED_FOR + _DESCRIBED, r"^(?:, which)? (?:was|were) (?:negative|normal|unremarkable|unrevealing)"),
}


def granted(mention: Mention, report: Report, cues: Cues, ever: bool, device: bool) -> Mention:
    """For a mention that is denied. Since the report does not state the finding outright, it has a doubt."""
    (start, end), (left, right) = mention.clause, mention.span
    before, after = report.text[max(start, left - _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    events = "(?:{befalls}|{faults})" if device else "{befalls}"
    stands = cues.wording(rf" (?:(?:lead|tip|site) )?{events}").match(report.text, right, right + len(after))
    was = ever and (cues.wording("{no_more} $").search(before) or cues.wording("^ {not_again}").search(after))
    return mention.read_as("present").doubted() if stands or was else mention


def as_a_complaint(mention: Mention, report: Report, cues: Cues) -> Mention:
    """A test is done for a disease that may be there, but for a complaint that is."""
    reason = _REASONS.get(mention.ruling.label)
    if not reason or mention.statement.ruling:
        return mention
    (start, end), (left, right) = mention.statement.span, mention.span
    before, after = report.text[max(start, left - 2 * _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    stands = cues.wording(reason[0]).search(before) and cues.wording(reason[1]).search(after)
    return mention.read_as("present").doubted() if stands else mention

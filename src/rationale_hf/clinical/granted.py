"""What a sentence takes for granted: the stent in "no stent migration", and the pain in "he was evaluated for pain"."""

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.mentions import Mention, Report

_NEAR = 60  # characters on either side of a mention
_DESCRIBED = r"(?:(?!possible|suspected|any|signs?|symptoms?|risk|future|recurrence|probable|potential)[\w-]+ ){0,3}$"
_SENT = r"(?:referred|presented|presents|admitted|came|seen|consulted)(?: \w+){0,4} for(?: an?| the| further)?"
_INQUIRY = r"(?:evaluation|investigation|assessment|work[ -]?up)"
_LOOKED_INTO = (
    r"(?:(?:was|were|been|being) (?:evaluated|investigated|assessed|worked up) for"
    rf"|(?:{_SENT}|(?:during|part of)(?: an?| the)?) {_INQUIRY} (?:of|for)) {_DESCRIBED}"
)
_TESTED_FOR = r"^(?!.*(?:review|screen|ROS|history|exam|negative|positive)).* for " + _DESCRIBED
_IN_VAIN = r"^(?:, which)? (?:was|were) (?:negative|normal|unremarkable|unrevealing)"
# By what the cues say of a mention and whether it is a complaint: what must stand before and after it.
_REASONS = {
    ("asked", False): (rf"{_SENT} {_INQUIRY} of {_DESCRIBED}", ""),
    ("asked", True): (_LOOKED_INTO, ""),
    ("absent", True): (_TESTED_FOR, _IN_VAIN),
}


def granted(mention: Mention, report: Report, cues: Cues, ever: bool, device: bool) -> Mention:
    """For a mention that is denied. Since the report does not state the finding outright, it has a doubt."""
    (start, end), (left, right) = mention.clause, mention.span
    before, after = report.text[max(start, left - _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    events = "(?:{befalls}|{faults})" if device else "{befalls}"
    stands = cues.wording(rf" (?:(?:lead|tip|site) )?{events}").match(report.text, right, right + len(after))
    was = ever and (cues.wording("{no_more} $").search(before) or cues.wording("^ {not_again}").search(after))
    return mention.read_as("present").doubted() if stands or was else mention


def as_a_reason(mention: Mention, report: Report, cues: Cues, complaint: bool) -> Mention:
    """A test is done for a disease that may be there, but for a `complaint` that is."""
    (start, end), (left, right) = mention.statement.span, mention.span
    before, after = report.text[max(start, left - 2 * _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    reason = _REASONS.get((mention.ruling.label, complaint))
    if not reason or mention.statement.ruling:
        return mention
    stands = cues.wording(reason[0]).search(before) and cues.wording(reason[1]).search(after)
    return mention.read_as("present").doubted() if stands else mention

"""What a denial takes for granted, as "no stent migration" does the stent, and "no further pain" the earlier pain."""

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.mentions import Mention, Report

_NEAR = 60  # characters on either side of a mention


def granted(mention: Mention, report: Report, cues: Cues, ever: bool, device: bool) -> Mention:
    """For a mention that is denied. Since the report does not state the finding outright, it has a doubt."""
    (start, end), (left, right) = mention.clause, mention.span
    before, after = report.text[max(start, left - _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    events = "(?:{befalls}|{faults})" if device else "{befalls}"
    stands = cues.wording(rf" (?:(?:lead|tip|site) )?{events}").match(report.text, right, right + len(after))
    was = ever and (cues.wording("{no_more} $").search(before) or cues.wording("^ {not_again}").search(after))
    return mention.read_as("present").doubted() if stands or was else mention

"""A finding that is given a date, or is called earlier, may be over. The words do not say so, as "history of" would."""

from dataclasses import replace

from rationale_hf.clinical.cues import Cues
from rationale_hf.clinical.mentions import Mention, Report

_NEAR = 100  # characters on either side of a mention


def dated(mention: Mention, report: Report, cues: Cues) -> Mention:
    """For a mention that is affirmed, of a finding that is asked of now."""
    (start, end), (left, right) = mention.clause, mention.span
    before, after = report.text[max(start, left - _NEAR) : left], report.text[right : min(end, right + _NEAR)]
    earlier = cues.wording("{formerly} $").search(before) or cues.wording("{dates}").match(
        report.text, right, right + len(after)
    )
    return replace(mention, ruling=replace(mention.ruling, caveat="dated")) if earlier else mention

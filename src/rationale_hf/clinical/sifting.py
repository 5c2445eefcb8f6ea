"""What one finding's mentions in a report mean for each other."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import regex

from rationale_hf.clinical.mentions import Footing, Mention, Report
from rationale_hf.clinical.rules import Ruling
from rationale_hf.text.spacing import spaced

ORDER = list(Footing)
_ITS_TITLE = regex.compile(r"(?: (?:use|history|status)|/\w+)?", regex.I)
_LABELS = regex.compile(f"{_ITS_TITLE.pattern}:", regex.I)
_UNANSWERED = regex.compile(rf"{_LABELS.pattern}(?!\s*(?:yes|present)\b)", regex.I)
_MAY_BE = spaced(
    r"(?:(?!\band\b)[^.;,]){0,40},? (?:(?:may|could|might) (?:represent|reflect|indicate)"
    r"|(?:concerning|suspicious|worrisome) for|suggest(?:s|ing|ive of)) (?:early |acute |mild )?",
    regex.I,
)
_MARKS = 8  # blank characters between two lines


def reconciled(report: Report, mentions: list[Mention]) -> list[Mention]:
    return _with_the_referral(_without_wider(_as_concluded(report, _without_topics(report, mentions))))


def _without_topics(report: Report, mentions: list[Mention]) -> list[Mention]:
    """In "Effusion: there is no effusion" the first word is only a topic. So is "Tobacco" above "Smoking: never"."""
    fields = {m.statement.span[0] for m in mentions if _LABELS.match(report.text, m.span[1])}
    starts = sorted(mention.span[0] for mention in mentions if mention.footing.counts)

    def is_topic(mention: Mention) -> bool:
        (start, end), (first, last) = mention.span, mention.statement.span
        repeated = bisect_left(starts, end) < bisect_left(starts, last)
        above_a_field = _ITS_TITLE.fullmatch(report.text, end, last) and fields & {*range(last, last + _MARKS)}
        return start == first and bool(above_a_field or (repeated and _UNANSWERED.match(report.text, end)))

    return [mention for mention in mentions if not is_topic(mention)]


def _as_concluded(report: Report, mentions: list[Mention]) -> list[Mention]:
    """In "Periappendiceal inflammation, concerning for appendicitis", the description is no surer than the name."""

    def is_only_a_sign(mention: Mention, name: Mention) -> bool:
        if (mention.ruling.label, name.ruling.label, name.footing) != ("present", "uncertain", Footing.TERM):
            return False
        described = " " in mention.subject and not mention.subject.lower().endswith(name.subject.lower())
        return described and bool(_MAY_BE.fullmatch(report.text, mention.span[1], name.span[0]))

    hedged = {a.span for a, b in pairwise(sorted(mentions, key=lambda m: m.span)) if is_only_a_sign(a, b)}
    return [replace(m, ruling=Ruling("uncertain")) if m.span in hedged else m for m in mentions]


def _without_wider(mentions: list[Mention]) -> list[Mention]:
    """Where a report has a tumour, "the margins are negative for tumour" does not say that it is not ulcerated."""
    stated = any(map(_is_stated_in_part, mentions))
    return [mention for mention in mentions if not (stated and mention.wider)]


def _with_the_referral(mentions: list[Mention]) -> list[Mention]:
    """A patient who was sent with a cecal cancer, and is found to have a cancer, likely has that one."""
    known = next((m for m in mentions if m.ruling.caveat == "known" and m.footing.counts), None)
    if not known:
        return mentions

    def completed(mention: Mention) -> Mention:
        heading = mention.statement.under[:1] if mention.statement.under else ()
        return replace(mention.resting_on([*known.statement.units, *heading]), footing=Footing.GUESS)

    return [completed(m) if _is_stated_in_part(m) else m for m in mentions]


def _is_stated_in_part(mention: Mention) -> bool:
    return mention.footing is Footing.PART and mention.ruling.label == "present"


def best(mentions: list[Mention]) -> list[Mention]:
    """Of one statement's mentions that overlap, the firmest and then the longest."""
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in sorted(mentions, key=lambda m: (ORDER.index(m.footing), m.ruling.site, m.span[0] - m.span[1])):
        if taken.isdisjoint(range(*mention.span)):
            kept.append(mention)
            taken.update(range(*mention.span))
    return kept

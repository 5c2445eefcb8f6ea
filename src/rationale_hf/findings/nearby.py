"""Phrases that hold no term of a finding, but are close to its name in meaning."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rationale_hf.findings.mentions import Finder, Mention, Report, own_words
from rationale_hf.findings.terms import Terms
from rationale_hf.shortlist.encoders import similarities

NEAR = 0.45  # cosine; a phrase is read from here
CLOSE = 0.6


def phrases_of(finder: Finder, report: Report) -> list[tuple[int, int, int]]:
    """(statement, start, end) for each phrase."""
    found = []
    for index, statement in enumerate(report.statements):
        start, end = own_words(statement, report.units)
        found += [(index, start + left, start + right) for left, right in finder.phrases(report.text[start:end])]
    return found


def wording(report: Report, phrases: Sequence[tuple[int, int, int]]) -> list[str]:
    return [" ".join(report.text[start:end].lower().split()) for _, start, end in phrases]


def nearby(
    finder: Finder, report: Report, terms: Mapping[str, Terms], named: Mapping[str, Sequence[Mention]]
) -> Iterator[tuple[str, Mention]]:
    """`named` has each finding's mentions by term; their statements are passed over."""
    phrases, names = phrases_of(finder, report), list(named)
    texts = wording(report, phrases)
    cosines = similarities(texts, [name.lower().replace("_", " ") for name in names])
    lists = finder.grammar.cues.lists
    for row, column in np.argwhere(cosines >= NEAR).tolist():
        name, (index, start, end), phrase = names[column], phrases[row], texts[row]
        statement = report.statements[index]
        if any(mention.statement is statement for mention in named[name]):
            continue
        own = terms[name]
        others = (match[0] for match in lists["scope", "distinct"].finditer(phrase) if not own.has_word(match[0]))
        if any(others) or own.occurs(phrase) or lists["state", "normal"].search(phrase):
            continue
        mention = finder.mention(report.text, statement, (start, end))
        closeness = float(cosines[row, column])
        if mention.ruling.label in ("present", "uncertain") or (
            mention.ruling.label == "absent" and closeness >= CLOSE
        ):
            yield name, replace(mention, closeness=closeness, abnormal=bool(lists["state", "abnormal"].search(phrase)))

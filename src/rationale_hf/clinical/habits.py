"""A habit that a report says was given up. What else it says of the habit, such as how much, is then history."""

from dataclasses import replace

import regex

from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.clinical.rules import Ruling
from rationale_hf.text.spacing import spaced

_ENDED = spaced(r"\b(?:ex|former(?:ly)?|reformed|quit(?:ted)?|stopped|gave up|used to)\b", regex.I)
# With no object, it is said of the habit that was named last.
_QUIT = spaced(
    r"(?<!\b(?:to|not|never|n[’']t) (?:\w+ )?)\b(?:quit(?:ted)?|gave (?:it )?up|(?<=(?:but|and|,) (?:ha[sd] )?)stopped)"
    r"(?= (?:in|about|approximately|at|after|over|more|last|\w+ (?:years?|months?|decades?))\b|\W*$| \d)"
    r"|(?<=smoked [^.;]{0,30})until (?:his|her) (?!(?:\w+ )?(?:admission|presentation|arrival))",
    regex.I,
)
_GOES_ON = spaced(
    r"\b(?:current\w*|still|now|active\w*|continu\w+|ongoing|again|re(?:start|sum|laps)\w+|smokes|drinks"
    r"|is (?:an? (?:\w+ )?)?(?:smok|drink)\w+)\b",
    regex.I,
)
_HABIT = regex.compile(r"smok|tob|cigar|pack|alcohol|etoh|drink|drank|drug|cocaine|heroin|marijuana", regex.I)
_NEAR = 80  # characters after a mention


def as_given_up(report: Report, mentions: list[Mention]) -> list[Mention]:
    """As in "She smoked a pack a day. She quit in 2005."."""
    ended = (m.statement.units for m in mentions if m.ruling.label == "past" and _ENDED.search(report.words(m.clause)))
    units = next(ended, None) or _quit(report, mentions)
    if not units:
        return mentions
    return [
        replace(mention.resting_on(units), ruling=Ruling("past"))
        if mention.ruling.label == "present" and not _GOES_ON.search(report.words(mention.clause))
        else mention
        for mention in mentions
    ]


def _quit(report: Report, mentions: list[Mention]) -> tuple[int, ...]:
    for mention in mentions:
        at = mention.statement.units[-1]
        for index, (start, end) in enumerate(report.units[at : at + 2], at):
            said = _QUIT.search(report.text, max(start, mention.span[1]), end)
            between = report.text[mention.span[1] : said.start()] if said else ""
            if said and len(between) <= _NEAR and not _HABIT.search(between):
                return (index,)
    return ()

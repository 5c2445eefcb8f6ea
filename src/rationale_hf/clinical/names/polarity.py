"""What a mention means for a name that asks for a denial, an end or a suspicion, as "never smoker" does."""

from functools import partial

import regex

from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.clinical.names.events import HOPED

_words = partial(regex.compile, flags=regex.I)
_STILL = _words(r"\b(?:continu\w+|still|current\w*|active\w*|ongoing)\b")
_FOR_ALL_TIME = _words(r"\b(?:n?ever|history|hx|h/o|life\w*|prior|previous\w*|na[iï]ve)\b")
_FOR_NOW = _words(
    r"\b(?:current\w*|acute|today|overnight|since|any ?more|longer|now|quit|this \w+|(?:past|last) \w+)\b"
)
_NEGATIVE = _words(r"\bneg|-ve\b|\w-(?![\w-])|no growth|sterile|not detected|undetect|non-?reactive|normal|ruled out")
_POSITIVE = _words(r"\bpositive\b|\w\+")
_UNTESTED = _words(
    r"\b(?:performed|done|taken|sent|drawn|obtained|checked|tested|refused|declined|available|need|file)"
)
_HARMLESS = _words(r"\b(?:coloni[sz]|carri(?:er|age)|screen|nares|contamin|flora|commensal|cover)")
_DISMISSED = _words(
    r"\b(?:unlikely|less likely|improbable|doubt\w*|(?:low|little) (?:\w+ )?(?:suspicion|concern|prob))"
)


def as_it_is(mention: Mention, report: Report) -> Mention:
    return mention


def of_an_absence(mention: Mention, report: Report) -> Mention:
    """To deny the pulses is to state "absent pulses". To name them does not say that they are there."""
    ruling = mention.ruling
    if ruling.label == "absent":
        return mention.read_as("absent" if ruling.caveat == "normal" else "present")
    if ruling.label == "present":
        return mention.read_as("absent") if ruling.firm else mention.in_part()
    return mention


def of_a_denial(mention: Mention, report: Report) -> Mention:
    if mention.ruling.label == "absent":
        return mention.read_as("present") if mention.ruling.firm else mention.read_as("present").doubted()
    return mention.read_as("absent") if mention.ruling.label == "present" else mention


def of_a_negative_test(mention: Mention, report: Report) -> Mention:
    """A test that was not done is not negative."""
    clause, label = report.words(mention.clause), mention.ruling.label
    if label == "absent" and not _NEGATIVE.search(clause):
        return mention.in_part() if _UNTESTED.search(clause) else mention.read_as("present").doubted()
    if (
        label == "present"
        and report.text.startswith("-", mention.span[1])
        and _NEGATIVE.match(report.text, mention.span[1] - 1)
    ):
        return mention.read_as("present")  # "HER2-"
    if label == "present" and not (mention.ruling.firm or _POSITIVE.search(clause)):
        return mention.in_part()
    return of_a_denial(mention, report)


def of_never(mention: Mention, report: Report) -> Mention:
    """Who does not smoke may once have."""
    clause, read = report.words(mention.clause), of_a_denial(mention, report)
    if mention.ruling.label != "absent" or _FOR_ALL_TIME.search(clause):
        return read
    return mention.in_part() if _FOR_NOW.search(clause) else read.doubted()


def of_a_habit_given_up(mention: Mention, report: Report) -> Mention:
    """Who does not smoke may once have, and who is said to smoke may since have stopped."""
    ruling = mention.ruling
    if ruling.label == "past":
        return mention.read_as(ruling.beneath or "present")
    still = ruling.label == "present" and bool(_STILL.search(report.words(mention.clause)))
    return mention.read_as("absent", still) if ruling.label in ("present", "absent") else mention


def of_a_resolution(mention: Mention, report: Report) -> Mention:
    ruling = mention.ruling
    if ruling.caveat == "resolved" and not HOPED.search(report.words(mention.clause)):
        return mention.read_as("present")
    if ruling.label == "present" and ruling.firm:
        return mention.read_as("absent")
    return mention.in_part() if ruling.label in ANSWERS[:3] else mention


def of_a_suspicion_or_more(mention: Mention, report: Report) -> Mention:
    if mention.ruling.label != "uncertain":
        return mention
    dismissed = _DISMISSED.search(report.words(mention.clause))
    return mention.read_as("absent", False) if dismissed else mention.read_as("present")


def of_a_suspicion(mention: Mention, report: Report) -> Mention:
    """A study may or may not count what is certain as suspected."""
    certain = mention.ruling.label == "present"
    return mention.read_as("present").doubted() if certain else of_a_suspicion_or_more(mention, report)


def of_an_infection(mention: Mention, report: Report) -> Mention:
    """To name a germ is to name its infection, unless it is only carried or feared."""
    clause = report.words(mention.clause)
    harmless = mention.ruling.label == "present" and _HARMLESS.search(clause) and "infect" not in clause.lower()
    return mention.in_part() if harmless else mention

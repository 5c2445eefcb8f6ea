"""The reasons why a person should look at an answer. Code uses their names, and results store their words."""

import re
from enum import Enum

_QUOTED = re.compile("“.*”", re.DOTALL)


class Doubt(Enum):
    """“…” stands for words from the text."""

    # Of any answer.
    UNVERIFIED = "the evidence alone does not give this answer"
    UNSURE = "the model is unsure"
    # Of a label or an entity.
    HOLLOW = "the model gives this answer with no evidence"
    NONE_PLACED = "no evidence was given that is in the text"
    SOME_UNPLACED = "a quote is not in the text"
    # Of a finding: how a mention was found.
    TAKEN = "no term matched, and “…” was taken to mean it"
    PASSED_OVER = "no term matched, but “…” may mean it"
    INFERRED = "“…” was taken to mean it, although a part of the finding is not stated there"
    INCOMPLETE = "“…” is named, but not with all that the finding asks for"
    MISSPELT = "“…” was read as a typing error"
    # How it was read.
    GUESSED_REACH = "the denial may be about something else"
    BLANK = "its answer was left blank"
    STRANGE = "its answer is not one that the rules know"
    DISAGREE = "the rules and the model disagree"
    UNCONFIRMED = "the model does not confirm it"
    HEDGED = "the wording is hedged"
    GUARDED = "the sentence may not state it as a fact"
    BORDERLINE = "it is called borderline"
    ALTERNATIVES = "it is offered as one of two alternatives"
    SILENT_ORGAN = "an organ is described, but not as normal or abnormal"
    HISTORY = "it is named as history, and may still apply"
    WHOSE = "it is unclear whether it is the patient's or another person's"
    QUESTION = "it is named only as a question or a condition"
    UNDER_HEADING = "it is named under “…”, which was not read as findings"
    # Of a number or a choice.
    NO_UNIT = "“…” has no unit"
    OTHER_UNIT = "the unit of “…” is unknown, or cannot be converted"
    RANGE = "“…” is a range"
    COMMA = "the comma in “…” was read as marking thousands"
    IMPLAUSIBLE = "“…” is outside what is possible for this measure"
    TIED = "“…” was taken as its value, although the text does not say so outright"
    NEAR = "“…” may be its value, but seems to be another thing's"
    EARLIER = "“…” is given only as an earlier value"
    ASIDE = "“…” is given only in a question, a condition or the referral"
    DENIED = "“…” stands in a denial, which may be about something else"
    PARTS = "several parts of the specimen have a count, and these were not added up"
    UNREAD = "“…” is named, but no value could be read for it"
    SEVERAL = "the report also gives “…”"
    # The report as a whole.
    BOTH = "the report says both present and absent"
    AMENDED = "an addendum changes the answer"
    EMPTY = "the text is empty"
    MARKUP = "the text holds “…” from its export, which may have been misread"
    FOREIGN = "the text may not be in English"
    UNPLACED = "the quote “…” is not in the text"
    NONE_GIVEN = "no evidence was given"

    def said(self, words: str = "") -> str:
        return self.value.replace("…", words)


def kind_of(doubt: str) -> str:
    """A stored doubt without the words that it quotes, which is its `Doubt`'s value."""
    return _QUOTED.sub("“…”", doubt)


def quoted(doubt: str) -> str:
    match = _QUOTED.search(doubt)
    return match[0][1:-1] if match else ""

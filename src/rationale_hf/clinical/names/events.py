"""What is said to have happened to a finding: that it grew, was stopped or was removed."""

from dataclasses import dataclass
from functools import cached_property

import regex

from rationale_hf.clinical.mentions import ANSWERS, Mention, Report

# Between "stopped" and its drug stand only words that describe the drug. A list may stand there, with a doubt.
_ALIEN = (
    r"(?:and|or|but|with|for|on|after|in|to|was|were|is|are|while|then|favou?r|start\w*|continu\w*|resum\w+|beg[au]n"
    r"|add\w*|increas\w+|decreas\w+|new|stable|vaccin\w+)\b"
)
_DESCRIBING = rf"(?:(?!{_ALIEN})[\w.-]+ ){{0,5}}"
_LEADS = (
    rf"(?: in size)?(?: (?:in|to|against|with(?<=contact with)))? (?P<list>{_DESCRIBING}\w+(?:,|,? and) )*{_DESCRIBING}"
)
_PLACE = r"(?: (?:in|of|at|on) (?:the )?(?:\w+ ){0,3}?\w+)?(?: (?:therapy|treatment|infusion|drip|virus))?"
_LINKING = (
    r"(?:is|are|was|were|ha(?:s|ve|d)|been|remain\w*|appear\w*|now|also|then|later|\w+ly|which|much|somewhat|did)"
)
_FOLLOWS = (
    rf"(?:(?P<list>(?:,? and|,) {_DESCRIBING}\w+)+(?= (?:are|were|have))|{_PLACE}[,:]?)"
    rf"(?: {_LINKING}| (?P<no>not|never|failed to))* (?<!dynamically |clinically )"
)
_DENIED = r"(?P<no>\b(?:no|not|never|without|den\w+|refus\w+|declin\w+) (?:\w+ ){0,3})?"
_NO_NOUN = (
    r"(?= ?(?:$|[^\w\s])| (?:in|on|at|since|from|to|and|but|after|over|with|by|for|due|because|when|compared|\d+|\w+ly"
    r"|today|overnight|yesterday|was|is|were|given|\w+ed)\b)"
)
HOPED = regex.compile(
    r"\b(?:will|should|would|if|until|cannot|plan\w*|advis\w+|recommend\w*|counsel\w+|consider\w*|encourag\w+|expect\w*"
    r"|ensure|confirm|needs?|(?:over)?due(?! to)|defer\w*|offer\w*|to be)\b",
    regex.I,
)
_REFUSED = regex.compile(r"\b(?:refused|declined|deferred|(?:not|never)(?: yet)? (?:given|had|received))\b", regex.I)


@dataclass(frozen=True)
class Event:
    words: str
    after_only: str = "(?!)"  # words that say it only after the finding

    @cached_property
    def _before(self) -> regex.Pattern:
        return regex.compile(rf"(?r){_DENIED}\b(?:{self.words}){_LEADS}$", regex.I)

    @cached_property
    def _after(self) -> regex.Pattern:
        return regex.compile(rf"{_FOLLOWS}(?:{self.words}|{self.after_only}){_NO_NOUN}", regex.I)

    def tied_to(self, mention: Mention, report: Report) -> regex.Match | None:
        """Its groups say whether it is denied, and whether other things are listed between."""
        (start, end), (left, right) = mention.clause, mention.span
        found = (self._after.match(report.text, right, end), self._before.search(report.text, start, left))
        return min(filter(None, found), key=lambda match: bool(match["list"]), default=None)

    def __call__(self, mention: Mention, report: Report) -> Mention:
        """For a name that asks whether it happened."""
        clause, match = report.words(mention.clause), self.tied_to(mention, report)
        if mention.ruling.label == "other person" and not (match and "contact" in match[0]):
            return mention
        if match and (match["no"] or _REFUSED.search(report.words(mention.statement.span))):
            return mention.read_as("absent", bool(match["no"]))
        if not match or HOPED.search(clause):
            return mention.read_as("other person") if mention.ruling.label == "absent" else mention.in_part()
        return mention.read_as("present").doubted() if match["list"] else mention.read_as("present")


STOPPED = Event(
    r"stop(?:ped)?|discontinu\w+|ceased|cessation|quit|withdr[ae]w\w*|held|off|gave up|former|ex"
    r"|no longer (?:on|tak\w+)",
    r"(?:switched|changed) to \w+|replaced (?:by|with) \w+",
)
REMOVED = Event(r"remov\w+|explant\w+|retriev\w+|pulled(?: out)?|taken out")
EXPOSED = Event(r"expos\w+|contacts?")
VACCINATED = Event(r"vaccin\w+|immuni[sz]\w+|shots?|jabs?|booster")

# A pain that is worse at night, or a nodule that is better seen, has not changed.
_IN_TIME = (
    r"(?! (?:with|on the (?:left|right)|at night|in the (?:morning|evening)|when|than the|seen"
    r"|\w+(?:ated|i[sz]ed|essed))\b)"
)
CHANGES = {
    "worsened": Event(rf"worsen(?:ed|ing)|worse{_IN_TIME}|deteriorat\w+|progress(?:ed|ing|ion|ive)|declin(?:ed|ing|e)"),
    "improved": Event(rf"improv(?:ed|ing|ement)|(?<=failed to |not )improve|better{_IN_TIME}|resolving|clearing"),
    "increased": Event(r"increas(?:ed?|ing)|larger(?! than \d)|bigger|enlarging|grow(?:n|ing|th)|grew"),
    "decreased": Event(r"decreas(?:ed?|ing)|smaller(?! than \d)|shr[aui]nk\w*"),
    "stable": Event(r"stable|unchanged|(?:no|without) (?:\w+ ){0,2}change"),
}
# More of a finding is worse, unless it is something that one ought to have.
WANTED = regex.compile(
    r"function|strength|vision|hearing|mobility|motion|aeration|oxygenation|saturation|fraction|appetite|output|status"
    r"|cognition|GFR",
    regex.I,
)
_ALIKE = ({"worsened", "increased"}, {"improved", "decreased"}), ({"worsened", "decreased"}, {"improved", "increased"})


def changed(subject: str, change: str, mention: Mention, report: Report) -> Mention | None:
    """None where the report says nothing of its change."""
    if mention.ruling.label not in ANSWERS[:3] or HOPED.search(report.words(mention.clause)):
        return None
    wanted = bool(WANTED.search(subject))
    tied = {name: match for name, event in CHANGES.items() if (match := event.tied_to(mention, report))}
    if not tied:
        return mention if mention.ruling.label == "absent" and change != "decreased" and not wanted else None
    alike = next((group for group in _ALIKE[wanted] if change in group), {change})
    name, match = min(tied.items(), key=lambda pair: (bool(pair[1]["list"]), pair[0] not in alike))
    if name not in alike or match["no"]:
        return None if match["no"] and name not in alike else mention.read_as("absent", not match["list"])
    turned = regex.match(r"(?i),? (?:but|then)\b", report.text, pos=mention.clause[1])  # "improved, but is now worse"
    return mention.read_as("present").doubted() if match["list"] or turned else mention.read_as("present")

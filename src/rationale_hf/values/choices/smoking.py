"""A column about smoking, which is read as never, former or current, however its own choices divide these."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.choices.stances import UNKNOWN
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_SMOKING = r"(?:cigarette |tobacco )?smok(?:ing|er|e[sd]?)|tobacco(?: use)?|status"
# What is left of a name or a choice without those words, and whom it covers.
_COVERS = {
    "never": "never",
    "no|non|not": "never former",
    "former|ex|past|previous|prior": "former",
    "current|active": "current",
    "ever|history|history of": "former current",
    "yes|": "current",
}
# "Smoked for 20 years, none in the last five" denies only the time since.
_NOT_SINCE = (
    r"(?<!\b(?:never|not|no)\s+(?:\w+\s+)?)\b(?:used to smoke|smoked)\b"
    r"(?:(?!alcohol|EtOH|drink|drug)[^.;])*\bnone\s+(?:for|in|since|now)\b"
    r"|(?:\bnot|n['’]t)\s+smoke\s+any\s*(?:more|longer)"
    r"|\b(?:non-?smoker|no (?:tobacco|smoking|cigarettes)(?: use)?)\s+"
    r"(?:(?:for|x) ?(?:the (?:past|last) )?\w+ (?:y|mo)|since \d)"
    r"|:\s*no\W+(?:quit|stopped|gave up)\b|\bnon-?smoker\b[^.;]*(?<![\d.])[1-9]\d*[ -]pack"
)
_AND_AGAIN = (
    r"[^.;]{0,50}?(?:\bbut|\bwho|\band|,)\s+(?:(?:has|had|s?he|is|then|\w+ly)\s+)*"
    r"(?:(?:restarted|resumed|relapsed)(?=\s+(?:smoking|in\b|last|this|after|\w+ \w+ ago)|\s*(?:[.,;]|$))"
    r"|back to [\w ]{0,12}(?:pack|cig|smok))"
    r"(?![^.;]*\b(?:quit|stopped))"
)
_NOT_SMOKED = r"(?<=\b(?:smokeless|chewing)\s+(?:tobacco(?:\s+(?:use|status))?:[^\S\n]*)?)"
_STATES = ("never", "former", "current")


def is_smoking(name: str, entry: Entry) -> bool:
    plain = not (entry.get("exact") or entry["terms"] or any(entry["choices"].values()))
    return plain and bool(pattern("smok|tobacco").search(name) and _answers(name, entry))


def _covered(words: str) -> list[str]:
    rest = pattern(_SMOKING).sub("", words).strip(" -")
    return next((states.split() for names, states in _COVERS.items() if pattern(names).fullmatch(rest)), [])


def _answers(name: str, entry: Entry) -> dict[str, str]:
    """The choice for each state. It is empty unless all three have one."""
    asked, choices = _covered(name), {choice.casefold(): choice for choice in entry["choices"]}
    if asked and {"yes", "no"} <= choices.keys():
        asked = [*asked, "former"] if entry.get("when") == "ever" and "current" in asked else asked
        return {state: choices["yes" if state in asked else "no"] for state in _STATES}
    widest_first = sorted(entry["choices"], key=lambda choice: -len(_covered(choice)))
    answers = {state: choice for choice in widest_first for state in _covered(choice)}
    return answers if asked and len(answers) == len(_STATES) else {}


class Smoking(Choices):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        answers = _answers(name, entry)
        others = (choice for choice in entry["choices"] if choice not in answers.values())
        choices: dict[str, list[str]] = {choice: [] for choice in (*_STATES, *others)}
        super().__init__("smoking status", {**entry, "choices": choices, "when": "now"}, lexicon)
        self.typed, self._is_about_now = answers, answers["never"] == answers["former"]
        self._says_so = bool(pattern("current|active").search(" ".join([name, *entry["choices"]])))

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """A column that is named only "smoker" does not say on which side one who has stopped belongs."""
        denied = [thing.span for thing in things if thing.ruling.label == "absent" and thing.ruling.firm]
        found = [c for c in super().candidates(passages, things) if not _says_nothing(passages, c)]
        found = [_as_it_went_on(passages, c) for c in found]
        stopped = {passages.index(c.span[0]) for c in found if c.value == "former" and c.holds}
        # "A pack a day" says how much, also of someone who has stopped.
        found = [c for c in found if not (_is_only_implied(c) and passages.index(c.span[0]) in stopped)]
        unclear = self._is_about_now and not self._says_so
        unclear = unclear and any(c.value == "former" and c.holds and c.tie > Tie.NEAR for c in found)
        for candidate in found:
            if unclear:
                yield replace(candidate, tie=min(candidate.tie, Tie.NEAR))
            elif self._is_about_now and candidate.span in denied:  # "does not smoke", whatever was before
                yield replace(candidate, doubts={})
            else:
                yield candidate


def _says_nothing(passages: Passages, candidate: Candidate) -> bool:
    start, end = candidate.span
    return bool(pattern(UNKNOWN).match(passages.text, end) or pattern(_NOT_SMOKED).match(passages.report.text, start))


def _as_it_went_on(passages: Passages, candidate: Candidate) -> Candidate:
    stopped = candidate.value == "never" and pattern(_NOT_SINCE).search(passages.text, *passages.around(candidate.span))
    if candidate.value == "former" and (again := pattern(_AND_AGAIN).match(passages.text, candidate.span[1])):
        return replace(candidate, value="current", support=(*candidate.support, again.span())).guessed(passages)
    return replace(candidate, value="former") if stopped else candidate


def _is_only_implied(candidate: Candidate) -> bool:
    return candidate.value == "current" and candidate.tie is Tie.INFERRED

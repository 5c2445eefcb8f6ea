"""Whether a choice holds, and which one holds where a report only denies the thing or puts it in the past."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.mentions import Footing, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values import facts, timing
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices.captions import Caption
from rationale_hf.values.choices.occurrences import Occurrence
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern, ruling_of

POLAR = "{affected}|{spared}"
UNKNOWN = r"(?: use| status| history| habits?)?(?:[\s:-]|is|was|were)*{untold}|(?<=\bno \w+) history (?:was )?obtained"

_PAST = r"\b(?:former|ex|past|prior|previous|quit|stopped|history)\b"
# These are in doubt without such words, since someone who does not smoke may have smoked.
_UNSURE = {
    "never": r"\b(?:never|non|history)(?!.*\bsince\b)",
    "current": r"\b(?:current(?! med)|active|still|daily|is an? (?:\w+ )?\w+er\b)",
    **dict.fromkeys(("former", "past", "previous", "ex"), r"\b(?:former|ex\b|quit|stopped|used to|gave up|ceased)"),
}
_DENIED = (
    r"\b(?:not?|than|without|against|exclud(?:es|ing)|unlike|never)\s+"
    r"(?:(?:an?|been|\w+ly|further|longer|(?:evidence|signs?)\s+of"
    r"|(?:meet|fulfil+)(?:\s+the)?\s+criteria\s+(?:for|of)(?:\s+grade)?)\s+){0,2}$"
)
_AN_OLD_OPERATION = (
    r"(?<=\b(?:previous|prior|past|remote)\s+)(?:\w+ectomy|ca?esar|c[ -]section|LSCS|vaginal (?:deliver|birth))"
)
_EXCESS = r"(?:alcohol|EtOH)(?:ism| (?:abuse|misuse|excess|dependence))|(?<=(?:heavy|excessive) )\w"
# "0% of cells positive", "0/12 nodes involved"
_NONE_OF_THEM = (
    r"(?:(?<![\d.])0|<\s?1)\s?%[\s(]*(?:of\s+(?:\w+\s+){1,3})?$"
    r"|(?:(?<![\d./])0|\bzero)\s?(?:/|(?:out\s+)?of)\s?\w+[\s)]+(?:\p{L}+\s+){0,4}$"
)
_COUNTED_AS_NONE = r"(?: (?:for|by) \w+)?\s*[:=]\s*0(?![.,]?\d)"
_EXCLUDED = r"\)?(?:\s+\w+){0,6}?\s+(?:is|are|was|were|been)\s+(?:excluded|ruled out|not (?:met|fulfilled|warranted))"
_GOES_ON = r"\s*\?| +(?!(?:\w+ )?scores?\b|[\w -]{1,30}:)\p{L}"
_IS_A_DENIAL = r"(?:no[nt]?|never)\b|{spared}"
_DENIAL_BEFORE = r"\b(?:no|not|none|without|neither|nor|negative for|free of)\b[^,;]*$"
_DENIAL_AFTER = r"[\w\s]{0,25}[:?]\s*(?:no|none|not)\b"
_LASTING = r"(?:type \w+ )?{lasting}(?: disease| type \w+)?(?: status)?"
_OF_TWO = "positive|muta(?:nt|ted)|methylated|yes|present"  # to deny one of these is to give the other
_NEAR = 60  # characters


class Stances:
    def __init__(self, name: str, key: str, entry: Entry, caption: Caption) -> None:
        self._name, self._key, self._background = name, key, caption.known.background
        self.by_ruling = {ruling: choice for choice in reversed(entry["choices"]) if (ruling := ruling_of(choice))}
        answered = self.by_ruling.get("present", "").casefold() in ("yes", "present")
        self._asks_for_a_finding = answered and not caption.is_only_an_organ
        self._is_of_a_child = bool(pattern("{newborn}").search(name))
        self._takes_the_past = entry.get("when") == "ever" or "past" in self.by_ruling

    def of(self, passages: Passages, occurrence: Occurrence, thing: Mention | None) -> str:
        """One of the rules' labels."""
        (span, choice, form), text = occurrence, passages.text
        (start, end), (first, last) = span, passages.around(span)
        if self._is_of_a_child and pattern("{adult}").fullmatch(text, start, end):
            return "other person"
        if form == "hint":
            return "other person" if passages.status(passages.mention(self._key, span)) == "other person" else "present"
        denial = pattern(_DENIED).search(text, max(first, start - _NEAR), start)
        if (denial and not (form == "code" and denial[0].startswith("NO"))) or pattern(_EXCLUDED).match(
            text, end, last
        ):
            return "absent"
        if pattern("{affected}").fullmatch(choice) and _are_none(text, span, first):
            return "absent"
        earlier = timing.then(passages, span) or pattern(_AN_OLD_OPERATION).match(text, start)
        if earlier and not (self._takes_the_past or pattern(_PAST).search(self._name)):
            return "past"
        if thing and text[min(end, thing.span[1]) : max(start, thing.span[0])].strip(" -").lower() in ("", "for"):
            # The choice may itself be the cue, as in "former smoker".
            thing = passages.mention(self._key, (min(start, thing.span[0]), max(end, thing.span[1])))
        # What follows a numeral, such as its score or the next field, does not put it in question.
        own = passages.mention(self._key, span, to_its_end=form == "numeral" and not pattern(_GOES_ON).match(text, end))
        statuses = map(passages.status, filter(None, [own, thing]))
        idle = {
            "present": True,
            "absent": form in ("code", "numeral", "sign")  # "negative for tumour (pN0)" denies no stage
            or pattern(_IS_A_DENIAL).match(text, start, end)
            or (pattern(f"{POLAR}|equivocal").fullmatch(choice) and not _is_denied_nearby(passages, span)),
            "asked": self._background  # "pNX: cannot be assessed" asks nothing
            or (
                form == "code"
                and choice[-1] in "Xx"
                and not (passages.statement(start).ruling or passages.in_referral(start))
            ),
            "past": pattern(_PAST).search(f"{choice} {text[start:end]}")
            or (form, choice) in (("topic", "current"), ("topic", "never"))
            or (form == "code" and text.startswith(" (", end)),  # "pNX (no nodes were removed)"
        }
        telling = (status for status in statuses if not idle.get(status))
        return min(telling, key=lambda status: status == "uncertain", default="present")

    def implied(self, passages: Passages, things: Sequence[Mention], worded: list[Candidate]) -> Iterator[Candidate]:
        """Where no choice is worded: "not involved" is negative, and "she quit smoking" is former."""
        denied = [
            c for c in worded if c.status == "absent" and c.tie >= Tie.SAID and pattern(_OF_TWO).fullmatch(str(c.value))
        ]
        if denied and "absent" in self.by_ruling:
            yield replace(denied[0], value=self.by_ruling["absent"], status="present")
            return
        hedged = next((t for t in things if self._asks_for_a_finding and t.ruling.label == "uncertain"), None)
        for thing in things:
            status, words = passages.status(thing), passages.report.words(thing.clause)
            if status == "present" and self._asks_for_a_finding:  # a normal appendix is there, and appendicitis is not
                status = thing.ruling.label
            status = thing.ruling.beneath or status if status == "past" else status  # "History: non-smoker"
            if status == "past" and "past" not in self.by_ruling and "present" in self.by_ruling:
                lasts = pattern(_LASTING).fullmatch(self._name) and not pattern("{passing}").search(words)
                status = "present" if lasts and thing.ruling.caveat != "resolved" else status
                yield Candidate(thing.span, self.by_ruling["present"], Tie.SAID, status, passages.support(thing))
                continue
            # "Whether the margin is free" takes the thing for granted, and not its denial.
            told = (thing.span[1] - 1, thing.span[1]) if status == "absent" else thing.span
            if not (choice := self.by_ruling.get(status)) or facts.is_supposed(passages, told):
                continue
            if status == "absent" and choice.casefold() not in ("no", "none") and _is_untested(passages, thing):
                continue
            measured = pattern(r"\W*\d+\s?%").match(passages.text, thing.span[1])  # "ER 90%, PR negative"
            unsure = _UNSURE.get(choice.casefold())
            plain = (not unsure or pattern(unsure).search(words)) and thing.ruling.caveat != "answer"
            # To deny alcohol abuse is not to deny drinking.
            excess = pattern(_EXCESS).match(passages.text, thing.span[0]) and not pattern(_EXCESS).search(self._name)
            tie = Tie.NEAR if (measured or excess) and status == "absent" else Tie.SAID if plain else Tie.INFERRED
            tie = Tie.NEAR if pattern(rf"(?:{UNKNOWN})(?! \w)").match(passages.text, thing.span[1]) else tie
            candidate = Candidate(thing.span, choice, tie, support=passages.support(thing))
            if hedged and status == "absent":
                candidate = candidate.doubted(Doubt.SEVERAL, passages.report.words(hedged.span))
            guessed = thing.footing not in (Footing.TERM, Footing.KIND) or (
                status == "absent" and not thing.ruling.firm
            )
            plain = plain and not (guessed and self._asks_for_a_finding)
            yield candidate if plain else candidate.guessed(passages)

    def hinted(self, passages: Passages, denials: Sequence[str]) -> Iterator[Candidate]:
        """As "discharged home" gives no, for a death in hospital."""
        sources = denials if "absent" in self.by_ruling else ()
        for span in (m.span() for source in sources for m in pattern(rf"\b(?:{source})\b").finditer(passages.text)):
            if passages.status(passages.mention(self._key, span)) == "present":
                yield Candidate(span, self.by_ruling["absent"], Tie.INFERRED).guessed(passages)


def _is_untested(passages: Passages, thing: Mention) -> bool:
    """ "HER2 not performed" is no result."""
    return bool(passages.finder.grammar.cues.wording("{untested}").match(passages.text, thing.span[1]))


def _is_denied_nearby(passages: Passages, span: Span) -> bool:
    """In "ER positive and HER2 negative", the denial is of the other thing."""
    text, (first, last) = passages.text, passages.around(span)
    return bool(
        pattern(_DENIAL_BEFORE).search(text, first, span[0]) or pattern(_DENIAL_AFTER).match(text, span[1], last)
    )


def _are_none(text: str, span: Span, first: int) -> bool:
    before = pattern(_NONE_OF_THEM).search(text, max(first, span[0] - _NEAR), span[0])
    return bool(before or pattern(_COUNTED_AS_NONE).match(text, span[1]))

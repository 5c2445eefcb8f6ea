"""Names that ask something about a finding, such as "family history of diabetes", and what a mention means for each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.rules import Ruling

Read = Callable[[Mention, Report], Mention]

_KIN = {
    "mother": r"mother|mom|mum",
    "father": r"father|dad",
    "sibling": r"sisters?|brothers?|siblings?|twin",
    "parent": r"parents?",
    "child": r"sons?|daughters?|child(?:ren)?",
    "further": r"aunts?|uncles?|cousins?|niece|nephew|grand\w+",
}
_ANY_KIN = regex.compile("|".join(rf"\b(?P<{kin}>{words})\b" for kin, words in _KIN.items()), regex.I)
_KIN_FOLLOWS = regex.compile(r"[^,;.]*?(?: in (?:\w+ ){0,2}| ?\((?:\w+ )?)", regex.I)
_STILL = regex.compile(r"\b(?:continu\w+|still|current\w*|active\w*|ongoing)\b", regex.I)
_NOW_ONLY = regex.compile(r"\b(?:do(?:es)? ?n[o’']t|not? current\w*|currently|any ?more)\b", regex.I)
_HARMLESS = regex.compile(r"\b(?:coloni[sz]|carri(?:er|age)|screen|nares|contamin|flora|commensal|cover)", regex.I)
_UNTESTED = regex.compile(r"\b(?:performed|done|taken|sent|obtained|checked|tested|refused|declined)\b", regex.I)


def _as(mention: Mention, label: str, firm: bool = True) -> Mention:
    """No model is asked about it, since a model would answer for the finding and not for the frame."""
    return replace(mention, ruling=Ruling(label, firm, caveat="denial"), wider=False)


def _in_part(mention: Mention) -> Mention:
    """The finding is there, and the report does not say what the name asks of it."""
    return replace(_as(mention, "present"), footing=Footing.PART if mention.footing.counts else mention.footing)


def _doubted(mention: Mention) -> Mention:
    return replace(mention, footing=Footing.GUESS) if mention.footing.counts else mention


def _anothers(mention: Mention) -> Mention:
    return replace(mention, ruling=Ruling("other person"))


def _as_it_is(mention: Mention, report: Report) -> Mention:
    return mention


def _of_an_absence(mention: Mention, report: Report) -> Mention:
    """To deny the pulses is to state "absent pulses". To name them does not say that they are there."""
    ruling = mention.ruling
    if ruling.label == "absent":
        return _as(mention, "absent" if ruling.caveat == "normal" else "present")
    if ruling.label == "present":
        return _as(mention, "absent") if ruling.firm else _in_part(mention)
    return mention


def _of_a_negative_test(mention: Mention, report: Report) -> Mention:
    """A test that was not done is not negative."""
    words = report.words(mention.clause)
    if mention.ruling.label == "absent" and _UNTESTED.search(words) and not regex.search(r"(?i)\bneg|-ve\b", words):
        return _in_part(mention)
    stated = mention.ruling.label == "present" and regex.search(r"(?i)\bpositive\b", words)
    return _as(mention, "absent") if stated else _of_an_absence(mention, report)


def _of_a_denial(mention: Mention, report: Report) -> Mention:
    opposite = {"absent": "present", "present": "absent"}.get(mention.ruling.label)
    if not opposite:
        return mention
    guessed = mention.ruling.label == "absent" and not mention.ruling.firm
    return _doubted(_as(mention, opposite)) if guessed else _as(mention, opposite)


def _of_never(mention: Mention, report: Report) -> Mention:
    """Who does not smoke may once have."""
    read = _of_a_denial(mention, report)
    return _doubted(read) if _NOW_ONLY.search(report.words(mention.clause)) else read


def _of_a_habit_given_up(mention: Mention, report: Report) -> Mention:
    """Who does not smoke may once have, and who is said to smoke may since have stopped."""
    ruling = mention.ruling
    if ruling.label == "past":
        return _as(mention, ruling.beneath or "present")
    still = ruling.label == "present" and bool(_STILL.search(report.words(mention.clause)))
    return _as(mention, "absent", still) if ruling.label in ("present", "absent") else mention


def _of_a_resolution(mention: Mention, report: Report) -> Mention:
    ruling = mention.ruling
    if ruling.caveat == "resolved":
        return _as(mention, "present")
    if ruling.label == "present" and ruling.firm:
        return _as(mention, "absent")
    return _in_part(mention) if ruling.label in ANSWERS[:3] else mention


def _of_a_suspicion(mention: Mention, report: Report) -> Mention:
    """A study may or may not count what is certain, or what is only asked, as suspected."""
    label = mention.ruling.label
    if label == "uncertain":
        return _as(mention, "present")
    return _doubted(_as(mention, "present")) if label == "present" else mention


def _of_a_suspicion_or_more(mention: Mention, report: Report) -> Mention:
    return _as(mention, "present") if mention.ruling.label == "uncertain" else mention


def _of_an_event(words: str) -> Read:
    """One of these words must stand with the finding, whatever else the rules make of it."""
    event = regex.compile(rf"\b(?:{words})", regex.I)
    unreal = regex.compile(r"\b(?:no|not|never|without|den\w+|refus\w+|declin\w+)\b|n[’']t\b", regex.I)
    ahead = regex.compile(r"\b(?:will|should|if|plan\w*|advis\w+|recommend\w+|counsel\w+|consider\w*|to be)\b", regex.I)

    def read(mention: Mention, report: Report) -> Mention:
        clause = report.words(mention.clause)
        if mention.ruling.label == "other person" and not event.search(clause):
            return mention
        if not event.search(clause) or ahead.search(clause):
            return _in_part(mention) if mention.ruling.label != "absent" else _anothers(mention)
        if unreal.search(clause):
            return _as(mention, "absent", False)
        stated = _as(mention, "present")
        return stated if mention.ruling.label in ("past", "asked") else _doubted(stated)

    return read


def _of_an_infection(mention: Mention, report: Report) -> Mention:
    """To name a germ is to name its infection, unless it is only carried or feared."""
    clause = report.words(mention.clause)
    harmless = mention.ruling.label == "present" and _HARMLESS.search(clause) and "infect" not in clause.lower()
    return _in_part(mention) if harmless else mention


def _of_the_family(wanted: tuple[str, ...], mention: Mention, report: Report) -> Mention:
    """Here it is the patient, like a wife or a friend, who is another person."""
    ruling = mention.ruling
    if ruling.label != "other person" or ruling.caveat == "unrelated" or ruling.beneath == "asked" or ruling.site:
        return _anothers(mention)
    kin, label = _whose(mention, report), ruling.beneath or "present"
    if wanted and kin not in wanted:
        return _anothers(mention) if kin else _in_part(mention) if label == "present" else _as(mention, label)
    return _as(mention, label)


def _whose(mention: Mention, report: Report) -> str | None:
    """The relative in "diabetes in his mother", or else the last one before the words."""
    (start, end), (left, right) = mention.statement.span, mention.span
    after = _ANY_KIN.search(report.text, right, end)
    if after and _KIN_FOLLOWS.fullmatch(report.text, right, after.start()):
        return after.lastgroup
    before = list(_ANY_KIN.finditer(f"{mention.statement.heading} {report.text[start:left]}"))
    return before[-1].lastgroup if before else None


class Frame(NamedTuple):
    words: str  # of the name, which are not looked for. A space also stands for an underscore
    read: Read
    ever: bool | None = None  # whether history counts as the finding, if that is not the user's to say
    overruled: bool = False  # one mention against it outweighs those for it
    instead: str = ""  # what is looked for in place of the words, if the lexicon has an entry for that
    of: str | None = "things"  # what the rest of the name must hold: any thing, or one of this list of the lexicon


def _family(who: str, *wanted: str) -> Frame:
    return Frame(rf"^(?:{who})(?: (?:history|hx)(?: of|:)?| with| ha[sd]) ", partial(_of_the_family, wanted), False)


_FRAMES = (
    Frame(r"^(?:absent|(?:absence|lack) of) ", _of_an_absence, of=None),
    Frame(r"^negative for |(?<!triple|gram)[-\s_]negative$", _of_a_negative_test, overruled=True),
    Frame(r"^negative |[-\s_]negative$", _of_a_denial, overruled=True, instead="positive ", of=None),
    Frame(r"^never[-\s_]", _of_never, True, overruled=True),
    Frame(
        r"^(?:no(?: (?:evidence|signs?) of)?|without|free (?:of|from)) (?!of )|[-\s_](?:absent|free)$",
        _of_a_denial,
        overruled=True,
    ),
    Frame(
        r"^(?:positive )?(?:family (?:history|hx)|fhx?):? (?:(?:of|for) )?"
        r"| (?:family (?:history|hx)|in (?:the )?family)$",
        partial(_of_the_family, ()),
        False,
        of=None,
    ),
    _family("relative|family member"),
    _family("mother|maternal", "mother"),
    _family("father|paternal", "father"),
    _family("sibling|sister|brother", "sibling"),
    _family("parent(?:al)?", "mother", "father", "parent"),
    _family(r"first[-\s_]degree (?:relative|family)", "mother", "father", "parent", "sibling", "child"),
    Frame(r"^(?:former|ex)[-\s_](?=smok|tobacco|drink|alcohol|.*user?$)", _of_a_habit_given_up, False, True, of=None),
    Frame(r"^(?:(?:complete )?resolution of|resolved) | (?:resolution|resolved)$", _of_a_resolution, False),
    Frame(
        r"^(?:(?:suspected|probable|possible) or (?:confirmed|proven|definite)"
        r"|(?:confirmed|proven|definite|known) or (?:suspected|probable|possible)) ",
        _of_a_suspicion_or_more,
    ),
    Frame(r"^(?:suspected|possible|probable|(?:suspicio(?:n|us)|concern) (?:of|for)) ", _of_a_suspicion),
    Frame(
        r"^(?:(?:discontinuation|cessation|withdrawal) of|stopped|quit) "
        r"| (?:discontinu(?:ation|ed)|stopped|cessation)$",
        _of_an_event(r"stop|discontinu|ceas|cessation|quit|withdr[ae]w|held\b|off\b|gave up|former|ex\b"),
        False,
    ),
    Frame(
        r"^removal of | remov(?:al|ed)$", _of_an_event(r"remov|explant|retriev|pulled|taken out"), False, of="devices"
    ),
    Frame(
        r"^(?:placement|insertion|implantation) of (?:an? )?| (?:placement|insertion|implantation|placed|inserted|in situ)$",
        _as_it_is,
        of="devices",
    ),
    Frame(r"(?<!gram)[-\s_]positive$", _of_an_infection, of="catching"),
    Frame(
        r"^(?:exposure to|contact with) | (?:exposure|contact)$", _of_an_event("expos|contact"), False, of="catching"
    ),
    Frame(
        r"^(?:vaccinat(?:ion|ed)|immuni[sz](?:ation|ed)) (?:against|for) | (?:vaccin(?:e|ation|ated)|immuni[sz]ation)$",
        _of_an_event(r"vaccin|immuni[sz]|shots?\b|jabs?\b|booster"),
        False,
        of=None,
    ),
)
_INFECTION = Frame("", _of_an_infection)
_DENYING = Frame("", _of_a_denial, overruled=True)


def frame_of(name: str, lexicon: Lexicon) -> tuple[Frame | None, str]:
    """With what is then looked for. A name that the lexicon has whole, such as "absent kidney", has no frame."""
    words = lexicon.vocabulary.wording(name)
    if len(words) == 1 and len(words[0].denies) == 1:  # "afebrile", "non-smoker"
        return _DENYING, words[0].denies[0]
    for frame in () if lexicon.has_entry(name) else _FRAMES:
        rest, found = regex.subn(frame.words.replace(" ", "[ _]"), "", name, count=1, flags=regex.I)
        if found and rest and _fits(frame, rest, lexicon):
            return frame, frame.instead + rest
    germs = not lexicon.lists["germs"].isdisjoint(lexicon.closure(lexicon.concepts_in(name)))
    return _INFECTION if germs and regex.search(r"(?i)[ _]infections?$", name) else None, name


def _fits(frame: Frame, rest: str, lexicon: Lexicon) -> bool:
    if frame.instead:
        return lexicon.has_entry(frame.instead + rest)
    if frame.of == "things":
        return lexicon.names_a_thing(rest)
    return not frame.of or not lexicon.lists[frame.of].isdisjoint(lexicon.closure(lexicon.concepts_in(rest)))


def framed(frame: Frame, mentions: list[Mention], report: Report) -> list[Mention]:
    read = [frame.read(mention, report) for mention in mentions]
    against = frame.overruled and any(m.ruling.label == "absent" and m.ruling.firm and m.footing.counts for m in read)
    return [mention for mention in read if not (against and mention.ruling.label == "present")]

"""Names that ask something about a finding, such as "family history of diabetes", each with how a mention is read."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention, Report
from rationale_hf.clinical.names import events, polarity
from rationale_hf.clinical.names.kin import of_the_family


class Frame(NamedTuple):
    words: str  # of the name, which are not looked for
    read: Callable[[Mention, Report], Mention]
    ever: bool | None = None  # whether history counts as the finding, if that is not the user's to say
    overruled: bool = False  # one mention against it outweighs those for it
    instead: str = ""  # what is looked for in place of the words. With no `of`, the lexicon must have an entry for it
    of: str | None = "things"  # what the rest of the name must hold: any thing, or one of this list of the lexicon


def _family(who: str, *wanted: str) -> Frame:
    return Frame(rf"^(?:{who})(?: (?:history|hx)(?: of|:)?| with| ha[sd]) ", partial(of_the_family, wanted), False)


_HISTORY = r"(?:fam(?:ily)? (?:history|hx)|fhx?)"
_PARENTS = ("mother", "father", "parent", "parents")
_MAYBE, _SURE = r"(?:suspected|probable|possible)", r"(?:confirmed|proven|definite|known)"
_STOP = "discontinuation|cessation"
_PLACED = r"(?:placement|insertion|implantation)"
_FRAMES = (
    Frame(r"^(?:absent|absence of) (?=pulses?$)", polarity.of_an_absence, instead="peripheral pulse or pulse or "),
    Frame(r"^(?:absent|(?:absence|lack) of) ", polarity.of_an_absence, of=None),
    Frame(r"^negative for |(?<!triple|gram)[- ]negative$", polarity.of_a_negative_test, overruled=True),
    Frame(r"^negative |[- ]negative$", polarity.of_a_denial, overruled=True, instead="positive ", of=None),
    Frame(r"^(?:never[- ]|no (?:known )?(?:(?:history|hx) of|h/o|prior|previous) )", polarity.of_never, True, True),
    Frame(
        r"^(?:no(?: (?:evidence|signs?) of)?|not(?: on)?|without|free (?:of|from)) (?!of )|[- ](?:absent|free)$",
        polarity.of_a_denial,
        overruled=True,
    ),
    Frame(
        rf"^(?:positive )?{_HISTORY}:? (?:(?:of|for) )?| (?:{_HISTORY}|in (?:the )?family)$",
        partial(of_the_family, ()),
        False,
        of=None,
    ),
    _family("relative|family member"),
    _family("mother|maternal", "mother", "parents"),
    _family("father|paternal", "father", "parents"),
    _family("sibling|sister|brother", "sibling"),
    _family("parent(?:al)?", *_PARENTS),
    _family("first[- ]degree (?:relative|family)", *_PARENTS, "sibling", "child"),
    Frame(
        r"^(?:former|ex)[- ](?=smok|tobacco|drink|alcohol|.*user?$)", polarity.of_a_habit_given_up, False, True, of=None
    ),
    Frame(r"^(?:(?:complete )?resolution of|resolved) | (?:resolution|resolved)$", polarity.of_a_resolution, False),
    Frame(rf"^(?:{_MAYBE} or {_SURE}|{_SURE} or {_MAYBE}) ", polarity.of_a_suspicion_or_more),
    Frame(rf"^(?:{_MAYBE}|(?:suspicio(?:n|us)|concern) (?:of|for)) ", polarity.of_a_suspicion),
    Frame(rf"^(?:(?:{_STOP}|withdrawal) of|stopped|quit) | (?:{_STOP}|discontinued|stopped)$", events.STOPPED, False),
    Frame(r"^removal of | remov(?:al|ed)$", events.REMOVED, False, of="devices"),
    Frame(
        rf"^{_PLACED} of (?:an? )?| (?:{_PLACED}|placed|inserted|implanted|in situ)$", polarity.as_it_is, of="devices"
    ),
    Frame(r"(?<!gram)[- ]positive$", polarity.of_an_infection, of="catching"),
    Frame(r"^(?:exposure to|contact with) | (?:exposure|contact)$", events.EXPOSED, False, of="catching"),
    Frame(r"^exposure to | exposure$", polarity.as_it_is, True, of="treatments"),
    Frame(
        r"^(?:vaccinat|immuni[sz])\w+ (?:against|for) | (?:vaccin|immuni[sz]at)\w+$", events.VACCINATED, False, of=None
    ),
)
_DENYING = Frame("", polarity.of_a_denial, overruled=True)
_INFECTION = Frame("", polarity.of_an_infection, of="germs")


def frame_of(name: str, lexicon: Lexicon) -> tuple[Frame | None, str]:
    """With what is then looked for. A name that the lexicon has whole, such as "absent kidney", has no frame."""
    words, spaced = lexicon.vocabulary.wording(name), name.replace("_", " ")
    if len(words) == 1 and len(words[0].denies) == 1:  # "afebrile", "non-smoker"
        return _DENYING, words[0].denies[0]
    for frame in _FRAMES:
        rest, found = regex.subn(frame.words, "", spaced, count=1, flags=regex.I)
        if found and rest and _fits(frame, rest, lexicon) and (frame.of == "catching" or not lexicon.has_entry(name)):
            return frame, frame.instead + rest
    infects = regex.search(r"(?i) infections?$", spaced) and _fits(_INFECTION, name, lexicon)
    return _INFECTION if infects else None, name


def _fits(frame: Frame, rest: str, lexicon: Lexicon) -> bool:
    if frame.instead and not frame.of:
        return lexicon.has_entry(frame.instead + rest)
    if frame.of == "things":
        return lexicon.names_a_thing(rest)
    return not frame.of or lexicon.names_one_of(frame.of, rest)


def framed(frame: Frame, mentions: list[Mention], report: Report) -> list[Mention]:
    read = [frame.read(mention, report) for mention in mentions]
    against = frame.overruled and any(m.ruling.label == "absent" and m.ruling.firm and m.footing.counts for m in read)
    return [mention for mention in read if not (against and mention.ruling.label == "present")]

"""A finding's name as a data dictionary has it, without the words that number it, code it or make it a question."""

from typing import NamedTuple

import regex

_STUDY = r"(?:CT|MRI?|US|PET|ultrasound|x-?ray|radiographs?|imaging|scan|echo|exam(?:ination)?|histology|biopsy)"
_WHO = r"(?:the |this )?(?:patient|pt|subject|participant|report|note|study|scan|exam(?:ination)?)"
_VERB = (
    r"(?:have|had|been|receiv(?:e|ed|ing)|undergo(?:ne)?|develop(?:ed)?|experienced?|tak(?:e|en|ing)|show|mention"
    r"|describe|report|demonstrate|suffer(?:ed)? from|on|given|require|currently|(?:diagnosed|treated|present) with)"
)
_ANSWER = r"(?:y(?:es)?|no?|true|false|present|absent|unknown|binary|[0129])"
_CATEGORY = (
    r"(?:comorbidit(?:y|ies)|complications?|diagnosis|findings?|symptoms?|signs?|medications?|outcomes?|risk factors?"
    r"|adverse events?|AE)"
)


def _any_of(*patterns: str) -> regex.Pattern:
    """A space also stands for an underscore."""
    return regex.compile("|".join(patterns).replace(" ", "[ _]"), regex.I)


_IDLE = _any_of(
    r"^(?:Q\d+[a-z]?[.):]?|\d+[a-z]?[.)]) (?=\p{L})",
    rf"^{_CATEGORY}(?: ?: ?| [-–] )(?=\p{{L}})",
    r"^(?:dx|comorb|comorbidity) (?:of )?(?=\p{L})",
    rf"^(?:does|did|has|had|is|was) {_WHO} (?:{_VERB} )*(?:an? |any )?(?=\w)",
    r"^(?:is|are|was|were) (?:there (?:an? |any )?|an? |any |the )(?=\w)",
    r"^(?:(?:treated|diagnosed|present(?:ed|ing|s)|patients?) with|received|underwent|developed|ha[sd]) "
    r"(?:an? )?(?=\w)",
    rf"^{_STUDY} (?:evidence|findings?|signs?|features?|diagnosis) of (?=\w)",
    rf"(?<=\w) (?:on|by|at) {_STUDY}$",
    r"(?<=\w\w|\))\?$",
    rf"(?<=\w\w\??)[:,]? *[(\[]?\b(?:(?:{_ANSWER}(?:\s*[=/,;|]\s*| if | or |, else ))+{_ANSWER}|binary)[)\]]?$",
    r"(?<=\w\w)_(?:bin|ind|01)$",
    r"(?<=\w\w)(?:,? (?:of )?| ?\()(?:any (?:type|kind|size|grade|severity|site|cause)|unspecified|(?-i:NOS))\)?$",
)
# A name that asks for history, whatever its `when`.
_HISTORICAL = _any_of(
    r"^(?:(?:personal |known )?(?:past )?(?:medical |surgical )?(?:history|hx) of|(?:hx|pmhx?)(?::? of|:)?|h/o|s/p"
    rf"|status post|ever(?: {_VERB})*|prior|previous|past) (?:an? |any )?(?=\w)",
    r"(?<=\w)(?<!family|[mp]aternal|parental) (?:history|hx)$",
    r"(?<=^(?:no|without) )(?:(?:history|hx) of|h/o|prior|previous) (?=\w)",
)
_EARLIER = _any_of("(?:prior|previous|past) ")


class Name(NamedTuple):
    plain: str
    ever: bool = False
    earlier: bool = False  # what is acute is not "prior"


def tidied(name: str) -> Name:
    ever = earlier = False
    while True:
        asked = _IDLE.sub("", name)
        plain = _HISTORICAL.sub("", asked)
        if plain == name:
            return Name(plain, ever, earlier)
        name, ever, earlier = plain, ever or plain != asked, earlier or bool(_EARLIER.match(asked))

"""A finding's name as a data dictionary has it, without the words that number it, code it or make it a question."""

from typing import NamedTuple

import regex

_STUDY = (
    r"(?:(?:chest|head|brain|abdominal|physical|clinical|plain) )?(?:CTA?|MRI?|US|PET|ultraso\w+|x-?ray|CXR"
    r"|radiograph\w*|imaging|scan|echo(?:cardiogra\w+)?|E[CKE]G|exam(?:ination)?|auscultation|(?:histo)?pathology"
    r"|histology|biopsy)(?: scan)?"
)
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
_NOW, _THEN = r"(?:current|active|present)", r"(?:former|past|prior|previous|(?:history|hx)(?: of)?)"
_AT_ANY_TIME = rf"(?:{_NOW}(?: or |/){_THEN}|{_THEN}(?: or |/){_NOW}|ever)"


def _any_of(*patterns: str) -> regex.Pattern:
    """A space also stands for an underscore."""
    return regex.compile("|".join(patterns).replace(" ", "[ _]"), regex.I)


_IDLE = _any_of(
    # Numbers, codes and marks.
    r"^(?:Q\d+[a-z]?[.):]?|\d+[a-z]?[.)]) (?=\p{L})",
    rf"^{_CATEGORY}(?: ?: ?| [-–] )(?=\p{{L}})",
    r"^(?:dx|comorb|comorbidity) +(?:of )?(?=\p{L})",
    r"^(?:sx|symp?|rx|tx|meds?|bl|com|cxr|ct|mri|echo|ecg)_+(?=\p{L}{3})(?!scan|done|perf|guided)",
    rf"(?<=\w\w\??)[:,]? *[(\[]?\b(?:(?:{_ANSWER}(?:\s*[=/,;|]\s*| if | or |, else ))+{_ANSWER}|binary)[)\]]?$",
    r"(?<=\w\w)(?:_(?:bin|ind|01)|___\d+)$",
    r"^[\"“](?=\w)|(?<=\w\w|[)%\d])(?:[?*:\"”]+)$",
    # A question or a statement.
    rf"^(?:does|did|has|had|is|was) {_WHO} (?:{_VERB} )*(?:an? |any )?(?=\w)",
    r"^(?:is|are|was|were) (?:there (?:an? |any )?|an? |any |the )(?=\w)",
    r"^(?:patient|pt) (?:has|had|is|was|takes)(?: on)? (?:an? )?(?=\w)",
    r"^(?:(?:treat(?:ed|ment)|managed|diagnosed|present(?:ed|ing|s)|patients?) with|received|underwent|developed|ha[sd]"
    r"|(?:started|placed) on|initiation of|(?:admitted|admission|transfer(?:red)?) to(?= (?:the )?(?:\w?ICU|intensive))"
    r"|complain(?:s|ed|ts?) of|c/o|reports|(?:self|patient)[-\s]reported|(?:physician|doctor)[-\s]diagnosed) "
    r"(?:an? |the )?(?=\w)",
    r"(?<=ICU|intensive care) transfer$|(?<=^(?:h(?:a?emo))?dialysis|^ventilator|^oxygen)[-\s_]dependen(?:t|ce)$",
    r"(?<=\w\w\w) (?:given|administered|used|prescribed|performed|referral|approach|recipient)$",
    # How and when it was found, where a report can hardly mean another way or time.
    rf"^{_STUDY} (?:evidence|findings?|signs?|features?|diagnosis) of (?=\w)",
    rf"(?<=\w) (?:on|by|at) {_STUDY}$",
    r"(?<=\w) during (?:the |this )?(?:index )?(?:admission|hospitali[sz]ation|(?:hospital )?stay)$",
    r"(?<=\w\w)(?:,? (?:of )?| ?\()(?:any (?:type|kind|size|grade|severity|site|cause)|unspecified|(?-i:NOS))\)?$",
)
# A name that asks for history, whatever its `when`.
_HISTORICAL = _any_of(
    rf"^{_AT_ANY_TIME}(?: {_VERB})* (?:an? |any )?(?=\w)",
    r"^(?:(?:personal |known )?(?:past )?(?:medical |surgical )?(?:history|hx) of|(?:hx|pmhx?|mh)(?::? of|:)?|h/o|s/p"
    r"|status post|prior|previous|past) (?!or )(?:an? |any )?(?=\w)",
    r"(?<=\w)(?<!fam|family|[mp]aternal|parental) (?:history|hx)$",
    rf"(?<=\w)(?:, | ?\()(?:{_AT_ANY_TIME}|{_THEN})\)?$",
    r"(?<=\(|, | or )(?:(?:history|hx) of|h/o|prior|previous) (?!or )(?=\w)",
)
_EARLIER = _any_of("(?:prior|previous|past) (?!or )")
_MARKER = r"(?<=(?:^|[ /,+−-])(?:\p{Lu}{2,4}|Her)-?\d?)"
_SIGNS = {
    r"^↑ ?": "high ",
    r"^↓ ?": "low ",
    r"(?<=^(?:.*[+−-][ /,]*)?[\p{L}\d-]*\p{Lu}\d?) ?(?:\+|\(\+\))$": " positive",
    r"(?<=^(?:.*[+−-][ /,]*)?[\p{L}\d-]*\p{Lu}\w{0,3}) ?(?:[-−]|\([-−]\))$": " negative",
    rf"{_MARKER}\+[ /,]*(?=\p{{Lu}}.* (?:posi|nega)tive$)": " positive, ",
    rf"{_MARKER}[-−][ /,]+(?=\p{{Lu}}.* (?:posi|nega)tive$)": " negative, ",
}
_EXCEPT = _any_of(
    r"(?<=\w)(?:,? | ?\()(?:exclud(?:es|ing)|excl\.|except(?: for)?|other than|(?<=\(|, )not) ([^()]+)\)?$"
)


class Name(NamedTuple):
    plain: str
    ever: bool = False
    earlier: bool = False  # what is acute is not "prior"
    exceptions: tuple[str, ...] = ()  # as in "cancer other than skin cancer"


def tidied(name: str) -> Name:
    ever = earlier = False
    while (plain := _HISTORICAL.sub("", asked := _IDLE.sub("", name))) != name:
        name, ever, earlier = plain, ever or plain != asked, earlier or bool(_EARLIER.match(asked))
    for sign, word in _SIGNS.items():
        name = regex.sub(sign, word, name)
    if excepted := _EXCEPT.search(name):
        return Name(name[: excepted.start()], ever, earlier, tuple(regex.split(r",? (?:and|or) |, ", excepted[1])))
    return Name(name, ever, earlier)

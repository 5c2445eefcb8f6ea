"""A finding's name as a data dictionary has it, without the words that number it, code it or make it a question."""

from typing import NamedTuple

import regex

_STUDY = (
    r"(?:(?:chest|head|brain|abdominal|physical|clinical|plain|index|the|any) )*(?:CTA?|MRI?|US|PET|ultraso\w+|x-?ray"
    r"|CXR|radiograph\w*|imaging|scan|echo(?:cardiogra\w+)?|E[CKE]G|exam(?:ination)?|auscultation|(?:histo)?pathology"
    r"|histology|cytology|biopsy|(?:blood |peripheral )*smear|urinalysis|lab(?:oratory)?|radiologist|pathologist"
    r"|clinician|physician|doctor|(?:medical )?(?:record|chart)|notes?|report)(?: (?:scan|report|review))?"
)
_WHO = r"(?:the |this )?(?:patient|pt|subject|participant|report|note|study|scan|exam(?:ination)?|you)"
_VERB = (
    r"(?:have|had|been|receiv(?:e|ed|ing)|undergo(?:ne)?|develop(?:ed)?|experienced?|tak(?:e|en|ing)|show|mention"
    r"|describe|report|demonstrate|suffer(?:ed)? from|on|given|require|currently"
    r"|(?:diagnosed|treated|present) with|told (?:that )?you)"
)
_ANSWER = r"(?:y(?:es)?|no?|true|false|present|absent|unknown|binary|[0129])"
_CATEGORY = (
    r"(?:comorbidit(?:y|ies)|complications?|diagnosis|findings?|symptoms?|signs?|medications?|outcomes?|risk factors?"
    r"|adverse events?|AE|procedures?|conditions?|treatments?|problems?)"
)
_NOW, _THEN = r"(?:current|active|present)", r"(?:former|past|prior|previous|(?:history|hx)(?: of)?)"
_EITHER = r"(?:uni(?:lateral|-)? or bilateral|left or right|right or left|(?P<one>\p{L}{5,}) or (?:un|non-?|a)(?P=one))"
_AT_ANY_TIME = rf"(?:{_NOW}(?: or |/){_THEN}|{_THEN}(?: or |/){_NOW}|ever)"


def _any_of(*patterns: str) -> regex.Pattern:
    """A space also stands for an underscore."""
    return regex.compile("|".join(patterns).replace(" ", "[ _]"), regex.I)


_IDLE = _any_of(
    # Numbers, codes and marks.
    r"^(?:Q\d+[a-z]?[.):]?|\d+[a-z]?[.)]|[A-Z]\d\d\.\d\w*(?::| [-–])?) (?=\p{L})",
    rf"^{_CATEGORY}(?: ?: ?| [-–] )(?=\p{{L}})",
    r"^(?:dx|comorb|comorbidity) +(?:of )?(?=\p{L})",
    r"^(?:sx|symp?|rx|tx|meds?|bl|com|cm|cci|charlson|elix|ae|labs?|proc|cxr|ct|mri|echo|ecg)_+(?=\p{L}{3})"
    r"(?!scan|done|perf|guided)",
    rf"(?<=\w\w\??)[:,]? *[(\[]?\b(?:(?:{_ANSWER}(?:\s*[=/,;|]\s*| if | or |, else ))+{_ANSWER}|binary)[)\]]?$",
    r"(?<=\w\w)(?:_(?:bin|ind|01|v\d)|___\d+| dx|(?-i:(?<=\p{Ll})YN))$|(?<=\w\w|\)): (?:present|yes)$",
    r"^[\"“](?=\w)|(?<=\w\w|[)%\d])(?:[?*:\"”]+)$|(?<=\w)[®™]",
    # A question or a statement.
    rf"^(?:do|does|did|ha[sd]|have|is|are|was|were|whether) {_WHO} (?:(?:{_VERB}|has|is|was) )*(?:an? |any )?(?=\w)",
    r"^(?:presence(?: or |/| )absence of|documentation of|whether|currently|receipt of|undergoing|living with"
    r"|findings (?:consistent|compatible) with|(?:at least one|one or more|(?:≥|>=) ?1)(?= (?!of )\p{L}{4})"
    r"(?! (?:\w+ )?(?:hour|week|month|year|pack|drink|unit|lit[er]|gram|poin|percent|\w*met[er]))) (?=\w)",
    r"^(?:is|are|was|were) (?:there (?:an? |any )?|an? |any |the )(?=\w)",
    r"^(?:patient|pt) (?:has|had|is|was|takes)(?: on)? (?:an? )?(?=\w)",
    r"^(?:(?:treat(?:ed|ment)|managed|diagnosed|present(?:ed|ing|s)|patients?) with|received|underwent|developed|ha[sd]"
    r"|(?:started|placed) on|initiation of|(?:admitted|admission|transfer(?:red)?) to(?= (?:the )?(?:\w?ICU|intensive))"
    r"|complain(?:s|ed|ts?) of|c/o|reports|(?:self|patient)[-\s]reported|(?:physician|doctor)[-\s]diagnosed"
    r"|dependence on(?= (?:\w+ )?(?:\w*dialysis|ventilator|oxygen))|long[-\s]term \(current\) use of) "
    r"(?:an? |the )?(?=\w)",
    r"(?<=ICU|intensive care) transfer$|(?<=^(?:h(?:a?emo))?dialysis|^ventilator|^oxygen)[-\s_]dependen(?:t|ce)$",
    r"(?<=\w\w\w) (?:given|administered|used|prescribed|performed|completed|initiation|referral|approach|recipient)$",
    r"(?<=^(?:bleeding|ha?emorrhagic|infectious|thrombotic|(?:thrombo)?embolic|ischa?emic)) complications?$",
    # A drug's salt.
    r"(?<=\p{L}{5}(?:in|ol|ine|ide|one|am|il|an|ac|ole|ib)) (?:sodium|calcium|potassium|hydrochloride|HCl|tartrate"
    r"|succinate|sulfate|maleate|[bm]esylate|acetate|citrate|fumarate)$",
    # How and when it was found, where a report can hardly mean another way or time.
    rf"^{_STUDY}(?: (?:evidence|findings?|signs?|features?|diagnosis) of|[-\s](?:detected|reported)) (?=\w)",
    rf"(?<=\w)(?: [-–])? (?:on|by|at|in|per)(?<!(?:change|delay|error)s? in) {_STUDY}$",
    rf"(?<=\w) \((?:(?:on|by|in|per|from) )?{_STUDY}(?<=report|notes?|chart|record|review)\)$",
    r"(?<=\w) during (?:the |this )?(?:index )?(?:admission|hospitali[sz]ation|(?:hospital )?stay)$",
    # What leaves out no case.
    rf"(?<=\w\w)(?:,? (?:of )?| ?\()(?:{_EITHER}"
    rf"|(?:any|all|either) (?:type|kind|size|grade|stage|severity|site|side|cause|dose)s?)\)?$|^{_EITHER} (?=\w)",
    # The titles of ICD-10, MedDRA and CTCAE.
    r"(?<=\w\w)(?:,? | ?\()(?:(?:(?:site|organism|type) )?(?:unspecified|not (?:otherwise )?specified)|(?-i:NOS)"
    r"|not elsewhere classified|in (?:other )?\w+ classified elsewhere|(?:initial|subsequent) encounter(?: for [\w ]+)?"
    r"|(?:affecting |of )?unspecified (?:organism|site|side|type))\)?$",
    r"(?<=^|of |in )(?:other and )?unspecified (?:(?:part|site) of )?(?=\w)|(?<=\w) of native coronary artery",
    r"^(?:blood|electrocardiogram) (?!press|flow|count|loss|vol|cell|supply|gas)"
    r"(?=\w.* (?:(?:in|de)creased|raised|prolonged)$)",
)
# A name that asks for history, whatever its `when`.
_HISTORICAL = _any_of(
    rf"^{_AT_ANY_TIME}(?: {_VERB})* (?:an? |any )?(?=\w)",
    r"^(?:(?:personal |known )?(?:past )?(?:medical |surgical )?(?:history|hx) of|(?:hx|pmhx?|mh)(?::? of|:)?|h/o|s/p"
    r"|status post|prior|previous|past) (?!or )(?:an? |any )?(?=\w)|^post[-\s]?(?=\w+(?:tomy|plasty)$)",
    r"(?<=\w)(?<!fam|family|[mp]aternal|parental) (?:history|hx)$",
    rf"(?<=\w)(?:, | ?\()(?:{_AT_ANY_TIME}|{_THEN})\)?$",
    r"(?<=\(|, | or )(?:(?:history|hx) of|h/o|prior|previous) (?!or )(?=\w)",
)
_EARLIER = _any_of("(?:prior|previous|past) (?!or )")
_MARKER = r"(?<=(?:^|[ /,+−-])(?:\p{Lu}{2,4}|Her)-?\d?)"
_ASPECT = r"(?:type|site|location|status|size)"
_REWORDED = {
    r"(?<=\w) ?\[([^\[\]]+)\]": r" (\1)",
    r"(?<=\w) ?\(choice ?= ?(.+)\)$": r": \1",  # a box of a REDCap form
    rf"(?i)^{_ASPECT} of (?=[\w ]+(?::| [-–]) \w)|(?<=\w) {_ASPECT}(?=(?::| [-–]) \w)": "",
    r"(?<=\w\w)_(\d+)_?(d|days?|h|wk|weeks?|months?|years?)$": r" within \1 \2",
    r"(?i)^(\w.*\w)(?:, | \()(\w+[ -](?:proven|confirmed|verified|diagnosed))\)?$": r"\2 \1",
    r"(?i)^acquired absence of (?=\w)": "previous removal of ",
    r"(?i)(?<=^weight) decreased$": " loss",
    r"(?i)(?<=^weight) increased$": " gain",
    r"^↑ ?": "high ",
    r"^↓ ?": "low ",
    r"(?<=^(?:.*[+−-][ /,]*)?[\p{L}\d-]*\p{Lu}\d{0,3}) ?(?:\+|\(\+\))$": " positive",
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


def _reworded(name: str) -> str:
    for typed, meant in _REWORDED.items():
        name = regex.sub(typed, meant, name)
    return name


def tidied(name: str) -> Name:
    ever = earlier = False
    while (plain := _HISTORICAL.sub("", asked := _reworded(_IDLE.sub("", name)))) != name:
        name, ever, earlier = plain, ever or plain != asked, earlier or bool(_EARLIER.match(asked))
    if excepted := _EXCEPT.search(name):
        return Name(name[: excepted.start()], ever, earlier, tuple(regex.split(r",? (?:and|or) |, ", excepted[1])))
    return Name(name, ever, earlier)

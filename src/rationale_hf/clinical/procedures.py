"""Whether a test, an operation or a treatment was done. A plan is not, and one with a negative result was."""

from dataclasses import replace

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.meaning import Meaning
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.clinical.rules import Grammar, Ruling

# For names that the lexicon lacks. One such as "Lachman test" may ask for the result, so it is not among them.
_ENDINGS = {
    "tests": r"(?:(?<!broncho|nephro)gram|graphy|scopy|centesis|study|stress test|scan|catheteri[sz]ation)s?$",
    "operations": r"(?:(?:ec|[os])tomy|plasty|pexy|(?<!dis)placement|insertion|implantation)$",
    "catching": r"\bhep(?:atitis)? [A-E]$",
}
_ASKS_FOR_A_PLAN = regex.compile(
    r"\b(?:recommend|advis|plan(?:s|ned)?\b|schedul|order|refer|request|follow|need|indicat|candida[ct]|await|pending)",
    regex.I,
)
_ASKS_FOR_A_RESULT = regex.compile(r"\b(?:(?:ab)?normal|positive|negative|elevated|suspicious|failed)\b", regex.I)
_ASKS_FOR_A_LEVEL = regex.compile(r"\b(?:high|low|raised|(?:in|de)creased|levels?|deficiency)\b", regex.I)
_NEAR = 120  # characters on either side of a mention
_WORD = r"(?!{verb}\b|{taken}\b)[\w/-]+"
_ITEMS = rf"(?:(?:{_WORD} ){{0,3}}{_WORD}(?:,|,? and|,? or) )*"
_OBJECT = rf":? (?:{{by_way_of}} )?{_ITEMS}(?:{_WORD} ){{0,3}}$"
_OPENS = rf"(?:^|[-–:;,.)*•] ?){_ITEMS}(?:{_WORD} ){{0,2}}$"
_REST = rf"(?: (?:{_WORD}|of|with|the|and|or)){{0,7}}?"
_ITEM = r"\w[\w.\s-]{0,24}?"
# In "HIV, CD4 and viral load pending", the germ is known.
_LISTED = rf"(?:(?:, {_ITEM})*,? and {_ITEM}|(?:, {_ITEM}){{2,}})(?<!(?:cultur|sensitiv)\w+|viral load)"
_NEGATIVE = rf"^{_REST}(?::| {{auxiliary}}| came back)* (?:\w+ly )?neg(?:ative)?"
_TESTED_NEGATIVE = rf"^(?:{_LISTED}| screen| test| swab)? (?:was|were) (?:{{sampled}}|performed|done){{then_negative}}"
_FOUND_NOTHING = rf"^{_REST}: (?:no|without) {{result}}"
_WAS_DONE = r"^,? (?:which|that) (?:showed|revealed|demonstrated|confirmed|was (?:performed|done|(?:ab)?normal))"
_TO_PREVENT = r"^ (?:prophylaxis|cover(?:age)?) (?:was|were|is) (?:\w+ly )?(?:given|started|administered|continued)"
_ITS_EFFECTS = r"effects? of (?:[\w-]+ ){0,2}[\w-]+$"

_IS_ON = (
    r"(?<!\b(?:was|were|previously|formerly|while|once|not|never) )(?:on|(?:controlled|managed) with)"
    r" (?:[\w-]+ and )?(?:(?!with |and |who )[\w./]+ ){0,3}$"
)
_IS_OVER = "^{dates}|until|stopped|discontinued|in the past|previously"
_FAILED = r"^(?: (?:into|in|of|the|\w+(?:al|ic|ct)|placement|insertion|{auxiliary}))* (?:failed|unsuccessful){end}"
# The body's own, as against a drug.
_IN_A_SAMPLE = r"(?:plasma|serum|urin(?:e|ary)|fasting)(?: (?:free|total|levels? of))?(?: \w+ and)? $"
_ITS_RESULT = r"(?: and \w+)?(?: (?:levels?|of|{auxiliary})|:)* (?:[<>]?\d[\d.]*|normal|high|low|elevated|raised)"
_ITS_LEVEL = (
    r"-(?:produc|secret)ing"
    r"|(?: (?:was|is|of)|:)? [<>]?\d[\d.,]*(?: \([^()]*\))? ?(?:[pn]g|[pn]mol|(?:[µμu]|mc|mk)I?[UE])/[md]?l"
)

_ACTS = ("tests", "operations")
_PLACED = r"(?:{end}| (?:placement|insertion|implantation|therapy|\d\w*))"
# For which kinds of thing, with what before and what after the mention, it is still to come.
_PLANS = (
    (_ACTS, rf"(?:{{intends}}|{{orders}}){_OBJECT}", ""),
    (("devices",), rf"(?:{{intends}}|{{orders}}){_OBJECT}", _PLACED),
    (("treatments",), rf"{{intends}}{_OBJECT}", _PLACED),
    (_ACTS, _OPENS, rf"{_REST}(?: {{auxiliary}})* (?:{{ordered}}|{{later}})"),
    (("devices",), _OPENS, r"(?: (?:placement|insertion|implantation))?(?: {auxiliary})* {ordered}"),
    (("treatments",), _OPENS, r"(?! scheduled)(?: {auxiliary})* {ordered}"),
    (_ACTS, r"(?:^|[-–:;,.] ?)(?:outpatient|future) (?:\w+ )?$", "(?!.*{told})"),
    (_ACTS, "", " candida(?:te|cy)"),
    (("catching",), _OPENS, rf"(?:{_LISTED})?(?: {{auxiliary}})* {{sampled}}{{end}}"),
    (("catching",), rf"(?:^|[-–:;,] ?|will )(?:send|order|check)(?: for)? {_ITEMS}$", ""),
)
# With these it is only something that was measured, whatever the result.
_MEASURED = (
    (
        ("catching",),
        rf"(?:work-?up|tests|testing|labs)(?: [\w-]+){{0,9}},? including {_ITEMS}$",
        "(?!.*(?:positive|reactive|detected))",
    ),
    (("treatments",), _IN_A_SAMPLE, _ITS_RESULT),
    (("treatments",), "", _ITS_LEVEL),
)


class Procedure:
    def __init__(self, name: str, meaning: Meaning, lexicon: Lexicon, grammar: Grammar) -> None:
        heads = lexicon.closure(wording.head for wording in meaning.named)
        kinds = {kind for kind in (*_ACTS, "devices", "catching", "treatments") if heads & lexicon.lists[kind]}
        kinds |= {kind for kind, ending in _ENDINGS.items() if regex.search(ending, name, regex.I)}
        self.kinds, self._grammar = set() if _ASKS_FOR_A_RESULT.search(name) else kinds, grammar
        self._plans, self._measured = (
            [(before, after) for kinds, before, after in table if not self.kinds.isdisjoint(kinds)]
            for table in (_PLANS, () if _ASKS_FOR_A_LEVEL.search(name) else _MEASURED)
        )
        self._counts_a_plan = bool(_ASKS_FOR_A_PLAN.search(name))

    def read(self, mention: Mention, report: Report) -> Mention:
        (start, end), (left, right) = mention.statement.span, mention.span
        before, after = report.text[max(start, left - _NEAR) : left], report.text[right : min(end, right + _NEAR)]
        if mention.ruling.label == "absent" and self.kinds == {"catching"} and self._says("^{untested}", after):
            return replace(mention, ruling=Ruling("asked"))
        if mention.ruling.label == "present" and self.kinds == {"catching"} and self._says(_TESTED_NEGATIVE, after):
            return mention.read_as("absent")
        if mention.ruling.label == "absent" and not mention.ruling.site:
            return self._by_its_result(mention, before + report.text[left:right], after)
        if mention.ruling.label == "asked" and not self.kinds.isdisjoint(_ACTS) and self._says(_WAS_DONE, after):
            return mention.read_as("present")
        if mention.ruling.label == "asked" and "treatments" in self.kinds and self._says(_TO_PREVENT, after):
            return mention.read_as("present")
        if mention.ruling == Ruling("past", mention.ruling.firm) and self._goes_on(before, after):
            return mention.read_as("present").doubted()
        if self._counts_a_plan or mention.ruling.label not in ANSWERS[:2]:
            return mention
        if not self.kinds.isdisjoint((*_ACTS, "devices")) and self._says(_FAILED, after):
            mention = replace(mention, ruling=replace(mention.ruling, caveat="guarded"))
        idle = self._stands_in(self._measured, before, after) or self._is_planned(mention, before, after)
        return replace(mention, ruling=Ruling("asked")) if idle else mention

    def _stands_in(self, settings: list[tuple[str, str]], before: str, after: str) -> bool:
        return any(self._says(f"^(?:{then})", after) and self._says(first, before) for first, then in settings)

    def _goes_on(self, before: str, after: str) -> bool:
        """In "a history of diabetes on insulin", the insulin is no history."""
        return "treatments" in self.kinds and self._says(_IS_ON, before) and not self._says(_IS_OVER, after)

    def _is_planned(self, mention: Mention, before: str, after: str) -> bool:
        says, heading = self._says, mention.statement.under
        if self._stands_in(self._plans, before, after):
            return not says("{outcome}", after)
        if heading and "catching" in self.kinds and says("immuni[sz]ations?|vaccin\\w+", heading[1]):
            return True
        listed = heading and not self.kinds.isdisjoint(_ACTS) and says("^{agenda}$", heading[1])
        return bool(listed) and says(_OPENS, before) and not says("{outcome}|{told}", after)

    def _by_its_result(self, mention: Mention, opening: str, after: str) -> Mention:
        """In "Colonoscopy: no polyps" only the polyps are denied, and in "no side effects of warfarin" the effects."""
        if mention.ruling.caveat == "normal" and not self.kinds.isdisjoint(_ACTS):
            return replace(mention, ruling=Ruling("present", caveat="normal"))
        if "catching" not in self.kinds and self._says(_ITS_EFFECTS, opening):
            return mention.read_as("present")
        tested = "tests" in self.kinds
        negative = tested and self._says(_NEGATIVE, after)
        answered = not self.kinds.isdisjoint((*_ACTS, "devices")) and self._says(_FOUND_NOTHING, after)
        span = (len(opening) - (mention.span[1] - mention.span[0]), len(opening))
        if not (negative or answered) or self._grammar.rule(opening, span).label != "present":
            return mention
        return mention.read_as("present") if tested else mention.read_as("present").doubted()

    def _says(self, wording: str, text: str) -> bool:
        return bool(self._grammar.cues.wording(wording).search(text))

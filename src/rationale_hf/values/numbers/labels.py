"""Whether a number is a measure's: "sodium was 140", "173 cm tall", "80 beats per minute"."""

from bisect import bisect_left
from collections.abc import Sequence

import regex

from rationale_hf.clinical.mentions import Footing, Mention
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Tie
from rationale_hf.values.facts import legends
from rationale_hf.values.numbers import samples
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities_in
from rationale_hf.values.timing import UNTIL_NOW
from rationale_hf.values.wording import Measure, either, measures, names, pattern, phrases

Label = tuple[Span, str]  # with "name", or "hint" for one that needs a unit that fits

_LINKED = (
    r"(?:['’]s\b|^(?:2?\+\+?|(?: ?\(\w+\)|\))?;(?= ?$))|\((?:[^()]{1,40}|[^()\d]{1,90})\)(?:/(?=\())?|\[[^\[\]]{1,40}\]"
    r"|[\s:=,|+⁺⁻−~≈*.\p{Pd}(\[)\]]|{link}|group)*+"
)
_WITHOUT_KIND = r"^(?-i:\p{Ll}.+)(?= (?:score|time)$)|^.+(?=(?: %)? predicted$)"  # "pain 8/10", for the pain score
_AFTER_A_LETTER = r"[+⁺°]?(?:\)\s*|-?|[\s:=%s]+)(?:level )?(?:(?:of|was|is) )?"
_AND = r"\s*,\s*(?:and\s+)?|\s+and\s+"
_ASIDE_AND = rf"(?:\s*\([^()]*\))?(?:{_AND})"
_ENDS = r"(?<=(?:\b(?:of|was|is)|:)\s+[\w-]+)\s*(?:[,.;()]|$)"  # "a score of nine,"
_UP_TO = r" (?:up )?(?:to|of|at) (?:the )?[\d.]+s?\s*(?:[,;.)]|and\b|with\b|$)"  # "tachycardic to 130"
# All that may stand between one reading and the next: "5.8 -> 3.9", "2.1 on day three and improved to 1.4".
_ONLY_LATER = (
    r"(?:[\s:=,()~>→\p{Pd}#]|ha?emoly[sz]ed|;(?=\s*repeat)|(?<=\()\p{L}+\)|{link}|{changes}|{occasion}|\b(?:and|but|then|later|on|from|dx|repeat|day(?:\s+\w+)?)\b"
    r"|\b(?:after|before|following)(?:\s+(?!and\b)\p{L}+){1,2})*+"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t?ember|ober|t)?\b"
_DATE = rf"(?:\d\d?[ -])?{_MONTH}(?:[ -]\d\d?,)?(?:[ -]\d{{4}})?|\d\d?/\d\d?/\d{{2,4}}|(?:\d\d?/)?(?:19|20)\d\d"
_DATED = rf"\((?:{_DATE})\)|\b(?:in|on) (?:{_DATE})|\b(?:last|\w+ (?=\w+ ago)) ?(?:week|month|year)s?\b(?: ago)?"
_ITS_PAST = r"^, which [^,;]*\d[^,;]*,(?= (?:is|was|has)\b)"  # "creatinine, which was 1.6 last year, is"
_REPEATED = (
    r"(?:an?\s+|the\s+)?(?:repeat|second|subsequent|follow-up)\s+(?:level|value|test|measurement)s?\b[^,;]*"
    r"|(?:[\w '’]{1,30},?\s+)?(?:it|this|the\s+(?:level|count|value))\s+"
    r"(?:then\s+|later\s+)?(?:(?:{link}|{changes}|since)\s+)+"
)
_AS_IT_IS_NOW = (
    r"(?:now|currently|actual|(?:today|this\s+morning)(?:['’]s\s+(?:{study}|\w+))?|(?:the\s+)?(?:latest|most\s+recent)"
    r"|repeat\s+{study}(?:\s+today)?)[\s,:]+(?:(?:{link}|s?he)\s+)*"
)
_NO_NOUN = r"\s*(?:$|[^\w\s]|{link}|\b(?:and|but|on|after|by|with|following|over|within)\b)"
_TAKEN_AT = r"\b(?:on|at|after|by)\s+(?:(?:\w+\s+)?day\s+\d+|\d+\s+(?:hour|day|week|month|year)s?)\b"
_TAKEN_AT += r"|{edition}(?: category)?"
_TAKEN_AT += r"|(?<={changes}\s+)from\b"
_GAS = r"\d+ ?% (?:oxygen|O2|FiO2)\b"  # "SpO2 on 60% oxygen"
_BREATHED, _BREATHED_ASIDE = rf"(?<=\bon ){_GAS}", rf"\bon {_GAS}"
_NAMES_ANOTHER = r"-\p{Ll}+(?:ing|ed)\b|(?<=globulin|insulin|TSH|platelets?) (?:antibod|receptor)| binding\b"
_ITS_KIND = r" ?\((\w+)\)"  # "bilirubin (direct)"
_GLOSS = r"(?<=\p{L} \()\w+[;,] ?(?:normal|ref)"  # "creatinine (Cr; normal 0.6-1.2)"
_NUMBERING = r"(?<={serial}\.?\s*#?)|(?<=\b(?:in|since)\s+)(?:19|20)\d\d\b"
_IS_SO_OLD = r"old (?!(?:[\w-]+,? ){0,5}(?:{adult}|{newborn}|(?:fe)?male|boy|girl|child|patient))"
_IS_SO_OLD += r"(?!{preposition}|{object}|{stop})(?P<noun>\w+(?: \w+)?)|(?<=(?P<noun>\w+) (?:is|was) \w+ \w+ )old"
_EDITION = r"(?:19|20)\d\d (?:is|was|of) \d"  # of a score
# "90% proximal LAD stenosis", "24/30 on the MMSE", "80% of cells stain for ER"
_LOOSELY_BEFORE = (
    r"\s+(?:on\s+the\s+|of\s+(?:\w+\s+){1,4}for\s+|(?:(?!{preposition}|{stop}|{object})[\p{L}-]+\s+){1,3})"
)
# Another chamber or sample opens the sentence, or is the last one of the clause.
_UNDER = (
    r"^\W*OTHER[^;]*$|OTHER (?:blood )?gas(?:(?!arterial|ABG).)*$"
    r"|(?<!(?:left|LV) and )OTHER(?:(?!\b(?:left|LV)\b)[^;,])*$"
)
_TAKEN_OUT = r"(?<=\b(?:removed|resected|excised)(?:,| and) (?:it )?)"
_FURTHEST, _FURTHEST_LOOSE, _LEAD = 90, 50, 25  # characters


class Labels:
    def __init__(
        self, terms: Sequence[str], exceptions: Sequence[str], measure: Measure, occasion: regex.Pattern
    ) -> None:
        whole = measures()[measure.part_of] if measure.part_of else Measure()
        own = (*terms, *measure.names, *whole.names)
        short = [] if measure.names else pattern(_WITHOUT_KIND).findall(terms[0])
        self._names = either(names(own), _sharing_their_noun(own))
        self._hints = _hints((*measure.hints, *whole.hints, *short))
        self._of, self._occasion = measure.of, occasion
        self._is_of_a_sample = bool(pattern(r"{samples}|\bfluid\b").search(" ".join(terms)))
        self._not_under = pattern(_UNDER.replace("OTHER", phrases(tuple(measure.not_under)).pattern))
        self._letters = pattern(rf"\s?/?(?-i:{'|'.join(measure.letters) or '(?!)'})\b")
        self._is_of_the_body = measure.of_the_body
        # A temperature or a pulse is the same wherever it is taken, and a chamber has its own rule.
        self._is_systemic = bool(measure.bare) and not (measure.settable or measure.not_under)
        self._is_a_count = bool(pattern("{count}").search(terms[0]))
        self._is_a_score = bool(pattern(r"\bscore$").search(terms[0]))
        self._after, self._units = phrases(tuple(measure.after)), phrases(tuple(measure.units))
        spoken = {name.casefold() for name in own}
        others = (*measure.exceptions, *whole.exceptions)
        self._exceptions = phrases((*exceptions, *(other for other in others if other.casefold() not in spoken)))
        unrelated = (m for m in measures().values() if not m.worded and m is not whole and m is not measure)
        # A "mean gradient" may be the aortic one. Only a routine measure keeps its name from a shorter column.
        known = (n for m in unrelated for n in m.names if m.bare or measure.names or not self._names.search(n))
        known = (name for name in known if not pattern("{derived}").search(name))  # those raise their own doubt
        self._others = phrases(tuple(name for name in known if name.casefold() not in spoken))
        hints = (hint for other in measures().values() if other.units for hint in other.hints)
        self._foreign_hints = phrases(tuple(hint for hint in hints if hint not in measure.hints))
        self._foreign = phrases(
            tuple(unit for m in measures().values() for unit in m.units if unit not in measure.units)
        )

    def find(self, text: str, things: Sequence[Mention]) -> list[Label]:
        """By where they end."""
        excepted = [
            match.span() for match in self._exceptions.finditer(text) if not self._is_asked(text, match.start())
        ]
        meant = (thing.span for thing in things if thing.footing is not Footing.GUESS)
        names = [(span, "name") for span in (*(match.span() for match in self._names.finditer(text)), *meant)]
        hints = [(match.span(), "hint") for match in self._hints.finditer(text)]
        kept = (label for label in (*names, *hints) if not self._is_anothers(text, label[0], excepted))
        kept = (label for label in kept if not (touches(label[0], legends(text)) or _is_a_gloss(text, label)))
        return sorted(kept, key=lambda label: label[0][::-1])

    def _is_asked(self, text: str, position: int) -> bool:
        """ "Diagnosed at the age of 45" gives no age, but it gives the age at diagnosis."""
        lead = text[max(position - _FURTHEST, 0) : position + _FURTHEST]
        at = min(position, _FURTHEST)
        return bool(self._occasion.search(lead[:at].rpartition(". ")[2] + lead[at:].partition(". ")[0]))

    def _is_anothers(self, text: str, span: Span, excepted: Sequence[Span]) -> bool:
        """As the name is in "C-reactive protein", which is a measure of its own, and in "urine sodium"."""
        start, end = span
        if any(left <= start < right for left, right in excepted) or pattern(_NAMES_ANOTHER).match(text, end):
            return True
        if not self._is_of_a_sample and samples.is_named_before(text, start):
            return True
        if (kind := pattern(_ITS_KIND).match(text, end)) and not self._names.fullmatch(kind[1]):
            turned, sampled = f"{kind[1]} {text[start:end]}", pattern("{samples}").fullmatch(kind[1])
            named = self._others.fullmatch(turned) or self._exceptions.fullmatch(turned)
            if named or (sampled and not self._is_of_a_sample):
                return True
        others = self._others.finditer(text, max(start - _LEAD, 0), end + _LEAD)
        return any(other.start() <= start and end <= other.end() and other.span() != span for other in others)

    def of(
        self, passages: Passages, quantity: Quantity, labels: Sequence[Label], fits: bool, counting: bool
    ) -> tuple[Tie, Span | None]:
        """`fits` says that its unit converts, and `counting` that the column has none."""
        text, (start, end) = passages.text, quantity.span
        at = bisect_left(labels, start + 1, key=lambda label: label[0][1])
        inside = at < len(labels) and labels[at][0][0] <= start and labels[at][0][1] >= end
        if inside and (not counting or self._names.fullmatch(text, *labels[at][0])):
            return Tie.NONE, None  # it is part of the name, as in "CA 19-9"
        if not (at or fits):
            return Tie.NONE, None
        first, last = passages.around(quantity.span)
        foreign = bool(self._foreign.search(text, start, end))
        before = labels[at - 1] if at and start - labels[at - 1][0][1] <= _FURTHEST else None
        in_turn = before and (not counting or "respectively" in text[end:last])
        if before and in_turn and (paired := self._paired(text, quantity, before[0], first, last)) is not None:
            return (Tie.LABELLED if before[1] == "name" else Tie.SAID, before[0]) if paired else (Tie.NONE, None)
        if before and (self._is_value_first(text, quantity, before[0]) or self._is_counted(text, before[0], start)):
            before = None
        suits = fits and not foreign and not (self._is_a_score and quantity.unit)
        if before and (tie := self._following(passages, quantity, before, first, suits)) >= Tie.SAID:
            return tie, before[0]
        after = self._after.match(text, _skipped(text, end), last) if fits else None
        after = None if after and self._others.match(text, after.start()) else after  # "95% oxygen saturation"
        if after and (not self._of or self._of in passages.concepts((first, last))):
            return Tie.LABELLED, after.span()
        if fits and self._letters.match(text, end):
            return Tie.LABELLED, (end, end + 1)
        if fits and self._units.search(text, start, end) and not self.is_claimed(text, first, start):
            hinted = self._foreign_hints.search(text, max(first, start - _LEAD), start)  # "tachypneic at 32 bpm"
            return Tie.NEAR if hinted and not self._hints.search(text, hinted.start(), start) else Tie.SAID, None
        lead = fits and at < len(labels) and self._leading(text, quantity, labels[at], last, counting)
        parted = counting or any(mark in text[max(first, start - 6) : start] for mark in ",;")
        if lead and (parted or not self.is_claimed(text, first, start)):
            return lead, labels[at][0]
        return (tie, before[0]) if before and not foreign else (Tie.NONE, None)

    def is_under_another(self, passages: Passages, label: Span, is_sampled: bool) -> bool:
        """Whether it is said of another sample, chamber or thing than the column's."""
        text, first = passages.text, passages.around(label)[0]
        sampled = is_sampled and not self._is_of_a_sample and samples.heading(passages, label[0])
        weighs = self._is_of_the_body and pattern(r"weigh(?:s|ed|ing)\b|(?<=\w[ (]+)weight\b").match(text, label[0])
        subject = [token for _, token in passages.tokens(first, label[0])][-1:] if weighs else []
        weighed = any(
            t.role == "site" or "lesion" in t.concepts or pattern("{specimen}").match(t.text) for t in subject
        )
        weighed = weighed or bool(weighs and pattern(_TAKEN_OUT).match(text, label[0]))
        return bool(sampled or weighed or self._not_under.search(text[first : label[0]]))

    def is_narrowed(self, passages: Passages, label: Span) -> bool:
        """Whether a word beside it may make it another thing's: "ankle systolic pressure", "a 2-day-old infarct"."""
        text, (first, last) = passages.text, passages.around(label)
        if text[slice(*label)].casefold() == "old":
            things = [at for at, t in passages.tokens(first, last) if t.role == "thing" and t.is_noun]
            described = pattern(_IS_SO_OLD).match(text, label[0], last)
            return bool(described) and touches(described.span("noun"), things)
        word = (
            pattern(r"(?<=\b(?!arm|brachial)(\p{L}+)(?: end)?[ -])").match(text, label[0])
            if self._is_systemic
            else None
        )
        return any(t.role == "site" for _, t in passages.tokens(*word.span(1))) if word else False

    def is_excepted(self, text: str, span: Span) -> bool:
        return bool(self._exceptions.search(text, *span))

    def is_claimed(self, text: str, first: int, start: int, own: Sequence[Span] = ()) -> bool:
        """Whether the number that begins here follows the name of another measure, which is no part of its `own`."""
        others = self._others.finditer(text, max(first, start - _LEAD), start)
        named = (other for other in others if not regex.search(r"\d", text[other.end() : start]))
        return any(
            not (touches((o.start(), o.start() + 1), own) and touches((o.end() - 1, o.end()), own)) for o in named
        )

    def _paired(self, text: str, quantity: Quantity, label: Span, first: int, last: int) -> bool | None:
        """In "sodium and potassium were 140 and 4.1", whether it has the name's place. None without such lists."""
        found = quantities_in(text, first, last) if label[0] >= first else []
        numbers = [other for other in found if other.span[0] >= label[1]]
        numbers = [n for n in numbers if not (n.form == "range" and text[n.span[1] :].startswith(")"))]
        run = numbers[:1]
        while len(run) < len(numbers) and regex.fullmatch(
            _ASIDE_AND, text[run[-1].span[1] : numbers[len(run)].span[0]]
        ):
            run.append(numbers[len(run)])
        if len(run) < 2 or quantity not in run or not pattern(r"\band\b|respectively").search(text, label[1], last):
            return None
        opening = max((other.span[1] for other in found if other.span[1] <= label[0]), default=first)
        sides = (
            text[opening : label[0] + 1],
            text[label[1] : run[0].span[0]].replace(", respectively", "").rstrip(" ,:"),
        )
        earlier, later = (len(regex.findall(_AND, side)) for side in sides)
        if not later and not regex.search(rf"\p{{L}}\)?(?:{_AND})$", text[opening : label[0]]):
            return None
        place = len(run) - 1 - later
        return run.index(quantity) == place if 0 <= place <= earlier else None

    def _is_value_first(self, text: str, quantity: Quantity, label: Span) -> bool:
        """In "133 mmol/L sodium, 3.2 mmol/L potassium", each name follows its number."""
        following = pattern(r"\s+(?:\p{L}+ed\s+)?").match(text, quantity.span[1])
        if not following or not pattern(r"[,;\n]|\b(?:with|and)\b").search(text, label[1], quantity.span[0]):
            return False
        led = pattern(r"(?<=\d\s?[%°]\s+(?:\p{L}+\s+)?)").match(text, label[0])
        led = led or any(other.unit == quantity.unit for other in quantities_in(text, *label) if other.unit)
        led = led and text[following.end() :][:1].isalpha()
        return bool(led or self._others.match(text, following.end()))

    def _is_counted(self, text: str, label: Span, start: int) -> bool:
        """In "26 glomeruli; 8 were sclerosed", the noun has had its number."""
        return (
            self._is_a_count
            and bool(pattern(r"(?<=\d\s+(?:\p{L}+\s+)?)").match(text, label[0]))
            and bool(regex.search("[,;]", text[label[1] : start]))
        )

    def _following(self, passages: Passages, quantity: Quantity, label: Label, first: int, fits: bool) -> Tie:
        text, start, ((left, right), role) = passages.text, quantity.span[0], label
        gap = text[right:start]
        if quantity.form == "ratio":  # the other name of "QT/QTc 400/440"
            gap = regex.sub(r"^\s?/\s?\p{L}+(?:\s\p{L}+(?=[,:]?\s*$))?", "", gap)
        if pattern(_BREATHED).match(text, start):
            return Tie.NONE
        gap = pattern(f"{_BREATHED_ASIDE}|{_ITS_PAST}").sub(" ", gap)
        if pattern(r"(?<=\p{L})\d[\s:]").match(text, right, start):  # IgG4 is not IgG
            return Tie.NONE
        # A table may have a name and its number on lines of their own.
        if left < first and gap.strip(" \t\r\n:|"):
            if not (fits if quantity.unit else quantity.form == "ratio"):
                return Tie.NONE
            bare = passages.index(left) + 1 == passages.index(start) and pattern(_NO_NOUN).match(text, quantity.span[1])
            again = pattern(f"{_REPEATED}|{_AS_IT_IS_NOW}" if bare else _REPEATED).fullmatch(text, first, start)
            return Tie.INFERRED if again and not self._others.search(gap) else Tie.NONE
        if quantity.spelt and not (fits and (quantity.unit or pattern(_ENDS).match(text, quantity.span[1]))):
            return Tie.NONE
        brief = right - left == 1  # "T" and "P" are many things
        if role == "hint" and quantity.form != "ratio" and not (fits and quantity.unit):
            reached = not (fits or quantity.unit) and pattern(_UP_TO).match(text, right)
            return Tie.INFERRED if reached and start < reached.end() else Tie.NONE
        if not fits and quantity.unit and _is_aside(quantity, gap):
            return Tie.NONE
        if (
            brief
            and not (fits and quantity.unit and gap.strip() and pattern(r"(?: {link})+ ").fullmatch(gap))
            and (not regex.fullmatch(_AFTER_A_LETTER % ("," * (fits and bool(quantity.unit))), gap) or quantity.bound)
        ):
            return Tie.NONE
        if self._others.search(regex.sub(r"\([^()]*\)|\bTO BE\b", "", gap)):
            return Tie.NONE
        numbered = pattern(_NUMBERING).match(text, start) and role == "name" and gap.strip()
        if not quantity.unit and (numbered or pattern(_EDITION).match(text, start)):
            return Tie.NONE
        later = (fits or not quantity.unit) and (
            pattern(UNTIL_NOW).fullmatch(gap) or _is_read_again(text, right, quantity)
        )
        if later or pattern(_LINKED).fullmatch(pattern(_TAKEN_AT).sub("", gap)):
            if self._is_a_score and pattern(r"\b(?:grade|stage)\b").search(gap):  # "Nottingham grade 2" is no score
                return Tie.INFERRED
            return Tie.LABELLED if role == "name" else Tie.SAID
        between = quantities_in(text, right, start) if fits else ()
        gap = pattern(r"^[\s:]*(?:\w+ly\s+)?(?:positive|present),").sub("", gap)  # "ER: positive, 90%"
        plain = not regex.search(r"[;,]|\band\b|\.\s", gap) and all(other.unit != quantity.unit for other in between)
        telling = quantity.unit or (quantity.form == "ratio" and not between)
        if not (fits and telling):
            close = plain and role == "name" and not quantity.unit and len(gap) <= _LEAD
            return Tie.NONE if not close else Tie.INFERRED if quantity.form == "ratio" else Tie.NEAR
        return Tie.INFERRED if plain and len(gap) <= _FURTHEST_LOOSE else Tie.NEAR

    def _leading(self, text: str, quantity: Quantity, label: Label, last: int, counting: bool) -> Tie:
        """ "133 mmol/L sodium", "2 of 14 axillary nodes". The name must have no number of its own after it."""
        (left, right), role = label
        if right > last:
            return Tie.NONE
        gap = (
            r"[\s)]*(?:\(\d+\)\s*)?(?:\d\S*[ -][cm]m\s+)?(?:episodes?\s+of\s+)?"
            r"(?:(?!{preposition}|{stop})\p{L}[\p{L}/-]*\s+){0,2}"
            if counting
            else r"\s+(?:of\s+|for\s+|\p{L}+ed\s+)?(?:(?:oral|IV|intravenous)\s+)?"
        )
        own = not counting and pattern(r"(?!\s*[,;]|\s+and\b)" + _LINKED + r"[<>]?\d").match(text, right, last)
        near = left <= quantity.span[1] or pattern(gap).fullmatch(text, quantity.span[1], left)
        if own or (role != "name" and (counting or text[quantity.span[1] : left] != " ")):
            return Tie.NONE
        telling = (
            quantity.unit == "percent" or quantity.form == "ratio" or text.startswith(" on the ", quantity.span[1])
        )
        loose = telling and pattern(_LOOSELY_BEFORE).fullmatch(text, quantity.span[1], left)
        return (
            Tie.SAID
            if near and not (self._is_a_score and quantity.form == "range")
            else Tie.INFERRED
            if loose
            else Tie.NONE
        )


def _is_a_gloss(text: str, label: Label) -> bool:
    return bool(pattern(_GLOSS).match(text, label[0][0]))


def _hints(texts: Sequence[str]) -> regex.Pattern:
    parted = [text.split(" ... ") for text in texts if " ... " in text]
    placed = (pattern(rf"\b{verb}(?:\s+(?:to|at|in)(?:\s+\p{{L}}+){{1,5}}?)?\s+{link}\b") for verb, link in parted)
    return either(phrases(tuple(text for text in texts if " ... " not in text)), *placed)


def _sharing_their_noun(texts: Sequence[str]) -> regex.Pattern:
    """The first word of a name in "total and direct bilirubin", and the whole in "bilirubin (direct)"."""
    pairs = (map(regex.escape, words) for words in map(str.split, texts) if len(words) == 2 and words[0].isalpha())
    forms = (rf"\b{first}(?=(?:/|\s+and\s+)\p{{L}}+\s+{noun})|\b{noun}\s?\({first}\)" for first, noun in pairs)
    return pattern("|".join(forms) or "(?!)")


def _is_read_again(text: str, start: int, quantity: Quantity) -> bool:
    """Whether only earlier readings and words of time stand between here and the number, which has no noun after it."""
    dates = [date.span() for date in pattern(_DATED).finditer(text, start, quantity.span[0])]
    earlier = [other for other in quantities_in(text, start, quantity.span[0]) if not touches(other.span, dates)]
    edges = [start, *(edge for other in earlier for edge in other.span), quantity.span[0]]
    gaps = [pattern(_DATED).sub("", text[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    alike = any(other.unit in (None, quantity.unit) or not quantity.unit for other in earlier[:1])
    alike = alike and (bool(earlier[0].unit) or all(other.unit != "percent" for other in earlier))
    converted = gaps[-1].strip() in ("(", "")  # "37 °C (98.6 °F)"
    free = pattern(_NO_NOUN).match(text, quantity.span[1])
    ranged = quantity.form == "range" or (quantity.bound and "(" in gaps[-1])
    return bool(alike and free and not (converted or ranged) and pattern(_ONLY_LATER).fullmatch("#".join(gaps)))


def _is_aside(quantity: Quantity, gap: str) -> bool:
    """ "Creatinine 2 days later" gives a time, and "potassium 40 mEq" may give a dose, which is worth a doubt."""
    return quantity.is_a_time or "," in gap


def _skipped(text: str, position: int) -> int:
    """Past the same quantity in brackets."""
    match = regex.compile(r"(?:\s*\([^()]{1,25}\))?[\s\p{Pd}'’/]*").match(text, position)
    return match.end() if match else position

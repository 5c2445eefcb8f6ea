"""A column that is a number: what is common to a thing's size and to a measure."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS, Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span
from rationale_hf.values import facts, timing
from rationale_hf.values.candidates import Candidate, Column, Tie, past_threshold
from rationale_hf.values.numbers.parts import Named, Parts
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.numbers.tables import is_tabled
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, halved, quantities, quantities_in
from rationale_hf.values.units import convert
from rationale_hf.values.wording import clause_of, pattern, phrases

_NEAR = 45  # characters in which a cue speaks of a number
_FEWEST_INITIALS = 3  # as "AVA" has, for the aortic valve area
_OUTRIGHT = r"(?:NAMES)[\s:=]*(?:(?:of|is|was|by(?:\s+\w+)?|{measures})\s+)?$"
_MOVED = r"{moved}\s+(?:(?:about|almost|nearly|another|some|over|\w+ly)\s+)?$"
_MAY_HAVE_MOVED = r"(?<=\b(?:in|de)creased\s+)"
_MAY_BE_A_MINUS = r"(?<={signed} [-–] )\d"
_BY_SO_MUCH = (
    r"\s+(?:(?:above|below|over)\s+(?:\w+\s+)?(?:baseline|normal|usual|previous|target)"
    r"|(?:higher|lower|more|less)\s+than\s+(?!the\s+(?:normal|reference|upper|lower)|[\d.])|(?:heavi|light)er\b"
    r"|(?:drop|rise|fall|gain|(?:in|de)crease)\s+(?:in|since|over)\b)"
)
_OF_A_FRACTION = r"(?<=\bfractions\s+of\s+)[\d.]+\s?c?Gy|[\d.]+\s?c?Gy\s*(?:/|per)\s*(?:fraction|fx)"
_SEVERAL = r"(?<![\w.#/-])(?:[2-9]|\d\d+|two|three|four|five|six|ten|half)\s+(?!m?c?g\b)(?:(?!and\b)\p{L}+\s+){0,2}"
_TABLETS = r"(?:tab(?:let)?|cap(?:sule)?|pill|puff)s?\b"
_OF_EACH_TABLET = (
    rf"(?<={_SEVERAL}{_TABLETS}[^,;\d]{{0,30}})|(?<={_SEVERAL})\S+\s+(?:\w+\s+)?{_TABLETS}"
    rf"|[^;]{{0,35}}?{_SEVERAL}{_TABLETS}"
)
_A_MEAN = r"±|\+ ?/ ?-"  # of several readings or patients
_WITH_A_PLUS = r"(?<=\s\+)"
_AT_AN_AGE = r"(?<=\b(?:when\s+s?he\s+was|at|since|until)\s+)\S+[\s-]years?[\s-](?:old(?![\s-]+(?:wo)?man)|of age)"
_NOT_DAILY = r"\s+(?:[\w/]+\s+){0,2}?(?:twice|thrice|\w+\s+times|[btq]\.?i\.?d|bd|tds|weekly|monthly|q\s?\d|every\s+\d)"
_ADVISED = (
    r"\s*(?:\w+\s+)?(?:is|are)\s+(?:recommended|advised|planned)"
    r"|\s+(?:(?:is|was|as)\s+(?:\w+\s+)?)?(?<!\b(?:at|on|to|above|below|within|under|over)\s+)(?:goal|target)\s*(?:$|[.,;)])"
)
_GOALS = r"\W*(?:(?:keep|maintain|aim for)\s|(?:goal|target)s\s*:)(?:(?!{now}|\b(?:was|were|is|ha[sd]|been)\b)[^;])*$"
_OWN_CLAUSE = r";|,\s(?!(?:\w+ )?SUV\w*\W*(?:\d|$))|(?<=\d[^()]{0,12})\("
_OWN_CLAUSE += r"|\b(?:and|but|than|above|below|versus|vs|compared|similar|exceed\w+|\w+s? that of)\b"
_AFTER_RESULT = r"(?<=\d[\s/]?[\p{L}/%]{0,8}\s*[(\[]\s*)"  # "94 mg/dL (70-99 mg/dL)"
_BEFORE_RESULT = r"[)\]](?:/\([\d-]+\))? +\d"  # the day's range, as in "Pulse: [72-110] 84"
_REFERENCE = (
    r"{reference}(?:[^\d;)\]]|(?<=\p{L})\d){0,25}$"
    r"|(?<!(?:margins?|clear)\s+){difference}(?<!(?<!{changes}[^;]*)\bby)\W*(?:(?:of|was|about|approximately)\s+)*$"
)


@dataclass(frozen=True)
class Link:
    """How a quantity is tied to the column, and by which words."""

    tie: Tie = Tie.NONE
    owner: Span | None = None
    unsure: bool = False
    beside: tuple[Span, ...] = ()  # further words that it rests on, such as a table's title


class Numbers(Column):
    def __init__(
        self, name: str, scale: Scale, lexicon: Lexicon, aside: Sequence[str] = (), outright: Sequence[str] = ()
    ) -> None:
        """`aside` has patterns for words of the name that are not its thing, and `outright` names that say it all."""
        super().__init__(name, scale.entry)
        self.scale, named, self._occasion = scale, scale.measured, timing.Occasion(name)
        self._is_a_change = bool(pattern("{difference}|{changes}").search(name))
        self._takes_the_past = self._is_a_change or self.entry.get("when") == "ever" or scale.measure.ever
        self._wants_a_lesions = not pattern(r"{yardstick}|liver|hepatic|aort|mediastin|background|ref").search(name)
        self._parts = Parts(named, lexicon)
        plain = " ".join(pattern("|".join([*aside, "{second}(?! \\w)", "{idle}", "{dose}"])).sub(" ", named).split())
        narrower = (term for term in self.entry["terms"] if plain.casefold() in term.casefold())  # "right kidney"
        whole = scale.measure.names or pattern(r"[/:].*\bratio\b").search(named)  # neither half is the ratio
        self.subject = None if whole else next(narrower, plain or name)
        initials = ["".join(word[0] for word in named.split()).upper()] * (len(named.split()) >= _FEWEST_INITIALS)
        self._outright = pattern(_OUTRIGHT.replace("NAMES", phrases((*initials, *outright)).pattern))

    def rank(self, candidate: Candidate) -> float:
        return float(candidate.value or 0)

    def answer(self, candidate: Candidate) -> str:
        if not candidate.holds:
            return super().answer(candidate)
        if candidate.value is None:
            return "uncertain"
        if "above" not in self.entry and "below" not in self.entry:
            return candidate.status
        low, high = candidate.ends or (self.rank(candidate), self.rank(candidate))
        said = past_threshold(self.entry, low, high, candidate.bound)
        return candidate.status if said == "present" else said

    @abstractmethod
    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, mention: Mention) -> str:
        """Whether the number holds, given what the rules say of its owner's mention."""

    def _candidate(
        self, passages: Passages, quantity: Quantity, link: Link, things: Sequence[Mention], named: bool
    ) -> Candidate | None:
        """`named` says that the report names the column's thing somewhere."""
        quantity = self.scale.signed(quantity)
        span, fits = quantity.span, self.scale.converted(quantity) is not None
        if not (fits or link.tie):
            return None
        if fits and (short := self._outright.search(passages.text, max(span[0] - _NEAR, 0), span[0])):
            link = Link(Tie.LABELLED, short.span())
        own = timing.occasion(passages, span)
        if link.owner and self._occasion.is_asked and (title := timing.title(passages, span, own)):
            link = replace(link, beside=(*link.beside, title))
        occasion = " ".join([own, *map(passages.report.words, link.beside)])
        on_time = self._occasion.is_at_its_moment(passages, span)
        asked, tie = bool(on_time) or self._occasion.is_in(occasion), link.tie
        if tie is Tie.NEAR and asked and not on_time:  # "creatinine 2.4 (baseline 1.2)", for the baseline creatinine
            tie = Tie.INFERRED
        if not tie and fits and named and self._is_the_only(passages, quantity):
            tie = Tie.NEAR
        if not (tie or (fits and self.scale.unit)) or self._is_no_result(passages, quantity):
            return None
        if on_time is False or (
            tie > Tie.NEAR and self._is_anothers(passages, quantity, link.owner, "" if asked else occasion)
        ):
            tie = min(tie, Tie.NEAR)
        numbers, doubts = self.scale.read(passages.text, quantity)
        if Doubt.IMPLAUSIBLE in doubts and tie <= Tie.INFERRED:
            return None
        if Doubt.IMPLAUSIBLE in doubts and not self.scale.unit:  # "Gleason pattern 4" is no score
            tie = Tie.NEAR
        unsure = (
            link.unsure
            or (self._occasion.must_be_said and not asked)
            or pattern(_MAY_BE_A_MINUS).match(passages.report.text, span[0])
            or (self.scale.is_an_amount and pattern(_OF_EACH_TABLET).match(passages.text, span[0]))
            or pattern(_A_MEAN).search(passages.text, *span)
            or pattern(_MAY_HAVE_MOVED).match(passages.text, span[0])
            or ("age" in self.scale.measure.names and not asked and pattern(_AT_AN_AGE).match(passages.text, span[0]))
        )
        doubts += [Doubt.TIED] * (tie <= Tie.INFERRED or bool(unsure) or (quantity.dashed and quantity.numbers[0] < 0))
        # What has no tie is a model's to judge.
        status = self._said_of(passages, quantity, link.owner, things) if tie else "present"
        candidate = Candidate(
            span,
            self.scale.number(quantity, numbers) if numbers else None,
            tie,
            "past" if status in ANSWERS[:2] and self._is_earlier(passages, span, asked) else status,
            support=(link.owner, *link.beside) if link.owner else (),
            bound=quantity.bound,
            ends=(min(numbers), max(numbers)) if numbers and quantity.form == "range" else None,
            current=timing.is_current(passages, span),
            concluding=self.default_pick == "smallest" and passages.in_last_word(span[0]),
            named=asked,
            doubts=dict.fromkeys(doubts, passages.report.words(span)),
        )
        timeless = asked or self.is_picked or self._takes_the_past or "age" in self.scale.measure.names
        by_day = self.default_pick == "largest"  # or an earlier study's size would be picked
        year = None if timeless or not tie else timing.dated(passages, span, by_day)
        return facts.as_stated(passages, candidate.dated(year))

    def _taken(
        self, passages: Passages, quantity: Quantity, link: Link, things: Sequence[Mention] = ()
    ) -> list[Candidate]:
        """Its candidate, if it has one, where the link itself names the thing."""
        return list(filter(None, [self._candidate(passages, quantity, link, things, True)]))

    def _is_anothers(self, passages: Passages, quantity: Quantity, owner: Span | None, occasion: str) -> bool:
        """Whether it is another organ's or another occasion's, or says only by how much something has changed."""
        span, known = quantity.span, self.scale.measure.names
        outright = owner and phrases(tuple(name for name in known if " " in name)).fullmatch(passages.text, *owner)
        return bool(
            (not outright and passages.is_elsewhere(span, owner, self.name))
            or self._occasion.is_another(occasion)
            or (self._wants_a_lesions and _is_a_yardsticks(passages, span))
            or (not self._is_a_change and self._is_a_difference(passages.text, quantity))
            or (self._is_a_change and passages.text.endswith(" to ", 0, span[0]) and "up to" not in occasion)
            or ("fraction" not in self.name.casefold() and pattern(_OF_A_FRACTION).match(passages.text, span[0]))
            or ("daily" in self.name.casefold() and pattern(_NOT_DAILY).match(passages.text, span[1]))
        )

    def _is_a_difference(self, text: str, quantity: Quantity) -> bool:
        start, end = quantity.span
        signed = quantity.unit and not self.scale.may_be_negative and pattern(_WITH_A_PLUS).match(text, start)
        moved = pattern(_MOVED).search(text, max(start - _NEAR, 0), start)
        return bool(signed or moved or pattern(_BY_SO_MUCH).match(text, end))

    def _said_of(self, passages: Passages, quantity: Quantity, owner: Span | None, things: Sequence[Mention]) -> str:
        heading = passages.statement((owner or quantity.span)[0]).ruling
        if heading and heading.caveat == "blank":  # as "Tumour size:" is, above "Greatest dimension: 2 cm"
            return "present"
        mention = next((thing for thing in things if thing.span == owner), None)
        return self._status(passages, quantity, owner, mention or passages.mention(self.key, owner or quantity.span))

    def _is_earlier(self, passages: Passages, span: Span, on_the_occasion: bool) -> bool:
        """Whether it is given for an earlier time than the column asks about."""
        if on_the_occasion or self._takes_the_past:
            return False
        earlier = timing.earlier(passages, span)
        return bool(earlier and not self._occasion.is_in(earlier))

    def _by_parts(self, passages: Passages, aliases: Sequence[Parts] = ()) -> list[Candidate]:
        """Where the report words the name differently: the numbers that have the most of its words beside them."""
        fitting = (quantity for quantity in quantities(passages.text) if self._fits(passages, quantity))
        found = [pair for quantity in fitting for pair in self._named_by(passages, quantity, aliases)]
        best = max((rank for rank, _ in found), default=None)
        chosen = [candidate for rank, candidate in found if rank == best]
        chosen += () if best and best[0] > Tie.NEAR else self._alone_with_the_name(passages)
        return list({candidate.span: candidate for candidate in chosen}.values())

    def _alone_with_the_name(self, passages: Passages) -> Iterator[Candidate]:
        """The only number of its kind in a sentence that has the whole name, however the two are tied."""
        for passage in passages.spans if self.scale.unit else ():
            fitting = [q for q in quantities_in(passages.text, *passage) if self._may_stand_alone(passages, q)]
            if len(fitting) == 1 and (words := self._parts.beside(passages, fitting[0])):
                named = Named(Tie.INFERRED, words, len(words), passage)
                link = Link(Tie.INFERRED, words[0], beside=words[1:])
                if self._is_free(passages, fitting[0], named) and self._is_as_asked(passages, fitting[0], words):
                    yield from self._taken(passages, fitting[0], link)

    def _is_as_asked(self, passages: Passages, quantity: Quantity, words: Sequence[Span]) -> bool:
        """Whether nothing makes these words of the name another thing."""
        return True

    def _may_stand_alone(self, passages: Passages, quantity: Quantity) -> bool:
        aged = quantity.is_a_time and pattern(r"[\s-]*(?:old|of age)").match(passages.text, quantity.span[1])
        return self._fits(passages, quantity) and not (aged or self._is_no_result(passages, quantity))

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """A number that fits, and that no other measure claims, in a sentence with a rare word of the name."""
        for quantity in quantities(passages.text):
            if self._fits(passages, quantity) and not self._is_no_result(passages, quantity):
                found = self._parts.within(passages, passages.around(quantity.span))
                words = tuple(at for part, at in found.items() if part.rare or not self._parts.lacking(found))
                if words and self._is_free(
                    passages, quantity, Named(Tie.NEAR, words, 0, passages.around(quantity.span))
                ):
                    yield from self._taken(passages, quantity, Link(Tie.NEAR, words[0]))

    def _named_by(
        self, passages: Passages, quantity: Quantity, aliases: Sequence[Parts]
    ) -> Iterator[tuple[tuple[Tie, bool, int], Candidate]]:
        """Each with its rank. A few of the name's own words are worth a doubt. A unit that fits counts as one."""
        for parts in (self._parts, *aliases):
            named = parts.of(passages, quantity)
            if not named or not self._is_free(passages, quantity, named):
                continue
            if named.tie > Tie.NEAR or (parts is self._parts and named.count + bool(self.scale.unit) > 1):
                own = halved(passages.text, named.words[0], quantity) or quantity
                link = Link(named.tie, named.words[0], beside=named.words[1:])
                if candidate := self._candidate(passages, own, link, (), True):
                    yield (candidate.tie, candidate.holds, named.count), candidate

    def _fits(self, passages: Passages, quantity: Quantity) -> bool:
        plain = bool(quantity.unit) == bool(self.scale.unit) and (quantity.unit or not quantity.spelt)
        return (
            bool(plain) and not is_tabled(passages.text, quantity.span) and self.scale.converted(quantity) is not None
        )

    def _is_free(self, passages: Passages, quantity: Quantity, named: Named) -> bool:
        """Whether no other measure has a claim to it."""
        return True

    def _is_no_result(self, passages: Passages, quantity: Quantity) -> bool:
        """A reference range, a difference or an advice is none, unless it is asked for, as "blood loss" is."""
        span, (first, last) = quantity.span, passages.around(quantity.span)
        if is_tabled(passages.text, span):
            return False
        if quantity.form == "range" and (
            pattern(_AFTER_RESULT).match(passages.text, span[0])
            or pattern(_BEFORE_RESULT).match(passages.text, span[1])
        ):
            return True
        if facts.is_a_rule(passages, span, bool(quantity.bound)):
            return True
        if (quantity.bound or quantity.form == "range") and pattern(_GOALS).match(passages.text, first, span[0]):
            return not pattern("goal|target").search(self.name)
        reference = pattern(_REFERENCE).search(passages.text, max(first, span[0] - _NEAR), span[0])
        asked = reference and regex.split(r"\W+", reference[0].casefold())[0] in self.name.casefold().split()
        if reference and not (asked or (self._is_a_change and pattern("{difference}").match(reference[0]))):
            return True
        planned = pattern("{plan}").search(self.name)
        return not planned and bool(pattern(_ADVISED).match(passages.text, span[1], last))

    def _is_the_only(self, passages: Passages, quantity: Quantity) -> bool:
        """Whether nothing else in the report has a unit of this rare kind."""
        unit = self.scale.unit
        common = not unit or any(convert(1, unit, other) for other in ("meter", "percent", "day"))
        return not common and all(q is quantity or self.scale.converted(q) is None for q in quantities(passages.text))


def _is_a_yardsticks(passages: Passages, span: Span) -> bool:
    """Whether its clause names what lesions are compared with, and no lesion."""
    clause = clause_of(_OWN_CLAUSE, passages.text, span, *passages.around(span))
    return bool(pattern("{yardstick}").search(passages.text, *clause)) and not (
        "lesion" in passages.concepts(clause)
        or pattern(r"\bfoc(?:us|i|al)\b|\bnodes?\b").search(passages.text, *clause)
    )

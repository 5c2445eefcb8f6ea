"""A column that is a measure's reading, such as a laboratory result, a score, a count or a dose."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values import facts, timing
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.numbers.column import Link, Numbers
from rationale_hf.values.numbers.labels import Label, Labels
from rationale_hf.values.numbers.parts import Named, Parts
from rationale_hf.values.numbers.runs import among_vital_signs, in_its_place
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.numbers.tables import is_tabled, rows
from rationale_hf.values.numbers.titles import Titles, is_current
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, glued, halved, quantities, roman, with_next_unit
from rationale_hf.values.units import is_extent
from rationale_hf.values.variants import Variants
from rationale_hf.values.wording import measures, pattern, phrases, pick_in

_ROMAN = (
    r"(?:[\s:=()\p{Pd}]|{scale}|group|is|was|of)*+"
    r"(?P<numeral>(?-i:IV|V|I{1,3}|G[1-5]))[a-c]?\b(?![.'’]\w|\s+(?:have|am|will|would))"
)
_HAS = r"(?<!\b(?:we|brought|brings?)\s+)\b"
_HAS += r"(?:ha(?:s|ve|d)|his|her|their|(?:lives|living) with|car(?:es|ing) for|(?:mother|father) of)\s+(?:\w+\s+){0,2}"
_OF_A_CHILD = (
    rf"(?<={_HAS}{{offspring}}(?:[\s,(:\d]|\b(?:who|is|are|now|age[ds]?|of|and|years?|old)\b)+)"
    rf"|(?<={_HAS})\S+(?:[\s-]+(?:year|month|week|day)s?)?[\s-]+old\s+(?:\w+\s+)?{{offspring}}"
    rf"|(?<={_HAS})1?\d ?y[/.]?o\b"
)
_OF_A_WOMAN = r"(?:(?!{newborn}|{offspring}|\bborn\b)[^.]){0,80}\b(?:woman|lady|\w*gravida|(?-i:G\d))"
_OF_A_BABY = (
    r"\b(?:the|her|an?)\s+(?:\w+\s+)?(?P<words>baby|infant|newborn|neonate)\b(?:(?!\b(?:her|she|\w*mother))[^;])*$"
)
_HIGHEST_EVER = r"\b(?:history|years)\b[^;]*\b(?P<words>highest|maximum)\s+(?:\w+\s+)?$"
_OF_A_PATIENT = r"\b(?:s?he|his|her|patient|was|were|had)\b"
_DEFINING = r"(?P<words>obes\w+|overweight|\w+(?:tension|emia|penia))\s*\($"  # "obesity (BMI > 30)"
_BENEATH_ITS_LIMIT = r"(?<=(?:\(|,|\bat)\s*)<"  # "undetectable (<0.01)"
_HOW_LONG = r"['’]?s?[\s-]+(?:history|hx|duration|course)\b"
_AT_ANOTHER_AGE = r"\b(?:ago|earlier|previously|since|history|(?:at|from)\s+(?:the\s+)?age)\b"
_BEFORE_A_FIELD = r":| (?-i:(?:\p{Lu}\d){3})"  # or a code such as "E3V3M5", whose parts are never added up
_CODE = r"(?:\p{L}\d++|\p{L}{2}\d(?!\d))(?![.,]\d)"
_NEAR = 80  # characters


class Readings(Numbers):
    def __init__(self, name: str, scale: Scale, lexicon: Lexicon) -> None:
        super().__init__(name, scale, lexicon)
        terms = [*self.entry["terms"], *scale.aliases]
        self._labels = Labels([scale.measured, *terms], self.entry["except"], scale.measure, self._occasion.words)
        self._variants = Variants(" ".join([name, *self.entry["terms"]]))
        self._aliases = [Parts(name, lexicon) for name in (*scale.measure.names, *terms) if " " in name]
        self._is_sampled = (
            bool(pattern("/.*(?:liter|meter..3|kilogram)").search(scale.unit)) or "pH" in scale.measure.names
        )
        self._titles = Titles(name, scale, self._parts, self._occasion.words, self._is_a_change)
        # A name that is not known may be worded otherwise, but a drug or a laboratory test is named outright.
        unknown = not scale.measure.names and not pattern("gram|activity|/.*liter").search(scale.unit)
        self._has_a_telling_unit = unknown or scale.unit == "kilogram"
        # The peak creatinine is one of several readings, and a peak gradient is a measure of its own.
        self._is_an_extreme = pick_in(name) in ("largest", "smallest") and bool(scale.measure.bare)
        self._is_an_extreme &= not any(map(pick_in, scale.measure.names))
        self.is_picked |= self._is_an_extreme
        self.default_pick = pick_in(name) or scale.measure.pick or "first"
        self._is_of_another_person = bool(pattern("maternal|mother|{offspring}|{newborn}").search(name))
        self._beside = _beside(scale)
        self._is_count = not scale.unit and bool(pattern("{count}").search(scale.measured))

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        text = passages.text
        labels = self._labels.find(text, things)
        yield from self._in_tables(passages, labels)
        yield from (coded := list(self._in_codes(passages)))
        codes, runs = [span for candidate in coded for span in candidate.support], []
        for label in (span for span, role in labels if role == "name"):
            if placed := in_its_place(text, label):
                runs.append(placed.run)
                link = Link(Tie.LABELLED, label, beside=(placed.run,))
                yield from self._taken(passages, placed.quantity, link, things)
        for quantity in self._numbers(text, labels):
            if touches(passages.around(quantity.span), codes) or touches(quantity.span, runs):
                continue
            fits = self.scale.converted(quantity) is not None
            tie, owner = self._labels.of(passages, quantity, labels, fits, not self.scale.unit)
            if not (tie or self.keeps_untied):
                continue
            if quantity.form == "dimensions" or (quantity.form == "ratio" and text.startswith("/", quantity.span[1])):
                tie = min(tie, Tie.NEAR)  # a product that was not understood, or one of three
            if tie and self._labels.is_under_another(passages, owner or quantity.span, self._is_sampled):
                tie = min(tie, Tie.NEAR)
            if tie > Tie.NEAR and self.scale.measure.settable and _is_a_setting(passages, quantity, owner):
                tie = Tie.NEAR
            if "age" in self.scale.measure.names and pattern(_HOW_LONG).match(text, quantity.span[1]):
                continue
            if self.is_picked and tie is Tie.INFERRED and owner and owner[1] <= passages.around(quantity.span)[0]:
                tie = Tie.SAID  # "It rose to 210" is one more of the readings
            if tie > Tie.NEAR and self._is_only_points(text, quantity):
                tie = Tie.NEAR
            if tie > Tie.INFERRED and owner and self._labels.is_narrowed(passages, owner):
                tie = Tie.INFERRED
            if owner and owner[1] <= quantity.span[0]:
                tie = min(tie, self._variants.firmest(text, owner))
            if owner and (half := halved(text, owner, quantity)):
                quantity = half
            elif quantity.form == "ratio" and self.scale.measure.settable:  # a blood pressure among the vital signs
                tie = min(tie, Tie.NEAR)
            elif self._is_other_part(text, quantity, owner):
                continue
            shared = tie >= Tie.SAID and not fits and with_next_unit(text, quantity)
            unsure = bool(shared and self.scale.converted(shared))
            quantity = shared if shared and unsure else quantity
            # Of two numbers with one unit, only a pressure's are known by their order.
            unsure = unsure or (quantity.form == "ratio" and self._is_sampled and bool(quantity.unit))
            unnamed = self._has_a_telling_unit and quantity.unit == self.scale.unit and not labels
            unnamed = unnamed and not self._labels.is_claimed(text, 0, quantity.span[0])
            # The name may have taken a word from its heading.
            beside = tuple(unit for thing in things if thing.span == owner for unit in passages.support(thing)[:-1])
            link = Link(tie, owner, unsure, beside)
            if candidate := self._candidate(passages, quantity, link, things, bool(labels or unnamed)):
                candidate = self._despite_referral(passages, self._unless_too_late(passages, candidate, owner))
                yield self._unless_by_the_way(passages, candidate, owner)

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """ "No polyps" gives 0 for their number. A number beside words of the name may be its own."""
        # A routine measure, whose limits are known, has few wordings and many near namesakes.
        yield from () if self.scale.measure.bare and self.scale.unit else self._by_parts(passages, self._aliases)
        for quantity in quantities(passages.text) if self._beside else ():
            words = self._beside and self._beside.match(passages.text, quantity.span[0])
            if words and self.scale.read(passages.text, quantity)[0]:
                link = Link(Tie.INFERRED, words.span("words"))
                yield from self._taken(passages, quantity, link)
        for quantity, heading in among_vital_signs(passages, self.scale.measure.in_a_run):
            yield from self._taken(passages, quantity, Link(Tie.INFERRED, heading))
        for span in self._named(passages, things) if self._is_count else ():
            if passages.status(mention := passages.mention(self.key, span)) == "absent":
                yield Candidate(span, 0.0, Tie.SAID, support=passages.support(mention))

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """A column with no unit takes no number that has one, but may have been meant to."""
        yield from super().traces(passages)
        sized = not self.scale.unit and pattern("{size}").search(self.name)
        for quantity in quantities(passages.text) if sized else ():
            if is_extent(quantity.unit or "") and self._parts.are_all_in(passages, passages.around(quantity.span)):
                yield Candidate(quantity.span, None, Tie.INFERRED).doubted(
                    Doubt.OTHER_UNIT, passages.report.words(quantity.span)
                )

    def _numbers(self, text: str, labels: Sequence[Label]) -> list[Quantity]:
        """With those that are numbers only after the name, and without those in tables."""
        graded = [] if self.scale.unit else [pattern(_ROMAN).match(text, span[1]) for span, _ in labels]
        joined = ((span, glued(text, span[1])) for span, role in labels if role == "name" and self.scale.measure.bare)
        own = [roman(text, match.span("numeral")) for match in graded if match]
        # A whole number after one letter, or one digit after two, is a code, as "P53" and "CR2" are.
        own += [
            q for span, q in joined if q and not pattern(_CODE).match(text, span[0]) and self.scale.read(text, q)[0]
        ]
        own += self.scale.in_its_own_spelling(text)
        taken = [quantity.span for quantity in own]
        found = {*own, *(quantity for quantity in quantities(text) if not touches(quantity.span, taken))}
        return sorted((q for q in found if not is_tabled(text, q.span)), key=lambda quantity: quantity.span)

    def _in_codes(self, passages: Passages) -> Iterator[Candidate]:
        for match in (m for source in self.scale.measure.written for m in regex.finditer(source, passages.text)):
            quantity = Quantity(match.span(1), (float(match[1]),), (None,))
            yield from self._taken(passages, quantity, Link(Tie.LABELLED, match.span()))

    def _in_tables(self, passages: Passages, labels: Sequence[Label]) -> Iterator[Candidate]:
        names = [span for span, role in labels if role == "name"]
        for row in rows(passages.text):
            own = [span for span in names if touches(span, [row.name])]
            firmest = max((self._variants.firmest(passages.text, span) for span in own), default=Tie.INFERRED)
            for cell in self._titles.suiting(passages, row, bool(own)):
                another = self._labels.is_under_another(passages, row.name, self._is_sampled)
                link = Link(
                    Tie.NEAR if another else firmest, row.name, beside=tuple(filter(None, [cell.title, row.span]))
                )
                if candidate := self._candidate(passages, cell.quantity, link, (), True):
                    yield replace(candidate, current=is_current(passages, cell))

    def _is_earlier(self, passages: Passages, span: Span, on_the_occasion: bool) -> bool:
        """The reading that a measure has moved from may be its highest or lowest."""
        moved = self._is_an_extreme and pattern(r"(?<=\bfrom\s+)").match(passages.text, span[0])
        return not moved and super()._is_earlier(passages, span, on_the_occasion)

    def _is_free(self, passages: Passages, quantity: Quantity, named: Named) -> bool:
        text, clause = passages.text, named.clause
        return not (
            quantity.form == "dimensions"
            or self._is_only_points(text, quantity)
            or self._labels.is_claimed(text, clause[0], quantity.span[0], named.words)
            or self._labels.is_excepted(text, clause)
            or self._labels.is_under_another(passages, named.words[0], self._is_sampled)
        )

    def _is_as_asked(self, passages: Passages, quantity: Quantity, words: Sequence[Span]) -> bool:
        numbered = any(passages.text[end : end + 1].isdigit() for _, end in words)  # IgG4 is not IgG
        return not numbered and all(self._variants.firmest(passages.text, word) > Tie.NEAR for word in words)

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """Only a field, or a name with a number in sight that could be its own, can have been misread."""
        text, scale = passages.text, self.scale
        spans = [q.span for q in quantities(text) if (not q.unit and not scale.measure.bare) or scale.read(text, q)[0]]
        return [
            (start, end)
            for start, end in self._named(passages, things)
            if pattern(_BEFORE_A_FIELD).match(text, end)
            or (end - start > 1 and _has_in_sight(passages, (start, end), spans))
        ]

    def _named(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        text, labels = passages.text, self._labels.find(passages.text, things)
        return [span for span, role in labels if role == "name" or regex.match(r":\s*\d", text[span[1] :][:4])]

    def _despite_referral(self, passages: Passages, candidate: Candidate) -> Candidate:
        """A result that the referral quotes was measured too, although any other comes before it."""
        if candidate.status != "asked" or candidate.bound or candidate.tie <= Tie.NEAR:
            return candidate
        if facts.is_supposed(passages, candidate.span):
            return candidate
        if timing.earlier(passages, candidate.span):
            return replace(candidate, status="past")
        taken = replace(candidate, status="present", tie=Tie.INFERRED)
        return taken.doubted(Doubt.ASIDE, passages.report.words(candidate.span))

    def _unless_too_late(self, passages: Passages, candidate: Candidate, owner: Span | None) -> Candidate:
        """A "58-year-old whose disease was diagnosed years ago" was younger at its diagnosis."""
        is_now = candidate.named and owner and passages.text[slice(*owner)].casefold() == "old"
        dated = is_now and pattern(_AT_ANOTHER_AGE).search(passages.text, *passages.around(candidate.span))
        return replace(candidate, named=False).guessed(passages) if dated else candidate

    def _unless_by_the_way(self, passages: Passages, candidate: Candidate, owner: Span | None) -> Candidate:
        """It counts only where there is no other if it is a woman's baby's, a definition's or the highest ever."""
        if not owner or candidate.tie <= Tie.NEAR or candidate.named or self.is_picked:
            return candidate
        text, (first, last) = passages.text, passages.around(owner)
        babys = not self._is_of_another_person and pattern(_OF_A_BABY).search(text, first, owner[0])
        aside = babys if babys and pattern(_OF_A_WOMAN).match(text) else None
        aside = aside or pattern(_HIGHEST_EVER).search(text, first, owner[0])
        if candidate.bound and not pattern(_OF_A_PATIENT).search(text, first, last):
            aside = aside or pattern(_DEFINING).search(text, first, owner[0])
        return replace(candidate, second_best=True).doubted(Doubt.ASIDE, aside["words"]) if aside else candidate

    def _is_only_points(self, text: str, quantity: Quantity) -> bool:
        """As the mitoses are in "tubules 3, nuclei 2, mitoses 2"."""
        (start, end), sources = quantity.span, self.scale.measure.points_near
        if quantity.unit not in (None, "1") or quantity.numbers[0] not in (1, 2, 3):
            return False
        return any(pattern(source).search(text, max(start - _NEAR, 0), end + _NEAR // 2) for source in sources)

    def _is_other_part(self, text: str, quantity: Quantity, owner: Span | None) -> bool:
        """A blood pressure of one number is not the diastolic one."""
        measure = self.scale.measure
        if quantity.form in ("ratio", "sum") or not measure.part_of:
            return False
        start, end = min(quantity.span[0], (owner or quantity.span)[0]), max(quantity.span[1], (owner or (0, 0))[1])
        end += len(text[end : end + 15].partition(",")[0])
        return not phrases(tuple(measure.names)).search(text, max(start - 10, 0), end)

    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, mention: Mention) -> str:
        """A measure with a number was taken, whatever is denied or past beside it."""
        status, heading, background = passages.status(mention), mention.statement.ruling, self.scale.measure.background
        if (
            status == "absent"
            and quantity.bound
            and not pattern(_BENEATH_ITS_LIMIT).match(passages.text, quantity.span[0])
        ):
            return status
        if (heading and status == heading.label) or passages.in_referral(quantity.span[0]):
            return "present" if background and status == "asked" else status
        if status == "asked" and quantity.bound:  # "return if the temperature is above 38"
            return status
        if background and pattern(r"(?<=\bthis\s+)").match(passages.text, quantity.span[0]):  # "this 62-year-old"
            return "present"
        if background and owner and (whose := _whose(passages, quantity.span, owner)):
            return "present" if self._is_of_another_person else whose
        return status if status == "other person" else "present"


def _beside(scale: Scale) -> regex.Pattern | None:
    """A measure's own pattern, a number before the noun that is counted, or one after the name's initials in full."""
    if beside := scale.measure.beside or (scale.measure.part_of and measures()[scale.measure.part_of].beside):
        return pattern(beside)
    if pattern("{tallied}").fullmatch(noun := scale.entry["unit"]):
        return pattern(rf"\S+?[ -]?(?P<words>{noun.removesuffix('s')}s?)\b")
    if not scale.unit or scale.measure.names or not regex.fullmatch(r"\p{Lu}{3}", scale.measured):
        return None
    words = r"[\s-]+".join(rf"{letter}\p{{L}}{{2,}}" for letter in scale.measured)
    return pattern(rf"(?<=\b(?P<words>{words})(?:[\s:=]|{{link}})+)")


def _whose(passages: Passages, span: Span, owner: Span) -> str | None:
    """By the person beside it: "her 60-year-old mother" is another, and "a 34-year-old mother of two" is not."""
    cues, text = passages.finder.grammar.cues, passages.text
    start, end = min(span[0], owner[0]), max(span[1], owner[1])
    herself = pattern(r"(?<=\ban? |\baged )").match
    if cues.pattern(r"[\s,-]*{relative} of").match(text, end) and any(herself(text, at) for at in (start, span[0])):
        return "present"
    after = cues.pattern(r"[\s,-]*{relative}").match(text, end)
    before = cues.pattern(r"(?<={relative},? (?:who is )?)\w+").match(text, owner[0])
    return "other person" if after or before or pattern(_OF_A_CHILD).match(text, start) else None


def _is_a_setting(passages: Passages, quantity: Quantity, owner: Span | None) -> bool:
    """Beside a device, a rate is the patient's only if it has the measure's name."""
    cue = pattern(r"{setting}\W*$" if owner else r"{setting}\W*$|{device}")
    return bool(cue.search(passages.text, passages.around(quantity.span)[0], quantity.span[0]))


def _has_in_sight(passages: Passages, name: Span, numbers: Sequence[Span]) -> bool:
    """In its passage or, as a table has it, in the next if this one has no full stop."""
    first, last = passages.around(name)
    ended = passages.text[last - 1] == "."
    return touches((first, last if ended else passages.around((last + 2, last + 3))[1]), numbers)

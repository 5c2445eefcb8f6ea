"""A column that is a thing's size or weight, or its distance or depth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention
from rationale_hf.clinical.spelling import american
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.margins import is_named, named_margin
from rationale_hf.values.numbers.aspects import aspect_in
from rationale_hf.values.numbers.column import Link, Numbers
from rationale_hf.values.numbers.owners import Owners
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities
from rationale_hf.values.units import convert, is_extent
from rationale_hf.values.wording import aspects, entries_of, is_organ, pattern, phrases

_CALLED_A_SIZE = (
    r"(?:\G|[,;]|\bwith|\btumou?r|\bcorrect)\W*(?:\d\d?[.)]\s*)?(?:(?:{idle}|maximal|orthogonal)\s+)*(?:size|diameter|dimension)s?"
    r"(?:\s+(?:of|is)\s+|\s*[:=-]\s*(?:[^\d:]{0,20}largest[^\d:]{0,25})?|\s+)$"
)
_SEGMENT_AFTER = r"[\s.]*(?:long[\s.]+|in\s+length[\s.]+)?(?:segment|portion|length)\s+of\b"
_SEGMENT_BEFORE = r"\b(?:segment|portion|length)\s+of\s+(?:[\w-]+[\s,]+){1,4}(?:{measures}\s+)?$"
# "Distance to margins:", with a line for each of them
_ONE_MARGIN = r"[\s.,;*•-]*(?!margin){bearing}(?:[/ ]\p{L}+)?[\s:=.-]+"
_LISTED = r"(?<=(?P<heading>\bmargins?|clearance)[^:.\n\d]{0,20}[:\n]"
_LISTED += rf"(?:{_ONE_MARGIN}[<>]? ?[\d.]+ ?[cm]m)*(?P<own>{_ONE_MARGIN}))"
# "Clearance 5 mm peripherally and 1 mm deep", "The margins are free (proximal 4 cm, radial 2 mm)"
_LENGTH = r"(?P<length>[<>]?\d+(?:\.\d+)? ?[cm]m)"
_WAY = r"(?P<way>(?!margin){bearing}|(?:peripheral|lateral|medial|radial|proximal|distal|deep|\w+erior)ly)"
_EACH = rf"(?:{_WAY}[\s:]+{_LENGTH}|{_LENGTH}\s+(?:(?:from|at|to)\s+(?:the\s+)?)?{_WAY}(?:\s+margin)?)"
_IN_A_ROW = r"(?P<heading>{aspects.distance})(?:(?!{size}|{measures})[^.\d]){0,80}?"
_IN_A_ROW += rf"{_EACH}(?:(?:,?\s+and|[,;])\s+{_EACH})+"
_ONLY_A_SIZE = r"(?:(?:{idle}|longest) )*(?:size|diameter|dimension)"
_JUST_REMOVED = r"\b(?:was|were)\s+(?:\w+ly\s+|then\s+)?(?:resected|removed|excised|extracted|enucleated)\b"
_LONG_AGO = r"{date}|{earlier}|\b(?:ago|history|past|age of)\b"
_DENYING = r"\b(?:not?|without|never)\b[^,;\n]*$"
_A_TUMOURS_SIZE = r"(?:{idle} )*(?:{disease} )?(?:size|diameter|dimension)(?: of (?:the )?{disease})?"
_CORES, _ONLY_OF_THE_PROSTATE = r"\bcores?\b|\bneedle\s+biops", r"(?s)(?!.*prostatectomy).*(?:prostat|Gleason)"
_IN_A_CORE = r"\b(?:in|of|involving)\s+(?:(?!{preposition})[\w./]+\s+){0,3}cores?\b(?!\s+(?:of|biops|needle))"
_CORRECTED = r"(?<=\bcorrect\s+size\W+(?:is\s+)?)"
_DESCRIBING = r"(?:(?!{preposition}|{stop}|{object})[\w.-]+,?\s+){0,8}?"
_FORMING = rf",?\s+(?:forming|forms|present(?:ing|s)\s+as)\s+an?\s+{_DESCRIBING}(?P<it>mass|nodule|lesion)\b"
_FLUIDS = {"effusion", "collection", "subdural"}
_FURTHEST = 300  # characters


def is_size(name: str, scale: Scale) -> bool:
    return is_extent(scale.unit) and not scale.measure.names and not scale.is_an_amount


def _in_lists(passages: Passages, span: Span) -> Iterator[tuple[Span, str]]:
    """The heading of a list of margins that has this length, and the words that say which margin it is."""
    if item := pattern(_LISTED).match(passages.text, span[0]):
        yield item.span("heading"), item["own"]
    for row in pattern(_IN_A_ROW).finditer(passages.text, *passages.around(span)):
        ways = zip(row.spans("length"), row.captures("way"), strict=True)
        yield from ((row.span("heading"), way) for length, way in ways if touches(span, [length]))


class Sizes(Numbers):
    def __init__(self, name: str, scale: Scale, lexicon: Lexicon) -> None:
        words, terms = name, scale.entry["terms"]
        # A name such as "CRM" leaves it to the terms to say that it is a distance.
        self._aspect = aspect_in(words) or (
            None if pattern("{size}").search(words) or not terms else aspect_in(terms[0])
        )
        self._is_weight = convert(1, scale.unit, "gram") is not None
        attributes = ["{size}", *(f"{{aspects.{aspect}}}(?<!margins?)" for aspect in aspects())]
        # These say both the thing and what is measured of it, so that a number right after one is its value.
        whole = [t for t in (scale.measured, *scale.entry["terms"]) if self._aspect and " " in t and aspect_in(t)]
        self._margins = named_margin([words, *terms]) if self._aspect == "distance" else None
        self._is_any_margin = "margin" in words.casefold() and not self._margins
        whole += ["clearance"] * self._is_any_margin
        super().__init__(name, scale, lexicon, attributes, whole)
        self._asked = " ".join([self.name, *self.entry["terms"]])
        self._names_no_thing = not terms and bool(pattern(_ONLY_A_SIZE).fullmatch(scale.measured))
        if self._names_no_thing:
            self.subject, *others = entries_of("sizable")
            self.sought, self.assumes_its_subject = {**self.entry, "terms": others}, True
        self._is_of_an_organ = all(map(is_organ, terms or [self.subject or words]))
        self._name = phrases((words, american(words)) if self._aspect or pattern("{size}").search(words) else ())
        self._is_of_the_specimen = bool(pattern("{specimen}").search(words))
        self.default_pick = "smallest" if self._aspect == "distance" else "largest"

    def pick(self, candidates: Sequence[Candidate]) -> Candidate:
        """A size that was measured comes before "more than 2 cm", and the diagnosis has the last word on a margin."""
        if self._aspect == "distance" and "pick" not in self.entry:
            seen = [candidate for candidate in candidates if not candidate.second_best]
            return super().pick([candidate for candidate in seen if candidate.concluding] or seen or candidates)
        exact = [] if self._aspect else [candidate for candidate in candidates if not candidate.bound]
        return super().pick(exact or candidates)

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A margin that is further away casts no doubt on the nearest, unless it is called the closest."""
        others = super().rivals(chosen, candidates)
        if self._aspect != "distance" or self._margins or "pick" in self.entry:
            return others
        return [other for other in others if self.rank(other) < self.rank(chosen) or other.tie > chosen.tie]

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        things = self._named_margins(passages) if self._margins else things
        if self._is_of_an_organ:  # a hepatoma is in the liver, and has a size of its own
            things = [
                t
                for t in things
                if t.footing is Footing.TERM or not passages.concepts(t.span) & passages.finder.lexicon.things
            ]
        things = things if self._is_of_an_organ else [*things, *self._formed(passages, things)]
        owners = Owners(passages, things, self._aspect, self._asked)
        for quantity in quantities(passages.text):
            bare = quantity.unit is None and quantity.form != "ratio" and not quantity.spelt
            tie, owner = owners.of(quantity) if bare or self.scale.converted(quantity) else (Tie.NONE, None)
            link = Link(tie, owner, bool(tie) and (self._names_no_thing or owners.is_unsure(quantity, owner)))
            corrected = pattern(_CORRECTED).match(passages.text, quantity.span[0])
            if tie < Tie.LABELLED and (corrected or passages.in_conclusion(quantity.span[0])):
                thing = self._called_a_size(passages, quantity, things)
                link = Link(Tie.LABELLED, thing) if thing else link
            link = self._listed(passages, quantity) or link
            if link.tie > Tie.NEAR and link.owner and self._is_in_a_core(passages, quantity.span, link.owner):
                link = Link(Tie.NEAR, link.owner)
            if candidate := self._candidate(passages, quantity, link, things, bool(things) or not self._is_weight):
                weaker = self._aspect == "distance" and self._is_second_best(passages, quantity)
                weaker = weaker or self._is_only_a_cyst(passages, link.owner)
                yield replace(candidate, second_best=True) if weaker else candidate

    def _formed(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Mention]:
        """In "carcinoma, forming a 4 cm mass", the mass is the carcinoma."""
        for thing in things:
            mass = pattern(_FORMING).match(passages.text, thing.span[1], passages.around(thing.span)[1])
            if mass and not touches(mass.span("it"), [other.span for other in things]):
                yield replace(thing, span=mass.span("it"))

    def _is_only_a_cyst(self, passages: Passages, owner: Span | None) -> bool:
        """It is a lesion, but not the one that is meant where the report has another."""
        asked = "cyst" in self._asked.casefold()
        return bool(owner and not asked and pattern(r"(?:simple\s+)?cysts?").fullmatch(passages.text, *owner))

    def _listed(self, passages: Passages, quantity: Quantity) -> Link | None:
        """In a list of margins, only the heading has that word."""
        asked = self._is_any_margin or self._margins
        for heading, way in _in_lists(passages, quantity.span) if asked and quantity.unit else ():
            if self._is_any_margin or is_named([self.name, *self.entry["terms"]], way):
                return Link(
                    Tie.LABELLED if passages.text[slice(*heading)].lower() == "clearance" else Tie.SAID, heading
                )
        return None

    def _is_in_a_core(self, passages: Passages, span: Span, owner: Span) -> bool:
        """How much of a needle's core a cancer fills is not its size."""
        text, (first, last) = passages.text, passages.around(span)
        if not pattern(_A_TUMOURS_SIZE).fullmatch(self.scale.measured) or pattern("{vague}").search(text, *owner):
            return False
        sampled = pattern(_CORES).search(text, 0, last) and pattern(_ONLY_OF_THE_PROSTATE).match(text)
        return bool(sampled or pattern(_IN_A_CORE).search(text, first, last))

    def _is_second_best(self, passages: Passages, quantity: Quantity) -> bool:
        """A distance that was measured by eye, or from a carcinoma in situ."""
        words = passages.text[passages.around(quantity.span)[0] : quantity.span[0]]
        in_situ = pattern("{precursor}").search(words) and not pattern(r"\b(?:invasive|infiltrating)").search(words)
        return passages.in_gross(quantity.span[0]) or bool(in_situ and not pattern("{precursor}").search(self.name))

    def stand_ins(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        affirmed = [thing for thing in things if passages.status(thing) in ANSWERS[:2]]
        if self._is_weight:
            found = self._first_weight(passages)
        elif self._aspect:
            found = []
        else:
            others = (self._of_a_mass, self._unowned, self._of_a_segment, self._of_a_layer)
            found = [candidate for other in others for candidate in other(passages, affirmed)]
        # A length is nearly always some other thing's, so its name must say much.
        telling = len(self._parts.own) > 1 or not convert(1, self.scale.unit, "meter")
        found = found or [c for c in (self._by_parts(passages) if telling else ()) if not self._is_a_way(passages, c)]
        return (candidate.guessed(passages) for candidate in found)

    def traces(self, passages: Passages) -> Iterator[Candidate]:
        """Beside a lesion, a length that the rules gave to something else nearly always is that thing's."""
        lengths = convert(1, self.scale.unit, "meter") and len(self._parts.own) < 2
        return iter(()) if lengths else super().traces(passages)

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        return [match.span() for match in self._name.finditer(passages.text)]

    def _is_a_way(self, passages: Passages, candidate: Candidate) -> bool:
        """As "4 mm from the margin" is, where a size is asked for."""
        return not self._aspect and bool(pattern(r"\s*{places.after}").match(passages.text, candidate.span[1]))

    def _named_margins(self, passages: Passages) -> list[Mention]:
        assert self._margins
        return [passages.mention(self.key, match.span()) for match in self._margins.finditer(passages.text)]

    def _first_weight(self, passages: Passages) -> list[Candidate]:
        """What is weighed first is the specimen, whatever it is called there. A bare "Weight:" is any organ's."""
        said = pattern("" if self._is_of_the_specimen else r"\W*weight\b[^:]*:|[^:]*ectomy[^:]{0,20}\($")
        weights = (q for q in quantities(passages.text) if q.unit == "gram")
        weights = (q for q in weights if said.match(passages.text, passages.around(q.span)[0], q.span[0]))
        found = (c for quantity in weights for c in self._taken(passages, quantity, Link(Tie.INFERRED)))
        return [replace(candidate, named=not at) for at, candidate in enumerate(found)]

    def _of_a_mass(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """The size of "a mass" that the report never calls the tumour, if there is one in that organ. Else a doubt."""
        tumours = [thing for thing in things if "tumor" in passages.concepts(thing.span)]
        named = passages.finder.sought[self.key].concepts
        is_an_organ = bool(named) and named <= passages.finder.lexicon.sites
        vague = pattern("{vague}").finditer(passages.text) if (tumours or "tumor" in named) and not is_an_organ else ()
        others = [passages.mention(self.key, match.span()) for match in vague]
        for candidate in self.candidates(passages, others) if others else ():
            if candidate.tie > Tie.NEAR and candidate.holds:
                there, home = (
                    passages.sites(candidate.span),
                    frozenset().union(*(passages.sites(t.span) for t in tumours)),
                )
                away = there.isdisjoint(home) and passages.finder.lexicon.apart(home, there)
                away = away or not (
                    tumours or pattern(r"\bmass").search(passages.text, *passages.around(candidate.span))
                )
                support = (*candidate.support, *(tumour.span for tumour in tumours[:1]))
                yield replace(candidate, tie=Tie.NEAR if away else Tie.INFERRED, support=support)

    def _of_a_segment(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """The specimen of a hollow organ is "a 22 cm segment of colon"."""
        for quantity in quantities(passages.text) if self._is_of_the_specimen else ():
            first, last = passages.around(quantity.span)
            words = pattern(_SEGMENT_AFTER).match(passages.text, quantity.span[1], last)
            if words := words or pattern(_SEGMENT_BEFORE).search(passages.text, first, quantity.span[0]):
                yield from self._taken(passages, quantity, Link(Tie.INFERRED, words.span()))

    def _of_a_layer(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        """A layer of fluid has no size but its depth."""
        fluids = [thing for thing in things if passages.concepts(thing.span) & _FLUIDS]
        if not fluids:
            return
        owners = Owners(passages, fluids, "depth", self.name)
        for quantity in quantities(passages.text):
            if self.scale.converted(quantity) and (owned := owners.of(quantity))[0] > Tie.NEAR:
                yield from self._taken(passages, quantity, Link(Tie.INFERRED, owned[1]), fluids)

    def _unowned(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        for quantity in quantities(passages.text) if things else ():
            if thing := self._called_a_size(passages, quantity, things):
                yield from self._taken(passages, quantity, Link(Tie.INFERRED, thing), things)

    def _called_a_size(self, passages: Passages, quantity: Quantity, things: Sequence[Mention]) -> Span | None:
        """The thing shortly before a size that has no noun of its own: "Maximum size: 2 cm"."""
        text, start = passages.text, quantity.span[0]
        if self._aspect or not (quantity.unit and self.scale.converted(quantity)):
            return None
        if not pattern(_CALLED_A_SIZE).search(text, passages.around(quantity.span)[0], start):
            return None
        thing = next((thing.span for thing in things[::-1] if thing.span[1] <= start), None)
        if not thing or start - thing[1] > _FURTHEST:
            return None
        return None if pattern("(?!site){rival}|{other}").search(text, thing[0], start) else thing

    def _status(self, passages: Passages, quantity: Quantity, owner: Span | None, mention: Mention) -> str:
        status, passage = passages.status(mention), passages.around(quantity.span)
        removed = (
            status == "past" and not mention.statement.ruling and pattern(_JUST_REMOVED).search(passages.text, *passage)
        )
        if removed and not pattern(_LONG_AGO).search(passages.text, *passage):
            return "present"  # what is taken out is measured for this report
        # "Margin: free, 2 mm", and a depth above a line that denies some other invasion
        measured = (
            self._aspect
            and not quantity.bound
            and not pattern(_DENYING).search(passages.text, passage[0], quantity.span[0])
        )
        return "present" if status == "absent" and (self._aspect == "distance" or measured) else status

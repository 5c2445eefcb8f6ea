"""A column that counts things, such as lymph nodes or cores: those that are affected, or all that were examined."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.numbers.column import Link, Numbers
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, quantities_in
from rationale_hf.values.wording import clause_of, pattern, stems

# As in "14 (14) left axillary nodes".
_DESCRIBED = r"[\s)]*(?:\(\d+\)\s*)?(?:of\s+the\s+)?(?:(?!{preposition}|{stop})[\p{L}-]+[\s.]+){0,4}"
_LABELLED = (
    r"(?:[\s,]|:\s*(?=total)|(?<=total\s+)\d+,|\([^()]*\)|{affected}|{second}|{disease}"
    r"|with|by|for|number|identified|found|(?:in\s+)?all(?:\s+\w+)?)*"
    r"(?:[:=|]|(?<={affected}|{second}|{disease}|(?:{affected}|{second})\s+{counted})\s|\s[-–]\s|\(n\s?=|\((?=$)|out\s+of|(?<=[\s(])[x×]|\([x×])[\s:]*"
)
_OF_THEM = (
    r"[\s,)]*(?:\w+\s+){0,2}?(?:{affected}(?![\s:]+\d)|(?:show|contain|harbou?r|ha[sv])\w*\s+(?:\w+\s+){0,2}{disease})"
)
# "Nodes: no tumour in fifteen", "Nodes: 2 positive/14 examined"
_OF_ALL = r"(?<=\bno\s+{disease}\s+(?:\w+\s+)?in\s+(?:all\s+)?)[\w-]+\s*(?:$|[.;)])|(?<=[/,]\s*)\d+\s+{second}"
# "Level 2 and 3 nodes", "node (4R)", "3) Lymph node", "nodes x 3 levels", "two node stations"
_NO_COUNT = (
    r"(?<=\b(?:level|station|group)s?\s+(?:\d+\w?,\s*)*\d+\w?,?\s+and\s+)\d|\d+[LR]\b"
    r"|(?<=(?:^|[\n.:;])\s*)(?<!\([^()]*)\d+\)"
    r"|\w+\s+(?:{counted.nodes}\s+)?(?:levels|stations|groups|sections|slides)\b(?!\s+\d)"
)
_DENIAL = (
    r"{spared}(?!\s+(?:extra|peri)\w+)|\bnot\s+(?:involved|positive)\b"
    r"|\b(?:no|none|without)\b(?!\s+(?:\w+\s+){0,3}(?:extra|peri)\w+)(?=\s+(?:\w+\s+){0,4}(?:{disease}|{affected}))"
)
_SPARED = r"(?:\s+(?!{affected}|{disease}|and\b|with\b)[\p{L}-]+){0,5}?\s+{spared}(?!\s+(?:\w+\s+)?(?:extra|peri))"
# "Benign lymph nodes (8/8)"
_ALL_SPARED = (
    r"(?<=(?:(?:{spared}|\bno\s+{disease}\s+in)\s+(?:(?!{disease}|{affected}|and\b|with\b)\w+\s+){0,3}nodes?"
    r"|nodes?,?\s+(?:are\s+)?{spared}(?:\s+(?:for|of)(?:\s+{disease}){1,2})?)\s*\()"
)
# What is found in some of the nodes, and is not their being affected.
_ANOTHER_FINDING = (
    r"\b(?:extra-?(?:nodal|capsular)\s+\w+|acellular\s+\w+|without\s+(?:viable\s+)?{disease}(?:\s+cells)?|debris)"
    r"\s+(?:(?:is\s+)?(?:present|seen|identified)\s+)?in\s+$"
)
_THE_REST = r"\s+(?:\w+\s+){0,3}(?:{spared}|further|other|additional)"
_FOUND_IN = r"\b(?!{link}|{stop}|disease|involve|cells)\p{L}+\s+(?:in|involv\w+)\s+$"
_DENIED_WORDS = r"(?:{spared}|\bno\b|\bwithout\b)(?:\s+\w+){0,4}\s+(?:{disease}|{affected})"
_THEN_DENIED = r"(?:\s+(?:\w+\s+){0,2}nodes)?(?:(?!{part})[^;()]){0,30}?(?<=(?:[,:]|\bwith)\s*)(?:" + _DENIAL + ")"
_AMONG = r"(?:\b(?:out|none|any|total)\s+of|(?<!\w\s*)of)\s+(?:the\s+)?$"
_SPREAD = r"\b(?:micro|macro)?metasta\w+|(?<=nodes?\b.{0,30})\b(?:involved|positive)\b(?=\s+(?:by|for))"
_OF_ANY_GROUP = r"{counted}|{affected}|{second}|{disease}|\b(?:lymph|regional|with|all)\b"
_NEXT_GROUP = r"[,;\n]|\b(?:and|but|while)\b"
_A_GROUP = r"\b(?!regional|total|additional)\w+(?:al|ic|ar|ary|or|nel)\s+(?:lymph\s+)?nodes?\b"
_ISOLATED = r"(?!.*metasta).*\b(?:isolated\s+tumou?r\s+cells|ITCs?\b)"  # which make no node positive
_CLAUSE_END = r";|\b(?:but|although|whereas)\b"
_NEW_PART = r"(?:^|[.:]\s+|\n\s*)(?:(?:part|specimen)\s+)?(?-i:[B-Z]|[2-9])\s?[.):]\s"
_UNCOUNTED = r"\bnode,[^:.]{1,50}:[\s-]*(?P<said>metastatic|positive)\b(?![^:]{0,120}\d ?(?:/|of) ?\d)"
# Counts that have different words of one of these kinds are of different nodes.
_GROUPS = (r"\b(left|right)\b", r"\b(?:level|station|zone)\s*#?(\d+[a-z]?|[IV]+[ab]?)\b", r"\b(benign|metastatic)\b")
_NEAR = 30  # characters
_MOST_BY_CHANCE = 5  # a larger count that is given twice is one count, restated


def is_count(name: str, scale: Scale) -> bool:
    words = " ".join([name, *scale.entry["terms"]])
    asks = pattern("{affected}|{second}").search(name)
    return not scale.unit and not scale.measure.names and bool(asks and pattern("{counted}").search(words))


class Counts(Numbers):
    default_pick = "largest"

    def __init__(self, name: str, scale: Scale, lexicon: Lexicon) -> None:
        super().__init__(name, scale, lexicon)
        self.subject = None
        words = " ".join([name, *self.entry["terms"]])
        self._group = stems(pattern(_OF_ANY_GROUP).sub(" ", name))
        self._noun = pattern("{counted.nodes}" if pattern("{counted.nodes}").search(words) else "{counted}")

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        nouns = [match.span() for match in self._noun.finditer(passages.text)]
        by_passage: dict[Span, list[Span]] = {}
        for noun in nouns:
            by_passage.setdefault(passages.spans[passages.index(noun[0])], []).append(noun)
        found = [c for passage, inside in by_passage.items() for c in self._in_passage(passages, passage, inside)]
        found = [self._of_its_group(passages, candidate) for candidate in found]
        if all(self._is_of_the_spared(passages, c) for c in found if c.tie > Tie.NEAR):
            found = self._despite_uncounted(passages, found)
        counted = [c for c in found if c.value and c.holds and c.tie > Tie.NEAR]
        parted = any(self._are_apart(passages, one, other) for one, other in pairwise(counted))
        parted = parted or bool(counted and not self.scale.second and self._has_an_uncounted_part(passages, found))
        return (c.doubted(Doubt.PARTS) if parted and c.tie < Tie.LABELLED else c for c in found)

    def partly_spared(self, passages: Passages) -> Iterator[Span]:
        """The ratios such as "13 of 15 nodes are free of tumour", which leave some that are not."""
        for first, last in dict.fromkeys(passages.around(noun.span()) for noun in self._noun.finditer(passages.text)):
            ratios = (q for q in quantities_in(passages.text, first, last) if q.form == "ratio" and _is_whole(q))
            yield from (q.span for q in ratios if 0 < q.numbers[0] < q.numbers[1] and _is_spared(passages, q))

    def _is_of_the_spared(self, passages: Passages, candidate: Candidate) -> bool:
        """Whether it speaks only of things that are not affected, and so is no total if another is."""
        if not self.scale.second:
            return not candidate.value
        return candidate.tie < Tie.LABELLED and bool(
            pattern(_DENIAL).search(passages.text, *passages.around(candidate.span))
        )

    def _are_apart(self, passages: Passages, one: Candidate, other: Candidate) -> bool:
        """Whether they count different things, which would have to be added up."""
        if one.value == other.value and _differ(passages, one.span, other.span):
            return True
        restated = one.value == other.value and self.rank(one) > _MOST_BY_CHANCE
        return not restated and bool(pattern(_NEW_PART).search(passages.text, one.span[1], other.span[0]))

    def _has_an_uncounted_part(self, passages: Passages, found: Sequence[Candidate]) -> bool:
        """As in "B. Lymph node, 4R: metastatic carcinoma"."""
        verdicts = (match.span("said") for match in pattern(_UNCOUNTED).finditer(passages.text))
        return any(not touches(passages.around(said), [c.span for c in found]) for said in verdicts)

    def _of_its_group(self, passages: Passages, candidate: Candidate) -> Candidate:
        """A column for the para-aortic nodes takes no count of the pelvic ones."""
        if not self._group:
            return candidate
        passage = passages.around(candidate.span)
        clause = clause_of(_NEXT_GROUP, passages.text, candidate.span, *passage)
        groups = [group.span() for group in pattern(_A_GROUP).finditer(passages.text, *passage)]
        passage = clause if len(groups) > 1 and touches(clause, groups) else passage
        words = passages.text[slice(*passage)]
        words = words if "non" in self.name else pattern(r"non-?\s?\w+").sub("", words)
        if all(word.search(words) for word in self._group):
            return replace(candidate, named=True)
        if passages.sites(candidate.span) - {"lymph node"} or pattern("sentinel").search(passages.text, *passage):
            return replace(candidate, tie=min(candidate.tie, Tie.NEAR))
        return candidate.guessed(passages)

    def _despite_uncounted(self, passages: Passages, found: list[Candidate]) -> list[Candidate]:
        """That some nodes are negative gives neither a 0 nor a total where another is affected."""
        for passage in passages.spans if found else ():
            said = pattern(_SPREAD).search(passages.text, *passage)
            if (
                not said
                or pattern(_DENIAL).search(passages.text, *passage)
                or touches(passage, [c.span for c in found])
            ):
                continue
            if passages.status(passages.mention(self.key, said.span())) == "present":
                words = passages.report.words(said.span())
                if self._noun.search(passages.text, *passage):
                    return [Candidate(said.span(), None, Tie.NONE, doubts={Doubt.UNREAD: words})]
                found = found if self.scale.second else [c.doubted(Doubt.SEVERAL, words) for c in found]
        return found

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """That other nodes are negative changes no count."""
        return [c for c in super().rivals(chosen, candidates) if c.value or c.tie == Tie.LABELLED]

    def names(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        spans = (match.span() for match in self._noun.finditer(passages.text))
        return [span for span in spans if pattern("{affected}|{spared}").search(passages.text, *passages.around(span))]

    def _in_passage(self, passages: Passages, passage: Span, nouns: list[Span]) -> Iterator[Candidate]:
        text, (first, last) = passages.text, passage
        linked = [
            (quantity, link)
            for quantity in quantities_in(text, first, last)
            if _is_whole(quantity)
            if (link := self._link(passages, quantity, nouns)).tie
        ]
        ratios = _as_a_total(text, [pair for pair in linked if pair[0].form == "ratio"])
        singles = [pair for pair in linked if self._is_affected(passages, *pair) != self.scale.second]
        # "13 of 15 nodes are free of tumour" counts the others.
        spared = [] if self.scale.second else [q for q, _ in ratios if q.numbers[0] and _is_spared(passages, q)]
        others = [] if self.scale.second else [q for q, _ in ratios if q.numbers[0] and _is_of_no_tumour(passages, q)]
        ratios = [(q, replace(link, tie=Tie.NEAR) if q in spared + others else link) for q, link in ratios]
        singles = [(q, link) for q, link in singles if q not in others]
        ratios = [] if singles and len(others) == len(ratios) else ratios
        if spared and len(spared) == len(ratios) and all(len(set(q.numbers)) == 1 for q in spared):
            ratios = singles = []
        for quantity, link in ratios or singles:
            if candidate := self._candidate(passages, quantity, link, (), True):
                # "Three positive nodes and nine negative nodes" gives no total.
                rest = (
                    not ratios and len(singles) < len(linked) and pattern(_THE_REST).match(text, quantity.span[1], last)
                )
                yield candidate.doubted(Doubt.PARTS) if rest and self.scale.second else candidate
        if not (ratios or singles or self.scale.second):
            yield from self._none(passages, nouns[0])

    def _link(self, passages: Passages, quantity: Quantity, nouns: list[Span]) -> Link:
        text, (start, end) = passages.text, quantity.span
        first, last = passages.around(quantity.span)
        after = next((noun for noun in nouns if noun[0] >= end), None)
        before = next((noun for noun in nouns[::-1] if noun[1] <= start), None)
        dated = regex.match(r"0\d/", text[start:end])
        if dated or pattern(r"(?:{numbered}|{marker})[\s#]*$|#\s*$").search(text, max(first, start - _NEAR), start):
            return Link()
        if quantity.form == "single" and pattern(_NO_COUNT).match(text, start):
            return Link()
        if after and pattern(_DESCRIBED).fullmatch(text, end, after[0]):
            link = Link(Tie.SAID, after)
        elif before and pattern(_LABELLED).fullmatch(text, before[1], start):
            link = Link(Tie.LABELLED, before)
        elif quantity.form == "ratio":
            link = Link(Tie.SAID if len(nouns) == 1 or before else Tie.INFERRED, before or after)
        else:  # "Of 17 nodes, two contain metastases"
            told = pattern(_OF_THEM).match(text, end, last) or pattern(_OF_ALL).match(text, start, last)
            link = Link(Tie.SAID, before) if before and told else Link()
        isolated = not self.scale.second and pattern(_ISOLATED).match(text, first, last)
        if link.tie and (pattern("{gross}").search(text, first, last) or (isolated and quantity.numbers[0])):
            return replace(link, tie=Tie.NEAR)
        # "Lymph nodes: 3 negative" may be one part's, and a label that says what is counted gives the whole.
        if link.owner and text[slice(*link.owner)].lower() == "total":  # the nodes are named before it
            link = replace(link, beside=(passages.spans[max(passages.index(start) - 1, 0)],))
        whole = link.owner and pattern("{affected}|{second}|number").search(text, first, start)
        return replace(link, tie=Tie.SAID) if link.tie == Tie.LABELLED and not whole else link

    def _is_affected(self, passages: Passages, quantity: Quantity, link: Link) -> bool:
        """Whether a single number counts the affected ones, and not all."""
        text, (first, last), (start, end) = passages.text, passages.around(quantity.span), quantity.span
        others = [q.span for q in quantities_in(text, first, last) if q.numbers != quantity.numbers]
        left = max((b for _, b in others if b <= start), default=first)
        later = (a for a, _ in others if a >= end and not pattern(_AMONG).search(text, end, a))
        right = min(later, default=last)
        if pattern(_AMONG).search(text, first, start):
            return False
        if link.tie == Tie.LABELLED:
            return bool(pattern("{affected}|{disease}").search(text, left, start))
        if link.owner and link.owner[0] < start and pattern(_OF_THEM).match(text, end, right):
            return not pattern(_DENIAL).search(text, end, right)
        words = pattern(_CLAUSE_END).split(text[end:right])[0]
        lead = pattern(r"(?:{affected}|{disease})\s+(?:\w+\s+){0,2}(?:in|to|involv\w+)\s+$").search(text, left, start)
        if right < last and pattern(r"{disease}\s+in\s+$").search(words):  # "Nodes (14): carcinoma in two"
            return False
        denied = pattern(_DENIAL).search(text, left if lead else end, end + len(words))
        return not denied and bool(lead or pattern("{affected}|{disease}").search(words))

    def _none(self, passages: Passages, noun: Span) -> Iterator[Candidate]:
        """ "All 14 nodes are negative" gives 0, and quotes the word that says so."""
        text, (first, last) = passages.text, passages.around(noun)
        lead = pattern(
            r"(?:{spared}|\bno\s+(?:\w+\s+){0,3}(?:{affected}|{disease}))\s+(?:\w+\s+){0,5}$|\bno\s+$|\bnone\s+of\s+(?:\w+\s+){0,4}$"
        )
        before = lead.search(text, first, noun[0])
        after = pattern(_DENIAL).search(text, noun[1], last)
        if before and before[0].strip().casefold() == "no":  # "no nodes are involved", but not "no nodes were found"
            before = before if pattern(r"(?:\s+\w+){0,2}\s+(?:{affected}|{disease})").match(text, noun[1]) else None
        if after and pattern(_CLAUSE_END).search(text, noun[1], after.start()):
            after = None
        if denial := before or after:
            span = denial.start(), denial.start() + len(denial[0].split()[0])
            affirmed = pattern("{affected}").search(text, first, min(span[0], noun[0]))
            status = self._status(passages, None, noun, passages.mention(self.key, noun))
            candidate = Candidate(span, 0.0, Tie.INFERRED if affirmed else Tie.SAID, status, (noun,))
            yield candidate.guessed(passages) if affirmed else candidate

    def _status(self, passages: Passages, quantity: Quantity | None, owner: Span | None, mention: Mention) -> str:
        """Nodes that are negative were counted all the same."""
        status = passages.status(mention)
        return "present" if status in ("absent", "uncertain") else status


def _as_a_total(text: str, ratios: list[tuple[Quantity, Link]]) -> list[tuple[Quantity, Link]]:
    """Only the first, if those in its brackets add up to it: "2 of 9 nodes (level I 0/4, level II 2/5)"."""
    if len(ratios) < 2:
        return ratios
    first, *parts = (quantity for quantity, _ in ratios)
    summed = first.numbers == tuple(sum(part.numbers[at] for part in parts) for at in (0, 1))
    inside = pattern(r"[^()]*\([^()]*").fullmatch(text, first.span[1], parts[-1].span[0])
    return ratios[:1] if summed and inside else ratios


def _differ(passages: Passages, *spans: Span) -> bool:
    """Whether their passages name different sides, levels or organs."""
    said = [passages.text[slice(*passages.around(span))].casefold() for span in spans]
    pairs = [[set(pattern(group).findall(words)) for words in said] for group in _GROUPS]
    return any(one and other and one.isdisjoint(other) for one, other in pairs) or passages.are_apart(*spans)


def _is_spared(passages: Passages, ratio: Quantity) -> bool:
    after = pattern(_SPARED).match(passages.text, ratio.span[1], passages.around(ratio.span)[1])
    every = len(set(ratio.numbers)) == 1 and pattern(_ALL_SPARED).match(passages.text, ratio.span[0])
    return bool(after or every or pattern(r"(?<=nodes\s+{spared}\s*[:=]\s*)").match(passages.text, ratio.span[0]))


def _is_of_no_tumour(passages: Passages, ratio: Quantity) -> bool:
    """As in "granulomas in 3 of 10 nodes" and "Lymph node 1/2: negative"."""
    text, (first, last) = passages.text, passages.around(ratio.span)
    if pattern(_ANOTHER_FINDING).search(text, first, ratio.span[0]):
        return True
    if pattern("{affected}|{disease}").search(pattern(_DENIED_WORDS).sub("", text[first:last])):
        return False
    found_in = pattern(_FOUND_IN).search(text, first, ratio.span[0])
    another = found_in and "tumor" not in passages.concepts((first, last))
    return bool(another or pattern(_THEN_DENIED).match(text, ratio.span[1], last))


def _is_whole(quantity: Quantity) -> bool:
    numbers = quantity.numbers
    plain = quantity.form in ("single", "ratio") and not quantity.unit and not quantity.bound
    return plain and all(number.is_integer() for number in numbers) and 0 <= numbers[0] <= numbers[-1]

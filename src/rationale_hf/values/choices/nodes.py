"""A column that asks whether any lymph node has a metastasis, which a report often answers only with a count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.choices.polarity import IN_NODES
from rationale_hf.values.numbers.counts import Counts
from rationale_hf.values.numbers.scales import Scale
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_CATEGORY = "|".join(codes.code(f"N{digit}") for digit in range(4))
_FOUND_IN = (
    r"(?P<it>{disease})\s+(?:is\s+)?(?:(?:present|seen|identified|found)\s+)?(?:in|within)\s+"
    r"(?:(?!{stop}|{object})[\w-]+\s+){0,5}nodes?\b"
    r"|\bnodes?\b[^:.;]{0,40}:[\s-]*(?:(?!no\b|isolated|individual|see\b|{spared})\p{L}+\s+){0,3}(?P<it>{disease})"
)
_FOR_A_STAIN = r"(?!.*{disease}).*\b(?:positive|negative)\s+for\s+\p{L}+-?\d"
_APART = r"[,;\d]|\b(?:and|but)\b"


def is_any_node(name: str, entry: Entry) -> bool:
    return name.endswith(IN_NODES) and {"yes", "no"} <= entry["choices"].keys() and not entry.get("exact")


class Nodes(Choices):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        super().__init__(name, entry, lexicon)
        self._prevails, self._group = ["yes"], name.removesuffix(IN_NODES)
        counted = f"positive {self._group}lymph nodes"
        self._counts = Counts(counted, Scale(counted, {**entry, "unit": ""}), lexicon)
        self._counts.key = self.key

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        numbers = [count for count in self._counts.candidates(passages, ()) if count.holds]
        counts = [count for count in numbers if count.tie > Tie.NEAR]
        zeros = [c for c in counts if not c.value and passages.text[c.span[0]].isdigit()]
        worded = [c for c in super().candidates(passages, things) if not _is_denied(passages, c, zeros)]
        found = [*worded, *map(_as_an_answer, counts)]
        found = [c for c in found if not _is_of_a_stain(passages, c)]
        for span in (*self._counts.partly_spared(passages), *self._unread(passages, found)):
            if self._group.casefold() in passages.text[slice(*passages.around(span))].casefold():
                found.append(Candidate(span, "yes", Tie.SAID).guessed(passages))
        if self._group:
            return iter(found)
        if near := next((count.span for count in numbers if count.value and count.tie is Tie.NEAR), None):
            unsure = [c for c in found if c.value == "no" or touches(c.span, [passages.around(near)])]
            found = [c.doubted(Doubt.NEAR, passages.report.words(near)) if c in unsure else c for c in found]
        staged = list(self._staged(passages))
        if {candidate.value for candidate in staged} == {"no"}:  # a guess does not outweigh pN0
            found = [replace(c, tie=min(c.tie, Tie.INFERRED)) if c.value == "yes" and c.doubts else c for c in found]
        return iter([*found, *staged])

    def pick(self, candidates: Sequence[Candidate]) -> Candidate:
        """Of the places that give the answer, one that leaves no doubt."""
        chosen = super().pick(candidates)
        plain = (c for c in candidates if c.value == chosen.value and c.status == "present" and not c.doubts)
        return next(plain, chosen) if chosen.doubts else chosen

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """That other nodes are negative changes nothing, unless it is said of them all."""
        others = [c for c in candidates if c.value != chosen.value]
        return [c for c in others if c.value != "no" or c.tie is not Tie.SAID]

    def _unread(self, passages: Passages, found: Sequence[Candidate]) -> Iterator[Span]:
        """As in "carcinoma is present in a level 3 node" and "Sentinel node 2: rare melanoma cells"."""
        read = [candidate.span for candidate in found]
        for said in pattern(_FOUND_IN).finditer(passages.text):
            affirmed = passages.status(passages.mention(self.key, said.span("it"))) == "present"
            if affirmed and not touches(passages.around(said.span()), read):
                yield said.span()

    def _staged(self, passages: Passages) -> Iterator[Candidate]:
        """N1c is a deposit outside the nodes in the colon."""
        for match in pattern(_CATEGORY).finditer(passages.text):
            span, said = match.span(), match[0]
            if codes.prefix(passages.text, span[0]) == "p" and not said.endswith("1c"):
                status = passages.status(passages.mention(self.key, span))
                answer = "no" if said[-1] in "0Oo" else "yes"
                staged = Candidate(span, answer, Tie.INFERRED, "present" if status == "absent" else status)
                yield staged.doubted(Doubt.TIED, said)


def _as_an_answer(count: Candidate) -> Candidate:
    """Counts that were not added up give the same answer as their sum. A label's 0 may be of one size of deposit."""
    doubts: dict[Doubt, str] = {doubt: words for doubt, words in count.doubts.items() if doubt is not Doubt.PARTS}
    return replace(
        count, value="yes" if count.value else "no", tie=min(count.tie, Tie.SAID), doubts=doubts, named=False
    )


def _is_of_a_stain(passages: Passages, candidate: Candidate) -> bool:
    counted = passages.text[candidate.span[0]].isdigit()
    return not counted and bool(pattern(_FOR_A_STAIN).match(passages.text, *passages.around(candidate.span)))


def _is_denied(passages: Passages, worded: Candidate, zeros: Sequence[Candidate]) -> bool:
    """As a yes is in "Number of positive lymph nodes: 0/10", and in a scan's "free. of metastatic carcinoma"."""
    text, (start, end) = passages.text, worded.span
    beside = (zero.span for zero in zeros if passages.index(start) == passages.index(zero.span[0]))
    counted = any(not pattern(_APART).search(text, min(end, last), max(start, first)) for first, last in beside)
    return worded.value == "yes" and bool(counted or pattern(r"(?<={spared}\s+(?:of|for)\s+)").match(text, start))

"""A column that asks whether any margin is involved, which a report may answer for one margin at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Candidate, Tie
from rationale_hf.values.choices.agents import is_by_another
from rationale_hf.values.choices.column import Choices
from rationale_hf.values.margins import named_margin
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import pattern

_INVOLVED, _CLEAR = ("positive", "involved"), ("negative", "clear", "uninvolved")
_HEADING = r"\bmargins?(?:\s+(?:of\s+resection|status))?\s*:"
_ITEM = (
    r"[\s,;.*•-]*(?P<name>\p{L}[\p{L}'’/ ]{2,35}?)(?:\s*:|\s+[-–])\s*"
    r"(?P<verdict>(?P<involved>positive|involved(?!\s+by\s+direct))|not\s+involved|{spared})\b(?:[^\n.,;:]|\.\d)*(?!\w|\s*:)"
)
_EXCEPTED = r"[^.;]{0,40}?\b(?:except|with\s+the\s+exception|apart\s+from|other\s+than|save\s+for)\b"
_THE_REST = r"\b(?:other|remaining)\s+(?:\w+\s+){0,2}margins|\botherwise\b"
_A_DISTANCE = r"\d\s?[cm]m\b[^.;]{0,40}\bmargin|\bmargin[^.;]{0,40}\d\s?[cm]m\b"


def is_any_margin(name: str, entry: Entry) -> bool:
    words = [name, *entry["terms"]]
    asks = pattern(r"\bmargin").search(name) and not (named_margin(words) or entry.get("exact"))
    return bool(asks) and all(_answers(name, entry))


def _answers(name: str, entry: Entry) -> list[str]:
    """The choices for an involved margin and for a clear one, each empty if there is none."""
    kinds = (("yes", "present"), ("no", "absent")) if pattern("{affected}").search(name) else (_INVOLVED, _CLEAR)
    return [next((choice for choice in entry["choices"] if choice.casefold() in kind), "") for kind in kinds]


class Verdicts(Choices):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        super().__init__(name, entry, lexicon)
        self._involved, self._clear = _answers(name, entry)
        self._prevails = [self._involved.casefold()]

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        found = list(super().candidates(passages, things))
        read = [c.span for c in found if c.tie >= Tie.SAID and c.holds]
        listed = [c for c in self._listed(passages) if not touches(c.span, read)]
        found = [*(c for c in found if not touches(c.span, [item.span for item in listed])), *listed]
        return (self._checked(passages, c, found) if c.tie > Tie.NEAR else c for c in found)

    def _listed(self, passages: Passages) -> Iterator[Candidate]:
        """ "Margins: Ureter - negative. Renal vein - positive." The list ends at an item that names no place."""
        for heading in pattern(_HEADING).finditer(passages.text):
            at = heading.end()
            while (item := pattern(_ITEM).match(passages.text, at)) and _is_a_place(passages, item.span("name")):
                span, at = item.span("verdict"), item.end()
                choice = self._involved if item["involved"] else self._clear
                listed = Candidate(span, choice, Tie.SAID, support=(heading.span(), item.span("name")))
                yield listed.doubted(Doubt.TIED, passages.report.words(span))

    def _checked(self, passages: Passages, candidate: Candidate, found: Sequence[Candidate]) -> Candidate:
        """Only a tumour makes a margin positive, and that some margins are clear does not make them all so."""
        text, span, (first, last) = passages.text, candidate.span, passages.around(candidate.span)
        if candidate.value == self._involved:
            another = is_by_another(passages, span, " ".join([self.name, *self.entry["terms"]]), True)
            return replace(candidate, tie=Tie.NEAR) if another else candidate
        if pattern(_EXCEPTED).match(text, span[1], last):
            return replace(candidate, tie=Tie.NEAR)
        rest = pattern(_THE_REST).search(text, first, span[0])
        told = any(c.span < span and c.tie > Tie.NEAR and c.value == self._clear for c in found)
        if rest and not (told or pattern(_A_DISTANCE).search(text, 0, span[0])):
            return candidate.doubted(Doubt.TIED, passages.report.words(rest.span()))
        return candidate


def _is_a_place(passages: Passages, name: Span) -> bool:
    text, sites = passages.text, passages.finder.lexicon.sites
    if pattern(r"{counted.nodes}|\b(?:inva|exten|involv)\w+").search(text, *name):
        return False
    return bool(pattern("{bearing}").search(text, *name) or passages.concepts(name) & sites)

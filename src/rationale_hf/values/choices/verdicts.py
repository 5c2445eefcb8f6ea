"""A column that asks whether a margin is involved, or any, which a report may answer for one margin at a time."""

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
from rationale_hf.values.choices.polarity import CLEAR, INVOLVED, named
from rationale_hf.values.margins import is_named
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import clause_of, pattern

_HEADING = r"\bmargins?(?:\s+(?:of\s+resection|status))?\s*:"
_ITEM = (
    r"[\s,;.*•-]*(?P<name>\p{L}[\p{L}'’/ ]{2,35}?)(?:\s*:|\s+[-–]|(?<={bearing})\s)\s*"
    r"(?P<verdict>(?P<involved>positive|involved(?!\s+by\s+direct))|not\s+involved|(?:tumou?r-)?{spared})\b(?:[^\n.,;:]|\.\d)*(?!\w|\s*:)"
)
_EXCEPTED = r"[^;]*\bbut\s+(?:\w+\s+)?(?:positive\s+for|involved\s+by)\s+(?:\w+\s+){0,2}{disease}|"
_EXCEPTED += r"[^.;]{0,40}?\b(?:except|with\s+the\s+exception|apart\s+from|other\s+than|save\s+for)\b"
_THE_REST = r"\b(?:other|remaining)\s+(?:\w+\s+){0,2}margins|\botherwise\b"
_FIELD = (
    r"\bmargins?\s+(?:(?P<clear>{spared})|{affected}|involvement)(?:\s+(?:of|by|for)\s+(?:invasive\s+)?{disease})?"
    r"\s*[:?]\s*(?:(?P<yes>yes|present)|no|absent|not\s+identified)\b(?![^\S\n]+\p{L})"
    r"|\b{affected}\s+(?:\w+\s+)?margins?\s*:\s*(?:0|nil|(?-i:N)|\(-\))(?![\w/]|[.,]\d|[^\S\n]+\p{L})"
    r"|\bmargin\s*:\s*(?P<yes>yes)\b(?<=\b(?P<heading>involvement\s+of\s+margins)[\s\S]{0,200})"
)
_NOT_CLEAR = r"(?<=\b(?:can)?not\s+(?:\w+ly\s+|be\s+\w+ed\s+(?:as\s+)?)?)(?:{spared}|(?:completely|fully)\s)"
_UNCONFIRMED = r"\s+(?:\w+\s+)?margins?\s+(?:\w+\s+|can)not\s+(?:be\s+)?(?:confirmed|guaranteed|ensured)"
_NOT_ACHIEVED = r"\s+(?:\w+\s+)?margins?\s+\w+\s+not\s+(?:be\s+)?(?:achieved|obtained)"
_DIAGNOSED = (
    r"\bmargins?(?:\s+of\s+resection)?(?:(?:,[\w\s,#]{0,30}|\s*\([^()]*\))?:[\s-]*|,\s+(?=no\s)|\s+(?:shows?|reveals?|contains?|with)\s+)"
    r"(?P<said>(?P<none>no\s+)?(?:[\p{L}-]+\s+){0,4}?(?:{disease}|(?(none)malignancy|(?!))))"
    r"|(?P<none>\bno\s+(?:\w+\s+)?)?{disease}\s+(?:\w+\s+){0,2}?(?P<none>not\s+)?"
    r"(?P<said>(?:abut|touch|invad)\w+|infiltrates(?:\s+in)?|(?:extend\w+\s+into|(?:present|seen|found|noted|identified)\s+(?:at|in|within)))"
    r"\s+(?:the\s+)?(?:(?!{preposition}|{stop}|{object}|the\b)[\w-]+\s+){0,3}(?<!invasive\s)margin"
    r"|(?<!\bno\s+)\bmargins?\s+(?:(?:is|are)\s+|(?=\w+\s+by))(?:\w+ly\s+)?(?P<said>(?:infiltrat|invad)ed)\b"
    r"|(?P<said>involvement)\s+of\s+(?:[\w-]+\s+){0,3}margins?\s+by\s+(?:\w+\s+){0,2}{disease}"
)
_NEXT_MARGIN = r"(?<={spared}(?:\s+(?:of|for)\s+\w+)?)(?:[,;]|\s+(?:but|whereas|while)\b)"
_SHORT_OF_IT = (
    r"\d\s?[cm]m\b|\b(?:clos|near|within(?!\s+the)|from|distan|approach|absen|cannot|see\b|no\b|not\b|without)|{spared}"
)
_BESIDE_A_MARGIN = r"{disease}(?: \p{L}+){1,6}? {preposition}[^.,:;\n]{0,40}?(?<!invasive\s)\b(?:margins?|ink)\b(?!:)"
_FINAL, _ALL_FINAL = r"\bfinal\s+(?:\w+\s+){0,2}margin", r"\ball\s+final\b"
_FIRST_CUT = r"\b(?:initial|first|original)\s+(?:\w+\s+){0,2}margin"
_A_DISTANCE = r"\d\s?[cm]m\b[^.;]{0,40}\bmargin|\bmargin[^.;]{0,40}\d\s?[cm]m\b"


def is_a_margin(name: str, entry: Entry) -> bool:
    asks = pattern(r"\bmargin").search(name) and not entry.get("exact")
    return bool(asks) and all(named(entry, INVOLVED, CLEAR))


class Verdicts(Choices):
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        super().__init__(name, entry, lexicon)
        self._involved, self._clear = named(entry, INVOLVED, CLEAR)
        self._prevails = [self._involved.casefold()]

    def candidates(self, passages: Passages, things: Sequence[Mention]) -> Iterator[Candidate]:
        found = list(super().candidates(passages, things))
        for field in self._fields(passages):
            found = [*(c for c in found if not touches(c.span, [field.span])), field]
        found = [self._unless_denied(passages, candidate) for candidate in found]
        read = [c.span for c in found if c.tie >= Tie.SAID and c.holds]
        listed = [c for c in self._listed(passages) if not touches(c.span, read)]
        found = [*(c for c in found if not touches(c.span, [item.span for item in listed])), *listed]
        found += self._diagnosed(passages, found)
        found = [c for c in found if c in listed or not self._is_another_margins(passages, c.span)]
        found = self._unless_superseded(passages, found)
        unread = self._unread(passages, found)
        for candidate in (self._checked(passages, c, found) if c.tie > Tie.NEAR else c for c in found):
            yield candidate.doubted(Doubt.SEVERAL, unread) if unread and candidate.value == self._clear else candidate

    def rivals(self, chosen: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
        """A tumour that may be at one margin casts a doubt on all that are clear."""
        unsure = [c for c in candidates if c.value == self._involved != chosen.value]
        return [*super().rivals(chosen, candidates), *unsure]

    def _unless_superseded(self, passages: Passages, found: list[Candidate]) -> list[Candidate]:
        """A margin that was cut again counts as it finally was. It is still a rival, and so raises a doubt."""
        clear = (c for c in found if c.value == self._clear and c.tie >= Tie.SAID and c.holds)
        final = [c for c in clear if pattern(_FINAL).search(passages.text, passages.around(c.span)[0], c.span[0])]
        earlier = [c for c in found if final and c.value == self._involved and c.span < final[-1].span]
        whole = final and pattern(_ALL_FINAL).search(passages.text, *passages.around(final[-1].span))
        cut = [c for c in earlier if whole or pattern(_FIRST_CUT).search(passages.text, *passages.around(c.span))]
        return [replace(c, tie=min(c.tie, Tie.INFERRED)) if c in cut else c for c in found]

    def _fields(self, passages: Passages) -> Iterator[Candidate]:
        """ "Margins clear: No"."""
        for field in pattern(_FIELD).finditer(passages.text):
            choice = self._clear if bool(field["clear"]) == bool(field["yes"]) else self._involved
            yield Candidate(field.span(), choice, Tie.SAID, support=tuple(field.spans("heading")))

    def _unless_denied(self, passages: Passages, candidate: Candidate) -> Candidate:
        """A margin that is "not free of tumour" is involved."""
        text, (start, end) = passages.text, candidate.span
        if candidate.value != self._clear or candidate.tie <= Tie.NEAR:
            return candidate
        if not (pattern(_NOT_CLEAR).match(text, start) or pattern(_NOT_ACHIEVED).match(text, end)):
            return candidate
        return replace(candidate, value=self._involved, status="present").guessed(passages)

    def _diagnosed(self, passages: Passages, found: Sequence[Candidate]) -> list[Candidate]:
        """Where no word gives a verdict, and the report says only what is or is not found at a margin."""
        read, told = [c.span for c in found if c.tie > Tie.NEAR and c.holds], []
        for said in pattern(_DIAGNOSED).finditer(passages.text):
            span = said.span("said")
            first, last = clause_of(_NEXT_MARGIN, passages.text, said.span(), *passages.around(said.span()))
            if touches((first, last), read) or passages.under_referral(span[0]):
                continue
            if said["none"]:
                told.append(Candidate(span, self._clear, Tie.SAID, support=(said.span(),)))
            elif not pattern(_SHORT_OF_IT).search(passages.text, first, last):
                status = passages.status(passages.mention(self.key, span))
                told.append(Candidate(span, self._involved, Tie.SAID, status, (said.span(),)).guessed(passages))
        return told

    def _unread(self, passages: Passages, found: Sequence[Candidate]) -> str:
        """Words that put a tumour beside a margin with no verdict and no distance, so that it may be involved."""
        text, read = passages.text, [c.span for c in found if c.tie > Tie.NEAR or not c.holds]
        for said in pattern(_BESIDE_A_MARGIN).finditer(text):
            around, start = passages.around(said.span()), said.start()
            told = touches(around, read) or pattern(_SHORT_OF_IT).search(text, *around)
            aside = passages.in_gross(start) or passages.under_referral(start)
            if not (told or aside or self._is_another_margins(passages, said.span())):
                return passages.report.words(said.span())
        return ""

    def _listed(self, passages: Passages) -> Iterator[Candidate]:
        """ "Margins: Ureter - negative. Renal vein - positive." The list ends at an item that names no place."""
        for heading in pattern(_HEADING).finditer(passages.text):
            at = heading.end()
            while (item := pattern(_ITEM).match(passages.text, at)) and _is_a_place(passages, item.span("name")):
                span, at = item.span("verdict"), item.end()
                choice = self._involved if item["involved"] else self._clear
                listed = Candidate(span, choice, Tie.SAID, support=(heading.span(), item.span("name")))
                if not self._margin or is_named(self._margin, item["name"]):
                    yield listed.guessed(passages)

    def _checked(self, passages: Passages, candidate: Candidate, found: Sequence[Candidate]) -> Candidate:
        """Only a tumour makes a margin positive, and that some margins are clear does not make them all so."""
        text, span, (first, last) = passages.text, candidate.span, passages.around(candidate.span)
        if candidate.value == self._involved:
            asked = " ".join([self.name, *self.entry["terms"]])
            unnamed = self._margin and not is_named(self._margin, text[first:last])  # it may be any other margin
            another = unnamed if text[slice(*span)] == "R1" else is_by_another(passages, span, asked, True)
            candidate = candidate.guessed(passages) if unnamed else candidate
            return replace(candidate, tie=Tie.NEAR) if another else candidate
        if pattern(f"{_EXCEPTED}|{_UNCONFIRMED}").match(text, span[1], last):
            return replace(candidate, tie=Tie.NEAR)
        if pattern("unremarkable").match(text, span[0]):  # which may be said by eye, or of an organ's outline
            return candidate.guessed(passages)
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

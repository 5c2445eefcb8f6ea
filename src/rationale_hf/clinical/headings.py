"""A report's headings: which lines are headings, in any layout, and what part of a report each opens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_lowercase

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.spelling import is_english, swapped
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.lines import BARE_HEADING
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

SETTING_ASIDE = ("asked", "past", "other person", "technical")
_ROLES = (*SETTING_ASIDE, "findings", "addendum", "other")
LATER_HEADING = regex.compile(r"\b(?:FINDINGS?|IMPRESSIONS?|CONCLUSIONS?|Findings|Impression|Conclusion)\s*:")
ITEM = regex.compile(r"[-*•·–]|\(?\d{1,2}[.)]")

_NAME = r"(?P<name>\p{L}[\p{L}\p{N} /&()_'’\-]{0,48}?)"
_WITH_A_COLON = regex.compile(rf"[#* \t]*{_NAME}[* \t]*:(?!\d|//)[*\s]*")
# "## Liver", "[Liver] ...", "2. Liver: ...", "Liver - ...", "| Liver | ..." and "Liver" alone on its line
_SET_OFF = regex.compile(
    rf"(?P<item>[-*•·–|] |\(?\d{{1,2}}[.)] )?(?P<mark>[#*=_~\[< -]{{0,12}}){_NAME}"
    r"(?:[*_\]>=~ -]{0,12}(?P<colon>:)?(?P<stop>\.)?[*\]> \t\r]{0,12}(?:\n|\Z)|[* ]{0,3}(?P<colon>:)(?!\d|//)"
    r"|(?P<dash> [-–—|] )|\t| {3}|(?:\*\*|[\]>]) )[*\s]*"
)
_BARE = regex.compile(BARE_HEADING)
_CAPITALS = regex.compile(r"\p{Lu}[\p{Lu} /&]{5,40}")
INDENT = regex.compile(r"(?<=^([ \t]{0,80}))", regex.MULTILINE)
_WORD_BREAK = regex.compile(r"_|(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")  # as in a column's name
PARTS = regex.compile(r"\s*(?:/|&|\band\b)\s*", regex.I)
_SIDE = regex.compile(r"(?:left|right) side", regex.I)
_BY_SIDE = regex.compile(r"\W*(?:left|right|[LR]t?) ?: ?\w+\.?", regex.I)
# The last clause of a sentence that opens a list: "Call us if you have any of these:"
_LEAD = spaced(r"(?r)(?P<name>\w[^,:;]*\b(?:following|these|includ\w+|such as)\b[^,:;]*):\Z", regex.I)
_THE_FOLLOWING = spaced(r"(?<=\w)(?: (?:any|all|each|one) of)? (?:the following|these)(?: \w+){0,6}$", regex.I)
_LONGEST_LEAD = 200  # characters
_THE_SAME = spaced(r"\b(?:diagnos[\w()]+|dx)\W{1,9}(?:the )?(?:same|as above|unchanged|see pre)", regex.I)
_SHORTEST_MISSPELT, _LONGEST_MISSPELT = 7, 30  # characters
_MOST_MISSPELT = 3  # words
_STAND_IN = "x"


@dataclass(frozen=True)
class Heading:
    unit: int
    name: str
    role: str | None  # the list under [headings] in cues.toml that has it
    alone: bool  # it is the whole unit
    line: bool = False  # it labels its own line, and the section around it goes on
    mark: str | None = None  # what stands before one that has no colon, such as "## "
    witness: int | None = None  # the unit of a later heading, without which it would have another role


class Headings:
    def __init__(self, grammar: Grammar, lexicon: Lexicon) -> None:
        self.grammar, self.lexicon, self._cues = grammar, lexicon, grammar.cues
        self.role, self.as_cue = lru_cache(2**12)(self._role), lru_cache(2**12)(self._as_cue)
        self._any_role = regex.compile("|".join(self._cues.lists["headings", r].pattern for r in _ROLES), regex.I)
        self.meant = lru_cache(2**12)(self._meant)
        self._is_a_place, self._is_among = lru_cache(2**12)(self._names_a_place), lru_cache(2**12)(self._is_listed)

    def of(self, text: str, units: Sequence[Span]) -> dict[int, Heading]:
        """By their units, in reading order."""
        found = {index: h for index in range(len(units)) if (h := self._heading(text, units, index))}
        # What marks the known headings marks the others too.
        marks = {h.mark for h in found.values() if h.alone and h.role and h.mark not in (None, "", "# ", "#")}
        for index, unit in enumerate(units if marks else ()):
            if index not in found and (shape := _SET_OFF.fullmatch(text, *unit)) and shape["mark"] in marks:
                found[index] = Heading(index, shape["name"], None, alone=False)
        kept = [found[index] for index in sorted(found) if not self._is_an_answer(found[index], found)]
        return {heading.unit: heading for heading in self._in_context(kept, text)}

    def _meant(self, name: str) -> Concepts:
        """What its words stand for."""
        return self.lexicon.closure(c for word in self.lexicon.vocabulary.words(name) for c in word.concepts)

    def sections(self, text: str, units: Sequence[Span]) -> Iterator[str]:
        """For each unit, the last heading before or in it."""
        name, headings = "", self.of(text, units)
        for heading in map(headings.get, range(len(units))):
            yield (name := heading.name if heading and not heading.line else name)

    def _heading(self, text: str, units: Sequence[Span], index: int) -> Heading | None:
        start, end = units[index]
        if inline := _WITH_A_COLON.match(text, start, end):
            role = self.role(inline["name"])
            if role in _ROLES[:5] and LATER_HEADING.search(text, inline.end(), end):
                return Heading(index, inline["name"], "technical", alone=False)
            return Heading(index, inline["name"], role, inline.end() == end)
        if later := LATER_HEADING.search(text, start, end):
            name = later[0].rstrip(": ")
            return Heading(index, name, self.role(name), alone=False)
        lead = end - start <= _LONGEST_LEAD and _LEAD.search(text, start, end)
        if lead and self.as_cue(lead["name"]).label != "present":
            return Heading(index, lead["name"], None, alone=True)
        shape = _SET_OFF.match(text, start, end)
        if not shape or not self._is_known(shape, text, units, index):
            return None
        name, alone = shape["name"], shape.end() == end
        role = self.role(name)
        opens = alone or "\n" in shape[0] or (role in _ROLES[4:] and not shape["item"])
        return Heading(index, name, role, alone, not opens, None if shape["colon"] else shape["mark"])

    def _is_known(self, shape: regex.Match, text: str, units: Sequence[Span], index: int) -> bool:
        """With no plain colon, words are a heading only if they name a part of a report or of the body."""
        name, (start, end) = shape["name"], units[index]
        if _BARE.fullmatch(text, start, end):
            return True
        if not name[0].isupper():
            return False
        if shape["stop"]:  # a scan may end each line so
            return name.isupper() and self.role(name) is not None
        parted = bool(shape["colon"] or shape["mark"] or shape["dash"])
        if not (parted or INDENT.match(text, start)):
            return False
        if self.role(name) or self._is_among(name, "referral") or self._is_a_place(name):
            return True
        if shape.end() < end or (shape["item"] and not shape["colon"]) or index + 1 == len(units):
            return False
        above_a_list = ITEM.match(text, units[index + 1][0]) and _CAPITALS.fullmatch(text, start, end)
        return bool(above_a_list or _BY_SIDE.fullmatch(text, *units[index + 1])) or self._awaits_a_list(name)

    def _awaits_a_list(self, name: str) -> bool:
        """As "Negative for" does. "Absent" may answer the line above it."""
        before, after = (
            any((mark.kind, mark.end) == (kind, len(name)) for mark in self._cues.marks(name + end))
            for kind, end in (("before", ":"), ("after", ""))
        )
        return before and not after

    def _is_an_answer(self, heading: Heading, found: dict[int, Heading]) -> bool:
        """As an organ on a line of its own is below "Site:", or in a list of organs."""
        if heading.role or not heading.alone or heading.mark != "" or not self._is_a_place(heading.name):
            return False
        above, below = found.get(heading.unit - 1), found.get(heading.unit + 1)
        return bool(
            (below and (below.role or below.mark is not None))
            or (above and above.alone and above.role not in _ROLES[4:])
        )

    def _in_context(self, headings: Sequence[Heading], text: str) -> Iterator[Heading]:
        """Some headings mean one thing in a clinical note, and another in the report of a test."""
        visit = max((heading.unit for heading in headings if self._is_among(heading.name, "visit")), default=0)
        reported = any(heading.role == "findings" for heading in headings)
        answered = (reported or any(self._is_among(h.name, "verdict") for h in headings)) and not _THE_SAME.search(text)
        for heading in headings:
            if heading.unit < visit and not reported and self._plain(heading.name).lower() == "history":
                yield replace(heading, role="other", witness=visit)  # it is the present illness
            elif answered and heading.unit >= visit and self._is_among(heading.name, "referral"):
                yield replace(heading, role="asked")
            else:
                yield heading

    def _role(self, name: str) -> str | None:
        """By its words, with or without those that say nothing. A long word may have a typing error."""
        roles = (role for role in _ROLES if self._is_among(name, role))
        if role := next(roles, None):
            return role
        lists, parts = self._cues.lists, PARTS.split(self._plain(name))
        if any(len(part.split()) > _MOST_MISSPELT for part in parts):
            return None
        meant = [list(filter(self._any_role.fullmatch, _misspellings(part))) for part in parts]
        return next((r for r in _ROLES if all(any(map(lists["headings", r].fullmatch, part)) for part in meant)), None)

    def _is_listed(self, name: str, kind: str) -> bool:
        """One of several parts, such as "INDICATION/HISTORY", is if each part is."""
        cues = self._cues
        listed = (cues.wording("{verdict}") if kind == "verdict" else cues.lists["headings", kind]).fullmatch
        names = (_WORD_BREAK.sub(" ", name), self._plain(name))
        return bool(listed(name)) or any(listed(n) or all(map(listed, PARTS.split(n))) for n in names)

    def _plain(self, name: str) -> str:
        return " ".join(self._cues.wording("{pertinent}").sub(" ", _WORD_BREAK.sub(" ", name)).split())

    def _names_a_place(self, name: str) -> bool:
        lexicon = self.lexicon
        meant = {lexicon.head(word.concepts) for word in lexicon.vocabulary.wording(name, correcting=False)}
        sides = lexicon.lists["sides"]
        return bool((meant & lexicon.sites and meant <= lexicon.sites | sides) or _SIDE.fullmatch(name))

    def _as_cue(self, name: str) -> Ruling:
        """What it says of a thing that follows it."""
        name = _THE_FOLLOWING.sub("", name)
        return self.grammar.rule(f"{name}: {_STAND_IN}", (len(name) + 2, len(name) + 3))


def _misspellings(name: str) -> Iterator[str]:
    """What may have been meant. "Material" is English, and so is no "Maternal"."""
    yield name
    if _SHORTEST_MISSPELT <= len(name) <= _LONGEST_MISSPELT and not all(map(is_english, name.split())):
        yield from swapped(name)
        for at in range(1, len(name)):
            yield name[:at] + name[at + 1 :]
            yield from (name[:at] + letter + name[at + skip :] for letter in ascii_lowercase for skip in (0, 1))

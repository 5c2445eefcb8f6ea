"""Where a text words each of a column's choices."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.spelling import american
from rationale_hf.text.units import Span, touches
from rationale_hf.values.choices import codes
from rationale_hf.values.choices.shorthand import short_forms
from rationale_hf.values.wording import further, is_organ, pattern, phrases, topics

# For each form, its table in wording.toml and what must stand on either side of it.
_TABLES = {
    "name": ("choices", r"(?<!\p{L})", r"(?!\w)"),
    "topic": ("about", r"(?<!\p{L})", r"(?!\w)"),
    "hint": ("hints", r"(?<!\w)", r"(?!\w)"),
    "sign": ("signs", r"(?<=\w)", r"(?=$|[\s/,;.)])"),
    "eye": ("eyes", r"(?<!\w)", r"(?!\w)(?<!(?:\d ?(?:mc?g|ml)|drops?|tablets?|PO|median) ..)"),
    "initial": ("initials", r"(?<![\w/]|\d ?)", r"(?=\.? \p{L}|(?<=\))(?:[,:.]|$))"),
}
_PRECEDENCE = {"wording": 0, "numeral": 2}  # where two forms have the same words
_REMEMBERED = 32  # texts
_ROOT = 4  # letters that "rectal" has of "rectum"
_PLACE = regex.compile(r"(\p{L}+) (\p{L}+)")
_MENU = regex.compile(r"\([^()]{1,80}\)\s*:\s*")
_PREFIXED = r"(?<=\b(?:non[\s.:\p{Pd}]+|(?:ex|adeno|muco)[ -]))"
_SIDED = regex.compile(r"(left|right) (.+)", regex.I)


class Occurrence(NamedTuple):
    span: Span
    choice: str
    form: str  # one of _TABLES, "numeral", "code", the user's further "wording", or the lexicon's "synonym"


class Occurrences:
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        self._entry, self._lexicon, self.topics = entry, lexicon, topics(" ".join([name, *entry["terms"]]))
        # The lexicon has "raised" for "high", which holds of an amount and not of a grade.
        self._is_graded = bool(pattern(r"\b(?:grade|risk)\b").search(name))
        self.is_roundabout = bool(pattern("{roundabout}").search(name)) and not entry.get("exact")
        self._searches = [(search, choice, form) for choice in entry["choices"] for search, form in self._of(choice)]
        self.find = lru_cache(_REMEMBERED)(self._find)  # a report is searched for its value, stand-ins and traces

    def _find(self, text: str) -> list[Occurrence]:
        """In reading order."""
        found = [Occurrence(m.span(), *rest) for search, *rest in self._searches for m in search.finditer(text)]
        kept, taken = [], set[int]()
        # Of those that overlap, the longest; and of "T1" and "T1c", the narrower.
        for one in sorted(
            found, key=lambda one: (one.span[0] - one.span[1], _PRECEDENCE.get(one.form, 1), -len(one.choice))
        ):
            if taken.isdisjoint(range(*one.span)) and not pattern(_PREFIXED).match(text, one.span[0]):
                kept.append(one)
                taken.update(range(*one.span))
        # The options in "Side (left/right): right" are not its answer.
        starts = {one.span[0] for one in kept}
        menus = [menu.span() for menu in _MENU.finditer(text) if menu.end() in starts]
        return sorted(one for one in kept if not touches(one.span, menus))

    def _of(self, choice: str) -> Iterator[tuple[regex.Pattern, str]]:
        own = self._entry["choices"][choice]
        alternatives = [] if self._entry.get("exact") or " or " not in choice else choice.split(" or ")
        alternatives = (
            alternatives if not any(map(pattern("{everyday}|more|less|\\w+er").fullmatch, alternatives)) else []
        )
        if not self._entry.get("exact"):
            yield from self._further((choice, *alternatives, *own))
        roundabout = self.is_roundabout and any(further([choice], "about", topic) for topic in self.topics)
        if roundabout:  # a "left hemiparesis" says nothing of the handedness, but a form's "Handedness: left" does
            yield pattern(rf"(?<=(?:{{roundabout}})(?: status)?[\s:=-]+){regex.escape(choice)}\b"), "name"
        for text in own if roundabout else (choice, *alternatives, *own):
            if codes.is_numeral(text):
                yield regex.compile(codes.numeral(text), regex.I), "numeral"
            elif codes.is_code(text):
                yield regex.compile(codes.code(text)), "code"
            else:
                yield _spellings([text]), "wording" if text in own else "name"
                yield _spellings(self._synonyms(text)), "synonym"
                if regex.fullmatch(r"\w{3,}ectomy", text, regex.I):  # a hemicolectomy is a colectomy
                    yield pattern(rf"\b\p{{L}}+{text}\b"), "synonym"

    def _further(self, texts: tuple[str, ...]) -> Iterator[tuple[regex.Pattern, str]]:
        for form, (table, before, after) in _TABLES.items():
            keys = [(table, topic) for topic in self.topics] if form == "topic" else [(table,)]
            keys = [] if self.is_roundabout and form != "topic" else keys
            if sources := [source for key in keys for source in further(texts, *key)]:
                yield pattern(rf"{before}(?:{'|'.join(sources)}){after}"), form
        for short in (short for text in texts for short in short_forms(text)):  # "PR" needs the column's name
            yield (
                pattern(rf"(?<![\w/])(?-i:{short})(?![\w/+-])"),
                "name" if len(short) > 2 and short.isupper() else "numeral",
            )
        for sided in filter(None, map(_SIDED.fullmatch, texts)):  # "the lower lobe of the left lung"
            yield phrases(tuple(f"{sided[2]} {word} the {sided[1]}" for word in ("of", "on"))), "name"
        for pair in filter(None, map(_PLACE.fullmatch, texts)):  # "Colon, sigmoid"
            if is_organ(pair[0]):
                yield pattern(rf"\b{pair[2]}\s*[,(]\s*{pair[1]}\b(?!\s+\w)"), "name"

    def _synonyms(self, text: str) -> list[str]:
        """The lexicon's words for an organ also name its parts, so only those count that begin as it does."""
        vocabulary = self._lexicon.vocabulary
        if self._entry.get("exact") or self._is_graded:
            return []
        concepts = vocabulary.exactly(text) or ()
        root = text[:_ROOT].casefold() if concepts and self._lexicon.sites.issuperset(concepts) else ""
        written = {other.casefold() for choice, more in self._entry["choices"].items() for other in (choice, *more)}
        meant = self._lexicon.concepts_in(text)
        rewritten = (r.text for r in self._lexicon.rewrites_for(meant, ("same",)) if meant == set(r.meant))
        same = [other for other in (*vocabulary.synonyms.get(concepts, []), *rewritten) if other[0] != "-"]
        return [other for other in same if other.casefold() not in written and other.casefold().startswith(root)]


def _spellings(texts: Sequence[str]) -> regex.Pattern:
    short = (form for text in texts if len(text) == 2 for form in (text.upper(), text.capitalize()))
    british = (regex.sub(r"(?<=\b[ch]|\bp(?=ed)|[mnh](?=emi))e(?=\w{3})", "ae", text) for text in texts)
    adverbs = (f"{text}ly" for text in texts if regex.fullmatch(r"\p{L}{3,}(?:al|ive|ar|ous)", text))
    adverbs = (text for text in adverbs if not pattern("{everyday}").fullmatch(text[:-2]))
    titres = (text.replace(":", "/") for text in texts if text.startswith("1:"))
    return phrases(tuple(dict.fromkeys((*texts, *short, *titres, *adverbs, *british, *map(american, texts)))))

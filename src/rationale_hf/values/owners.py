"""Which thing a size belongs to: the mass, and not the specimen, the cyst beside it or the way to the margin."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Tie
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity
from rationale_hf.values.wording import aspects, pattern

_OF_SIZE = r"(?:\s*\([^()]{0,30}\))?(?:\s*in\s+(?:\w+\s+){0,2}?{size}|\s*{size}|\s+of(?!\s+(?:the|an?)\b))?"
_HEDGES = r"(?:(?:about|approx\w*|up\s+to|at\s+least|now|only|roughly|around|\w+ly|[~(])\s*)*$"
_PREDICATE = r"(?:{measures}|{size}(?:\s+(?:of|is|was))?|[:=])[\s.]*" + _HEDGES
_ARTICLE = r"\b(?:an?|the|this|one|single|another|second)\s+(?:(?!{measures}|{preposition}|{stop})[\p{L}-]+,?\s+){0,4}$"
_NOUN_PHRASE = (
    r"(?:[\s,/-]*(?!{preposition}|{stop}|{object}|{measures})\p{L}+"
    r"|(?<={colour})\s+(?:to|and)\b|(?<=area|focus|region)\s+of\b){1,12}"
)
# A verb of the sentence's own subject, as against one of the noun before "which".
_FINITE = r"(?<!(?:that|which)\s+(?:\w+ly\s+|now\s+)?|(?:that|which)\b[^,]*\band\s+){finite}\s*" + _HEDGES
# No word before one of these says what aspect of a thing the number gives.
_FRESH_START = (
    r"\d\s*[cm]m|[;,]|\band\b|{size}(?!\s+of\s+invasion)|\ban?\b(?=[\s\w]{0,20}$)(?!.*\bof\b)"
    r"|{measures}(?<!(?:{aspects.depth}|{aspects.circumference}|distance|(?<!with.*)margin)\W+\w+)"
)
_NEW_PHRASE = r"\bwhich\s+(?=the)|[,:](?!\s*\w+(?:ed|ar|ic|al)\b)|\b(?:is|are)\s+an?\b"
_ITEM = r"(?r);|\.\s+(?=-)"
_SIZE_LABEL = r"(?:[\s:=.,-]|\([^()]*\)|{size}|{idle}|is|invasive|component|focus)*"
_CARRIED = (
    r"\W*(?:{pronoun}[^,;:]{0,40}|(?:(?:{idle}|additional|gross)\s+)*{size}[^,;\d]{0,30}|{measures}\s*)" + _HEDGES
)
_OF_TISSUE = r"^\s+of\s+(?:[\w-]+\s+){0,2}(?:fat|adipose|fibroadipose)\b"  # "a mass of fat"
_ITS_ASPECT = r"\s*(?:{aspects.depth}\s*)?(?:[:=]|of|is|{measures})?\s*"
_NO_OWNER: tuple[Tie, Span | None] = Tie.NONE, None
_FURTHEST_CARRY = 4  # passages
_NEAR, _LEAD = 60, 25  # characters


@dataclass(frozen=True)
class _Noun:
    span: Span
    role: str  # "own", "site", "feature" or "rival"


class Owners:
    def __init__(self, passages: Passages, things: Sequence[Mention], aspect: str | None, asked: str) -> None:
        """`asked` has the column's own words."""
        self._passages, self._text, self._aspect, self._asked = passages, passages.text, aspect, asked.casefold()
        self._things = sorted(thing.span for thing in things)
        # What the endometrium measures is its thickness.
        tokens = (token for thing in things[:1] for _, token in passages.tokens(*thing.span))
        self._is_layer = "thick" in self._asked and all(token.role == "site" for token in tokens)

    def of(self, quantity: Quantity) -> tuple[Tie, Span | None]:
        if not self._things:
            return Tie.NONE, None
        text, (start, end) = self._text, quantity.span
        first, last = self._passages.around(quantity.span)
        aspect = self._aspect_of(quantity, first, last)
        if aspect != self._aspect and not (aspect is None and self._is_layer and quantity.form == "single"):
            return Tie.NONE, None
        near = max(first, start - _NEAR)
        predicate = pattern(_PREDICATE).search(text, near, start)
        if quantity.unit is None and not (predicate and pattern("{measures}|{size}").search(text, near, start)):
            return Tie.NONE, None
        if aspect:
            return self._of_aspect(start, first, last)
        described = pattern(_OF_SIZE + f"(?P<phrase>{_NOUN_PHRASE})?").match(text, end, last)
        nouns = self._nouns(*described.span("phrase")) if described and described["phrase"] else []
        nouns = [noun for noun in nouns if noun.role != "feature"]
        attached = bool(nouns) and "," not in text[end : nouns[0].span[0]].lstrip(" .")[:1]
        article = pattern(_ARTICLE).search(text, near, start)
        if article and article[0].rstrip().endswith(",") and text.startswith(",", end):  # "A mass, 3 cm, fills it."
            article, nouns = None, []
        if nouns and (article or (attached and not pattern("{measures}\\s*" + _HEDGES).search(text, near, start))):
            head = self._head(nouns)
            if head.role == "own":
                return self._checked(Tie.SAID, head.span)
            if not predicate or article:
                return Tie.NONE, None
        if article and not self._nouns(article.start(), start):
            return Tie.NONE, None
        return self._before(quantity, first)

    def is_unsure(self, quantity: Quantity, owner: Span | None) -> bool:
        """Whether other statements stand between the two, or several things share a list of sizes."""
        passages = self._passages
        far = owner is not None and passages.index(quantity.span[0]) - passages.index(owner[0]) > 1
        return far or "respectively" in self._text[quantity.span[1] : passages.around(quantity.span)[1]]

    def _aspect_of(self, quantity: Quantity, first: int, last: int) -> str | None:
        text, (start, end) = self._text, quantity.span
        if pattern(r"[\s.,)]*{places.after}(?!\s+(?:an?\s+)?\d)").match(text, end, last):
            return "distance"
        if after := pattern(r"\s*(?:in\s+(?:\w+\s+)?)?\p{L}+").match(text, end, last):
            if (aspect := aspect_in(after[0])) and quantity.form != "dimensions":
                return aspect
            if pattern("{size}").search(after[0]):
                return None
        if quantity.form == "dimensions":
            return None
        before = pattern(_FRESH_START).split(text[max(first, start - 2 * _NEAR) : start])[-1]
        return aspect_in(before) or ("distance" if pattern(r"{places.before}\s*" + _HEDGES).search(before) else None)

    def _of_aspect(self, start: int, first: int, last: int) -> tuple[Tie, Span | None]:
        """The nearest thing, unless another noun has the aspect, as in "wall thickness 12 mm"."""
        nouns = self._nouns(first, last)
        own = min((noun.span for noun in nouns if noun.role == "own"), key=lambda s: abs(s[0] - start), default=None)
        before = next((noun for noun in nouns[::-1] if noun.span[1] <= start and noun.role != "feature"), None)
        another = before and before.role != "own" and pattern(_ITS_ASPECT).fullmatch(self._text, before.span[1], start)
        return Tie.NONE if not own else Tie.NEAR if another and self._aspect != "distance" else Tie.SAID, own

    def _head(self, nouns: list[_Noun]) -> _Noun:
        """The last of the nouns that stand together, as in "breast mass" and "tumour bed"."""
        head = nouns[0]
        for noun in nouns[1:]:
            between = self._text[head.span[1] : noun.span[0]]
            if head.role != "site" and between.strip(" -"):
                break
            head = head if (head.role, noun.role) == ("own", "site") else noun
        return head

    def _before(self, quantity: Quantity, first: int) -> tuple[Tie, Span | None]:
        """The subject of "measures", and otherwise the nearest noun that does not only say where the thing is."""
        text, start = self._text, quantity.span[0]
        item = pattern(_ITEM).search(text, first, start)
        if item and self._nouns(item.end(), start):
            first = item.end()
        groups = self._compounds(first, start)
        if not groups:
            return self._carried(quantity, first)
        finite, tie = pattern(_FINITE).search(text, first, start), Tie.SAID
        for at, (opening, noun) in reversed(list(enumerate(groups))):
            if noun.role == "own" and pattern(_SIZE_LABEL).fullmatch(text, noun.span[1], start):
                sized = pattern("{size}").search(text, max(noun.span[0] - _LEAD, first), start)
                if sized or not finite:
                    labelled = sized and regex.search("[:=-]", text[sized.end() : start])
                    return self._checked(Tie.LABELLED if labelled else tie, noun.span)
            gap = text[groups[at - 1][1].span[1] : opening] if at else ""
            lead = pattern(_NEW_PHRASE).split(gap)[-1]
            placed = pattern("{preposition}").search(lead)
            if finite and (placed or pattern("{object}").search(lead)):
                continue
            if noun.role == "own":
                return self._checked(tie, noun.span)
            # "Carcinoma, left breast, 2 cm"
            listed = (
                noun.role == "site" and "," in gap and not pattern("{finite}|{measures}").search(text, opening, start)
            )
            if not (placed or listed):
                break
            tie = tie if noun.role == "site" and placed else Tie.INFERRED
        return Tie.NONE, None

    def _compounds(self, start: int, end: int) -> list[tuple[int, _Noun]]:
        """Each run of nouns, by where it begins and its last one."""
        groups: list[tuple[int, _Noun]] = []
        for noun in (noun for noun in self._nouns(start, end) if noun.role != "feature"):
            joined = groups and not self._text[groups[-1][1].span[1] : noun.span[0]].strip(" -")
            groups.append((groups.pop()[0] if joined else noun.span[0], noun))
        return groups

    def _carried(self, quantity: Quantity, first: int) -> tuple[Tie, Span | None]:
        """ "It measures 2 cm", or "Size: 2 cm" in a list below the thing."""
        passages = self._passages
        if not pattern(_CARRIED).fullmatch(self._text, first, quantity.span[0]):
            return Tie.NONE, None
        here, nearest = passages.index(first), _NO_OWNER
        for index in range(here - 1, max(here - 1 - _FURTHEST_CARRY, -1), -1):
            nouns = [noun for noun in self._nouns(*passages.spans[index]) if noun.role in ("own", "rival")]
            if own := [noun for noun in nouns if noun.role == "own"]:
                plain = index == here - 1 and len(own) == len(nouns)
                labelled = pattern(r"{size}[^,;]*[:=]").search(self._text, first, quantity.span[0])
                found = self._checked(Tie.LABELLED if labelled else Tie.SAID if plain else Tie.INFERRED, own[-1].span)
                if found[0] > Tie.NEAR:
                    return found
                nearest = nearest if nearest[0] else found  # a line about its in situ part may stand between
            elif nouns:
                break
        return nearest

    def _checked(self, tie: Tie, owner: Span) -> tuple[Tie, Span | None]:
        """A "metastatic carcinoma" is not the tumour."""
        start = max(self._passages.around(owner)[0], owner[0] - _LEAD)
        before = regex.split(r"[,;:]|\b(?:and|with)\b", self._text[start : owner[0]], flags=regex.I)[-1]
        words = pattern("{other}").findall(before + self._text[owner[0] : owner[1] + 9])
        words += pattern(_OF_TISSUE).findall(self._text[owner[1] : owner[1] + 2 * _LEAD])
        return (Tie.NEAR if any(word.casefold() not in self._asked for word in words) else tie), owner

    def _nouns(self, start: int, end: int) -> list[_Noun]:
        things = self._things[bisect_left(self._things, (start, 0)) : bisect_left(self._things, (end, 0))]
        nouns = [_Noun((left, min(right, end)), "own") for left, right in things]
        listed = pattern("(?P<feature>{feature})|{rival}").finditer(self._text, start, end)
        others = [_Noun(match.span(), "feature" if match["feature"] else "rival") for match in listed]
        others += [
            _Noun(span, "site" if token.role == "site" else "rival")
            for span, token in self._passages.tokens(start, end)
            if token.role in ("thing", "site") and not token.adjective and not pattern("{size}").fullmatch(token.text)
        ]
        for other in others:
            if all(other.span[1] <= noun.span[0] or noun.span[1] <= other.span[0] for noun in nouns):
                nouns.append(other)
        return sorted(nouns, key=lambda noun: noun.span)


def aspect_in(words: str) -> str | None:
    return next((aspect for aspect in aspects() if pattern(f"{{aspects.{aspect}}}").search(words)), None)

"""Which thing a size belongs to: the mass, and not the specimen, the cyst beside it or the way to the margin."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Tie
from rationale_hf.values.numbers.aspects import HEDGES, Aspects
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, after_and
from rationale_hf.values.wording import pattern

Owned = tuple[Tie, Span | None]  # how firmly, and by which words

_OF_SIZE = r"(?:\s*\([^()]{0,30}\))?(?:\s*in\s+(?:\w+\s+){0,2}?{size}|\s*{size}|\s+of(?!\s+(?:the|an?)\b))?"
_PREDICATE = r"(?:{measures}|{size}(?:\s+(?:of|is|was))?|[:=])[\s.]*" + HEDGES
_ARTICLE = (
    r"\b(?:an?|the|this|one|single|another|second)\s+"
    r"(?:(?!{measures}|{preposition}|{stop}|{object}|large(?:st|r)\s+$)[\p{L}-]+,?\s+){0,4}$"
)
_NOUN_PHRASE = (
    r"(?!,\s+(?:the|an?|while|whereas)\b)(?:[\s,/-]*(?!{preposition}|{stop}|{object}|{measures})\p{L}+"
    r"|(?<=grade)\s+\d\b|(?<={colour}|\w{3}(?:ic|ed|ar|ous|ery))\s+(?:to|and)\b(?!\s+(?:the|an?)\b)|(?<=area|focus|region)\s+of\b){1,12}"
)
# A verb of the sentence's own subject, as against one of the noun before "which".
_FINITE = r"(?<!(?:that|which)\s+(?:\w+ly\s+|now\s+)?|(?:that|which)\b[^,]*\band\s+){finite}\s*" + HEDGES
# "The mass is hard and measures", "A tumour occupies the lip and measures"
_SECOND_VERB = (
    r"\s+(?:is|was|\p{L}{3,}(?:[^s]s|ed)(?=\s+(?:the|an?|from|in|into|to)\b))"
    r"\s+(?:(?!which|that|while|whereas|, the|{object})[^;])*\band\s+"
)
# "A mass that abuts the pleura and measures"
_IN_ITS_CLAUSE = r",?\s+(?:that|which)\s+(?:(?!which|that|{object})[^;,])*\band\s+{finite}\s*" + HEDGES
_AS_A_VERB = r"\p{L}+(?:[^su]s|ing)\s+the\b"  # "the tumour obstructs the bronchus"
_NEW_PHRASE = r"\bwhich\s+(?=the)|[,:](?!\s*\w+(?:ed|ar|ic|al)\b)|\b(?:is|are)\s+an?\b"
_ITEM = r"(?r);|\.\s+(?=-)"
_SIZE_LABEL = r"(?:[\s:=.,-]|\([^()]*\)|{size}|{idle}|is|invasive|component|(?:multi|uni)focal|contiguous|focus)*"
_CARRIED = (
    r"\W*(?:\d\d?[.)]\s*)?(?:{pronoun}[^,;:]{0,40}|(?:(?:{idle}|additional|gross)\s+)*{size}[^,;\d]{0,30}|{measures}\s*)"
    + HEDGES
)
_OF_TISSUE = r"^\s+of\s+(?:[\w-]+\s+){0,2}(?:fat|adipose|fibroadipose)\b"  # "a mass of fat"
_ITS_OFFSHOOT = r"^(?:\s+|-(?=bearing))(thromb(?:us|i)|necrosis|implants?|embol(?:us|i)|deposits?"
_ITS_OFFSHOOT += r"|slices?|sections?|cells|nests?|stalk|pedicle|bearing)\b(?!\s*:)"
_ITS_BED = r"(?<=(?:carcinoma|melanoma)\b.{0,30})\barising\s+(?:in|within|from)\s+an?\s+"
_ITS_BED += r"(?:(?!{object}|{stop})[\w.-]+\s+){0,6}$"
_ITS_SIZE = r"[\s(]*(?:(?:which|that)\s+)?(?:[:=]|of|is|{measures})?\s*" + HEDGES
_ITS_ASPECT = r"\s*(?:{aspects.depth}\s*)?(?:[:=]|of|is|{measures})?\s*"
# "LVIDd 4.6 cm, LVIDs 3.0 cm"
_NEXT_IN_LIST = r"\d[^,;]{0,20}[,;]\s+(?P<name>(?-i:\p{Lu}{2}\p{L}{0,4}))(?<!{size}|{link}|AND|AP|CC)[\s:=]+$"
_IN_AGGREGATE = r"\baggregat(?:es?|ing)\s+to\s+" + HEDGES
_OF_PIECES = r"\s+(?:aggregate\s+of|in\s+aggregate)\b"
_AMONG_ADJECTIVES = r"(?<=\b(?:small|medium|large|tiny|single|solitary), )"  # "a small, 5 mm, mobile vegetation"
_THEN_A_COMMA = r"[ .]*(?:\([^()]*\))?,"
_SHOWN = r"(?<=\b(?:show|reveal|demonstrat|two|are|were)\w*,?\s)"
_ASIDE = r"\([^()]*\d[^()]*\)"  # "grade 3 (tubules 3, nuclei 3, mitoses 2), measuring"
# 'Labelled "renal mass" is', "Kidney with tumour,", "Tumour submitted for banking measures"
_AS_A_SPECIMEN = (
    r"(?:\b(?:label+ed|designated)\W+(?:\w+\W+){0,4}?(?:{disease}|{vague})\W*|^\W*\w+\s+with\s+(?:tumou?r|mass),\s*"
    r"|\b(?:piece|sample)\s+of\s+(?:the\s+)?tumou?r,?\s+|\b(?:submitted|taken|sent)\s+for\s+(?:\w+\s+){1,2})(?:{measures}\s+)?$"
)
_A_LUMP = r"(?<=\btumou?r )node\b"  # as a translation calls the tumour itself
_NO_NOUN = "{size}|{spreads}|{colour}"
_NO_OWNER: Owned = Tie.NONE, None
_FURTHEST_CARRY = 4  # passages
_NEAR, _LEAD = 60, 25  # characters


@dataclass(frozen=True)
class _Noun:
    span: Span
    role: str  # "own", "site", "feature" or "rival"


class Owners:
    def __init__(self, passages: Passages, things: Sequence[Mention], aspect: str | None, asked: str) -> None:
        """`asked` has the column's own words."""
        self._passages, self._text, self._aspect, self._asked = (
            passages,
            passages.text,
            aspect,
            asked.casefold(),
        )
        # A mention may have a number inside it: "invades 14 mm into the myometrium".
        inner = (pattern(r"\s+\d+(?:\.\d+)?\s*[cm]m\b").search(self._text, *thing.span) for thing in things)
        self._things = sorted((t.span[0], n.start() if n else t.span[1]) for t, n in zip(things, inner, strict=True))
        self._aspects = Aspects(self._text, self._things, self._asked)
        # What the endometrium measures is its thickness.
        tokens = (token for thing in things[:1] for _, token in passages.tokens(*thing.span))
        self._is_organ = all(token.role in ("site", "qualifier") for token in tokens)
        self._is_layer = "thick" in self._asked and self._is_organ

    def of(self, quantity: Quantity) -> Owned:
        tie, owner = self._owner(quantity) if self._things else _NO_OWNER
        crosswise = tie and self._aspects.is_crosswise(quantity, *self._passages.around(quantity.span))
        return Tie.NEAR if crosswise else tie, owner

    def _owner(self, quantity: Quantity) -> Owned:
        text, (start, end) = self._text, quantity.span
        first, last = self._passages.around(quantity.span)
        near = max(first, start - _NEAR)
        predicate = pattern(_PREDICATE).search(text, near, start)
        second = after_and(text, quantity)
        if second and quantity.form == second.form == "dimensions" and pattern(_SHOWN).match(text, start):
            return self._owner(second)  # "CT showed 5 x 4 cm and 2 x 2 cm masses"
        if second and quantity.form == second.form == "dimensions" and text.endswith("(", 0, start):
            return self._owner(second)  # "two lesions (8 x 7 mm and 6 x 4 mm)"
        sized = quantity.form == "dimensions" or (predicate and pattern("{measures}|{size}").search(text, near, start))
        if quantity.unit is None and not sized:
            return _NO_OWNER
        aspect = self._aspects.of(quantity, first, last)
        if aspect != self._aspect and not (aspect is None and self._is_layer and quantity.form == "single"):
            return _NO_OWNER
        if self._aspects.is_another(quantity, first, last):
            return _NO_OWNER
        pooled = pattern(_IN_AGGREGATE).search(text, near, start) or pattern(_OF_PIECES).match(text, end)
        if pooled and "aggregate" not in self._asked:
            return self._beside(first, start, last)
        if aspect:
            return self._of_aspect(start, first, last)
        label = pattern(_NEXT_IN_LIST).search(text, near, start)
        if label and not any(noun.role == "own" for noun in self._nouns(*label.span("name"))):
            return _NO_OWNER
        described = pattern(_OF_SIZE + f"(?P<phrase>{_NOUN_PHRASE})?").match(text, end, last)
        nouns = self._nouns(*described.span("phrase")) if described and described["phrase"] else []
        nouns = [noun for noun in nouns if noun.role != "feature"]
        among_adjectives = pattern(_AMONG_ADJECTIVES).match(text, start)
        attached = bool(nouns) and (among_adjectives or not pattern(_THEN_A_COMMA).match(text, end))
        article = pattern(_ARTICLE).search(text, near, start)
        if (
            article and article[0].rstrip().endswith(",") and text.startswith(",", end) and not among_adjectives
        ):  # "A mass, 3 cm, fills it."
            article, nouns = None, []
        if attached and not article and pattern(r"[\s:=]+\d").match(text, described.end("phrase"), last):
            nouns = []  # in "LVEDD 48 mm IVS 11 mm" the next noun has a number of its own
        if nouns and (article or (attached and not pattern("{measures}\\s*" + HEDGES).search(text, near, start))):
            head = self._head(nouns)
            if head.role == "own":
                return _NO_OWNER if self._only_places(head) else self._checked(Tie.SAID, head.span)
            if not predicate or article or (self._is_organ and head.role == "rival"):
                return _NO_OWNER
        # The noun may begin before the article, as "head of the pancreas" does.
        if article and not touches(article.span(), [noun.span for noun in self._nouns(first, start)]):
            return self._beside(first, start, last)
        tie, owner = self._before(quantity, first)
        return (tie, owner) if tie or quantity.unit is None else self._beside(first, start, last)

    def _beside(self, first: int, start: int, last: int) -> Owned:
        """It may be the thing's, if no other noun has a claim to it."""
        nouns = self._nouns(first, last)
        own = next((noun.span for noun in nouns if noun.role == "own"), None)
        nearest = next((noun for noun in nouns[::-1] if noun.span[1] <= start and noun.role != "feature"), None)
        claimed = nearest and nearest.role != "own" and pattern(_ITS_SIZE).fullmatch(self._text, nearest.span[1], start)
        if own and not claimed:
            return Tie.NEAR, own
        here, index = self._passages.index(start), self._passages.index
        close = any(abs(index(thing[0]) - here) <= _FURTHEST_CARRY for thing in self._things)
        free = close and not any(noun.role in ("rival", "site") and noun.span[1] <= start for noun in nouns)
        return (Tie.NEAR, min(self._things, key=lambda thing: abs(thing[0] - start))) if free else _NO_OWNER

    def is_unsure(self, quantity: Quantity, owner: Span | None) -> bool:
        """Whether other statements stand between the two, several things share a list of sizes, or it may be the
        size of the specimen."""
        passages = self._passages
        whole = owner and quantity.form == "dimensions" and "specimen" not in self._asked
        if whole and pattern(_AS_A_SPECIMEN).search(self._text, passages.around(quantity.span)[0], quantity.span[0]):
            return True
        far = owner is not None and passages.index(quantity.span[0]) - passages.index(owner[0]) > 1
        return far or "respectively" in self._text[quantity.span[1] : passages.around(quantity.span)[1]]

    def _of_aspect(self, start: int, first: int, last: int) -> Owned:
        """The nearest thing, unless another noun has the aspect, as in "wall thickness 12 mm"."""
        nouns = self._nouns(first, last)
        own = min((noun.span for noun in nouns if noun.role == "own"), key=lambda s: abs(s[0] - start), default=None)
        before = next((noun for noun in nouns[::-1] if noun.span[1] <= start and noun.role != "feature"), None)
        another = before and before.role != "own" and pattern(_ITS_ASPECT).fullmatch(self._text, before.span[1], start)
        another = self._is_incidental(first, last) if self._aspect == "distance" else another
        return Tie.NONE if not own else Tie.NEAR if another else Tie.SAID, own

    def _is_incidental(self, first: int, last: int) -> bool:
        """Whether the passage, or the one that its "this" points back to, is about a polyp or the like alone."""
        if pattern(r"\W*(?:it|this)\s+(?:is|lies)").match(self._text, first):
            first = self._passages.spans[max(self._passages.index(first) - 1, 0)][0]
        other = pattern("{incidental}").search(self._text, first, last)
        tumour = pattern("{disease}|{vague}").search(self._text, first, last)
        return bool(other and not tumour and other[0].casefold().removesuffix("s") not in self._asked)

    def _head(self, nouns: list[_Noun]) -> _Noun:
        """The last of the nouns that stand together, as in "breast mass" and "tumour bed"."""
        head = nouns[0]
        for noun in nouns[1:]:
            between = self._text[head.span[1] : noun.span[0]]
            if head.role != "site" and between.strip(" -"):
                break
            head = head if (head.role, noun.role) == ("own", "site") else noun
        return head

    def _only_places(self, noun: _Noun) -> bool:
        """As the organ does in "a 14 cm splenic, partly cystic mass"."""
        return self._is_organ and all(token.adjective for _, token in list(self._passages.tokens(*noun.span))[-1:])

    def _before(self, quantity: Quantity, first: int) -> Owned:
        """The subject of "measures", and otherwise the nearest noun that does not only say where the thing is."""
        text, start = self._text, quantity.span[0]
        item = pattern(_ITEM).search(text, first, start)
        if item and self._nouns(item.end(), start):
            first = item.end()
        groups = self._compounds(first, start)
        if not groups:
            return self._carried(quantity, first)
        finite, tie = pattern(_FINITE).search(text, first, start), Tie.SAID
        if (
            finite
            and groups[0][1].role == "own"
            and pattern(_SECOND_VERB).fullmatch(text, groups[0][1].span[1], finite.start())
        ):
            return self._checked(tie, groups[0][1].span)
        for _, noun in groups:
            if noun.role == "own" and pattern(_IN_ITS_CLAUSE).fullmatch(text, noun.span[1], start):
                return self._checked(tie, noun.span)
        for at, (opening, noun) in reversed(list(enumerate(groups))):
            if noun.role == "own" and pattern(_SIZE_LABEL).fullmatch(text, noun.span[1], start):
                sized = pattern("{size}").search(text, max(noun.span[0] - _LEAD, first), start)
                if sized or not finite:
                    labelled = sized and regex.search("[:=-]", text[sized.end() : start])
                    return self._checked(Tie.LABELLED if labelled else tie, noun.span)
            gap = text[groups[at - 1][1].span[1] : opening] if at else ""
            lead = pattern(_NEW_PHRASE).split(pattern(r"\([^()]*\)").sub("", gap))[-1]
            placed = pattern("{preposition}").search(lead)
            if finite and (placed or pattern("{object}").search(lead)):
                continue
            if noun.role == "own":
                holds = self._is_organ and any(other.role == "rival" for _, other in groups[:at])
                within = holds and pattern(r"(?!of\b){preposition}").search(lead)  # "a cyst in the spleen, 2 cm"
                return _NO_OWNER if within else self._checked(tie, noun.span)
            # "Carcinoma, left breast, 2 cm"
            listed = (
                noun.role == "site" and "," in gap and not pattern("{finite}|{measures}").search(text, opening, start)
            )
            if not (placed or listed):
                break
            tie = tie if noun.role == "site" and placed else Tie.INFERRED
        return _NO_OWNER

    def _compounds(self, start: int, end: int) -> list[tuple[int, _Noun]]:
        """Each run of nouns, by where it begins and its last one."""
        groups: list[tuple[int, _Noun]] = []
        asides = [match.span() for match in pattern(_ASIDE).finditer(self._text, start, end)]
        nouns = (noun for noun in self._nouns(start, end) if noun.role == "own" or not touches(noun.span, asides))
        for noun in (noun for noun in nouns if noun.role != "feature"):
            joined = groups and not self._text[groups[-1][1].span[1] : noun.span[0]].strip(" -")
            groups.append((groups.pop()[0] if joined else noun.span[0], noun))
        return groups

    def _carried(self, quantity: Quantity, first: int) -> Owned:
        """ "It measures 2 cm", or "Size: 2 cm" in a list below the thing."""
        passages = self._passages
        if not pattern(_CARRIED).fullmatch(self._text, first, quantity.span[0]):
            return _NO_OWNER
        here, nearest = passages.index(first), _NO_OWNER
        for index in range(here - 1, max(here - 1 - _FURTHEST_CARRY, -1), -1):
            nouns = [noun for noun in self._nouns(*passages.spans[index]) if noun.role in ("own", "rival")]
            if own := [noun for noun in nouns if noun.role == "own"]:
                plain = index == here - 1 and len(own) == len(nouns)
                labelled = pattern(r"^(?!\W*additional).*{size}[^,;]*[:=]").search(self._text[first : quantity.span[0]])
                found = self._checked(Tie.LABELLED if labelled else Tie.SAID if plain else Tie.INFERRED, own[-1].span)
                if found[0] > Tie.NEAR:
                    return found
                nearest = nearest if nearest[0] else found  # a line about its in situ part may stand between
            elif nouns:
                break
        return nearest

    def _checked(self, tie: Tie, owner: Span) -> Owned:
        """A "metastatic carcinoma" is not the tumour."""
        start = max(self._passages.around(owner)[0], owner[0] - _LEAD)
        before = regex.split(r"[,;:]|\b(?:and|with)\b", self._text[start : owner[0]], flags=regex.I)[-1]
        words = pattern("{other}").findall(before + self._text[owner[0] : owner[1] + 9])
        if "tumor" not in self._passages.concepts(owner):  # "metastasis in one node, largest focus 4 cm"
            words += pattern(r"metasta\w+").findall(self._text, self._passages.around(owner)[0], owner[0])
        words += pattern(_ITS_OFFSHOOT).findall(self._text[owner[1] : owner[1] + _LEAD])
        words += pattern(_ITS_BED).findall(self._text, self._passages.around(owner)[0], owner[0])
        words += pattern(_OF_TISSUE).findall(self._text[owner[1] : owner[1] + 2 * _LEAD])
        asked = f"{self._asked} metastasis metastases" if "lesion" in self._asked else self._asked
        return (Tie.NEAR if any(word.casefold() not in asked for word in words) else tie), owner

    def _nouns(self, start: int, end: int) -> list[_Noun]:
        things = self._things[bisect_left(self._things, (start, 0)) : bisect_left(self._things, (end, 0))]
        nouns = [_Noun((left, min(right, end)), "own") for left, right in things]
        listed = pattern("(?P<feature>{feature})|{rival}").finditer(self._text, start, end)
        others = [_Noun(match.span(), "feature" if match["feature"] else "rival") for match in listed]
        others += [
            _Noun(span, "site" if token.role == "site" else "rival")
            for span, token in self._passages.tokens(start, end)
            if token.role in ("thing", "site") and not token.adjective and not pattern(_NO_NOUN).fullmatch(token.text)
            if token.role == "site" or not pattern(_AS_A_VERB).match(self._text, span[0])
        ]
        for other in (other for other in others if not pattern(_A_LUMP).match(self._text, other.span[0])):
            if all(other.span[1] <= noun.span[0] or noun.span[1] <= other.span[0] for noun in nouns):
                nouns.append(other)
        return sorted(nouns, key=lambda noun: noun.span)

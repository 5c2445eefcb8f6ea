"""A word that has no entry is read by its parts, as "ethmoiditis" and "nephrosclerosis" are."""

from collections.abc import Callable, Mapping

import regex

from rationale_hf.clinical.spelling import is_english, spelt, stem

Meant = tuple[str, ...]

# A long word that ends in a known one is a kind of it, as "comedonecrosis" is, unless it begins with one of these.
_REVERSING = regex.compile(
    r"non|anti|pseudo|pre|post|para|peri|hypo|hyper|dys|extra|retro|supra|infra|inter|micro(?=scop|dialy)"
    r"|ipsi|contra|normo|under|multi(?=param)|immunofix|carcinoem|cytoskel|toxo|vaso(?:ac|reac)"
)
_ALSO_NO_PLACE = ("radi", "scler", "kerat", "pulmon")
_SHORTEST_PREFIX, _SHORTEST_ROOT, _LONGEST_WORD = 4, 6, 40
_AILMENTS = {
    "itis": "inflammation", "megaly": "enlarged", "ectasia": "dilated", "ectasis": "dilated", "lithiasis": "stone",
    "algia": "pain", "dynia": "pain", "ectomy": "removal", "ectomies": "removal", "pathy": "disease",
    "otomy": "surgery", "ostomy": "surgery", "plasty": "surgery", "pexy": "surgery", "rrhaphy": "surgery",
}  # fmt: skip
_COMPOUND = regex.compile(
    r"(?:pan(?!crea)|hemi)?(?P<roots>\p{L}{4,30}?)(?P<ending>\L<endings>)", endings=list(_AILMENTS)
)
_PLACE_ENDING = regex.compile(r"(?:[ei]?al|ic|ar|i?um|[iu]s|i?a|[eoy])$")


class Roots:
    def __init__(
        self, words: Mapping[str, Meant], places: frozenset[str], known: Callable[[str], Meant | None]
    ) -> None:
        self._places, self._known = places, known
        named = ((word, concepts[0]) for word, concepts in reversed(list(words.items())) if places.issuperset(concepts))
        roots = {_PLACE_ENDING.sub("", word): place for word, place in named}
        self._roots = {root: place for root, place in roots.items() if len(root) >= _SHORTEST_PREFIX}
        self._pattern = regex.compile(r"\L<roots>", roots=list(self._roots) or ["-"])

    def meant(self, token: str) -> Meant | None:
        word = spelt(token)
        return self.compound(word) or self._place(stem(token)) or self._placed(word) or self._kind(token)

    def compound(self, word: str) -> Meant | None:
        """A place and what ails it, as in "ethmoiditis" and "nephrectomy"."""
        if not (match := _COMPOUND.fullmatch(word)):
            return None
        roots = self._pattern.findall(match["roots"])
        ailment = self._known(_AILMENTS[match["ending"]])
        whole = ailment and roots and len("".join(roots)) >= len(match["roots"]) - len(roots) - 1
        return (*dict.fromkeys(self._roots[root] for root in roots), *ailment) if ailment and whole else None

    def _place(self, plain: str) -> Meant | None:
        """In another form, as in "hypothalamic"."""
        roots = (root for root in (plain, _PLACE_ENDING.sub("", plain)) if len(root) >= _SHORTEST_ROOT)
        return next(((self._roots[root],) for root in roots if root in self._roots), None)

    def _placed(self, word: str) -> Meant | None:
        """A place joined to another word, as in "nephrosclerosis" and "inguinoscrotal"."""
        for at in range(_SHORTEST_PREFIX, min(len(word), _LONGEST_WORD) - _SHORTEST_PREFIX):
            place = self._roots.get(word[:at]) if word[at] == "o" else None
            rest = self._known(word[at + 1 :]) if place else None
            # "Radioulnar" is of the radius, and "radiofrequency" is not. Nor is "sclerotherapy" of the sclera.
            if place and rest and (word[:at] not in _ALSO_NO_PLACE or self._places.issuperset(rest)):
                return tuple(dict.fromkeys((place, *rest)))
        return None

    def _kind(self, token: str) -> Meant | None:
        """Of the known word that it ends with. Nobody is aching in "approaching", though."""
        plain, last = stem(token), min(len(token), _LONGEST_WORD) - _SHORTEST_ROOT
        cuts = () if _REVERSING.match(plain) else range(_SHORTEST_PREFIX, last + 1)
        rests = (self._known(token[at:].lower()) for at in cuts if token[at - 1] in "aeioAEIO")
        ending = next(filter(None, rests), None)
        return (plain, *ending) if ending and not is_english(token) else None

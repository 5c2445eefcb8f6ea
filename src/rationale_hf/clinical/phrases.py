"""Which other words of a sentence belong to the thing that one word, its head, names."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.lending import PLACES_IT, own_words
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.tokens import Phrase, Token, concepts_of, phrases_of, words_of
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_FURTHEST_PART = 60  # characters between a thing and a word that describes it
_WORD = regex.compile(r"(?!X+$)\p{L}{3,}$")  # no unit, and no mark of a word that was blanked out
_SOURCE = regex.compile(r"primary|origin", regex.I)
_OVER_THE_BRAIN = frozenset(["scalp", "soft tissue"])
_TAKES_AN_OBJECT = spaced(r"(?<=[^i]s|ed|ing) (?:the|both)\b", regex.I)
_ARTICLE = spaced(r"(?<=\b(?:the|an?) (?:\w+ly )?)", regex.I)
_INTO = spaced(r"\b(?:extend|propagat|ruptur)\w+ (?:\w+ly )?into ", regex.I)
_HAS_SPREAD = spaced(r",? (?:metastatic|metastasi[sz]ed) to (?!.*primary)", regex.I)
_OF = spaced(r" of (?:the )?(?:left |right )?", regex.I)
_DOING = spaced(r"\b(?:on|by) \w+ing (?:the|his|her) ", regex.I)


class Around(NamedTuple):
    """A head's words, which are the same for every wording that is tried on it."""

    own: list[Token]
    sites: list[Token]
    describing: list[Token]
    said: Concepts  # by those that describe it


class Sentence:
    def __init__(self, text: str, lexicon: Lexicon, grammar: Grammar) -> None:
        self.text, self.lexicon, self._grammar = text, lexicon, grammar
        self.words = words_of(text, lexicon)
        self.concepts = frozenset().union(*self.words.values(), *(word.denies for word in self.words))
        self._around: dict[Token, Around] = {}

    def reworded(self, text: str) -> "Sentence":
        return Sentence(text, self.lexicon, self._grammar)

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Most sentences name nothing that is sought, and are never cut."""
        return phrases_of(self.text, self.words, self.lexicon, self._grammar)

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for phrase in self.phrases for token in phrase.tokens]

    @cached_property
    def having(self) -> dict[str, list[Token]]:
        """For each concept, the tokens that say or deny it."""
        having: dict[str, list[Token]] = {}
        for token in self.tokens:
            for concept in token.concepts.union(token.word.denies):
                having.setdefault(concept, []).append(token)
        return having

    @cached_property
    def topic(self) -> Concepts:
        """The places in the first of its phrases that has any."""
        phrases = () if self.concepts.isdisjoint(self.lexicon.sites) else self.phrases
        tokens = next(filter(None, map(self.placing, phrases)), ())
        return concepts_of(tokens) & self.lexicon.sites

    def inside(self, span: Span) -> list[Token]:
        """The words that begin there."""
        first, last = (bisect_left(self.tokens, edge, key=lambda token: token.word.start) for edge in span)
        return self.tokens[first:last]

    def around(self, head: Token) -> Around:
        if head not in self._around:
            own = own_words(self.phrases, head)
            describing = _describing(head, own)
            self._around[head] = Around(own, self._sites(head, own), describing, concepts_of(describing))
        return self._around[head]

    def _sites(self, head: Token, own: list[Token]) -> list[Token]:
        """Where it is. Of two places, the nearer counts: a "frontal scalp hematoma" is not in the frontal lobe."""
        named = [
            token
            for token in own
            if token.role == "site" or (token.concepts & self.lexicon.sites and self._is_or_has(token, head))
        ]
        if "metastasis" in head.word.concepts:
            origins = _origins(head, own)
            named = [token for token in named if token not in origins]
        elif "cancer" in head.concepts and _HAS_SPREAD.match(self.text, head.word.end):
            named = [token for token in named if token.word.start <= head.word.start]
        if any(token.word.end + 1 == head.word.start for token in named):
            named = [token for token in named if not self._is_placing_another(token, head)]
        inside = [token for token in named if token.phrase == head.phrase]
        before = [token for token in inside if token.word.start <= head.word.start and token.chunk == head.chunk]
        after = [token for token in inside if token.word.start > head.word.start]
        if after and _TAKES_AN_OBJECT.match(self.text, head.word.end):  # "the gallbladder mass invades the liver"
            named, before = [token for token in named if token not in before or token is head], []
        if after and _ARTICLE.match(self.text, head.word.start) and self.is_attribute(head):
            before = []  # "the kidney lies below the enlarged liver"
        # In a run of places the last is the noun, as "scalp" is. An article begins another run.
        run = (token for token in after if token.chunk == after[0].chunk)
        run = (token for token in run if " the " not in self.text[after[0].word.end : token.word.start])
        order = [*before[:-3:-1], *reversed(list(run))]
        nearest = next(filter(self.organs, order), None) or next(iter(before[-1:]), None)
        if not nearest:
            return named
        if nearest.adjective and "brain" in nearest.concepts and (outside := self._over_the_brain(head)):
            return outside
        paired = (
            t
            for t in inside
            if "/" in (self.text[t.word.end : nearest.word.start], self.text[nearest.word.end : t.word.start])
        )
        kept = {*paired, *(token for token in inside if self._compatible(token, nearest))}  # "paratracheal/hilar"
        if nearest.text.lower() in self.lexicon.lists["shared"]:  # "the splenic hilum", "the spine of the scapula"
            kept.update(token for token in inside if self._is_its_owner(token, nearest))
        kept.update(after if head.concepts & self.lexicon.lists["radiating"] else ())
        if head.concepts & self.lexicon.lists["spreading"] and (onward := _INTO.search(self.text, head.word.end)):
            kept.update(token for token in after if token.word.start >= onward.end())
        return [token for token in named if token not in inside or token in kept]

    def _is_its_owner(self, organ: Token, part: Token) -> bool:
        return organ.word.end + 1 == part.word.start or bool(_OF.fullmatch(self.text, part.word.end, organ.word.start))

    def _over_the_brain(self, head: Token) -> list[Token]:
        """The label in "Scalp: right frontal hematoma"."""
        label = self.phrases[head.phrase - 1].tokens if self.phrases[head.phrase].joint == "colon" else []
        outside = [token for token in label if _OVER_THE_BRAIN.intersection(token.word.concepts)]
        return [] if "brain" in concepts_of(label) else outside

    def _is_placing_another(self, site: Token, head: Token) -> bool:
        """As the chest is in "a chest x-ray for leg pain", and in "leg pain on turning the chest"."""
        if site.phrase != head.phrase or site.role != "site" or not head.is_noun:
            return False
        tokens = self.phrases[site.phrase].tokens
        noun = next((token for token in tokens[tokens.index(site) :] if token.role != "site"), None)
        named = noun and (noun.role == "thing" or noun.concepts & self.lexicon.lists["tests"])
        if noun and named and noun.is_noun and noun is not head and noun.chunk == site.chunk:
            between = self.inside((noun.word.end, head.word.start))
            return site.word.start > head.word.start or any(token.role == "function" for token in between)
        return bool(_DOING.search(self.text, head.word.end, max(site.word.start, head.word.end)))

    def is_attribute(self, token: Token) -> bool:
        """Whether it only describes the noun after it, as in "obstructive jaundice"."""
        tokens = self.phrases[token.phrase].tokens
        at = bisect_right(tokens, token.word.start, key=lambda other: other.word.start)
        return token.adjective and at < len(tokens) and (tokens[at].is_noun or tokens[at].role == "site")

    def may_deny(self, span: Span) -> bool:
        """Whether a word that neither the lexicon nor the cues know stands where a denial of the span could."""
        inside = self.inside(span)
        if not inside:
            return True
        unknown = (t for t in self.tokens if t.role == "other" and not t.word.known and _WORD.match(t.text))
        for token in (token for token in unknown if token not in inside and not self.affirms(token)):
            tokens = self.phrases[token.phrase].tokens
            before = tokens[: tokens.index(token)]
            describes = token.adjective and token is not tokens[-1] and tokens[len(before) + 1].role != "function"
            places = (
                token.chunk > 0
                and token.word.start > span[0]
                and not any(t.is_copula and t.word.start > span[0] for t in before)
            )
            if not (describes or places):
                return True
        return False

    def affirms(self, token: Token) -> bool:
        """Whether it is a word such as "small", which only says how much there is."""
        return bool(self._grammar.affirms(token.text))

    def placing(self, phrase: Phrase) -> list[Token]:
        """Its sites with their sides, or else the findings that can be in one organ only."""
        sites = phrase.having("site") or list(filter(self.organs, phrase.tokens))
        following = dict(pairwise(phrase.tokens))  # a "frontal scalp hematoma" is not in the frontal lobe
        sites = [
            t
            for t in sites
            if not (self.organs(noun := following.get(t, t)) and noun in sites) or self._compatible(t, noun)
        ]
        sides = (token for token in phrase.having("qualifier") if token.concepts & self.lexicon.lists["sides"])
        bearings = (
            t for t in phrase.tokens if t.concepts & self.lexicon.lists["bearings"] and following.get(t) in sites
        )
        return [*sites, *bearings, *sides] if sites else []

    def organs(self, token: Token) -> Concepts:
        return (token.concepts & self.lexicon.sites) - self.lexicon.broad

    def _is_or_has(self, token: Token, head: Token) -> bool:
        """In "ischemic colitis", the noun gives the adjective its place."""
        describes = head.adjective or head.text.lower().endswith("ing")
        follows = describes and token.phrase == head.phrase and token.word.start == head.word.end + 1
        return token is head or follows

    def _compatible(self, token: Token, nearest: Token) -> bool:
        if self.lexicon.differ("compartments", token.concepts, nearest.concepts):
            return False  # a "frontal subdural hematoma" is not in the frontal lobe either
        if organs := self.organs(token):
            return not organs.isdisjoint(self.organs(nearest))
        regions, there = self.lexicon.regions(token.concepts), self.lexicon.regions(nearest.concepts)
        return not (regions and there) or not regions.isdisjoint(there)


def _origins(metastasis: Token, own: list[Token]) -> set[Token]:
    """The words that say where it came from, as in "metastatic lung cancer", "metastatic RCC" and "a lung primary"."""
    named = {
        at for at, (site, noun) in enumerate(pairwise(own)) if site.role == "site" and _SOURCE.fullmatch(noun.text)
    }
    sources = named.union(at for at, noun in enumerate(own) if noun is not metastasis and "cancer" in noun.concepts)
    runs = (takewhile(lambda t: t is not metastasis and t.role != "function", own[at::-1]) for at in sources)
    return {token for run in runs for token in run}


def _describing(head: Token, own: list[Token]) -> list[Token]:
    """In "acute hemorrhage in an old infarct", each adjective has its own noun."""
    nouns = (t for t in own if t.role == "thing" and not (t.adjective or PLACES_IT.fullmatch(t.text)))
    taken = {(t.phrase, t.chunk) for t in nouns} - {(head.phrase, head.chunk)}
    return [
        token
        for token in own
        if (token.role != "qualifier" or (token.phrase, token.chunk) not in taken)
        and max(token.word.start - head.word.end, head.word.start - token.word.end) <= _FURTHEST_PART
    ]

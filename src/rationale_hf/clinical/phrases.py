"""Which other words of a sentence belong to the thing that one word, its head, names."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.tokens import Phrase, Token, concepts_of, phrases_of, words_of
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

# How far words may stand from their head, so that an endless sentence costs no more than a long one.
_NEAREST_WORDS, _NEAREST_PHRASES, _FURTHEST_SUBJECT = 24, 6, 24
_FURTHEST_PART = 60  # characters between a thing and a word that describes it
_WORD = regex.compile(r"(?!X+$)\p{L}{3,}$")  # no unit, and no mark of a word that was blanked out
_LEVEL = regex.compile(r"(?i:levels?|stations?)\b|[IV]+[ABab]?$")
_LISTING, _TYING = ("and", "comma"), ("verb", "with")
_TAKES_AN_OBJECT = spaced(r"(?<=[^i]s|ed|ing) (?:the|both)\b", regex.I)
_ARTICLE = spaced(r"(?<=\b(?:the|an?) (?:\w+ly )?)", regex.I)
_DOING = spaced(r"\b(?:on|by) \w+ing (?:the|his|her) ", regex.I)
_AS_BEFORE = ("unchanged", "stable")
_HOLDING = regex.compile(r"(?:contain|show|demonstrat)ing\b", regex.I)
_LONGEST_LABEL = 2  # words before a colon
# After a comma, these words say more of the thing before it.
_GOING_ON = spaced(r"(?:consistent|compatible|in keeping|typical|diagnostic|characteristic|\w{3,}ing the)\b", regex.I)


class Around(NamedTuple):
    """A head's words, which are the same for every wording that is tried on it."""

    own: list[Token]
    sites: list[Token]
    describing: list[Token]
    said: Concepts  # by those that describe it


class Sentence:
    def __init__(self, text: str, lexicon: Lexicon, grammar: Grammar) -> None:
        self.text, self._lexicon, self._grammar = text, lexicon, grammar
        self.words = words_of(text, lexicon)
        self.concepts = frozenset().union(*self.words.values(), *(word.denies for word in self.words))
        self._around: dict[Token, Around] = {}

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Most sentences name nothing that is sought, and are never cut."""
        return phrases_of(self.text, self.words, self._lexicon, self._grammar)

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
        phrases = () if self.concepts.isdisjoint(self._lexicon.sites) else self.phrases
        tokens = next(filter(None, map(self.placing, phrases)), ())
        return concepts_of(tokens) & self._lexicon.sites

    def inside(self, span: Span) -> list[Token]:
        """The words that begin there."""
        first, last = (bisect_left(self.tokens, edge, key=lambda token: token.word.start) for edge in span)
        return self.tokens[first:last]

    def around(self, head: Token) -> Around:
        if head not in self._around:
            own = self.own(head)
            describing = _describing(head, own)
            self._around[head] = Around(own, self._sites(head, own), describing, concepts_of(describing))
        return self._around[head]

    def own(self, head: Token) -> list[Token]:
        """The words that may say more of it, in reading order: its phrase's, and those that the next ones lend."""
        tokens = self.phrases[head.phrase].tokens
        at = bisect_right(tokens, head.word.start, key=lambda token: token.word.start)
        near = tokens[max(at - _NEAREST_WORDS, 0) : at + _NEAREST_WORDS]
        subject, predicate = self._denied_clause(head.phrase - 2, 0), self._denied_clause(head.phrase, 2)
        subject = subject or self._subject_of_a_cue(head)
        return [*(subject or self._lent_forward(head)), *near, *(predicate or self._lent_back(head))]

    def _denied_clause(self, first: int, half: int) -> list[Token]:
        """One half of "diffusion is not restricted", which its cue cuts into three phrases."""
        clause = self.phrases[first : first + 3] if first >= 0 else []
        denied = len(clause) == 3 and clause[0].tokens[-1].is_copula and clause[1].tokens[-1].text.lower() == "not"
        return clause[half].tokens[-_NEAREST_WORDS:] if denied and clause[2].tokens[-1].adjective else []

    def _subject_of_a_cue(self, head: Token) -> list[Token]:
        """The first half of "the drain was removed", which is cut in two since its second is a cue."""
        phrase = self.phrases[head.phrase]
        passive = head.phrase and phrase.joint == "cue" and phrase.tokens[0].is_copula and head is phrase.tokens[-1]
        return self.phrases[head.phrase - 1].tokens[-_NEAREST_WORDS:] if passive else []

    def _sites(self, head: Token, own: list[Token]) -> list[Token]:
        """Where it is. Of two places, the nearer counts: a "frontal scalp hematoma" is not in the frontal lobe."""
        named = [
            token
            for token in own
            if token.role == "site" or (token.concepts & self._lexicon.sites and self._is_or_has(token, head))
        ]
        if "metastasis" in head.word.concepts:  # "metastatic lung cancer" says where it came from
            cancers = (at for at, noun in enumerate(own) if noun is not head and "cancer" in noun.concepts)
            runs = (takewhile(lambda t: t is not head and t.role != "function", own[:at][::-1]) for at in cancers)
            origins = {token for run in runs for token in run}
            named = [token for token in named if token not in origins]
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
        paired = (
            t
            for t in inside
            if "/" in (self.text[t.word.end : nearest.word.start], self.text[nearest.word.end : t.word.start])
        )
        kept = {*paired, *(token for token in inside if self._compatible(token, nearest))}  # "paratracheal/hilar"
        kept.update(after if head.concepts & self._lexicon.lists["radiating"] else ())
        return [token for token in named if token not in inside or token in kept]

    def _is_placing_another(self, site: Token, head: Token) -> bool:
        """As the chest is in "a chest x-ray for leg pain", and in "leg pain on turning the chest"."""
        if site.phrase != head.phrase or site.role != "site" or not head.is_noun:
            return False
        tokens = self.phrases[site.phrase].tokens
        noun = next((token for token in tokens[tokens.index(site) :] if token.role != "site"), None)
        named = noun and (noun.role == "thing" or noun.concepts & self._lexicon.lists["tests"])
        if noun and named and noun.is_noun and noun is not head and noun.chunk == site.chunk:
            between = self.inside((noun.word.end, head.word.start))
            return site.word.start > head.word.start or any(token.role == "function" for token in between)
        return bool(_DOING.search(self.text, head.word.end, max(site.word.start, head.word.end)))

    def subject(self, head: Token) -> tuple[list[Token], bool]:
        """The words that say where it is, if its own phrase does not; and whether that is beyond doubt."""
        tokens, sure = self._subject(head)
        own = self.phrases[head.phrase]
        # "Hardware in the tibia and a fracture of the fibula."
        apart = own.joint == "and" and own.located and any(token.chunk for token in tokens)
        if head.role == "thing" and (own.joint == "place" or apart):
            sure = sure and all(token.phrase > head.phrase for token in tokens)  # "The uterus is displaced by a mass."
        # "The right kidney is normal, and the left has a stone."
        before = self.phrases[head.phrase - 1].naming[-1:] if head.phrase else []
        sides = self._lexicon.lists["sides"]
        if tokens and before and before[0].phrase > tokens[-1].phrase and before[0].word.concepts[0] in sides:
            return [*(token for token in tokens if token.role != "qualifier"), *before], sure
        return tokens, sure

    def _subject(self, head: Token) -> tuple[list[Token], bool]:
        for phrase in self._after(head):  # "Cysts and stones are seen in the left kidney."
            things = [token for token in phrase.having("thing") if not (phrase.joint == "verb" and token.adjective)]
            # In "a collection containing gas in the liver", the place is likely both things'.
            holds = phrase.joint == "with" or _HOLDING.match(self.text, phrase.tokens[0].word.start)
            if phrase.joint in ("stop", "place") or (things and phrase.joint not in _LISTING and not holds):
                break
            if head.role == "state" and head.adjective and phrase.joint in ("verb", "with"):
                break  # "It is enlarged and shows stones in the duct."
            if phrase.located and not (things and phrase.joint == "comma"):
                beyond = [*phrase.located, *self._listed_after(phrase)], not things
                return self._earlier_subject(head, beyond) if things and holds else beyond
            if phrase.having("site"):
                break
        return self._earlier_subject(head, ([], True))

    def _listed_after(self, phrase: Phrase) -> Iterator[Token]:
        """The rest of "in hilar, paratracheal and subcarinal nodes"."""
        for later in self._after(phrase.tokens[-1]):
            if not (_is_shared(phrase.tokens[-1]) and later.joint in _LISTING):
                return
            yield from (phrase := later).tokens

    def _earlier_subject(self, head: Token, otherwise: tuple[list[Token], bool]) -> tuple[list[Token], bool]:
        earlier = [index for index in self._before(head, _FURTHEST_SUBJECT) if self.placing(self.phrases[index])]
        since = self.phrases[earlier[0] + 1 : head.phrase + 1] if earlier else []
        goes_on = any(_GOING_ON.match(self.text, phrase.tokens[0].word.start) for phrase in since)
        for index in filter(self._is_subject, earlier):  # "The gallbladder is distended, with several stones."
            if not (goes_on and self._is_wider(index, earlier[0])):
                phrase, said = self.phrases[index], self.phrases[index + 1].joint == "verb"
                return self._with_list(index), said or phrase.has_verb or not phrase.is_normal
        for index in earlier[:1]:  # "A liver lesion, probably a cyst."
            joints = {phrase.joint for phrase in since}
            if self.phrases[index].joint != "place" and (joints != {"comma"} or goes_on):
                return self.placing(self.phrases[index]), joints.isdisjoint(("and", "with", "stop"))
        return otherwise

    def partners(self, head: Token) -> list[Token]:
        """The things that a verb or "with" ties to it, as in "The mass contains calcifications"."""
        tied: list[Token] = []
        for step in (-1, 1):
            near = [index for index in (head.phrase + step, head.phrase + 2 * step) if 0 <= index < len(self.phrases)]
            for other in [index for index in near if self.phrases[index].naming][:1]:
                first, last = sorted((other, head.phrase))
                if all(phrase.joint in _TYING for phrase in self.phrases[first + 1 : last + 1]):
                    tied += [token for token in self.phrases[other].having("thing") if not self._is_anothers(token)]
        return [] if self._is_anothers(head) else tied

    def _is_anothers(self, token: Token) -> bool:
        """Whether it only describes a further thing, as in "a mass with calcified nodes"."""
        tokens, lexicon = self.phrases[token.phrase].tokens, self._lexicon
        rest = takewhile(lambda other: other.role != "function", tokens[tokens.index(token) + 1 :])
        nouns = (other for other in rest if other.role in ("thing", "site") and not other.adjective)
        describes = token.adjective or token.text.lower().endswith("ing")
        return describes and any(noun.word.concepts[0] not in lexicon.lists["aspects"] for noun in nouns)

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
        for token in (token for token in unknown if token not in inside and not self._grammar.affirms(token.text)):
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

    def placing(self, phrase: Phrase) -> list[Token]:
        """Its sites with their sides, or else the findings that can be in one organ only."""
        sites = phrase.having("site") or list(filter(self.organs, phrase.tokens))
        following = dict(pairwise(phrase.tokens))  # a "frontal scalp hematoma" is not in the frontal lobe
        sites = [
            t
            for t in sites
            if not (self.organs(noun := following.get(t, t)) and noun in sites) or self._compatible(t, noun)
        ]
        sides = (token for token in phrase.having("qualifier") if token.concepts & self._lexicon.lists["sides"])
        return [*sites, *sides] if sites else []

    def organs(self, token: Token) -> Concepts:
        return (token.concepts & self._lexicon.sites) - self._lexicon.broad

    def _is_or_has(self, token: Token, head: Token) -> bool:
        """In "ischemic colitis", the noun gives the adjective its place."""
        describes = head.adjective or head.text.lower().endswith("ing")
        follows = describes and token.phrase == head.phrase and token.word.start == head.word.end + 1
        return token is head or follows

    def _compatible(self, token: Token, nearest: Token) -> bool:
        if self._lexicon.differ("compartments", token.concepts, nearest.concepts):
            return False  # a "frontal subdural hematoma" is not in the frontal lobe either
        if organs := self.organs(token):
            return not organs.isdisjoint(self.organs(nearest))
        regions, there = self._lexicon.regions(token.concepts), self._lexicon.regions(nearest.concepts)
        return not (regions and there) or not regions.isdisjoint(there)

    def _is_subject(self, index: int) -> bool:
        """Whether the phrase is about its organ, and not about some other thing in it."""
        phrase = self.phrases[index]
        opens = (
            phrase.joint in ("stop", "colon") or phrase.has_verb or self.phrases[index + 1].joint in ("verb", "colon")
        )
        anew = phrase.only_places and self.phrases[index - 1].is_normal  # "liver normal, kidney with a cyst"
        opens = opens or (anew and self.phrases[index + 1].joint == "with")
        predicate = phrase.tokens[-1] if phrase.has_verb else None
        others = (token for token in phrase.having("thing") if not token.adjective and token is not predicate)
        return opens and bool(phrase.having("site")) and not any(others)

    def _is_wider(self, index: int, other: int) -> bool:
        """As the first place is in "Chest: nodules in the lungs, consistent with metastases"."""
        wide, narrow = ({c for t in self.placing(self.phrases[at]) for c in t.concepts} for at in (index, other))
        return wide & self._lexicon.sites < narrow & self._lexicon.sites

    def _with_list(self, index: int) -> list[Token]:
        """As in "The liver and spleen show"."""
        tokens = self.placing(self.phrases[index])
        while index and self.phrases[index].joint in _LISTING and self.phrases[index - 1].only_places:
            index -= 1
            tokens = self.placing(self.phrases[index]) + tokens
        return tokens

    def _lent_forward(self, head: Token) -> list[Token]:
        """As in "pleural and pericardial effusions", or "The liver and spleen are enlarged"."""
        lent: list[Token] = []
        for index in self._before(head, _NEAREST_PHRASES):
            phrase, later = self.phrases[index], self.phrases[index + 1]
            if later.joint == "colon" and len(phrase.tokens) <= _LONGEST_LABEL and not phrase.having("site"):
                return phrase.tokens + lent  # "Elevated: troponin"
            opening = next(iter(later.naming), head)
            if later.joint not in _LISTING or opening is head or not _modifies(opening):
                break
            if not (run := _waiting(phrase)):
                break
            lent = run + lent
            if len(run) < len(phrase.naming):
                break
        return lent

    def _lent_back(self, head: Token) -> list[Token]:
        """As in "cysts in the liver and both kidneys", or "a fracture, probably acute"."""
        own, after = self.phrases[head.phrase], self._after(head)
        if after and after[0].joint == "colon" and len(own.tokens) <= _LONGEST_LABEL:  # "Allergies: latex, penicillin"
            answers = [after[0], *takewhile(lambda phrase: phrase.joint in _LISTING, after[1:])]
            return [token for phrase in answers for token in phrase.tokens]
        if len(after) > 1 and after[0].tokens[-1].text.lower() == "which" and _only_qualifies(after[1]):
            return after[1].tokens  # "a hematoma, which is chronic"
        lent: list[Token] = []
        rest = own.tokens[own.tokens.index(head) + 1 :]
        waits = any(t.text.lower() in ("a", "an") for t in own.tokens[-2:]) or (
            len(own.tokens) == 1 and after and after[0].joint == "comma" and after[0].tokens[0].describes
        )
        waits = waits or (
            head.role == "state" and not (own.has_verb or own.having("site")) and after and _is_a_pair(after[0])
        )
        if head.adjective and (_lacks_its_noun(rest) if rest else waits):
            for phrase in takewhile(lambda phrase: phrase.joint in _LISTING, after):
                lent += phrase.tokens  # "enlarged iliac and aortic nodes", "a distended and tender abdomen"
                if not _lacks_its_noun(phrase.naming):
                    return lent
        lent = []
        for phrase in after:
            if phrase.joint not in (*_LISTING, "cue") or phrase.having("thing", "state"):
                break
            ends = phrase.tokens[-1].text in _AS_BEFORE or self._is_a_label(phrase)
            if phrase.joint == "comma" and phrase.tokens[0].role == "site" and ends:
                break  # "a cyst in the liver, kidneys unchanged", "chest: pain, neck: normal"
            if phrase.has_verb or phrase.is_normal or (own.having("site") and phrase.tokens[0].text.endswith("ing")):
                break
            if not phrase.having("site"):
                lent += [] if phrase.having("other") else phrase.tokens
                continue
            listed = own.tokens[-1].chunk > head.chunk or phrase.only_places
            # A list of places may go on to its noun, as in "in the hilar, paratracheal and subcarinal nodes".
            again = phrase.tokens[0].chunk > 0 or _is_shared((lent or own.tokens)[-1])
            if phrase.joint == "cue" or not listed or (_is_shared(phrase.tokens[-1]) and not again):
                break
            lent += phrase.tokens
        return lent

    def _is_a_label(self, phrase: Phrase) -> bool:
        return any(later.joint == "colon" for later in self._after(phrase.tokens[0])[:1])

    def _before(self, head: Token, most: int) -> Iterator[int]:
        return reversed(range(max(head.phrase - most, 0), head.phrase))

    def _after(self, head: Token) -> list[Phrase]:
        return self.phrases[head.phrase + 1 : head.phrase + 1 + _NEAREST_PHRASES]


def _describing(head: Token, own: list[Token]) -> list[Token]:
    """In "acute hemorrhage in an old infarct", each adjective has its own noun."""
    taken = {(t.phrase, t.chunk) for t in own if t.role == "thing" and not t.adjective} - {(head.phrase, head.chunk)}
    return [
        token
        for token in own
        if (token.role != "qualifier" or (token.phrase, token.chunk) not in taken)
        and max(token.word.start - head.word.end, head.word.start - token.word.end) <= _FURTHEST_PART
    ]


def _waiting(phrase: Phrase) -> list[Token]:
    """The words at its end that wait for the next phrase's noun, unless they have said something of their own."""
    run = list(takewhile(_modifies, reversed(phrase.tokens)))[::-1]
    rest = phrase.tokens[: len(phrase.tokens) - len(run)]
    if not run or (rest and rest[-1].is_copula and rest[0].text.lower() != "there"):
        return []
    placed = any(token.role in ("thing", "state") for token in rest) or (
        run[-1].role == "site" and phrase.having("state")
    )
    return [] if placed and not _is_shared(run[-1]) else run


def _only_qualifies(phrase: Phrase) -> bool:
    return phrase.tokens[0].is_copula and not phrase.having("thing", "site", "state", "other")


def _is_a_pair(second: Phrase) -> bool:
    """As "and inflamed tonsil" is with "enlarged"."""
    first = next(iter(second.naming), None)
    return (
        second.joint == "and"
        and bool(first and first.adjective and first.role in ("state", "thing"))
        and not second.is_normal
    )


def _modifies(token: Token) -> bool:
    return token.role in ("site", "qualifier") or token.adjective


def _lacks_its_noun(tokens: list[Token]) -> bool:
    """Whether they only say where or of what kind something is, as "left iliac" and "level II" do."""
    waiting = all(_modifies(token) or _LEVEL.match(token.text) for token in tokens)
    return waiting and bool(tokens) and (tokens[-1].adjective or bool(_LEVEL.match(tokens[-1].text)))


def _is_shared(token: Token) -> bool:
    """An adjective of place that ends a phrase belongs to the next phrase's noun."""
    return token.role == "site" and token.adjective

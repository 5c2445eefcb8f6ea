"""A sentence as phrases, and which of its other words belong to the thing that one word names."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.vocabulary import FUNCTION_WORDS, Concepts, Word, stems

_PREPOSITION = regex.compile(r"in|within|at|to|from|on|into|of|throughout|involving|along|over|affecting", regex.I)
_COPULA = regex.compile(r"is|are|was|were|remains?|appears?", regex.I)
_NEAREST_PHRASES = 6
_NEAREST_WORDS = 24  # so that an endless phrase costs no more than a long one


@dataclass(frozen=True, eq=False)
class Token:
    word: Word
    text: str
    concepts: Concepts  # with all that they imply
    role: str  # "site", "qualifier", "state", "thing", "function" or "other"
    adjective: bool
    phrase: int
    chunk: int  # a preposition begins another


@dataclass
class Phrase:
    joint: str  # how it is joined to the one before; see Grammar.cuts
    tokens: list[Token] = field(default_factory=list)

    def having(self, *roles: str) -> list[Token]:
        return [token for token in self.tokens if token.role in roles]

    @property
    def has_verb(self) -> bool:
        return any(_COPULA.fullmatch(token.text) for token in self.tokens)

    @property
    def naming(self) -> list[Token]:
        """From its first word that says something to its last."""
        telling = [at for at, token in enumerate(self.tokens) if token.role != "function"]
        return self.tokens[telling[0] : telling[-1] + 1] if telling else []

    @property
    def located(self) -> list[Token]:
        """The words from the first preposition on, if they name a site."""
        rest = [token for token in self.tokens if token.chunk > 0]
        return rest if any(token.role == "site" for token in rest) else []


class Sentence:
    def __init__(self, text: str, lexicon: Lexicon, grammar: Grammar) -> None:
        self.text, self._lexicon, self._grammar = text, lexicon, grammar
        self._cued = {
            at for m in grammar.cues.marks(text) if m.table not in ("present", "state") for at in range(m.start, m.end)
        }
        words = lexicon.vocabulary.words(text)
        # A cue that is itself a word of the lexicon, as "allergic" is, divides nothing.
        solid = [word for word in words if word.known and text[word.start : word.end].lower() not in FUNCTION_WORDS]
        cuts = grammar.cuts(
            text, [(w.start, w.end) for w in solid if w.denies or w.concepts[0] in lexicon.lists["cues"]]
        )
        starts = [position for position, _ in cuts]
        self.phrases: list[Phrase] = []
        passed = chunk = 0
        for word in words:
            typed, before = text[word.start : word.end], bisect_right(starts, word.start)
            if before > passed or not self.phrases:
                joints = [joint for _, joint in cuts[passed:before]] if self.phrases else ["stop"]
                self.phrases.append(Phrase(max(joints, key=grammar.JOINTS.index)))
                passed, chunk = before, 0
            chunk += bool(_PREPOSITION.fullmatch(typed))
            inner = stems(typed) if " " in typed else ()  # a term may be a word of "anterior cruciate ligament"
            concepts = lexicon.closure(word.concepts) | {s for s in inner if not lexicon.vocabulary.knows(s)}
            concepts |= (
                {typed.removesuffix("s")} if (not word.known and not text.isupper()) or typed.isupper() else set()
            )  # a user's own acronym
            role, adjective = self._role(word, typed), grammar.is_adjective(typed)
            self.phrases[-1].tokens.append(Token(word, typed, concepts, role, adjective, len(self.phrases) - 1, chunk))
        self.tokens = [token for phrase in self.phrases for token in phrase.tokens]
        self.concepts = frozenset().union(*(token.concepts | set(token.word.denies) for token in self.tokens))

    def own(self, head: Token) -> list[Token]:
        """The words that may say more of it, in reading order: its phrase's, and those that the next ones lend."""
        phrase = self._phrase(head)
        at = bisect_right(phrase.tokens, head.word.start, key=lambda token: token.word.start)
        near = phrase.tokens[max(at - _NEAREST_WORDS, 0) : at + _NEAREST_WORDS]
        return [*self._lent_forward(head), *near, *self._lent_back(head)]

    def sites(self, head: Token, own: list[Token]) -> list[Token]:
        """Where it is. Of two organs, the nearer counts: a "frontal scalp hematoma" is not in the frontal lobe."""
        named = [t for t in own if t.role == "site" or (t is head and self.organs(t))]
        inside = [token for token in named if token.phrase == head.phrase]
        after = [token for token in inside if token.word.start > head.word.start]
        before = [token for token in inside if token.word.start <= head.word.start][::-1]
        first_run = list(takewhile(lambda token: token.chunk == after[0].chunk, after))[::-1]
        nearest = next((token for token in [*before[: 2 * bool(before and before[0].chunk == head.chunk)], *first_run]
                        if self.organs(token)), None)  # fmt: skip
        if nearest is None:
            return named
        return [
            token
            for token in named
            if token.phrase != head.phrase or not self.organs(token) or self.organs(token) & self.organs(nearest)
        ]

    def subject(self, head: Token) -> tuple[list[Token], bool]:
        """The words that say where it is, if its own phrase does not; and whether that is beyond doubt."""
        for phrase in self._after(head):
            if phrase.joint in ("stop", "place") or (phrase.joint not in ("and", "comma") and phrase.having("thing")):
                break
            if phrase.located and not (phrase.joint == "comma" and phrase.having("thing")):
                return phrase.located, not phrase.having("thing")
            if phrase.having("site"):
                break
        earlier = [(index, p) for index, p in self._before(head, len(self.phrases)) if self.placing(p)]
        for index, phrase in earlier:  # "The gallbladder is distended, with several stones."
            follows = self.phrases[index + 1].joint
            opens = phrase.joint in ("stop", "colon") or phrase.has_verb or follows in ("verb", "colon")
            if (
                opens
                and all(
                    thing.adjective or phrase.has_verb and thing is phrase.tokens[-1]
                    for thing in phrase.having("thing")
                )
                and phrase.having("site")
            ):
                return self._with_list(index), True
        for index, phrase in earlier[:1]:  # "a liver lesion, probably a cyst"
            joints = {p.joint for p in self.phrases[index + 1 : head.phrase + 1]}
            if len(joints) <= _NEAREST_PHRASES and phrase.joint != "place" and joints != {"comma"}:
                return self.placing(phrase), not joints & {"and", "with", "stop"}
        return [], True

    def placing(self, phrase: Phrase) -> list[Token]:
        """Its sites with their sides, or else the findings that can be in one organ only."""
        sites = phrase.having("site") or [token for token in phrase.tokens if self.organs(token)]
        return sites + [t for t in phrase.having("qualifier") if sites and t.concepts & {"left", "right"}]

    def organs(self, token: Token) -> Concepts:
        return (token.concepts & self._lexicon.sites) - self._lexicon.broad

    def _role(self, word: Word, typed: str) -> str:
        lexicon, concept = self._lexicon, self._lexicon.head(word.concepts)
        roles = {
            "site": concept in lexicon.sites,
            "qualifier": concept in lexicon.opposites or bool(word.denies),
            "function": not word.known
            and (typed.lower() in FUNCTION_WORDS or self._grammar.is_filler(typed) or word.start in self._cued),
            "state": concept in lexicon.lists["states"] and len(word.concepts) == 1,
            "thing": word.known and concept in lexicon.things,
        }
        return next((role for role, holds in roles.items() if holds), "other")

    def _phrase(self, token: Token) -> Phrase:
        return self.phrases[token.phrase]

    def _before(self, head: Token, most: int = _NEAREST_PHRASES) -> Iterator[tuple[int, Phrase]]:
        first = max(head.phrase - min(most, 4 * _NEAREST_PHRASES), 0)
        return ((index, self.phrases[index]) for index in range(head.phrase - 1, first - 1, -1))

    def _after(self, head: Token) -> list[Phrase]:
        return self.phrases[head.phrase + 1 : head.phrase + 1 + _NEAREST_PHRASES]

    def _with_list(self, index: int) -> list[Token]:
        """As in "The liver and spleen show"."""
        tokens = self.placing(self.phrases[index])
        while index and self.phrases[index].joint in ("and", "comma") and _only_places(self.phrases[index - 1]):
            index -= 1
            tokens = self.placing(self.phrases[index]) + tokens
        return tokens

    def _lent_forward(self, head: Token) -> list[Token]:
        """ "Pleural and pericardial effusions", "an acute, displaced fracture", "The liver and spleen are enlarged"."""
        lent: list[Token] = []
        later = self._phrase(head)
        for _, phrase in self._before(head):
            opening = next((token for token in later.tokens if token.role != "function"), head)
            if later.joint == "colon" and len(phrase.tokens) <= 2 and not phrase.having("site"):
                return phrase.tokens + lent  # "Allergies: penicillin"
            if later.joint not in ("and", "comma") or not _modifies(opening) or opening is head:
                break
            run = list(takewhile(_modifies, reversed(phrase.tokens)))[::-1]
            rest = phrase.tokens[: len(phrase.tokens) - len(run)]
            said = rest and _COPULA.fullmatch(rest[-1].text) and rest[0].text.lower() != "there"
            placed = any(token.role in ("thing", "state") for token in rest) and not (run and _shared(run[-1]))
            if (
                not run
                or said
                or placed
                or (run[-1].role == "site" and phrase.having("state") and not run[-1].adjective)
            ):
                break
            lent, later = run + lent, phrase
            if any(token.role != "function" for token in rest):
                break
        return lent

    def _lent_back(self, head: Token) -> list[Token]:
        """ "Cysts in the liver and both kidneys", "a fracture, probably acute"."""
        lent: list[Token] = []
        listing = self._phrase(head).tokens[-1].chunk > head.chunk
        after = self._after(head)
        if (
            after and after[0].joint == "colon" and len(self._phrase(head).tokens) <= 2
        ):  # "Allergies: penicillin, latex"
            return [
                t for p in [after[0], *takewhile(lambda p: p.joint in ("and", "comma"), after[1:])] for t in p.tokens
            ]
        for phrase in after:
            if phrase.joint not in ("and", "comma", "cue") or phrase.having("thing", "state") or phrase.has_verb:
                break
            if any(token.text.lower() in ("normal", "unremarkable", "intact") for token in phrase.tokens):
                break
            if not phrase.having("site"):
                lent += phrase.tokens if not phrase.having("other") else []
            elif phrase.joint != "cue" and (listing or _only_places(phrase)) and not _shared(phrase.tokens[-1]):
                lent += phrase.tokens
            else:
                break
        return lent


def _modifies(token: Token) -> bool:
    return token.role in ("site", "qualifier") or token.adjective


def _shared(token: Token) -> bool:
    """An adjective of place that ends a phrase waits for the next phrase's noun."""
    return token.role == "site" and token.adjective


def _only_places(phrase: Phrase) -> bool:
    return not phrase.having("thing", "state", "other")

"""Cut a sentence into phrases, and give each of its words a role."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.senses import is_no_such, other_sense
from rationale_hf.clinical.vocabulary import FUNCTION_WORDS, Concepts, Word
from rationale_hf.text.spacing import spaced

LISTING = ("and", "comma")  # the joints between the items of a list
_PREPOSITIONS = frozenset(
    ["in", "within", "at", "to", "from", "on", "into", "of", "throughout", "involving", "along", "over", "affecting"]
)
# After one of these comes a further place, which takes nothing from the first.
_ONWARD = frozenset(
    ["reaching", "extending", "crossing", "entering", "towards", "toward", "through", "across", "beyond"]
)
# After one of these, a place is only near the thing.
LANDMARK = regex.compile(
    r"above|below|beneath|under(?:lying(?= an? ))?|between|inseparable|deform(?:s|ing)|overl(?:ying|ies)"
    r"|project(?:s|ing|ed)",
    regex.I,
)
_BY_ANOTHER_THING = spaced(rf"(?:{LANDMARK.pattern}) an? ", regex.I)
# As in "its neck", "the head of the fibula" and "pancreatic head".
_OF_AN_ORGAN = spaced(
    r"(?<=\b(?:its|\w+(?:al|ic|ar)(?<!\b(?:\w*lateral|normal|\w*traumatic))) )|\w+ of the"
    r"|(?<=\b(?:gall ?bladder|GB|pancreas|aneurysm|fem(?:ur|oral))\b.{0,100} (?:in|at) (?:the )?)"
    r"|(?<=\b(?:is|are|was|were|been|c[ao]mes?|coming|went|go|goes|gone) )"  # or no place at all
    r"back(?=\s*(?:$|[.,;])| (?:to|on|in|at|again|and|with|yesterday|today)\b)",
    regex.I,
)
_ITS_OWN = spaced(r"(?<=\bits (?:\w+ )?)root\b", regex.I)  # a meniscus has one too
# "The femoral attachment of the ACL", "an ulnar-sided tear", "a medially displaced fragment"
_ONLY_A_DIRECTION = spaced(
    r"(?:radial|ulnar|femoral|tibial|fibular|humeral|calcaneal)(?:[ -]sided\b| (?:root|flap) tear"
    r"| (?:attachment|insertion|origin|aspect|side|base|footprint) of\b)"
    r"|(?:medial|lateral)(?:ly (?:displaced|flipped|extruded)| (?:aspect|side) of the (?:medial|lateral))",
    regex.I,
)
# "pT3 pN1 L1 V0 Pn1" says whether the tumour has invaded lymphatics, veins and nerves.
_AFTER_A_STAGE = spaced(r"(?<letter>L|V|Pn)(?:(?<no>0)|1)\b(?<=\by?p[TN] ?[\dXx][^.]{0,60})")
_SIDE, _MORE = r"\b(?:left|right|[LR]t?)\b", r"(?: ?[<>]+ ?| (?:\w+ly |much )?(?:greater|more|worse|larger) than )"
_ONE_OF_BOTH = regex.compile(rf"{_SIDE}{_MORE}{_SIDE}|(?<={_SIDE}{_MORE}){_SIDE}", regex.I)  # "left greater than right"
_CODES = {"L": "LVI", "V": "LVI", "Pn": "PNI"}
_LOOKS = r"solid|firm|soft|hard|rubbery|friable|tan|white|gr[ae]y|pink|red|yellow|brown"
_DESCRIBING = spaced(rf"\p{{L}}{{3,}}ly |\p{{L}}+-\p{{L}}|(?:{_LOOKS})\b", regex.I)  # "partly cystic", "thick-walled"
_MEASURE = regex.compile(rf"[cm]m|x|\p{{L}}{{3,}}ly|well|ill|thin|non|{_LOOKS}", regex.I)
_SUBSTAGE = regex.compile(r"\d[a-c]\d?")  # stage 3a is stage 3
_MOST_ADJECTIVES = 24  # so that an endless list costs no more than a long one
_COPULA = regex.compile(r"is|are|was|were|been|bec[ao]me|remains?|appears?", regex.I)


@dataclass(eq=False, slots=True)
class Token:
    word: Word
    text: str
    concepts: Concepts  # with all that they imply
    role: str  # "site", "qualifier", "state", "thing", "function" or "other"
    adjective: bool
    phrase: int
    chunk: int  # a preposition begins another

    @property
    def is_copula(self) -> bool:
        return bool(_COPULA.fullmatch(self.text))

    @property
    def describes(self) -> bool:
        """Whether it could stand between an article and its noun, and is no place."""
        return self.role != "site" and bool(self.adjective or self.role == "qualifier" or _MEASURE.fullmatch(self.text))

    @property
    def is_noun(self) -> bool:
        """As far as can be told: it names something that is no place."""
        return self.role in ("thing", "other") and not self.adjective


@dataclass
class Phrase:
    joint: str  # how it is joined to the one before: one of Grammar.JOINTS
    tokens: list[Token] = field(default_factory=list)

    def having(self, *roles: str) -> list[Token]:
        return [token for token in self.tokens if token.role in roles]

    @property
    def has_verb(self) -> bool:
        return any(token.is_copula for token in self.tokens)

    @property
    def is_normal(self) -> bool:
        return any(token.text.lower() in ("normal", "unremarkable", "intact", "patent") for token in self.tokens)

    @property
    def is_definite(self) -> bool:
        return any(token.text.lower() == "the" for token in self.tokens[:2])

    @property
    def only_places(self) -> bool:
        return not self.having("thing", "state", "other")

    @property
    def only_describes(self) -> bool:
        """Whether it ends with adjectives that wait for their noun: they open a statement, or follow an article."""
        last = list(takewhile(lambda token: token.describes, reversed(self.tokens[-_MOST_ADJECTIVES:])))
        rest = self.tokens[: len(self.tokens) - len(last)]
        if not last or last[0].text[0].isdigit():
            return False
        if rest and rest[-1].text.lower() in ("a", "an"):
            return True
        opens = self.joint not in ("comma", "and", "colon") and all(token.role == "function" for token in rest)
        return opens and not self.has_verb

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


def concepts_of(tokens: Iterable[Token]) -> Concepts:
    return frozenset().union(*[token.concepts for token in tokens])


def words_of(text: str, lexicon: Lexicon) -> dict[Word, Concepts]:
    """In reading order, each with all that it implies."""
    words = {}
    for word in lexicon.vocabulary.words(text):
        piece = _OF_AN_ORGAN if word.concepts[0] in lexicon.lists["pieces"] else _ITS_OWN
        if word.concepts[0] in lexicon.sites and piece.match(text, word.start):
            word = word._replace(concepts=(f"its {word.concepts[0]}",), known=False)
        elif _ONLY_A_DIRECTION.match(text, word.start):
            word = word._replace(concepts=(f"toward {word.concepts[0]}",), known=False)
        elif text[word.start] in "lLrR" and _ONE_OF_BOTH.match(text, word.start):
            word = Word(word.start, word.end, ("bilateral",))
        elif sense := other_sense(text, word):
            word = word._replace(concepts=(sense,), known=True)
        elif code := _AFTER_A_STAGE.match(text, word.start):
            (meant,) = {w.concepts for w in lexicon.vocabulary.words(_CODES[code["letter"]])}
            word = Word(word.start, word.end, meant, denies=meant if code["no"] else ())
        elif is_no_such(text, word, lexicon):
            word = word._replace(concepts=(f"like {word.concepts[-1]}",), known=False, denies=())
        words[word] = _concepts(word.concepts, word.known, text[word.start : word.end], lexicon)
    return words


def phrases_of(text: str, words: dict[Word, Concepts], lexicon: Lexicon, grammar: Grammar) -> list[Phrase]:
    marks = (mark for mark in grammar.cues.marks(text) if mark.table not in ("present", "state"))
    cued = set[int]().union(*(range(mark.start, mark.end) for mark in marks))
    # A cue that is itself a word of the lexicon, as "allergic" and "surgically absent" are, divides nothing.
    idle_cues = {(mark.start, mark.end) for mark in grammar.cues.marks(text) if mark.kind == "ignore"}
    solid = (w for w in words if w.denies or w.concepts[0] in lexicon.lists["cues"] or (w.known and w[:2] in idle_cues))
    cuts = grammar.cuts(text, [(word.start, word.end) for word in solid])
    starts = [position for position, _ in cuts]
    phrases: list[Phrase] = []
    passed = chunk = 0
    for word, concepts in words.items():
        typed, before = text[word.start : word.end], bisect_right(starts, word.start)
        joints, passed = [joint for _, joint in cuts[passed:before]] if phrases else ["stop"], before
        # The comma of "enlarged, rounded nodes" divides nothing.
        describes = joints == ["comma"] and (grammar.is_adjective(typed) or _DESCRIBING.match(text, word.start))
        if joints and not (describes and phrases[-1].only_describes):
            phrases.append(Phrase(max(joints, key=grammar.JOINTS.index)))
            chunk = 0
        chunk += (
            typed.lower() in _PREPOSITIONS
            or typed.lower() in _ONWARD
            or bool(_BY_ANOTHER_THING.match(text, word.start))
        )
        idle = typed.lower() in FUNCTION_WORDS or word.start in cued or grammar.is_filler(typed)
        role = _role(word.concepts, word.known, word.denies, idle, lexicon)
        phrases[-1].tokens.append(
            Token(word, typed, concepts, role, grammar.is_adjective(typed), len(phrases) - 1, chunk)
        )
    return phrases


@lru_cache(2**15)
def _concepts(concepts: tuple[str, ...], known: bool, typed: str, lexicon: Lexicon) -> Concepts:
    """A user's term may also be one word of "anterior cruciate ligament", or an acronym that the lexicon lacks."""
    pieces = lexicon.vocabulary.wording(typed.replace(" ", ", "), correcting=False) if " " in typed else []
    inner = {word.concepts[0] for word in pieces if not word.known}
    acronym = {typed.removesuffix("s")} if typed[:2].isupper() and not known else set()
    stage = {concepts[0][0]} if known and _SUBSTAGE.fullmatch(concepts[0]) else set()
    return lexicon.closure(concepts) | inner | acronym | stage


@lru_cache(2**15)
def _role(concepts: tuple[str, ...], known: bool, denies: tuple[str, ...], idle: bool, lexicon: Lexicon) -> str:
    concept = lexicon.head(concepts)
    roles = {
        "site": concept in lexicon.sites or (concept in lexicon.lists["sides"] and concepts[-1] in lexicon.sites),
        "qualifier": concept in lexicon.opposites or bool(denies),
        "function": idle and not known,
        "state": concept in lexicon.lists["states"] and len(concepts) == 1,
        "thing": known and concept in lexicon.things and concept not in lexicon.lists["pointing"],
    }
    return next((role for role, holds in roles.items() if holds), "other")

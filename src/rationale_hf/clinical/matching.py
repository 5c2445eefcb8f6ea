"""Where a sentence has a wording's parts: in any order and form, with words between, and none that conflicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import regex

from rationale_hf.clinical.amounts import amounts_of
from rationale_hf.clinical.conjuncts import is_crossed
from rationale_hf.clinical.gaps import (
    is_a_phrase,
    is_a_second_kind,
    is_by_a_landmark,
    is_interrupted,
    is_of_a_lesion,
    takes_out_another,
)
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.meaning import Meaning, Wording
from rationale_hf.clinical.mentions import Footing
from rationale_hf.clinical.partners import partners
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.subjects import subject_of
from rationale_hf.clinical.tokens import LISTING, Token, concepts_of
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

_NEAR_PART = 35  # characters between two parts
_SAYING = ("colon", "verb", "with")  # after these, a phrase is about its subject
_NAMELY = spaced(r"(?::| is| was) (?:an? )?| \(", regex.I)
_SKIN = frozenset(["skin", "subcutaneous"])
_ROOT = 6  # letters that the forms of a word share


@dataclass(frozen=True)
class Match:
    wording: Wording
    head: Token
    parts: tuple[Token, ...]  # the head's own words that matched, with the head, in reading order
    unplaced: Concepts = frozenset()  # the wording's sites that the sentence does not give
    unsaid: Concepts = frozenset()  # its other words that the sentence does not give
    elsewhere: Concepts = frozenset()  # where the sentence's subject is, if that is not the wording's site
    guessed: bool = False  # the subject gave its site, and may not be its own
    sited: bool = False  # its phrase names some other place, so that the text around it has no say
    interrupted: bool = False  # other things are named between its parts
    bare: bool = True  # no other word makes the head narrower than the wording's

    @property
    def span(self) -> Span:
        return self.parts[0].word.start, self.parts[-1].word.end

    @cached_property
    def subject(self) -> str:
        """As a noun phrase: "enlarged heart" for "the heart is enlarged"."""
        return " ".join(token.text for token in sorted(self.parts, key=lambda token: not token.adjective))

    @property
    def loose(self) -> bool:
        """Whether its noun says too little to take a place from other phrases, as "blood" and "positive" do."""
        return self.wording.table != "terms" and self.head.role == "other" and not self.specific

    @property
    def specific(self) -> bool:
        """Whether several of its words say what it is, as in "anechoic lesion" and not in "poor function"."""
        return sum(token.role != "qualifier" for token in self.parts) > 1

    @property
    def names_a_disease(self) -> bool:
        """Whether its noun is one inflammation in particular."""
        return self.wording.head == "inflammation" and self.wording.head not in self.head.word.concepts

    @property
    def scattered(self) -> bool:
        widest = max((b.word.start - a.word.end for a, b in pairwise(self.parts)), default=0)
        return self.interrupted or (self.wording.table != "terms" and widest > _NEAR_PART)

    @cached_property
    def footing(self) -> Footing:
        holds = {
            Footing.SLIP: any(token.word.misspelt for token in self.parts),
            Footing.GUESS: self.guessed or self.wording.table == "likely",
            Footing.SCATTERED: self.scattered or self.wording.table == "initials",
            Footing.KIND: not self.wording.names_it or self.wording.head not in self.head.word.concepts,
        }
        return next((footing for footing, true in holds.items() if true), Footing.TERM)

    @property
    def whole(self) -> bool:
        return not (self.unplaced or self.unsaid)

    def denies(self, concepts: Concepts) -> bool:
        return any(not concepts.isdisjoint(token.word.denies) for token in self.parts)


class Matcher:
    def __init__(self, lexicon: Lexicon, meaning: Meaning) -> None:
        self._lexicon, self.meaning = lexicon, meaning
        self.heads = frozenset(wording.head for wording in (*meaning.wordings, *meaning.signs))
        listed = ((False, meaning.wordings), (True, meaning.signs))
        self._tried = [(sign, wording, _needed(wording, lexicon)) for sign, wordings in listed for wording in wordings]
        self._exceptions = {wording: meaning.excepted(wording) for wording in (*meaning.wordings, *meaning.signs)}
        for kind in (wording for wording in meaning.wordings if wording.table == "kinds"):
            self._exceptions[kind] += meaning.excepted_kinds(kind)

    def matches(self, sentence: Sentence) -> list[tuple[Match, bool]]:
        """Each with whether it is only a sign of the finding. Several may share a head."""
        whole: dict[Wording, list[Match]] = {}  # of the exceptions, so that a long sentence is searched once for each
        return [
            (match, sign or (len(wording.together) > 1 and not is_a_phrase(sentence, match.parts, wording.together)))
            for sign, wording, needed in self._tried
            if needed <= sentence.concepts and not (wording.table == "initials" and sentence.text.isupper())
            for match in self.of(wording, sentence)
            if (
                wording.head in match.head.word.concepts
                or wording.table == "core"
                or not (sign or wording.table == "likely")
            )
            and not (self.conflicts(sentence, match.head, wording) or self._excepted(sentence, match, whole))
        ]

    def conflicts(self, sentence: Sentence, head: Token, wording: Wording | None = None) -> bool:
        """Whether it is old for a finding that is acute, or in the liver for one of the kidney, whatever the term."""
        _, sites, _, said = sentence.around(head)
        conflicts = [self._conflicts(named, wording, said, sites) for named in self.meaning.named]
        return bool(conflicts) and all(conflicts)

    def _conflicts(self, named: Wording, wording: Wording | None, said: Concepts, sites: Sequence[Token]) -> bool:
        lexicon, own = self._lexicon, wording.concepts if wording else frozenset()
        if _opposed(lexicon, named.concepts - own, said - own):
            return True
        related = not wording or self.meaning.is_about(wording)
        wanted = named.concepts & lexicon.sites
        return related and own.isdisjoint(lexicon.sites) and lexicon.apart(wanted, concepts_of(sites))

    def _excepted(self, sentence: Sentence, match: Match, whole: dict[Wording, list[Match]]) -> bool:
        """A user's exception hides only its own words, and a wider word that it explains."""
        possible = [wording for wording in self._exceptions[match.wording] if wording.head in sentence.concepts]
        whole |= {w: [other for other in self.of(w, sentence) if other.whole] for w in possible if w not in whole}
        others = (other for wording in possible for other in whole[wording])
        return any(
            (
                set(other.parts).issuperset([match.head] if other.wording.table == "except" else match.parts)
                or (other.wording in self.meaning.exceptions and _is_named_next(match, other, sentence))
            )
            and not (other.wording not in self.meaning.exceptions and _is_placed_first(match, other, sentence))
            for other in others
        )

    def of(self, wording: Wording, sentence: Sentence) -> Iterator[Match]:
        for head in sentence.having.get(wording.head, ()):
            if self._gives(head, wording.head, wording) and (match := self._around(wording, sentence, head)):
                yield match

    def _around(self, wording: Wording, sentence: Sentence, head: Token) -> Match | None:
        lexicon, (own, sites, describing, said) = self._lexicon, sentence.around(head)
        parts, missing, amounts = {head}, set(), lexicon.lists["amounts"]
        for concept in sorted(wording.concepts, key=lambda concept: (concept in lexicon.sites, concept)):
            if any(_has(part, concept) for part in parts):
                continue
            near = amounts_of(sentence, head, wording.concepts) if concept in amounts else describing
            having = [
                token for token in (sites if concept in lexicon.sites else near) if self._gives(token, concept, wording)
            ]
            tied = (wording.names_it or len(wording.concepts) > 2) and wording.head not in lexicon.lists["needing"]
            if not having and concept not in lexicon.describing and tied:
                having = [token for token in partners(sentence, head) if self._gives(token, concept, wording)]
            if having:
                parts.add(min(having, key=lambda token: abs(token.word.start - head.word.start)))
            else:
                missing.add(concept)
        if any(t.phrase != head.phrase and t.role == "thing" and wording.concepts <= t.concepts for t in parts):
            return None  # that word says it all, as "DCIS" does beside "carcinoma"
        if not missing <= lexicon.describing and not self._stands_alone(wording, head, describing):
            return None
        if _opposed(lexicon, missing, said) or (len(parts) > 2 and is_crossed(sentence, head, list(parts), lexicon)):
            return None
        unplaced = frozenset(missing & lexicon.sites)
        if unplaced and lexicon.apart(unplaced, concepts_of(t for t in sites if t is head or t not in parts)):
            return None
        if is_of_a_lesion(sentence, head, wording.concepts, lexicon) or (missing and is_a_second_kind(sentence, head)):
            return None
        if wording.table != "terms" and takes_out_another(head, wording.concepts, lexicon):
            return None
        wider = [t for t in sites if t.role == "site" and lexicon.closure(unplaced) >= t.concepts & lexicon.sites]
        narrower = _is_narrower(head, wording, [t for t in own if t not in parts and t not in wider], lexicon)
        ordered = tuple(sorted(parts, key=lambda token: token.word.start))
        sited = any(t not in parts and t not in wider and t.word.concepts[0] not in wording.concepts for t in sites)
        broken = len(parts) > 1 and is_interrupted(sentence, head, ordered, lexicon)
        unsaid = frozenset(missing - unplaced) | self._only_beside(wording, head, sites)
        match = Match(wording, head, ordered, unplaced, unsaid, sited=sited, interrupted=broken, bare=not narrower)
        if len(parts) > 1 and is_by_a_landmark(sentence, head, ordered, lexicon):
            match = replace(match, guessed=True)
        placed = self._by_subject(match, sentence) if missing else match
        of_whole = wording.head in lexicon.lists["whole"] and head.role != "thing" and len(head.word.concepts) == 1
        return None if placed and of_whole and not _is_of_whole(placed, sentence, own) else placed

    def _gives(self, token: Token, concept: str, wording: Wording) -> bool:
        """Lithium is a mood stabilizer and no mood. Amnesia is a loss, but not of whatever is named beside it."""
        if not _has(token, concept) or self._is_only_its_vessel(token, concept, wording):
            return False
        if concept == "chronic" and self._is_only_earlier(token, wording):
            return False
        entries = [entry for entry in self._lexicon.compounds(token.word.concepts) if concept in entry]
        if not entries or token.word.concepts == (concept,) or any(map(wording.concepts.issuperset, entries)):
            return True
        lexicon = self._lexicon
        lacking = wording.concepts - token.concepts
        noun = any(concept == entry[-1] for entry in entries)
        return concept not in lexicon.lists["needing"] and lacking <= (lexicon.describing if noun else lexicon.sites)

    def _is_only_earlier(self, token: Token, wording: Wording) -> bool:
        """A prior infarct is a chronic one, since it leaves its mark. A prior pancreatitis is not."""
        lasting = not self._lexicon.implied(wording.head).isdisjoint(self._lexicon.lists["scarring"])
        return token.text.lower() in ("prior", "previous") and "chronic" in wording.text.lower() and not lasting

    def _is_only_its_vessel(self, token: Token, concept: str, wording: Wording) -> bool:
        """To invade the pulmonary artery is not to invade the lung."""
        lexicon = self._lexicon
        relates = wording.head in lexicon.lists["relations"] and concept in lexicon.sites
        return relates and "vessel" in token.concepts - lexicon.closure(wording.concepts)

    def _only_beside(self, wording: Wording, head: Token, sites: Sequence[Token]) -> Concepts:
        """The wording's organs that a growth only lies next to, as a pleural mass or a mole does to the lung."""
        lexicon, asked = self._lexicon, wording.text.lower()
        beside = [
            t for t in sites if t.text.lower() in lexicon.lists["neighbours"] and t.text.lower()[:_ROOT] not in asked
        ]
        if lexicon.implied(wording.head).isdisjoint(lexicon.lists["growths"]):
            return frozenset()
        own = {c for t in sites if (t.phrase, t.chunk) == (head.phrase, head.chunk) for c in t.word.concepts}
        if own & _SKIN and _SKIN.isdisjoint(wording.concepts):
            deep = lexicon.lists["viscera"] | {"bone"}
            return frozenset(site for site in wording.concepts & lexicon.sites if deep & lexicon.closure([site]))
        return (
            (wording.concepts & concepts_of(beside)) - concepts_of(t for t in sites if t not in beside) - lexicon.broad
        )

    def _stands_alone(self, wording: Wording, head: Token, describing: list[Token]) -> bool:
        """Whether the noun says enough to be worth a doubt without the user's other words, as "bleeding" does."""
        named = wording.table == "terms" and wording.head in head.word.concepts and not head.adjective
        otherwise = any(t.role == "thing" and t is not head and t.adjective for t in describing)
        telling = head.role == "thing" or not head.word.known
        return named and telling and not otherwise and wording.head not in self._lexicon.lists["vague"]

    def _by_subject(self, match: Match, sentence: Sentence) -> Match | None:
        subject, sure = subject_of(sentence, match.head)
        there = concepts_of(subject)
        named = concepts_of(token for token in subject if token.role == "site")
        labelled = sure and match.unplaced <= named and _is_said_of(subject, match, sentence)
        if match.loose and match.unplaced and not (labelled or self._lexicon.usual(match.head.concepts)):
            return None
        sides = match.unsaid & (self._lexicon.lists["sides"] | self._lexicon.lists["bearings"])
        if _opposed(self._lexicon, sides, there):
            return None
        match = replace(match, unsaid=match.unsaid - (sides & there))
        if (
            match.unplaced
            and match.unplaced <= there
            and (
                sure
                or match.wording.head not in self._lexicon.lists["felt"]
                or _is_paired(match.head, subject, sentence)
            )
        ):
            usual = match.unplaced <= self._lexicon.closure(self._lexicon.usual(match.head.concepts))
            other = any(map(sentence.organs, sentence.around(match.head).sites))  # "but the right heart was dilated"
            return replace(match, unplaced=frozenset(), guessed=not (labelled or usual or (sure and not other)))
        return replace(match, elsewhere=there & self._lexicon.sites) if match.unplaced and sure else match


def _needed(wording: Wording, lexicon: Lexicon) -> Concepts:
    """What a sentence must have. Only a user's own wording may lack a word that is more than a place or a quality."""
    others = frozenset() if wording.table == "terms" else wording.concepts - lexicon.describing
    return others | {wording.head}


def _is_said_of(subject: list[Token], match: Match, sentence: Sentence) -> bool:
    """Whether a verb or the like ties it to the subject, also through a list: "The liver is large and bright"."""
    own = sentence.phrases[match.head.phrase]
    alone = own.naming[-1:] == [match.head] and len(own.naming) <= len(match.parts) + 1
    listed = alone and own.joint in LISTING and any(sentence.phrases[token.phrase].has_verb for token in subject[-1:])
    return own.joint in _SAYING or listed


def _is_narrower(head: Token, wording: Wording, others: list[Token], lexicon: Lexicon) -> bool:
    """Whether the noun says more than the wording's, by itself as "hepatitis" does, or by the words beside it."""
    own = set(head.word.concepts)
    if wording.head not in own or not (own & lexicon.sites) <= lexicon.closure(wording.concepts):
        return True
    return any(t.role in ("thing", "site") and (t.phrase, t.chunk) == (head.phrase, head.chunk) for t in others)


def _is_named_next(match: Match, exception: Match, sentence: Sentence) -> bool:
    """In "The arrhythmia was atrial fibrillation" there is no other."""
    return bool(_NAMELY.fullmatch(sentence.text[match.span[1] : exception.span[0]]))


def _is_placed_first(match: Match, exception: Match, sentence: Sentence) -> bool:
    """Fluid "in the joint and the bursa" is the joint's, although the lexicon excepts the fluid of a bursa."""
    between = sentence.inside((match.head.word.end, exception.span[1]))
    sites = (t for t in between if t.role == "site" and not t.adjective and t not in exception.parts)
    return any(token.word.concepts[0] in match.wording.concepts for token in sites)


def _is_of_whole(match: Match, sentence: Sentence, own: list[Token]) -> bool:
    """An enlarged atrium is no enlarged heart, and neither is a large mass behind the heart."""
    head, tokens = match.head, sentence.phrases[match.head.phrase].tokens
    if any(
        t.is_noun
        and t.role == "thing"
        and t not in match.parts
        and t.phrase == head.phrase
        and t.chunk <= head.chunk
        and not _is_aside(t, head, tokens)
        for t in own
    ):
        return False
    following = dict(pairwise(tokens))
    sites = [token for token in own if token.role == "site"]
    last = match.parts[-1]
    if (not sites or head.role == "qualifier") and last in following and following[last].is_noun:
        return False  # it is said of that noun
    noun = following.get(head)
    if head.adjective and noun in sites and noun not in match.parts and last.chunk > head.chunk:
        return False  # "an enlarged plexus in the ventricle"
    sites = sites or subject_of(sentence, head)[0]
    named = (token for token in sites if not match.wording.concepts.isdisjoint(token.word.concepts))
    return not sites or any(token not in following or not _is_its_noun(following[token], match) for token in named)


def _is_its_noun(token: Token, match: Match) -> bool:
    """As it is after the organ in "enlargement of a liver tumour"."""
    return token.role == "site" or (token.role == "thing" and token.is_noun and token not in match.parts)


def _is_aside(token: Token, head: Token, tokens: list[Token]) -> bool:
    """As the first noun is in "On sonography the thyroid was enlarged" and "The finding was an enlarged heart"."""
    between = tokens[tokens.index(token) + 1 : tokens.index(head)]
    opens = tokens[0].chunk > 0 and [t.text.lower() for t in between[:1]] == ["the"]
    return opens or any(t.text.lower() in ("a", "an") for t in between)


def _is_paired(head: Token, subject: list[Token], sentence: Sentence) -> bool:
    """As in "leg pain and swelling", or "swelling and pain of the ankle"."""
    first, second = sorted((head.phrase, subject[0].phrase))
    tokens = sentence.phrases[head.phrase].tokens
    alone = not any(token.is_noun for token in tokens[: tokens.index(head)][-1:])
    earlier = sentence.phrases[first]
    # "A distended abdomen with tenderness"
    has_it = earlier.tokens[-1] in subject and not earlier.tokens[-1].chunk and earlier.tokens[-1].role == "site"
    joints = [phrase.joint for phrase in sentence.phrases[first + 1 : second + 1]]
    return alone and (joints == ["and"] or (has_it and joints == ["with", "with"]))


def _opposed(lexicon: Lexicon, wanted: Concepts | set[str], said: Concepts) -> bool:
    return any(not said.isdisjoint(lexicon.opposites.get(concept, ())) for concept in wanted if concept not in said)


def _has(token: Token, concept: str) -> bool:
    return concept in token.concepts or concept in token.word.denies

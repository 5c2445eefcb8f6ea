"""Which concepts the words of a text stand for."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

from rationale_hf.clinical.roots import Roots
from rationale_hf.clinical.spelling import ARABIC, Slips, bases, is_english, singular, spelt, stem, unknown_stem
from rationale_hf.text.spacing import spaced

Concepts = frozenset[str]

FUNCTION_WORDS = frozenset(["a", "an", "the", "of", "in", "on", "at", "to", "for", "by", "from", "with", "and", "or"])

_TOKEN = spaced(
    r"\p{L}(?:[&/]\p{L})+(?!\p{L})|[\p{L}\p{N}][\p{L}\p{N}\p{M}\p{Cf}]*+(?:['’]\p{L}++)?"
    # For a fracture, and not for a number or a heading.
    r"|#(?= of (?![^:.]{0,40}:)| ?(?:NOF|neck of femur)\b)"
    r"|(?<=[\p{L}:] )#(?= (?:distal|proximal|shaft|left|right) (?![^:.]{0,40}:))"
    r"|(?<=\p{L} )#(?= ?(?:$|[.,;]|(?:is|seen|noted|with)\b))"
)
_ACRONYM = regex.compile(r"(\p{L}*\p{Lu}[\p{L}\d]*\p{Lu}\d*)(?:'?s)?")
_OWN_CASE = regex.compile(r"\p{Ll}\p{Lu}")
_MIXED_CASE = regex.compile(r"(?=.{3,4}$)\p{Lu}{2}(?!s$)\p{Ll}")
_SPACE = regex.compile(r"[\s_\p{Pd}]*|\.\s?")  # between the words of one phrase; "H. pylori" has a full stop
_GLOSS = regex.compile(r"(?<=\p{L} ?)\(\p{Lu}[\p{L}\d]{0,4}\p{Lu}\)(?=[ -]\p{Ll})")  # "atrioventricular (AV) block"
_PLURAL = regex.compile(r"[^sui']s$")
_COMBINING = regex.compile(r"\p{L}{3,}o")
_HYPHEN = regex.compile(r"\p{Pd}\s*")
_AFTER_AN_OPERATION = regex.compile(r"post(\p{L}+(?:tomy|plasty))", regex.I)
_SHORTEST_PLURAL = 6
_LISTED = spaced(r"(?:, \p{L}+){0,2},? (?:and|or) (?:left |right )?", regex.I)
_CUT_SHORT = spaced(r"- (?:and|or) (\p{L}{8,30})\b")
_PAIRED = spaced(r",? (?:and|or) | ?/ ?", regex.I)
_OF_ANOTHER = spaced(r"left main ?(?:stem )?(?:bronch|pulmonary|portal|renal|hepatic)", regex.I)  # no coronary
_SECOND_LEVEL = regex.compile(r"(?<=\b([CTL])\d\d?[-–/])\d\d?\b")  # the 5 of "L4-5"
# After these words, "III" is 3, and "A" is no article.
_GRADE = spaced(
    r"(?<=\b(?:type|class|grade|stage|group|NYHA|ASA|Killip|RADS|Stanford|vitamin|hepatitis|influenza|ha?emophilia) "
    r"|\b(?:grade|stage) \w+[-/])(?:I{1,3}|IV|V|A)\b"
    r"|(?-i:(?<=\p{L}[ -])A\b(?<=\p{Ll}.{0,30})(?![-./]))",
    regex.I,
)
_SUBSTAGE = spaced(r"(?<=\b(?:class|grade|stage|RADS|category|CKD) )(I{1,3}|IV|[1-5])([A-C]\d?)\b", regex.I)
# Elsewhere "ca" is calcium, or "about".
_CANCER = spaced(
    r"(?<=\b(?:breast|lung|colon|rectal|prostate|bladder|ovarian|pancreatic|gastric|skin|thyroid|cervical) )ca"
    r"(?!\+|\.? ?\d{1,3}\b)"
    r"|ca\.?(?= (?:of (?:the )?)?(?:left |right )?"
    r"(?:breast|lung|colon|rectum|prostate|bladder|ovary|pancreas|stomach|cervix)\b)",
    regex.I,
)
_COPULAS = frozenset(["is", "are", "was", "were"])
_PREDICATE = spaced(r" \w+ (?:\w+ly |very )?(\p{L}+)(?= ?(?:$|[.,;)]|(?:and|with|but|in|on|at|\w+ly)\b))")
_LETTER_A = ("letter a",)
_GRADES = {"A": "A", **ARABIC}
_FURTHEST_NOUN = 6  # words
_SIDE = regex.compile(r"\b(?:left|right)\b", regex.I)
_LONGEST_ACRONYM = 5
_LONGEST = 6  # words in one entry
# An ambiguous abbreviation is taken for a finding only where one could stand: "severe MR", and not "MR images".
_NO_FINDING_AFTER = spaced(
    r"(?<=(?:\b(?:on|by|in|at|in the|the patient|altered|(?<!\b(?:type|grade|stage) )\d+ ?%?))\s*)", regex.I
)
# Afebrile, and a state in a maker's address.
_IN_ANOTHER_SENSE = spaced(
    r"AF ?[,/&] ?(?:VSS?|HDS|NAD)\b|(?<=\b(?:VS|[Vv]itals|T|[Tt]emp): ?)AF\b"
    r"|\w\w,? (?:USA|United States)\b|(?<=\([^()]*\p{Lu}\w+\.?, (?:\p{Lu}\p{Ll}+ )?\p{Lu}\p{Ll}+, )CA\)"
)
_FINDING_BEFORE = spaced(
    r"(?<=MR|TR|AR|AI) [1-4]\+|(?<=AF) (?:1\d\d(?:-\d+|s)?(?![./]?\d)|\d+ ?bpm)\b|(?<=VT) \d+ beats|"
    r"\s*(?:$|[^\w\s:-]|:\s*(?:yes|no|none|present|absent)\b|:? ?(?:trace|mild|moderate|severe)\b(?= ?(?:$|[.,;)]))"
    r"|[:-]\s*(?:posi|nega)tive\b|-(?![\w ])"
    r"|(?<=# ?\w+ ?)[:-]"  # an item of a problem list
    r"|(?<=DM ?)(?:[12]|II?)\b|x ?\d"
    r"|(?:and|or|but|with|w|without|RVR|in|on|at|is|was|are|has|had"
    r"|for|since|who|which|seen|noted|identified|present|cannot|not|s/p|status|type|treated|diagnosed|\d+ years?)\b"
    # What a disease does, and what is done about it.
    r"|(?:flares?|exacerbations?|relapses?|recurrence|episodes?|admissions?|ablation|jet|(?:un|\w+ )?controlled|due to"
    r"|secondary to|(?<=PE ?)confirmed|worse\w*|radiating|awaiting|requiring|complicated|c/b|f/u)\b"
    r"|(?<=(?:AF|VT|MI) ?)(?:after|following|despite)\b"
    r"|(?<!MR ?)(?:last (?:year|month|week)|(?:19|20)\d\d\b(?![-/.]\d))"
    r"|(?<!(?:posi|nega)tive \w+ )(?:posi|nega)tive\b(?! (?-i:\p{Lu}{2})))",
    regex.I,
)
_AS_A_DRUG = spaced(r"\w+ (?:[\d.,]+ ?m?g\b|81\b|325\b|daily|[bq]i?d\b)|(?<=\bon )(?:ASA|MMF)\b", regex.I)


class Word(NamedTuple):
    """One word of a text, or several that the lexicon has as one."""

    start: int
    end: int
    concepts: tuple[str, ...]  # its own stem, if it is not known
    known: bool = True
    denies: tuple[str, ...] = ()  # "afebrile" and "non-smoker" do
    misspelt: bool = False


class Vocabulary:
    def __init__(self, plain: frozenset[str], ambiguous: frozenset[str]) -> None:
        """An abbreviation that is spelt like one of the `plain` words counts only in capitals."""
        self._plain, self._ambiguous = plain, ambiguous
        self._exact: dict[str, tuple[str, ...]] = {}
        self._stems: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._capitals: dict[str, tuple[str, ...]] = {}
        self._endings: dict[str, tuple[str, ...]] = {}
        self._denials: dict[str, tuple[str, ...]] = {}
        self._openings: set[tuple[str, ...]] = set()  # the first stems of each entry of several
        self._remembered = lru_cache(2**15)(lambda token: self._single(token, 0, 0, True))  # once every word is added
        self.places: Concepts = frozenset()
        self.synonyms: dict[tuple[str, ...], list[str]] = {}  # as they were added

    def add(self, text: str, concepts: tuple[str, ...]) -> None:
        """The first entry for a word stands."""
        tokens = _TOKEN.findall(text)
        self.synonyms.setdefault(concepts, []).append(text)
        if text.startswith("-"):
            self._endings.setdefault(stem(text[1:]), concepts)
        elif len(tokens) > 1:
            self._stems.setdefault(key := tuple(map(stem, tokens)), concepts)
            self._openings.update(key[:count] for count in range(1, len(key)))
        elif _ACRONYM.fullmatch(text):
            self._capitals.setdefault(text, concepts)
            if len(text) > 2 and text.lower() not in self._plain:
                self._exact.setdefault(spelt(text), concepts)
        else:
            self._exact.setdefault(spelt(text), concepts)
            if not _PLURAL.search(text):  # "secondaries" is no reason to take "secondary" for a metastasis
                self._stems.setdefault((stem(text),), concepts)

    def set_apart(self, word: str) -> None:
        """In this very form it is not the entry whose stem it has."""
        self._exact.setdefault(word, (f"mere {word}",))

    def add_denial(self, word: str, concepts: tuple[str, ...]) -> None:
        self._denials[stem(word)] = (*self._denials.get(stem(word), ()), *concepts)

    def exactly(self, text: str) -> tuple[str, ...] | None:
        """The concepts of an entry that is spelt like this."""
        tokens = _TOKEN.findall(text)
        if len(tokens) > 1:
            return self._stems.get(tuple(map(stem, tokens)))
        return self._capitals.get(text) if _ACRONYM.fullmatch(text) else self._exact.get(spelt(text))

    def endings_of(self, concept: str) -> tuple[str, ...]:
        """As "-itis" is of "cervicitis"."""
        return next((concepts for ending, concepts in self._endings.items() if stem(concept)[2:].endswith(ending)), ())

    def knows(self, plain: str) -> bool:
        return (plain,) in self._stems

    def is_cased(self, word: str) -> bool:
        """Whether a user's word is an abbreviation that would be another word in small letters, as ALL would."""
        short = word.isupper() and word.isalpha() and 1 < len(word) <= _LONGEST_ACRONYM
        pronounced = len(word) == 2 or bool(regex.search("[AEIOUY]", word))
        return short and pronounced and not self._known(word.lower())

    def learn(self, text: str) -> tuple[str, ...]:
        """The concepts of an entry. Each word that is new becomes one."""
        if text.startswith("-"):
            self.add(text, (text,))
            return (text,)
        for word in self.wording(text, correcting=False):
            if not word.known:
                self.add(text[word.start : word.end], (text[word.start : word.end],))
        return tuple(dict.fromkeys(c for word in self.wording(text, correcting=False) for c in word.concepts))

    def borrow(self, text: str) -> Iterator[str]:
        """Before a phrase is learned: its words that will be new. Another form of a known word is made that word."""
        for typed in (text[w.start : w.end] for w in self.wording(text, correcting=False) if not w.known):
            if base := self._base(typed):
                self.add(typed, base)
            else:
                yield typed

    def wording(self, text: str, correcting: bool = True) -> list[Word]:
        """The words of a name or a term that carry meaning. There, "pe" is as good as "PE"."""
        words: list[Word] = []
        for word in self._words(text, correcting):
            typed = text[word.start : word.end]
            is_a_letter = word.concepts == _LETTER_A or (typed == "A" and bool(words))
            if typed.lower() in FUNCTION_WORDS and not (word.known and typed.isupper()) and not is_a_letter:
                continue
            word = Word(word.start, word.end, _LETTER_A) if is_a_letter else word
            short = None if word.known or word.concepts[0].isdecimal() else self._capitals.get(typed.upper())
            if (
                not (word.known or short or typed in ARABIC)
                and self.is_cased(typed)
                and (not text.isupper() or typed == text)
            ):
                word = word._replace(concepts=(typed,))
            words.append(Word(word.start, word.end, short) if short else word)
        return words

    def words(self, text: str) -> list[Word]:
        """Of a sentence."""
        words = [word if self._fits(text, word) else _unknown(text, word) for word in self._words(text, True)]
        for at in reversed(range(len(words) - 1)) if _PAIRED.search(text) else ():
            words[at] = self._sharing(text, words[at], words[at + 1 : at + _FURTHEST_NOUN])
            words[at + 1] = self._continuing(text, words[max(at - 1, 0) : at + 1], words[at + 1])
        return words

    def _sharing(self, text: str, word: Word, following: Sequence[Word]) -> Word:
        """In "femoral and popliteal veins", the first word is the femoral vein."""
        if second := _CUT_SHORT.match(text, word.end):  # "hepato- and splenomegaly"
            joined = (self.exactly(text[word.start : word.end] + second[1][at:]) for at in range(len(second[1]) - 3))
            return Word(word.start, word.end, concepts) if (concepts := next(filter(None, joined), None)) else word
        entry = next((w for w in following if " " in text[w.start : w.end] and w.known), None)
        if entry and _LISTED.fullmatch(text, word.end, entry.start):
            noun = text[entry.start : entry.end].partition(" ")[2]
            shared = (f"{text[word.start : word.end]} {words}" for words in (noun, noun.partition(" ")[0]))
            if concepts := next(filter(None, map(self.exactly, shared)), None):
                return Word(word.start, word.end, concepts)
        return word

    def _continuing(self, text: str, earlier: Sequence[Word], word: Word) -> Word:
        """In "atrial flutter and fibrillation", the last word is atrial fibrillation."""
        for entry in earlier:
            first, space, _ = text[entry.start : entry.end].rpartition(" ")
            if space and _PAIRED.fullmatch(text, entry.end, word.start):
                concepts = self.exactly(f"{first} {text[word.start : word.end]}")
                return Word(word.start, word.end, concepts) if concepts else word
        return word

    def _fits(self, text: str, word: Word) -> bool:
        """Whether an abbreviation can be one here. In a sentence of capitals, its case says nothing."""
        typed = text[word.start : word.end]
        if typed not in self._capitals or not (
            typed in self._ambiguous or (typed.lower() in self._plain and text.isupper())
        ):
            return True
        if typed in self._ambiguous and self.places.issuperset(word.concepts):
            return True  # a place states no finding by itself
        if _IN_ANOTHER_SENSE.match(text, word.start):
            return False
        if _AS_A_DRUG.match(text, word.start):
            return True
        return bool(_FINDING_BEFORE.match(text, word.end) and not _NO_FINDING_AFTER.match(text, word.start))

    def _words(self, text: str, correcting: bool) -> Iterator[Word]:
        """An abbreviation in brackets may stand inside an entry of several words."""
        plain = _GLOSS.sub(lambda gloss: " " * len(gloss[0]), text) if "(" in text else text
        tokens, at, sided = list(_TOKEN.finditer(text)), 0, _SIDE.search(text)
        while at < len(tokens):
            near = tokens[at : at + _LONGEST + 1]
            count, word = self._next(text, near, correcting)
            if plain != text and len(kept := [token for token in near if plain[token.start()] != " "]) < len(near):
                longer = self._next(plain, kept, correcting)[1] if kept[:1] == near[:1] else word
                count, word = sum(token.start() < longer.end for token in near), longer
            if sided and count == 1:
                count, word = self._around_a_side(text, near) or (count, word)
            at += count
            yield word

    def _around_a_side(self, text: str, tokens: Sequence[regex.Match]) -> tuple[int, Word] | None:
        """A place of several words may have its side inside it: "distal left radius", "neck of the right femur"."""
        at = next((at for at in range(1, len(tokens) - 1) if _SIDE.fullmatch(tokens[at][0])), 0)
        key = tuple(stem(token[0]) for token in (*tokens[:at], *tokens[at + 1 : at + 2])) if at else ()
        concepts = self._stems.get(key)
        joined = (_gap(_SPACE, text, tokens, gap) for gap in range(1, at + 2))
        if not (concepts and self.places.issuperset(concepts) and all(joined)):
            return None
        return at + 2, Word(tokens[0].start(), tokens[at + 1].end(), (tokens[at][0].lower(), *concepts))

    def _next(self, text: str, tokens: Sequence[regex.Match], correcting: bool) -> tuple[int, Word]:
        """The longest entry that begins with the first token, and how many tokens it takes."""
        first, start = tokens[0][0].replace("#", "fracture"), tokens[0].start()
        key: tuple[str, ...] = (stem(first),)
        while key in self._openings and len(key) < len(tokens) and _gap(_SPACE, text, tokens, len(key)):
            key += (stem(tokens[len(key)][0]),)
        for count in range(len(key), 1, -1) if len(key) > 1 and not _OF_ANOTHER.match(text, start) else ():
            if concepts := self._stems.get(key[:count]):
                return count, Word(start, tokens[count - 1].end(), concepts)
        if len(tokens) > 2 and (said := self._predicated(text, tokens)):
            return said
        if (first.isdecimal() or first.upper() in _GRADES) and (mark := self._mark(text, tokens[0])):
            return 1, mark
        if first in ("ca", "Ca") and _CANCER.match(text, start):
            return 1, Word(start, tokens[0].end(), self._capitals["CA"])
        if start and first[0] in "12345Ii" and (part := _SUBSTAGE.match(text, start)):  # "IIIA" is "3a"
            return 1, Word(start, part.end(), (ARABIC.get(part[1].upper(), part[1]) + part[2].lower(),))
        if first.lower() == "non" and len(tokens) > 2 and _gap(_SPACE, text, tokens, 1):
            count, word = self._next(text, tokens[1:], correcting)
            if count > 1 and self.places.issuperset(word.concepts):  # "non-lymph node tumour"
                return count + 1, Word(start, word.end, (f"non {word.concepts[0]}",), False)
        if (
            len(tokens) > 1
            and len(first + tokens[1][0]) > 2
            and _gap(_SPACE if first.lower() == "non" else _HYPHEN, text, tokens, 1)
        ):
            joined = self._single(first + tokens[1][0], start, tokens[1].end(), False)  # "hydro-nephrosis"
            if _COMBINING.fullmatch(first) and not (joined.known or self._known(first) or is_english(first)):
                return 2, self._single(first + tokens[1][0], start, tokens[1].end(), correcting)  # "schizo-affective"
            if joined.known or joined.denies:
                return 2, joined
        word = self._remembered(first) if correcting else self._single(first, 0, 0, False)
        return 1, Word(start, tokens[0].end(), word.concepts, word.known, word.denies, word.misspelt)

    def _predicated(self, text: str, tokens: Sequence[regex.Match]) -> tuple[int, Word] | None:
        """ "The reflexes were brisk", for the entry "brisk reflex"."""
        if tokens[1][0] not in _COPULAS or not (said := _PREDICATE.match(text, tokens[0].end())):
            return None
        concepts = self._stems.get((stem(said[1]), stem(tokens[0][0])))
        count = next((at + 1 for at, token in enumerate(tokens) if token.end() == said.end()), None)
        return (
            (count, Word(tokens[0].start(), said.end(), concepts))
            if concepts and count and self.places.isdisjoint(concepts)
            else None
        )

    def _mark(self, text: str, token: regex.Match) -> Word | None:
        """A numeral or a letter that takes its meaning from the word before it."""
        start, end = token.span()
        if (level := _SECOND_LEVEL.match(text, start)) and (concepts := self._known(level[1] + token[0])):
            return Word(start, end, concepts)
        if not (_GRADE.match(text, start) and (meant := _GRADES.get(token[0].upper()))):
            return None
        return self._single(meant, start, end, False) if meant.isdecimal() else Word(start, end, _LETTER_A)

    def _single(self, token: str, start: int, end: int, correcting: bool) -> Word:
        plain = stem(token)
        if denied := self._denials.get(plain):
            return Word(start, end, (plain,), denies=denied)
        if concepts := self._known(token):
            return Word(start, end, concepts)
        if plain.startswith("non") and len(plain) > 5:
            rest = self._single(token[3:], start, end, False)
            return Word(start, end, (f"non {' '.join(rest.concepts)}",), rest.known, rest.concepts)
        if not correcting:
            return Word(start, end, (self._unlisted(token),), False)
        if (operation := _AFTER_AN_OPERATION.fullmatch(token)) and (concepts := self._known(operation[1])):
            return Word(start, end, concepts)
        if base := self._base(token):
            return Word(start, end, base)
        if meant := self._slips.meant(spelt(token)) or self._slips.meant(spelt(token).rstrip("s")):
            return Word(start, end, self._exact[meant], misspelt=True)
        if parts := self.roots.meant(token):
            return Word(start, end, parts)
        kind = self.endings_of(token)
        return Word(start, end, (self._unlisted(token), *kind), bool(kind))

    def _base(self, token: str) -> tuple[str, ...] | None:
        return next(filter(None, map(self._exact.get, bases(token))), None)

    def _unlisted(self, token: str) -> str:
        """The concept of a word that has no entry. It must not become one that has."""
        return stem(token) if self.knows(coarse := unknown_stem(token)) else coarse

    def _known(self, token: str) -> tuple[str, ...] | None:
        acronym = _ACRONYM.fullmatch(token)
        capitals = self._capitals.get(acronym[1]) if acronym else None
        if not capitals and _OWN_CASE.match(token) and token.upper() in self._capitals:
            return None  # the lead aVR is no AVR
        if not capitals and _MIXED_CASE.match(token):
            return self._exact.get(spelt(token))  # nor is ACh an ache
        if concepts := capitals or self._exact.get(spelt(token)):
            return concepts
        # A plural goes with its singular, though another entry may have their stem, as "infiltrating" has.
        one = self._exact.get(singular(token)) if len(token) >= _SHORTEST_PLURAL else None
        return one or self._stems.get((stem(token),))

    @cached_property
    def roots(self) -> Roots:
        """For use once `places` is set."""
        return Roots(self._exact, self.places, self._known)

    @cached_property
    def _slips(self) -> Slips:
        return Slips(self._exact)


def is_wording(text: object) -> bool:
    return isinstance(text, str) and any(token.lower() not in FUNCTION_WORDS for token in _TOKEN.findall(text))


def stems(text: str) -> list[str]:
    return [stem(token) for token in _TOKEN.findall(text)]


def _gap(pattern: regex.Pattern, text: str, tokens: Sequence[regex.Match], at: int) -> bool:
    return bool(pattern.fullmatch(text, tokens[at - 1].end(), tokens[at].start()))


def _unknown(text: str, word: Word) -> Word:
    return word._replace(concepts=(unknown_stem(text[word.start : word.end]),), known=False)

"""One finding as it is looked for: which of its terms go by their words, and which by their meaning."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import regex

from rationale_hf.clinical.codes import Codes
from rationale_hf.clinical.dated import dated, is_known
from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.granted import as_a_complaint, granted
from rationale_hf.clinical.guarded import is_discussed
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.lacks import Lacks
from rationale_hf.clinical.matching import Matcher
from rationale_hf.clinical.meaning import Meaning
from rationale_hf.clinical.measures import Measures
from rationale_hf.clinical.mentions import ANSWERS, Footing, Mention, Report
from rationale_hf.clinical.names.alternatives import with_shared_nouns
from rationale_hf.clinical.names.composites import Pair
from rationale_hf.clinical.names.parsing import Parts, taken_apart
from rationale_hf.clinical.names.tidying import Name, tidied
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.pressing import pressing_things
from rationale_hf.clinical.procedures import Procedure
from rationale_hf.clinical.rules import Grammar, Ruling
from rationale_hf.clinical.spread import Spread
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.terms import Terms
from rationale_hf.clinical.tokens import Token, concepts_of
from rationale_hf.clinical.urine import Urinalysis
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.units import Span

_REMEMBERED = 2**12  # sentences
_NAMED = (Footing.TERM, Footing.KIND)
_DONE_FOR_GOOD = {"tests", "operations", "devices"}
_SYMBOL = regex.compile(r"[^\p{L}\p{N}\p{M}\s\p{Pd}_/()'’.]")
_JOINED = regex.compile(" (?:with|and) ")
_SIZE = regex.compile(r"\b(?:size|sized|cali(?:ber|bre)|diameter|dimensions?|length|span|volume)\b", regex.I)
# That an organ works well says nothing of how it looks.
_OF_ITS_WORK = regex.compile(
    r" (?:(?:and|or) \w+ )?(?:(?:synthetic|systolic|diastolic) )?(?:function\w*|sounds?|tones|hormones?|enzymes|tests?"
    r"|panel|profile|markers|auscultation|ejection|action|axis|rate|rhythm|output|habits?|movements?"
    r"|catheteri[sz]ation|monitor\w*|angiogra\w+)\b",
    regex.I,
)


class Sought:
    in_fields = True  # whether a form's field such as "Left: mild" may stand for it

    def __init__(self, name: str, entry: Entry, lexicon: Lexicon, grammar: Grammar) -> None:
        self.name, self.exact, self.bare = name, entry.get("exact", False), not entry["terms"]
        self._lexicon, self._grammar = lexicon, grammar
        self.plain, ever, earlier, excepted = Name(name) if self.exact else tidied(name)
        self.exceptions = [*entry["except"], *(_of(text, self.plain, lexicon) for text in excepted)]
        self.frame, plain, listed, self.composite = (
            Parts(None, name, name) if self.exact else taken_apart(self.plain, lexicon, grammar, self.bare)
        )
        ever = ever or entry.get("when") == "ever"
        self.ever = ever if not self.frame or self.frame.ever is None else self.frame.ever
        self._own = (name, plain, listed)
        loose = not self.composite or self.composite.own
        typed = loose or isinstance(self.composite, Pair)
        worded = list(dict.fromkeys([*[listed] * loose, *entry["terms"]]))
        terms = list(dict.fromkeys([plain, *worded]))
        acronyms = {word for term in terms for word in regex.findall(r"\w+", term) if lexicon.vocabulary.is_cased(word)}
        self._is_organ = grammar.is_site(plain)  # as in "lymph nodes": the organ is itself what is looked for
        meant = [term for term in worded if not (self.exact or self._goes_by_words(term))]
        if not (meant or self.exact) and loose and _JOINED.search(listed):  # "Lewy body dementia" has its words
            meant = [_JOINED.sub(" ", listed)] if " with " in listed or lexicon.has_entry(listed) else []
        # Several words that stand together as they were typed always count.
        literal = [term for term in terms if typed and (term not in meant or regex.search(r"\w[ _-]+\w", term))]
        self._literal = Terms(literal, self.exceptions, acronyms) if literal else None
        self.terms = Terms(terms, self.exceptions, acronyms)
        shared = tuple(with_shared_nouns(term, grammar.is_adjective) for term in meant)
        aged = f"old {listed}" if earlier else listed
        self._matcher = self._narrowed(_matcher(lexicon, aged, shared, tuple(self.exceptions)))
        self.meaning = self._matcher.meaning
        self.concepts = self.meaning.concepts
        # "Active bleeding" has an entry, which says how it is stated.
        unlisted = (named.concepts for named in self.meaning.named if named.concepts not in lexicon.entries)
        self.presumed = lexicon.lists["presumed"] & frozenset().union(*unlisted)
        naming = [wording for wording in self.meaning.wordings if wording.names_it]
        self._rivals = lexicon.rivals.get(self.concepts, ())
        self._heads = {wording.head for wording in naming}
        # The organs and nouns that it is made of.
        self.parts = {c for w in naming for c in w.concepts} - lexicon.broad - lexicon.opposites.keys()
        named = (lexicon.closure([wording.head]) for wording in self.meaning.named)
        self._is_device = any(not heads.isdisjoint(lexicon.lists["devices"]) for heads in named)
        self._is_a_complaint = not self.frame and lexicon.names_one_of("complaints", plain)
        self.is_a_habit = not self.ever and bool(own := self.concepts - {"abuse"}) and own <= lexicon.lists["habits"]
        self._procedure = Procedure(self.plain, self.meaning, lexicon, grammar)
        aged_too = any("chronic" in lexicon.closure(named.concepts) for named in self.meaning.named)
        self._may_be_over = not (self.ever or self.frame or aged_too or self._procedure.kinds & _DONE_FOR_GOOD)
        self._organs = {
            site: wording.head
            for wording in self.meaning.wordings
            if wording.names_it and wording.head in lexicon.lists["states"] | lexicon.lists["harms"]
            for site in wording.concepts & lexicon.sites
            if len(wording.concepts & lexicon.sites) == 1
            # A clot is in an organ's vessels, which are not seen with it.
            if wording.head != "thrombosis" or site not in lexicon.lists["viscera"]
        }
        # "The rotator cuff is intact" denies a tear of each of its tendons.
        torn = {site: state for site, state in self._organs.items() if "injury" in lexicon.implied(state)}
        wholes = ((whole, state) for site, state in torn.items() for whole in lexicon.implied(site) & lexicon.sites)
        self._organs = {whole: state for whole, state in wholes if whole in lexicon.lists["groups"]} | self._organs
        for whole in lexicon.lists["branching"] & self._organs.keys():
            self._organs |= dict.fromkeys(lexicon.kinds_of(frozenset([whole])), self._organs[whole])
        unqualified = [] if self.exact or self.exceptions else self.meaning.wordings
        self.spread, self.codes = Spread(lexicon, unqualified), Codes(lexicon, unqualified)
        self.urinalysis = Urinalysis(unqualified)
        self.measures, self.lacks = Measures(lexicon, self._matcher, self.ever), Lacks(self._matcher, grammar.cues)
        self.pressing = pressing_things(self.concepts, lexicon)
        self._telling = self._matcher.heads.union(
            *self.spread.places,
            *self.spread.organs,
            self.measures.heads,
            self.lacks.heads,
            self.pressing,
        )
        # Reports repeat their sentences, and each is read again for verification.
        self.matches = lru_cache(_REMEMBERED)(self._matcher.matches)
        self.literal = lru_cache(_REMEMBERED)(lambda sentence: list(self._literal_anew(sentence)))

    def _narrowed(self, matcher: Matcher) -> Matcher:
        """A subclass may take only some of what the name stands for."""
        return matcher

    def may_be_in(self, sentence: Sentence) -> bool:
        if not self._telling.isdisjoint(sentence.concepts) or any(self.codes.within(sentence)):
            return True
        worded = self._literal is not None or not sentence.concepts.isdisjoint(self._organs)
        return (worded and bool(self.literal(sentence))) or self.urinalysis.may_be_in(sentence.text)

    def has_a_rival(self, sentence: Sentence) -> bool:
        """Whether the sentence affirms another cause of what only describes the finding."""
        named = (rival for rival in self._rivals if set(rival) <= sentence.concepts)
        words = (token.word for rival in named for token in sentence.having[rival[-1]])
        return any(self._grammar.rule(sentence.text, word[:2]).label in ANSWERS[:2] for word in words)

    def conflicts(self, sentence: Sentence, span: Span) -> bool:
        """Whether the thing that these words name is of another age, side or organ than the finding."""
        things = _things(sentence, span)
        return bool(things) and not self.exact and all(self._matcher.conflicts(sentence, token) for token in things)

    def _is_qualified_in(self, sentence: Sentence) -> bool:
        """Whether it gives the age, side or degree that the name asks for. No model can be trusted to notice."""
        return {concept for concept in self.concepts if self._lexicon.opposites.get(concept)} <= sentence.concepts

    def is_partly_named(self, sentence: Sentence, span: Span) -> bool:
        """Emphysema has no part of COPD's name. Whether it counts as that is the study's choice, and no model's."""
        return self._is_qualified_in(sentence) and any(self.parts & token.concepts for token in sentence.inside(span))

    def is_wholly_named(self, sentence: Sentence, span: Span) -> bool:
        """Whether these words have all of the name's, however they are tied."""
        said = concepts_of(sentence.inside(span))
        return any(len(named.concepts) > 1 and named.concepts <= said for named in self.meaning.named)

    def is_otherwise_known(self, sentence: Sentence, span: Span) -> bool:
        """Whether the lexicon knows both the finding and the thing that these words name, and keeps them apart."""
        things = _things(sentence, span)
        akin = self._is_qualified_in(sentence) and any(not self._heads.isdisjoint(token.concepts) for token in things)
        return bool(things) and not (akin or self.exact or self.meaning.unknown)

    def _literal_anew(self, sentence: Sentence) -> Iterator[tuple[Span, bool, bool]]:
        """Each place, whether it names only an organ, and whether that organ came from the lexicon."""
        compounds = self._grammar.cues.lists["scope", "compounds"]
        for span in self._literal.find(sentence.text, compounds) if self._literal else ():
            if self.exact or not self._begins_in_another_organ(sentence, span):
                yield span, not self._is_organ and self._grammar.is_site(sentence.text[slice(*span)]), False
        for token in () if sentence.concepts.isdisjoint(self._organs) else sentence.tokens:
            state = self._organs.get(token.word.concepts[0]) if token.role == "site" else None
            if state and (state in self._lexicon.lists["sizes"] or not _SIZE.search(sentence.text)):
                working = state not in self._lexicon.lists["harms"] and _OF_ITS_WORK.match(
                    sentence.text, token.word.end
                )
                if not (working or self.is_the_other(sentence.around(token).said)):
                    yield (token.word.start, token.word.end), True, True

    def _begins_in_another_organ(self, sentence: Sentence, span: Span) -> bool:
        """As "bladder wall" does in "gall bladder wall"."""
        lexicon = self._lexicon
        cut = ((w, concepts) for w, concepts in sentence.words.items() if w.start < span[0] < w.end < span[1])
        return any(lexicon.apart(lexicon.concepts_in(sentence.text[span[0] : w.end]), concepts) for w, concepts in cut)

    def is_the_other(self, own: Concepts) -> bool:
        """As the lateral meniscus is, for a tear of the medial one."""
        opposites = self._lexicon.opposites
        return all(
            any(not own.isdisjoint(opposites.get(concept, ())) for concept in named.concepts - own)
            for named in self.meaning.named
        )

    def is_denied_by(self, sentence: Sentence, span: Span) -> bool:
        """As fever is by the term "afebrile"."""
        words = (token.word for token in sentence.inside(span) if token.word.end <= span[1])
        return any(not self.concepts.isdisjoint(word.denies) for word in words)

    def under(self, statement: Statement, span: Span, own: Ruling) -> Ruling:
        """A mention's ruling, given its heading and the time that the finding asks about."""
        if self._is_device and own.caveat == "normal" and not own.site:
            own = Ruling("present", caveat="normal")
        above = statement.ruling if span[0] >= statement.body else None
        if above and above.caveat == "title" and self._procedure.kinds & _DONE_FOR_GOOD:
            above = None  # it is the test that is asked about
        if above and (above.label, own.label) == ("asked", "absent") and "allergy" in self.concepts:
            above = None  # "Allergies: no known drug allergies"
        if own.label == "other person" and (statement.referral or statement.historical):
            above = None  # "History: her mother had breast cancer"
        elif self.ever and statement.historical and own.label != "uncertain":
            above = Ruling("past")
        if above and self.ever and own.label in (("past",) if above.label == "asked" else ()):
            above = None
        kept = self.ever and above is not None and above.label == "past" and own.label != "present"
        if above and not kept and (above.label not in ANSWERS or own.label in ("present", "uncertain")):
            known = statement.referral and own.label in ("present", "past") and not own.site
            beneath = own.label if own.label in ANSWERS[1:3] else own.beneath
            own = replace(above, site=own.site, beneath=beneath, caveat="known" if known else above.caveat)
        if self.ever and (own.label == "past" or own.caveat == "resolved") and not own.site:
            return Ruling(own.beneath or "present", caveat="earlier")
        return own

    def reread(self, mention: Mention, report: Report) -> Mention:
        """By what kind of thing the finding is, which the cues do not know."""
        mention = self._procedure.read(mention, report) if self._procedure.kinds else mention
        mention = as_a_complaint(mention, report, self._grammar.cues) if self._is_a_complaint else mention
        ruling = mention.ruling
        if self.ever and ruling.caveat == "known" and is_known(mention, report, self._grammar):
            return replace(mention, ruling=Ruling("present", caveat="earlier"))
        under = mention.statement.under if ruling == Ruling("present", ruling.firm) else None
        if under and is_discussed(under[1], report.words(mention.statement.span), self._grammar.cues):
            return replace(mention, ruling=replace(ruling, caveat="guarded"))
        if self._may_be_over and ruling == Ruling("present", ruling.firm) and mention.footing.counts:
            return dated(mention, report, self._grammar)
        denied = (ruling.label, ruling.site) == ("absent", False) and ruling.caveat in (None, "indirect")
        denied = denied and mention.footing in _NAMED
        ever = self.ever and not self.frame
        return granted(mention, report, self._grammar.cues, ever, self._is_device) if denied else mention

    def _goes_by_words(self, term: str) -> bool:
        """An organ, a symbol, or a phrase that the rules would cut in two."""
        if self._lexicon.vocabulary.exactly(term) and (" with " in term or "&" in term):
            return False
        if self._grammar.is_site(term) and term not in self._own:
            return True
        joints = {
            joint for _, joint in self._grammar.cuts(regex.sub(r"(?i)\b(?:and/)?or\b|\bnon\b|[/()]", " ", term), ())
        }
        return bool(_SYMBOL.search(term) or not self._lexicon.vocabulary.wording(term)) or (
            " " in term and bool(joints - {"cue"})
        )


def _of(exception: str, name: str, lexicon: Lexicon) -> str:
    """What "hemorrhage (not subdural)" excepts is a subdural hemorrhage."""
    return exception if lexicon.names_a_thing(exception) else f"{exception} {name}"


def _things(sentence: Sentence, span: Span) -> list[Token]:
    return [token for token in sentence.inside(span) if token.role in ("thing", "state")]


@lru_cache(1024)
def _matcher(lexicon: Lexicon, name: str, terms: tuple[str, ...], exceptions: tuple[str, ...]) -> Matcher:
    return Matcher(lexicon, Meaning(lexicon, name, terms, exceptions))

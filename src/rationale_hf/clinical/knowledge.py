"""What a clinician knows of words: the tables in lexicon/, with a user's additions, compiled.

A concept is one thing that a word can mean, such as "kidney" or "stone". A wording is a set of concepts.
"""

import json
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import chain, product

from rationale_hf.clinical.ranges import Range, parsed
from rationale_hf.clinical.spelling import stem
from rationale_hf.clinical.vocabulary import Concepts, Vocabulary

Tables = dict[str, dict[str, list[str]]]

TABLES = ("words", "same", "kinds", "signs", "parts", "usually", "opposites", "denials", "except", "ranges")
_CLOSE = {"phrases": "same", "narrower": "kinds"}


@dataclass(frozen=True, eq=False)
class Rewrite:
    """Where a finding has `meant`, a report may have `said` in its place."""

    meant: tuple[str, ...]
    said: tuple[str, ...]
    table: str  # "same", "kinds", "likely", "signs", "lacking" or "except"
    text: str  # as the lexicon has `said`
    backwards: bool = False  # `said` is the entry's key
    close: bool = False  # its words must stand together


class Lexicon:
    def __init__(self, tables: Tables) -> None:
        tables = defaultdict(dict, tables)
        self.lists = defaultdict(frozenset, {name: frozenset(words) for name, words in tables["lists"].items()})
        self.vocabulary = Vocabulary(self.lists["plain"], self.lists["ambiguous"])
        self._implies: dict[str, set[str]] = defaultdict(set)
        self._compounds: dict[str, list[tuple[str, ...]]] = defaultdict(list)  # the entries that a word is a kind of
        self.compounds = lru_cache(2**14)(self._compounds_of)
        self.concepts_in = lru_cache(2**14)(self._concepts_in)
        self.rewrites: list[Rewrite] = []
        self.entries: set[Concepts] = set()  # the findings that have wordings, kinds or signs
        self._defined: set[Concepts] = set()  # those of them that have more than `phrases` and `narrower`
        self.borrowed: set[str] = set()  # words that are known only from a phrase of `phrases` or `narrower`
        self.implied = cache(self._implied)
        self._closure = lru_cache(2**14)(lambda concepts: frozenset().union(*map(self.implied, concepts)))
        for concept, others in tables["words"].items():
            self._add_words(concept, others)
        for word in self.lists["unrelated"]:
            self.vocabulary.set_apart(word)
        self.sites = frozenset(self._add_parts(tables["parts"]))
        groups = list(map(self._all, tables["opposites"].values()))
        self.opposites = {c: frozenset().union(*(g for g in groups if c in g)) - {c} for cs in groups for c in cs}
        for table in ("same", "kinds", *_CLOSE, "likely", "signs", "lacking", "except"):
            for name, wordings in tables[table].items():
                self._add_wordings(_CLOSE.get(table, table), name, wordings, table in _CLOSE)
        abbreviations = {self._learn(short)[0]: long for short, (long,) in tables["abbreviations"].items()}
        self.short_forms = {long.casefold(): short for short, (long,) in tables["abbreviations"].items()}
        self.vocabulary.places = self.sites
        for word in [concepts[0] for concepts in self.vocabulary.synonyms if len(concepts) == 1]:
            self._add_roots(word)
        self.opposites = {c: frozenset() for c in self.lists["qualifiers"]} | self.opposites
        self.incomplete = (self.lists["vague"] | self.lists["needing"] | self.lists["relations"]) - self.lists["harms"]
        self.describing = self.sites | self.opposites.keys()
        self.ranges, self.borderline = self._ranges(tables["ranges"]), self._ranges(tables["borderline"])
        self.usually = {self._learn(name)[-1]: self._all(understood) for name, understood in tables["usually"].items()}
        self.homes = {self._learn(name)[-1]: self._all(organ) for name, organ in tables["homes"].items()}
        self.rivals = {
            frozenset(self._learn(name)): list(map(self._learn, causes)) for name, causes in tables["rivals"].items()
        }
        self.homonyms = {stem(word): (own, self._all(others)) for word, (own, *others) in tables["homonyms"].items()}
        for name, words in tables["denials"].items():
            for word in words:
                self.vocabulary.add_denial(word, self._learn(name))
        # A region, such as the chest, or a tissue, such as bone, is part of nothing. It tells no two organs apart.
        self.broad = frozenset(site for site in self.sites if self.implied(site) & self.sites == {site})
        self.broad |= self.lists["broad"]
        self.idle, self.framing, self.treating = (
            frozenset(word.concepts[0] for text in self.lists[name] for word in self.vocabulary.wording(text))
            for name in ("idle", "framing", "treating")
        )
        self.lists["treatments"] = self._all(self.lists["treatments"])
        for concept, long in abbreviations.items():
            self._add_abbreviation(concept, long)
        named = (*tables["words"], *tables["same"], *tables["kinds"])
        things = frozenset({self.head(self._learn(name)) for name in named} | self._implies.keys())
        self.things = things - self.sites - self.idle - self.treating
        self._rewrites: dict[tuple[str, str], list[Rewrite]] = defaultdict(list)
        for rewrite in self.rewrites:
            # "Takotsubo" says "cardiomyopathy" too, so a name may have it alone.
            head = self.head(rewrite.meant)
            for concept in self.implied(head).union(c for c in rewrite.meant if head in self.implied(c)):
                self._rewrites[concept, rewrite.table].append(rewrite)

    def rewrites_for(self, concepts: Concepts, tables: tuple[str, ...]) -> Iterable[Rewrite]:
        return dict.fromkeys(r for key in product(sorted(concepts), tables) for r in self._rewrites.get(key, ()))

    def _concepts_in(self, name: str) -> Concepts:
        return frozenset(concept for word in self.vocabulary.wording(name) for concept in word.concepts)

    def phrase_of(self, words: Iterable[str]) -> str | None:
        """The fixed phrase that has these words, or others for them, in any order."""
        return self._phrases.get(frozenset().union(*map(self.concepts_in, words)))

    @cached_property
    def _phrases(self) -> dict[Concepts, str]:
        """One with no other wording or entry, such as "bone mass", is there only to be kept apart from its words."""
        synonyms = self.vocabulary.synonyms.items()
        meant = (texts for concepts, texts in synonyms if len(set(texts)) > 1 or frozenset(concepts) in self.entries)
        phrases = (
            (list(map(self.concepts_in, text.split())), text) for texts in meant for text in texts if " " in text
        )
        return {key: text for words, text in phrases if len(key := frozenset().union(*words)) > 1}

    def has_entry(self, name: str) -> bool:
        return self.concepts_in(name) in self.entries

    def is_defined(self, name: str) -> bool:
        """Whether its entry takes the place of the wordings that follow from its words, and does not only add some."""
        return self.concepts_in(name) in self._defined

    def names_a_thing(self, name: str) -> bool:
        """As against only a place, a quality or words that are not known."""
        return bool((self.concepts_in(name) & self.things) - self.describing)

    def names_one_of(self, listed: str, name: str) -> bool:
        return not self.lists[listed].isdisjoint(self.closure(self.concepts_in(name)))

    def usual(self, concepts: Concepts) -> Concepts:
        """The places and the age that are understood of a thing."""
        return frozenset().union(*(self.usually.get(concept, ()) for concept in concepts))

    def regions(self, concepts: Concepts) -> Concepts:
        return self.closure(concepts) & self.lists["regions"]

    def apart(self, wanted: Concepts, said: Concepts) -> bool:
        """Whether the places that are said rule out the wanted ones. An organ and its parts never do."""
        wanted, said = self.closure(wanted) & self.sites, said & self.sites
        if wanted <= said:
            return False
        if self.regions(wanted) and self.regions(said) and self.regions(wanted).isdisjoint(said):
            return True
        if any(self.differ(name, wanted, said) for name in ("vessels", "tracts")):
            return True
        for one, other in (
            (self.lists["skeleton"], self.lists["viscera"]),
            (self.lists["viscera"], self.lists["tissues"]),
        ):
            if wanted & one and said & other and not said & one:
                return True
        return bool(wanted - self.broad - said and said - self.broad - wanted)

    def differ(self, name: str, one: Concepts, other: Concepts) -> bool:
        """Whether each has a place of this list, and they share none."""
        group = self.lists[name]
        return bool(one & group and other & group and not one & other & group)

    def closure(self, concepts: Iterable[str]) -> Concepts:
        """With all that they imply: a glioblastoma is a tumour, and is in the brain."""
        return self._closure(frozenset(concepts))

    def kinds_of(self, concepts: Concepts) -> Iterator[str]:
        """The words that say all of these and more."""
        candidates = self._kinds.get(min(concepts), ()) if concepts else ()
        return (concept for concept in candidates if concept not in concepts <= self.implied(concept))

    @cached_property
    def _kinds(self) -> dict[str, list[str]]:
        kinds = defaultdict(list)
        for concept in self._implies:
            for wider in self.implied(concept):
                kinds[wider].append(concept)
        return kinds

    def head(self, concepts: tuple[str, ...]) -> str:
        """The thing that a wording names, as against where it is or how old."""
        things = [concept for concept in concepts if concept not in self.sites and concept not in self.opposites]
        return (things or [concept for concept in concepts if concept not in self.sites] or concepts)[-1]

    def _compounds_of(self, concepts: tuple[str, ...]) -> list[tuple[str, ...]]:
        """The entries of several things that a word stands for, as "lithium" does for "mood stabilizer"."""
        entries = (concepts, *(entry for c in self.closure(concepts) for entry in self._compounds.get(c, ())))
        things = (tuple(c for c in entry if c not in self.describing) for entry in entries)
        return [entry for entry in things if len(entry) > 1]

    def _implied(self, concept: str) -> Concepts:
        found, waiting = {concept}, [concept]
        while waiting:
            new = self._implies.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return frozenset(found)

    def _add_words(self, name: str, others: list[str]) -> None:
        """A key that is already another word's synonym, as a user's may be, joins that word."""
        concepts = self.vocabulary.exactly(name) or (name,)
        for words in (name, *others):
            self.vocabulary.add(words, concepts)

    def _add_parts(self, table: Mapping[str, list[str]]) -> Iterator[str]:
        for names in ([name, *parts] for name, parts in table.items()):
            for name in names:
                self._add_words(name, [])
            whole, *parts = (self._learn(name)[-1] for name in names)
            for part in parts:
                self._implies[part].add(whole)
            yield from (whole, *parts)

    def _add_wordings(self, table: str, name: str, wordings: list[str], close: bool) -> None:
        for text in (name, *wordings) if close else ():
            self.borrowed.update(self.vocabulary.borrow(text))
        meant = self._learn(name)
        self.entries.add(frozenset(meant))
        self._defined.update(() if close else [frozenset(meant)])
        for text in wordings:
            if table == "same" and " " not in text and not self.vocabulary.exactly(text):
                self.vocabulary.add(text, meant)  # one word for them all, as "nephrolithiasis" is
            elif len(said := self._learn(text)) == 1 and table == "kinds" and self._is_a(said[0], meant, close):
                self._implies[said[0]].update(meant)
                self._compounds[said[0]].append(meant)
            else:
                self.rewrites.append(Rewrite(meant, said, table, text, close=close))
                if table == "same":
                    self.entries.add(frozenset(said))
                    self._defined.update(() if close else [frozenset(said)])
                    self.rewrites.append(Rewrite(said, meant, table, name, True))

    def _is_a(self, word: str, meant: tuple[str, ...], close: bool) -> bool:
        """Whether it takes on all these concepts. A fever counts as an "abnormal vital sign", and is itself no sign."""
        return not close or len(meant) == 1 or word in self.borrowed

    def _add_roots(self, word: str) -> None:
        """A thyroidectomy is surgery, and is of the thyroid. Gastroenteritis is no gastritis, though.

        A borrowed word has no entry of its own, and keeps all that its parts say.
        """
        roots = self.vocabulary.roots
        parts = roots.compound(word) or ()
        kept = roots.meant(word) if word in self.borrowed else parts if len(parts) == 2 else None
        if implied := (*self.vocabulary.endings_of(word), *(kept or ())):
            self._implies[word].update(implied)
        if len(parts) == 2 and parts[-1] == "removal":  # and a gastric resection is a gastrectomy
            self.rewrites.append(Rewrite((word,), parts, "kinds", f"{parts[0]} resection", close=True))

    def _add_abbreviation(self, concept: str, long: str) -> None:
        """Each finds the other. The words of the long form do not become known, nor findings of their own."""
        meant = tuple(dict.fromkeys(c for word in self.vocabulary.wording(long) for c in word.concepts))
        self.rewrites += [
            Rewrite((concept,), meant, "same", long, True),
            Rewrite(meant, (concept,), "same", concept, True),
        ]

    def _ranges(self, table: dict[str, list[str]]) -> dict[tuple[str, ...], list[Range]]:
        ranges = {self._learn(name): list(map(parsed, texts)) for name, texts in table.items()}
        for entry in chain(*ranges.values()):
            self._learn(entry.measure)
        return ranges

    def _learn(self, text: str) -> tuple[str, ...]:
        return self.vocabulary.learn(text)

    def _all(self, words: Iterable[str]) -> Concepts:
        return frozenset(self._learn(word)[-1] for word in words)


def lexicon_with(rules: Tables | None = None) -> Lexicon:
    return _compiled(json.dumps({table: entries for table, entries in (rules or {}).items() if table in TABLES}))


@cache
def shipped() -> list[Tables]:
    folder = files("rationale_hf.clinical").joinpath("lexicon")
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.iterdir(), key=str)]


@lru_cache(8)
def _compiled(own: str) -> Lexicon:
    merged: Tables = defaultdict(lambda: defaultdict(list))
    for tables in (*shipped(), json.loads(own)):
        for table, entries in tables.items():
            for name, words in entries.items():
                merged[table][name] += words
    return Lexicon(merged)

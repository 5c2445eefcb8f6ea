"""What a finding's name and terms stand for: the wordings that state it, and those that only come near."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import regex

from rationale_hf.clinical.initials import shortened
from rationale_hf.clinical.knowledge import Lexicon, Rewrite
from rationale_hf.clinical.names.forms import other_forms
from rationale_hf.clinical.ranges import Range
from rationale_hf.clinical.spelling import is_english
from rationale_hf.clinical.vocabulary import Concepts, Word

ANY_ORGAN = "organ"  # in a key of the lexicon's exceptions
MOST_WORDINGS = 400  # that the lexicon adds to one finding

_SURE = ("same", "kinds")  # the tables whose wordings state a finding with no doubt
_ALTERNATIVES = regex.compile(r"\s+(?:and/or|or)\s+|\s*/\s*(?=\p{L}{2})(?<=\p{L}{2}\s*/\s*)|\s*[()]\s*")
_GLOSS = regex.compile(r"(?<before>[^()]*\w) ?\((?<inside>[^()]+)\)[ -]?(?<after>\w[^()]*)")
_SPECIES = regex.compile(r"\p{Lu}\. ?\p{Ll}{4,}.*")  # "E. coli", whose genus a report may write out
_CAMEL = regex.compile(r"(?<=\p{Ll}{3})(?=\p{Lu}\p{Ll}{2})")


@dataclass(frozen=True)
class Wording:
    concepts: Concepts
    head: str
    text: str  # for a person
    table: str = "terms"  # the user's own, their "initials", or the lexicon's table that gave it
    together: tuple[str, ...] = ()  # those of its concepts whose words must stand as a phrase, in their order

    @property
    def names_it(self) -> bool:
        """As against a kind of it, or a sign."""
        return self.table in ("terms", "same")


class Meaning:
    def __init__(self, lexicon: Lexicon, name: str, terms: Sequence[str], exceptions: Sequence[str]) -> None:
        """`terms` hold the name too, unless it is looked for word for word."""
        self._lexicon = lexicon
        self.named = list(self._parsed([name]))
        self.concepts = frozenset().union(*(wording.concepts for wording in self.named))
        self.exceptions: list[Wording] = []
        self.exceptions = self._widened(self._parsed(exceptions), ("same",))
        own = list(self._parsed(terms))
        forms = {form.concepts: form for form in self._forms(own) if all(form.concepts != w.concepts for w in own)}
        self.wordings = self._widened([*own, *(f for f in forms.values() if f.table in _SURE)], _SURE)
        self.signs = self._widened(self._rewritten(self.wordings, ("signs",)), ("same",))
        self.lacks = list(dict.fromkeys(self._rewritten(self.wordings, ("lacking",))))
        stated = {wording.concepts for wording in self.wordings}
        likely = (wording for wording in self._rewritten(self.wordings, ("likely",)) if wording.concepts not in stated)
        for wording in likely:  # a "mass" is likely the "adrenal tumour", and only perhaps the "annular tumour"
            plain = len(wording.concepts - lexicon.describing) == 1 or wording.concepts in lexicon.entries
            (self.wordings if plain else self.signs).append(replace(wording, table="likely"))
        for form in (form for concepts, form in forms.items() if concepts not in stated):
            (self.signs if form.table == "core" else self.wordings).append(form)
        self.signs += self._cores() if terms else ()
        short = (text for term in terms for text in shortened(term, lexicon.vocabulary))
        self.wordings += [replace(wording, table="initials") for wording in self._parsed(short)]
        naming = [wording.concepts for wording in self.wordings if wording.names_it]
        # An aorta of 6 cm is also an "aneurysm", although a large spleen is not all that is "enlarged".
        things = [concepts for concepts in naming if concepts.isdisjoint(lexicon.lists["states"])]
        meant = (key for key in lexicon.ranges if set(key) in naming or set(key) - lexicon.sites in things)
        self.ranges = [entry for key in meant for entry in lexicon.ranges[key]]
        self.near_ranges = [entry for entry in self._near_ranges(naming, things) if entry not in self.ranges]
        self.unknown = list(dict.fromkeys(word for text in terms for word in self._unknown(text)))

    def is_about(self, wording: Wording) -> bool:
        """Whether it has the name's own noun, or a narrower or wider one."""
        implied = self._lexicon.implied
        return any(named.head in implied(wording.head) or wording.head in implied(named.head) for named in self.named)

    def excepted(self, wording: Wording) -> list[Wording]:
        """The user's exceptions, and the lexicon's for this wording."""
        lexicon = self._lexicon
        said = wording.concepts | ({ANY_ORGAN} if wording.concepts & lexicon.sites else set())
        if any(wording.concepts < lexicon.closure(named.concepts) for named in self.named):
            said |= self.concepts  # a narrowing stands for a stricture, but not everywhere
        own = (r for r in lexicon.rewrites_for(said, ("except",)) if said.issuperset(r.meant))
        # To ask for a disc herniation is not to have it taken from the hernias.
        asked = lexicon.closure(wording.concepts)
        other = (r for r in own if asked.isdisjoint(set(r.said) - lexicon.closure(r.meant)))
        return [*self.exceptions, *(self._wording(r.said, r.text, "except") for r in other)]

    def excepted_kinds(self, kind: Wording) -> list[Wording]:
        """A dialysis catheter is a kind of central line, so the name's exception for a peritoneal one holds for it."""
        own = (r for r in self._lexicon.rewrites_for(self.concepts, ("except",)) if self.concepts == set(r.meant))
        return [self._wording(r.said, r.text, "except") for r in own if kind.concepts < self._lexicon.closure(r.said)]

    def expanded(self) -> dict[str, list[str]]:
        """For a person: the wordings, and for each of their words what else counts as it."""
        lexicon = self._lexicon
        concepts = list(dict.fromkeys(c for w in self.wordings if w.table == "terms" for c in sorted(w.concepts)))
        whole = [wording.concepts for wording in self.wordings]
        short = (t for cs, texts in lexicon.vocabulary.synonyms.items() if frozenset(cs) in whole for t in texts)
        lacks = (f"lack of {wording.text}" for wording in self.lacks)
        return {
            "wordings": list(dict.fromkeys([*short, *(wording.text for wording in self.wordings), *lacks])),
            "kinds": list(dict.fromkeys(kind for concepts in whole for kind in lexicon.kinds_of(concepts))),
            "words": [
                " = ".join(dict.fromkeys(others))
                for concept in concepts
                if (concept,) not in map(tuple, whole)
                and len(set(others := lexicon.vocabulary.synonyms.get((concept,), ()))) > 1
            ],
            "numbers": [entry.text for entry in self.ranges],
            "doubted": [wording.text for wording in self.signs] + [entry.text for entry in self.near_ranges],
            "except": [wording.text for wording in self.exceptions],
            "unknown": self.unknown,
        }

    def _words(self, text: str) -> list[Word]:
        """Those that say what is sought, without the ones that only frame it."""
        lexicon = self._lexicon
        words = lexicon.vocabulary.wording(text)
        words = words[1:] if _SPECIES.fullmatch(text) and len(words) > 1 and words[0].end == 1 else words
        said = frozenset(concept for word in words for concept in word.concepts)
        things = (said & lexicon.things) - lexicon.framing - lexicon.describing
        # Gallstone disease is gallstones, but diabetic kidney disease is not diabetes.
        kept = set() if "abnormality" in lexicon.closure(things) else {"disease"}
        entries = [entry for entry in lexicon.entries if entry <= said]
        framing = lexicon.framing.difference(kept, *(entry for entry in entries if things <= entry)) if things else ()
        idle = lexicon.idle
        # "Tolvaptan therapy" is tolvaptan, but a "sleep medication" is no sleep.
        a_drug = not things and any(not (word.known or is_english(text[word.start : word.end])) for word in words)
        if a_drug or not lexicon.lists["treatments"].isdisjoint(lexicon.closure(said)):
            idle |= lexicon.treating
        if not lexicon.lists["tests"].isdisjoint(lexicon.closure(said)):  # a "CT scan" is a CT
            idle |= lexicon.concepts_in("scan study examination exam test procedure")
        if things == {"abnormality"}:  # an "abnormal radiograph" is not any abnormality
            idle -= lexicon.lists["tests"]
        idle = idle.difference(*entries).union(framing)  # "mental status" is an entry; "smoking status" is none
        if (lexicon.closure(said) - said) & lexicon.lists["germs"] and len(things) == 2:
            idle |= {"infection"}  # a report may name the germ alone
        telling = [word for word in words if not idle.issuperset(word.concepts)]
        return telling if any(not lexicon.describing.issuperset(word.concepts) for word in telling) else words

    def _unknown(self, text: str) -> Iterator[str]:
        """To know "dog bite" is not to know what a dog is."""
        lexicon, words = self._lexicon, self._words(text)
        passing = () if lexicon.has_entry(text) else lexicon.borrowed
        unknown = (word for word in words if not word.known or word.concepts[0] in passing)
        return (text[word.start : word.end] for word in unknown if not word.concepts[0].isdecimal())

    def _near_ranges(self, naming: list[Concepts], things: list[Concepts]) -> Iterator[Range]:
        """Its borderline values, and the ranges of its signs and of the kinds that the lexicon lists for it."""
        lexicon, near = self._lexicon, [wording.concepts for wording in (*self.wordings, *self.signs)]
        groups = [concepts for concepts in things if concepts in lexicon.entries and concepts - lexicon.lists["vague"]]
        for key, entries in lexicon.ranges.items():
            if set(key) in near or (len(key) == 1 and any(map(lexicon.closure(key).issuperset, groups))):
                yield from entries
        yield from (entry for key, entries in lexicon.borderline.items() if set(key) in naming for entry in entries)

    def _forms(self, typed: list[Wording]) -> Iterator[Wording]:
        """Some are no real words, so each is shown as the user's wording that it comes from."""
        for wording in typed:
            for text, table in other_forms(wording.text, self._lexicon):
                new = (new for new in self._parsed([text]) if new.concepts != wording.concepts)
                yield from (replace(form, text=wording.text, table=table) for form in new)

    def _cores(self) -> Iterator[Wording]:
        """What the lexicon knows in a name that it has no entry for, as the abscess of "abscess drainage"."""
        lexicon = self._lexicon
        for named in self.named:
            things = (named.concepts & lexicon.things) - lexicon.describing - lexicon.lists["germs"]
            lone = [things] if len(things) == 1 and not things <= lexicon.lists["vague"] else []
            inner = (e for e in lexicon.entries if named.head in e and e < named.concepts and len(e) > 1)
            for known in () if named.concepts in lexicon.entries else lone or sorted(inner, key=sorted):
                core = tuple(sorted(known | (named.concepts & lexicon.describing), key=lambda c: (c == named.head, c)))
                if named.concepts - set(core):
                    yield self._wording(core, " ".join(core), "core")

    def _parsed(self, texts: Iterable[str]) -> Iterator[Wording]:
        """Each of "nausea or vomiting" and "embolism (PE)" is two wordings; "hepatic or renal cyst" shares its noun."""
        lexicon = self._lexicon
        for text in chain.from_iterable(map(_without_gloss, texts)):
            parts = [part for part in _ALTERNATIVES.split(_CAMEL.sub(" ", text)) if part.strip()]
            parsed = [tuple(c for word in self._words(part) for c in word.concepts) for part in parts]
            things = [cs for cs in parsed if any(c not in lexicon.sites and c not in lexicon.opposites for c in cs)]
            if "(" in text and things and len(things) < len(parsed):  # "effusion (left)"
                parts, parsed = [text], [tuple(c for concepts in parsed for c in concepts)]
            for part, concepts in zip(parts, parsed, strict=True):
                if concepts and things and concepts not in things and len(parsed) > 1:
                    part, concepts = text, (*concepts, lexicon.head(things[-1]))
                if concepts and not lexicon.idle.issuperset(concepts if len(parsed) > 1 else ("",)):
                    yield self._wording(concepts, " ".join(part.replace("_", " ").split()), "terms")

    def _wording(self, concepts: tuple[str, ...], text: str, table: str) -> Wording:
        """Without what its other words imply."""
        implied = self._lexicon.implied
        needed = [c for c in concepts if not any(c in implied(o) and o not in implied(c) for o in concepts)]
        return Wording(frozenset(needed), self._lexicon.head(tuple(needed)), text, table)

    def _widened(self, wordings: Iterable[Wording], tables: tuple[str, ...]) -> list[Wording]:
        """With what the lexicon may put in their place, again and again, but for what another already covers."""
        kept = list({wording.concepts: wording for wording in wordings}.values())
        most, done = len(kept) + MOST_WORDINGS, 0
        while done < len(kept) < most:
            for new in self._rewritten([kept[done]], tables):
                if not self._is_needless(new, kept):
                    kept.append(new)
            done += 1
        return kept

    def _is_needless(self, new: Wording, kept: list[Wording]) -> bool:
        """What a phrase's words imply may not be found of each other, as the eye is not of "cataract surgery"."""
        said = new.concepts if len(new.together) > 1 else self._lexicon.closure(new.concepts)
        firm = (old for old in kept if new.together or not old.together)
        return any(said >= old.concepts and (old.names_it or not new.names_it) for old in firm)

    def _rewritten(self, wordings: Iterable[Wording], tables: tuple[str, ...]) -> Iterator[Wording]:
        for wording in wordings:
            for rewrite in self._lexicon.rewrites_for(wording.concepts, tables):
                if self._applies(rewrite, wording):
                    rest = sorted(wording.concepts - self._lexicon.closure(rewrite.meant))
                    same = rewrite.table == "same" and wording.names_it and self._covers(wording, rewrite)
                    concepts = (*rest, *rewrite.said) if wording.head not in rest else (*rewrite.said, *rest)
                    words = (word for word in rewrite.text.split() if word not in self._lexicon.closure(rest))
                    new = self._wording(concepts, " ".join([*rest, *words]), "same" if same else "kinds")
                    together = rewrite.said if rewrite.close else ()
                    yield replace(new, together=together or tuple(c for c in wording.together if c in new.concepts))

    def _covers(self, wording: Wording, rewrite: Rewrite) -> bool:
        """Whether it has all of the entry's words, but for those that the others imply, as steatosis does the liver.

        In a name, a part will do for a place on both sides: what shows a clot in a vein shows one in the jugular.
        """
        lexicon, lacking = self._lexicon, self._wording(rewrite.meant, "", "").concepts - wording.concepts
        if not lacking or wording.table != "terms" or wording.head in lexicon.lists["whole"]:
            return not lacking
        places = lexicon.closure(wording.concepts & lexicon.sites) - lexicon.lists["regions"]
        return lacking <= places & set(rewrite.said)

    def _applies(self, rewrite: Rewrite, wording: Wording) -> bool:
        """An entry for "kidney stone" serves "stone" and "left kidney stone", and not "bladder stone"."""
        lexicon, wanted = self._lexicon, wording.concepts
        meant, said = lexicon.closure(rewrite.meant), lexicon.closure(rewrite.said)
        rest = wanted - meant
        if lexicon.apart(rest - said, said) or any(
            lexicon.opposites.get(concept, set()) & (said | meant) for concept in rest
        ):
            return False
        if wording.table != "terms" and wanted.isdisjoint(lexicon.sites) and lexicon.apart(self.concepts, meant):
            return False  # "generalized atrophy" stands for the brain's, and a small kidney is no kind of that
        if self._covers(wording, rewrite):
            return wording.names_it or rewrite.table not in ("likely", "signs")
        if any(meant >= other.concepts for other in self.excepted(wording)):
            return False
        # The entry is for something narrower than the wording. An enlarged atrium is no enlarged heart, though.
        if rewrite.table not in _SURE or not wording.names_it or wording.head in lexicon.lists["whole"]:
            return False
        # A "swollen node" is lymphadenopathy, which does not make every lymphadenopathy a swelling.
        if rewrite.backwards or (rewrite.close and len(rewrite.meant) > 1):
            return False
        head = lexicon.head(rewrite.meant)
        narrower = wording.head in ({head} if rest & lexicon.sites else lexicon.implied(head))
        more = set(rewrite.meant) - wanted - {head}
        return narrower and more | rest <= lexicon.describing and not (rest & lexicon.sites and meant & lexicon.sites)


def _without_gloss(text: str) -> list[str]:
    """Brackets inside a name leave it one name: "left ventricular (LV) mass" is also "LV mass", and not any mass."""
    if not (glossed := _GLOSS.fullmatch(text)):
        return [text]
    before, inside, after = glossed.groups()
    short, long = sorted((before, inside), key=len)
    abbreviates = " " not in short and " " in long and short[0].lower() == long[0].lower()
    return [f"{words} {after}" for words in (before, inside)[: 1 + abbreviates]]

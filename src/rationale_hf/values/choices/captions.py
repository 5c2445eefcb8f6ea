"""What a choice column's name and terms say: its thing, and the labels after which a choice stands."""

from collections.abc import Sequence

import regex

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.mentions import Mention
from rationale_hf.text.units import Span, touches
from rationale_hf.values.choices import codes
from rationale_hf.values.facts import is_ticked
from rationale_hf.values.passages import Passages
from rationale_hf.values.timing import UNTIL_NOW
from rationale_hf.values.wording import (
    Measure,
    either,
    is_organ,
    measure_for,
    names,
    pattern,
    phrases,
    ruling_of,
    stem,
    stems,
)

_LINKED = (
    r"(?:{edition}|[\s:=.#(\p{Pd}]|\([^()]{1,40}\)|\)|°|\d ?\+ ?\d(?= ?=)"
    r"|\b(?:is|was|of|nuclear|category|group|overall|functional|physical|FC|PS|status|score|level|class)\b|%s)*"
)
_A_LATER_ONE = rf"(?=[\s:]+(?:\w+ )?(?:{{changes}}|was\b|\d|I+V?\b))(?:{UNTIL_NOW})(?:{{scale}}\s+)?"
_EPONYM = r"(?-i:\p{Lu}[\p{Lu}\d -]+|\p{Lu}\p{L}+-\p{Lu}\p{L}+)"  # a term that names a scale: "NYHA", "Child-Pugh"
_HAS_A_NAME = r"^(?!{attribute})(?-i:\p{Lu}\p{Lu}|\p{Lu}.*[ -]\p{Lu}\p{Ll}+ \p{Ll})"  # "Hunt and Hess grade"
_AFTER_SOMEONE = r"(?!{grading})(?P<name>(?-i:\p{Lu}\p{Ll}{3,}))(?:-\p{L}+)? (?:{scale}|type)"  # "Killip class"
_ITS_NAME = r"\b(?!{link}|{idle}|(?:functional|clinical|final|current|pathologic(?:al)?|and) )(?-i:\p{Lu}[\p{L}-]+) $"
SPREAD = r"\b(?:inva|involv|exten[ds]|infiltrat)\w+"
# Such a choice is not said of a thing further on.
ANSWERS_A_FIELD = (
    r"(?<=:\s*)(?:positive|negative)\s*(?:[(.]|(?-i:\p{Lu})[\w ()/-]{1,40}:)"
    r"|(?-i:Positive|Negative) *\n(?-i:\p{Lu})"
)
_A_DEGREE = "none|trace|trivial|mild|moderate|severe"
_A_GENES_TEST = r"^\S{3,}(?= (?:gene )?(?:mutation|methylation|amplification|rearrangement|fusion)(?: status)?$)"
_A_MARKER = r"(?-i:\p{Lu}{3,}|\p{L}+\d\w*)(?: mutation| expression| methylation| amplification)?"
_DESCRIBES = r"(?i)[\s\p{Pd}]*(?:(?!with|and)\w+\s+)?"
_SCALES = {"grade", "stage"}
_NEAR = 60  # characters


class Caption:
    def __init__(self, name: str, entry: Entry, lexicon: Lexicon) -> None:
        graded = all(codes.is_numeral(c) or pattern(_A_DEGREE).fullmatch(c) for c in entry["choices"])
        # "Discharge" says when a class was given, but is part of what a destination is.
        timeless = pattern(r"(?:\b(?:at|on)\s+)?{times}").sub(" ", name).split() if graded else ()
        self.words = words = " ".join(timeless) or name
        attributes, plain = (
            pattern("{attribute}").findall(words),
            " ".join(pattern("{attribute}|{frame}").sub(" ", words).split()),
        )
        coded = [choice for choice in entry["choices"] if codes.is_code(choice)]
        self.known = known = (not coded and measure_for([words, *attributes, plain])) or Measure()
        # A term such as "grade" or "FIGO stage" is another name for the column, and no thing.
        aliases = [term for term in entry["terms"] if pattern("{attribute}$").search(term)]
        self.terms = terms = [term for term in entry["terms"] if term not in aliases]
        named = plain if len(plain) > 2 - plain.isupper() and not coded else None
        # For "rete invasion", the term "rete" only says where, and is looked for with the name's last word.
        spread = pattern(rf"{SPREAD}$").search(plain) if _is_yes_or_no(entry) else None
        placed = (
            [t if pattern(SPREAD).search(t) or t.isupper() else f"{t} {spread[0]}" for t in terms] if spread else []
        )
        self.sought: Entry = {**entry, "terms": placed} if spread else entry
        self.subject = named if spread else next(iter(terms), known.of or named or known.if_any)
        self.is_assumed = bool(self.subject) and not (terms or known.of or named)
        worded = lexicon.vocabulary.wording(self.subject or "")
        heads, places = {word.concepts[0] for word in worded}, lexicon.sites | lexicon.lists["sides"]
        self.is_vague = heads.isdisjoint(lexicon.things | lexicon.sites)
        self.is_only_an_organ = bool(heads) and all(places.issuperset(word.concepts) for word in worded)
        self.is_of_a_thing = not (heads.isdisjoint(lexicon.things) or self.is_assumed)
        self.is_of_a_tumour = "tumor" in lexicon.closure(heads)
        self.is_chronic = self.is_of_a_thing and not self.is_of_a_tumour
        self.is_of_a_marker = bool(pattern(_A_MARKER).fullmatch(plain)) and not graded
        self.has_sides = not lexicon.lists["sides"].isdisjoint(map(str.casefold, entry["choices"]))
        closed = (codes.is_numeral, codes.is_code, pattern("{everyday}").fullmatch)
        self.is_open = not self.has_sides and not all(any(test(c) for test in closed) for c in entry["choices"])
        self.is_of_an_organ = any(map(is_organ, (self.subject or "", *terms)))
        # "Grade 2" needs no thing beside it, and "side" could be any thing's.
        own = [name for name in (*attributes, *known.names) if not terms or name.lower() != "side"]
        own += [*terms, *filter(None, [plain])] * self.is_vague
        eponyms = [*filter(pattern(_EPONYM).fullmatch, terms)]
        if all(map(codes.is_numeral, entry["choices"])):  # "TIMI 3", for the TIMI flow
            eponyms += pattern(r"^(?-i:\p{Lu}{4,})(?= (?!{attribute})\p{L}+$)").findall(words)
        eponyms += pattern(_A_GENES_TEST).findall(words)
        self._labels = either(phrases((words, *own, *known.hints)), names([words, *aliases, *eponyms]))
        named_after = pattern(_AFTER_SOMEONE).fullmatch(words) if self.is_vague or self.is_assumed else None
        self.eponym = stem(named_after["name"]) if named_after else None
        self._eponymous = bool(self.eponym) or any(map(pattern(_HAS_A_NAME).search, [words, *terms]))
        self._spoken = " ".join([words, *entry["terms"], *known.names]).casefold()
        self.stems = stems(words)
        self.first_word = stem((plain or words).split()[0])
        self._hints = phrases(tuple(hint for hint in known.hints if hint.casefold() not in words.casefold()))
        self._names = pattern(codes.any_code(coded[0])) if coded else self._labels
        self._nouns = phrases((*aliases, *[words] * (bool(attributes) or not terms) * bool(plain)))
        scales = _SCALES & set(words.casefold().split()) or _SCALES  # "FIGO stage I" is no FIGO grade
        self._linked = pattern(_LINKED % "|".join(sorted(scales)) + f"|{_A_LATER_ONE}" * graded)
        # The stage of a kidney disease is none of a tumour's, but is what "CKD stage" asks for.
        others = [] if phrases(tuple(known.exceptions)).search(words) else known.exceptions
        self._exceptions = phrases((*entry["except"], *others))

    def before(self, passages: Passages, span: Span) -> Span | None:
        """The label that the choice follows: "Grade: 2"."""
        text, first = passages.text, max(passages.around(span)[0], span[0] - _NEAR)
        ticked = is_ticked(text, span)  # other options may stand between
        first = max(span[0] - 2 * _NEAR, 0) if ticked else first
        labels = [match.span() for match in self._labels.finditer(text, first, span[1]) if match.end() <= span[0]]
        link = pattern(r"[^:]{0,20}:?[^:]*") if ticked else self._linked
        linked = [label for label in labels[::-1] if link.fullmatch(text, label[1], span[0])]
        if len(linked) > 1 and text[slice(*linked[1])].casefold().endswith(text[slice(*linked[0])].casefold()):
            del linked[0]  # "Nuclear grade: Grade 3"
        return next((label for label in linked if not self.is_hint(text, label)), linked[0] if linked else None)

    def is_another_scale(self, text: str, label: Span) -> bool:
        """Whether a bare label belongs to the name before it, as in "Killip class"."""
        name = pattern(_ITS_NAME).search(text, max(label[0] - _NEAR, 0), label[0])
        own = name and (name[0].strip().casefold() in self._spoken or (self.eponym and self.eponym.search(name[0])))
        return bool(name and self._eponymous and not own)

    def is_hint(self, text: str, label: Span) -> bool:
        """Whether it stands in for the column's name, as "nuclear grade" does where there is no other."""
        return bool(self._hints.fullmatch(text, *label))

    def after(self, passages: Passages, span: Span) -> Span | None:
        """The name that the choice describes: "heterogeneous signal"."""
        noun = self._nouns.match(passages.text, span[1] + 1, passages.around(span)[1])
        return noun.span() if noun and not pattern(ANSWERS_A_FIELD).match(passages.text, span[0]) else None

    def anywhere(self, passages: Passages, things: Sequence[Mention]) -> list[Span]:
        """Its labels. A bare "grade" is one only in a field or beside the thing, and "side" only in a field."""
        text, own = passages.text, [thing.span for thing in things]
        found = (match.span() for match in self._names.finditer(text))
        return [
            span
            for span in found
            if not self.is_hint(text, span) and not self.excepts(passages, span, None, things)
            if not is_bare(text, span)
            or pattern(r"\s*:").match(text, span[1])
            or (text[slice(*span)].casefold() in _SCALES and touches(passages.around(span), own))
        ]

    def excepts(self, passages: Passages, span: Span, label: Span | None, things: Sequence[Mention]) -> bool:
        """Whether a choice is part of an exception, or stands right beside one and not beside the thing."""
        text, (first, last) = passages.text, passages.around(span)
        start = label[0] if label else span[0]
        for other in self._exceptions.finditer(text, max(first, start - _NEAR), min(last, span[1] + _NEAR)):
            if label and label[0] < other.start() < label[1] and other.end() <= label[1]:
                continue
            gap = text[other.end() : start] if other.end() <= start else text[span[1] : other.start()]
            lead = other.end() <= start and not any(other.end() <= t.span[0] < span[1] + 25 for t in things)
            if regex.fullmatch(r"[\s\p{Pd}:(,]*(?:\w+[\s,]+){0,1}" if lead else _DESCRIBES, gap):
                return True
        return False


def _is_yes_or_no(entry: Entry) -> bool:
    return {ruling_of(choice) for choice in entry["choices"]} >= {"present", "absent"}


def is_bare(text: str, label: Span) -> bool:
    """Whether a label is only a word such as "stage", which does not say of what."""
    return bool(pattern("{attribute}").fullmatch(text, *label))

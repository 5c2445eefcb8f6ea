"""Where a report names the thing that a column's value belongs to."""

from collections.abc import Sequence
from copy import copy

from rationale_hf.clinical.entries import Entry
from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.matching import Matcher
from rationale_hf.clinical.mentions import Footing, Mention
from rationale_hf.clinical.rules import Grammar
from rationale_hf.clinical.sought import Sought
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Column
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import is_lettered_code, kind_of, pattern, phrases

_SPREAD = r"\bmetasta\w+[^.,;:]*$"
_INVASIVE, _IN_SITU = r"(?<!non-?)\b(?:invasive|infiltrat\w+)", r"in[ -]situ|\b[DL]CIS|intraductal"
_INTRAEPITHELIAL = r"(?<=intraepithelial\s+)"
_SAMPLE = r"({samples}|\b(?:blood|sputum|wound|throat))\s+"
_WITH_A_RESULT = r"\b(?-i:\p{Lu}{2,3})(?= (?:posi|nega)tive)"
_NECROSIS = r"(?:tumou?r )?necrosis"
_MARGIN = r"(?:resection |surgical )?margins?"
_NO_CUT = r"(?<=\bcostal\s+)margin"
_CALLED_BENIGN = r"(?<=\bbenign\s+(?:(?!{stop}|{object}|{preposition})\w+\s+){0,2})"
_NO_TUMOURS = frozenset(["cyst", "abscess"])
_LEAD = 25  # characters


class Owner(Sought):
    """A column's thing. A sign of it has no value of the thing's, and a "positive node" has not the tumour's size."""

    in_fields = False  # a column reads those itself

    def __init__(self, name: str, entry: Entry, lexicon: Lexicon, grammar: Grammar) -> None:
        # A column of yes and no is a finding, which takes its likely kinds with a doubt.
        self._takes_the_likely = not {"yes", "present"}.isdisjoint(map(str.casefold, entry.get("choices", ())))
        super().__init__(name, entry, lexicon, grammar)

    def _narrowed(self, matcher: Matcher) -> Matcher:
        meaning = copy(matcher.meaning)
        meaning.signs = []
        meaning.wordings = [w for w in meaning.wordings if w.table != "likely" or self._takes_the_likely]
        if any("lesion" in self._lexicon.closure([wording.head]) for wording in meaning.named):
            meaning.wordings = [wording for wording in meaning.wordings if wording.names_it]
        return Matcher(self._lexicon, meaning)


def things_of(passages: Passages, column: Column) -> list[Mention]:
    """In reading order."""
    if not column.subject:
        return []
    things = _without_benign(passages, [mention for mention in _found(passages, column) if mention.footing.counts])
    if "tumor" in passages.finder.lexicon.concepts_in(column.name):  # a cyst is a "lesion", and no tumour
        things = [t for t in things if t.footing is Footing.TERM or _NO_TUMOURS.isdisjoint(passages.concepts(t.span))]
    if pattern(_NECROSIS).fullmatch(column.name) and pattern("{disease}").search(f"{column.name} {passages.text}"):
        others = [match.span() for match in pattern("{necroses}").finditer(passages.text)]
        things = [thing for thing in things if not touches(thing.span, others)]
    # The Finder is wary of "ER" and "neck", which can be other things. Beside a value, they are what was asked for.
    pieces = passages.finder.lexicon.lists["pieces"]
    terms = tuple(term for term in (column.subject, *column.sought["terms"]) if _is_short(term) or term in pieces)
    spans = [match.span() for match in phrases(terms).finditer(passages.text)] if terms else []
    spans += _abbreviated(passages, column.subject) if "receptor" in column.subject.lower() else []
    if pattern(_MARGIN).fullmatch(column.subject) and pattern("{disease}|neoplas").search(passages.text):
        spans += [match.span() for match in pattern("{cut}").finditer(passages.text)]
    things = [thing for thing in things if not pattern(_NO_CUT).match(passages.text, thing.span[0])]
    new = [passages.mention(column.key, span) for span in spans if not touches(span, [t.span for t in things])]
    things = [thing for thing in (*things, *new) if not _is_of_another_sample(passages, thing, column.name)]
    return sorted(things, key=lambda thing: thing.span)


def partly_named(passages: Passages, column: Column) -> list[Span]:
    """Where the thing stands without a part of its name, as "delirium" does for postoperative delirium."""
    found = _found(passages, column) if column.subject else ()
    return [mention.span for mention in found if mention.footing is Footing.PART and mention.ruling.label == "present"]


def _found(passages: Passages, column: Column) -> Sequence[Mention]:
    return passages.finder.find([passages.report], [[column.key]])[0][column.key]


def _abbreviated(passages: Passages, subject: str) -> list[Span]:
    """In "ER negative PR positive", where no comma tells the Finder which result is whose."""
    vocabulary = passages.finder.lexicon.vocabulary
    others = vocabulary.synonyms.get(vocabulary.exactly(subject) or (), ())
    return [match.span() for match in pattern(_WITH_A_RESULT).finditer(passages.text) if match[0] in others]


def _is_short(term: str) -> bool:
    return term.isupper() or is_lettered_code(term)


def _is_of_another_sample(passages: Passages, thing: Mention, name: str) -> bool:
    """A blood culture is not the urine's."""
    asked = pattern(_SAMPLE).match(name)
    said = asked and pattern(rf"(?<={_SAMPLE})").match(passages.text, thing.span[0])
    if not (asked and said):
        return False
    one, other = (kind_of(match[1], "samples") or match[1].casefold() for match in (asked, said))
    return one != other


def primary(passages: Passages, things: Sequence[Mention], asked: str) -> Sequence[Mention]:
    """Where there is an invasive tumour, neither its spread nor a carcinoma in situ is the tumour."""
    if pattern(_SPREAD).search(asked):
        return things
    text = passages.text
    own = [t for t in things if not pattern(_SPREAD).search(text, max(t.span[0] - _LEAD, 0), t.span[1])]
    things = own if passages.affirmed(own) else things
    grown = [t for t in things if not pattern(_INTRAEPITHELIAL).match(text, t.span[0])]
    things = grown if passages.affirmed(grown) and not pattern("{precursor}").search(asked) else things
    invasive = [t for t in things if pattern(_INVASIVE).search(text, _opening(text, t.span[0]), t.span[1])]
    if not passages.affirmed(invasive) or pattern(_IN_SITU).search(asked):
        return things
    return [t for t in things if t in invasive or not pattern(_IN_SITU).search(text, t.span[0], t.span[1] + 9)]


def _opening(text: str, start: int) -> int:
    """Where the words that may describe a thing begin."""
    words = pattern(r"(?r)(?:(?!{stop}|{object}|{preposition}|{disease})\b[\p{L}-]+ ){0,6}").match(text, 0, start)
    return max(min(words.start(), start - _LEAD), 0)


def _without_benign(passages: Passages, things: list[Mention]) -> list[Mention]:
    """Beside a cancer or the thing's own name, a fibroid is not "the tumour", although it is one."""
    kinds = [passages.concepts(thing.span) for thing in things]
    named = (t for t in things if t.footing is Footing.TERM and not _is_denied_of_a_part(passages, t))
    if not (any("cancer" in kind for kind in kinds) or any(named)):
        return things
    benign = [t for t, kind in zip(things, kinds, strict=True) if "tumor" in kind and "cancer" not in kind]
    called = pattern(_CALLED_BENIGN).match if any("cancer" in kind for kind in kinds) else None
    benign = [t for t in benign if t.footing is Footing.KIND or (called and called(passages.text, t.span[0]))]
    return [thing for thing in things if thing not in benign]


def or_its_masses(passages: Passages, things: Sequence[Mention], key: str) -> Sequence[Mention]:
    """A scan calls the tumour only a mass. An adenoma in another organ is then not the tumour."""
    if any(thing.footing is not Footing.KIND or "cancer" in passages.concepts(thing.span) for thing in things):
        return things
    spans = [mass.span() for mass in pattern("{vague}").finditer(passages.text)]
    if not things:
        return [passages.mention(key, span) for span in spans]
    masses = (span for span in spans if passages.report.words(span).lower() == "mass")
    apart = [passages.mention(key, span) for span in masses if all(passages.are_apart(span, t.span) for t in things)]
    return apart if passages.affirmed(apart) else things


def _is_denied_of_a_part(passages: Passages, thing: Mention) -> bool:
    """ "The margins are free of tumour" speaks of no further tumour."""
    denied = thing.ruling.label == "absent"
    return denied and bool(pattern(r"{part}|\binked\b").search(passages.text, *passages.around(thing.span)))

"""A choice that the report ties to no mention of the column's thing, and that may be its value all the same."""

from collections.abc import Iterator
from itertools import islice, takewhile

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.clinical.spelling import is_english
from rationale_hf.clinical.tokens import Token
from rationale_hf.text.units import Span, touches
from rationale_hf.values.candidates import Tie
from rationale_hf.values.choices.occurrences import Occurrence
from rationale_hf.values.choices.stances import POLAR
from rationale_hf.values.naming import Found, Name
from rationale_hf.values.passages import Passages
from rationale_hf.values.wording import clause_of, pattern

Loose = tuple[Tie, tuple[Span, ...]]  # how firmly, and by which words

_CLAUSE = r"[,;](?![^()]*\))|\b(?:but|whereas|while|although)\b|\band\b(?!\s+(?:was|were|came)\b)"
_HOLDS_A_LESION = r"(?:{vague}|{disease})\s+(?:\w+ed\s+)?(?:in|at|of|within|involving)\s+(?:the\s+)?$"
_NO_NOUN = (
    r"{feature}|{attribute}|(?:lesion|mass(?:e)?|area|focus|foci|intensity|variant)s?"
    r"|{stop}|{link}|\w+(?:ed|ing)(?<!bleeding)|\w{1,3}|\d.*"
)
_LONGEST = 10  # words of a choice and of the noun after it
_UNTIED: Loose = Tie.NONE, ()


class Loosely:
    def __init__(self, name: str, terms: list[str], lexicon: Lexicon) -> None:
        self._names = [Name(pattern("{attribute}|{frame}").sub(" ", text), lexicon) for text in (name, *terms)]
        self._has_terms, self._lexicon = bool(terms), lexicon
        self._is_of_a_lesion = bool(pattern("{vague}|{disease}").search(name))

    def of(self, passages: Passages, occurrence: Occurrence) -> Loose:
        span, choice, form = occurrence
        tokens = [token for _, token in passages.tokens(*span)]
        sided = any(token.concepts & self._lexicon.lists["sides"] for token in tokens) and len(tokens) == 1
        sided = sided and tokens[0].role != "site"
        if form not in ("name", "wording", "synonym") or sided or not tokens or choice.casefold() == "bilateral":
            return _UNTIED
        common = pattern(f"{{everyday}}|{POLAR}|{{anything}}").fullmatch(passages.text, *span)
        common = common or pattern("{outcome}").fullmatch(choice)
        if not common and self.describes_another(passages, span):
            return _UNTIED
        around = passages.around(span)
        around = clause_of(_CLAUSE, passages.text, span, *around) if common else around
        found = [(name, name.within(passages, around)) for name in self._names]
        noun = self._noun(passages, span)
        if noun and not any(self._is_a_kind(passages, noun, name, parts) for name, parts in found):
            return _UNTIED
        if common:
            told = next((parts for name, parts in found if parts and not name.lacking(parts)), {})
            partly = next((parts for _, parts in found if any(part.rare for part in parts)), {})
            if not pattern(f"{POLAR}|{{outcome}}").fullmatch(choice):  # "mild" and "normal" are said of too many things
                return (Tie.NEAR, tuple(told.values())) if told else _UNTIED
            return (Tie.INFERRED if told else Tie.NEAR if partly else Tie.NONE), tuple((told or partly).values())
        words = tuple(at for _, parts in found for part, at in parts.items() if part.role != "generic")
        if any(token.role == "site" for token in tokens) and not any(token.role == "thing" for token in tokens):
            holding = self._is_of_a_lesion and pattern(_HOLDS_A_LESION).search(passages.text, around[0], span[0])
            return Tie.INFERRED if noun or holding else Tie.NEAR if words else Tie.NONE, words or (around,)
        return Tie.INFERRED if words or (_says_much(tokens) and not self._has_terms) else Tie.NEAR, words

    def is_telling(self, passages: Passages, occurrence: Occurrence) -> bool:
        """Whether its words could hardly be about anything else than the column."""
        tokens = [token for _, token in passages.tokens(*occurrence.span)]
        placed = any(token.role == "site" for token in tokens)
        placed = placed or bool(pattern("{outcome}").fullmatch(occurrence.choice))
        return occurrence.form in ("name", "wording") and bool(tokens) and not placed and _says_much(tokens)

    def named(self, passages: Passages) -> Iterator[Span]:
        """Where a sentence has all of a name of several words, or its only technical word."""
        for name in (name for name in self._names if len(name.parts) > 1):
            for span in passages.spans:
                found = name.within(passages, span)
                technical = [part for part in found if part.role == "own" and not is_english(part.text)]
                if found and (technical or not name.lacking(found)):
                    yield min(found.values())

    def describes_another(self, passages: Passages, span: Span) -> bool:
        """As "vaginal" does in "vaginal bleeding", for the type of delivery."""
        following = list(islice(passages.tokens(span[0], passages.around(span)[1]), _LONGEST))
        own = [token for (start, _), token in following if start < span[1]]
        rest = following[len(own) : len(own) + 3]
        if not own or not pattern(r" \w").match(passages.text, span[1]):
            return False
        if following[len(own) - 1][0][1] > span[1]:  # it is a part of one entry, such as "ischemic heart disease"
            run = following[len(own) - 1 : len(own)]
        elif own[-1].role == "thing" and not own[-1].adjective:
            return False
        else:
            run = list(takewhile(lambda pair: pair[1].role != "function" and pair[1].phrase == own[0].phrase, rest))
        nouns = [token for _, token in run if token.is_noun and not pattern(_NO_NOUN).fullmatch(token.text)]
        if not nouns or any("tumor" in token.concepts for token in nouns):
            return False
        return not any(name.within(passages, (run[0][0][0], run[-1][0][1])) for name in self._names)

    def _noun(self, passages: Passages, span: Span) -> Span | None:
        """The thing that the choice describes, right after it."""
        for at, token in passages.tokens(span[1], passages.around(span)[1]):
            thing = (
                token.role == "thing" and token.is_noun and not pattern("{feature}|{attribute}").fullmatch(token.text)
            )
            return at if thing and at[0] == span[1] + 1 else None
        return None

    def _is_a_kind(self, passages: Passages, noun: Span, name: Name, found: Found) -> bool:
        """Whether the noun is one of the name's, or a narrower one."""
        concepts = passages.concepts(noun)
        if self._is_of_a_lesion and pattern("{vague}").fullmatch(passages.text, *noun):
            return True
        return touches(noun, list(found.values())) or any(p.concepts and p.concepts <= concepts for p in name.parts)


def _says_much(tokens: list[Token]) -> bool:
    return len(tokens) > 1 or tokens[0].role == "thing" or not is_english(tokens[0].text)

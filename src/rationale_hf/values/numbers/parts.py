"""A name that the report gives only word by word, as "LV: ... mass 176 g" gives the left ventricle's mass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import regex

from rationale_hf.clinical.knowledge import Lexicon
from rationale_hf.text.units import Span
from rationale_hf.values.candidates import Tie
from rationale_hf.values.passages import Passages
from rationale_hf.values.quantities import Quantity, in_words, quantities
from rationale_hf.values.wording import kind_of, pattern, stem

_BOUNDARY = r"[,;](?!\s*[<>]?\d)|(?<=\d\S*(?: \S+)?\s*),|\n|\b(?:and|but|while|whereas)\b"
_IN_TURN = r"(?<=\d and )\S+ at \S+ and |\S+ and \S+ at \S+ and "  # "6 and 9 at 1 and 5 minutes"
_LEADS_TO_IT = r"(?:{link}|{link}\s*[-−]|[:=(,]|\b(?:for|over))\W*$"
_IS_A_TIME = r"\s*(?:later|after|before|ago|prior|earlier|old)\b"
_IS_A_NUMBERING = r"(?:{numbered}(?<!grade|score)|\b(?:day|week|type|fig(?:ure)?|table|cycle)\.?|#)\s*$"
_PLAINLY = r"(?:^|[^\w\s-]|{link}|{idle}|{generic}|\b(?:its|median|mean))\s*$"
_ACRONYM = regex.compile(r"\b\p{Lu}{2,6}\b")
_FURTHEST = 45  # characters between a number and a word of its name
_MOST_PARTS = 8


@dataclass(frozen=True)
class Part:
    role: str  # "own", "generic" for one that the unit can stand in for, "site", "side" or "sample"
    search: regex.Pattern
    concepts: frozenset[str]
    initials: str


@dataclass(frozen=True)
class Named:
    """How a number has the name's words."""

    tie: Tie
    words: tuple[Span, ...]  # the first is in its clause
    count: int  # of those in its clause


class Parts:
    def __init__(self, name: str, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.parts = list(_parts_of(name, lexicon))[:_MOST_PARTS]
        self.own = [part for part in self.parts if part.role == "own"]
        runs = (self.parts[a:b] for a, b in combinations(range(len(self.parts) + 1), 2) if b - a > 1)
        self._acronyms = {"".join(part.initials for part in run): run for run in runs}

    def within(self, passages: Passages, span: Span) -> dict[Part, Span]:
        """Those that stand there, in any form or as their initials."""
        text, tokens = passages.text, list(passages.tokens(*span))
        found = {p: m.span() for m in _ACRONYM.finditer(text, *span) for p in self._acronyms.get(m[0], ())}
        found |= {p: at for at, token in tokens for p in self.parts if p.concepts and p.concepts <= set(token.word.concepts)}
        return found | {p: match.span() for p in self.parts if (match := p.search.search(text, *span))}

    def are_all_in(self, passages: Passages, *spans: Span) -> bool:
        found = {part for span in spans for part in self.within(passages, span)}
        return any(part.role != "generic" for part in found) and not self._lacking(found)

    def of(self, passages: Passages, quantity: Quantity) -> Named | None:
        """Inferred if the rest of the name is given around the number's clause, and else only near."""
        clause = self.clause(passages, quantity)
        local = self.within(passages, clause)
        if not local or self._is_elsewhere(passages, clause, local):
            return None
        further = [self._around(passages, part, quantity.span) for part in self._lacking(set(local))]
        ordered = sorted(filter(local.__contains__, self.parts), key=lambda part: part.role != "own")
        words = (*map(local.__getitem__, ordered), *filter(None, further))
        whole = all(further) and len(self.parts) > 1 and self._says_what(passages, quantity, clause, local)
        return Named(Tie.INFERRED if whole and _is_linked(passages.text, quantity, local) else Tie.NEAR, words, len(local))

    def clause(self, passages: Passages, quantity: Quantity) -> Span:
        """Up to the other numbers, but for those of the name. One in brackets shares the words before the bracket."""
        text, (start, end), (first, last) = passages.text, quantity.span, passages.around(quantity.span)
        others = [q.span for q in quantities(text) if first <= q.span[0] < last and q.span[0] != start]
        others = [span for span in others if not any(part.search.match(text, span[0]) for part in self.parts)]
        earlier = [b for _, b in others if b <= start and text[b:start].strip() != "("]
        left = pattern(f"(?r){_BOUNDARY}").search(text, first, start)
        right = pattern(_BOUNDARY).search(text, end, last)
        stop = right.start() if right else last
        taken = any(end <= a < stop and not text[end:a].strip().endswith("(") for a, _ in others)
        return max(first, left.end() if left else 0, *earlier), end if taken else stop

    def _lacking(self, found: set[Part]) -> list[Part]:
        return [part for part in self.parts if part not in found and part.role != "generic"]

    def _says_what(self, passages: Passages, quantity: Quantity, clause: Span, local: dict[Part, Span]) -> bool:
        """ "A volume of 52 cc" may be the prostate's, and "a residual volume" is not."""
        text = passages.text
        if any(part in local for part in self.own) or (self.own and not text[clause[0] : quantity.span[0]].strip()):
            return True
        generic = (span for part, span in local.items() if part.role == "generic")
        plain = any(pattern(_PLAINLY).search(text[clause[0] : start]) for start, _ in generic)
        totalled = not self.own or pattern(r"\b(?:total|sum|combined)\b").search(text, *clause)
        things = any(token.role == "thing" and not token.adjective for _, token in passages.tokens(*clause))
        return bool(plain and totalled and not things)

    def _is_elsewhere(self, passages: Passages, clause: Span, local: dict[Part, Span]) -> bool:
        """Whether the clause has another side, organ or sample in place of the name's."""
        said, lacking = passages.concepts(clause), [part for part in self.parts if part not in local]
        wrong = {
            "side": said & self._lexicon.lists["sides"],
            "site": (said & self._lexicon.sites) - self._lexicon.broad,
            "sample": pattern("{samples}|{blood}").search(passages.text, *clause),
        }
        return any(wrong.get(part.role) for part in lacking if not any(part.role == p.role for p in local))

    def _around(self, passages: Passages, part: Part, span: Span) -> Span | None:
        """An organ is the last one named, or the sentence's. Any other word must open the sentence."""
        first, last = passages.around(span)
        if part.role != "site":
            numbers = (q.span[0] for q in quantities(passages.text) if q.span[0] >= first and not q.spelt)
            return self.within(passages, (first, min(next(numbers, last), span[0]))).get(part)
        organs = (at for at, token in passages.tokens(0, span[0]) if (token.concepts & self._lexicon.sites) - self._lexicon.broad and token.role == "site")
        latest = max(organs, default=None)
        own = latest and self.within(passages, latest).get(part)
        return own or (None if latest and latest[0] >= first else self.within(passages, (first, last)).get(part))


def _is_linked(text: str, quantity: Quantity, local: dict[Part, Span]) -> bool:
    start, end = quantity.span
    lead = max(start - _FURTHEST, 0)
    if pattern(_IS_A_TIME).match(text, end) or pattern(_IN_TURN).match(text, start) or (not quantity.unit and pattern(_IS_A_NUMBERING).search(text, lead, start)):
        return False
    spans: Sequence[Span] = list(local.values())
    before = any(lead <= b <= start and (not text[b:start].strip() or pattern(_LEADS_TO_IT).search(text, b, start)) for _, b in spans)
    gap = r"\s*(?:\w+\s+){0,4}" if quantity.unit else r"\s*(?:(?:on|at|in|of)\s+(?:the\s+)?|\w+\s+)?"
    return before or any(a >= end and pattern(gap).fullmatch(text, end, a) for a, _ in spans)


def _words_of(name: str, lexicon: Lexicon) -> Iterator[tuple[str, frozenset[str]]]:
    """Of several words that the lexicon has as one, only a place stays whole."""
    for word in lexicon.vocabulary.wording(name):
        typed = name[word.start : word.end]
        if " " not in typed or lexicon.sites.issuperset(word.concepts) or kind_of(typed, "samples"):
            yield typed, frozenset(word.concepts if word.known else ())
        else:
            yield from (word for piece in typed.split() for word in _words_of(piece, lexicon))


def _parts_of(name: str, lexicon: Lexicon) -> Iterator[Part]:
    for typed, concepts in _words_of(name, lexicon):
        if pattern("{idle}|per|fluid").fullmatch(typed):
            continue
        sample = kind_of(typed, "samples")
        roles = {
            "sample": sample,
            "generic": pattern("{generic}|{size}|{dose}|{scale}").fullmatch(typed),
            "side": concepts & lexicon.lists["sides"],
            "site": concepts and concepts <= lexicon.sites - lexicon.broad,
        }
        number = typed.isdecimal() and pattern(rf"(?<![\w.])(?:{typed}|{in_words(int(typed))}\b)(?![.,]?\d)")
        initials = typed if typed.isupper() else "".join(piece[0] for piece in regex.findall(r"\w+", typed)).upper()
        role = next((role for role, holds in roles.items() if holds), "own")
        yield Part(role, sample or number or stem(typed), concepts, initials)

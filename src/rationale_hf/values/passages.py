"""A report as the stretches within which a value and its thing are looked for.

A scan leaves full stops inside sentences, so a passage may hold several of the report's units.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import regex

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.clinical.phrases import Sentence, Token
from rationale_hf.clinical.statements import Statement
from rationale_hf.text.units import SCANNED_STOP, Span
from rationale_hf.values.wording import pattern

_OPEN = (
    r"\b(?:the|of|to|in|from|and|with|than|is|by|measures|measuring|sized|max|approx(?:imately)?"
    r"|grade(?=\.\s+(?:\d|I+\b))|(?:temp|wt|ht|resp|creat|vol|diam)(?=\. \d+(?![.)] ))|(?-i:a|an))|\d ?x|,| -"
)
_STRAY_STOP = regex.compile(
    rf"\.(?=\s+(?:(?-i:\p{{Ll}}(?!\p{{Lu}}|[.)]))|[cm]m\b|from\b|x\s*\d))|(?<={_OPEN})\.(?=\s)", regex.I
)
_SCANNED = regex.compile(rf"\.(?={SCANNED_STOP.pattern})")
_LEADER = regex.compile(r" ?\.{4,}(?= *\w)")  # a form's row of dots
_OTHER_SPACE = regex.compile(r"[^ \P{Zs}]|\*(?<!10\*\*?)(?:(?=\*)|(?<=\*\*))")  # with the marks of bold type
# What a form has in a colon's place, before an answer that fills the rest of its line.
_FOR_A_COLON = (
    r"(?m)(?:[\t|=]|(?<= )[-–](?= )|\r?\n(?<=(?:\A|\n\s*\n)[^\n]+\r?\n))"
    r"(?<=^[| ]*\p{L}[\p{L}\d/() -]{0,45}(?<![ (]\d+ *)(?:[\t|=–-]|\r?\n))"
    r"(?=[ \t]*(?!{titles}|I \p{L}|\d[.)] |.*\b(?:is|are|was|were)\b)"
    r"(?:[-−<>]?\d|(?-i:[IV]+[ABC]?\b)|{everyday}|{anything}|{spared}|equivocal)"
    r"[^\t|:\n]{0,40}\|?\s*?$)"
)
_AFTER_A_LABEL = regex.compile(r"(?<=[:=]\s*)")
_INNER_DENIAL = r"\s(?:not?|never|without)\s|n['’]t\s"  # "the rete is not involved"
_ROOT = 5  # letters that "cervical" has of "cervix"
_REACH = 300  # characters on either side of a value, so that an endless sentence costs no more than a long one


class Passages:
    def __init__(self, report: Report, finder: Finder) -> None:
        self.report, self.finder = report, finder

    @cached_property
    def text(self) -> str:
        """With every position as it was."""
        text = _OTHER_SPACE.sub(" ", self.report.text)
        for mark in (_LEADER, pattern(_FOR_A_COLON)):
            text = mark.sub(lambda found: ":".ljust(len(found[0])), text)
        return _STRAY_STOP.sub(" ", _SCANNED.sub(" ", text))

    @cached_property
    def _starts(self) -> list[int]:
        return [start for start, _ in self.report.units]

    @cached_property
    def spans(self) -> list[Span]:
        spans: list[Span] = []
        for start, end in self.report.units:
            last = spans[-1][1] - 1 if spans else 0
            stray = self.report.text[last] == "." != self.text[last]
            if spans and (stray or _AFTER_A_LABEL.match(self.text, start)):
                start = spans.pop()[0]
            spans.append((start, end))
        return spans

    def index(self, position: int) -> int:
        return max(bisect_right(self.spans, position, key=lambda span: span[0]) - 1, 0)

    def around(self, span: Span) -> Span:
        start, end = self.spans[self.index(span[0])][0], self.spans[self.index(span[1] - 1)][1]
        return min(max(start, span[0] - _REACH), span[0]), max(min(end, span[1] + _REACH), span[1])

    def units(self, *spans: Span) -> tuple[int, ...]:
        """Those of the report that the spans touch."""
        touched = (range(max(bisect_right(self._starts, a) - 1, 0), bisect_left(self._starts, b)) for a, b in spans)
        return tuple(sorted({unit for units in touched for unit in units}))

    def statement(self, position: int) -> Statement:
        statements = self.report.statements
        return statements[max(bisect_right(statements, position, key=lambda s: s.span[0]) - 1, 0)]

    def sentence(self, position: int) -> tuple[int, Sentence]:
        """With where it begins."""
        start, end = self.report.own_words(self.statement(position))
        return start, self.finder.sentence(self.report.text[start:end])

    def tokens(self, start: int, end: int) -> Iterator[tuple[Span, Token]]:
        for unit in self.units((start, end)):
            offset, last = self.report.units[unit]
            tokens = self.finder.sentence(self.report.text[offset:last]).tokens
            first = bisect_left(tokens, start - offset, key=lambda token: token.word.start)
            for token in tokens[first : bisect_right(tokens, end - offset, key=lambda token: token.word.end)]:
                yield (offset + token.word.start, offset + token.word.end), token

    def concepts(self, span: Span) -> set[str]:
        return {concept for _, token in self.tokens(*span) for concept in token.concepts}

    def sites(self, span: Span) -> frozenset[str]:
        """The organs that its passage names."""
        return frozenset(self.concepts(self.around(span)) & self.finder.lexicon.sites)

    def are_apart(self, one: Span, other: Span) -> bool:
        """Whether their passages name different organs."""
        here, there = self.sites(one), self.sites(other)
        return self.finder.lexicon.apart(here, there) and (here & there) <= self.finder.lexicon.broad

    def support(self, mention: Mention) -> tuple[Span, ...]:
        """The units on which the rules' reading of it rests."""
        return tuple(self.report.units[unit] for unit in mention.statement.units)

    def mention(self, key: str, span: Span, to_its_end: bool = False) -> Mention:
        """What the rules say of these words, under their heading. `to_its_end` leaves out what follows them."""
        statement = self.statement(span[0])
        start, end = statement.span
        if to_its_end and start < span[1] < end:
            statement, end = statement._replace(span=(start, span[1])), span[1]
        inside = min(max(span[0], start), end - 1), max(min(span[1], end), start + 1)
        return replace(self.finder.mention(self.report, key, statement, inside), span=span)

    def is_elsewhere(self, span: Span, owner: Span | None, name: str) -> bool:
        """Whether the name has an organ, and the words up to the next comma name others and not that."""
        lexicon = self.finder.lexicon
        wanted = {c for word in lexicon.vocabulary.wording(name) for c in word.concepts} & lexicon.sites - lexicon.broad
        if not wanted or (owner and regex.match(r"\p{Lu}{3}", self.text[slice(*owner)])):  # "LVIDd" has its organ in it
            return False
        first, last = self.around(span)
        rest = pattern(r"[,;]|\b(?:and|with|without)\b").search(self.text, span[1], last)
        tokens = (token for _, token in self.tokens(first, rest.start() if rest else last))
        sites = [token for token in tokens if token.role == "site"]
        said = {concept for token in sites for concept in token.concepts}
        opening = name.casefold().partition(" ")[0][:_ROOT]  # the "aortic" gradient is the aortic valve's
        shared = any(token.text.casefold().split()[0][:_ROOT] == opening for token in sites)
        return not shared and wanted.isdisjoint(said) and lexicon.apart(frozenset(wanted), frozenset(said))

    def in_referral(self, position: int) -> bool:
        """Only the passage that the heading opens counts, since the next heading may have lost its colon."""
        heading = pattern(r"{referral}\s*:[^:]*$")
        return bool(heading.search(self.text, self.around((position, position + 1))[0], position))

    def in_conclusion(self, position: int) -> bool:
        under = self.statement(position).under
        return bool(under and pattern("{conclusion}").search(under[1]))

    def in_last_word(self, position: int) -> bool:
        """As `in_conclusion`, also below a further label such as "Margins:"."""
        return self._is_under(position, "{conclusion}")

    def under_referral(self, position: int) -> bool:
        """Whether the last part to begin was the referral. That is too little to set a value aside for good."""
        return self._is_under(position, r"{referral}|clinical\s+(?:information|data|details)")

    def in_gross(self, position: int) -> bool:
        return self._is_under(position, r"\b(?:gross|ma[ck]roscop\w+)(?:\s+\w+)?")

    def _is_under(self, position: int, heading: str) -> bool:
        part = pattern(rf"(?r)(?:(?P<it>{heading})|{{conclusion}}|{{description}})\s*:").search(self.text, 0, position)
        return bool(part and part["it"])

    def affirmed(self, things: Iterable[Mention]) -> Mention | None:
        """The first that is there, or may be."""
        return next((thing for thing in things if self.status(thing) in ANSWERS[:2]), None)

    def status(self, mention: Mention) -> str:
        """Its ruling. An organ that is called normal is still there to be measured."""
        label, (start, end) = mention.ruling.label, mention.statement.span
        if self.in_referral(mention.span[0]):
            return "asked"
        within = mention.subject and pattern(_INNER_DENIAL).search(self.text, *mention.span)
        if label == "absent" and not (mention.statement.ruling or mention.ruling.caveat == "denial" or within):
            span = mention.span[0] - start, min(mention.span[1], end) - start
            return label if self.finder.grammar.denies(self.report.text[start:end], span) else "present"
        return "present" if label == "not mentioned" else label

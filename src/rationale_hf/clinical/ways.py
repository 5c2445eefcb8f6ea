"""The ways in which a sentence may state a finding without one of its wordings. `WAYS` lists them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import regex

from rationale_hf.clinical.ellipses import completed
from rationale_hf.clinical.headings import Headings
from rationale_hf.clinical.mentions import Footing, Mention
from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.pressing import pressings
from rationale_hf.clinical.rules import Ruling
from rationale_hf.clinical.sought import Sought
from rationale_hf.clinical.statements import Statement
from rationale_hf.clinical.urine import is_its_heading
from rationale_hf.text.spacing import spaced
from rationale_hf.text.units import Span

# "Gallbladder: no stones" does not call it normal.
_DENIES_ONE_THING = spaced(r" ?: no (?!(?:\w+ ){0,2}(?:abnormal|finding|patholog|disease))\w", regex.I)


class Search(NamedTuple):
    """For one finding in one sentence."""

    sought: Sought
    sentence: Sentence
    statement: Statement
    start: int  # of the sentence in its report
    headings: Headings
    read: Callable[[Span, bool], Mention]  # words of the report, and whether they name only an organ or a measure

    def in_report(self, span: Span) -> Span:
        return self.start + span[0], self.start + span[1]

    def mention(self, span: Span, site: bool = False) -> Mention:
        return self.read(self.in_report(span), site)


def by_words(search: Search) -> Iterator[Mention]:
    """A term that goes word for word, or an organ that is called normal."""
    sought = search.sought
    for span, site, derived in sought.literal(search.sentence):
        headings = search.statement.headings if derived else ()
        if any(sought.is_the_other(search.headings.meant(words)) for _, words in headings):
            continue
        mention = search.mention(span, site)
        if sought.is_denied_by(search.sentence, span):
            yield mention.denied()
        elif not derived or _is_called_normal(mention, search.sentence.text, span):
            yield mention


def _is_called_normal(organ: Mention, sentence: str, span: Span) -> bool:
    return organ.ruling.label == "absent" and organ.ruling.firm and not _DENIES_ONE_THING.match(sentence, span[1])


def by_measures(search: Search) -> Iterator[Mention]:
    measures, sentence = search.sought.measures, search.sentence
    if measures.heads.isdisjoint(sentence.concepts):
        return
    for span in measures.perhaps_normal(sentence):
        mention = search.mention(span, site=True)
        if mention.ruling == Ruling("absent", True, True, "normal"):
            yield replace(mention, footing=Footing.NUMBER)
    for mention in map(search.mention, measures.out_of_range(sentence)):
        if mention.ruling.label == "present":
            yield replace(mention, ruling=Ruling("present", caveat="number"), footing=Footing.NUMBER)


def by_spread(search: Search) -> Iterator[Mention]:
    sought, sentence = search.sought, search.sentence
    for words, span, denied, guessed in (*sought.spread.within(sentence), *sought.codes.within(sentence)):
        footing = Footing.SCATTERED if guessed else Footing.KIND
        mention = replace(search.mention(words), span=search.in_report(span), footing=footing)
        yield mention.denied() if denied else mention


def by_lacks(search: Search) -> Iterator[Mention]:
    for mention in map(search.mention, search.sought.lacks.within(search.sentence)):
        yield _despite_a_denial(mention, Footing.SCATTERED)


def by_ellipsis(search: Search) -> Iterator[Mention]:
    for start, gap, sentence in completed(search.sentence):
        phrases = [token.phrase for token in sentence.inside((start, gap))]
        for match, sign in search.sought.matches(sentence):
            if match.whole and not sign and match.head.word.start >= gap and match.head.phrase in phrases:
                yield _despite_a_denial(search.mention((min(start, match.span[0]), match.span[1])), match.footing)


def _despite_a_denial(mention: Mention, footing: Footing) -> Mention:
    """If it is affirmed, no model is asked, since it would follow the denial among these words."""
    return replace(mention.read_as("present") if mention.ruling.label == "present" else mention, footing=footing)


def by_pressing(search: Search) -> Iterator[Mention]:
    spans = pressings(search.sentence) if search.sought.pressing else ()
    mentions = (replace(search.mention(span), footing=Footing.KIND) for span in spans)
    return (mention for mention in mentions if mention.ruling.label != "absent")  # it may press on something else


def by_urine(search: Search) -> Iterator[Mention]:
    if not search.sought.urinalysis.may_be_in(search.sentence.text):
        return
    above = [(unit, words) for unit, words in search.statement.headings if is_its_heading(words)][:1]
    for span, says in search.sought.urinalysis.within(search.sentence.text, above[0][1] if above else ""):
        mention = search.mention(span).resting_on(unit for unit, _ in above)
        if says == "no":
            mention = mention.denied()
        elif mention.ruling.label in ("present", "absent"):  # no model is asked, since it would not know the limit
            mention = mention.read_as("present" if says == "yes" else mention.ruling.label)
        yield replace(mention, footing=Footing.SIGN if says == "faint" else Footing.KIND)


WAYS = (by_words, by_measures, by_spread, by_lacks, by_ellipsis, by_pressing, by_urine)

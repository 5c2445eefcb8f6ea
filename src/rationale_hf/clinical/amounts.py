"""Which measure a word such as "high", "low" or "positive" is said of."""

from collections.abc import Iterator

import regex

from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Phrase, Token
from rationale_hf.clinical.vocabulary import Concepts
from rationale_hf.text.spacing import spaced

# A noun that is another thing than the measure beside it.
_MANNER = regex.compile(
    r"(?:diet|intake|dos(?:e|age)|rate|medication|drug|cuff|content|binder|drip|bolus|tablet|infusion|requirement"
    r"|sensitiv(?:e|ity)|supplement(?:ation)?|replacement|repletion|restriction)s?",
    regex.I,
)
_FOR = spaced(r" for\b", regex.I)  # "The cells were positive for CD5 and CD20."
_LONGEST_NAME, _LONGEST_LIST = 2, 10  # words, and names


def amounts_of(sentence: Sentence, head: Token, wanted: Concepts) -> list[Token]:
    """Those of its own phrase, or else of its list: "raised CRP and ESR", "CRP and ESR were raised"."""
    amounts = sentence.lexicon.lists["amounts"]
    if said := [token for token in sentence.around(head).describing if not amounts.isdisjoint(token.concepts)]:
        return [
            token
            for token in said
            if token is head or "positive" in token.concepts or not _is_of_manner(sentence, wanted, head, token)
        ]
    for step in (-1, 1) if sentence.phrases[head.phrase].naming[:1] == [head] else ():
        for phrase in _listed(sentence.phrases, head.phrase, step):
            found = [token for token in phrase.tokens if token.word.concepts[0] in amounts]
            plural = any(token.text.lower() in ("are", "were") for token in phrase.tokens)
            first = next((token for token in phrase.naming if token in found or not token.text.endswith("ly")), None)
            leads = found and (first is found[0] or _FOR.match(sentence.text, found[0].word.end))
            opens = leads and phrase.tokens[-1].chunk == found[0].chunk
            if found and len(phrase.naming) > 1 and (plural if step > 0 else opens):
                return found
    return []


def _listed(phrases: list[Phrase], index: int, step: int) -> Iterator[Phrase]:
    """The other items in one direction, as long as those between are bare names."""
    for other in range(index + step, index + step * _LONGEST_LIST, step):
        last = other - step
        if not (0 <= other < len(phrases) and phrases[max(last, other)].joint in ("and", "comma")):
            return
        if not _is_bare(phrases[last]):
            return
        yield phrases[other]


def _is_bare(phrase: Phrase) -> bool:
    plain = all(token.role in ("thing", "other") and not token.text[0].isdigit() for token in phrase.naming)
    return plain and 0 < len(phrase.naming) <= _LONGEST_NAME and not phrase.has_verb


def _is_of_manner(sentence: Sentence, wanted: Concepts, *words: Token) -> bool:
    """As in "low sodium diet", "high sensitivity troponin" and "potassium replacement was increased"."""
    following = (token for word in words for token in sentence.inside((word.word.end, word.word.end + 2)))
    return any(t not in words and _MANNER.fullmatch(t.text) and t.concepts.isdisjoint(wanted) for t in following)

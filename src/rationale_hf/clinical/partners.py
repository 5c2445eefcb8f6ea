"""The other things of a sentence that a verb or "with" ties to a thing, and which may so complete its name."""

from itertools import permutations, product, takewhile

import regex

from rationale_hf.clinical.phrases import Sentence
from rationale_hf.clinical.tokens import Token
from rationale_hf.text.spacing import spaced

_ITEM = r"(?:(?!and |but |with |who |is |was )[\w-]+ )"
_COMPLICATED = spaced(
    rf"\b(?:(?:complicated by|c/b) (?:{_ITEM}{{0,2}}[\w-]+, ){{0,3}}|with "
    r"|(?<=diabetic )(?:\w+pathy, ){0,2}(?=\w+pathy,? and ))"
    rf"(?:{_ITEM}{{0,3}}and )?{_ITEM}{{0,2}}$",
    regex.I,
)
_FURTHEST = 80  # characters
_TYING = ("verb", "with")


def partners(sentence: Sentence, head: Token) -> list[Token]:
    """As in "The mass contains calcifications"."""
    tied: list[Token] = []
    for step in (-1, 1):
        near = [index for index in (head.phrase + step, head.phrase + 2 * step) if 0 <= index < len(sentence.phrases)]
        for other in [index for index in near if sentence.phrases[index].naming][:1]:
            first, last = sorted((other, head.phrase))
            if all(phrase.joint in _TYING for phrase in sentence.phrases[first + 1 : last + 1]):
                things = sentence.phrases[other].having("thing")
                tied += [t for t in things if not (_is_anothers(sentence, t) or _is_elsewhere(sentence, t, head))]
    return [] if _is_anothers(sentence, head) else [*tied, *_complicated_by(sentence, head)]


def _is_elsewhere(sentence: Sentence, token: Token, head: Token) -> bool:
    """As the compression is in "a fracture with cord compression". A tumour's spread is always elsewhere."""
    before = sentence.inside((max(token.word.start - _FURTHEST, 0), token.word.start))[-1:]
    places = [t for t in before if t.role == "site" and t.phrase == token.phrase and sentence.organs(t)]
    spreads = "metastasis" in token.concepts or not token.concepts.isdisjoint(sentence.lexicon.lists["relations"])
    own = [head, *sentence.around(head).sites]
    nested = any(a.word.concepts[-1] in b.concepts for pair in product(places, own) for a, b in permutations(pair))
    return sentence.phrases[token.phrase].joint == "with" and bool(places) and not (spreads or nested)


def _complicated_by(sentence: Sentence, head: Token) -> list[Token]:
    """The disease in "diabetes, poorly controlled, complicated by neuropathy and retinopathy"."""
    cue = _COMPLICATED.search(sentence.text, max(head.word.start - _FURTHEST, 0), head.word.start)
    before = sentence.inside((max(cue.start() - _FURTHEST, 0), cue.start())) if cue else []
    diseases = (t for t in before if t.role == "thing" and not t.concepts.isdisjoint(sentence.lexicon.lists["causes"]))
    last = list(diseases)[-1:]
    between = before[before.index(last[0]) + 1 :] if last else []
    others = (t for t in between if t.role == "thing" and t.is_noun and t.text[1:].islower() and t.text.isalpha())
    return [] if any(others) or any(sentence.phrases[t.phrase].has_verb for t in between) else last


def _is_anothers(sentence: Sentence, token: Token) -> bool:
    """Whether it only describes a further thing, as in "a mass with calcified nodes"."""
    tokens, lexicon = sentence.phrases[token.phrase].tokens, sentence.lexicon
    rest = takewhile(lambda other: other.role != "function", tokens[tokens.index(token) + 1 :])
    nouns = (other for other in rest if other.role in ("thing", "site") and not other.adjective)
    describes = token.adjective or token.text.lower().endswith("ing")
    return describes and any(noun.word.concepts[0] not in lexicon.lists["aspects"] for noun in nouns)

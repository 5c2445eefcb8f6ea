"""Choose the words that lead a taught model to evidence in which no term stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from rationale_hf.clinical.entries import MAX_TERMS
from rationale_hf.clinical.finder import Finder

_WORD = regex.compile(r"\p{L}{3,40}")
_DOUBT = 3  # added to a word's count, so that one which fits several sentences beats one that occurs once


def leads_of(unnamed: Iterable[tuple[str, str]], texts: Iterable[str], finder: Finder) -> dict[str, list[str]]:
    """`unnamed` has a finding and wording that states it. Each gives its most telling word."""
    cues = finder.grammar.cues
    idle = cues.pattern("{opener}", "{weak_opener}(?<!{enlarged})", "{auxiliary}", "{seen}", "{verb}", "{adverb}")
    wordings = defaultdict(list)
    for name, wording in unnamed:
        words = _words(wording)
        telling = {word for word in words if not (idle.fullmatch(word) or cues.lists["scope", "sites"].fullmatch(word))}
        if words:
            wordings[name].append(telling or words)
    anywhere = Counter(word for text in texts for word in _words(text)) if wordings else Counter()
    leads = {}
    for name, phrases in wordings.items():
        here = Counter(word for words in phrases for word in words)
        share = {word: (count / (anywhere[word] + _DOUBT), len(word), word) for word, count in here.items()}
        leads[name] = sorted({max(words, key=share.__getitem__) for words in phrases})[:MAX_TERMS]
    return leads


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))

"""Choose the words that lead a taught model to evidence in which no term stands."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import regex

from rationale_hf.clinical.entries import MAX_TERM_CHARACTERS, MAX_TERMS
from rationale_hf.clinical.finder import Finder

_WORD = regex.compile(r"\p{L}{3,40}")
_DOUBT = 3  # added to a word's count, so that one which fits several sentences beats one that occurs once
_LONGEST_PHRASE = 5  # words


def leads_of(marked: Iterable[tuple[str, str, bool]], texts: Iterable[str], finder: Finder) -> dict[str, list[str]]:
    """`marked` has a finding, wording that a person marked for it, and whether that is only a part of its sentence.

    A short phrase is kept whole. Anything longer gives its most telling word.
    """
    cues = finder.grammar.cues
    idle = cues.pattern("{opener}", "{weak_opener}(?<!{enlarged})", "{auxiliary}", "{seen}", "{verb}", "{adverb}")
    wordings, leads = defaultdict(list), defaultdict(set)
    for name, wording, is_part in marked:
        words, phrase = _words(wording), wording.strip(" .,;:").lower()
        telling = {word for word in words if not (idle.fullmatch(word) or cues.lists["scope", "sites"].fullmatch(word))}
        short = len(phrase.split()) <= _LONGEST_PHRASE and len(phrase) <= MAX_TERM_CHARACTERS
        if is_part and short and any(map(str.isalpha, phrase)):
            leads[name].add(phrase)
        elif words:
            wordings[name].append(telling or words)
    anywhere = Counter(word for text in texts for word in _words(text)) if wordings else Counter()
    for name, phrases in wordings.items():
        here = Counter(word for words in phrases for word in words)
        share = {word: (count / (anywhere[word] + _DOUBT), len(word), word) for word, count in here.items()}
        leads[name].update(max(words, key=share.__getitem__) for words in phrases)
    return {name: sorted(words)[:MAX_TERMS] for name, words in leads.items()}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))

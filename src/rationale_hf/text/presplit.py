"""Words for taggers that were trained on words, not on running text, as Flair's are."""

import re
from collections.abc import Callable

from rationale_hf.text.units import Span

Word = tuple[str, Span]

_DROPPED = "\u200b\u200c\u2028\u2029\ufe0f\ufeff"  # Flair removes these before it splits


def _segtok(text: str) -> list[str]:
    from segtok.segmenter import split_single
    from segtok.tokenizer import split_contractions, word_tokenizer

    return [word for sentence in split_single(text) for word in split_contractions(word_tokenizer(sentence))]


SPLITTERS: dict[str, Callable[[str], list[str]]] = {"segtok": _segtok, "spaces": str.split}


def presplit(text: str, splitter: str) -> list[Word]:
    """Each word as the model sees it, and where it stands in the text."""
    places = [index for index, character in enumerate(text) if character not in _DROPPED]
    visible = "".join(text[index] for index in places)
    words, position = [], 0
    for word in filter(None, SPLITTERS[splitter](visible)):
        # segtok joins a word that is hyphenated across a line break.
        match = re.compile(r"\s*".join(map(re.escape, word))).search(visible, position)
        if match is None:
            raise ValueError(f"The word splitter changed the text near {word!r:.40}, so its offsets are unknown.")
        words.append((word, (places[match.start()], places[match.end() - 1] + 1)))
        position = match.end()
    return words

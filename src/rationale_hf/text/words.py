"""Group a row's tokens into the words that a tagger labels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from rationale_hf.text.lines import BLANK_LINE
from rationale_hf.text.rows import Row
from rationale_hf.text.units import Span, trim

# What BERT's tokenizer splits off, so that WordPiece models decode as in the stock pipeline.
_STANDS_ALONE = regex.compile(r"[\p{P}\p{Han}!-/:-@\[-`{-~]")
_SPACE = regex.compile(r"\s")


@dataclass(frozen=True)
class Words:
    spans: list[Span]
    firsts: np.ndarray  # each word's first token
    of_token: np.ndarray  # each token's word; -1 for white space

    def after_blank_lines(self, text: str) -> list[int]:
        """The words that open a paragraph, which a tokenizer does not let the model see."""
        gaps = enumerate(pairwise(self.spans), 1)
        return [word for word, (before, span) in gaps if BLANK_LINE.search(text, before[1], span[0])]


def group_words(text: str, row: Row, marker_id: int | None) -> Words:
    """`marker_id` is SentencePiece's bare word marker, which is the first token of the word after it."""
    spans: list[Span] = []
    firsts: list[int] = []
    of_token = np.full(len(row.offsets), -1)
    markers = row.ids[row.body] == marker_id
    for token, (start, end) in enumerate(row.offsets.tolist()):
        span = None if markers[token] else trim(text, start, end)
        if span is None:
            continue
        if spans and _same_word(text, spans[-1][1], span[0]):
            spans[-1] = (spans[-1][0], max(spans[-1][1], span[1]))
        else:
            spans.append(span)
            firsts.append(token - 1 if token and markers[token - 1] else token)
        of_token[firsts[-1] : token + 1] = len(spans) - 1
    return Words(spans, np.array(firsts, dtype=np.int64), of_token)


def given_words(row: Row) -> Words:
    """For text that was split before it was tokenised: each token's offsets are its word's."""
    spans, firsts, of_token = np.unique(row.offsets, axis=0, return_index=True, return_inverse=True)
    return Words([(start, end) for start, end in spans.tolist()], firsts, of_token.reshape(-1))


def _same_word(text: str, end: int, start: int) -> bool:
    if start < end:  # two byte-level tokens of one character
        return True
    return not (
        _SPACE.search(text, end, start) or _STANDS_ALONE.match(text, end - 1) or _STANDS_ALONE.match(text, start)
    )

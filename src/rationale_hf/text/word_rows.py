"""Rows for a tagger that is elsewhere and reads whole words."""

import hashlib

import numpy as np

from rationale_hf.text.document import Query
from rationale_hf.text.presplit import presplit
from rationale_hf.text.rows import Layout, Row


class WordLayout(Layout):
    limit = 256  # words; such a tagger learned from single sentences

    def __init__(self, splitter: str) -> None:
        self.splitter = splitter

    def encode(self, text: str, query: Query = None, query_first: bool = False) -> Row:
        assert self.splitter
        word_spans = presplit(text, self.splitter)
        words = tuple(word for word, _ in word_spans)
        digests = b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in ("", *words))
        ids, offsets = np.frombuffer(digests, np.int64), np.array([span for _, span in word_spans], dtype=np.int64)
        return Row(ids, np.zeros_like(ids), 1, offsets.reshape(-1, 2), words=words)

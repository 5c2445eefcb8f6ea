"""Rows for a model whose tokenizer is elsewhere. Each carries its message, and words stand in for its tokens."""

import re
import zlib
from dataclasses import replace

import numpy as np

from rationale_hf.text.document import Query
from rationale_hf.text.prompts import Prompt
from rationale_hf.text.rows import Layout, Row

# The openings of what chat templates use as marks: <|im_end|>, </s>, <start_of_turn>, [INST].
_MARK = re.compile(r"<(?=[|｜/\w][^\s<>]{0,60}>)|\[(?=/?[A-Z_]{3,30}\])")


class MessageLayout(Layout):
    limit = 10**9  # the server knows its own, and refuses what is longer

    def __init__(self, prompt: Prompt | None = None) -> None:
        self._prompt = prompt

    def encode(self, text: str, query: Query = None, query_first: bool = False) -> Row:
        words = list(re.finditer(r"\S+", text))
        ids = np.array([0, *(zlib.crc32(word[0].encode()) for word in words)], dtype=np.int64)
        row = Row(ids, np.zeros_like(ids), 1, np.array([w.span() for w in words], dtype=np.int64).reshape(-1, 2))
        assert self._prompt
        asked = " ".join(query) if isinstance(query, list) else query
        message = self._prompt.filled(_inert(text), asked and _inert(asked))[0]
        return replace(row, answers=self._prompt.labels, message=message)


def _inert(text: str) -> str:
    """A space keeps a user's "</s>" from being read as the end of the turn."""
    return _MARK.sub(r"\g<0> ", text)

"""Token rows: pairs, windows and masking."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rationale_hf.models.settings import settings_of
from rationale_hf.text.document import Query
from rationale_hf.text.presplit import presplit
from rationale_hf.text.units import Span, split_sentences


@dataclass(frozen=True, eq=False)
class Row:
    """One model input. Masks and noise apply to the word embeddings, so positions and pooling stay as they were."""

    ids: np.ndarray
    types: np.ndarray
    start: int  # the position of the first token that comes from the text
    offsets: np.ndarray  # (text tokens, 2) character spans
    first: int = 0  # how many of the text's tokens come before this window
    masking: np.ndarray | None = None  # per position, the share of the mask token's embedding
    noise: tuple[int, float] | None = None  # seed, and standard deviation as a share of the embeddings' range
    answers: tuple[Any, ...] = ()  # for a language model: each candidate's tokens, or for a server its words
    message: str | None = None  # the words that the row was made from, where reading it needs them
    shared: int = 0  # how many of its first tokens other rows have too, if that is more than precede the text
    words: tuple[str, ...] = ()  # for a tagger that reads whole words: one for each of the text's tokens

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def body(self) -> slice:
        """The positions that hold the text."""
        return slice(self.start, self.start + len(self.offsets))

    @cached_property
    def key(self) -> bytes:
        """Equal for rows that are the same input."""
        masking = b"" if self.masking is None else self.masking.tobytes()
        content = self.ids.tobytes() + self.types.tobytes() + masking + repr((len(self), self.noise)).encode()
        content += repr((self.answers, self.message)).encode() if self.answers else b""
        return hashlib.blake2b(content, digest_size=16).digest()

    def window(self, first: int, last: int) -> Row:
        """The text's tokens from `first` up to `last`, with the special tokens and the query around them."""
        positions = np.r_[: self.start, self.start + first : self.start + last, self.body.stop : len(self)]
        row = replace(self, ids=self.ids[positions], types=self.types[positions], first=first)
        return replace(row, offsets=self.offsets[first:last], words=self.words[first:last])

    def sharing_text(self) -> Row:
        """For a text that is asked several questions. Its last token may merge with what follows."""
        return replace(self, shared=max(self.body.stop - 1, 0))

    def after(self, count: int) -> Row:
        """Without its first tokens, which stand before the text."""
        masking = None if self.masking is None else self.masking[count:]
        return replace(self, ids=self.ids[count:], types=self.types[count:], start=self.start - count, masking=masking)

    def masked(self, shares: np.ndarray) -> Row:
        """This row with each of the text's tokens replaced by the mask token, to the given degree."""
        if not shares.any():
            return self
        masking = np.zeros(len(self), dtype=np.float32)
        masking[self.body] = shares
        return replace(self, masking=masking)


class Layout:
    """Turns text into the rows that one model reads, token for token as the stock pipeline would."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        backend = getattr(tokenizer, "backend_tokenizer", None)
        if backend is None:
            raise ValueError(
                f"Exact offsets need a tokenizer backed by the `tokenizers` library; got {type(tokenizer).__name__}."
            )
        # A private copy: the user's tokenizer keeps its truncation and padding, and no thread changes ours.
        self._tokenizer = type(backend).from_str(backend.to_str())
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = backend.encode_special_tokens
        self._separator = tokenizer.sep_token or tokenizer.eos_token or " "
        self.source, self.encoder_decoder = tokenizer, model.config.is_encoder_decoder
        self.limit = _limit(model, tokenizer)
        self.null_id: int | None = tokenizer.cls_token_id  # where a question's answer points if there is none
        self.uses_types = "token_type_ids" in tokenizer.model_input_names
        self.special_ids = np.array(sorted(set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}), dtype=np.int64)
        # What a chat template is made of. Not all of its marks are declared special.
        added = self._tokenizer.get_added_tokens_decoder().items()
        self.control_ids = [i for i, token in added if token.special or token.content.strip().startswith(("<", "["))]
        self.splitter: str | None = settings_of(model.config).get("words")
        self.word_marker_id = self._tokenizer.token_to_id("▁")
        substitutes = (tokenizer.mask_token_id, tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.eos_token_id)
        self.mask_id: int = next((token for token in substitutes if token is not None), 0)

    def encode(self, text: str, query: Query = None, query_first: bool = False) -> Row:
        """The whole text as one row, however long."""
        joined = self._separator.join(query) if isinstance(query, list) else query
        parts = [text] if joined is None else [joined, text] if query_first else [text, joined]
        # The stock tokenizer reads an empty second part as no second part.
        parts = parts if parts[-1] else parts[:1]
        words = presplit(text, self.splitter) if self.splitter else []
        encoding = self._tokenizer.encode(
            *([[word for word, _ in words]] if words else parts), is_pretokenized=bool(words)
        )
        if not encoding.ids:  # GPT-2 adds no special tokens, and no model reads a row of length zero
            return Row(np.array([self.mask_id]), np.zeros(1, dtype=np.int64), 0, np.zeros((0, 2), dtype=np.int64))
        side = int(joined is not None and query_first)
        inside = [position for position, owner in enumerate(encoding.sequence_ids) if owner == side]
        start = inside[0] if inside else 0
        body = slice(start, start + len(inside))
        spans = [words[word][1] for word in encoding.word_ids[body]] if words else encoding.offsets[body]
        offsets = np.array(spans, dtype=np.int64).reshape(-1, 2)
        return Row(np.array(encoding.ids), np.array(encoding.type_ids), start, offsets)

    def windows(self, text: str, query: Query = None, query_first: bool = False, language: str = "en") -> list[Row]:
        """Rows that hold each token once, cut between sentences where possible, else between words."""
        row = self.encode(text, query, query_first)
        if len(row) <= self.limit:
            return [row]
        room, count = self.room(row), len(row.offsets)
        sentence_starts = np.flatnonzero(np.diff(owners(row.offsets, split_sentences(text, language)))) + 1
        word_starts = np.flatnonzero(
            [
                text[max(start - 1, 0) : start + 1] != text[max(start - 1, 0) : start + 1].strip()
                for start in row.offsets[:, 0].tolist()
            ]
        )
        rows, first = [], 0
        while count - first > room:
            last = _last_cut(sentence_starts, first, room) or _last_cut(word_starts, first, room) or first + room
            rows.append(row.window(first, last))
            first = last
        return [*rows, row.window(first, count)]

    def overlapping(self, row: Row, word_starts: np.ndarray) -> list[Row]:
        """Windows that share a third of their tokens, so that an entity is whole in at least one."""
        if len(row) <= self.limit:
            return [row]
        room, count = self.room(row), len(row.offsets)
        rows, first = [], 0
        while count - first > room:
            last = _last_cut(word_starts, first, room) or first + room
            rows.append(row.window(first, last))
            first = _last_cut(word_starts, first, (last - first) * 2 // 3) or last
        return [*rows, row.window(first, count)]

    def room(self, row: Row) -> int:
        """How many of the text's tokens fit in one window."""
        fixed = len(row) - len(row.offsets)
        most = self.limit - max(1, self.limit // 8)
        if fixed > most:
            raise ValueError(
                f"The query and special tokens take {fixed} of the model's {self.limit} tokens, which leaves too "
                f"little for the text. Shorten the query so that they take at most {most}."
            )
        return self.limit - fixed


def owners(offsets: np.ndarray, spans: Sequence[Span]) -> np.ndarray:
    """Each token's span. A token between spans, such as a newline, goes with the next one."""
    ends = np.array([end for _, end in spans], dtype=np.int64)
    return np.searchsorted(ends, offsets[:, 0], side="right").clip(max=len(spans) - 1)


def placed(offsets: np.ndarray | Sequence[Span], stretches: Sequence[Span]) -> np.ndarray:
    """Offsets into these stretches of a text, joined by one space, as offsets into the text."""
    inside, (starts, ends) = np.asarray(offsets, dtype=np.int64).reshape(-1, 2), np.array(stretches).T
    joined_ends = np.cumsum(ends - starts + 1) - 1
    owner = np.searchsorted(joined_ends[:-1], inside[:, :1], side="right")
    return np.maximum(inside + (ends - joined_ends)[owner], starts[owner])


def covering(spans: Sequence[Span], inner: Span) -> range:
    """The indices of the sentences or words that `inner` runs over."""
    first, last = owners(np.array([[inner[0]], [inner[1] - 1]]), spans).tolist()
    return range(first, last + 1)


def overlaps(items: np.ndarray | Sequence[Span], spans: Sequence[Span]) -> np.ndarray:
    """Whether each item shares a character with one of the spans."""
    bounds = np.asarray(items, dtype=np.int64).reshape(-1, 2)
    touched = np.zeros(len(bounds), dtype=bool)
    for start, end in spans:
        touched |= (bounds[:, 0] < end) & (bounds[:, 1] > start) & (start < end)
    return touched


def _last_cut(cuts: np.ndarray, first: int, room: int) -> int | None:
    index = np.searchsorted(cuts, first + room, side="right") - 1
    return int(cuts[index]) if index >= 0 and cuts[index] > first else None


def _limit(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding_index = getattr(table, "padding_idx", None)
    if positions and padding_index is not None:  # the RoBERTa family counts positions from after the padding index
        positions -= padding_index + 1
    # An unset `model_max_length` is a huge number.
    return min((limit for limit in (positions, tokenizer.model_max_length) if limit and 0 < limit < 10**7), default=512)

"""Rows for a language model: the user's text inside a prompt, inside the chat template."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rationale_hf.text.document import Query
from rationale_hf.text.rows import Layout, Row, overlaps
from rationale_hf.text.units import Span

_FIELD = re.compile(r"\{(text|query|labels)\}")
_CONTENT = "\ue000"


@dataclass(frozen=True)
class Prompt:
    template: str | None
    labels: tuple[str, ...]

    def filled(self, text: str, query: Query) -> tuple[str, Span, list[Span]]:
        """The message, the text's place in it, and every place that holds a row's own words."""
        template = self.template or (
            "{text}\n\n" + ("{query}" if query else "Which label fits this text?") + " Answer {labels}."
        )
        if query and "{query}" not in template:
            raise ValueError("This input has a query, and the `prompt` has no {query} to say where it goes.")
        if not query and "{query}" in template:
            raise ValueError("The `prompt` has a {query}, and this input has none.")
        choice = f"{', '.join(self.labels[:-1])} or {self.labels[-1]}"
        values = {"text": text, "query": " ".join(query) if isinstance(query, list) else query or "", "labels": choice}
        message, places = "", []
        for number, part in enumerate(_FIELD.split(template)):
            if number % 2 and part != "labels":
                places.append((part, (len(message), len(message) + len(values[part]))))
            message += values[part] if number % 2 else part
        return message, dict(places)["text"], [span for _, span in places]


class PromptLayout(Layout):
    def __init__(self, layout: Layout, prompt: Prompt) -> None:
        vars(self).update(vars(layout))
        self.prompt = prompt
        # The unknown token stands for strange characters, unless it is also the end of a text, as in GPT-2.
        unknown = {self.source.unk_token_id} - {self.source.eos_token_id, self.source.bos_token_id}
        self._controls = [token for token in self.control_ids if token not in unknown]
        self.limit -= max(map(len, self._answers), default=1) - 1  # an answer's tokens need positions too

    def encode(self, text: str, query: Query = None, query_first: bool = False) -> Row:
        message, (start, end), supplied = self.prompt.filled(text, query)
        before, after = self.frame
        encoding = self._tokenizer.encode(before + message + after, add_special_tokens=not before)
        ids, spans = np.array(encoding.ids), np.array(encoding.offsets).reshape(-1, 2) - len(before)
        ids, spans = self._spelled_out(ids, spans, overlaps(spans, supplied) & np.isin(ids, self._controls))
        inside = np.flatnonzero(overlaps(spans, [(start, end)]))
        first = int(inside[0]) if len(inside) else int(((spans[:, 1] <= start) & (spans[:, 0] < spans[:, 1])).sum())
        offsets = spans[first : inside[-1] + 1 if len(inside) else first].clip(start, end) - start
        return Row(ids, np.zeros_like(ids), first, offsets, answers=self._answers)

    @cached_property
    def frame(self) -> tuple[str, str]:
        """What stands before and after the message. A model that only continues a text needs a cue to answer."""
        if not self.source.chat_template:
            return "", "" if self.encoder_decoder or self.prompt.template else "\nAnswer:"
        turn = [{"role": "user", "content": _CONTENT}]
        chat = self.source.apply_chat_template(turn, tokenize=False, add_generation_prompt=True, enable_thinking=False)
        if chat.count(_CONTENT) != 1:
            raise ValueError("This model's chat template does not show a user's message once, so it cannot be used.")
        before, _, after = chat.partition(_CONTENT)
        return before, after

    @cached_property
    def _answers(self) -> tuple[tuple[int, ...], ...]:
        """Each label's tokens, as they follow the prompt."""
        tail = "" if self.encoder_decoder else self.frame[1] or self.prompt.filled("", _asked(self.prompt))[0]
        gap = " " * (bool(tail.strip()) and not tail[-1].isspace() and not self.frame[0])
        known = self._ids(tail)
        names: dict[tuple[int, ...], str] = {}
        for label in self.prompt.labels:
            ids = self._ids(tail + gap + label)
            tokens = tuple(ids[len(known) :] if ids[: len(known)] == known else self._ids(gap + label))
            if not tokens or self.source.unk_token_id in tokens:
                raise ValueError(f"This model cannot write the label {label!r}.")
            if names.setdefault(tokens, label) != label:
                raise ValueError(f"This model writes the labels {names[tokens]!r} and {label!r} in the same way.")
        return tuple(names)

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _spelled_out(self, ids: np.ndarray, spans: np.ndarray, posing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A user's "</s>" is shown letter by letter, so that it cannot end the turn or begin another."""
        if not posing.any():
            return ids, spans
        parts: list[Sequence[Any]] = [
            [letter_id for letter in self._tokenizer.id_to_token(token) for letter_id in self._ids(letter)]
            if poses
            else [token]
            for token, poses in zip(ids.tolist(), posing, strict=True)
        ]
        return np.concatenate(parts).astype(ids.dtype), spans.repeat([len(part) for part in parts], 0)


def _asked(prompt: Prompt) -> str | None:
    return "x" if "{query}" in (prompt.template or "") else None


def check_prompt(template: Any) -> str:
    if not isinstance(template, str) or template.count("{text}") != 1:
        raise ValueError(f"`prompt` needs one {{text}}, and may have {{query}} and {{labels}}; got {template!r:.80}.")
    return template

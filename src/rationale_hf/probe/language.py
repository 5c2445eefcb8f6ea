"""Run prompts through a language model. A row's logits are the log-probabilities of its candidate answers."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor, nn

from rationale_hf.probe.answers import Answers, answers_for
from rationale_hf.probe.failures import UnsupportedError, naming_failures
from rationale_hf.probe.runner import Embeddings, Runner, pad
from rationale_hf.text.rows import Row

_SHORTEST_PREFIX = 8  # tokens; a shorter one is not worth a cache
_KEPT_PREFIXES = 4


class LanguageRunner(Runner):
    pads_safely = True

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        self._tables, self._lookups = [(self.reader.get_input_embeddings(), 0)], [0]

    @property
    def one_at_a_time(self) -> bool:
        return False

    def inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        arrays = pad([row.ids for row in rows]), pad([np.ones_like(row.ids) for row in rows])
        ids, mask = (torch.from_numpy(array).to(self.model.device) for array in arrays)
        return {"input_ids": ids, "attention_mask": mask}

    def for_inspection(self, rows: Sequence[Row]) -> list[Row]:
        """With an answer of one token, the pass ends where the answer would begin."""
        return [replace(row, answers=((0,),)) for row in rows]

    def _kind(self, row: Row) -> int:
        return hash(row.answers)

    @contextmanager
    def _answering(self, answers: Answers, live: bool) -> Iterator[None]:
        """In half precision a logit moves in steps of an eighth, so the answers' own are taken again in float32."""
        head = self.model.get_output_embeddings()
        tokens = torch.tensor(sorted({t for answer in answers.tokens for t in answer}), device=self.model.device)

        def refine(_: nn.Module, arguments: tuple[Tensor], logits: Tensor) -> Tensor:
            exact = arguments[0].float() @ head.weight[tokens].float().T
            return logits.float().index_copy(-1, tokens, exact if head.bias is None else exact + head.bias[tokens])

        coarse = type(head) is nn.Linear and head.weight.dtype in (torch.bfloat16, torch.float16)
        with (
            head.register_forward_hook(refine) if coarse else nullcontext(),
            torch.set_grad_enabled(live or torch.is_grad_enabled()),
            naming_failures(self.model),
        ):
            yield


class EncoderDecoderRunner(LanguageRunner):
    """The encoder reads each prompt once, whatever the number of answers."""

    @property
    def reader(self) -> Any:
        return self.model.get_encoder()

    @property
    def body(self) -> Any:
        return self.model.get_decoder()

    def pooled_positions(self, row: Row) -> list[int]:
        return [0]  # of the decoder

    def forward(self, rows: Sequence[Row], live: bool = False, **arguments: Any) -> tuple[Any, Embeddings]:
        answers, inputs = answers_for(rows[0].answers), self.inputs(rows)
        paths = answers.path_ids(len(rows), self.model.device)
        generation = self.model.generation_config
        opening = [t for t in (generation.decoder_start_token_id, generation.forced_bos_token_id) if t is not None]
        with self._answering(answers, live):
            with self.editing(rows, live) as embeddings:
                encoded = self.reader(**inputs)
            encoded.last_hidden_state = encoded.last_hidden_state.repeat_interleave(len(answers.paths), 0)
            logits = self.model(
                encoder_outputs=encoded,
                attention_mask=inputs["attention_mask"].repeat_interleave(len(answers.paths), 0),
                decoder_input_ids=torch.cat([paths.new_tensor(opening).expand(len(paths), -1), paths], 1),
                use_cache=False,
            ).logits[:, len(opening) - 1 :]
            return _output(answers, logits, len(rows)), embeddings


class CausalRunner(LanguageRunner):
    """What stands before the text is run once for all rows, a text once for its findings, and a prompt once."""

    _prefixes: LRUCache[bytes, Any] | None = None

    @contextmanager
    def session(self) -> Iterator[None]:
        with super().session():
            outer, self._prefixes = self._prefixes, LRUCache(_KEPT_PREFIXES)  # the weights may have changed since
            try:
                self.caches_safely  # noqa: B018  (its passes must not be recorded with another's)
                yield
            finally:
                self._prefixes = outer

    def pooled_positions(self, row: Row) -> list[int]:
        return [len(row) - 1]

    def forward(self, rows: Sequence[Row], live: bool = False, **arguments: Any) -> tuple[Any, Embeddings]:
        return self._read(rows, live, self.caches_safely)

    def logits(self, rows: Sequence[Row], live: bool = False) -> tuple[Tensor, Embeddings]:
        skipped = self._shared(rows)
        if not skipped:
            return super().logits(rows, live)
        output, embeddings = self._read(rows, live, True, skipped, self._prefix(rows[0].ids[:skipped]))
        return output.logits, embeddings

    def warm_up(self, rows: Sequence[Row]) -> None:
        if skipped := self._shared(rows):
            self._prefix(rows[0].ids[:skipped])

    @cached_property
    def caches_safely(self) -> bool:
        """A recurrent model, for one, has no cache that several tokens can go on from."""
        row = replace(self.layout.encode("a b c d e f g h"), answers=((3, 4, 5), (6, 7)))
        plain = self._read([row], False, False)[0].logits
        try:
            cached = self._read([row], False, True, 3, self._prefix(row.ids[:3]))[0].logits
        except (UnsupportedError, ValueError):
            return False
        return self._close(plain, cached)

    def _kind(self, row: Row) -> int:
        """An answer's later tokens must follow its prompt without padding between. Rows of one text stay together."""
        length = len(row) if any(len(answer) > 1 for answer in row.answers) else 0
        return hash((row.answers, length)) % 2**20 + (zlib.crc32(row.ids[: row.shared].tobytes()) << 20)

    def _shared(self, rows: Sequence[Row]) -> int:
        """How many tokens the rows have in common: those before the text, or a text that they all ask about."""
        count = min(min(row.shared or row.start, len(row) - 1) for row in rows)
        same = all(row.noise is None and np.array_equal(row.ids[:count], rows[0].ids[:count]) for row in rows)
        return count if same and count >= _SHORTEST_PREFIX and self.caches_safely else 0

    def _prefix(self, ids: np.ndarray) -> Any:
        assert self._prefixes is not None, "outside a session"
        if ids.tobytes() not in self._prefixes:
            with torch.no_grad(), naming_failures(self.model), self._at([len(ids) - 1]):
                output = self.model(input_ids=torch.from_numpy(ids[None]).to(self.model.device), use_cache=True)
                self._prefixes[ids.tobytes()] = output.cache
        return deepcopy(self._prefixes[ids.tobytes()])

    def _read(
        self, rows: Sequence[Row], live: bool, caching: bool, skipped: int = 0, cache: Any = None
    ) -> tuple[Any, Embeddings]:
        answers, inputs, device = answers_for(rows[0].answers), self.inputs(rows), self.model.device
        table, count = self._tables[0][0], len(answers.paths)
        paths = answers.path_ids(len(rows), device)
        further = paths.shape[1]
        rest = [row.after(skipped) for row in rows]
        with self._answering(answers, live):
            if further and not caching:
                with self.editing(rows, live) as embeddings:
                    prompts = table(inputs["input_ids"]).repeat_interleave(count, 0)
                whole = torch.cat([prompts, table.forward(paths)], 1)
                logits = self.model(inputs_embeds=whole, use_cache=False).logits[:, -further - 1 :]
                return _output(answers, logits, len(rows)), embeddings
            if skipped:
                cache.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=device))
                inputs |= {"input_ids": inputs["input_ids"][:, skipped:], "cache": cache}
            with self.editing(rest, live) as embeddings, self._at([len(row) - 1 for row in rest]):
                output = self.model(**inputs, use_cache=bool(further or skipped))
            logits, embeddings.skipped = output.logits[:, -1:].repeat_interleave(count, 0), skipped
            if further:
                cache = output.cache
                cache.reorder_cache(torch.arange(len(rows), device=device).repeat_interleave(count))
                later = self.model(inputs_embeds=table.forward(paths), cache=cache, use_cache=True)
                logits = torch.cat([logits, later.logits], 1)
            return _output(answers, logits, len(rows)), embeddings

    @contextmanager
    def _at(self, positions: list[int]) -> Iterator[None]:
        """Only one position of each row goes through the vocabulary's large layer."""
        picked = []

        def pick(_: nn.Module, arguments: tuple[Tensor]) -> Tensor:
            picked.append(True)
            return arguments[0][range(len(positions)), positions][:, None]

        with self.model.get_output_embeddings().register_forward_pre_hook(pick):
            yield
        if not picked:
            raise UnsupportedError(f"{type(self.model).__name__} does not run its output layer, so cannot be prompted.")


def _output(answers: Answers, logits: Tensor, rows: int) -> Any:
    from transformers.modeling_outputs import SequenceClassifierOutput

    return SequenceClassifierOutput(logits=answers.log_probabilities(logits.unflatten(0, (rows, -1))))

"""Run rows through a model: padding, devices, masking, and leaving the model as it was found."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from rationale_hf.models.settings import settings_of
from rationale_hf.probe.budget import budget_for
from rationale_hf.probe.failures import naming_failures
from rationale_hf.probe.last_layer import after_last_attention, first_position_only
from rationale_hf.probe.positions import near_positions_only, relative_layers
from rationale_hf.probe.scorer import Scorer
from rationale_hf.tasks import head_of
from rationale_hf.text.rows import Layout, Row

_LOCKS: WeakKeyDictionary[nn.Module, Any] = WeakKeyDictionary()


@dataclass
class Embeddings:
    """The word embeddings of one forward pass. An encoder-decoder looks the text up twice."""

    clean: list[Tensor] = field(default_factory=list)
    used: list[Tensor] = field(default_factory=list)
    mask: list[Tensor] = field(default_factory=list)
    shifts: list[int] = field(default_factory=list)  # a decoder reads the text one position late
    skipped: int = 0  # how many positions before these came from a cache


class Runner(Scorer):
    """A scorer that holds the weights, and so can also be differentiated and looked into."""

    has_weights = True

    def __init__(self, model: Any, tokenizer: Any) -> None:
        if any(parameter.is_meta for parameter in model.parameters()):
            raise ValueError("This `device_map` keeps weights off the device. Give one that holds the whole model.")
        self.model, self.layout = model, Layout(model, tokenizer)
        self.head = head_of(model)
        self._arithmetic: str | None = None  # set where the weights' type does not say it
        selector = getattr(model, "selector", None)
        self.selector = Runner(selector.to(model.device), selector.tokenizer) if selector else None
        self.budget = budget_for(model.device)
        self.batch_tokens = self.budget.tokens
        self._lock = _LOCKS.setdefault(model, threading.RLock())
        self._batch_second = model.config.model_type == "xlnet"
        self._sparse = model.config.model_type == "big_bird" and model.config.attention_type == "block_sparse"
        self._relative = relative_layers(model)
        with naming_failures(model):
            table = model.get_input_embeddings()
        self._lookups = [0, 1] if model.config.is_encoder_decoder else [0]
        self._tables = [
            (module, int("decoder" in name and model.config.is_encoder_decoder))
            for name, module in model.named_modules()
            if module is table or (isinstance(module, nn.Embedding) and name.endswith("embed_tokens"))
        ]

    @property
    def precision(self) -> str:
        return self._arithmetic or str(self.model.dtype).removeprefix("torch.")

    def on(self, copy: Any, precision: str) -> Runner:
        """A runner for a coarser copy of the model. It takes over what trials showed, as it would blur them."""
        other = type(self)(copy, self.layout.source)
        other._arithmetic, other.pads_safely = precision, self.pads_safely
        other._last_layer = after_last_attention(copy) if self._last_layer else []
        return other

    @contextmanager
    def session(self) -> Iterator[None]:
        """Sole use of the model, in evaluation mode with frozen weights; all is put back afterwards."""
        with (
            self._lock,
            torch.inference_mode(False),
            torch.no_grad(),
            torch.autocast(self.model.device.type, enabled=False),
        ):
            training = [module for module in self.model.modules() if module.training]
            learning = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
            if any(parameter.is_inference() for parameter in self.model.parameters()):
                raise ValueError("The model was loaded inside torch.inference_mode(). Load it outside that block.")
            budget = self.batch_tokens  # running out of memory lowers it for this session alone
            try:
                for module in training:
                    module.training = False
                for parameter in learning:
                    parameter.requires_grad_(False)
                yield
            finally:
                self.batch_tokens = budget
                for module in training:
                    module.training = True
                for parameter in learning:
                    parameter.requires_grad_(True)

    def batches(self, rows: Sequence[Row], most_rows: int | None = None) -> Iterator[list[int]]:
        """Indices of rows of about the same length, under the token budget."""
        if self.one_at_a_time:
            yield from ([index] for index in range(len(rows)))
            return
        kinds = list(map(self._kind, rows))
        batch: list[int] = []
        padding = 0
        for index in sorted(range(len(rows)), key=lambda i: (kinds[i], -len(rows[i]))):
            width = len(rows[batch[0]]) if batch else 0
            padding += width - len(rows[index])
            allowed = self.batch_tokens * self.budget.padding if batch and padding and self.pads_safely else 0
            full = len(batch) == most_rows or width * (len(batch) + 1) > self.batch_tokens
            if batch and (full or padding > allowed or kinds[index] != kinds[batch[0]]):
                yield batch
                batch = []
            padding = padding if batch else 0
            batch.append(index)
        if batch:
            yield batch

    @property
    def one_at_a_time(self) -> bool:
        return self.model.config.pad_token_id is None  # such a classifier refuses batches

    def _kind(self, row: Row) -> int:
        """Only rows of one kind share a batch. BART refuses rows that differ in their number of end tokens."""
        config = self.model.config
        return int((row.ids == config.eos_token_id).sum()) if config.is_encoder_decoder else 0

    @property
    def reader(self) -> Any:
        """The part that reads the text."""
        return self.body.encoder if self.model.config.is_encoder_decoder else self.body

    @property
    def body(self) -> Any:
        """The part whose output the head reads."""
        return self.model.base_model

    def digest(self) -> str:
        model = self.model
        digest = hashlib.sha256(repr((model.config.id2label, model.config.problem_type, model.dtype)).encode())
        digest.update(repr(sorted(self.layout.source.get_vocab().items())).encode())
        digest.update(repr(self.layout.source.chat_template).encode() if self.head == "prompt" else b"")
        taught = settings_of(model.config).get("taught", {})
        digest.update(json.dumps(taught, sort_keys=True).encode() if "reviews" in taught else b"")
        for tensor in model.state_dict().values():
            digest.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
        return digest.hexdigest() + (self.selector.digest() if self.selector else "")

    def score(self, rows: Sequence[Row]) -> Tensor:
        return self.logits(rows)[0]

    def logits(self, rows: Sequence[Row], live: bool = False) -> tuple[Tensor, Embeddings]:
        """As `forward`, for a caller that does not look inside the pass, so that work may be saved."""
        with first_position_only(self._last_layer):
            output, embeddings = self.forward(rows, live)
        return output.logits, embeddings

    def warm_up(self, rows: Sequence[Row]) -> None:
        """Do beforehand whatever `logits` would do only once for such rows."""
        self._last_layer  # noqa: B018

    def for_inspection(self, rows: Sequence[Row]) -> list[Row]:
        """Rows whose pass runs each layer once."""
        return list(rows)

    def inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        """Always padded on the right, so that a row's positions do not depend on its batch."""
        arrays = {
            "input_ids": pad([row.ids for row in rows], self.model.config.pad_token_id or 0),
            "attention_mask": pad([np.ones_like(row.ids) for row in rows]),
        }
        if self.layout.uses_types:
            arrays["token_type_ids"] = pad([row.types for row in rows])
        together = torch.from_numpy(np.stack(list(arrays.values()))).to(self.model.device)  # one transfer
        return dict(zip(arrays, together, strict=True))

    def forward(self, rows: Sequence[Row], live: bool = False, **arguments: Any) -> tuple[Any, Embeddings]:
        """The model's output. With `live`, it can be differentiated with respect to the word embeddings."""
        # Accelerate leaves mixed precision on a trained model's `forward`; explain the weights as they are saved.
        model = getattr(self.model, "_original_forward", self.model)
        model = model._call_impl if getattr(model, "_compiled_call_impl", None) else model  # hooks need eager code
        if getattr(self.model.config, "use_cache", False):
            arguments["use_cache"] = False
        tracking = live or torch.is_grad_enabled()
        with (
            self.editing(rows, live) as embeddings,
            torch.set_grad_enabled(tracking),
            naming_failures(self.model),
            near_positions_only(self._relative),
        ):
            output = model(**self.inputs(rows), **arguments)
            if "start_logits" in output:
                from transformers.modeling_outputs import TokenClassifierOutput

                output = TokenClassifierOutput(logits=torch.stack([output.start_logits, output.end_logits], -1))
            return output, embeddings

    @contextmanager
    def editing(self, rows: Sequence[Row], live: bool = False) -> Iterator[Embeddings]:
        """Apply the rows' masks and noise to the word embeddings of the forward pass inside."""
        embeddings = Embeddings()
        if self._sparse:  # BigBird turns to full attention for a short row, and would then keep it for long ones
            short = max(map(len, rows)) <= (5 + 2 * self.model.config.num_random_blocks) * self.model.config.block_size
            self.model.base_model.set_attention_type("original_full" if short else "block_sparse")
        if not live and all(row.masking is None and row.noise is None for row in rows):
            yield embeddings
            return
        masking = pad([np.zeros(len(row), np.float32) if row.masking is None else row.masking for row in rows])

        def hook(shift: int) -> Any:
            def edit(module: nn.Module, _: Any, looked_up: Tensor) -> Tensor:
                # XLNet has the batch second, and Longformer and BigBird pad the rows further.
                whole = looked_up.transpose(0, 1) if self._batch_second else looked_up
                clean, padding = whole[:, : masking.shape[1]], whole[:, masking.shape[1] :]
                mask = module.forward(torch.full((1, 1), self.layout.mask_id, device=clean.device))
                shares = torch.from_numpy(np.roll(masking, shift, 1)).to(clean)
                used = torch.lerp(clean, mask.expand_as(clean), shares[..., None])
                for index, row in enumerate(rows):
                    if row.noise is not None:
                        used[index, : len(row)] += _noise(clean[index, : len(row)], *row.noise)
                embeddings.clean.append(clean)
                embeddings.mask.append(mask)
                embeddings.shifts.append(shift)
                embeddings.used.append(used.detach().requires_grad_() if live else used)
                edited = torch.cat([embeddings.used[-1], padding], 1)  # a copy: some models add positions in place
                return edited.transpose(0, 1).contiguous() if self._batch_second else edited

            return edit

        with ExitStack() as stack:
            for module, shift in self._tables:
                stack.enter_context(module.register_forward_hook(hook(shift)))
            yield embeddings
        if sorted(embeddings.shifts) != self._lookups:
            raise ValueError(
                f"{type(self.model).__name__} does not look its word embeddings up once, so cannot be masked."
            )

    def pooled_positions(self, row: Row) -> list[int]:
        """The positions that a sequence classifier reads."""
        config = self.model.config
        summary = config.summary_type if hasattr(self.model, "sequence_summary") else None
        if (summary or getattr(config, "classifier_pooling", None)) == "mean":
            return list(range(len(row)))
        last = summary in ("last", "cls_index") or config.is_encoder_decoder or hasattr(self.model, "score")
        return [len(row) - 1 if last else 0]

    @cached_property
    def pads_safely(self) -> bool:
        """Some models, such as XLNet and FNet, answer differently when a row is padded."""
        if self.model.config.pad_token_id is None or self._sparse:
            return False
        short, long = self.layout.encode("a"), self.layout.encode("a b c d e f")
        with self.session():
            alone, padded = (self.forward(rows)[0].logits[0].float() for rows in ([short], [short, long]))
        return self._close(alone, padded[: len(alone)])

    @cached_property
    def _last_layer(self) -> list[nn.Module]:
        """The modules that need only the first position. None, if a trial shows that the head reads another."""
        if not (modules := after_last_attention(self.model) if self.head == "sequence" else []):
            return []
        rows = [self.layout.encode("a b c d e f")]
        with self.session():
            whole = self.forward(rows)[0].logits
            with suppress(ValueError), first_position_only(modules):
                return modules if self._close(whole, self.forward(rows)[0].logits) else []
        return []

    def _close(self, logits: Tensor, others: Tensor) -> bool:
        tolerance = 1e-3 if self.precision == "float32" else 5e-2
        return torch.allclose(logits, others, rtol=tolerance, atol=tolerance)


def pad(arrays: Sequence[np.ndarray], value: int = 0) -> np.ndarray:
    padded = np.full((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), value, dtype=arrays[0].dtype)
    for index, array in enumerate(arrays):
        padded[index, : len(array)] = array
    return padded


def _noise(clean: Tensor, seed: int, level: float) -> Tensor:
    draw = np.random.default_rng(seed).standard_normal(clean.shape, dtype=np.float32)
    return torch.from_numpy(draw).to(clean) * (level * (clean.max() - clean.min()))

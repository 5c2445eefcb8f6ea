"""The two small models that judge how close texts are in meaning. They load on first use and run on the CPU."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from rationale_hf.probe.budget import CPU
from rationale_hf.probe.memory import Memory

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_MOST_TOKENS = 256
_LOCK = threading.Lock()  # a tokenizer is not safe in two threads
_VECTORS: Memory[str, np.ndarray] = Memory(2**15)
_RELEVANCE: Memory[tuple[str, str], np.ndarray] = Memory(2**12)


def similarities(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """(texts, others) cosines."""
    if not (texts and others):
        return np.zeros((len(texts), len(others)))
    with _LOCK:
        vectors = np.stack(_VECTORS.get([*texts, *others], lambda new: _run(AutoModel, EMBEDDER, new, _mean)))
    return vectors[: len(texts)] @ vectors[len(texts) :].T


def relevance(query: str, passages: Sequence[str]) -> np.ndarray:
    """How well each passage answers the query, as a logit."""

    def score(pairs: list[tuple[str, str]]) -> list[np.ndarray]:
        return _run(AutoModelForSequenceClassification, RERANKER, pairs, lambda logits, _: logits[:, 0])

    with _LOCK:
        return np.array(_RELEVANCE.get([(query, passage) for passage in passages], score))


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return torch.nn.functional.normalize((states * mask[..., None]).sum(1))


def _run(auto: Any, name: str, items: Sequence[Any], read: Callable[[Tensor, Tensor], Tensor]) -> list[np.ndarray]:
    model, tokenizer = _load(auto, name)
    order = sorted(range(len(items)), key=lambda index: len("".join(items[index])))
    results: dict[int, np.ndarray] = {}
    for first in range(0, len(order), CPU.rows):
        batch = order[first : first + CPU.rows]
        texts = [items[index] for index in batch]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        with torch.no_grad():
            values = read(model(**inputs)[0], inputs["attention_mask"]).float().numpy()
        results.update(zip(batch, map(np.array, values), strict=True))
    return [results[index] for index in range(len(items))]


@cache
def _load(auto: Any, name: str) -> tuple[Any, Any]:
    try:
        return auto.from_pretrained(name, dtype=torch.float32).eval(), AutoTokenizer.from_pretrained(name)
    except OSError as error:
        raise OSError(
            f"Cannot load {name}, which finds wording that is close in meaning. Download it once, or go without it: "
            "shortlist=False, or --shortlist off."
        ) from error

"""The two small models that judge how close texts are in meaning. They load on first use, on the device given."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rationale_hf.probe.budget import budget_for
from rationale_hf.probe.memory import Memory

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_MOST_TOKENS = 256
_LOCK = threading.Lock()  # a tokenizer is not safe in two threads
_VECTORS: Memory[tuple[torch.device, str], np.ndarray] = Memory(2**15)
_RELEVANCE: Memory[tuple[torch.device, tuple[str, str]], np.ndarray] = Memory(2**12)


def similarities(texts: Sequence[str], others: Sequence[str], device: torch.device) -> np.ndarray:
    """(texts, others) cosines."""
    if not (texts and others):
        return np.zeros((len(texts), len(others)))
    embed = partial(_run, "AutoModel", EMBEDDER, _mean)
    with _LOCK:
        vectors = np.stack(_VECTORS.get([(device, text) for text in (*texts, *others)], embed))
    return vectors[: len(texts)] @ vectors[len(texts) :].T


def relevance(query: str, passages: Sequence[str], device: torch.device) -> np.ndarray:
    """How well each passage answers the query, as a logit."""
    score = partial(_run, "AutoModelForSequenceClassification", RERANKER, lambda logits, _: logits[:, 0])
    with _LOCK:
        return np.array(_RELEVANCE.get([(device, (query, passage)) for passage in passages], score))


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return torch.nn.functional.normalize((states * mask[..., None]).sum(1))


def _run(
    auto: str, name: str, read: Callable[[Tensor, Tensor], Tensor], asked: Sequence[tuple[torch.device, Any]]
) -> list[np.ndarray]:
    """All are asked of one device, where the results stay until the last batch is done."""
    device, items = asked[0][0], [item for _, item in asked]
    model, tokenizer = _load(auto, name, device)
    order = sorted(range(len(items)), key=lambda index: len("".join(items[index])))
    size, batches = budget_for(device).rows, []
    for first in range(0, len(order), size):
        texts = [items[index] for index in order[first : first + size]]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        inputs = inputs.to(device)
        with torch.no_grad():
            batches.append(read(model(**inputs)[0], inputs["attention_mask"]))
    return list(map(np.array, torch.cat(batches).float().cpu().numpy()[np.argsort(order)]))


@cache
def _load(auto: str, name: str, device: torch.device) -> tuple[Any, Any]:
    import transformers

    try:
        model = getattr(transformers, auto).from_pretrained(name, dtype=torch.float32, use_kernels=False)
        return model.to(device).eval(), transformers.AutoTokenizer.from_pretrained(name)
    except OSError as error:
        raise OSError(
            f"Cannot load {name}, which finds wording that is close in meaning. Download it once, or go without it: "
            "shortlist=False, or --shortlist off."
        ) from error

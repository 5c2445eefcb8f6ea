"""Captum's algorithms as methods. Captum is imported only when one runs."""

import inspect
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.probe import Probe, Runner
from rationale_hf.probe.embedded import EmbeddedBatch
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row

_SUBSETS_PER_CALL = 256


@dataclass(frozen=True)
class Captum(Method):
    """Any of Captum's input attribution algorithms: `Captum(captum.attr.ShapleyValueSampling, {"n_samples": 10})`.

    A perturbation algorithm switches units on and off and explains the claim's log-odds. A gradient algorithm starts
    at the embedding block's output, with the masked text as its baseline, and explains the claim's logit.
    `arguments` go to the algorithm's `attribute`.
    """

    name = "captum"

    algorithm: type
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        from captum import attr

        suitable = (attr.PerturbationAttribution, attr.GradientAttribution)
        if not (inspect.isclass(self.algorithm) and issubclass(self.algorithm, suitable)) or issubclass(
            self.algorithm, attr.LayerAttribution | attr.NeuronAttribution
        ):
            raise TypeError(
                f"Give a captum.attr class that attributes to inputs, such as Saliency; got {self.algorithm}."
            )

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        from captum import attr

        if issubclass(self.algorithm, attr.PerturbationAttribution):
            return [_on_units(probe, claim, self.algorithm, self.arguments) for claim in claims]
        # One claim at a time, since the algorithm may draw random numbers.
        return [_on_embeddings(probe, [claim], self.algorithm, self.arguments)[0] for claim in claims]


@dataclass(frozen=True)
class CaptumDeepLift(Method):
    """Tang et al.'s recipe: Captum's DeepLIFT on the logit, against a reference that also masks the query.

    Captum has no rule for GELU, LayerNorm or attention, so these scores do not add up.
    """

    name = "captum-deeplift"
    needs_weights = True
    ranking = "mean-absolute"

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        from captum.attr import DeepLift

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Setting forward, backward hooks")
            return _on_embeddings(probe, claims, DeepLift, {}, mask_all=True)


@dataclass(frozen=True)
class Lime(Method):
    """A sparse linear fit to the log-odds on random subsets of units (Ribeiro et al., 2016), or on all if fewer."""

    name = "lime"

    samples: int = 200

    def __post_init__(self) -> None:
        self._require_counts("samples")

    def attribute(self, probe: Probe, claims: Sequence[Claim]) -> list[Attribution]:
        attributions = []
        for claim in claims:
            subsets = 2 ** len(claim.units)
            algorithm = self._exhaustive if subsets <= self.samples else self._sampled
            attributions.append(_on_units(probe, claim, algorithm, {"n_samples": min(subsets, self.samples)}))
        return attributions

    def _sampled(self, forward: Any, **settings: Any) -> Any:
        from captum import attr

        return attr.Lime(forward, **settings)

    def _exhaustive(self, forward: Any) -> Any:
        return self._sampled(forward, perturb_func=_every_subset)


@dataclass(frozen=True)
class Shap(Lime):
    """KernelSHAP on the log-odds (Lundberg and Lee, 2017): exact Shapley values where `samples` covers all subsets."""

    name = "shap"

    def _sampled(self, forward: Any, **settings: Any) -> Any:
        from captum import attr

        return attr.KernelShap(forward)

    def _exhaustive(self, forward: Any) -> Any:
        from captum import attr

        return attr.Lime(forward, attr.KernelShap(forward).interpretable_model, _shapley_kernel, _every_subset)


def _every_subset(inputs: Tensor, **settings: Any) -> Iterator[Tensor]:
    for subset in product((1, 0), repeat=settings["num_interp_features"]):
        yield torch.tensor([subset])


def _shapley_kernel(_: Any, __: Any, subset: Tensor, **settings: Any) -> Tensor:
    total, kept = subset.numel(), int(subset.sum())
    ends = kept in (0, total)  # their weight is infinite
    return torch.tensor([1e4 if ends else (total - 1) / (math.comb(total, kept) * kept * (total - kept))])


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Captum draws from the global generators; the user's streams go on as if it had not."""
    state = np.random.get_state()
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if device.type == "cuda" else []):
        torch.manual_seed(seed) if device.type == "cuda" else torch.default_generator.manual_seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(state)


def _on_units(probe: Probe, claim: Claim, algorithm: Any, arguments: Mapping[str, Any]) -> Attribution:
    def forward(switches: Tensor) -> Tensor:
        readings = probe.read((claim, tuple(np.flatnonzero(on).tolist())) for on in switches.numpy() > 0.5)
        return torch.tensor([reading.log_odds for reading in readings])

    with _seeded(claim.seed, torch.device("cpu")):
        settings = {"perturbations_per_eval": _SUBSETS_PER_CALL, **arguments}
        scores = algorithm(forward).attribute(torch.ones(1, len(claim.units)), **settings)
    return Attribution(scores.flatten().numpy().astype(float))


def _on_embeddings(
    probe: Probe, claims: Sequence[Claim], algorithm: Any, arguments: Mapping[str, Any], mask_all: bool = False
) -> list[Attribution]:
    runner = probe.local
    takes_baselines = "baselines" in inspect.signature(algorithm.attribute).parameters
    rows, details = [], {}
    for claim in claims:
        logits = [value.clone().requires_grad_() for value in probe.logits(claim.rows)]
        with torch.enable_grad():
            weights = torch.autograd.grad(claim.logit(logits), logits)
        references = [_all_masked(runner, row) for row in claim.rows] if mask_all else claim.reference()
        for row, reference, weight in zip(claim.rows, references, weights, strict=True):
            rows.append(copy(row))
            details[id(rows[-1])] = (reference, weight)

    def step(batch: list[Row]) -> list[np.ndarray]:
        model = EmbeddedBatch(probe, batch, [details[id(row)][1] for row in batch])
        inputs = model.embed(batch).requires_grad_()
        settings = {"additional_forward_args": (torch.arange(len(batch), device=inputs.device),), **arguments}
        if takes_baselines:
            settings["baselines"] = model.embed([details[id(row)][0] for row in batch])
        with torch.enable_grad(), _seeded(claims[0].seed, inputs.device):
            return list(algorithm(model).attribute(inputs, **settings).detach().float().sum(-1).cpu().numpy())

    scores = iter(probe.run(rows, step))
    return [Attribution.of_tokens(claim, claim.per_token([next(scores) for _ in claim.rows])) for claim in claims]


def _all_masked(runner: Runner, row: Row) -> Row:
    return replace(row, masking=(~np.isin(row.ids, runner.layout.special_ids)).astype(np.float32))

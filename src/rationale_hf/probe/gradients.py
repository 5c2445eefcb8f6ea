"""Gradients of claims' log-odds with respect to the word embeddings: ordinary, by secants, or by LRP's rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from rationale_hf.probe.core import Probe, grouped
from rationale_hf.probe.passes import Pass, Reduction
from rationale_hf.probe.relevance import relevance
from rationale_hf.probe.secants import secant
from rationale_hf.probe.tape import Tape
from rationale_hf.tasks import Claim
from rationale_hf.text.rows import Row

Rules = Literal["ordinary", "secant", "attnlrp", "conservative"]


@dataclass(eq=False)
class Job:
    """One claim at one point: its rows, perhaps masked or noisy."""

    claim: Claim
    rows: list[Row]
    references: list[Row] = field(default_factory=list)  # for secants
    weight: float = 1.0  # the caller's, for sums over points
    scores: dict[int, np.ndarray] = field(default_factory=dict)
    change: float = 0.0  # in log-odds, from the references to the rows
    cotangents: Sequence[Tensor] = ()

    @property
    def per_position(self) -> list[np.ndarray]:
        return [self.scores[index] for index in range(len(self.rows))]


def gradients(probe: Probe, jobs: Iterable[Job], reduction: Reduction, rules: Rules = "ordinary") -> Iterator[Job]:
    """The jobs with their scores filled in, in order, a bounded number of tokens at a time."""
    finish = partial(_finish, probe, reduction=reduction, rules=rules)
    if rules != "ordinary" and probe.recorded:
        jobs = list(jobs)
        probe.shrinking(partial(_use_recorded, probe, jobs, finish), retry=False)
    for group in grouped(jobs, lambda job: job.claim.size, probe.graph_tokens):
        probe.shrinking(partial(_run, probe, group, finish, taped=rules != "ordinary"))
        yield from group


def _use_recorded(probe: Probe, jobs: Sequence[Job], finish: Callable[..., None]) -> None:
    """The prediction's own pass serves one claim per row."""
    passes, probe.recorded = probe.recorded, []
    free = {row.key: row for recorded in passes for row in recorded.rows}
    slots = {}
    for job in jobs:
        for index, row in enumerate(job.rows):
            if row.key in free:
                slots[id(free.pop(row.key))] = (job, index)
    # Going on costs two passes for every row of the batch; starting again, three for the rows that need it.
    passes = [
        recorded for recorded in passes if 3 * sum(id(row) in slots for row in recorded.rows) >= 2 * len(recorded.rows)
    ]
    finish(passes, slots)


def _run(probe: Probe, jobs: Sequence[Job], finish: Callable[..., None], taped: bool) -> None:
    todo = [(copy(row), (job, i)) for job in jobs for i, row in enumerate(job.rows) if i not in job.scores]
    for part in grouped(todo, lambda item: len(item[0]), probe.graph_tokens):
        finish(probe.passes([row for row, _ in part], taped), {id(row): slot for row, slot in part})


def _finish(
    probe: Probe, passes: list[Pass], slots: dict[int, tuple[Job, int]], reduction: Reduction, rules: Rules
) -> None:
    for batch_pass in passes:
        if rules == "secant":
            owners = [slots.get(id(row)) for row in batch_pass.rows]
            references = [
                slot[0].references[slot[1]] if slot else row for slot, row in zip(owners, batch_pass.rows, strict=True)
            ]
            probe.remember(references, batch_pass.compare(references))
        elif rules != "ordinary":
            batch_pass.apply(partial(relevance, conservative=rules == "conservative"))
    while passes:
        batch_pass = passes.pop()  # and so freed as soon as it is used
        owners = [slots.get(id(row)) for row in batch_pass.rows]
        weights = [
            _cotangents(probe, slot[0])[slot[1]] if slot else torch.zeros_like(probe.logits([row])[0])
            for slot, row in zip(owners, batch_pass.rows, strict=True)
        ]
        for slot, scores in zip(owners, batch_pass.backward(weights, reduction), strict=True):
            if slot:
                slot[0].scores[slot[1]] = scores
        probe.tokens += sum(map(len, batch_pass.rows))


def _cotangents(probe: Probe, job: Job) -> Sequence[Tensor]:
    """How each row's logits count towards the claim. Only a text too long for one group needs further passes."""
    if job.cotangents:
        return job.cotangents
    logits = [value.clone().requires_grad_() for value in probe.logits(job.rows)]
    references = [value.clone().requires_grad_() for value in probe.logits(job.references)]
    with torch.enable_grad():
        if references:
            tape = Tape()
            with tape.record():
                log_odds = job.claim.log_odds(logits)
            with tape.compare(secant):
                before = job.claim.log_odds(references)
            job.change = float((log_odds - before).detach())
        else:
            log_odds = job.claim.log_odds(logits)
        job.cotangents = torch.autograd.grad(log_odds, logits)
    return job.cotangents

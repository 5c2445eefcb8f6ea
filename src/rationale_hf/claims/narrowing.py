"""In a text of several sentences, an entity is explained within its sentence if that is enough, and often a phrase."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from rationale_hf.methods import Attribution
from rationale_hf.probe import Probe
from rationale_hf.selection.case import Case
from rationale_hf.tasks import Claim
from rationale_hf.tasks.entities import EntityClaim
from rationale_hf.tasks.excerpts import ExcerptedClaim, is_long, phrases
from rationale_hf.text.rows import owners


def narrowed_cases(
    probe: Probe, claims: Sequence[Claim], alpha: float, score: Callable[[Sequence[Claim]], list[Case]], brief: bool
) -> list[Case]:
    """Each case's units are the words of its sentence, or else of its window.

    With `brief`, only a phrase of a long context is scored if one is enough, and evidence is checked in excerpts.
    """
    entities = [claim for claim in claims if isinstance(claim, EntityClaim)]
    wholes = probe.read((claim, claim.everything) for claim in entities)
    needed = [alpha * whole.probability for whole in wholes]
    sentences = _first_passing(probe, [[claim.in_sentence()] for claim in entities], needed)
    contexts = [sentence or claim for sentence, claim in zip(sentences, entities, strict=True)]
    readings = probe.read((context, context.everything) for context in contexts)
    cut = [brief and is_long(context) for context in contexts]
    found = _first_passing(probe, [phrases(c) if long else () for c, long in zip(contexts, cut, strict=True)], needed)
    cases = score([phrase or context for phrase, context in zip(found, contexts, strict=True)])
    for index, (context, phrase) in enumerate(zip(contexts, found, strict=True)):
        if cut[index]:
            cases[index] = _widened(cases[index], ExcerptedClaim(context, phrase))
        cases[index].whole, cases[index].predicted = readings[index], wholes[index]
    return cases


def _first_passing(
    probe: Probe, candidates: Sequence[Iterable[EntityClaim | None]], needed: Sequence[float]
) -> list[EntityClaim | None]:
    """Each entity's next candidate is read in one batch with the others'. None is one that cannot be read."""
    chosen: list[EntityClaim | None] = [None] * len(candidates)
    untried = {index: filter(None, own) for index, own in enumerate(candidates)}
    while trying := {index: claim for index, rest in untried.items() if (claim := next(rest, None))}:
        readings = probe.read((claim, claim.everything) for claim in trying.values())
        for (index, claim), reading in zip(trying.items(), readings, strict=True):
            if reading.keeps(needed[index]):
                chosen[index] = claim
                del untried[index]
    return chosen


def _widened(case: Case, claim: ExcerptedClaim) -> Case:
    """The words that were scored hold the first ranks. The others have no score, and follow in reading order."""
    places = owners(np.array(case.claim.units).reshape(-1, 2), claim.units)
    scores = np.bincount(places, case.attribution.units, len(claim.units)).astype(float)
    wide = replace(case, claim=claim, attribution=Attribution(scores, None, case.attribution.method), brief=True)
    wide.order = list(dict.fromkeys([*places[case.order].tolist(), *claim.everything]))
    return wide

"""The one flow: segment, predict, attribute, select, verify, report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rationale_hf.methods.base import Attribution
from rationale_hf.options import Options
from rationale_hf.probe import Probe, Runner, grouped
from rationale_hf.results import Prediction
from rationale_hf.selection.case import Case
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.ranking import rank
from rationale_hf.selection.verifier import advance, select, verify
from rationale_hf.tasks import Claim, Keep, Task, task_for
from rationale_hf.tasks.labels import LabelClaim, LabelTask
from rationale_hf.text.document import Document, to_document

# Documents are explained this many at a time, or fewer if they are long.
CHUNK_ROWS = 64
_CHUNK_CHARACTERS = 2**18


def explain(runner: Runner, inputs: Iterable[Any], options: Options) -> Iterator[list[Prediction]]:
    """Each input's predictions, in order. The model is free for other use between chunks."""
    task = task_for(runner.model, runner.layout, options)
    for documents in chunks(map(to_document, inputs)):
        with runner.session():
            probe = Probe(runner, options.batch_size)
            found = find_cases(probe, task, documents, options)
            cases = [case for own in found for case in own]
            verdicts = iter(verify(probe, cases, select(probe, cases, options.select)))
        for own in found:
            yield [to_prediction(case, next(verdicts), options.method.name, options.select) for case in own]


def find_cases(probe: Probe, task: Task, documents: Sequence[Document], options: Options) -> list[list[Case]]:
    """Each document's claims, attributed and ranked."""
    if probe.runner.selector is not None:
        return select_then_predict(probe, task, documents, options)
    rows = {index: task.rows(document) for index, document in enumerate(documents) if not document.blank}
    sizes = {index: sum(map(len, own)) for index, own in rows.items()}
    found: list[list[Case]] = [[] for _ in documents]
    for group in grouped(sorted(rows, key=sizes.__getitem__), sizes.__getitem__, probe.runner.batch_tokens):
        together = [row for index in group for row in rows[index]]
        options.method.prepare(probe, together)
        probe.logits(together)
        claims = [(i, claim) for i in group for claim in task.claims(documents[i], rows[i], probe.logits(rows[i]))]
        for (index, _), case in zip(claims, attribute(probe, [claim for _, claim in claims], options), strict=True):
            found[index].append(case)
    rank_all(probe, [case for own in found for case in own], options)
    return found


def rank_all(probe: Probe, cases: Sequence[Case], options: Options) -> None:
    advance(probe, cases, [rank(case, options.ranking or options.method.ranking) for case in cases])


def attribute(probe: Probe, claims: Sequence[Claim], options: Options) -> list[Case]:
    """A claim with no removable unit, such as an entity that is the whole text, has nothing to score."""
    wholes = probe.read((claim, claim.everything) for claim in claims)
    attributions = iter(options.method.attribute(probe, [claim for claim in claims if claim.units]))
    probe.recorded = []
    nothing = Attribution(np.zeros(0))
    return [
        Case(claim, next(attributions) if claim.units else nothing, whole, options.alpha, options.k, options.fraction)
        for claim, whole in zip(claims, wholes, strict=True)
    ]


def select_then_predict(probe: Probe, task: Task, documents: Sequence[Document], options: Options) -> list[list[Case]]:
    """FRESH: the model is shown only what its selector chose, so that reading is the prediction."""
    assert probe.runner.selector is not None and isinstance(task, LabelTask)
    found: list[list[Case]] = [[] for _ in documents]
    picks = choose(probe.runner.selector, documents, options)
    shown = {
        i: replace(documents[i], text=case.claim.text_of(keep), own_units=None) for i, (case, keep) in picks.items()
    }
    rows = {index: task.rows(document) for index, document in shown.items()}
    probe.logits([row for own in rows.values() for row in own])
    for index, (pick, keep) in picks.items():
        for said in task.claims(shown[index], rows[index], probe.logits(rows[index])):
            document = documents[index]
            claim = LabelClaim(task, document, task.rows(document), pick.claim.units, task.labels.index(said.label))
            case = replace(pick, claim=claim, whole=probe.read([(claim, keep)])[0], chosen=keep)
            case.rank_by(pick.scores)
            found[index].append(case)
    return found


def choose(runner: Runner, documents: Sequence[Document], options: Options) -> dict[int, tuple[Case, Keep]]:
    """For each document that is not blank, the evidence for this model's likeliest label."""
    options = replace(options, labels=None, threshold=0.0)
    with runner.session():
        probe = Probe(runner, options.batch_size)
        found = find_cases(probe, task_for(runner.model, runner.layout, options), documents, options)
        cases = {index: own[0] for index, own in enumerate(found) if own}
        selections = select(probe, list(cases.values()), options.select)
    return {i: (case, selection.evidence) for (i, case), selection in zip(cases.items(), selections, strict=True)}


def chunks(documents: Iterable[Any]) -> Iterator[list[Any]]:
    """Groups of anything that has a `text`."""
    return grouped(documents, lambda d: max(len(d.text), _CHUNK_CHARACTERS // CHUNK_ROWS), _CHUNK_CHARACTERS)


def explain_any(runner: Runner, inputs: Any, options: Options) -> Any:
    """One input gives its predictions, a list gives a list of those, and any other iterable streams."""
    if isinstance(inputs, str | bytes | Mapping) or not (
        isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
    ):
        return next(explain(runner, [inputs], options))
    if hasattr(inputs, "to_dict") and hasattr(inputs, "columns"):  # iterating a data frame gives its column names
        inputs = inputs.to_dict("records")
    if not isinstance(inputs, list | tuple):
        return explain(runner, inputs, options)
    for number, source in enumerate(inputs):  # before any work is done that an error would lose
        try:
            to_document(source)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Input {number}: {error}") from None
    return list(explain(runner, inputs, options))

"""Advance every claim's search together, round by round, and verify what each finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rationale_hf.probe import Probes
from rationale_hf.selection.case import Case, Result, Search
from rationale_hf.selection.rounding import could_flip
from rationale_hf.selection.selectors import SELECTORS, Selection
from rationale_hf.tasks import Keep, Reading


@dataclass(frozen=True)
class Verdict:
    selection: Selection
    alone: Reading
    without: Reading
    empty: Reading


def advance(probes: Probes, cases: Sequence[Case], searches: Sequence[Search[Result]]) -> list[Result]:
    """Run the searches to their ends; each round's readings share batches."""
    results: dict[int, Result] = {}
    answers: dict[int, list[Reading] | None] = dict.fromkeys(range(len(searches)))
    while answers:
        asked = {}
        for index, answer in answers.items():
            try:
                asked[index] = next(searches[index]) if answer is None else searches[index].send(answer)
            except StopIteration as finished:
                results[index] = finished.value
        readings = _read(probes, [(cases[index], keep) for index, keeps in asked.items() for keep in keeps])
        answers = {index: [next(readings) for _ in keeps] for index, keeps in asked.items()}
    return [results[index] for index in range(len(searches))]


def select(probes: Probes, cases: Sequence[Case], selector: str) -> list[Selection]:
    """A claim that does not hold on the whole text has nothing to search for, and gets its best unit."""

    def search(case: Case) -> Search[Selection]:
        if case.chosen is not None and not case.given:
            return Selection(case.chosen)
        if not (case.whole.holds or case.given):
            return Selection(case.top(1))
        return (yield from SELECTORS[selector](case))

    return advance(probes, cases, [search(case) for case in cases])


def verify(probes: Probes, cases: Sequence[Case], selections: Sequence[Selection]) -> list[Verdict]:
    requests = [
        (case, keep)
        for case, selection in zip(cases, selections, strict=True)
        for keep in (selection.evidence, case.claim.without(selection.evidence), ())
    ]
    readings = _read(probes, requests)
    return [Verdict(selection, next(readings), next(readings), next(readings)) for selection in selections]


def _read(probes: Probes, requests: Sequence[tuple[Case, Keep]]) -> Iterator[Reading]:
    """The prediction's own reading is never taken again: another batch could round it differently."""

    def predicted(case: Case, keep: Keep) -> bool:
        return keep == (case.claim.everything if case.chosen is None else case.chosen)

    asked = [(case, keep) for case, keep in requests if not predicted(case, keep)]
    readings = probes.quick.read((case.claim, keep) for case, keep in asked)
    if probes.rounds:
        close = [index for index, (case, _) in enumerate(asked) if could_flip(case, readings[index])]
        for index, reading in zip(
            close, probes.exact.read((asked[i][0].claim, asked[i][1]) for i in close), strict=True
        ):
            readings[index] = reading
    remaining = iter(readings)
    return (case.whole if predicted(case, keep) else next(remaining) for case, keep in requests)

"""Try what is learned on reports that were kept aside, and keep it only for the findings that it helps."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from rationale_hf.findings.readers.conventions import Conventions
from rationale_hf.teaching.fitting import answer, fitted_weights, remembering, trust_in_undecided
from rationale_hf.teaching.lessons import Case

PARTS = 5  # each is kept aside in turn

_CLEAR = 1.5  # standard errors, by which the answers that were mended must outweigh those that were spoilt


@dataclass
class Tally:
    """Of one finding, in the reports that were kept aside."""

    decisions: int = 0
    wrong_before: int = 0
    wrong_after: int = 0
    undecided_changed: int = 0
    gain: float = 0  # the answers mended less those spoilt, each at its worth
    gain_in_present: float = 0  # the same, if only `present` is told from the other answers
    variance: float = 0

    def add(self, case: Case, after: int, trust: float) -> None:
        """To change an answer that nobody decided is never a gain."""
        worth, right = (1.0, case.rank) if case.decided else (trust, case.before)
        gain = worth * ((after == right) - (case.before == right))
        self.decisions += case.decided
        self.wrong_before += case.before != right
        self.wrong_after += case.decided and after != right
        self.undecided_changed += not case.decided and after != right
        self.gain += gain
        self.gain_in_present += worth * (((after == 0) == (right == 0)) - ((case.before == 0) == (right == 0)))
        self.variance += gain**2


@dataclass(frozen=True)
class Verdict:
    tally: Tally  # of the taught model, whether or not it is then in charge
    better: bool  # if not, the starting reader stays in charge
    remembers: bool  # some corrected sentences, which keep their answers where they recur word for word


def checked(cases: Sequence[Case], names: Sequence[str], seed: int) -> tuple[Conventions, dict[str, Verdict]]:
    """The conventions are fitted to all of the cases, once the check has said where they apply."""
    trust, folded = trust_in_undecided(cases), [name.casefold() for name in names]
    taught, remembered = ({name: Tally() for name in folded} for _ in range(2))
    for learned, aside in _splits(cases, seed):
        general = Conventions(folded, fitted_weights(learned, trust))
        for tallies, conventions in ((taught, general), (remembered, Conventions())):
            conventions = remembering(conventions, learned)
            for case in aside:
                tallies[case.name].add(case, answer(conventions, case), trust)
    together = _is_clear(list(taught.values()))
    better = [
        name
        for name, tally in taught.items()
        if tally.gain > 0 and tally.gain_in_present >= 0 and (together or _is_clear([tally]))
    ]
    harmless = {name for name, tally in remembered.items() if min(tally.gain, tally.gain_in_present) >= 0}
    general = Conventions(better, fitted_weights(cases, trust) if better else {})
    conventions = remembering(general, [case for case in cases if case.name in harmless or case.name in better])
    remembers = {case.name for case in cases if any(r.sentence in conventions.sentences for r in case.readings)}
    verdicts = [Verdict(taught[name], name in better, name in remembers) for name in folded]
    return conventions, dict(zip(names, verdicts, strict=True))


def _is_clear(tallies: Sequence[Tally]) -> bool:
    return sum(tally.gain for tally in tallies) > _CLEAR * math.sqrt(sum(tally.variance for tally in tallies))


def _splits(cases: Sequence[Case], seed: int) -> list[tuple[list[Case], list[Case]]]:
    """The reports that have corrections are dealt evenly."""
    corrected = {case.report for case in cases if case.decided and case.before != case.rank}
    reports = sorted({case.report for case in cases})
    random.Random(seed).shuffle(reports)
    parts = {report: place % PARTS for place, report in enumerate(sorted(reports, key=corrected.__contains__))}
    return [
        ([case for case in cases if parts[case.report] != part], [case for case in cases if parts[case.report] == part])
        for part in range(PARTS)
    ]

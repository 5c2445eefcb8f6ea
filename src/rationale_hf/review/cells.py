"""An answer as one reviewer may see it. Other people's decisions are shown only for settling, or once settled."""

from collections.abc import Sequence
from dataclasses import dataclass

from rationale_hf.columns.kind import stated
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Ledger, evidence_of
from rationale_hf.review.store import Decision
from rationale_hf.text.units import Span


@dataclass(frozen=True)
class Cell:
    answer: int
    prediction: Prediction
    mine: Decision | None
    settled: bool
    settlement: Decision | None  # hidden until the reviewer has given a reading of their own
    differing: Sequence[Decision]

    @property
    def standing(self) -> Decision | None:
        return self.settlement or self.mine

    @property
    def label(self) -> str:
        return self.standing.label if self.standing else stated(self.prediction)

    @property
    def changed(self) -> bool:
        return self.label != stated(self.prediction)

    @property
    def evidence(self) -> list[Span]:
        if self.standing and self.standing.evidence is not None:
            return list(self.standing.evidence)
        return [] if self.changed else evidence_of(self.prediction)

    @property
    def note(self) -> str:
        return self.standing.note if self.standing else ""

    @property
    def version(self) -> str:
        """It changes with what the reviewer sees, and so tells nothing of a colleague's work."""
        return "-".join(str(d.id) for d in (self.mine, self.settlement, *self.differing) if d) or "0"


def cells_of(ledger: Ledger, report: int, reviewer: str, settling: bool) -> dict[int, Cell]:
    results, cells = ledger.results, {}
    for answer, prediction in zip(results.answers_in(report), results.line(report)["predictions"], strict=True):
        mine, settlement = ledger.decision_by(answer, reviewer), ledger.settled.get(answer)
        differing = ledger.final(answer, prediction).differing if settling else ()
        shown = settlement if mine or settling else None
        cells[answer] = Cell(answer, prediction, mine, bool(settlement), shown, differing)
    return cells


def added_by(ledger: Ledger, report: int, reviewer: str) -> list[list[Decision]]:
    """For each entity that this reviewer added, their decisions on it."""
    own = ([d for d in ledger.live(key) if d.reviewer == reviewer] for key in ledger.missed(report))
    return list(filter(None, own))

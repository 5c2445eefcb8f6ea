"""FRESH (Jain et al., 2020): the model is shown only what a second model chose, so that reading is the prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from rationale_hf.selection.case import Case
from rationale_hf.shortlist.base import Pick, Shortlist
from rationale_hf.tasks import Keep
from rationale_hf.tasks.labels import LabelClaim
from rationale_hf.text.document import Document


@dataclass(frozen=True)
class Fresh(Shortlist):
    choose: Callable[[Sequence[Document]], list[tuple[Case, Keep] | None]]

    selects = True

    def pick(self, documents: Sequence[Document]) -> list[Pick | None]:
        return [choice and _pick(*choice) for choice in self.choose(documents)]


def _pick(chosen: Case, keep: Keep) -> Pick:
    document = chosen.claim.document

    def widen(said: Case) -> Case:
        assert isinstance(said.claim, LabelClaim)
        task = said.claim.task
        claim = LabelClaim(task, document, task.rows(document), chosen.claim.units, task.labels.index(said.claim.label))
        case = replace(chosen, claim=claim, whole=said.whole, chosen=keep)
        case.rank_by(chosen.scores)
        return case

    return Pick(replace(document, text=chosen.claim.text_of(keep), own_units=None), widen)

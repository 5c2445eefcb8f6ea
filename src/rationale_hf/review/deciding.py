"""Turn what a reviewer did on a report's screen into decisions, unless that screen is out of date."""

from rationale_hf.report.marking import naming
from rationale_hf.review.cells import Cell, added_by, cells_of
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.missed import claim_at, span_of
from rationale_hf.review.request import Request, StaleError
from rationale_hf.review.sentences import needs_sentence, sentence_for
from rationale_hf.review.store import Decision
from rationale_hf.review.wordings import as_term, located, whole_words
from rationale_hf.runs.results import NONE
from rationale_hf.text.units import Span

_STALE = "Nothing was saved, because an answer here was decided elsewhere meanwhile. This is how the report stands now."


class NoSentenceError(Exception):
    """The reviewer has yet to say which sentence gives this answer."""

    def __init__(self, label: str) -> None:
        self.label = label


class Deciding:
    """It stores nothing."""

    def __init__(self, ledger: Ledger, request: Request, report: int) -> None:
        self._ledger, self._results, self._request, self._report = ledger, ledger.results, request, report
        self.cells = cells_of(ledger, report, request.reviewer, request.settling)
        self.words = selected(ledger.results.texts[report], request)

    def one(self, answer: int) -> list[Decision]:
        """None at all for keeping a decision as it is."""
        request, cell = self._request, self.cells[answer]
        if request.version is None:  # a program from before there were versions
            action = "settle" if cell.differing else "decide"
            evidence = self._marked(cell)
            return [self._ledger.decision(answer, request.reviewer, request.value, evidence, request.note, action)]
        if request.version != cell.version:
            raise StaleError(_STALE)
        label = cell.label if request.value == cell.label else self._ledger.checked(answer, request.value)
        term = self.words and request.term and as_term(self._results.texts[self._report][slice(*self.words)])
        new = self._decision(cell, label, self._evidence(cell, label), request.note, "wording" if term else "decide")
        old = None if cell.differing or new.action == "wording" else cell.standing
        return [] if old and (old.label, old.evidence, old.note) == (new.label, new.evidence, new.note) else [new]

    def whole(self) -> list[Decision]:
        """The answers that the reviewer has not decided yet, as the model gave them."""
        request = self._request
        seen = {int(answer): shown["version"] for answer, shown in request.cells.items()}
        if seen != {answer: cell.version for answer, cell in self.cells.items()}:
            raise StaleError(_STALE)
        return [
            self._decision(
                cell,
                cell.label,
                self._evidence(cell, cell.label) if answer == request.answer else None,
                request.cells[str(answer)].get("note", ""),
                "confirm",
            )
            for answer, cell in self.cells.items()
            if not (cell.standing or cell.differing)
        ]

    def entity(self) -> list[Decision]:
        """One that the model missed."""
        ledger, request, text = self._ledger, self._request, self._results.texts[self._report]
        if self._results.kind != "entities" or not (words := self.words) or request.value == NONE:
            raise ValueError("To add an entity, select its words and choose its label.")
        taken = [span for cell in self.cells.values() if cell.label != NONE for span in naming(cell.prediction)]
        taken += [span_of(own[0].key) for own in added_by(ledger, self._report, request.reviewer)]
        if other := next((span for span in taken if span[0] < words[1] and words[0] < span[1]), None):
            raise ValueError(f"These words overlap “{text[slice(*other)]}”. Remove that entity, or give it “{NONE}”.")
        key, label = self._results.identities.key(self._report, claim_at(words)), ledger.checked(None, request.value)
        return [Decision(key, ledger.enrolled(request.reviewer), "add", label, model_label=NONE)]

    def _decision(self, cell: Cell, label: str, evidence: list[Span] | None, note: str, action: str) -> Decision:
        action = "settle" if cell.differing or cell.settlement else "reading" if cell.settled else action
        return self._ledger.decision(cell.answer, self._request.reviewer, label, evidence, note, action)

    def _marked(self, cell: Cell) -> list[Span]:
        return [(u["start"], u["end"]) for u in cell.prediction["units"] if u["index"] in (self._request.units or ())]

    def _evidence(self, cell: Cell, label: str) -> list[Span] | None:
        """None where the model's stands."""
        if self.words:
            return [self.words]
        if self._request.units is not None:  # what was marked for another answer has perhaps just been left so
            marked = self._marked(cell)
            return marked if label == cell.label else [span for span in marked if span not in cell.evidence] or marked
        for earlier in (cell.standing, *cell.differing):
            if earlier and earlier.label == label and (earlier.evidence or earlier is cell.standing):
                return None if earlier.evidence is None else list(earlier.evidence)
        if not needs_sentence(cell.prediction, label):
            return None
        if sentence := sentence_for(self._results, cell.answer, label):
            return sentence
        raise NoSentenceError(label)


def selected(text: str, request: Request) -> Span | None:
    if request.words is None:
        return None
    return located(text, request.words) if isinstance(request.words, str) else whole_words(text, *request.words)


def undoable(ledger: Ledger, request: Request) -> list[Decision]:
    """The decisions that the page names, if they are this reviewer's and nothing of theirs or a settlement followed."""
    named = set(request.decisions or ())
    found = [d for d in ledger.live() if d.id in named and d.reviewer == request.reviewer]
    later = (other for d in found for other in ledger.live(d.key) if other.id > d.id and other.id not in named)
    if len(found) < len(named) or any(d.reviewer == request.reviewer or d.action == "settle" for d in later):
        raise StaleError("Nothing was undone, because that answer has been decided elsewhere since.")
    return found

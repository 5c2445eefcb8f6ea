"""What the stored decisions come to, for each answer of a result file."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rationale_hf.columns.kind import stated
from rationale_hf.report.coverage import never_mentioned
from rationale_hf.results import Prediction
from rationale_hf.review.missed import as_prediction, span_of
from rationale_hf.review.store import WITHOUT_EVIDENCE, Decision, Store
from rationale_hf.runs.identity import Key
from rationale_hf.runs.predictions import unsettled
from rationale_hf.runs.results import NONE, Results
from rationale_hf.text.units import Span

OPEN = -1  # in place of a label's number

_LONGEST_NAME, _LONGEST_NOTE = 80, 2000


@dataclass(frozen=True)
class Final:
    """An answer as it stands: the reviewers' where they agree, and otherwise the model's."""

    label: str  # with any value, as in "present: 24 mm"
    evidence: Sequence[Span]
    decisions: Sequence[Decision] = ()

    @property
    def differing(self) -> Sequence[Decision]:
        return self.decisions if len({decision.label for decision in self.decisions}) > 1 else ()

    @property
    def by(self) -> list[str]:
        return [] if self.differing else [decision.reviewer for decision in self.decisions]

    @property
    def lacks_evidence(self) -> bool:
        """Whether a reviewer changed the answer, and no sentence was found or marked for it."""
        return bool(self.by) and not self.evidence and any(d.lacks_evidence for d in self.decisions)


class Ledger:
    """`decided`, `disputed` and each reviewer's array in `given` have an item for each answer."""

    def __init__(self, path: Path, only: Container[str] | None = None) -> None:
        self.results = results = Results(path, only)
        self.store = Store(results.path)
        self.decided = np.full(len(results), OPEN, np.int32)
        self.disputed = np.zeros(len(results), bool)
        self.given: dict[str, np.ndarray] = {}  # a settlement is no reviewer's own reading, so it is not here
        self._live: dict[Key, list[Decision]] = defaultdict(list)
        self.imported: dict[tuple[Key, str], Decision] = {}  # each reviewer's latest, even if it has been undone
        self.settled: dict[int, Decision] = {}  # by answer, while no later decision contradicts it
        self._missed: dict[int, set[Key]] = defaultdict(set)  # the entities that reviewers added to each report
        self._people: dict[str, str] = {}
        self._keys: dict[int | None, Key] = {}
        self._aside: set[Key] = set()
        self._last = 0
        self._carried = {(name, key.digest): key.report for name, key in self.store.names("carried")}
        self.refresh()

    def refresh(self) -> None:
        """Take in what any process has stored since."""
        touched = set()
        for decision in self.store.decisions(self._last):
            self._keys[decision.id] = self._keys.get(decision.undoes) or self.current(decision.key)
            decision = replace(decision, key=self._keys[decision.id], reviewer=self.enrolled(decision.reviewer))
            if decision.action == "import":
                self.imported[decision.key, decision.reviewer] = decision
            kept = [other for other in self._live[decision.key] if other.id != decision.undoes]
            self._live[decision.key] = kept + [decision] * (decision.action != "undo")
            self._last = decision.id
            touched.add(decision.key)
        for key in touched:
            self._tally(key)

    def person(self, name: str) -> str:
        """Names that differ only in case are one person's, and are spelt as they first were."""
        return self._people.get(name.casefold(), name)

    def enrolled(self, name: str) -> str:
        return self._people.setdefault(name.casefold(), name)

    @property
    def set_aside(self) -> int:
        """How many decided answers this file no longer has, or has with another text."""
        return sum(bool(self._live[key]) for key in self._aside)

    def decision(
        self,
        answer: int,
        reviewer: str,
        label: str,
        evidence: Sequence[Span] | None,
        note: str = "",
        action: str = "decide",
    ) -> Decision:
        """Checked, and not yet stored."""
        results, label = self.results, self.checked(answer, label)
        if len(note) > _LONGEST_NOTE:
            raise ValueError(f"The note has {len(note):,} characters, and the limit is {_LONGEST_NOTE:,}.")
        spans = () if label in WITHOUT_EVIDENCE else None if evidence is None else tuple(sorted(evidence))
        seen = results.labels.listed[results.answer[answer]]
        person = self.enrolled(reviewer_name(reviewer))
        return Decision(results.key(answer), person, action, label, spans, note.strip(), seen)

    def checked(self, answer: int | None, label: str) -> str:
        """As it is stored. An entity that the model missed is no answer."""
        results, kind = self.results, None if answer is None else self.results.kind_for(answer)
        if kind and kind.value:
            if not (label := kind.parse(label)):
                raise ValueError("Click the value in the text, or type it.")
        elif label not in results.choices:
            known = results.kind == "findings" or "labels" in results.about
            hint = "" if known else " The model's other labels were not recorded; run `explain` again to have them."
            raise ValueError(f"{label!r:.40} is no answer here. Write one of: {', '.join(results.choices[:30])}.{hint}")
        return label

    def add(self, decisions: Sequence[Decision]) -> list[int]:
        ids = self.store.add(decisions)
        self.refresh()
        return ids

    def live(self, key: Key | None = None) -> list[Decision]:
        """The decisions that are neither undone nor set aside: of one answer, in order, or of all."""
        keys = self._live if key is None else [key]
        return [decision for key in keys if key not in self._aside for decision in self._live.get(key, ())]

    def withdraw(self, decisions: Sequence[Decision]) -> None:
        self.add([Decision(decision.key, decision.reviewer, "undo", undoes=decision.id) for decision in decisions])

    def undo(self, reviewer: str) -> Decision | None:
        """Withdraw this reviewer's latest decision."""
        by_reviewer = (decision for decision in self.live() if decision.reviewer == reviewer)
        if latest := max(by_reviewer, key=lambda decision: decision.id, default=None):
            self.withdraw([latest])
        return latest

    def decision_by(self, answer: int, reviewer: str) -> Decision | None:
        return next((d for d in reversed(self.live(self.results.key(answer))) if d.reviewer == reviewer), None)

    def missed(self, report: int) -> list[Key]:
        """The entities that reviewers added, in reading order."""
        return sorted(filter(self.live, self._missed.get(report, ())), key=span_of)

    def final(self, answer: int, prediction: Prediction) -> Final:
        label, evidence = stated(prediction), evidence_of(prediction)
        if self.decided[answer] == OPEN:
            return Final(label, evidence, self._standing(self.results.key(answer)) if self.disputed[answer] else ())
        standing = self._standing(self.results.key(answer))
        marked = [d.evidence for d in standing if d.evidence is not None and not d.lacks_evidence]
        # The model's evidence is for the model's answer, and is no evidence for another.
        evidence = (
            list(next(filter(None, reversed(marked)), ())) if marked else evidence if standing[0].label == label else []
        )
        return Final(standing[0].label, evidence, standing)

    def reports(self) -> Iterator[tuple[dict, list[Final]]]:
        """Each line of the results, with its answers as they stand. An added entity follows the model's own."""
        for report in range(len(self.results.ids)):
            line = self.results.line(report)
            finals = list(map(self.final, self.results.answers_in(report), line["predictions"]))
            for key in self.missed(report):
                added = Final((standing := self._standing(key))[0].label, [], standing)
                finals.append(replace(added, label=NONE) if added.differing else added)
                line["predictions"].append(as_prediction(line["text"], key))
            yield line, finals

    def carry(self) -> None:
        """Earlier releases stored a row's number. Note which row that was, before these results are replaced."""
        identities, names = self.results.identities, set()
        for decision in self.store.decisions() if identities.unmarked else ():
            reports = identities.reports(decision.key)
            if len(reports) == 1 and identities.numbered(reports[0]):
                names.add((decision.key.report, identities.key(reports[0])))
        self.store.add_names("carried", names)

    def remarks(self) -> Iterator[str]:
        if self.results.unfinished:
            yield self.results.unfinished
        if self.set_aside:
            yield f"Decisions set aside, because their text has changed or their answer is gone: {self.set_aside:,}."
            if any(map(self.results.identities.numbered, range(len(self.results.ids)))):
                yield "A report with no id is known by all of its cells. Give the reports ids to keep more decisions."
        if self.disputed.any():
            yield f"Answers on which reviewers differ: {self.disputed.sum():,}. They count as undecided until settled."
        if self.results.kind == "findings" and (silent := self._never_mentioned()):
            yield never_mentioned(silent)

    def _never_mentioned(self) -> list[str]:
        results = self.results
        standing = np.where(self.decided == OPEN, results.label, self.decided)
        spoken = set(results.group[standing != results.labels.get("not mentioned", OPEN)].tolist())
        return [name for name, group in results.groups.items() if group not in spoken]

    def current(self, key: Key) -> Key:
        """Under the name that its report now goes by."""
        identities = self.results.identities
        carried = key._replace(report=self._carried.get((key.report, key.digest), key.report))
        reports = identities.reports(key) or identities.reports(carried)
        return identities.key(reports[0], key.claim) if reports else key

    def _standing(self, key: Key) -> list[Decision]:
        """Each reviewer's latest, from the last settlement on."""
        live = self._live[key]
        start = max((place for place, decision in enumerate(live) if decision.action == "settle"), default=0)
        settled = bool(live) and live[start].action == "settle"
        return list({d.reviewer: d for d in live[start:] if not (settled and d.action == "reading")}.values())

    def _tally(self, key: Key) -> None:
        answers, labels = self.results.answers_for(key), self.results.labels
        if not answers:
            added = self.results.kind == "entities" and any(decision.action == "add" for decision in self._live[key])
            reports = self.results.identities.reports(key) if added else []
            for report in reports:
                self._missed[report].add(key)
            self._aside.discard(key) if reports else self._aside.add(key)
            return
        said = {decision.label for decision in self._standing(key)}
        self.decided[answers], self.disputed[answers] = labels[min(said)] if len(said) == 1 else OPEN, len(said) > 1
        settlements = [decision for decision in self._live[key] if decision.action == "settle"]
        for answer in answers:
            self.settled.pop(answer, None)
            self.settled |= {answer: settlements[-1]} if settlements and said == {settlements[-1].label} else {}
        for given in self.given.values():
            given[answers] = OPEN
        for decision in (decision for decision in self._live[key] if decision.action != "settle"):
            if decision.reviewer not in self.given:
                self.given[decision.reviewer] = np.full(len(self.results), OPEN, np.int32)
            self.given[decision.reviewer][answers] = labels[decision.label]


def evidence_of(prediction: Prediction) -> list[Span]:
    return [] if unsettled(prediction) else [(unit["start"], unit["end"]) for unit in prediction["evidence"]]


def reviewer_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name or len(name) > _LONGEST_NAME or name.casefold() == "model":
        raise ValueError(f"Give the reviewer's name, of up to {_LONGEST_NAME} characters. It cannot be 'model'.")
    return name

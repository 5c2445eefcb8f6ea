"""A sheet names reports by their ids, and an id may have stood for another report when the sheet was made."""

from collections import defaultdict

from rationale_hf.review.ledger import Ledger
from rationale_hf.review.store import Decision
from rationale_hf.runs.identity import Key


class Renumbering:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._results = ledger, ledger.results
        self._stood_for: dict[str, set[Key]] = defaultdict(set)
        self._imported: dict[tuple[str, str, str, str], set[Key]] = defaultdict(set)
        self._now: set[tuple[str, Key]] = set()
        self.by_number = False  # some row of the sheet has nothing but a row's number to go by
        for name, key in ledger.store.names("imported"):
            self._stood_for[name].add(key)
        for stored in (decision for decision in ledger.store.decisions() if decision.action == "import"):
            self._stood_for[stored.key.report].add(stored.key)
            self._imported[stored.key.report, stored.key.claim, ledger.person(stored.reviewer), stored.label].add(
                stored.key
            )

    def check(self, report: int, new: Decision, typed_text: str) -> None:
        """The report's text, copied into the sheet, shows which report is meant."""
        results = self._results
        name, numbered = results.ids[report], results.identities.numbered(report)
        texts = [results.texts[report], *map(str, results.line(report).get("columns", {}).values())]
        shown = bool(typed_text) and typed_text.split() in map(str.split, texts)
        if numbered and typed_text and not any(" ".join(typed_text.split()) in " ".join(t.split()) for t in texts):
            raise ValueError(f"Row {name} of the input has another text than this row gives. Have its rows moved?")
        earlier = self._stood_for[name] if numbered else self._imported[name, new.key.claim, new.reviewer, new.label]
        same = {key for key in earlier if self._ledger.current(key)[:2] == new.key[:2]}
        others = earlier - same
        if others and not (same and not numbered) and (not shown or any(k.digest == new.key.digest for k in others)):
            raise ValueError(
                f"In an earlier import, the id {name!r:.60} stood for another report or another text. If this row is "
                "for the report that has the id now, copy its text into a column 'text', or decide it in the app."
            )
        self.by_number |= numbered and not shown
        self._now |= {(name, new.key._replace(claim=""))} if numbered else set()

    def remember(self) -> None:
        self._ledger.store.add_names("imported", self._now)

"""What the page asks of the review app. A field that a program leaves out has the meaning that it had before it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rationale_hf.review.queue import DIFFERENCES, Filters


@dataclass(frozen=True)
class Request:
    action: str
    reviewer: str = ""
    results: str = ""  # the fingerprint of the file that the page was opened on
    filters: Filters = field(default_factory=Filters)
    answer: int | None = None  # the one that is open on the screen
    value: Any = None  # the label that was chosen, the way to move, how many to draw, or what to download
    units: list[int] | None = field(default_factory=list)  # the marked evidence; None if it was left as shown
    note: str = ""
    version: str | None = None  # of that answer or of the spot check, as it was shown
    lead: int | None = None  # the answer that the queue led to, which may be another of the same report
    restart: bool = False  # the queue goes on from its beginning, where a new wording has put answers
    stay: bool = False  # on this report, until it is confirmed or skipped
    report: int | None = None  # for one that has no answer to open
    words: list[int] | str | None = None  # a selection's start and end, or its words as they were typed
    term: bool = False  # they are to be a term of the finding
    cells: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by answer: the `version` and any `note`
    decisions: list[int] | None = None  # those to undo

    @property
    def settling(self) -> bool:
        return self.filters.state == DIFFERENCES


class StaleError(ValueError):
    """The request was made on a screen that is no longer true."""

"""A place where a report may name a finding, and what the rules say of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

from rationale_hf.clinical.rules import Ruling
from rationale_hf.clinical.statements import Statement
from rationale_hf.results.doubts import Doubt
from rationale_hf.text.units import Span

ANSWERS = ("present", "uncertain", "absent", "not mentioned")  # between mentions, the first counts


class Footing(Enum):
    """Why the words are taken for the finding, from the firmest."""

    TERM = "term"  # they are its name or a term, or the lexicon's equivalent
    KIND = "kind"  # they are a kind of it
    GUESS = "guess"  # its organ or its age is not stated with them, and was inferred
    SCATTERED = "scattered"  # a wording's parts stand far apart, have other things between them, or are initials
    NUMBER = "number"  # they are a measure whose value implies it
    SLIP = "slip"  # they are a typing error away from it
    SECONDED = "seconded"  # they hold a part of its name, the lexicon points to them, and a model agrees
    MODEL = "model"  # a model took them for it
    # The rest only raise a doubt, unless a taught model decides otherwise.
    PART = "part"  # they lack its organ or its age
    SIGN = "sign"  # they often go with it
    NEAR = "near"  # they are close in meaning, or a taught model has learned to look at them

    @cached_property
    def counts(self) -> bool:
        return self not in (Footing.PART, Footing.SIGN, Footing.NEAR)

    @property
    def needs_model(self) -> bool:
        return self in (Footing.SECONDED, Footing.MODEL, Footing.NEAR)


@dataclass(frozen=True)
class Mention:
    span: Span
    clause: Span
    statement: Statement  # its units also hold the heading or the sentence that gave the organ
    ruling: Ruling
    footing: Footing = Footing.TERM
    subject: str = ""  # the words that matched, where others stand between them
    wider: bool = False  # it denies the finding only by denying its noun, as "no tumour" does a high-grade one
    doubts: tuple[tuple[Doubt, str], ...] | None = None  # if it is a value, which was read with doubts of its own

    def read_as(self, label: str, firm: bool = True) -> "Mention":
        """For a name that asks more than the finding. No model is asked, since it would answer for the finding."""
        return replace(self, ruling=Ruling(label, firm, caveat="denial"), wider=False)

    def denied(self) -> "Mention":
        """Its own words deny the finding, as "afebrile" does."""
        return replace(self, ruling=Ruling("absent", caveat="denial")) if self.ruling.label in ANSWERS else self

    def in_part(self) -> "Mention":
        """The finding is there, and the report does not say what else the name asks."""
        return replace(self.read_as("present"), footing=Footing.PART) if self.footing.counts else self

    def resting_on(self, units: Iterable[int]) -> "Mention":
        """With further units in its evidence."""
        return replace(self, statement=self.statement._replace(units=tuple(sorted({*self.statement.units, *units}))))

    def doubted(self) -> "Mention":
        return replace(self, footing=Footing.GUESS) if self.footing.counts else self


@dataclass(frozen=True, eq=False)
class Report:
    text: str
    units: list[Span]
    statements: list[Statement]

    def words(self, span: Span) -> str:
        """On one line."""
        return " ".join(self.text[slice(*span)].split())

    def without(self, mentions: Sequence[Mention]) -> list[Statement]:
        """The statements that hold none of these."""
        taken = {mention.statement.span for mention in mentions}
        return [statement for statement in self.statements if statement.span not in taken]

    def own_words(self, statement: Statement) -> Span:
        """A heading's statement runs on into the next unit, whose words belong to a statement of their own."""
        start, end = statement.span
        return start, min(end, next(self.units[index][1] for index in statement.units if self.units[index][1] > start))

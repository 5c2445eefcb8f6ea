"""The answer for a column that has a value. The rules say which candidate is meant, or a language model does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rationale_hf.clinical.mentions import Mention
from rationale_hf.clinical.rules import Ruling
from rationale_hf.findings.answer import Answer
from rationale_hf.findings.readers.voting import Voting
from rationale_hf.findings.weighing import Weighed, chances
from rationale_hf.probe import Probe
from rationale_hf.results import Value
from rationale_hf.results.doubts import Doubt
from rationale_hf.values.candidates import Candidate, Column, Tie
from rationale_hf.values.columns import Columns
from rationale_hf.values.passages import Passages

QUESTION = "Does the report give “{}” as the {}?"

# A value's score only orders the answers for review. It is not fitted, as a finding's is.
_PLAIN, _DOUBTED = 0.95, 0.7
_MOST_OFFERED = 8  # candidates, each of which costs a language model one question
_SET_ASIDE = {"past": Doubt.EARLIER, "asked": Doubt.ASIDE, "other person": Doubt.NEAR}


@dataclass(frozen=True)
class Valued(Answer):
    chosen: Weighed | None = None
    value: Value | None = None

    @cached_property
    def standing(self) -> list[Weighed]:
        return [self.chosen] if self.chosen else []

    @property
    def amended(self) -> bool:
        return False  # the chosen mention has that doubt already

    def is_kept_by(self, other: Answer, alpha: float) -> bool:
        values = (self.value, other.value if isinstance(other, Valued) else None)
        ours, theirs = (value and (value["value"], value.get("bound")) for value in values)
        return (self.label, ours) == (other.label, theirs)


class ValueReader:
    def __init__(self, columns: Columns, model: Voting | None) -> None:
        self.columns, self._model = columns, model

    def answer(self, passages: Passages, name: str, probe: Probe | None = None) -> Valued:
        column, found = self.columns.columns[name], self.columns.candidates(passages, name)
        chosen, by = _by_rules(passages, column, found), "rule"
        if self._model and probe and (taken := self._by_model(passages, column, found, chosen, probe)):
            chosen, by = taken
        others = [c for c in found if c.tie >= Tie.NEAR and not (chosen and c.span == chosen.span)]
        weighed = _weighed(passages, column, chosen, by) if chosen else None
        mentions = [*(_weighed(passages, column, other, "rule") for other in others), *filter(None, [weighed])]
        mentions.sort(key=lambda mention: mention.mention.span)
        value = _value(passages, column, chosen) if chosen and chosen.holds and chosen.tie > Tie.NEAR else None
        return Valued(name, passages.report, mentions, chosen=weighed, value=value)

    def _by_model(
        self, passages: Passages, column: Column, found: Sequence[Candidate], ruled: Candidate | None, probe: Probe
    ) -> tuple[Candidate, str] | None:
        """The model says yes or no to each candidate, so it can give no value that the text lacks."""
        assert self._model
        report, offered = passages.report, dict[object, Candidate]()
        for candidate in sorted([*filter(None, [ruled]), *found], key=lambda c: (c is not ruled, -c.tie)):
            if candidate.holds and candidate.value is not None and len(offered) < _MOST_OFFERED:
                offered.setdefault(candidate.value, candidate)
        if not offered:
            return None
        subject = column.name
        questions = [(report.text, QUESTION.format(report.words(c.span), subject)) for c in offered.values()]
        shares = [vote[0] for vote in self._model.votes(questions, probe)]
        affirmed = [(share, c) for share, c in zip(shares, offered.values(), strict=True) if share > 0.5]
        stated = ruled if ruled and ruled.value in offered and ruled.holds and ruled.tie > Tie.NEAR else None
        if stated and any(candidate is stated for _, candidate in affirmed):
            return stated, "rule"
        if not affirmed:
            return (stated.doubted(Doubt.UNCONFIRMED), "rule") if stated else None
        best = max(affirmed, key=lambda pair: pair[0])[1]
        if not (stated or best.tie):  # a small model also affirms the size of a core or a cyst
            return replace(best, tie=Tie.NEAR, doubts={Doubt.NEAR: report.words(best.span)}), "model"
        doubt = (Doubt.DISAGREE, "") if stated else (Doubt.TIED, report.words(best.span))
        doubts: dict[Doubt, str] = {kind: words for kind, words in best.doubts.items() if kind is not Doubt.NEAR}
        return replace(best, tie=max(best.tie, Tie.INFERRED), doubts=doubts).doubted(*doubt), "model"


def _by_rules(passages: Passages, column: Column, found: Sequence[Candidate]) -> Candidate | None:
    """A value if there is one; else a number that cannot be converted, a denial, or what came nearest."""
    tied = [c for c in found if c.tie > Tie.NEAR]
    held = [c for c in tied if c.holds and c.value is not None]
    words = passages.report.words
    if held:
        amending = [c for c in held if passages.statement(c.span[0]).amends]
        own = [c for c in held if c.named or not passages.under_referral(c.span[0])] if len(held) > 1 else []
        chosen = column.pick(amending or own or held)
        differing = column.rivals(chosen, held)
        differing += [c for c in tied if c.holds and c.value is None and (c.tie > chosen.tie or c.span < chosen.span)]
        if differing:
            chosen = chosen.doubted(Doubt.SEVERAL, words(max(differing, key=lambda c: c.tie).span))
        if differing and amending:
            chosen = chosen.doubted(Doubt.AMENDED)
        return chosen.doubted(Doubt.HEDGED) if chosen.status == "uncertain" else chosen
    if unread := [c for c in tied if c.holds]:
        return unread[0]
    if denials := [c for c in tied if c.status == "absent" and c.value is None]:
        near = next((c for c in found if c.tie is Tie.NEAR and c.holds and isinstance(c.value, float)), None)
        return replace(denials[0], doubts={Doubt.NEAR: words(near.span)} if near else {})
    for candidate in sorted(found, key=lambda c: -c.tie):
        doubt = Doubt.NEAR if candidate.holds else _SET_ASIDE.get(candidate.status)
        if candidate.status == "absent" and isinstance(candidate.value, float) and not candidate.bound:
            doubt = Doubt.DENIED  # what has been measured is seldom absent
        if candidate.tie and doubt:
            return replace(candidate, doubts={doubt: words(candidate.span)})
    return next((candidate for candidate in found if Doubt.UNREAD in candidate.doubts), None)


def _weighed(passages: Passages, column: Column, candidate: Candidate, by: str) -> Weighed:
    span = candidate.span
    label = column.answer(candidate) if candidate.tie > Tie.NEAR else "not mentioned"
    whole = [
        (min(span[0], a), max(span[1], b)) if passages.index(a) == passages.index(span[0]) else (a, b)
        for a, b in candidate.support
    ]
    statement = passages.statement(span[0])._replace(units=passages.units(span, *whole))
    score = _DOUBTED if candidate.doubts else _PLAIN
    shares = chances((label, score), ("present" if label == "not mentioned" else "not mentioned", 1 - score))
    said = candidate.status if label == "not mentioned" and not candidate.holds else label
    return Weighed(Mention(span, span, statement, Ruling(candidate.status)), said, shares, by, candidate.doubts)


def _value(passages: Passages, column: Column, candidate: Candidate) -> Value | None:
    if candidate.value is None:
        return None
    start, end = candidate.span
    text = passages.report.text[start:end]
    value = Value(
        value=column.typed.get(str(candidate.value), candidate.value),
        unit=column.entry.get("unit"),
        text=text,
        start=start,
        end=end,
    )
    if candidate.bound:
        value["bound"] = candidate.bound
    return value

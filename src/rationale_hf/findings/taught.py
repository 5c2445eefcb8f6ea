"""How a model that was trained on a user's answers reads a mention: it sees the rules' reading, and decides."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rationale_hf.findings.mentions import ANSWERS, Finder, Likeness, Mention, Report, own_words
from rationale_hf.findings.terms import Terms
from rationale_hf.findings.weighing import CAVEATS, DISAGREE, HEDGED, Vote, Weighed, chances, set_aside
from rationale_hf.text.units import Span

_SURE = 0.8
_LEAD = Likeness(close=False, enlarged=False, shortened=False, bare=False)


class Taught:
    """`leads` has words that are no terms, but stood in a finding's evidence. Their sentences are read too."""

    def __init__(self, finder: Finder, leads: Mapping[str, Sequence[str]]) -> None:
        self._finder = finder
        self._leads = {name: Terms(name, words) for name, words in leads.items() if words}

    def prepare(self, reports: Sequence[Report]) -> None:
        pass

    def unnamed(self, report: Report, named: Mapping[str, Sequence[Mention]]) -> Iterator[tuple[str, Mention]]:
        compounds = self._finder.grammar.cues.lists["scope", "compounds"]
        for name in (name for name in named if name in self._leads):
            for statement in report.statements:
                start, end = own_words(statement, report.units)
                if not any(mention.statement is statement for mention in named[name]):
                    for left, right in self._leads[name].find(report.text[start:end], compounds)[:1]:
                        mention = self._finder.mention(report.text, statement, (start + left, start + right))
                        yield name, replace(mention, likeness=_LEAD)

    def premise(self, mention: Mention) -> Span:
        return mention.statement.span

    def question(self, report: Report, name: str, mention: Mention) -> tuple[str, str]:
        return report.words(self.premise(mention)), query(hint_of(mention), name, report.words(mention.span))

    def weigh(self, mention: Mention, words: str, vote: Vote | None) -> Weighed:
        assert vote is not None
        shares, ruling = chances(*zip(ANSWERS, vote, strict=True)), mention.ruling
        label = ANSWERS[int(shares.argmax())]
        if label == "not mentioned" and ruling.label not in ANSWERS and mention.likeness is None:
            return replace(set_aside(mention), chances=shares)
        expected = ruling.label if mention.likeness is None else "not mentioned"
        reasons = {
            DISAGREE: label != expected and mention.likeness is None,
            f"no term matched, and “{words}” was taken to mean it": label != expected and mention.likeness is not None,
            HEDGED: label == "uncertain",
            CAVEATS.get(ruling.caveat or "", ""): bool(ruling.caveat) and label == "present",
            "the model is unsure": shares.max() < _SURE,
        }
        return Weighed(mention, label, shares, "model", tuple(reason for reason, holds in reasons.items() if holds))


def hint_of(mention: Mention) -> str:
    return f"no term, {mention.ruling.label}" if mention.likeness else mention.ruling.label


def query(hint: str, name: str, words: str) -> str:
    """Saved models were trained on this form, so it must never change."""
    return f"{hint}: {name}".lower() + (f" ({words.lower()})" if words.lower() != name.lower() else "")

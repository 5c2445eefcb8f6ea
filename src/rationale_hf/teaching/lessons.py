"""Training rows from reviewed findings: one for each sentence that names a finding, with what it should be read as."""

import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rationale_hf.clinical.entries import Findings, exactly, has_value, to_findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.mentions import ANSWERS, Mention, Report
from rationale_hf.clinical.terms import Terms
from rationale_hf.findings.leads import Leads
from rationale_hf.findings.readers.taught import asked_of_taught, hint_of, query
from rationale_hf.findings.readers.voting import Question
from rationale_hf.results import Prediction
from rationale_hf.review.ledger import Final, Ledger, evidence_of
from rationale_hf.teaching.leads import leads_of
from rationale_hf.text.document import Document
from rationale_hf.text.units import Span

WEIGHT = 3  # a decided sentence is shown this many times as often as one that only the model answered
# Of the model's own answers, each finding and reading of the rules gets this many, less what decisions supply.
_QUOTA = 24
# So that the model has seen every reading of the rules, also one that these reports lack.
_EXAMPLES = {
    "present": "There is {}.",
    "absent": "No {} is seen.",
    "uncertain": "Possible {}.",
    "not mentioned": "The {} was examined.",
    "asked": "Evaluate for {}.",
    "past": "History of {}.",
    "other person": "Her mother has {}.",
}
_EXAMPLES_EACH = 8


class Lessons:
    def __init__(self, ledger: Ledger) -> None:
        about = ledger.results.about
        self.findings = _findings(ledger)
        valued = {name: entry for name, entry in self.findings.items() if has_value(entry)}
        if len(valued) == len(self.findings):
            raise ValueError("These findings are all numbers or choices, which rules read. No model is taught those.")
        if valued:
            warnings.warn(
                f"No model is taught numbers or choices, so the rules still read: {', '.join(valued)}.", stacklevel=2
            )
        self.options = {"findings": self.findings, "rules": about.get("rules"), "language": about.get("language", "en")}
        self.findings = {name: entry for name, entry in self.findings.items() if name not in valued}
        self._finder = Finder(about.get("rules"), self.findings)
        self.leads = leads_of(self._unnamed(ledger), ledger.results.texts, self._finder)
        self.decisions = self.without_sentence = 0
        self._decided: dict[Question, Counter[str]] = defaultdict(Counter)
        self._answered: dict[tuple[str, str], dict[Question, str]] = defaultdict(dict)  # by finding and hint
        self._finder.sources.append(Leads(self._finder, self.leads))
        for report, cells in self._reports(ledger):
            (named,) = self._finder.find([report], [[name for name, *_ in cells]])
            for name, prediction, final in cells:
                self._learn(report, name, named[name], prediction, final)

    def rows(self, seed: int) -> list[dict[str, Any]]:
        draw, pairs = random.Random(seed), []
        for answered in self._answered.values():
            decided = [(q, self._decided[q].most_common(1)[0][0]) for q in answered if q in self._decided] * WEIGHT
            rest = [pair for pair in answered.items() if pair[0] not in self._decided]
            pairs += decided + draw.sample(rest, min(len(rest), max(_QUOTA - len(decided), 0)))
        for hint, sentence in _EXAMPLES.items():
            seen = sum(len(answered) for (_, row_hint), answered in self._answered.items() if row_hint == hint)
            for name in draw.choices(list(self.findings), k=max(_EXAMPLES_EACH - seen, 0)):
                pairs.append(((sentence.format(name), query(hint, name, name)), _answer(hint)))
        for answer in sorted(set(ANSWERS) - {label for _, label in pairs}):  # the head needs all four
            name = next(iter(self.findings))
            pairs.append(((_EXAMPLES[answer].format(name), query(answer, name, name)), answer))
        return [{"text": text, "query": question, "label": label} for (text, question), label in pairs]

    def _reports(self, ledger: Ledger) -> Iterator[tuple[Report, list[tuple[str, Prediction, Final]]]]:
        for line, finals in ledger.reports():
            cells = [(p["query"], p, f) for p, f in zip(line["predictions"], finals, strict=True) if not f.differing]
            if cells := [cell for cell in cells if cell[0] in self.findings]:
                units = tuple((unit["start"], unit["end"]) for unit in cells[0][1]["units"])
                yield self._finder.report(Document(line["text"], None, units)), cells

    def _unnamed(self, ledger: Ledger) -> Iterator[tuple[str, str]]:
        """A finding, and words that state it although they hold none of its terms."""
        for report, cells in self._reports(ledger):
            (named,) = self._finder.find([report], [[name for name, *_ in cells]])
            for name, prediction, final in cells:
                spans = _evidence(prediction, final) if final.label in ANSWERS[:2] else []
                if spans and not any(_touches(m, spans) for m in named[name]):
                    close = [m["text"] for m in prediction["mentions"] if any(a <= m["start"] < b for a, b in spans)]
                    yield name, " ".join(close or map(report.words, spans))

    def _learn(self, report: Report, name: str, mentions: list[Mention], prediction: Prediction, final: Final) -> None:
        earlier = {(mention["start"], mention["end"]): _answer(mention["label"]) for mention in prediction["mentions"]}
        labels = [earlier.get(mention.span, "not mentioned") for mention in mentions]
        spans, rank = _evidence(prediction, final), ANSWERS.index
        marked = [index for index, mention in enumerate(mentions) if _touches(mention, spans)]
        if not spans and mentions and final.label != "not mentioned":
            marked = [min(range(len(labels)), key=lambda index: rank(labels[index]))]
        marked = [index for index in marked if labels[index] == final.label] or marked
        self.decisions += bool(final.by)
        self.without_sentence += (
            final.label in ANSWERS[:2] and not marked and rank(final.label) < rank(prediction["label"])
        )
        for index, (mention, label) in enumerate(zip(mentions, labels, strict=True)):
            asked = asked_of_taught(report, name, mention)
            question = report.words(asked.premise), asked.query
            # A mention that outranks the answer would overturn it, so the decision covers that one too.
            covered = index in marked or rank(label) < rank(final.label) or final.label == "not mentioned"
            self._answered[name, hint_of(mention)].setdefault(question, final.label if covered else label)
            if covered and final.by:
                self._decided[question][final.label] += 1


def _evidence(prediction: Prediction, final: Final) -> list[Span]:
    """Where a reviewer states a finding and marks nothing, the wording that the model's doubt quoted stands in."""
    added = [span for span in final.evidence if span not in evidence_of(prediction)]
    if (
        added and final.label != prediction["label"]
    ):  # what was marked for the model's answer may just have been left so
        return added
    if final.evidence or prediction["label"] != "not mentioned" or final.label == "not mentioned":
        return list(final.evidence)
    return [
        (m["start"], m["end"])
        for m in prediction["mentions"]
        if any(m["text"] in doubt for doubt in prediction["doubts"])
    ]


def _touches(mention: Mention, spans: Sequence[Span]) -> bool:
    return any(start < mention.span[1] and mention.span[0] < end for start, end in spans)


def _answer(label: str) -> str:
    return label if label in ANSWERS else "not mentioned"


def _findings(ledger: Ledger) -> Findings:
    names, known = ledger.results.groups.listed, ledger.results.about.get("findings") or {}
    if known.keys() >= set(names):
        findings = to_findings({name: known[name] for name in names})
        # Results from before there was a lexicon say nothing of the mentions that it finds.
        return findings if "expanded" in ledger.results.about else exactly(findings)
    warnings.warn("The results do not list their findings' terms, so the words that matched stand in.", stacklevel=2)
    terms: dict[str, set[str]] = {name: set() for name in names}
    for line, _ in ledger.reports():
        for prediction in line["predictions"]:
            ruled = (mention["text"].lower() for mention in prediction["mentions"] if mention["by"] == "rule")
            terms[prediction["query"]].update(t for t in ruled if not Terms([prediction["query"]]).is_all_of(t))
    return exactly(to_findings({name: sorted(wordings) for name, wordings in terms.items()}))

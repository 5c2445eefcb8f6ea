"""What a model's answers rest on across a data set, and what becomes of them without it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rationale_hf.claims.explainer import Explainer
from rationale_hf.clinical.finder import Finder
from rationale_hf.evaluation.scoring import Row, gold_answer
from rationale_hf.results import Prediction, entity_of
from rationale_hf.text.document import Document, to_document
from rationale_hf.text.rows import overlaps
from rationale_hf.text.units import Span, split_words, trim

AUDIT_FORMAT = 1
KINDS = ("sentences", "sections", "words")

_TRIED = 5  # of each kind, for each label
_STRONG = 0.5  # of the score of the evidence's strongest word

Source = tuple[str, str]  # a kind, and a wording
Said = tuple[str, str | None]  # a label, and an entity's words


@dataclass(frozen=True)
class _Text:
    document: Document
    places: dict[Source, list[Span]]
    said: set[Said]
    gold: set[Said] | None


def audit(explainer: Explainer, rows: Sequence[Row], progress: Callable[[int], Any]) -> dict[str, Any]:
    """docs/reference.md describes the result."""
    if explainer.options.findings:
        raise ValueError("An audit looks at a model's own labels or entities. Findings always rest on their terms.")
    finder, texts = Finder(), []
    answers, hollow = Counter[str](), Counter[str]()
    resting: dict[str, Counter[Source]] = defaultdict(Counter)
    for row, predictions in zip(rows, explainer.explain(rows), strict=True):
        document = to_document(row)
        places = _places(document, finder, explainer.options.language)
        said = {(p["label"], entity["text"] if (entity := entity_of(p)) else None) for p in predictions}
        texts.append(_Text(document, places, said, _gold(row, explainer.task.kind == "tagger")))
        for prediction in predictions:
            answers[prediction["label"]] += 1
            hollow[prediction["label"]] += prediction["hollow"]
            resting[prediction["label"]].update(_rested_on(prediction, places))
        progress(1)
    tried = {
        label: [source for kind in KINDS for source in [s for s, _ in counts.most_common() if s[0] == kind][:_TRIED]]
        for label, counts in resting.items()
    }
    without = {
        source: _without(explainer, texts, source) for source in {s for sources in tried.values() for s in sources}
    }

    def lines(label: str, kind: str) -> list[dict[str, Any]]:
        predictions = [
            {
                "text": source[1],
                "share": resting[label][source] / answers[label],
                "changed": _changed(label, texts, without[source]),
                "accuracy_without": _accuracy(texts, without[source]),
            }
            for source in tried[label]
            if source[0] == kind
        ]
        return sorted(predictions, key=lambda line: (-line["share"], -line["changed"]))

    return {
        "format": AUDIT_FORMAT,
        "model": explainer.runner.model.name_or_path,
        "rows": len(texts),
        "accuracy": _accuracy(texts, [text.said for text in texts]),
        "labels": {
            label: {"answers": count, "hollow": hollow[label] / count} | {kind: lines(label, kind) for kind in KINDS}
            for label, count in answers.most_common()
        },
    }


def _places(document: Document, finder: Finder, language: str) -> dict[Source, list[Span]]:
    """Sentences and words count as one whatever their case, spacing and numbers."""
    text, sentences = document.text, document.units(language=language)
    places = defaultdict(list)
    for kind, spans in (("sentences", sentences), ("words", split_words(text))):
        for start, end in spans:
            if any(map(str.isalnum, text[start:end])):
                places[kind, re.sub(r"\d+", "#", " ".join(text[start:end].lower().split()))].append((start, end))
    for heading, span in zip(finder.headings.sections(text, sentences), sentences, strict=True):
        if heading:
            places["sections", heading.upper()].append(span)
    return places


def _rested_on(prediction: Prediction, places: dict[Source, list[Span]]) -> Iterator[Source]:
    """Of the evidence's words, only the strongest count, where the method scores words."""
    evidence = [(unit["start"], unit["end"]) for unit in prediction["evidence"]]
    scored = prediction["words"] or []
    in_evidence = [
        word for word, inside in zip(scored, overlaps([_span(w) for w in scored], evidence), strict=True) if inside
    ]
    least = _STRONG * max((word["attribution"] for word in in_evidence), default=0)
    strong = [_span(word) for word in in_evidence if word["attribution"] >= least > 0] if in_evidence else evidence
    return (
        source
        for source, spans in places.items()
        if overlaps(spans, strong if source[0] == "words" else evidence).any()
    )


def _span(word: Any) -> Span:
    return word["start"], word["end"]


def _without(explainer: Explainer, texts: Sequence[_Text], source: Source) -> list[set[Said]]:
    """Each text's answers once this is deleted wherever it stands."""
    having = [index for index, text in enumerate(texts) if source in text.places]
    said: list[set[Said]] = []
    for documents in explainer.chunks(
        _deleting(texts[index].document, texts[index].places[source]) for index in having
    ):
        with explainer.afresh().session() as fresh:
            said += [{_said(case.claim) for case in cases} for cases in fresh.predict(documents)]
    changed = dict(zip(having, said, strict=True))
    return [changed.get(index, text.said) for index, text in enumerate(texts)]


def _deleting(document: Document, spans: list[Span]) -> Document:
    edges = [0, *(edge for span in spans for edge in span), len(document.text)]
    kept = (trim(document.text, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
    # Every model can read a full stop, and a blank text would get no answer at all.
    return Document(" ".join(document.text[slice(*span)] for span in kept if span) or ".", document.query)


def _said(claim: Any) -> Said:
    return claim.label, claim.document.text[slice(*claim.tagged)] if claim.tagged else None


def _gold(row: Row, tagger: bool) -> set[Said] | None:
    if (gold := gold_answer(row, tagger)) is None:
        return None
    return {(item[2], row["text"][item[0] : item[1]]) if tagger else (item, None) for item in gold}


def _changed(label: str, texts: Sequence[_Text], after: Sequence[set[Said]]) -> float:
    lost = [said not in now for text, now in zip(texts, after, strict=True) for said in text.said if said[0] == label]
    return sum(lost) / len(lost)


def _accuracy(texts: Sequence[_Text], said: Sequence[set[Said]]) -> float | None:
    right = [text.gold == answers for text, answers in zip(texts, said, strict=True) if text.gold is not None]
    return sum(right) / len(right) if right else None

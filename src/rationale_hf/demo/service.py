"""What the demo does for a visitor, within its limits. It keeps nothing between calls."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rationale_hf.batch import Line, entries, explained
from rationale_hf.data.reading import read_records
from rationale_hf.models.settings import settings_of
from rationale_hf.pipeline import EvidenceExtractionPipeline, as_pipeline, explainer_of
from rationale_hf.report import sheet
from rationale_hf.report.page import review_page
from rationale_hf.results import Prediction
from rationale_hf.selection.case import as_keep
from rationale_hf.tasks import Reading
from rationale_hf.text.document import to_document

# Methods that answer in seconds on a CPU.
METHODS = ("deeplift", "occlusion", "gradient-x-input", "attention", "captum-deeplift", "random")
MAX_CHARACTERS = 5000
MAX_TAGGED_CHARACTERS = 600  # a tagger's work grows with the entities times the words
MAX_QUERIES = 5
MAX_QUERY_CHARACTERS = 300
MAX_ROWS = 100


@dataclass(frozen=True)
class Answer:
    """One claim, with what is needed to find it again."""

    model: str
    text: str
    query: str | None
    position: int
    prediction: Prediction


class Service:
    def __init__(self, models: Sequence[str]) -> None:
        self._extractors = {name: _without_findings(as_pipeline(name)) for name in models}
        self.models = list(self._extractors)

    def kind(self, model: str) -> str:
        """One of "tagger", "nli" and "classifier"."""
        return explainer_of(self._extractors[model]).task.kind

    def takes_query(self, model: str) -> bool:
        explainer = explainer_of(self._extractors[model])
        trained = settings_of(explainer.runner.model.config).get("training", {})
        return not explainer.options.candidate_labels and (explainer.task.kind == "nli" or bool(trained.get("query")))

    def explain(self, model: str, text: str, queries: str) -> list[Answer]:
        """`queries` has one per line."""
        asked = self._queries(model, queries)
        self._check(model, text, asked)
        results = self._extractors[model]([{"text": text, "query": query} for query in asked])
        return [
            Answer(model, text, query, position, prediction)
            for query, result in zip(asked, results, strict=True)
            for position, prediction in enumerate(result)
        ]

    def with_method(self, answer: Answer, method: str) -> Prediction:
        if method == answer.prediction["settings"]["method"]:
            return answer.prediction
        results = self._extractors[answer.model]({"text": answer.text, "query": answer.query}, method=method)
        # A FRESH model's answer depends on the method, so the same claim may be gone.
        claim = answer.prediction["label"], answer.prediction["entity"]
        same = next((result for result in results if (result["label"], result["entity"]) == claim), None)
        if not (same or results):
            raise ValueError(f"With {method}, the model finds nothing to report.")
        return same or results[0]

    def reading(self, answer: Answer, kept: Sequence[int]) -> Reading:
        """The claim on the units that a visitor ticked."""
        with explainer_of(self._extractors[answer.model]).session() as explainer:
            (cases,) = explainer.predict([to_document({"text": answer.text, "query": answer.query})])
            claim = cases[answer.position].claim
            return explainer.read([(claim, as_keep(set(kept) & set(claim.everything)))])[0]

    def explain_file(self, model: str, path: Path, column: str, queries: str, folder: Path) -> list[Line]:
        """Writes results.csv, results.jsonl and review.html in `folder`. A row with no query is asked `queries`."""
        rows = list(islice(read_records(path, "table", column), MAX_ROWS + 1))
        if not rows or len(rows) > MAX_ROWS:
            raise ValueError(f"The demo takes 1 to {MAX_ROWS} rows. For more, use `rationale-hf explain`.")
        asked = self._queries(model, queries)

        def extract(sources: list[dict]) -> Iterator[list[Prediction]]:
            for source in sources:
                document = to_document(source)
                own = [document.query] if document.query and self.takes_query(model) else asked
                self._check(model, document.text, own)
                results = self._extractors[model]([source | {"query": query, "text_pair": None} for query in own])
                yield [prediction for result in results for prediction in result]

        lines = [line for entry in entries(rows) for line in explained(extract, [entry])]
        files = {
            "results.csv": sheet.header() + sheet.csv_rows(lines),
            "results.jsonl": "".join(json.dumps(line) + "\n" for line in lines),
            "review.html": review_page(lines),
        }
        for name, content in files.items():
            (folder / name).write_text(content, encoding="utf-8", errors="replace", newline="")
        return lines

    def _queries(self, model: str, queries: str) -> list:
        if model not in self._extractors:
            raise ValueError("Choose one of the listed models.")
        lines = [line.strip() for line in queries.splitlines() if line.strip()] if self.takes_query(model) else []
        return list(dict.fromkeys(lines)) or [None]

    def _check(self, model: str, text: str, queries: Sequence) -> None:
        most = MAX_TAGGED_CHARACTERS if self.kind(model) == "tagger" else MAX_CHARACTERS
        if len(text) > most:
            raise ValueError(f"The text has {len(text):,} characters, and the demo takes {most:,} for this model.")
        if not text.strip():
            raise ValueError("Type or paste a text first.")
        if self.takes_query(model) and queries == [None]:
            raise ValueError("This model checks a statement against the text. Type one, such as: There is a mass.")
        if len(queries) > MAX_QUERIES or any(len("".join(query or "")) > MAX_QUERY_CHARACTERS for query in queries):
            raise ValueError(
                f"The demo takes {MAX_QUERIES} statements, of up to {MAX_QUERY_CHARACTERS} characters each."
            )


def _without_findings(extractor: EvidenceExtractionPipeline) -> EvidenceExtractionPipeline:
    """The demo checks statements, also with a model that carries findings."""
    if not explainer_of(extractor).options.findings:
        return extractor
    return EvidenceExtractionPipeline(extractor.model, extractor.tokenizer, device=extractor.device, findings=None)

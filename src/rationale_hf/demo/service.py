"""What the demo does for a visitor, within its limits. It keeps nothing between calls."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rationale_hf.batch import Line, entries, explained
from rationale_hf.data.reading import read_records
from rationale_hf.explain import attribute, find_cases, rank_all
from rationale_hf.options import Options
from rationale_hf.pipeline import as_pipeline
from rationale_hf.probe import Probe
from rationale_hf.report import sheet
from rationale_hf.report.page import review_page
from rationale_hf.results import Prediction
from rationale_hf.selection.case import Case, as_keep
from rationale_hf.selection.prediction import to_prediction
from rationale_hf.selection.verifier import select, verify
from rationale_hf.tasks import Reading, is_tagger, task_for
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
        self._extractors = {name: as_pipeline(name) for name in models}
        self.models = list(self._extractors)

    def kind(self, model: str) -> str:
        """One of "tagger", "nli" and "classifier"."""
        found = self._extractors[model].model
        if is_tagger(found):
            return "tagger"
        return (
            "nli" if any(name.lower().startswith("entail") for name in found.config.id2label.values()) else "classifier"
        )

    def takes_query(self, model: str) -> bool:
        extractor = self._extractors[model]
        trained = getattr(extractor.model.config, "rationale_hf", {}).get("training", {})
        return not extractor._options.candidate_labels and (self.kind(model) == "nli" or bool(trained.get("query")))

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
        with self._case(answer) as (probe, case, options):
            options = options.updated({"method": method})
            cases = attribute(probe, [case.claim], options)
            rank_all(probe, cases, options)
            (verdict,) = verify(probe, cases, select(probe, cases, options.select))
        return to_prediction(cases[0], verdict, method, options.select)

    def reading(self, answer: Answer, kept: Sequence[int]) -> Reading:
        """The claim on the units that a visitor ticked."""
        with self._case(answer) as (probe, case, _):
            return probe.read([(case.claim, as_keep(set(kept) & set(case.claim.everything)))])[0]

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
            "results.csv": sheet.HEADER + sheet.csv_rows(lines),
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

    @contextmanager
    def _case(self, answer: Answer) -> Iterator[tuple[Probe, Case, Options]]:
        runner, options = self._extractors[answer.model]._runner, self._extractors[answer.model]._options
        documents = [to_document({"text": answer.text, "query": answer.query})]
        # Only a FRESH model's prediction depends on the method.
        finding = options if runner.selector else options.updated({"method": "random", "ranking": None})
        with runner.session():
            probe = Probe(runner)
            (cases,) = find_cases(probe, task_for(runner.model, runner.layout, options), documents, finding)
            yield probe, cases[answer.position], options

"""What the demo does for a visitor, within its limits. It keeps nothing between calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rationale_hf.claims.flow import Flow
from rationale_hf.clinical.entries import Findings
from rationale_hf.clinical.finder import Finder
from rationale_hf.demo.examples import FINDINGS, STATEMENTS
from rationale_hf.demo.typed import typed_findings
from rationale_hf.models.settings import settings_of
from rationale_hf.pipeline import EvidenceExtractionPipeline, as_pipeline, explainer_of, flow_of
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
MAX_FINDINGS = 30

_MODES = {"nli": [FINDINGS, STATEMENTS], "prompted": [FINDINGS], "question": [STATEMENTS]}
_EXAMPLE_KINDS = {"prompted": "classifier"}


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
        self._as_saved = {name: as_pipeline(name) for name in dict.fromkeys(models)}
        self._extractors = {name: _without_findings(extractor) for name, extractor in self._as_saved.items()}
        self.models = list(self._extractors)

    def kinds(self, model: str) -> list[str]:
        """The examples that suit it: "findings", and one of "tagger", "nli" and "classifier"."""
        kind, modes = explainer_of(self._extractors[model]).task.kind, self.modes(model)
        return ["findings"] * (FINDINGS in modes) + [_EXAMPLE_KINDS.get(kind, kind)] * (modes != [FINDINGS])

    def modes(self, model: str) -> list[str]:
        """What it can be asked for. A model that needs only the text has none."""
        if model not in self._extractors:
            raise ValueError("Choose one of the listed models.")
        explainer = explainer_of(self._extractors[model])
        settings = settings_of(explainer.runner.model.config)
        if settings.get("taught"):
            return [FINDINGS]
        if explainer.options.candidate_labels:
            return [STATEMENTS] * ("{query}" in (explainer.options.prompt or ""))
        if explainer.task.kind in _MODES:
            return _MODES[explainer.task.kind]
        return [STATEMENTS] * bool(settings.get("training", {}).get("query"))

    def mode(self, model: str, wanted: str) -> str:
        modes = self.modes(model) or [STATEMENTS]
        return wanted if wanted in modes else modes[0]

    def own_findings(self, model: str) -> Findings:
        return explainer_of(self._as_saved[model]).options.findings or {}

    def findings(self, model: str, typed: str) -> Findings:
        stored, lines = self.own_findings(model), _lines(typed)
        if len(lines) > MAX_FINDINGS + len(stored) or any(len(line) > MAX_QUERY_CHARACTERS for line in lines):
            raise ValueError(
                f"The demo takes {MAX_FINDINGS} findings, of up to {MAX_QUERY_CHARACTERS} characters each."
            )
        if not (lines or stored):
            raise ValueError("Type a finding to look for, such as: pleural effusion")
        findings = typed_findings(lines, stored) if lines else stored
        if len(findings) > MAX_FINDINGS + len(stored):
            raise ValueError(f"These are {len(findings)} findings, and the demo takes {MAX_FINDINGS}.")
        return findings

    def statements(self, model: str, typed: str) -> list[Any]:
        if STATEMENTS not in self.modes(model):
            return [None]
        if not (lines := _lines(typed)):
            raise ValueError("This model checks a statement against the text. Type one, such as: There is a mass.")
        return lines

    def explain(self, model: str, text: str, queries: str, mode: str = STATEMENTS) -> list[Answer]:
        """`queries` has one per line."""
        if self.mode(model, mode) == FINDINGS:
            answers = self.read_findings(model, text, self.findings(model, queries))
            return [Answer(model, text, None, position, prediction) for position, prediction in enumerate(answers)]
        asked = self.statements(model, queries)
        return [
            Answer(model, text, query, position, prediction)
            for query, result in zip(asked, self.ask(model, {"text": text}, asked), strict=True)
            for position, prediction in enumerate(result)
        ]

    def flow(self, model: str, findings: Findings) -> Flow:
        return flow_of(self._as_saved[model], findings=findings)

    def read_findings(self, model: str, text: str, findings: Findings) -> list[Prediction]:
        self._check(model, text)
        return self._as_saved[model](text, findings=findings)

    def ask(self, model: str, source: Mapping[str, Any], queries: Sequence[Any]) -> list[list[Prediction]]:
        self._check(model, to_document(source).text)
        if len(queries) > MAX_QUERIES or any(len("".join(query or "")) > MAX_QUERY_CHARACTERS for query in queries):
            raise ValueError(
                f"The demo takes {MAX_QUERIES} statements, of up to {MAX_QUERY_CHARACTERS} characters each."
            )
        return self._extractors[model]([{**source, "query": query, "text_pair": None} for query in queries])

    def looks_foreign(self, answer: Answer) -> bool:
        in_english = explainer_of(self._extractors[answer.model]).options.language == "en"
        return in_english and bool(Finder().grammar.cues.lists["scope", "foreign"].search(answer.text))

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
            document = to_document({"text": answer.text, "query": answer.query})
            (cases,) = explainer.predict([document], narrowed=True, phrases=True)
            claim = cases[answer.position].claim
            return explainer.read([(claim, as_keep(set(kept) & set(claim.everything)))])[0]

    def _check(self, model: str, text: str) -> None:
        most = MAX_TAGGED_CHARACTERS if "tagger" in self.kinds(model) else MAX_CHARACTERS
        if len(text) > most:
            raise ValueError(f"The text has {len(text):,} characters, and the demo takes {most:,} for this model.")
        if not text.strip():
            raise ValueError("Type or paste a text first.")


def _lines(typed: str) -> list[str]:
    return list(dict.fromkeys(line.strip() for line in typed.splitlines() if line.strip()))


def _without_findings(extractor: EvidenceExtractionPipeline) -> EvidenceExtractionPipeline:
    """For statements, which a model that carries findings can check too."""
    if not explainer_of(extractor).options.findings:
        return extractor
    return EvidenceExtractionPipeline(extractor.model, extractor.tokenizer, device=extractor.device, findings=None)

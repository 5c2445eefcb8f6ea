"""The reader that a taught model begins with."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from transformers import AutoConfig, pipeline

from rationale_hf.calls.options import options_of
from rationale_hf.findings.flow import FindingsFlow
from rationale_hf.models.adapters import is_adapter
from rationale_hf.models.auto import AutoModelForEvidenceExtraction
from rationale_hf.models.settings import settings_of, update_settings
from rationale_hf.pipeline import TASK, EvidenceExtractionPipeline, flow_of
from rationale_hf.probe.encoders import EMBEDDER
from rationale_hf.tasks import head_named
from rationale_hf.tasks.labels import nli_column
from rationale_hf.teaching.lessons import Cell, Lessons, Read
from rationale_hf.text.document import Document


@dataclass(frozen=True)
class Start:
    extractor: Any  # a pipeline, whose model's settings become those of the taught one
    name: str | None  # the model's; None where the rules read alone
    made_the_run: bool

    def settle(self, lessons: Lessons, reader: str) -> None:
        """Make it a taught model of these findings, which has learned nothing new as yet."""
        config = self.extractor.model.config
        public = self.name and (Path(self.name).resolve().name if Path(self.name).exists() else self.name)
        taught = settings_of(config).get("taught", {"reader": reader, "began_with": public})
        folded = {name.casefold() for name in lessons.findings}
        earlier = {name: entry for name, entry in taught.get("findings", {}).items() if name.casefold() not in folded}
        if "leads" in taught and (new := folded - {name.casefold() for name in taught["findings"]}):
            raise ValueError(f"{self.name} was not taught {min(new)!r}. Leave --model out, or give the run's own.")
        changes = lessons.options | {"reader": None} | ({"shortlist": False} if lessons.without_embedder else {})
        options = options_of(config).updated(changes).stored()
        update_settings(
            config, options=options, taught=taught | {"findings": earlier | lessons.findings}, evaluation={}
        )


def starting_reader(lessons: Lessons, given: str | None, **loading: Any) -> Start:
    """The given model if it reads findings, or else the one that made the run, or else the rules."""
    about = lessons.ledger.results.about
    reader, revision = about.get("reader", "auto"), about.get("revision")
    for name, hub in _candidates(lessons, given):
        known = Path(name).name == Path(about.get("model") or "").name and reader != "rules"
        if known if is_adapter(name, hub) else _reads_findings(name, hub, bool(loading.get("trust_remote_code"))):
            extractor = pipeline(TASK, model=name, revision=hub.get("revision"), **loading)
            same = revision and revision in (hub.get("revision"), f"sha256:{extractor._runner.digest()}")
            start = Start(extractor, name, bool(same))
            start.settle(lessons, "model" if reader == "model" else "auto")
            return start
    if reader != "rules":
        warnings.warn(
            f"The model that made this run, {about.get('model', 'which it does not name')}, is not at hand, so the "
            "taught model begins with the rules alone. To begin with that model, give its folder in --model.",
            stacklevel=2,
        )
    # A model folder must hold weights. These are never run.
    model = AutoModelForEvidenceExtraction.from_pretrained(
        given or EMBEDDER, task="sequence", trust_remote_code=loading.get("trust_remote_code")
    )
    start = Start(EvidenceExtractionPipeline(model, device="cpu"), None, reader == "rules")
    start.settle(lessons, "rules")
    return start


def reading_flow(start: Start) -> FindingsFlow:
    """Under the settings that its model has now."""
    stored = settings_of(start.extractor.model.config)["options"]
    flow = flow_of(start.extractor, **{"reader": None, "rules": None, "language": None} | stored)
    assert isinstance(flow, FindingsFlow)
    return flow


def read_by(flow: FindingsFlow, cells: Sequence[Cell]) -> list[Read]:
    """As `Lessons.as_stored`, by running the reader."""
    return [[(weighed.mention, weighed.label) for weighed in answer.mentions] for answer in answers(flow, cells)]


def answers(flow: FindingsFlow, cells: Sequence[Cell]) -> list[Any]:
    with flow.afresh().session() as reading:
        documents = (Document(cell.report.text, None, tuple(cell.report.units)) for cell in cells)
        return reading.predictor().answers([(text, [cell.name]) for text, cell in zip(documents, cells, strict=True)])


def _candidates(lessons: Lessons, given: str | None) -> Iterator[tuple[str, dict[str, Any]]]:
    """A run names a model from the Hub with its commit, and a folder by its last part alone."""
    results = lessons.ledger.results
    name, revision = results.about.get("model") or "", results.about.get("revision") or ""
    from_hub = bool(revision) and not revision.startswith("sha256:")
    if given and not (from_hub and given == name):
        yield given, {}
    if results.about.get("reader") == "rules":
        return
    if from_hub:
        yield name, {"revision": revision}
    elif (
        "/" in name and "version" not in results.about and isinstance(try_to_load_from_cache(name, "config.json"), str)
    ):
        yield name, {}  # earlier releases recorded no commit
    for folder in (results.path.parent / name, Path(name)) if name else ():
        if (folder / "config.json").is_file():
            yield str(folder), {}


def _reads_findings(name: str, hub: dict[str, Any], trusted: bool) -> bool:
    config = AutoConfig.from_pretrained(name, trust_remote_code=trusted, **hub)
    labels = list(config.id2label.values())
    prompted = head_named(config.architectures or []) == "prompt"
    return prompted or "taught" in settings_of(config) or nli_column(labels, "entail") is not None

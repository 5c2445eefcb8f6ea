"""The "evidence-extraction" task."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

from transformers import Pipeline, pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from rationale_hf.calls.features import predictions_feature
from rationale_hf.calls.options import options_of
from rationale_hf.claims.explainer import Explainer
from rationale_hf.claims.flow import Flow
from rationale_hf.models.adapters import unwrapped
from rationale_hf.models.auto import TrainedClassifier, settle_dtype
from rationale_hf.models.flows import flow_for
from rationale_hf.models.folder import push, save
from rationale_hf.models.settings import DEFAULT_MODEL, KEY, settings_of, update_settings
from rationale_hf.probe import Elsewhere, scorer_for
from rationale_hf.results import Prediction

TASK = "evidence-extraction"


class EvidenceExtractionPipeline(Pipeline):
    """Each label or entity with the units of text that it rests on, verified by running the model on them alone.

    Options may be given here or in each call; docs/reference.md lists them.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        model = unwrapped(model)
        tokenizer = getattr(model, "tokenizer", None) if tokenizer is None else tokenizer
        if isinstance(model, Elsewhere):
            kwargs["device"] = model.device
        elif tokenizer is None:
            raise ValueError("This model came without a tokenizer. Pass `tokenizer=`.")
        for loading in ("local_files_only", "device_map"):  # `pipeline()` has used these, and passes them on
            kwargs.pop(loading, None)
        batch_size = kwargs.get("batch_size")
        super().__init__(model, tokenizer, **kwargs)
        settle_dtype(self.model)
        self._options = options_of(model.config).updated(self._forward_params | _given(batch_size=batch_size))
        self._runner = scorer_for(self.model, self.tokenizer)
        flow_of(self)  # refuses now what every call would refuse

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """A text or a dict gives `list[Prediction]`; a list gives a list of those; any other iterable streams."""
        return flow_of(self, **options)(inputs)

    @property
    def features(self) -> Any:
        """The type of one input's predictions, for the `features` of `datasets.Dataset.map`."""
        return predictions_feature(self._options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_runner"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._runner = scorer_for(self.model, self.tokenizer)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Save the model, the tokenizer and a model card, with this pipeline's options as the model's defaults."""
        with self._own_settings():
            save(self.model, self.tokenizer, save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Upload what `save_pretrained` writes."""
        with self._own_settings():
            return push(self.model, self.tokenizer, repo_id, **kwargs)

    @contextmanager
    def _own_settings(self) -> Iterator[None]:
        if isinstance(self.model, Elsewhere):
            raise ValueError("This pipeline's model runs in another process, so there is nothing here to save.")
        config = self.model.config
        before = settings_of(config)
        # What was measured with other options no longer describes the model.
        if self._options.updated({"precision": None}) != options_of(config):
            update_settings(config, options=self._options.stored(), evaluation={})
        try:
            yield
        finally:
            setattr(config, KEY, before)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, options, {}

    def preprocess(self, input_: Any) -> dict[str, Any]:
        return {"input": input_}

    def _forward(self, input_tensors: dict[str, Any], **options: Any) -> list[Prediction]:
        return next(flow_of(self, **options).explain([input_tensors["input"]]))

    def postprocess(self, model_outputs: list[Prediction]) -> list[Prediction]:
        return model_outputs


def as_pipeline(model: Any) -> EvidenceExtractionPipeline:
    """From a name, a folder, a model with its tokenizer attached, a server or a pipeline."""
    if isinstance(model, EvidenceExtractionPipeline):
        return model
    if isinstance(model, str | PathLike):
        return pipeline(TASK, model=str(model))
    model, tokenizer = (model.model, model.tokenizer) if isinstance(model, Pipeline) else (model, None)
    return EvidenceExtractionPipeline(
        model, tokenizer, device=None if getattr(model, "hf_device_map", None) else model.device
    )


def flow_of(model: Any, /, **options: Any) -> Flow:
    """For anything that `as_pipeline` takes."""
    extractor = as_pipeline(model)
    return flow_for(extractor._runner, extractor._options.updated(options))


def explainer_of(model: Any, /, **options: Any) -> Explainer:
    """The flow for labels and entities, even if the options hold findings."""
    extractor = as_pipeline(model)
    return Explainer(extractor._runner, extractor._options.updated(options))


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


PIPELINE_REGISTRY.register_pipeline(
    TASK,
    EvidenceExtractionPipeline,
    pt_model=TrainedClassifier,
    default={"model": (DEFAULT_MODEL, "main")},
    type="text",
)

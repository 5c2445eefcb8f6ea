"""Load any classifier, or start one from a bare encoder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer
from transformers.dynamic_module_utils import get_class_from_dynamic_module

from rationale_hf.data.rows import as_rows
from rationale_hf.models.adapters import adapted_task, is_adapter, load_adapter
from rationale_hf.models.folder import SELECTOR_FOLDER
from rationale_hf.models.heads import adopt, head_class
from rationale_hf.models.settings import ModelError, settings_of
from rationale_hf.tasks import head_named
from rationale_hf.tasks.tags import Scheme

# On a GPU, transformers would replace layers by the Hub's kernels, whose operations the methods and losses cannot see.
_LOADING = {"output_loading_info": True, "use_kernels": False}
_WIDENS = "_float32_on_a_cpu"
_HUB_ARGUMENTS = ("cache_dir", "local_files_only", "revision", "subfolder", "token", "trust_remote_code")
_TASKS = {"sequence": "ForSequenceClassification", "token": "ForTokenClassification"}
_ADAPTED = {
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
}


class AutoModelForEvidenceExtraction:
    """Gives a subclass of the stock sequence or token classifier, with `explain` and its tokenizer attached."""

    @classmethod
    def from_pretrained(
        cls, name: Any, *, task: str | None = None, dataset: Any = None, evidence_head: bool = False, **kwargs: Any
    ) -> Any:
        """`task` ("sequence" or "token") is the checkpoint's unless given. `dataset` sets the task and the labels from
        training rows. `evidence_head` adds an untrained one. Other arguments are those of the stock Auto classes.
        """
        model, _ = _load(str(name), task, dataset, kwargs)
        adopt(model, model.tokenizer, evidence_head)
        return model


class TrainedClassifier:
    """The pipeline's loader. It refuses a checkpoint that would leave the classifier's weights random."""

    @classmethod
    def from_pretrained(cls, name: Any, **kwargs: Any) -> Any:
        auto = _other_head(str(name), kwargs)
        # A CPU is several times slower in float16, and a language model's probabilities are coarse in bfloat16.
        widens = kwargs.get("dtype", "auto") == "auto" and bool(auto or in_float16(name, kwargs))
        if widens and not torch.accelerator.is_available():
            kwargs["dtype"] = torch.float32
        model, missing = _load_other(auto, str(name), kwargs) if auto else _load(str(name), None, None, kwargs)
        if missing:
            raise ModelError(
                f"{name} has no trained classifier head: it lacks {', '.join(sorted(missing)[:4])}. "
                "Use a sequence or token classifier, or train one with `rationale-hf train`."
            )
        vars(model)[_WIDENS] = widens and torch.accelerator.is_available() and not getattr(model, "is_quantized", False)
        return model


def settle_dtype(model: Any) -> None:
    """The loader is not told the device, so beside a GPU it cannot know that a model will stay on the CPU."""
    if vars(model).pop(_WIDENS, False) and model.device.type == "cpu":
        for part in filter(None, (model, vars(model).get("selector"))):
            part.float()


def in_float16(name: Any, kwargs: Mapping[str, Any]) -> bool:
    """Whether the checkpoint is stored so."""
    hub = _hub(kwargs)
    return not is_adapter(str(name), hub) and AutoConfig.from_pretrained(str(name), **hub).dtype == torch.float16


def _hub(kwargs: Mapping[str, Any]) -> dict[str, Any]:
    return {key: kwargs[key] for key in _HUB_ARGUMENTS if key in kwargs}


def _other_head(name: str, kwargs: Mapping[str, Any]) -> Any:
    """The Auto class for a checkpoint that answers questions or writes text. None for a classifier."""
    hub = _hub(kwargs)
    if is_adapter(name, hub):
        task = adapted_task(name, hub)
        return getattr(transformers, _ADAPTED[task]) if task in _ADAPTED else None
    config = AutoConfig.from_pretrained(name, **hub)
    head = head_named(config.architectures or [])
    if head == "prompt":
        return transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    return transformers.AutoModelForQuestionAnswering if head == "question" else None


def _load_other(auto: Any, name: str, kwargs: dict[str, Any]) -> tuple[Any, set[str]]:
    hub = _hub(kwargs)
    if is_adapter(name, hub):
        arguments = {key: value for key, value in kwargs.items() if key not in ("revision", "subfolder")}
        model, missing = load_adapter(name, hub, lambda base, *_: _load_other(auto, base, arguments))
    else:
        model, info = auto.from_pretrained(name, **_LOADING | kwargs)
        model.tokenizer, missing = None, set(info["missing_keys"])
    _attach_tokenizer(model, name, hub)
    return model, missing


def _attach_tokenizer(model: Any, name: str, hub: Mapping[str, Any]) -> None:
    with suppress(OSError, ValueError):  # the tokenizer may be kept elsewhere, and passed in later
        tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        # With no tokenizer files, transformers builds one that knows only the special tokens.
        model.tokenizer = tokenizer if len(tokenizer) > len(tokenizer.all_special_ids) + 1 else model.tokenizer


def _load(name: str, task: str | None, dataset: Any, kwargs: dict[str, Any]) -> tuple[Any, set[str]]:
    if task not in (None, *_TASKS):
        raise ValueError(f"Unknown task {task!r}. Valid values: {', '.join(_TASKS)}.")
    hub = _hub(kwargs)

    def base(base_name: str, own_task: str | None, labels: int | None) -> tuple[Any, set[str]]:
        """An adapter has the head's weights, but its labels' names only if a config was saved beside it."""
        arguments = {key: value for key, value in kwargs.items() if key not in ("revision", "subfolder")}
        if Path(name, "config.json").is_file():
            arguments = {"config": AutoConfig.from_pretrained(name, **hub)} | arguments
        elif labels and not arguments.keys() & {"config", "id2label", "num_labels"} and dataset is None:
            arguments |= (
                {}
                if AutoConfig.from_pretrained(base_name, **_hub(arguments)).num_labels == labels
                else {"num_labels": labels}
            )
        return _load(base_name, task or own_task, dataset, {"ignore_mismatched_sizes": True} | arguments)

    model, missing = load_adapter(name, hub, base) if is_adapter(name, hub) else _weights(name, task, dataset, kwargs)
    _attach_tokenizer(model, name, hub)
    if settings_of(model.config).get("selector"):
        hub["subfolder"] = str(PurePosixPath(hub.get("subfolder") or "", SELECTOR_FOLDER))
        vars(model)["selector"] = TrainedClassifier.from_pretrained(name, dtype=model.dtype, **hub)
    return model, missing


def _weights(name: str, task: str | None, dataset: Any, kwargs: dict[str, Any]) -> tuple[Any, set[str]]:
    config = kwargs.get("config") or AutoConfig.from_pretrained(name, **_hub(kwargs))
    if any("PeftModel" in architecture for architecture in config.architectures or ()):
        raise ModelError(f"{name} was saved from a PEFT model without the adapter's settings. Train and save it again.")
    # The weights cannot tell: a tagger's head also fits a sequence classifier.
    own_code = getattr(config, "auto_map", None) or {}
    named = [
        *(config.architectures or ()),
        *(auto for auto, ref in own_code.items() if str(ref).rpartition(".")[2] in (config.architectures or ())),
    ]
    saved = next((t for t, suffix in _TASKS.items() if any(class_name.endswith(suffix) for class_name in named)), None)
    if dataset is not None:
        task, labelling = _labelling(dataset, config, saved)
        kwargs = labelling | kwargs
    loader = _loader(name, config, _TASKS[task or saved or "sequence"], kwargs)
    model, info = loader.from_pretrained(name, **_LOADING | kwargs)
    adopt(model, None)
    return model, {*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])}


def _loader(name: str, config: Any, suffix: str, kwargs: Mapping[str, Any]) -> Any:
    auto = getattr(transformers, "AutoModel" + suffix)
    own_class = (getattr(config, "auto_map", None) or {}).get(auto.__name__)
    if own_class and kwargs.get("trust_remote_code"):
        hub = {key: value for key, value in _hub(kwargs).items() if key != "trust_remote_code"}
        model_class = get_class_from_dynamic_module(own_class, name, **hub)
        model_class.register_for_auto_class(auto)
        model_class.config_class = type(config)
        return head_class(model_class, suffix)
    if own_class and kwargs.get("trust_remote_code") is None:
        raise ModelError(
            f"{name} has its own code, {own_class}, and the stock class may answer differently. "
            "If you trust that code, pass trust_remote_code=True (--trust-remote-code). "
            "trust_remote_code=False takes the stock class."
        )
    return head_class(auto._model_mapping[type(config)]) if type(config) in auto._model_mapping else auto


def _labelling(dataset: Iterable[Mapping[str, Any]], config: Any, saved: str | None) -> tuple[str, dict[str, Any]]:
    """The task and the config's labels for these rows. A head that already knows every label is kept."""
    names = list(config.id2label.values())
    rows = list(as_rows(dataset, Scheme(names).types if saved == "token" else names if saved else ()))
    if any(row.get("entities") is not None for row in rows):
        task, problem = "token", None
        seen = sorted({entity["label"] for row in rows for entity in row["entities"] or ()})
        known = set(Scheme(list(config.id2label.values())).types)
        names = ["O", *(f"{prefix}-{kind}" for kind in seen for prefix in "BI")]
    else:
        labels = [row["label"] for row in rows if row.get("label") is not None]
        multi_label = any(isinstance(label, list) for label in labels)
        task, problem = "sequence", "multi_label_classification" if multi_label else "single_label_classification"
        names = seen = sorted({name for label in labels for name in (label if multi_label else [label])})
        same_kind = multi_label == (config.problem_type == "multi_label_classification" or config.num_labels == 1)
        known = set(config.id2label.values()) if same_kind else set()
    if seen and saved == task and known.issuperset(seen):
        return task, {}
    if not seen or (len(seen) == 1 and problem == "single_label_classification"):
        raise ValueError(f"Training needs `entities`, or a `label` column with two or more values; found {seen}.")
    return task, {
        "id2label": dict(enumerate(names)),
        "label2id": {label: index for index, label in enumerate(names)},
        "problem_type": problem,
        "ignore_mismatched_sizes": True,
    }

"""Load any classifier, or start one from a bare encoder."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer

from rationale_hf.data.rows import as_rows
from rationale_hf.models.folder import SELECTOR_FOLDER
from rationale_hf.models.heads import adopt, head_class
from rationale_hf.models.settings import ModelError, settings_of
from rationale_hf.tasks.tags import Scheme

_HUB_ARGUMENTS = ("cache_dir", "local_files_only", "revision", "subfolder", "token", "trust_remote_code")
_TASKS = {"sequence": "ForSequenceClassification", "token": "ForTokenClassification"}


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
        if kwargs.get("dtype", "auto") == "auto" and not torch.accelerator.is_available() and in_float16(name, kwargs):
            kwargs["dtype"] = torch.float32  # a CPU is several times slower in float16
        model, missing = _load(str(name), None, None, kwargs)
        if missing:
            raise ModelError(
                f"{name} has no trained classifier head: it lacks {', '.join(sorted(missing)[:4])}. "
                "Use a sequence or token classifier, or train one with `rationale-hf train`."
            )
        return model


def in_float16(name: Any, kwargs: Mapping[str, Any]) -> bool:
    """Whether the checkpoint is stored so."""
    hub = {key: kwargs[key] for key in _HUB_ARGUMENTS if key in kwargs}
    return AutoConfig.from_pretrained(str(name), **hub).dtype == torch.float16


def _load(name: str, task: str | None, dataset: Any, kwargs: dict[str, Any]) -> tuple[Any, set[str]]:
    if task not in (None, *_TASKS):
        raise ValueError(f"Unknown task {task!r}. Valid values: {', '.join(_TASKS)}.")
    hub = {key: kwargs[key] for key in _HUB_ARGUMENTS if key in kwargs}
    config = kwargs.get("config") or AutoConfig.from_pretrained(name, **hub)
    # The weights cannot tell: a tagger's head also fits a sequence classifier.
    saved = next(
        (t for t, suffix in _TASKS.items() if any(a.endswith(suffix) for a in config.architectures or ())), None
    )
    if dataset is not None:
        task, labelling = _labelling(dataset, config, saved)
        kwargs = labelling | kwargs
    auto = getattr(transformers, "AutoModel" + _TASKS[task or saved or "sequence"])
    loader = head_class(auto._model_mapping[type(config)]) if type(config) in auto._model_mapping else auto
    model, info = loader.from_pretrained(name, output_loading_info=True, **kwargs)
    adopt(model, None)
    with suppress(OSError, ValueError):  # the tokenizer may be kept elsewhere, and passed in later
        tokenizer = AutoTokenizer.from_pretrained(name, **hub)
        # With no tokenizer files, transformers builds one that knows only the special tokens.
        model.tokenizer = tokenizer if len(tokenizer) > len(tokenizer.all_special_ids) + 1 else None
    if settings_of(model.config).get("selector"):
        hub["subfolder"] = str(PurePosixPath(hub.get("subfolder") or "", SELECTOR_FOLDER))
        vars(model)["selector"] = TrainedClassifier.from_pretrained(name, dtype=model.dtype, **hub)
    return model, set(info["missing_keys"])


def _labelling(dataset: Iterable[Mapping[str, Any]], config: Any, saved: str | None) -> tuple[str, dict[str, Any]]:
    """The task and the config's labels for these rows. A head that already knows every label is kept."""
    rows = list(as_rows(dataset))
    if any(row.get("entities") is not None for row in rows):
        task, problem = "token", None
        found = sorted({entity["label"] for row in rows for entity in row["entities"] or ()})
        known = set(Scheme(list(config.id2label.values())).types)
        names = ["O", *(f"{prefix}-{kind}" for kind in found for prefix in "BI")]
    else:
        labels = [row["label"] for row in rows if row.get("label") is not None]
        multi_label = any(isinstance(label, list) for label in labels)
        task, problem = "sequence", "multi_label_classification" if multi_label else "single_label_classification"
        names = found = sorted({name for label in labels for name in (label if multi_label else [label])})
        same_kind = multi_label == (config.problem_type == "multi_label_classification" or config.num_labels == 1)
        known = set(config.id2label.values()) if same_kind else set()
    if found and saved == task and known.issuperset(found):
        return task, {}
    if not found or (len(found) == 1 and problem == "single_label_classification"):
        raise ValueError(f"Training needs `entities`, or a `label` column with two or more values; found {found}.")
    return task, {
        "id2label": dict(enumerate(names)),
        "label2id": {label: index for index, label in enumerate(names)},
        "problem_type": problem,
        "ignore_mismatched_sizes": True,
    }

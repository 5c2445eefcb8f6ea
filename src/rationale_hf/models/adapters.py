"""PEFT adapters, and other wrappers around a classifier."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from transformers.utils import find_adapter_config_file

from rationale_hf.models.settings import ModelError

_HEADS = ("classifier.weight", "classifier.out_proj.weight", "score.weight")
_TASKS: dict[Any, str] = {"SEQ_CLS": "sequence", "TOKEN_CLS": "token"}


def unwrapped(model: Any) -> Any:
    """The classifier inside a compiled or a PEFT model. Adapters are part of its layers, so they still apply."""
    model = getattr(model, "_orig_mod", model)
    if not hasattr(model, "get_base_model"):
        return model
    _require_mergeable(model.active_peft_config)
    return model.get_base_model()


def is_adapted(model: Any) -> bool:
    return any(hasattr(module, "get_base_layer") for module in model.modules())


def merged(model: Any) -> Any:
    """A copy whose adapters are added into its weights, so that it loads as a stock model."""
    from peft.tuners.tuners_utils import BaseTunerLayer
    from peft.utils.other import AuxiliaryTrainingWrapper

    def merge(parent: Any) -> None:
        for name, module in parent.named_children():
            if isinstance(module, AuxiliaryTrainingWrapper):  # such as a head that is trained whole
                module = module.unload_and_optionally_merge_module(merge=True, safe_merge=True, adapter_names=None)
            if isinstance(module, BaseTunerLayer):
                module.merge(safe_merge=True)
                module = module.get_base_layer()
            setattr(parent, name, module)
            merge(module)

    model = deepcopy(model)
    merge(model)
    model._hf_peft_config_loaded = False
    vars(model).pop("peft_config", None)
    return model


def is_adapter(name: str, hub: Mapping[str, Any]) -> bool:
    whole = any(Path(name).glob("model*.safetensors"))
    return not whole and find_adapter_config_file(name, **_for_files(hub)) is not None


def adapted_task(name: str, hub: Mapping[str, Any]) -> Any:
    return json.loads(Path(find_adapter_config_file(name, **_for_files(hub))).read_bytes()).get("task_type")


def load_adapter(
    name: str, hub: Mapping[str, Any], load_base: Callable[[str, str | None, int | None], tuple[Any, set[str]]]
) -> tuple[Any, set[str]]:
    """The base model with the adapter merged in, and the weights that neither of them has."""
    try:
        from peft import PeftConfig, PeftModel, load_peft_weights
    except ModuleNotFoundError:
        raise ModelError(f"{name} is an adapter. To load it, install this package with its `peft` extra.") from None
    hub = _for_files(hub)
    config, weights = PeftConfig.from_pretrained(name, **hub), load_peft_weights(name, device="cpu", **hub)
    _require_mergeable(config)
    if not config.base_model_name_or_path:
        raise ModelError(
            f"The adapter {name} does not name its base model. Set base_model_name_or_path in adapter_config.json."
        )
    labels = next((len(weight) for key, weight in weights.items() if key.endswith(_HEADS)), None)
    base, missing = load_base(
        config.base_model_name_or_path, _TASKS.get(getattr(config.task_type, "value", config.task_type)), labels
    )
    model = merged(PeftModel.from_pretrained(base, name, **hub).get_base_model())
    return model.requires_grad_(True), {key for key in missing if not any(stored.endswith(key) for stored in weights)}


def _for_files(hub: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in hub.items() if key != "trust_remote_code" and value is not None}


def _require_mergeable(config: Any) -> None:
    if config.is_prompt_learning:
        raise ModelError(
            f"{type(config).__name__} adds tokens to the input, which cannot be explained. "
            "Use an adapter that changes weights, such as LoRA or IA3."
        )

"""Write a model folder that loads with this package, without it, and with `trust_remote_code=True`."""

import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi
from huggingface_hub.errors import RemoteEntryNotFoundError, RevisionNotFoundError
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import custom_object_save

from rationale_hf.models.adapters import is_adapted, merged
from rationale_hf.models.card import CARD_ARGUMENTS, write_card
from rationale_hf.models.settings import KEY, settings_of, update_settings

SELECTOR_FOLDER = "selector"

_SHIM_ENTRY = "register_evidence.Loader"
# `pipeline()` loads the config before it looks the task up, so loading the config can register the task.
_SHIM = '''"""Registers the "evidence-extraction" pipeline when this model is loaded with trust_remote_code=True."""

import rationale_hf
from transformers import AutoConfig


class Loader:
    @classmethod
    def register_for_auto_class(cls, *args, **kwargs):
        pass

    @classmethod
    def from_pretrained(cls, path, **kwargs):
        return AutoConfig.from_pretrained(path, **{**kwargs, "trust_remote_code": False})
'''


def save(
    model: Any,
    tokenizer: Any,
    directory: Any,
    name: str | None = None,
    card: Mapping[str, Any] | None = None,
    **kwargs: Any,
) -> None:
    """`name` is what the card's example loads, if not the folder. `card` is for the card's metadata."""
    if is_adapted(model):
        model, kwargs = merged(model), kwargs | {"state_dict": None}
    folder, config = Path(directory), model.config
    folder.mkdir(parents=True, exist_ok=True)
    selector = getattr(model, "selector", None)
    update_settings(config, **({"selector": True} if selector else {}))
    own_class: Any = next((cls for cls in type(model).__mro__ if vars(cls).get("_auto_class")), None)
    if own_class:  # the checkpoint's own code goes with it
        custom_object_save(own_class, folder)
        entry = f"{own_class.__module__.rpartition('.')[2]}.{own_class.__name__}"
        config.auto_map = (getattr(config, "auto_map", None) or {}) | {own_class._auto_class: entry}
    # A backbone that brings its own code keeps its own entry.
    config.auto_map = {"AutoConfig": _SHIM_ENTRY} | (getattr(config, "auto_map", None) or {})
    # Old LayerNorm names would be written back otherwise, and Trainer skips those when it resumes.
    PreTrainedModel.save_pretrained(model, folder, **{"save_original_format": False, **kwargs})
    if not kwargs.get("is_main_process", True):
        return
    # transformers sorts the keys, and the order of findings and of their choices has a meaning.
    if "findings" in (options := settings_of(config).get("options", {})):
        saved = json.loads((folder / "config.json").read_bytes())
        saved[KEY]["options"]["findings"] = options["findings"]
        (folder / "config.json").write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")
    (folder / "register_evidence.py").write_text(_SHIM, encoding="utf-8")
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)
    if selector:
        save(selector, selector.tokenizer, folder / SELECTOR_FOLDER)
    write_card(config, folder, name or folder.resolve().name, {"tags": model.model_tags} | dict(card or {}))


def push(
    model: Any,
    tokenizer: Any,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    commit_message: str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_description: str | None = None,
    **saving: Any,
) -> Any:
    """The stock `push_to_hub` would replace the card and leave the tokenizer behind."""
    card = {key: value for key in CARD_ARGUMENTS if (value := saving.pop(key, None)) is not None}
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision not in (None, "main") and not create_pr:
        api.create_branch(repo_id, branch=str(revision), exist_ok=True)
    with TemporaryDirectory() as folder:
        with suppress(RemoteEntryNotFoundError, RevisionNotFoundError):  # what its owner wrote there must stay
            shutil.copy(api.hf_hub_download(repo_id, "README.md", revision=revision, force_download=True), folder)
        save(model, tokenizer, folder, repo_id, card, **saving)
        message = commit_message or "Upload the model with its evidence settings"
        return api.upload_folder(
            repo_id=repo_id,
            folder_path=folder,
            commit_message=message,
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        )

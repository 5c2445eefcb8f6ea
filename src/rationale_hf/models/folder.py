"""Write a model folder that loads with this package, without it, and with `trust_remote_code=True`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import HfApi
from transformers import PreTrainedModel

from rationale_hf.models.card import write_card
from rationale_hf.models.settings import update_settings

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


def save(model: Any, tokenizer: Any, directory: Any, name: str | None = None, **kwargs: Any) -> None:
    """`name` is what the card's example loads: a Hub repository, or else the folder's own name."""
    folder, config = Path(directory), model.config
    folder.mkdir(parents=True, exist_ok=True)
    selector = getattr(model, "selector", None)
    update_settings(config, **({"selector": True} if selector else {}))
    # A backbone that brings its own code keeps its own entry.
    config.auto_map = {"AutoConfig": _SHIM_ENTRY} | (getattr(config, "auto_map", None) or {})
    # Old LayerNorm names would be written back otherwise, and Trainer skips those when it resumes.
    PreTrainedModel.save_pretrained(model, folder, **{"save_original_format": False, **kwargs})
    if not kwargs.get("is_main_process", True):
        return
    (folder / "register_evidence.py").write_text(_SHIM, encoding="utf-8")
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)
    if selector:
        save(selector, selector.tokenizer, folder / SELECTOR_FOLDER)
    write_card(config, folder, name or folder.resolve().name)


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
    **saving: Any,
) -> Any:
    """The stock `push_to_hub` would replace the card and leave the tokenizer behind."""
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if revision not in (None, "main") and not create_pr:
        api.create_branch(repo_id, branch=str(revision), exist_ok=True)
    with TemporaryDirectory() as folder:
        save(model, tokenizer, folder, repo_id, **saving)
        message = commit_message or "Upload the model with its evidence settings"
        return api.upload_folder(
            repo_id=repo_id, folder_path=folder, commit_message=message, revision=revision, create_pr=create_pr
        )

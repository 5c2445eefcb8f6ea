"""How a trainer records its run and shares its model. The stock methods upload a pickle and replace our card."""

import hashlib
from pathlib import Path
from typing import Any

from huggingface_hub.utils import HFValidationError, validate_repo_id

from rationale_hf.models.adapters import is_adapted
from rationale_hf.models.card import write_card
from rationale_hf.models.folder import push
from rationale_hf.models.settings import settings_of
from rationale_hf.training.checkpoints import save_adapters

_RECORDED = (
    "learning_rate",
    "num_train_epochs",
    "max_steps",
    "train_batch_size",
    "gradient_accumulation_steps",
    "seed",
)


class Sharing:
    args: Any
    model: Any
    processing_class: Any
    train_dataset: Any
    losses: Any
    _rows_with_evidence: int

    def push_to_hub(self, commit_message: str | None = "End of training", blocking: bool = True, **kwargs: Any) -> Any:
        """Upload the model, its tokenizer, its evidence settings and its card to `args.hub_model_id`, and wait."""
        if not self.args.should_save:
            return None
        settings = {
            "private": self.args.hub_private_repo,
            "token": self.args.hub_token,
            "revision": self.args.hub_revision,
        }
        settings |= {name: value for name, value in kwargs.items() if value is not None}
        repo_id = self.args.hub_model_id or Path(self.args.output_dir).resolve().name
        return push(self.model, self.processing_class, repo_id, commit_message=commit_message, **settings)

    def create_model_card(self, model_name: str | None = None, **metadata: Any) -> None:
        if self.args.should_save:
            folder = Path(self.args.output_dir)
            self.model.config.architectures = [type(self.model).__name__]
            write_card(
                self.model.config, folder, model_name or self.args.hub_model_id or folder.resolve().name, metadata
            )

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Only the model is shared: a checkpoint's optimizer state is a pickle."""
        if self.args.hub_strategy != "end":
            self.push_to_hub(f"Training in progress, {Path(checkpoint_folder).name}")

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        if self.args.should_save:
            self.model.save_pretrained(output_dir or self.args.output_dir, state_dict=state_dict)
            if is_adapted(self.model) and Path(output_dir or "").name.startswith("checkpoint-"):
                save_adapters(self.model, output_dir)

    def _training_record(self) -> dict[str, Any]:
        arguments = {name: getattr(self.args, name) for name in _RECORDED}
        del arguments["num_train_epochs" if self.args.max_steps > 0 else "max_steps"]
        query = self.train_dataset[0].get("query")
        earlier = settings_of(self.model.config)
        return {
            "base_model": _hub_name(self.model.name_or_path) or earlier.get("training", {}).get("base_model"),
            "data": self.train_dataset.info.dataset_name,
            "rows": len(self.train_dataset),
            "digest": _digest(self.train_dataset),
            "rows_with_evidence": self._rows_with_evidence,
            "query": query and ("list" if isinstance(query, list) else "text"),
            "losses": [repr(loss) for loss in self.losses],
            "arguments": arguments,
        }


def _digest(rows: Any) -> str:
    """Of what the model learns from, in its order."""
    digest = hashlib.sha256()
    for row in rows:
        digest.update(
            ascii([row.get(name) for name in ("text", "query", "units", "label", "evidence", "entities")]).encode()
        )
    return digest.hexdigest()[:16]


def _hub_name(name: str) -> str | None:
    """A local path says nothing to a reader of the card, and may be private."""
    try:
        validate_repo_id(name)
    except HFValidationError:
        return None
    return None if Path(name).exists() else name

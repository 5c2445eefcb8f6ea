"""Find a checkpoint that was written to its end, check that it belongs to this run, and keep adapters' state in it."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file

from rationale_hf.models.adapters import is_adapted
from rationale_hf.models.settings import KEY, update_settings

_ADAPTERS = "trainable.safetensors"
_PARTS = {"digest": "training data", "rows": "number of rows", "losses": "losses", "base_model": "model"}


def last_whole_checkpoint(folder: Any) -> str | None:
    """The trainer's state is written last, so a checkpoint that a crash cut off has none, or half of one."""
    numbered = [
        (int(match[1]), path)
        for path in Path(folder).glob("*")
        if (match := re.fullmatch(r"checkpoint-(\d+)", path.name))
    ]
    return next((str(path) for _, path in sorted(numbered, reverse=True) if _is_whole(path)), None)


def check_same_run(checkpoint: Any, record: Mapping[str, Any], parts: Sequence[str]) -> None:
    """A part that the checkpoint did not record is passed over."""
    if not _is_whole(Path(checkpoint)):
        raise ValueError(f"{checkpoint} is not a whole checkpoint. Resume with True to take the last whole one.")
    config = Path(checkpoint, "config.json")
    earlier = json.loads(config.read_text(encoding="utf-8")).get(KEY, {}).get("training", {}) if config.exists() else {}
    if changed := [_PARTS[part] for part in parts if earlier.get(part, record[part]) != record[part]]:
        raise ValueError(
            f"Cannot resume from {checkpoint}: the {' and the '.join(changed)} changed. Train into another folder."
        )


def save_adapters(model: Any, checkpoint: Any) -> None:
    """The folder's own weights have the adapters merged in, and training could not go on from those."""
    trainable = {
        name: weight.detach().cpu().contiguous() for name, weight in model.named_parameters() if weight.requires_grad
    }
    save_file(trainable, Path(checkpoint, _ADAPTERS))


def load_adapters(model: Any, checkpoint: Any) -> None:
    if not Path(checkpoint, _ADAPTERS).exists():
        raise ValueError(f"{checkpoint} was trained without adapters, and this model has some.")
    if unknown := model.load_state_dict(load_file(Path(checkpoint, _ADAPTERS)), strict=False).unexpected_keys:
        raise ValueError(f"{checkpoint} was trained with other adapters; this model has no {unknown[0]}.")


def _is_whole(checkpoint: Path) -> bool:
    try:
        json.loads((checkpoint / "trainer_state.json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return False
    return True


class Resuming:
    """A trainer's checkpoints, where the model has adapters."""

    model: Any
    state: Any

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        if is_adapted(self.model):
            load_adapters(self.model, resume_from_checkpoint)
        else:
            super()._load_from_checkpoint(resume_from_checkpoint, model)  # type: ignore[misc]

    def _load_best_model(self) -> None:
        if is_adapted(self.model):
            load_adapters(self.model, self.state.best_model_checkpoint)
        else:
            super()._load_best_model()  # type: ignore[misc]
        update_settings(self.model.config, evaluation={})  # it was measured on the last weights, not on these

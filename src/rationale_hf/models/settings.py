"""What this package keeps in a model's config, all under one key."""

from typing import Any

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
KEY = "rationale_hf"
FOLDER_FORMAT = 1


class ModelError(Exception):
    """A checkpoint that cannot be used. It is no ValueError, which `pipeline()` would swallow to try another class."""


def settings_of(config: Any) -> dict[str, Any]:
    settings = getattr(config, KEY, None) or {}
    if settings.get("format", FOLDER_FORMAT) != FOLDER_FORMAT:
        raise ModelError(
            f"This model was saved in format {settings['format']} and this release reads format {FOLDER_FORMAT}. "
            "Upgrade rationale-hf."
        )
    return settings


def update_settings(config: Any, **changes: Any) -> None:
    setattr(config, KEY, {**settings_of(config), "format": FOLDER_FORMAT, **changes})

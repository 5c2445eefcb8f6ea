"""What the readers of Word documents and of PDFs share."""

from importlib import import_module
from pathlib import Path
from typing import Any


def scan(path: Path, sign: str) -> ValueError:
    return ValueError(f"{path.name} looks like a scan: {sign}. Run text recognition (OCR) on it first.")


def library_for(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise ValueError(f"To read {path.name}, install this package with its `documents` extra.") from None

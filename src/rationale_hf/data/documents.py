"""The text of Word documents, and of PDFs that have a text layer."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from rationale_hf.data.record import parsing

_PICTURE = re.compile(
    r"----(?:Image alt text---->.*?<|[^\s-][^\n]*?\.\w{3,4}----)"
)  # what the library puts in a picture's place


def word_text(path: Path) -> str:
    """A line for each paragraph or table row, with tabs between a row's cells. Tracked changes count as accepted."""
    library = _library("docx2python", path)
    with (
        parsing(path, "is not a Word document, or has a password. Save it again as .docx"),
        library.docx2python(path, duplicate_merged_cells=False) as document,
    ):
        rows = [row for table in document.body for row in table]
    text = "\n".join("\t".join(("\n" if len(row) == 1 else " ").join(cell) for cell in row) for row in rows)
    if _PICTURE.search(text) and not _PICTURE.sub("", text).strip():
        raise _scan(path, "it has pictures and no text")
    return _PICTURE.sub("", text)


def pdf_text(path: Path) -> str:
    library = _library("pypdf", path)
    with parsing(path, "is not a whole PDF, or has a password"):
        pages = [(page.extract_text(), len(page.images)) for page in library.PdfReader(path).pages]
    if not any(text.strip() for text, _ in pages):
        raise _scan(path, "it has no text layer")
    if scanned := [number for number, (text, images) in enumerate(pages, 1) if images and not text.strip()]:
        raise _scan(path, f"page {scanned[0]} is a picture with no text layer")
    return "\n".join(text.strip("\n") for text, _ in pages)


def _scan(path: Path, sign: str) -> ValueError:
    return ValueError(f"{path.name} looks like a scan: {sign}. Run text recognition (OCR) on it first.")


def _library(name: str, path: Path) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise ValueError(f"To read {path.name}, install this package with its `documents` extra.") from None

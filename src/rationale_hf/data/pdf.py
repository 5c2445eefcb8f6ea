"""The text of a PDF that has a text layer, with what was filled into its form."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rationale_hf.data.documents import library_for, scan
from rationale_hf.data.record import parsing
from rationale_hf.text.grids import is_answer

_PUSH_BUTTON = 1 << 16
_SAME_LINE = 6  # points


class _Piece(NamedTuple):
    x: float
    y: float
    text: str
    name: str = ""  # a field's, for where no words are printed beside it


def pdf_text(path: Path) -> str:
    library = library_for("pypdf", path)
    with parsing(path, "is not a whole PDF, or has a password"):
        pages = [(_page_text(page), len(page.images)) for page in library.PdfReader(path).pages]
    if not any(text.strip() for text, _ in pages):
        raise scan(path, "it has no text layer")
    if scanned := [number for number, (text, images) in enumerate(pages, 1) if images and not text.strip()]:
        raise scan(path, f"page {scanned[0]} is a picture with no text layer")
    return "\n".join(text.strip("\n") for text, _ in pages)


def _page_text(page: Any) -> str:
    """A field's value is put where it stands on the page, beside its question. So is a column of answers."""
    pieces = list(_fields(page))

    def keep(text: str, outer: list[float], inner: list[float], *_: Any) -> None:
        x, y = (inner[4] * outer[axis] + inner[5] * outer[axis + 2] + outer[axis + 4] for axis in (0, 1))
        pieces.extend([_Piece(x, y, text.strip())] * bool(text.strip()))

    has_fields, as_drawn = bool(pieces), page.extract_text(visitor_text=keep)
    answers = (is_answer(line.strip()) for line in as_drawn.split("\n"))
    if not (has_fields or any(map(all, pairwise(answers)))):
        return as_drawn
    lines: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda piece: -piece.y):
        if not lines or lines[-1][0].y - piece.y > _SAME_LINE:
            lines.append([])
        lines[-1].append(piece)
    return "\n".join(map(_line, lines))


def _line(pieces: list[_Piece]) -> str:
    pieces = sorted(pieces, key=lambda piece: piece.x)
    if all(piece.name for piece in pieces):
        return "\n".join(f"{p.text} {p.name}" if p.text in "☐☒" else f"{p.name}: {p.text}" for p in pieces)
    line = ""
    for piece in pieces:  # an answer needs a colon before it, or "Effusion No" would be read as an effusion
        line += ":" * bool(piece.name and piece.text not in "☐☒" and line[-1:].isalpha()) + f" {piece.text}"
    return line.strip()


def _fields(page: Any) -> Iterator[_Piece]:
    for widget in (note.get_object() for note in page.annotations or ()):
        if widget.get("/Subtype") != "/Widget":
            continue
        kind, value = widget.get_inherited("/FT"), widget.get_inherited("/V")
        if kind == "/Btn" and not widget.get_inherited("/Ff", 0) & _PUSH_BUTTON:
            text = "☐" if widget.get("/AS", value) in (None, "/Off") else "☒"
        elif kind in ("/Tx", "/Ch"):
            text = (", ".join(map(str, value)) if isinstance(value, list) else str(value or "")).strip() or "___"
        else:
            continue
        left, bottom, _, top = map(float, widget["/Rect"])
        name = widget.get_inherited("/TU") or widget.get_inherited("/T") or "Field"
        first_line = max(min(bottom, top) + 3, max(bottom, top) - 15)
        yield _Piece(left, first_line, text.replace("\r\n", "\n").replace("\r", "\n"), str(name).replace("_", " "))

"""The text of a Word document, as its reader sees it."""

import io
import re
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from rationale_hf.data.documents import library_for, scan
from rationale_hf.data.record import parsing
from rationale_hf.data.symbols import drawn

_PICTURE = re.compile(
    r"----(?:Image alt text---->.*?<|[^\s-][^\n]*?\.\w{3,4}----)"
)  # what the library puts in a picture's place
_NOTE = re.compile(r"----(?:foot|end)note-?\d+----|^(?:foot|end)note-?\d+\)\s*")
_TEXT_PARTS = ("word/document", "word/footnotes", "word/endnotes")
_HIDING = ("vanish", "strike", "dstrike")


def word_text(path: Path) -> str:
    """A line for each paragraph or table row, with tabs between a row's cells. Tracked changes count as accepted."""
    library = library_for("docx2python", path)
    with (
        parsing(path, "is not a Word document, or has a password. Save it again as .docx"),
        library.docx2python(_as_seen(path), duplicate_merged_cells=False) as document,
    ):
        rows = [row for table in document.body for row in table]
        cells = (cell for table in (*document.footnotes, *document.endnotes) for row in table for cell in row)
        notes = [note for cell in cells for line in cell if (note := _NOTE.sub("", line).strip())]
    text = "\n".join("\t".join(("\n" if len(row) == 1 else " ").join(cell) for cell in row) for row in rows)
    if _PICTURE.search(text) and not _PICTURE.sub("", text).strip():
        raise scan(path, "it has pictures and no text")
    return "\n\n".join([_NOTE.sub("", _PICTURE.sub("", text)), *notes])


def _as_seen(path: Path) -> io.BytesIO:
    """The library reads hidden text, drops some characters and writes others as markup, so it gets a plainer copy."""
    from lxml import etree

    copy, parser = io.BytesIO(), etree.XMLParser(resolve_entities=False)
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        names = source.namelist()
        styles = etree.fromstring(source.read("word/styles.xml"), parser) if "word/styles.xml" in names else None
        hidden = {_value(s, "styleId") for s in ([] if styles is None else styles) if _hides(s.find("{*}rPr"))}
        for name in names:
            content = b"" if name.startswith("word/media/") else source.read(name)
            if name.startswith(_TEXT_PARTS) and name.endswith(".xml"):
                _plain(root := etree.fromstring(content, parser), hidden - {None})
                content = etree.tostring(root)
            target.writestr(name, content)
    return copy


def _plain(root: Any, hidden_styles: set[str | None]) -> None:
    from lxml import etree

    w = root.tag[: root.tag.index("}") + 1]
    etree.strip_elements(root, f"{w}moveFrom")
    etree.strip_tags(root, f"{w}hyperlink")
    for unfilled in root.findall(f".//{w}sdtPr/{w}showingPlcHdr"):  # "Choose an item." is no answer
        for index, prompt in enumerate(unfilled.getparent().getparent().iter(f"{w}t")):
            prompt.text = "" if index else "___"
    for run in list(root.iter(f"{w}r")):
        styles = {_value(run.find(f"{w}rPr/{w}rStyle")), _value(run.getparent().find(f"{w}pPr/{w}pStyle"))}
        if _hides(run.find(f"{w}rPr"), bool(styles & hidden_styles)):
            run.getparent().remove(run)
            continue
        font = _value(run.find(f"{w}rPr/{w}rFonts"), "ascii")
        for part in run:
            if part.tag == f"{w}noBreakHyphen":
                part.tag, part.text = f"{w}t", "-"
            elif part.tag == f"{w}sym":
                part.tag, part.text = f"{w}t", drawn(chr(int(_value(part, "char") or "0", 16)), _value(part, "font"))
            elif part.tag == f"{w}t" and part.text:
                raised = part.text.isdecimal() and _value(run.find(f"{w}rPr/{w}vertAlign")) == "superscript"
                part.text = "^" * raised + drawn(part.text, font)


def _hides(properties: Any, by_style: bool = False) -> bool:
    marks = [] if properties is None else [mark for name in _HIDING for mark in properties.findall(f"{{*}}{name}")]
    return any(_value(mark) not in ("0", "false", "off") for mark in marks) if marks else by_style


def _value(element: Any, name: str = "val") -> str | None:
    attributes = () if element is None else element.attrib.items()
    return next((value for key, value in attributes if key.endswith(f"}}{name}")), None)

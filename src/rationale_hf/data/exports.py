"""What annotation tools export: Prodigy, brat and BioC."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from rationale_hf.data.record import Record, at, blaming, json_items, json_lines, lines, parsing
from rationale_hf.data.spans import place
from rationale_hf.data.tables import files_in, name_the_rest, plain_text

_BRAT_SPAN = re.compile(r"T\w+\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
_UNTYPED = "entity"  # BioC does not require an annotation to have a type
_WIDEST_GAP = 100  # characters of padding between BioC's passages


def read_prodigy(path: Path) -> Iterator[Record]:
    """Accepted tasks, and rejected labels as negatives. Spans are evidence where a task has a label, else entities."""
    records = list(json_lines(path))
    labelled = {
        str(r.values.get("text")) for r in records if r.values.get("answer") == "accept" and "label" in r.values
    }
    for record in records:
        task, answer = record.values, record.values.get("answer", "accept")
        with blaming(record.where):
            row = None if record.error or answer != "accept" else _accepted(task)
            # A text that has an accepted label is a negative for every other label already.
            if answer == "reject" and "label" in task and "accept" not in task and str(task["text"]) not in labelled:
                row = {"label": [], "evidence": None, "text": task["text"]}
                labelled.add(str(task["text"]))
        if row or record.error:
            yield Record(record.where, row or {}, record.error)


def _accepted(task: dict[str, Any]) -> dict[str, Any]:
    spans = task.get("spans")
    if "accept" not in task and "label" not in task:
        keys = ("start", "end", "label", "text")
        return {
            "entities": [{key: span[key] for key in keys if key in span} for span in spans or ()],
            "text": task["text"],
        }
    label = task.get("accept", task.get("label"))
    if isinstance(label, list) and task.get("config", {}).get("choice_style") != "multiple":
        label = label[0] if len(label) == 1 else label or None
    return {"label": label, "evidence": spans, "text": task["text"]}


def read_brat(path: Path) -> Iterator[Record]:
    """A row for each text. Each fragment of a discontinuous entity is an entity; relations and events are left."""
    folder, pairs = path if path.is_dir() else path.parent, defaultdict[Path, dict[str, Path]](dict)
    for file in files_in(path, [".txt", ".ann"]) if path.is_dir() else folder.glob(glob.escape(path.stem) + ".*"):
        if path.is_dir() or file.stem == path.stem:
            pairs[file.with_suffix(".txt")][file.suffix.lower()] = file
    if path.is_dir():
        name_the_rest(path, (file for files in pairs.values() for file in files.values()))
    for expected, files in pairs.items():
        source, notes = files.get(".txt"), files.get(".ann")
        row = {"id": (source or notes or expected).relative_to(folder).as_posix()}
        if source is None:
            yield Record((notes or path).name, row, f"Its text, {expected.name}, is missing.")
            continue
        try:
            text = plain_text(source)
            entities = notes and [e for number, line in lines(notes) for e in _brat(at(notes, number), line, text)]
            yield Record(source.name, row | {"text": text, "entities": entities})
        except ValueError as error:
            yield Record(source.name, row, str(error))


def _brat(where: str, line: str, text: str) -> list[dict[str, Any]]:
    if not line.strip() or re.match(r"(?:[REAMN]\w+|[#*]\w*)\t", line):
        return []
    with blaming(where):
        if not (match := _BRAT_SPAN.fullmatch(line)):
            raise ValueError(f"expected an id, a tab, a type with offsets, a tab and a quote; got {line!r:.60}.")
        entities, quote = [], match[3]
        fragments = [tuple(map(int, fragment.split())) for fragment in match[2].split(";")]
        for index, (start, end) in enumerate(fragments, 1):  # the quote has the fragments joined by one space
            quoted, quote = (quote, "") if index == len(fragments) else (quote[: end - start], quote[end - start + 1 :])
            start, end = place({"start": start, "end": end, "text": quoted}, text)
            entities.append({"start": start, "end": end, "label": match[1]})
    return entities


def read_bioc(path: Path) -> Iterator[Record]:
    """A row for each document, with its passages at their offsets. Relations are passed over."""
    if path.suffix.lower() == ".xml":
        with parsing(path, "is not whole XML"):
            root = ElementTree.parse(path).getroot()
        if root.tag != "collection":
            raise ValueError(f"{path.name} is not BioC: its root is {root.tag!r:.40}, not 'collection'.")
        with blaming(path.name):
            documents = [_as_json(document) for document in root.findall("document")]
    else:
        with blaming(path.name):
            items = [record.values for record in json_items(path)]
            documents = [document for item in items for document in item.get("documents", [item])]
    for number, document in enumerate(documents, 1):
        with blaming(where := at(path, number, "document")):
            row = _bioc(document)
        yield Record(where, row)


def _as_json(element: ElementTree.Element) -> dict[str, Any]:
    """BioC's XML in the shape of its JSON."""
    parts = {
        f"{tag}s": [_as_json(part) for part in element.findall(tag)] for tag in ("passage", "sentence", "annotation")
    }
    return parts | {
        "id": element.findtext("id"),
        "offset": element.findtext("offset"),
        "text": None if (text := element.find("text")) is None else "".join(text.itertext()),
        "infons": {infon.get("key"): infon.text for infon in element.findall("infon")},
        "locations": [location.attrib for location in element.findall("location")],
    }


def _bioc(document: dict[str, Any]) -> dict[str, Any]:
    text, placed, notes = "", [], list(document.get("annotations") or ())
    for passage in document["passages"]:
        sentences = passage.get("sentences") or []
        notes += [note for part in (passage, *sentences) for note in part.get("annotations") or ()]
        for part in [passage] if passage.get("text") else sentences:
            offset = int(part["offset"])
            text += "\n" * min(max(offset - len(text), bool(text)), _WIDEST_GAP)
            placed.append((offset, len(text), part["text"] or ""))
            text += part["text"] or ""
    entities = []
    for note in notes:
        for location in note.get("locations") or ():
            start, length = int(location["offset"]), int(location["length"])
            offset, shift, passage_text = max((part for part in placed if part[0] <= start), default=(0, 0, ""))
            quote = note.get("text") if len(note["locations"]) == 1 else None
            left, right = place({"start": start - offset, "end": start - offset + length, "text": quote}, passage_text)
            if len(note["locations"]) > 1 and note.get("text") and passage_text[left:right] not in note["text"]:
                raise ValueError(
                    f"The offsets give {passage_text[left:right]!r:.60}, which is no part of {note['text']!r:.60}."
                )
            label = (note.get("infons") or {}).get("type") or _UNTYPED
            entities.append({"start": shift + left, "end": shift + right, "label": label})
    return {"id": document.get("id"), "text": text, "entities": sorted(entities, key=lambda entity: entity["start"])}

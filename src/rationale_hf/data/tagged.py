"""Entity corpora: CoNLL, TriggerNER and PubTator."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from rationale_hf.data.record import Record, at, lines
from rationale_hf.data.rows import entities_of
from rationale_hf.text.document import join_sentences

TAG = re.compile(r"O|[BIESLU]-\S+")
TRIGGER = re.compile(r"T-\d+")
PUBTATOR_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")


def read_conll(path: Path) -> Iterator[Record]:
    """A row a sentence, its tokens joined by one space. The tag is a line's last field."""
    for line, tokens, tags in _sentences(path, triggers=False):
        text, spans = join_sentences(tokens)
        yield Record(at(path, line), {"text": text, "entities": entities_of(tags, spans)})


def read_triggerner(path: Path) -> Iterator[Record]:
    """The file repeats a sentence once per entity; the copies are merged, and triggers become evidence."""
    merged: dict[str, Record] = {}
    for line, tokens, tags in _sentences(path, triggers=True):
        text, spans = join_sentences(tokens)
        triggers = []
        for tag, run in groupby(range(len(tags)), tags.__getitem__):
            if TRIGGER.fullmatch(tag):
                words = list(run)
                triggers.append({"start": spans[words[0]][0], "end": spans[words[-1]][1]})
        entities = merged.setdefault(text, Record(at(path, line), {"text": text, "entities": []})).values["entities"]
        entities += entities_of(["O" if TRIGGER.fullmatch(tag) else tag for tag in tags], spans, triggers)
        entities.sort(key=lambda entity: entity["start"])
    yield from merged.values()


def read_pubtator(path: Path) -> Iterator[Record]:
    """A row an abstract: the title, one space, the abstract. Relations and labels of the whole are passed over."""
    for block in _blocks(path):
        try:
            row = _abstract(path, block)
        except ValueError:  # spaces at a line's end count, unless an editor added them later
            row = _abstract(path, [(number, line.rstrip(" ")) for number, line in block])
        yield Record(at(path, block[0][0]), row)


def _abstract(path: Path, block: list[tuple[int, str]]) -> dict[str, Any]:
    parts, entities, pmid = [], [], None
    for number, line in block:
        fields = [field.strip() for field in line.split("\t")]
        if match := PUBTATOR_TEXT.fullmatch(line):
            if pmid not in (None, match[1]):
                raise ValueError(f"{at(path, number)}: a new abstract must follow a blank line.")
            pmid = match[1]
            parts.append(match[3])
        elif len(fields) >= 5 and fields[1].isdecimal() and fields[2].isdecimal():
            start, end, text = int(fields[1]), int(fields[2]), " ".join(parts)
            entities.append({"start": start, "end": end, "label": fields[4], "evidence": None})
            if not start < end <= len(text):
                raise ValueError(f"{at(path, number)}: the mention's offsets lie outside the abstract.")
            # NCBI-disease differs in a quote mark.
            if re.findall(r"\w+", text[start:end]) != re.findall(r"\w+", fields[3]):
                raise ValueError(
                    f"{at(path, number)}: the offsets give {text[start:end]!r:.60}, not {fields[3]!r:.60}. "
                    "Were spaces added to the title or the abstract?"
                )
        elif len(fields) < 3 or fields[1].isdecimal():
            raise ValueError(f"{at(path, number)}: expected a title, an abstract, a mention or a relation.")
    return {"id": pmid, "text": " ".join(parts), "entities": entities}


def has_column_of_tags(head: list[str]) -> bool:
    """Whether most lines have a tag in one column, whatever separates the columns and wherever that one stands."""
    columns = defaultdict(list)
    for line in head:
        for place, field in enumerate(re.findall(r'[^\s,;|"]+', line)):
            if TAG.fullmatch(field) or TRIGGER.fullmatch(field):
                columns[place].append(field)
    return any(len(tags) > max(2, len(head) / 2) and "O" in tags and len(set(tags)) > 1 for tags in columns.values())


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    return (list(block) for filled, block in groupby(lines(path), lambda item: bool(item[1].strip())) if filled)


def _fields(line: str) -> list[str]:
    return re.split(" *\t *", line.strip(" \t")) if "\t" in line.strip(" \t") else line.split()


def _numbered(path: Path) -> bool:
    """Whether the first column counts the tokens, as it does if every line of the first sentences starts so."""
    lines_ = (line for block in islice(_blocks(path), 20) for _, line in block if not line.startswith("# "))
    rows = [fields for fields in map(_fields, lines_) if "-DOCSTART-" not in fields]
    return bool(rows) and all(len(fields) > 2 and fields[0].isdecimal() for fields in rows)


def _sentences(path: Path, triggers: bool) -> Iterator[tuple[int, list[str], list[str]]]:
    column = int(_numbered(path))
    for block in _blocks(path):
        tokens, tags = [], []
        for number, line in block:
            fields = _fields(line)
            # A comment starts with "# " and has no tag; "#" alone is a token.
            tagged = len(fields) > 1 and (TAG.fullmatch(fields[-1]) or (triggers and TRIGGER.fullmatch(fields[-1])))
            if "-DOCSTART-" in fields[:2] or (line.startswith("# ") and not tagged):
                continue
            if not tagged or len(fields) < column + 2:
                raise ValueError(
                    f"{at(path, number)}: expected a token and a tag such as O or B-Disease, with a space or a tab "
                    f"between them; got {line!r:.60}. If this file is not a tagged corpus, give the format 'table'."
                )
            tokens.append(fields[column])
            tags.append(fields[-1])
        if tokens:
            yield block[0][0], tokens, tags

"""Entity corpora: CoNLL, TriggerNER, PubTator and Prodigy."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rationale_hf.data.record import Record, at, blaming, json_lines, lines
from rationale_hf.tasks.tags import Scheme
from rationale_hf.text.document import join_sentences
from rationale_hf.text.units import Span

TAG = re.compile(r"O|[BIESLU]-\S+")
TRIGGER = re.compile(r"T-\d+")
PUBTATOR_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")


def read_conll(path: Path) -> Iterator[Record]:
    """A row a sentence, its tokens joined by one space. The token is a line's first field and the tag its last."""
    for line, tokens, tags in _sentences(path, triggers=False):
        text, spans = join_sentences(tokens)
        yield Record(at(path, line), {"text": text, "entities": _entities(tags, spans, None)})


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
        entities += _entities(["O" if TRIGGER.fullmatch(tag) else tag for tag in tags], spans, triggers)
        entities.sort(key=lambda entity: entity["start"])
    yield from merged.values()


def read_pubtator(path: Path) -> Iterator[Record]:
    """A row an abstract: the title, one space, the abstract. Relation lines are passed over."""
    for block in _blocks(path):
        parts, entities, pmid = [], [], None
        for number, line in block:
            fields = line.split("\t")
            if match := PUBTATOR_TEXT.fullmatch(line):
                if pmid not in (None, match[1]):
                    raise ValueError(f"{at(path, number)}: a new abstract must follow a blank line.")
                pmid = match[1]
                parts.append(match[3])
            elif len(fields) >= 5 and fields[1].isdigit() and fields[2].isdigit():
                entities.append({"start": int(fields[1]), "end": int(fields[2]), "label": fields[4], "evidence": None})
                if not int(fields[1]) < int(fields[2]) <= len(" ".join(parts)):
                    raise ValueError(f"{at(path, number)}: the mention's offsets lie outside the abstract.")
                found = " ".join(parts)[int(fields[1]) : int(fields[2])]
                if re.findall(r"\w+", found) != re.findall(r"\w+", fields[3]):  # NCBI-disease differs in a quote mark
                    raise ValueError(
                        f"{at(path, number)}: the offsets give {found!r:.60}, not {fields[3]!r:.60}. "
                        "Were spaces added to the title or the abstract?"
                    )
            elif len(fields) < 4 or fields[1].isdigit():
                raise ValueError(f"{at(path, number)}: expected a title, an abstract, a mention or a relation.")
        yield Record(at(path, block[0][0]), {"id": pmid, "text": " ".join(parts), "entities": entities})


def read_prodigy(path: Path) -> Iterator[Record]:
    """Accepted tasks. Spans are evidence where the task also has a label, and entities where it has none."""
    for record in json_lines(path):
        task = record.values
        if record.error:
            yield record
        elif task.get("answer", "accept") == "accept":
            with blaming(record.where):
                spans = task.get("spans")
                if "accept" in task or "label" in task:
                    chosen = task.get("accept", task.get("label"))
                    row = {"label": chosen, "evidence": spans}
                    if isinstance(chosen, list) and task.get("config", {}).get("choice_style") != "multiple":
                        row["label"] = chosen[0] if len(chosen) == 1 else chosen or None
                else:
                    row = {"entities": [{key: span[key] for key in ("start", "end", "label")} for span in spans or ()]}
                row["text"] = task["text"]
            yield Record(record.where, row)


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    return (list(block) for filled, block in groupby(lines(path), lambda item: bool(item[1].strip())) if filled)


def _sentences(path: Path, triggers: bool) -> Iterator[tuple[int, list[str], list[str]]]:
    for block in _blocks(path):
        tokens, tags = [], []
        for number, line in block:
            fields = re.split(" *\t *", line.strip(" \t")) if "\t" in line.strip(" \t") else line.split()
            # A comment starts with "# " and has no tag; "#" alone is a token.
            tagged = len(fields) > 1 and (TAG.fullmatch(fields[-1]) or (triggers and TRIGGER.fullmatch(fields[-1])))
            if fields[0] == "-DOCSTART-" or (line.startswith("# ") and not tagged):
                continue
            if not tagged:
                raise ValueError(
                    f"{at(path, number)}: expected a token and a tag such as O or B-Disease; got {line!r:.60}."
                )
            tokens.append(fields[0])
            tags.append(fields[-1])
        if tokens:
            yield block[0][0], tokens, tags


def _entities(tags: Sequence[str], spans: Sequence[Span], evidence: Any) -> list[dict[str, Any]]:
    return [
        {"start": spans[first][0], "end": spans[end - 1][1], "label": label, "evidence": evidence}
        for first, end, label in Scheme(tags).decode(range(len(tags)))
    ]

"""The rows and models of the method comparisons. Rows for tuning and rows for reporting never share a document."""

import json
import random
import warnings
import zlib
from pathlib import Path

import openi

from rationale_hf import label_with_keywords, read_dataset
from rationale_hf.text.rows import overlaps
from rationale_hf.text.units import split_sentences

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"
NER = "dslim/bert-base-NER"


def words(row):
    return len(row["text"].split())


def sentences_of(row):
    return [row["text"][unit["start"] : unit["end"]] for unit in row["units"]]


def movies(data: Path, tuning: bool = False):
    """The 280 shortest reviews, which a CPU can afford: 200 to report on and 80 for tuning."""
    names = {"POS": "POSITIVE", "NEG": "NEGATIVE"}
    rows = [row for split in ("train", "val") for row in read_dataset(data / "eraser_movies" / f"{split}.jsonl")]
    rows = sorted(rows, key=words)[:280]
    random.Random(0).shuffle(rows)
    return [row | {"label": names[row["label"]]} for row in (rows[200:] if tuning else rows[:200])]


def fever(data: Path, tuning: bool = False, whole: bool = False):
    """Claims about pages of 4 or more sentences and at most 250 words; with `whole`, about pages of any size."""
    names = {"SUPPORTS": "entailment", "REFUTES": "contradiction"}
    with warnings.catch_warnings(action="ignore"):
        rows = read_dataset(data / "eraser_fever" / "val.jsonl").shuffle(seed=0)
    rows = [row for row in rows if whole or (len(row["units"]) >= 4 and words(row) <= 250)]
    return [row | {"label": names[row["label"]]} for row in rows if zlib.crc32(row["text"].encode()) % 2 == tuning]


def chest(data: Path, tuning: bool = False):
    """A statement about each Open-i report that names a finding. The evidence is what the rules choose."""
    half, rows = openi.halves(data)["odd" if tuning else "even"], []
    for number, name in enumerate(half.names):
        texts = [text for text in dict.fromkeys(half.texts[number :: len(half.names)]) if name in text.lower()][:20]
        ruled = label_with_keywords([{"text": text} for text in texts], {name: [name]}) if texts else []
        rows += [{"text": r["text"], "query": f"There is {name}.", "evidence": r["evidence"]} for r in ruled]
    random.Random(0).shuffle(rows)
    return [row for row in rows if row["evidence"]]


def abstracts(data: Path, tuning: bool = False):
    """BC5CDR's relations as statements, one for each abstract. The evidence is the sentences that name both things."""
    path, rows = data / "bc5cdr" / f"CDR_{'Development' if tuning else 'Test'}Set.PubTator.txt", []
    for row, block in zip(read_dataset(path), path.read_text().strip().split("\n\n"), strict=True):
        lines, sentences = [line.split("\t") for line in block.splitlines()], split_sentences(row["text"])
        pair = next(fields[2:4] for fields in lines if fields[1:2] == ["CID"])
        sides = [[fields for fields in lines if fields[5:6] == [concept]] for concept in pair]
        first, second = (overlaps(sentences, [(int(f[1]), int(f[2])) for f in side]) for side in sides)
        if (first & second).any() and words(row) <= 250:
            query = f"{sides[0][0][3]} causes {sides[1][0][3].lower()}."
            evidence = [{"start": a, "end": b} for (a, b), both in zip(sentences, first & second, strict=True) if both]
            rows.append({"text": row["text"], "query": query, "evidence": evidence})
    random.Random(0).shuffle(rows)
    return rows


def entities(data: Path):
    """DocRED's sentences of 6 to 14 words that name a person, an organisation, a place or a thing."""
    rows = []
    for document in json.loads((data / "docred_hwe" / "dev_keys_new.json").read_text(encoding="utf-8")):
        mentions = [m for entity in document["vertexSet"] for m in entity if m["type"] not in ("NUM", "TIME")]
        for index, tokens in enumerate(document["sents"]):
            named = [(*m["pos"], m["type"]) for m in mentions if m["sent_id"] == index]
            if named and 6 <= len(tokens) <= 14:
                ends = [len(" ".join(tokens[: count + 1])) for count in range(len(tokens))]
                spans = [{"start": ends[a] - len(tokens[a]), "end": ends[b - 1], "label": kind} for a, b, kind in named]
                rows.append({"text": " ".join(tokens), "entities": spans})
    random.Random(0).shuffle(rows)
    return rows

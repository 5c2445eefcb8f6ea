"""The rows and models of the method comparisons. Rows for tuning and rows for reporting never share a document."""

import warnings
import zlib
from pathlib import Path

from rationale_hf import read_dataset

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"
NER = "dslim/bert-base-NER"


def movies(data: Path, tuning: bool = False):
    names = {"POS": "POSITIVE", "NEG": "NEGATIVE"}
    rows = read_dataset(data / "eraser_movies" / ("train.jsonl" if tuning else "val.jsonl")).shuffle(seed=0)
    return [row | {"label": names[row["label"]]} for row in rows]


def fever(data: Path, tuning: bool = False):
    names = {"SUPPORTS": "entailment", "REFUTES": "contradiction"}
    with warnings.catch_warnings(action="ignore"):
        rows = read_dataset(data / "eraser_fever" / "val.jsonl").shuffle(seed=0)
    return [row | {"label": names[row["label"]]} for row in rows if zlib.crc32(row["text"].encode()) % 2 == tuning]

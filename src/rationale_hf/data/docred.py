"""DocRED as classification of entity pairs (Tang et al., section 4.1.2)."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import permutations, product
from pathlib import Path
from typing import Any

from rationale_hf.data.record import Record, blaming, json_items
from rationale_hf.text.document import join_sentences

NO_RELATION = "NA"

Pair = tuple[int, int]


def read_docred(path: Path, multi_label: bool = False, seed: int = 0) -> Iterator[Record]:
    """A row per related pair and relation (or per pair, with `multi_label`), and half as many unrelated pairs.

    A document without `labels` gives every ordered pair, unlabelled.
    """
    owed = 0.0
    for record in json_items(path):
        with blaming(record.where), _indices():
            document = record.values
            if "labels" not in document:
                pairs = permutations(range(len(document["vertexSet"])), 2)
                rows = _rows(document, [(pair, None, None) for pair in pairs])
            else:
                related = _related(document["labels"], multi_label)
                owed += len(related) / 2  # a document with too few unrelated pairs leaves the rest to the next
                unrelated = _unrelated(document, int(owed), seed)
                owed -= len(unrelated)
                rows = _rows(document, related + [(p, [] if multi_label else NO_RELATION, None) for p in unrelated])
        yield from (Record(record.where, row) for row in rows)


@contextmanager
def _indices() -> Iterator[None]:
    try:
        yield
    except (IndexError, TypeError) as error:
        raise ValueError(f"h, t, sent_id, pos and evidence must be whole numbers in range ({error}).") from None


def _related(labels: list[dict[str, Any]], multi_label: bool) -> list[tuple[Pair, Any, Any]]:
    triples = [((label["h"], label["t"]), label["r"], label.get("evidence") or []) for label in labels]
    if not multi_label:
        return triples
    pairs: dict[Pair, tuple[Pair, Any, Any]] = {}
    for pair, relation, evidence in triples:
        _, relations, sentences = pairs.setdefault(pair, (pair, [], []))
        relations.append(relation)
        sentences += evidence
    return list(pairs.values())


def _unrelated(document: dict[str, Any], count: int, seed: int) -> list[Pair]:
    """A head and a tail from the document's triples that are unrelated in both directions."""
    related = {(label["h"], label["t"]) for label in document["labels"]}
    heads, tails = (sorted({pair[side] for pair in related}) for side in (0, 1))
    pairs = [(h, t) for h, t in product(heads, tails) if h != t and (h, t) not in related and (t, h) not in related]
    return random.Random(f"{seed} {document['title']}").sample(pairs, min(count, len(pairs)))


def _rows(document: dict[str, Any], pairs: list[tuple[Pair, Any, Any]]) -> list[dict[str, Any]]:
    sentences = [join_sentences(tokens) for tokens in document["sents"]]
    text, spans = join_sentences([sentence for sentence, _ in sentences])
    units = [{"start": start, "end": end} for start, end in spans]

    def locate(mention: dict[str, Any]) -> dict[str, int]:
        offset, tokens = spans[mention["sent_id"]][0], sentences[mention["sent_id"]][1]
        return {"start": offset + tokens[mention["pos"][0]][0], "end": offset + tokens[mention["pos"][1] - 1][1]}

    entities = document["vertexSet"]
    return [
        {
            "id": f"{document['title']}:{number}",
            "text": text,
            "query": [max((mention["name"] for mention in entities[index]), key=len) for index in pair],
            "label": label,
            "units": units,
            "evidence": [units[index] for index in sorted(set(evidence))] if evidence else None,
            "title": document["title"],
            "unrelated_pair": label in (NO_RELATION, []),
            "types": [entities[index][0]["type"] for index in pair],
            "mentions": [[locate(mention) for mention in entities[index]] for index in pair],
        }
        for number, (pair, label, evidence) in enumerate(pairs)
    ]

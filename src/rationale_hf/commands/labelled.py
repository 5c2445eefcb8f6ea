"""The rows that `evaluate` and `audit` measure on."""

import random
from argparse import Namespace
from typing import Any

from rationale_hf.data.labels import label_key
from rationale_hf.data.reading import read_dataset


def labelled_rows(args: Namespace) -> list[dict[str, Any]]:
    if not all("=" in pair for pair in args.rename):
        raise ValueError("--rename takes OLD=NEW.")
    names = {label_key(old): new for old, new in (pair.split("=", 1) for pair in args.rename)}
    rows = [
        _prepared(row, args, names)
        for row in read_dataset(args.file, args.format, text_column=args.text_column, sheet=args.sheet)
    ]
    limited = args.limit is not None and args.limit < len(rows)
    return random.Random(args.seed or 0).sample(rows, args.limit) if limited else rows


def _prepared(row: dict[str, Any], args: Namespace, names: dict[str, str]) -> dict[str, Any]:
    def renamed(label: Any) -> Any:
        return (
            [renamed(item) for item in label]
            if isinstance(label, list)
            else label and names.get(label_key(label), label)
        )

    if args.query:
        row["query"] = args.query[0] if len(args.query) == 1 else args.query
    if args.ignore_labels:
        return row | {"label": None, "entities": None}
    entities = row.get("entities") and [entity | {"label": renamed(entity["label"])} for entity in row["entities"]]
    return row | {"label": renamed(row.get("label")), "entities": entities}

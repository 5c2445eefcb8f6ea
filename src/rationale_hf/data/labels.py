"""One label is one class, however it is spelt."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any


def label_key(label: str) -> str:
    """Equal for "Yes" and "yes ", and for "1" and "1.0"."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(label.casefold().split()))


def unify(rows: list[dict[str, Any]], known: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Each label under the model's name for it, which `known` lists, or else under its commonest spelling."""
    counts = Counter(label for row in rows for label in _labels(row))
    names: dict[str, str] = {}
    for label in (*known, *(label for label, _ in counts.most_common())):
        names.setdefault(label_key(label), label)
    renamed = {
        label: names[label_key(label)] for label in counts if label not in known and names[label_key(label)] != label
    }
    if not renamed:
        return rows
    listed = ", ".join(f"{old!r} as {new!r}" for old, new in list(renamed.items())[:10])
    warnings.warn(f"Some labels differ only in spelling, so this reads {listed}.", stacklevel=2)
    return [_renamed(row, renamed) for row in rows]


def _labels(row: dict[str, Any]) -> Iterator[str]:
    label = row.get("label")
    yield from label if isinstance(label, list) else [] if label is None else [label]
    yield from (entity["label"] for entity in row.get("entities") or ())


def _renamed(row: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    row, label = dict(row), row.get("label")
    if label is not None:
        row["label"] = (
            list(dict.fromkeys(names.get(n, n) for n in label)) if isinstance(label, list) else names.get(label, label)
        )
    if row.get("evidence"):
        row["evidence"] = [s | {"label": names[s["label"]]} if s.get("label") in names else s for s in row["evidence"]]
    if row.get("entities"):
        row["entities"] = [
            entity | {"label": names.get(entity["label"], entity["label"])} for entity in row["entities"]
        ]
    return row

"""What doccano's exports do differently from any other table."""

import warnings
from collections import Counter
from typing import Any

import regex

from rationale_hf.data.header import plain_name
from rationale_hf.text.units import Span

_EDGE = regex.compile(r"(?<![\p{L}\p{N}])|(?![\p{L}\p{N}])")


def with_labels_apart(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Its CSV joins a text's labels with "#". The sign is its column of comments, or a part that recurs."""
    labels = {row["label"] for row in rows if isinstance(row.get("label"), str)}
    joined = {label: parts for label in labels if len(parts := label.split("#")) > 1 and all(map(str.strip, parts))}
    joined = {label: parts for label, parts in joined.items() if not parts[0].endswith(" ")}  # "Lesion #1"
    if not joined:
        return rows
    uses = Counter(part for label in labels for part in joined.get(label, [label]))
    if "comments" not in map(plain_name, rows[0]) and max(uses.values()) < 2:
        warnings.warn(
            f"The label {min(joined)!r:.60} is read as one. If it is several, write them as a list.", stacklevel=2
        )
        return rows
    return [
        row | {"label": joined.get(label, [label])} if isinstance(label := row.get("label"), str) else row
        for row in rows
    ]


def counted(start: int, end: int, text: str) -> Span:
    """Some of its versions count an emoji as two characters. With no quote, the reading that gives whole words wins."""
    if not 0 <= start < end or max(text[:end], default="") <= "\uffff":
        return start, end
    units = text.encode("utf-16-le")
    left, right = (len(units[: 2 * place].decode("utf-16-le", "ignore")) for place in (start, end))
    readings = [(start, end), *[(left, right)] * (2 * end <= len(units))]
    whole = [(a, b) for a, b in readings if b <= len(text) and _is_whole(text, a, b)]
    if len(whole) != 1:
        warnings.warn(
            "Some spans follow an emoji, which tools count differently, and may be shifted. Give each its `text`.",
            stacklevel=2,
        )
    return whole[0] if whole else (start, end)


def _is_whole(text: str, start: int, end: int) -> bool:
    words = text[start:end]
    return words == words.strip() and words[:1].isalnum() and all(_EDGE.match(text, edge) for edge in (start, end))

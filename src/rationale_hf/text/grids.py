"""Write a table that stands in a text as a statement for each row, as a person would read it out."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

Row = Sequence[str]

_ANSWER = regex.compile(
    r"(?:yes|no|y|n|none|negative|positive|neg|pos|absent|present|possible|uncertain|not seen|seen)[.?]?", regex.I
)
_TICK = regex.compile(r"[xX✓✔☒☑]")
_SHORT = {"y": "Yes", "n": "No", "neg": "Negative", "pos": "Positive"}
_SIGNS = {"+": "Yes", "-": "No", "–": "No", "−": "No"}
_SAYS_NOTHING = regex.compile(r"(?:results?|status|answer|value|findings?|present|seen|y(?:es)?/no?)?\W*", regex.I)
_RULE = regex.compile(r"[\s|+:]*[-=─]{2}[-=─\s|+:]*")
_BARS = regex.compile(r"[|│]")
_BOX = regex.compile(r"([☐☑☒]|\[[ xX]?\])")
_ROUND_BOX = regex.compile(r"\(([ xX]?)\)")
_FIRST_ANSWER = regex.compile(rf"(.+?)[ \t:]+({_ANSWER.pattern})", regex.I)
_LETTER_APART = regex.compile(r"(\p{L}[\p{L} /\-]{1,60}?)(?: ?\.{3,}+ ?| {2,}+)([YN])[ \r]*")  # "Ascites ..... N"
_LONGEST_NAME = 60


def without_grids(text: str) -> str:
    parts: list[str] = []
    for separator, group in groupby(text.split("\n"), _separator):
        lines = list(group)
        rows = [_cells(line, separator) for line in lines if not _RULE.fullmatch(line)] if separator else []
        if any("+" in row[1:] for row in rows):  # a dash alone may only mean that the cell is empty
            rows = [[_SIGNS.get(cell, cell) for cell in row] for row in rows]
        parts += _statements(rows) if _is_table(rows, lines, separator) else map(_ticked, lines)
    return "\n".join(parts)


def _separator(line: str) -> str:
    if _BARS.search(line) or (line.lstrip().startswith("+") and _RULE.fullmatch(line)):
        return "|"
    return "\t" * ("\t" in line.rstrip("\r") and bool(line.strip()))


def _cells(line: str, separator: str) -> list[str]:
    if separator == "|":
        line = line.strip().replace("│", "|").removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in line.split(separator)]


def _is_table(rows: Sequence[Row], lines: Sequence[str], separator: str) -> bool:
    """Bars and tabs also stand in letterheads and prose. Two columns with a tab between are read as they are."""
    if not rows or min(map(len, rows)) < 2:
        return False
    answered = any(map(_answers, rows))
    if separator == "|":
        return answered or all(line.rstrip().endswith(("|", "│", "+")) for line in lines)
    named = all(row[0] for row in rows[1:]) and len(rows) > 1
    return answered and named and (len(rows[0]) > 2 or is_answer(rows[1][0]))


def _statements(rows: Sequence[Row]) -> Iterator[str]:
    if len(rows) == 2 and is_answer(rows[1][0]) and not any(map(is_answer, rows[0])):  # the names run across
        rows = [list(pair) for pair in zip(*rows, strict=True)] if len(rows[0]) == len(rows[1]) else rows
    header: Row = ()
    if len(rows) > 1 and len(rows[0]) > 2 and any(map(_answers, rows[1:])) and _is_header(rows):
        header, rows = rows[0], rows[1:]
        yield from filter(None, header[:1])
    for row in rows:
        yield from _row_statements(row, [*header, *[""] * len(row)])


def _is_header(rows: Sequence[Row]) -> bool:
    """It has words where the other rows have answers, or answers where they have ticks."""
    cells = [cell for row in rows[1:] for cell in row[1:]]
    if any(map(_TICK.fullmatch, cells)):
        return not any(map(_TICK.fullmatch, rows[0]))
    return not any(is_answer(cell) and not _SAYS_NOTHING.fullmatch(cell) for cell in rows[0]) and bool(
        not _answers(rows[0]) or _SAYS_NOTHING.fullmatch(rows[0][0])
    )


def _row_statements(row: Row, header: Row) -> Iterator[str]:
    cells = [(title, cell) for title, cell in zip(header, row, strict=False) if cell and cell != "☐"]
    if len(cells) > 1 and (cells[0][1].rstrip(".").isdecimal() or _BOX.fullmatch(cells[0][1])):  # a number or a tick
        cells = [("", f"{cells[0][1]} {cells[1][1]}"), *cells[2:]]
    if not cells:
        return
    pairs = [[name, answer] for (_, name), (_, answer) in zip(cells[::2], cells[1::2], strict=False)]
    if 2 < len(cells) == 2 * len(pairs) and all(is_answer(b) and not is_answer(a) for a, b in pairs):  # side by side
        yield from (statement for pair in pairs for statement in _row_statements(pair, ["", ""]))
        return
    name, rest = "☐ " * (row[0] == "☐") + cells[0][1].rstrip(": "), cells[1:]
    if len(name) > _LONGEST_NAME:
        yield from (cell for _, cell in cells)
    elif not _answers(row):
        said = ", ".join(f"{title} {cell}".strip() for title, cell in rest)
        yield name if _BOX.match(name) and not said else _ticked(f"{name}: {said}".strip())
    else:
        for title, cell in rest:
            if _TICK.fullmatch(cell):
                title, cell = ("", title) if is_answer(title) else (title, "Yes")
            if is_answer(cell):
                detail = "" if _SAYS_NOTHING.fullmatch(title) else f" ({title})"
                yield f"{name}{detail}: {_SHORT.get(cell.lower(), cell)}"
            else:
                yield f"{title}: {cell}" if title else cell


def _ticked(line: str) -> str:
    """A row of boxes gives its ticked answer, and a box after a name is put before it."""
    if apart := _LETTER_APART.fullmatch(line):
        return f"{apart[1]}: {_SHORT[apart[2].lower()]}"
    squared, round_boxes = _ROUND_BOX.subn(r"[\1]", line)
    name, *parts = (part.strip(" \t\r:") for part in _BOX.split(squared if round_boxes > 1 else line))
    if not (name and parts) or len(name) > _LONGEST_NAME:
        return line
    boxes, labels = parts[::2], parts[1::2]
    if not labels[-1] and (first := _FIRST_ANSWER.fullmatch(name)) and len(boxes) > 1:  # each box follows its answer
        name, labels = first[1], [first[2], *labels[:-1]]
    if labels == [""]:
        return f"{boxes[0]} {name}"
    if not all(map(is_answer, labels)):
        return line
    ticked = [label for box, label in zip(boxes, labels, strict=True) if _TICK.search(box)]
    return f"{name}: {ticked[0] if len(ticked) == 1 else '___'}"


def _answers(row: Row) -> bool:
    return any(is_answer(cell) or _TICK.fullmatch(cell) for cell in row[1:])


def is_answer(cell: str) -> bool:
    return bool(_ANSWER.fullmatch(cell))

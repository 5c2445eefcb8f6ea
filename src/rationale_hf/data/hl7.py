"""HL7 version 2: messages, and the escapes that they leave in a cell."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import hl7

from rationale_hf.data.record import Record, at, opened
from rationale_hf.text.grids import is_answer

START = re.compile(r"\A[\s\x0b]*MSH\|\^~")
ESCAPE = re.compile(r"\\(?:\.(?:br|sp|in|ti|sk|ce|fi|nf) ?[+-]?\d{0,3}|[FSTREHN]|X(?:[0-9A-Fa-f]{2})+)\\")
_SEGMENT = re.compile(r"[A-Z][A-Z\d]{2}(?:[^\w\s]|$)")
_USUAL = hl7.parse("MSH|^~\\&|")
_WITHDRAWN = ("D", "W")  # deleted, and posted for the wrong patient
_NOT_TEXT = ("ED", "RP")
_HEADINGS = {"IMP": "IMPRESSION", "GDT": "FINDINGS", "ADT": "ADDENDUM"}  # the standard's suffixes for a report's parts


def read_hl7(path: Path) -> Iterator[Record]:
    """A record for each order of each message."""
    with opened(path) as file:
        for number, message in enumerate(_messages(file), 1):
            where = at(path, number, "message")
            try:
                for cells in _reports(message):
                    yield Record(where, {"id": cells["id"] or None, "text": cells["text"]}, None, cells)
            except ValueError as error:
                yield Record(where, {}, str(error))


def message_text(text: str) -> str:
    messages = _messages(iter(re.split(r"[\r\n]", text)))
    return "\n\n".join(cells["text"] for message in messages for cells in _reports(message))


def unescaped(text: str, message: Any = _USUAL) -> str:
    """A backslash that begins no escape is the report's own."""

    def plain(match: re.Match[str]) -> str:
        if match[0][1] == "X":
            return bytes.fromhex(match[0][2:-1]).decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
        if match[0][1] in ".HN":  # the library gives underscores for emphasis, and fails on some counts
            return "\n" if match[0][2:4] in ("br", "sp", "ce") else " " * (match[0][2:4] == "sk")
        return message.unescape(match[0])

    return ESCAPE.sub(plain, text.replace("\\X0D\\\\X0A\\", "\n"))


def _messages(lines: Iterator[str]) -> Iterator[list[str]]:
    segments: list[str] = []
    for line in (line.strip("\r\n\x0b\x1c") for line in lines):
        if not line.strip() or line[:4] in ("FHS|", "BHS|", "BTS|", "FTS|"):
            continue
        if segments and line.lstrip().startswith("MSH") and _SEGMENT.match(line.lstrip()):
            yield segments
            segments = []
        if segments and line[3:4] != segments[0][3:4]:  # a line break that was not escaped
            segments[-1] += f"\\.br\\{line}"
        else:
            segments.append(line.lstrip())
    if segments:
        yield segments


def _reports(segments: list[str]) -> list[dict[str, str]]:
    try:
        message = hl7.parse("\r".join(segments))
    except (hl7.HL7Exception, AssertionError, IndexError):
        raise ValueError("This is not an HL7 version 2 message, which begins with MSH.") from None
    known = {"id": _part(message[0], 10), "patient": "", "date": _part(message[0], 7)}
    orders: list[tuple[dict[str, str], list[Any]]] = [(known, [])]
    for segment in message:
        kind = str(segment[0])
        if kind == "PID":
            known["patient"] = _part(segment, 3)
        elif kind == "OBR":
            own = {"id": _part(segment, 3) or _part(segment, 2), "date": _part(segment, 7)}
            orders.append((known | {name: value for name, value in own.items() if value}, []))
        elif kind == "NTE" or (kind == "OBX" and _part(segment, 11) not in _WITHDRAWN):
            orders[-1][1].append(segment)
    orders = [order for index, order in enumerate(orders) if order[1] or index or len(orders) == 1]
    return [cells | {"text": "\n".join(_lines(message, parts))} for cells, parts in orders]


def _lines(message: Any, segments: list[Any]) -> Iterator[str]:
    """An observation's name is a heading where the order has several. A string is a line of text or a value."""
    names = [_name(segment) if str(segment[0]) == "OBX" else None for segment in segments]
    uses = Counter(name for name in names if name is not None)
    several, last = len(uses) > 1, None
    for name, segment in zip(names, segments, strict=True):
        kind, field = ("TX", _field(segment, 3)) if name is None else (_part(segment, 2), _field(segment, 5))
        if kind in _NOT_TEXT:
            if len(segments) == 1:
                raise ValueError("The report is an attachment, such as a PDF, and not text. Export it as a file.")
            yield "[An attachment was not read.]"
        elif kind in ("TX", "FT", "") or (kind == "ST" and (uses[name or ""] > 1 or not (several or is_answer(field)))):
            if several and name and name != last and not field.upper().startswith(name.upper()):
                yield f"{name}:"
            yield unescaped(field.replace(message.separators[2], "\n"), message)
        else:
            coded = kind.startswith("C") and _part(segment, 5, 1)
            value = coded or field.replace(message.separators[3], " ")
            yield unescaped(f"{name}: {value} {_part(segment, 6)}".strip(), message)
        last = name or last


def _name(segment: Any) -> str:
    code, _, suffix = _part(segment, 3).partition("&")
    return _HEADINGS.get(suffix or code) or _part(segment, 3, 1) or code


def _field(segment: Any, number: int) -> str:
    return str(segment[number]) if number < len(segment) else ""


def _part(segment: Any, number: int, component: int = 0) -> str:
    parts = _field(segment, number).split(segment.separators[2])[0].split(segment.separators[3])
    return parts[component].strip() if component < len(parts) else ""

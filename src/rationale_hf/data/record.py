"""What every reader yields."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO


@dataclass(frozen=True)
class Record:
    where: str  # such as "reports.csv, line 12"
    values: dict[str, Any]
    error: str | None = None  # why this one row cannot be used
    cells: dict[str, Any] = field(default_factory=dict)  # a table's row as it was typed, under its own headers
    numbered: bool = False  # its id was made from its place in a file


def at(path: Path, line: int, kind: str = "line") -> str:
    return f"{path.name}, {kind} {line}"


@contextmanager
def opened(path: Path) -> Iterator[TextIO]:
    """Line ends are kept as they are, since offsets count them."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').") from None


def lines(path: Path) -> Iterator[tuple[int, str]]:
    with opened(path) as file:
        yield from enumerate((line.rstrip("\r\n") for line in file), 1)


def json_lines(path: Path) -> Iterator[Record]:
    for number, line in lines(path):
        if line.strip():
            try:
                yield json_record(at(path, number), json.loads(line))
            except json.JSONDecodeError as error:
                yield Record(at(path, number), {}, f"This is not JSON: {error.msg} at column {error.colno}.")
            except (RecursionError, ValueError) as error:
                yield Record(at(path, number), {}, f"This JSON cannot be read: {_too_much(error)}.")


def json_items(path: Path) -> Iterator[Record]:
    with opened(path) as file:
        try:
            items = json.load(file)
        except json.JSONDecodeError as error:
            hint = " If it has one object a line, name it .jsonl." if error.msg == "Extra data" else ""
            raise ValueError(f"{at(path, error.lineno)}: this is not JSON: {error.msg}.{hint}") from None
        except UnicodeDecodeError:
            raise
        except (RecursionError, ValueError) as error:
            raise ValueError(f"{path.name} cannot be read: {_too_much(error)}.") from None
    for number, item in enumerate(items if isinstance(items, list) else [items], 1):
        yield json_record(at(path, number, "item"), item)


def _too_much(error: Exception) -> str:
    return "it is nested too deeply" if isinstance(error, RecursionError) else "it has a number of thousands of digits"


def json_record(where: str, item: Any) -> Record:
    if isinstance(item, str):
        return Record(where, {"text": item})
    return (
        Record(where, item) if isinstance(item, dict) else Record(where, {}, f"Expected an object; got {item!r:.40}.")
    )


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Turn whatever a malformed item raises into an error that says where it is."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{where}: the field {error} is missing.") from None
    except RecursionError:
        raise ValueError(f"{where}: it is nested too deeply.") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"{where}: {error}") from None


@contextmanager
def parsing(path: Path, complaint: str) -> Iterator[None]:
    """Around a library's parser, which may raise anything at all for a damaged file."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(
            f"{path.name} {complaint} ({str(error).splitlines()[0] if str(error) else type(error).__name__:.120})."
        ) from None

"""Stream the rows of tables, text files and folders of them. Cells stay the strings that were typed."""

import csv
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, count, islice, repeat
from pathlib import Path
from typing import Any

from rationale_hf.data.record import Record, at, json_items, json_lines, opened

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".txt")

_HEADER_WITHIN = 30  # lines; titles and notes may stand above it
_LIST_COLUMNS = ("query", "label", "evidence", "units", "entities", "sentences")
_COLUMNS = ("id", "text", "text_pair", *_LIST_COLUMNS)


class MissingColumnError(ValueError):
    pass


def read_table(path: Path, text_column: str = "text") -> Iterator[Record]:
    """Known columns get their standard names, whatever their case; `text_column` becomes `text`."""
    if path.is_dir():
        yield from _folder(path, text_column)
        return
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"Cannot tell what {path.name} is. Tables and texts end in: {', '.join(SUFFIXES)}.")
    if suffix == ".txt":
        with opened(path) as file:
            yield Record(path.name, {"id": path.name, "text": file.read()})
        return
    if suffix in (".csv", ".tsv", ".xlsx"):
        yield from (_sheet if suffix == ".xlsx" else _delimited)(path, text_column)
        return
    seen = False
    for record in {".parquet": _parquet, ".json": json_items}.get(suffix, json_lines)(path):
        values = dict(zip(_names(list(record.values), text_column), record.values.values(), strict=True))
        present = "text" in values or "sentences" in values
        if not (present or seen or record.error):
            raise no_column(path, text_column, list(record.values))
        seen = seen or present
        yield Record(record.where, values, record.error, record.values)


def files_in(folder: Path) -> list[Path]:
    """Hidden files and Excel's lock files are passed over."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
    return sorted(p for p in found if not any(part.startswith((".", "~$")) for part in p.relative_to(folder).parts))


def _folder(folder: Path, text_column: str) -> Iterator[Record]:
    paths = files_in(folder)
    if not paths:
        raise ValueError(f"{folder} has no file that ends in: {', '.join(SUFFIXES)}.")
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            for number, record in enumerate(read_table(path, text_column), 1):
                own = {"id": name} if path.suffix.lower() == ".txt" else {}
                yield replace(record, values={"id": f"{name}:{number}"} | record.values | own)
        except ValueError as error:
            yield Record(name, {"id": name}, str(error))


def _delimited(path: Path, text_column: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    with opened(path) as file:
        first: list[str] = []
        for skipped, line in enumerate(islice(file, _HEADER_WITHIN), 1):
            delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
            with suppress(csv.Error):  # a single column has no delimiter to find
                delimiter = csv.Sniffer().sniff(line.strip("\r\n"), ",;\t|").delimiter
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            first = max(first, header, key=len)
            if "text" in _names(header, text_column):
                spaced = f"{delimiter} " in line  # as typed by hand: "id, text, label"
                reader = csv.reader(file, delimiter=delimiter, skipinitialspace=spaced, strict=True)
                yield from _under(header, text_column, _cells(path, reader, skipped))
                return
    raise no_column(path, text_column, first)


def _cells(path: Path, reader: Any, skipped: int) -> Iterator[tuple[str, Sequence[Any] | str]]:
    while True:
        start = skipped + reader.line_num + 1
        try:
            yield at(path, start), next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            end = skipped + reader.line_num
            yield at(path, start), f"A quote is misplaced or left open ({error}), so up to line {end} is unread."


def _sheet(path: Path, text_column: str) -> Iterator[Record]:
    """The first sheet that has the column."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"{path.name} is not an xlsx workbook, or has a password. Save it again as xlsx.") from None
    first: list[str] = []
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would cut the rows short
            rows = (
                (at(path, number, "row"), ["" if cell is None else str(cell) for cell in cells])
                for number, cells in enumerate(sheet.iter_rows(values_only=True), 1)
            )
            for _, header in islice(rows, _HEADER_WITHIN):
                first = max(first, header, key=len)
                if "text" in (names := _names(header, text_column)):
                    yield from _under(
                        header,
                        text_column,
                        ((where, (cells + [""] * len(names))[: len(names)]) for where, cells in rows if any(cells)),
                    )
                    return
    raise no_column(path, text_column, first)


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        rows = (row for batch in pyarrow.parquet.ParquetFile(path).iter_batches(256) for row in batch.to_pylist())
        yield from (Record(at(path, number, "row"), row) for number, row in enumerate(rows, 1))
    except pyarrow.ArrowException as error:
        raise ValueError(f"{path.name} is not a whole Parquet file: {error}") from None


def _under(header: list[str], text_column: str, rows: Iterable[tuple[str, Sequence[Any] | str]]) -> Iterator[Record]:
    names, typed = _names(header, text_column), distinct(header)
    if repeated := [name for name in _COLUMNS if names.count(name) > 1]:
        raise ValueError(f"The header has more than one {repeated[0]!r} column. Rename all but one.")
    for where, cells in rows:
        if isinstance(cells, str):
            yield Record(where, {}, cells)
        # In a table of one column, a quoted empty cell is a row; in any other, a row of empty cells is spacing.
        elif any(cell.strip() for cell in cells) or (len(names) == 1 and cells == [""]):
            values = {name: _value(name, cell) for name, cell in zip(names, cells, strict=False)}
            error = (
                f"The row has {len(cells)} cells and the header {len(names)}. Put quotes around text with separators."
            )
            surplus = any(cell.strip() for cell in cells[len(names) :])
            yield Record(
                where, values, error if surplus else None, dict(zip(typed, chain(cells, repeat("")), strict=False))
            )


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A name that repeats, or is taken, gets a number: "note", "note (2)"."""
    used, found = set(taken), []
    for name in names:
        numbered = (f"{name} ({number})".lstrip() for number in count(2))
        found.append(next(choice for choice in chain([name], numbered) if choice not in used))
        used.add(found[-1])
    return found


def _value(name: str, cell: str) -> Any:
    if name != "text" and not cell.strip():
        return None
    if name in _LIST_COLUMNS and cell.lstrip().startswith("["):
        with suppress(json.JSONDecodeError):
            return json.loads(cell)
    return cell.strip() if name == "label" else cell


def _names(header: Sequence[str], text_column: str) -> list[str]:
    def standard(name: str) -> str:
        plain = name.strip().casefold()
        if plain == text_column.strip().casefold():
            return "text"
        return "unused text" if plain == "text" else plain if plain in _COLUMNS else name

    return [standard(name) for name in header]


def no_column(path: Path, text_column: str, found: Sequence[str], flag: str = "--text-column") -> ValueError:
    columns = ", ".join(f"{name!r:.40}" for name in found[:20]) or "nothing"
    return MissingColumnError(
        f"{path.name} has no column {text_column!r}; it has {columns}. Name the column with {flag}."
    )

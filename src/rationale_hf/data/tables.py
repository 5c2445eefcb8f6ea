"""Stream the rows of tables, texts and folders of them. Cells stay the strings that were typed."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rationale_hf.data import rtf
from rationale_hf.data.delimited import is_table, read_delimited
from rationale_hf.data.header import no_column, standard_names
from rationale_hf.data.hl7 import START, read_hl7
from rationale_hf.data.pdf import pdf_text
from rationale_hf.data.record import Record, at, json_items, json_lines, opened, parsing
from rationale_hf.data.result_sheet import read_back
from rationale_hf.data.rows import class_names, with_text
from rationale_hf.data.word import word_text
from rationale_hf.data.workbook import read_workbook

_MOST_NAMED = 20
_DEEPEST = 8  # levels of nested JSON that get a column name, such as report.text


def read_table(path: Path, text_column: str = "text", sheet: str | None = None) -> Iterator[Record]:
    """Known columns get their standard names, whatever their case; `text_column` becomes `text`."""
    suffix = path.suffix.lower()
    if path.is_dir():
        yield from _folder(path, text_column, sheet)
    elif suffix == ".xlsx":
        yield from read_back(read_workbook(path, text_column, sheet))
    elif suffix == ".hl7" or (suffix == ".txt" and _holds_messages(path)):
        yield from read_hl7(path)
    elif suffix in (".csv", ".tsv") or (suffix == ".txt" and is_table(path, text_column)):
        yield from read_back(read_delimited(path, text_column))
    elif suffix in _OBJECTS:
        yield from _objects(path, _OBJECTS[suffix](path), text_column)
    elif suffix in _TEXTS:
        yield Record(path.name, {"id": path.name, "text": _TEXTS[suffix](path)})
    else:
        raise ValueError(f"Cannot tell what {path.name} is. Tables and texts end in: {', '.join(SUFFIXES)}.")


def files_in(folder: Path, suffixes: Iterable[str] | None = None) -> list[Path]:
    """Hidden files and Office's lock files are passed over."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in (suffixes or SUFFIXES) and path.is_file())
    return sorted(p for p in paths if not any(part.startswith((".", "~$")) for part in p.relative_to(folder).parts))


def plain_text(path: Path) -> str:
    with opened(path) as file:
        return file.read()


def name_the_rest(folder: Path, read: Iterable[Path]) -> None:
    """Warns of what a folder holds besides."""
    rest = sorted({path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()} - set(read))
    if rest:
        kinds = Counter(path.suffix.lower() or "no ending" for path in rest)
        names = ", ".join(path.relative_to(folder).as_posix() for path in rest[:_MOST_NAMED])
        more = f", and others ({', '.join(f'{n:,} {kind}' for kind, n in kinds.most_common())} in all)"
        warnings.warn(
            f"Not read in {folder.name}, being hidden or of another kind: {names}{more * (len(rest) > _MOST_NAMED)}.",
            stacklevel=2,
        )


def _holds_messages(path: Path) -> bool:
    with opened(path) as file:
        return bool(START.match(file.read(100)))


def _rtf(path: Path) -> str:
    if not rtf.START.search(text := plain_text(path)):
        raise ValueError(f"{path.name} is not RTF. Save it again as .rtf or .docx.")
    return text


def _folder(folder: Path, text_column: str, sheet: str | None) -> Iterator[Record]:
    paths = files_in(folder)
    if not paths:
        raise ValueError(f"{folder} has no file that ends in: {', '.join(SUFFIXES)}.")
    name_the_rest(folder, paths)
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            number = 0
            for number, record in enumerate(read_table(path, text_column, sheet), 1):
                identifier = {"id": name} if record.where == path.name else {}  # the file is one text
                values = {"id": f"{name}:{number}"} | record.values | identifier
                yield replace(record, values=values, numbered=not (identifier or "id" in record.values))
            if not number:
                warnings.warn(f"{name} has no rows.", stacklevel=2)
        except ValueError as error:
            yield Record(name, {"id": name}, str(error))


def _objects(path: Path, records: Iterable[Record], text_column: str) -> Iterator[Record]:
    seen = False
    for record in records:
        cells = dict(_flattened(record.values))
        nested = {name: cell for name, cell in cells.items() if standard_names([name], text_column) == ["text"]}
        given = record.values | nested
        values = dict(with_text(dict(zip(standard_names(list(given), text_column), given.values(), strict=True))))
        present = "text" in values or "sentences" in values
        if not (present or seen or record.error):
            raise no_column(path, text_column, list(cells))
        seen = seen or present
        yield Record(record.where, values, record.error, cells)


def _flattened(values: Mapping[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict) and value and depth < _DEEPEST:
            yield from _flattened(value, f"{prefix}{name}.", depth + 1)
        else:
            yield prefix + name, value


def _parquet(path: Path) -> Iterator[Record]:
    import pyarrow.parquet
    from datasets import Features

    with parsing(path, "is not a whole Parquet file"):
        file = pyarrow.parquet.ParquetFile(path)
        from_hub = b"huggingface" in (file.schema_arrow.metadata or {})
        tags = class_names(Features.from_arrow_schema(file.schema_arrow)).get("ner_tags") if from_hub else None
        for number, row in enumerate((row for batch in file.iter_batches(256) for row in batch.to_pylist()), 1):
            named = {"ner_tags": [tags[tag] for tag in row["ner_tags"]]} if tags and row["ner_tags"] else {}
            yield Record(at(path, number, "row"), row | named)


_OBJECTS: dict[str, Callable[[Path], Iterator[Record]]] = {
    ".jsonl": json_lines,
    ".ndjson": json_lines,
    ".json": json_items,
    ".parquet": _parquet,
}
_TEXTS: dict[str, Callable[[Path], str]] = {".txt": plain_text, ".docx": word_text, ".pdf": pdf_text, ".rtf": _rtf}
_TEXTS |= dict.fromkeys((".html", ".htm"), plain_text)
SUFFIXES = (".csv", ".tsv", ".xlsx", *_OBJECTS, *_TEXTS, ".hl7")

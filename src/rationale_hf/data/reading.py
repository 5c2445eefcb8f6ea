"""Recognise a file's format and read it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rationale_hf.data import tagged
from rationale_hf.data.columns import with_columns
from rationale_hf.data.docred import read_docred
from rationale_hf.data.eraser import read_eraser
from rationale_hf.data.record import Record, blaming, json_items, json_lines, lines
from rationale_hf.data.rows import Row, as_row
from rationale_hf.data.tables import read_table

if TYPE_CHECKING:
    from datasets import Dataset

_CORPORA = {
    "conll": tagged.read_conll,
    "triggerner": tagged.read_triggerner,
    "pubtator": tagged.read_pubtator,
    "prodigy": tagged.read_prodigy,
    "eraser": read_eraser,
}
FORMATS = ("table", *_CORPORA, "docred")


def read_dataset(
    path: str | PathLike[str],
    format: str | None = None,
    *,
    text_column: str | Sequence[str] = "text",
    multi_label: bool = False,
    seed: int = 0,
) -> "Dataset":
    """The file's rows, for training or evaluation. `multi_label` and `seed` are DocRED's; see docs/data.md."""
    rows = []
    for number, record in enumerate(read_records(Path(path), format, text_column, multi_label, seed), 1):
        with blaming(record.where):
            if record.error:
                raise ValueError(record.error)
            rows.append(as_row(record.values, number))
    if not rows:
        raise ValueError(f"{Path(path).name} has no rows.")
    return to_dataset(rows, Path(path).name)


def to_dataset(rows: list[Row], name: str | None = None) -> "Dataset":
    import pyarrow
    from datasets import Dataset, DatasetInfo

    columns = {}
    for column in dict.fromkeys(key for row in rows for key in row):
        values = [row.get(column) for row in rows]
        if column in ("label", "query") and any(isinstance(value, list) for value in values):
            values = [[value] if isinstance(value, str) else value for value in values]
        try:
            columns[column] = pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):  # a column of the user's own, with values of mixed types
            columns[column] = pyarrow.array([value if value is None else str(value) for value in values])
    return Dataset(pyarrow.table(columns), info=DatasetInfo(dataset_name=name))


def read_records(
    path: Path,
    format: str | None = None,
    text_column: str | Sequence[str] = "text",
    multi_label: bool = False,
    seed: int = 0,
    id_column: str | None = None,
) -> Iterator[Record]:
    if format not in (None, *FORMATS):
        raise ValueError(f"Unknown format {format!r}. Valid values: {', '.join(FORMATS)}.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    format = format or _recognise(path)
    if format == "docred":
        return read_docred(path, multi_label, seed)
    if format != "table":
        return _CORPORA[format](path)
    columns = [text_column] if isinstance(text_column, str) else list(dict.fromkeys(text_column))
    return with_columns(read_table(path, columns[0]), path, columns, id_column)


def _recognise(path: Path) -> str:
    if path.is_dir():
        splits = sorted(path.glob("*.jsonl")) if (path / "docs").is_dir() else []
        return "eraser" if splits and _recognise(splits[0]) == "eraser" else "table"
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl"):
        first: dict[str, Any] = next((r.values for r in (json_items if suffix == ".json" else json_lines)(path)), {})
        if "vertexSet" in first:
            return "docred"
        if "annotation_id" in first and "text" not in first:
            return "eraser"
        prodigy = "_input_hash" in first or "spans" in first or first.get("answer") in ("accept", "reject", "ignore")
        return "prodigy" if prodigy and suffix == ".jsonl" else "table"
    if suffix in (".csv", ".xlsx", ".parquet", ".ndjson"):
        return "table"
    head = [line for _, line in islice(lines(path), 300) if line.strip() and not line.startswith(("-DOCSTART-", "# "))]
    if head and tagged.PUBTATOR_TEXT.fullmatch(head[0]):
        return "pubtator"
    tags = [line.split()[-1] if 2 <= len(line.split()) <= 10 else "" for line in head]
    known = [bool(tagged.TAG.fullmatch(tag) or tagged.TRIGGER.fullmatch(tag)) for tag in tags]
    # Under a stray title it is still a corpus, and its reader will name the line.
    if suffix in (".conll", ".iob", ".bio") or (known and sum(known) / len(known) >= (0.5 if known[0] else 0.9)):
        return "triggerner" if any(map(tagged.TRIGGER.fullmatch, tags)) else "conll"
    return "table"

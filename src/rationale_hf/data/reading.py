"""Recognise a file's format and read it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rationale_hf.data import exports, tagged
from rationale_hf.data.columns import with_columns
from rationale_hf.data.delimited import is_table
from rationale_hf.data.doccano import with_labels_apart
from rationale_hf.data.docred import read_docred
from rationale_hf.data.eraser import read_eraser, splits_in
from rationale_hf.data.joining import joined
from rationale_hf.data.label_studio import read_label_studio
from rationale_hf.data.readable import readable, without_markup
from rationale_hf.data.record import Record, blaming, json_items, json_lines, lines
from rationale_hf.data.rows import Row, as_row, consistent
from rationale_hf.data.tables import files_in, read_table

if TYPE_CHECKING:
    from datasets import Dataset

_CORPORA = {
    "conll": tagged.read_conll,
    "triggerner": tagged.read_triggerner,
    "pubtator": tagged.read_pubtator,
    "prodigy": exports.read_prodigy,
    "eraser": read_eraser,
    "brat": exports.read_brat,
    "bioc": exports.read_bioc,
}
FORMATS = ("table", *_CORPORA, "label-studio", "docred")

_BY_SUFFIX = {".ann": "brat", ".xml": "bioc"} | dict.fromkeys(
    (".csv", ".xlsx", ".parquet", ".ndjson", ".docx", ".pdf", ".rtf", ".html", ".htm", ".hl7"), "table"
)
# A JSON file's format, by the keys of its first item.
_BY_KEYS: dict[str, Callable[[dict[str, Any]], bool]] = {
    "docred": lambda item: "vertexSet" in item,
    "eraser": lambda item: "annotation_id" in item and "text" not in item and "annotator" not in item,
    "label-studio": lambda item: isinstance(item.get("data"), dict) and "annotations" in item,
    "bioc": lambda item: (
        "text" not in item and any(isinstance(item.get(key), list) for key in ("documents", "passages"))
    ),
}


def read_dataset(
    path: str | PathLike[str],
    format: str | None = None,
    *,
    text_column: str | Sequence[str] = "text",
    multi_label: bool = False,
    seed: int = 0,
    sheet: str | None = None,
) -> "Dataset":
    """The file's rows, for training or evaluation. `multi_label` and `seed` are DocRED's; see docs/data.md."""
    rows = []
    records = read_records(Path(path), format, text_column, multi_label, seed, sheet=sheet, read=without_markup)
    for number, record in enumerate(records, 1):
        with blaming(record.where):
            if record.error:
                raise ValueError(record.error)
            rows.append(as_row(record.values, number))
    if not rows:
        raise ValueError(f"{Path(path).name} has no rows.")
    return to_dataset(consistent(with_labels_apart(rows)), Path(path).name)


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
        except (pyarrow.ArrowException, OverflowError, UnicodeError):  # the user's own column, with mixed values
            columns[column] = pyarrow.array([value if value is None else _encodable(value) for value in values])
    with blaming(name or "The rows"):
        return Dataset(pyarrow.table(columns), info=DatasetInfo(dataset_name=name))


def _encodable(value: Any) -> str:
    return str(value).encode(errors="replace").decode()


def read_records(
    path: Path,
    format: str | None = None,
    text_column: str | Sequence[str] = "text",
    multi_label: bool = False,
    seed: int = 0,
    id_column: str | None = None,
    sheet: str | None = None,
    line_column: str | None = None,
    read: Callable[[str], str] = readable,
) -> Iterator[Record]:
    if format not in (None, *FORMATS):
        raise ValueError(f"Unknown format {format!r}. Valid values: {', '.join(FORMATS)}.")
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder {path}.")
    columns = [text_column] if isinstance(text_column, str) else list(dict.fromkeys(text_column))
    format = format or _recognise(path, columns[0])
    if line_column and format != "table":
        raise ValueError(f"--line-column joins the rows of a table, and {path.name} is read as {format}.")
    if format == "docred":
        return read_docred(path, multi_label, seed)
    if format in _CORPORA:
        return _CORPORA[format](path)
    records = read_table(path, columns[0], sheet) if format == "table" else read_label_studio(path, columns[0])
    if line_column:
        records = joined(records, path, columns, id_column or "id", line_column)
    return with_columns(records, path, columns, id_column, read if format == "table" else str)


def _recognise(path: Path, text_column: str) -> str:
    if path.is_dir():
        if (splits := splits_in(path)) and _recognise(splits[0], text_column) == "eraser":
            return "eraser"
        return "brat" if files_in(path, [".ann"]) else "table"
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl"):
        first: dict[str, Any] = next((r.values for r in (json_items if suffix == ".json" else json_lines)(path)), {})
        if known_format := next((name for name, fits in _BY_KEYS.items() if fits(first)), None):
            return known_format
        prodigy = "_input_hash" in first or "spans" in first or first.get("answer") in ("accept", "reject", "ignore")
        return "prodigy" if prodigy and suffix == ".jsonl" else "table"
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in (".doc", ".xls", ".odt", ".ods"):
        raise ValueError(f"{path.name} is in a format that is not read. Save it as .docx or .xlsx.")
    if suffix == ".txt" and path.with_suffix(".ann").is_file():
        return "brat"
    head = [line for _, line in islice(lines(path), 300) if line.strip() and not line.startswith(("-DOCSTART-", "# "))]
    if head and tagged.PUBTATOR_TEXT.fullmatch(head[0]):
        return "pubtator"
    tags = [line.split()[-1] if 2 <= len(line.split()) <= 10 else "" for line in head]
    known = [bool(tagged.TAG.fullmatch(tag) or tagged.TRIGGER.fullmatch(tag)) for tag in tags]
    # Under a stray title or with other separators it is still a corpus, and its reader will name the line.
    mostly = known and sum(known) / len(known) >= (0.5 if known[0] else 0.9)
    astray = suffix == ".txt" and tagged.has_column_of_tags(head) and not is_table(path, text_column)
    if suffix in (".conll", ".iob", ".bio") or mostly or astray:
        return "triggerner" if any(map(tagged.TRIGGER.fullmatch, tags)) else "conll"
    return "table"

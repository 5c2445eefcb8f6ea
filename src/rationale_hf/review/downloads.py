"""The files that the review app hands out. They are the ones that the command writes."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rationale_hf.report.table import write_table
from rationale_hf.review.final import reviewed_lines, write_final_table
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.methods import methods_paragraph
from rationale_hf.review.patients import Keys, write_patients
from rationale_hf.review.wordings import Wordings
from rationale_hf.runs.writing import write_whole


def download(ledger: Ledger, wordings: Wordings, asked: Mapping[str, Any]) -> dict[str, str]:
    """`asked` has the file's `name`, and for the patients' table the `patient` and `date` columns."""
    results = ledger.results

    def patients(path: Path) -> None:
        if not asked.get("patient"):
            raise ValueError("Choose the column that says whose each report is.")
        keys = Keys(asked["patient"], asked.get("date") or None).among(results.columns)
        about: dict[str, Any] = {"findings": {name: {} for name in results.groups}} | results.about
        write_patients(path, reviewed_lines(ledger), keys, about)

    tables: dict[str, Callable[[Path], None]] = {"final": lambda path: write_final_table(ledger, path)}
    if results.kind == "findings":
        tables |= {"patients": patients, "findings": lambda path: write_table(path, wordings.sheet())}
    writers = {name + ending: write for name, write in tables.items() for ending in (".csv", ".xlsx")}
    writers["methods.txt"] = lambda path: write_whole(path, methods_paragraph(ledger) + "\n")
    if (name := asked.get("name")) not in writers:
        raise ValueError(f"These files can be downloaded: {', '.join(writers)}.")
    with TemporaryDirectory() as folder:
        writers[name](path := Path(folder, name))
        return {"name": name, "content": b64encode(path.read_bytes()).decode()}

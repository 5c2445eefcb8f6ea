"""An audit in the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.table import Column, Table
from rich.text import Text

from rationale_hf.report.terminal import printable

_KINDS = {"sentences": "sentence", "sections": "section", "words": "word"}


def audit_tables(report: Mapping[str, Any]) -> Iterator[Table | Text]:
    scored = report["accuracy"] is not None
    yield Text(
        f"{report['rows']:,} rows. " + (f"Accuracy is {report['accuracy']:.1%}." if scored else "They have no labels.")
    )
    for label, of_label in report["labels"].items():
        figures = ("Answers that\nrest on it", "Answers lost\nwithout it", *["Accuracy\nwithout it"] * scored)
        title = f"{printable(label)}: {of_label['answers']:,} answers, of which {of_label['hollow']:.0%} need no text"
        columns = (Column(name, justify="right", no_wrap=True) for name in figures)
        table = Table("Kind", "The evidence", *columns, title=Text(title), title_justify="left")
        for kind, name in _KINDS.items():
            for line in of_label[kind]:
                accuracy = [f"{line['accuracy_without']:.1%}"] if scored else []
                cells = f"{line['share']:.0%}", f"{line['changed']:.0%}", *accuracy
                table.add_row(name, Text(printable(line["text"])[:120]), *cells, end_section=line is of_label[kind][-1])
        yield table

"""Label Studio's JSON."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rationale_hf.data.header import no_column, plain_name
from rationale_hf.data.record import Record, blaming, json_items, json_lines


class _Task:
    def __init__(self, record: Record) -> None:
        if record.error:
            raise ValueError(record.error)
        done = [note for note in record.values.get("annotations") or () if not note.get("was_cancelled")]
        chosen = next((note for note in done if note.get("ground_truth")), done[-1] if done else None)
        self.record, self.several = record, len(done) > 1 and not any(note.get("ground_truth") for note in done)
        self.choices: list[tuple[str, str]] = []  # each with its question
        regions = defaultdict(list)
        for result in chosen["result"] if chosen else ():
            if "start" in (value := result.get("value", {})):
                regions[value["start"], value.get("end")].append(value)
            else:
                self.choices += [(str(result.get("from_name")), choice) for choice in _said(value)]
        self.spans = [span for values in regions.values() for span in _spans(values)] if chosen else None
        self.qualified = any(len(values) > 1 and any(map(_said, values)) for values in regions.values())


def read_label_studio(path: Path, text_column: str) -> Iterator[Record]:
    """A task's choices are its label. Spans are its evidence, and entities where the project has no such choices."""
    tasks = []
    for record in (json_items if path.suffix.lower() == ".json" else json_lines)(path):
        with blaming(record.where):
            tasks.append(_Task(record))
    questions = list(dict.fromkeys(question for task in tasks for question, _ in task.choices))
    for task in tasks:
        with blaming(where := task.record.where):
            data = task.record.values["data"]
            texts = [name for name in data if plain_name(name) == plain_name(text_column.removeprefix("data."))]
            texts = texts or ([name for name in data if isinstance(data[name], str)] if text_column == "text" else [])
            if len(texts) != 1:
                raise no_column(path, text_column, list(data))
            row = {"id": task.record.values.get("id"), "text": data[texts[0]]}
        choices = [f"{question}: {choice}" if len(questions) > 1 else choice for question, choice in task.choices]
        label = choices[0] if len(choices) == len(questions) == 1 else choices or None
        row |= {"label": label, "evidence": task.spans or None} if questions else {"entities": task.spans}
        yield Record(where, row, cells={"id": row["id"], **data})
    several = sum(task.several for task in tasks)
    remarks = {
        f"{several} tasks have several annotations and no ground truth. The last is used.": several,
        f"it asks {', '.join(questions):.200}, so each label is written as 'question: choice'.": len(questions) > 1,
        "a choice that was made for a labelled region is passed over.": any(task.qualified for task in tasks),
    }
    for remark in filter(remarks.get, remarks):
        warnings.warn(f"{path.name}: {remark}", stacklevel=2)


def _said(value: dict[str, Any]) -> list[str]:
    return [*value.get("choices", ()), *(" > ".join(branch) for branch in value.get("taxonomy", ()))]


def _spans(values: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One region has a result for its label, and one for each question about it. With no label, a choice is that."""
    labelled = [value for value in values if value.get("labels")]
    return labelled or [values[0] | {"labels": [choice for value in values for choice in _said(value)]}]

"""Decode logits into claims, and read a claim's probability from logits. Only this package knows the task."""

from typing import Any

from rationale_hf.tasks.claim import Claim, Keep, Reading, Task, TaskSettings
from rationale_hf.tasks.entities import EntityTask
from rationale_hf.tasks.labels import LabelTask
from rationale_hf.text.rows import Layout

__all__ = ["Claim", "Keep", "Reading", "Task", "TaskSettings", "is_tagger", "task_for"]


def is_tagger(model: Any) -> bool:
    """True for a token classifier, false for a sequence classifier; any other model is refused."""
    names = [cls.__name__ for cls in type(model).__mro__]
    if any(name.endswith("ForTokenClassification") for name in names):
        return True
    if any(name.endswith("ForSequenceClassification") for name in names):
        return False
    raise ValueError(
        f"{names[0]} has no classifier head. "
        "Use a sequence or token classifier, or train one with `rationale-hf train`."
    )


def task_for(model: Any, layout: Layout, settings: TaskSettings) -> Task:
    return (EntityTask if is_tagger(model) else LabelTask)(model.config, layout, settings)

"""Decode logits into claims, and read a claim's probability from logits. Only this package knows the task."""

from typing import Any

from rationale_hf.tasks.claim import Claim, Keep, Reading, Task, TaskSettings
from rationale_hf.tasks.entities import EntityTask
from rationale_hf.tasks.labels import LabelTask
from rationale_hf.tasks.prompts import PromptTask
from rationale_hf.tasks.questions import QuestionTask

__all__ = ["TASKS", "Claim", "Keep", "Reading", "Task", "TaskSettings", "head_of", "is_tagger"]

TASKS: dict[str, type[Task]] = {
    "token": EntityTask,
    "sequence": LabelTask,
    "question": QuestionTask,
    "prompt": PromptTask,
}
_ENDINGS = {
    "token": ("ForTokenClassification",),
    "sequence": ("ForSequenceClassification",),
    "question": ("ForQuestionAnswering", "ForQuestionAnsweringSimple"),
    "prompt": ("ForCausalLM", "ForConditionalGeneration", "GPT2LMHeadModel"),
}


def head_named(class_names: list[str]) -> str | None:
    return next((head for head, ends in _ENDINGS.items() if any(name.endswith(ends) for name in class_names)), None)


def head_of(model: Any) -> str:
    """The model's row in TASKS."""
    if head := head_named([cls.__name__ for cls in type(model).__mro__]):
        return head
    raise _no_classifier(model)


def is_tagger(model: Any) -> bool:
    """True for a token classifier, false for a sequence classifier; any other model is refused."""
    if (head := head_of(model)) not in ("token", "sequence"):
        raise _no_classifier(model)
    return head == "token"


def _no_classifier(model: Any) -> ValueError:
    return ValueError(
        f"{type(model).__name__} has no classifier head. "
        "Use a sequence or token classifier, or train one with `rationale-hf train`."
    )

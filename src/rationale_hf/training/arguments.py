"""Which of `Trainer`'s settings cannot apply to rows of text, and which need adjusting. All others work as they are."""

import re
import warnings
from collections.abc import Callable
from copy import copy
from typing import Any

from transformers import (
    DataCollatorForTokenClassification,
    DataCollatorWithPadding,
    DefaultDataCollator,
    TrainingArguments,
    default_data_collator,
)

_SHARDED = "the losses run the model several times a step, outside a sharding wrapper. Use plain data parallelism"
# A field, the values that are refused, and why.
REFUSED: dict[str, tuple[Callable[[Any], Any], str]] = {
    "fsdp": (bool, _SHARDED),
    "deepspeed": (bool, _SHARDED),
    "parallelism_config": (bool, _SHARDED),
    "ddp_static_graph": (bool, "the number of passes differs from step to step"),
    "use_liger_kernel": (bool, "its fused operations hide attention and activations from the losses"),
    "train_sampling_strategy": (lambda value: value == "batch_rebalance", "batch_rebalance would weigh rows unequally"),
    "accelerator_config": (
        lambda value: value.dispatch_batches,
        "dispatch_batches needs tensors, and batches hold text",
    ),
    "include_for_metrics": (lambda value: "inputs" in value, "a row has no single tensor of inputs"),
    "label_names": (
        lambda value: value not in (None, ["labels"], ["label"]),
        "labels are read from `label` or `entities`",
    ),
    "hub_strategy": (
        lambda value: value in ("checkpoint", "all_checkpoints"),
        "checkpoints hold pickles, which are never shared",
    ),
}
_LOWER_IS_BETTER = re.compile(r"(?<!normalized_)(?:sufficiency|hollow|evidence_length)$")
_PADDERS = (DataCollatorWithPadding, DataCollatorForTokenClassification, DefaultDataCollator)


def adjusted(args: TrainingArguments | None) -> TrainingArguments:
    """A checked copy."""
    args = copy(args) if args else TrainingArguments()
    for name, (refused, reason) in REFUSED.items():
        if refused(getattr(args, name)):
            raise ValueError(f"This value of `{name}` is not supported: {reason}.")
    args.remove_unused_columns = False
    # The reentrant kind runs its forward pass without gradients, so a loss on attention would teach nothing.
    args.activation_checkpointing_kwargs = (args.activation_checkpointing_kwargs or {}) | {"use_reentrant": False}
    if _LOWER_IS_BETTER.search(args.metric_for_best_model or "") and args.greater_is_better:
        # TrainingArguments has filled in True by now, whether or not the user gave it.
        warnings.warn(
            f"Lower is better for {args.metric_for_best_model}, so `greater_is_better` is set to False.", stacklevel=3
        )
        args.greater_is_better = False
    return args


def check_collator(collator: Any) -> None:
    """The stock collators only pad, which the step does itself."""
    if not (collator is None or collator is default_data_collator or type(collator) in _PADDERS):
        raise ValueError(
            "This `data_collator` is not supported: rows stay text until the step, which tokenises and pads them. "
            "Leave it out, and change the rows with `Dataset.map`."
        )

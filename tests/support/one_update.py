"""One update on eight rows, three with evidence: `python -m tests.support.one_update FOLDER BATCH [NAME ...]`."""

import sys
from pathlib import Path

from rationale_hf import RationaleTrainer, losses
from tests.support import planted, tiny

ROWS = [row if index < 6 else row | {"evidence": None} for index, row in enumerate(planted.reports(8))]
COMPILED = {"torch_compile": True, "torch_compile_backend": "aot_eager"}
# What two processes are tried with: the losses, and the training arguments.
ON_TWO_PROCESSES = {
    "compiled": (["entropy", "plausibility"], COMPILED),
    "compiled-attention": (["attention"], COMPILED),
    "reentrant": (
        ["attention", "entropy"],
        {"activation_checkpointing": True, "activation_checkpointing_kwargs": {"use_reentrant": True}},
    ),
    "by-length": (["entropy"], {"train_sampling_strategy": "group_by_length"}),
}


def one_update(folder, batch=8, accumulation=1, chosen=tuple(losses.BY_NAME), given=None, **settings):
    """`given` is for the trainer, and `settings` for its arguments."""
    sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulation}
    args = planted.arguments(folder, max_steps=1, optim="sgd", learning_rate=0.1, max_grad_norm=0, **sizes | settings)
    trainer = RationaleTrainer(**{"model": tiny.model()} | (given or {}), args=args, train_dataset=ROWS, losses=chosen)
    trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    if len(sys.argv) == 3:
        one_update(sys.argv[1], int(sys.argv[2]))
    for name in sys.argv[3:]:
        one_update(
            Path(sys.argv[1], name), int(sys.argv[2]), chosen=ON_TWO_PROCESSES[name][0], **ON_TWO_PROCESSES[name][1]
        )

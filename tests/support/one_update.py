"""One update on eight rows, three of them with evidence: `python -m tests.support.one_update FOLDER BATCH`."""

import sys

from rationale_hf import RationaleTrainer, losses
from tests.support import planted, tiny


def one_update(folder, batch, accumulation=1):
    rows = [row if index < 6 else row | {"evidence": None} for index, row in enumerate(planted.reports(8))]
    sizes = {"per_device_train_batch_size": batch, "gradient_accumulation_steps": accumulation}
    args = planted.arguments(folder, max_steps=1, optim="sgd", learning_rate=0.1, max_grad_norm=0, **sizes)
    trainer = RationaleTrainer(tiny.model(), args, train_dataset=rows, losses=list(losses.BY_NAME))
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    one_update(sys.argv[1], int(sys.argv[2]))

"""`rationale-hf train`."""

import os
from argparse import Namespace
from itertools import chain
from typing import Any

import torch
from transformers import HfArgumentParser, TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

from rationale_hf import losses
from rationale_hf.commands.shared import is_main, say
from rationale_hf.data.reading import read_dataset
from rationale_hf.models.auto import AutoModelForEvidenceExtraction
from rationale_hf.models.settings import settings_of
from rationale_hf.training.trainer import RationaleTrainer


def run(args: Namespace) -> int:
    chosen = [_loss(name) for name in args.loss]
    used = args.output.exists() and (args.output.is_file() or any(args.output.iterdir()))
    checkpoint = get_last_checkpoint(args.output) if used and args.output.is_dir() else None
    if used and not (args.resume and checkpoint) and is_main():
        mend = "Give --resume to go on, or choose" if checkpoint else "It has no checkpoint to resume from. Choose"
        raise ValueError(f"{args.output} is not empty. {mend} another folder.")
    arguments = _training_arguments(args)
    train, held_out = (
        path
        and read_dataset(
            path, args.format, text_column=args.text_column, multi_label=args.multi_label, seed=arguments.seed
        )
        for path in (args.file, args.eval)
    )
    set_seed(arguments.seed)  # before the new head's weights are drawn
    # Training keeps its weights in float32, whatever the checkpoint was saved in.
    model = AutoModelForEvidenceExtraction.from_pretrained(
        args.model, dataset=chain(train, held_out or ()), dtype=torch.float32
    )
    trainer = RationaleTrainer(
        model,
        arguments,
        train_dataset=train,
        eval_dataset=held_out,
        losses=chosen,
        evidence_fraction=args.evidence_fraction,
    )
    trainer.train(checkpoint if args.resume else None)
    if held_out and not settings_of(model.config).get("evaluation"):
        trainer.evaluate()
    trainer.save_model()
    say(f"Saved the model in {args.output}.")
    return 0


def _loss(text: str) -> losses.Loss:
    name, _, weight = text.partition("=")
    if name not in losses.BY_NAME:
        raise ValueError(f"Unknown loss {name!r}. Valid values: {', '.join(losses.BY_NAME)}.")
    return losses.BY_NAME[name](float(weight)) if weight else losses.BY_NAME[name]()


def _training_arguments(args: Namespace) -> TrainingArguments:
    defaults: dict[str, Any] = {"output_dir": str(args.output), "save_total_limit": 2, "logging_steps": 50}
    defaults |= {"use_cpu": not torch.accelerator.is_available(), "eval_strategy": "epoch" if args.eval else "no"}
    given = {"num_train_epochs": args.epochs, "learning_rate": args.learning_rate}
    defaults |= {name: value for name, value in given.items() if value is not None}
    precision_set = any(flag.startswith(("--bf16", "--fp16", "--use_cpu", "--use-cpu")) for flag in args.rest)
    if torch.cuda.is_available() and not precision_set and os.environ.get("ACCELERATE_MIXED_PRECISION", "no") == "no":
        defaults["bf16" if torch.cuda.is_bf16_supported() else "fp16"] = True
    parser = HfArgumentParser(TrainingArguments, allow_abbrev=False)
    parser.set_defaults(**defaults)
    arguments, unknown = parser.parse_args_into_dataclasses(
        args.rest, return_remaining_strings=True, look_for_args_file=False
    )
    if unknown:
        raise ValueError(f"Neither this command nor TrainingArguments knows: {' '.join(unknown)}")
    return arguments

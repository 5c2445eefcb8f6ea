"""`rationale-hf train`."""

import os
from argparse import Namespace
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import HfArgumentParser, TrainingArguments, set_seed

from rationale_hf import losses
from rationale_hf.commands.material import Material, material
from rationale_hf.commands.shared import is_main, say
from rationale_hf.commands.teach import teach
from rationale_hf.models.auto import AutoModelForEvidenceExtraction
from rationale_hf.models.settings import settings_of
from rationale_hf.runs.writing import sole_writer
from rationale_hf.training.checkpoints import check_same_run, last_whole_checkpoint
from rationale_hf.training.trainer import RationaleTrainer

_LOCK = ".training.lock"
_FAILED_WRITE = ("No space left", "File too large", "quota", "write failed", "unexpected pos", "iostream error")


def run(args: Namespace) -> int:
    chosen, arguments = [_loss(name) for name in args.loss], _training_arguments(args)
    if args.output.is_file():
        raise ValueError(f"{args.output} is a file. Choose a folder.")
    args.output.mkdir(parents=True, exist_ok=True)
    with sole_writer(args.output / _LOCK, args.output) if is_main() else nullcontext():
        checkpoint = arguments.resume_from_checkpoint or _checkpoint(args)
        try:
            given = material(args, arguments.seed)
            if isinstance(given, Material):
                _train(args, arguments, given, chosen, checkpoint)
            elif is_main():
                teach(args, arguments, given)
        except KeyboardInterrupt:
            saved = last_whole_checkpoint(args.output)
            say(
                f"Stopped. Give --resume to go on from {saved}."
                if saved
                else "Stopped before the first checkpoint, so nothing was saved."
            )
            return 130
        except (OSError, RuntimeError, SafetensorError) as error:  # each library words a failed write in its own way
            if not any(sign in str(error) for sign in _FAILED_WRITE):
                raise
            raise OSError(
                f"Cannot write into {args.output}: the disk may be full ({error!s:.120}). "
                "Make room, then give --resume."
            ) from None
    say(f"Saved the model in {args.output}.")
    return 0


def _checkpoint(args: Namespace) -> str | None:
    """With --resume and no whole checkpoint, a run that saved nothing of use starts again."""
    checkpoint = last_whole_checkpoint(args.output)
    others = [path for path in args.output.iterdir() if path.name != _LOCK]
    resumable = checkpoint or all(path.name.startswith("checkpoint-") for path in others)
    if others and not (args.resume and resumable) and is_main():
        mend = "Give --resume to go on, or choose" if resumable else "It has no checkpoint to resume from. Choose"
        raise ValueError(f"{args.output} is not empty. {mend} another folder.")
    return checkpoint if args.resume else None


def _train(
    args: Namespace, arguments: TrainingArguments, given: Material, chosen: list[losses.Loss], checkpoint: str | None
) -> None:
    train, held_out = given.rows, given.held_out
    set_seed(arguments.seed)  # before the new head's weights are drawn
    # Training keeps its weights in float32, whatever the checkpoint was saved in.
    model = AutoModelForEvidenceExtraction.from_pretrained(
        args.model, dataset=chain(train, held_out or ()), dtype=torch.float32, trust_remote_code=args.trust_remote_code
    )
    trainer = RationaleTrainer(
        model,
        arguments,
        train_dataset=train,
        eval_dataset=held_out,
        losses=chosen,
        evidence_fraction=args.evidence_fraction,
    )
    if checkpoint:
        check_same_run(checkpoint, trainer._training_record(), ["digest", "rows", "losses", "base_model"])
    trainer.train(checkpoint)
    if held_out and not settings_of(model.config).get("evaluation"):
        trainer.evaluate()
    trainer.save_model()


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
        defaults["bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"] = True
    parser = HfArgumentParser(TrainingArguments, allow_abbrev=False)
    parser.set_defaults(**defaults)
    arguments, unknown = parser.parse_args_into_dataclasses(
        args.rest, return_remaining_strings=True, look_for_args_file=False
    )
    if unknown:
        raise ValueError(f"Neither this command nor TrainingArguments knows: {' '.join(unknown)}")
    if Path(arguments.output_dir) != args.output:
        raise ValueError("--output_dir is not supported. The folder is --output.")
    return arguments

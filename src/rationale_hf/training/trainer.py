"""A `Trainer` for rows of text, labels and evidence."""

import random
import warnings
from collections import UserList, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

import torch
from cachetools import RRCache, cached
from torch import Tensor
from transformers import Trainer, TrainingArguments

from rationale_hf import losses as known
from rationale_hf.calls.options import options_of
from rationale_hf.claims.explainer import Explainer
from rationale_hf.data.reading import to_dataset
from rationale_hf.data.record import blaming
from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.scoring import score_model
from rationale_hf.models.adapters import unwrapped
from rationale_hf.models.heads import adopt
from rationale_hf.models.settings import update_settings
from rationale_hf.probe import Runner
from rationale_hf.selection.case import share_of
from rationale_hf.tasks import TASKS
from rationale_hf.training.arguments import REFUSED, adjusted, check_collator
from rationale_hf.training.checkpoints import Resuming, check_same_run, last_whole_checkpoint
from rationale_hf.training.examples import Example, check_labels, has_evidence, to_example, token_rows, without_evidence
from rationale_hf.training.sharing import Sharing
from rationale_hf.training.step import Step


class RationaleTrainer(Sharing, Resuming, Trainer):
    """Trains on untokenised rows, as `read_dataset` gives them.

    `losses` are names or objects from `rationale_hf.losses`. `evidence_fraction` keeps the evidence of that share of
    the annotated training rows. Evaluation reports task and evidence metrics. The rest is as in `Trainer`.
    """

    def __init__(
        self,
        model: Any = None,
        args: TrainingArguments | None = None,
        *,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        losses: Sequence[str | known.Loss] = (),
        evidence_fraction: float = 1.0,
        **kwargs: Any,
    ) -> None:
        if not 0 <= evidence_fraction <= 1:
            raise ValueError(f"`evidence_fraction` must be from 0 to 1; got {evidence_fraction!r}.")
        chosen = _losses(losses)
        check_collator(kwargs.pop("data_collator", None))
        # Our loss is a mean over the batch's rows, so `Trainer` must divide it by the accumulation steps. It does
        # that only if it knows of no `compute_loss_func`, and the model takes no loss arguments.
        self._own_loss = kwargs.pop("compute_loss_func", None)
        self._needs_head = any(isinstance(loss, known.Plausibility) for loss in chosen)
        model = None if model is None else unwrapped(model)
        super().__init__(model, adjusted(args), _collate, train_dataset, eval_dataset, processing_class, **kwargs)
        self.model_accepts_loss_kwargs = False
        if self.is_fsdp_enabled or self.is_deepspeed_enabled:  # as Accelerate's own configuration may ask
            raise ValueError(f"`fsdp` and `deepspeed` are not supported: {REFUSED['fsdp'][1]}.")
        if processing_class is None:
            self.processing_class = self.callback_handler.processing_class = getattr(self.model, "tokenizer", None)
        if self.processing_class is None:
            raise ValueError("This model came without a tokenizer. Pass `processing_class=`.")
        self._take(self.model)
        if self.args.label_smoothing_factor and (self._own_loss or not getattr(self._task, "competing", True)):
            raise ValueError(
                "`label_smoothing_factor` needs labels that exclude each other, and no `compute_loss_func`."
            )
        self._logged: dict[str, list[Tensor]] = defaultdict(list)
        self.evidence_fraction = evidence_fraction
        self.train_dataset = None if train_dataset is None else self._checked(train_dataset, evidence_fraction)
        if eval_dataset is not None and not isinstance(eval_dataset, dict):
            self.eval_dataset = self._checked(eval_dataset)
        annotated = [row for row in self.train_dataset or () if has_evidence(row)]
        for loss in chosen:
            if loss.needs_evidence and train_dataset is not None and not annotated:
                raise ValueError(f"The {loss.name} loss needs evidence, but no training row has any in `evidence`.")
        self.losses = [loss.fitted(to_example(self._task, row) for row in annotated) for loss in chosen]
        self._rows_with_evidence = len(annotated)

    def train(self, resume_from_checkpoint: Any = None, *args: Any, **kwargs: Any) -> Any:
        if resume_from_checkpoint is True:
            resume_from_checkpoint = last_whole_checkpoint(self.args.output_dir)
            if resume_from_checkpoint is None:
                raise ValueError(f"{self.args.output_dir} has no whole checkpoint to resume from.")
        if resume_from_checkpoint and self.train_dataset is not None:
            check_same_run(resume_from_checkpoint, self._training_record(), ["digest", "rows"])
        self._ready(self.model)
        return super().train(resume_from_checkpoint, *args, **kwargs)

    def call_model_init(self, trial: Any = None) -> Any:
        model = unwrapped(super().call_model_init(trial))
        if getattr(self, "is_in_train", False):  # each run starts from a new model
            self.model = model.to(self.args.device)
            self._take(model)
            self._ready(model)
        return model

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        examples = list(map(self._example, inputs["rows"]))
        attention = any(loss.needs_attention for loss in self.losses)
        # Compiled code hides its attention. The distributed wrapper inside it must still be the one that is called.
        wrapped = getattr(model, "_orig_mod", model) if attention else model
        wrapped = self.model if isinstance(model, torch.nn.DataParallel) else wrapped
        step = Step(self._runner, wrapped, examples, self._options, attention, self.state.global_step)
        total = step.task_loss(self.args.label_smoothing_factor, self._own_loss)
        values = {"task": total}
        example_of = {target.claim: example for example in examples for target in example.targets}
        for loss in self.losses:
            by_row = defaultdict(list)
            for claim, term in loss.terms(step):
                by_row[example_of[claim]].append(term)
            means = [torch.stack(by_row[example]).mean() for example in examples if example in by_row]
            values[loss.name] = sum(means, total.new_zeros(())) / len(examples)
            total = total + loss.weight * values[loss.name]
        if self.model.training:
            update_settings(self.model.config, evaluation={})  # these weights are about to change
            for name, value in values.items():
                self._logged[name].append(value.detach())
        return (total, step) if return_outputs else total

    def prediction_step(self, model: Any, inputs: Any, prediction_loss_only: bool, ignore_keys: Any = None) -> Any:
        with torch.no_grad():
            loss, step = self.compute_loss(self.model, inputs, return_outputs=True)
            return (loss, None, None) if prediction_loss_only else (loss, *step.outputs())

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        rows = self.eval_dataset[eval_dataset] if isinstance(eval_dataset, str) else eval_dataset
        return super().get_eval_dataloader(None if rows is None else self._checked(rows))

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        return super().get_test_dataloader(self._checked(test_dataset))

    def evaluation_loop(self, dataloader: Any, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any) -> Any:
        output = super().evaluation_loop(dataloader, *args, metric_key_prefix=metric_key_prefix, **kwargs)
        rows = dataloader.dataset
        metrics = score_model(Explainer(Runner(self.model, self.processing_class), self._options), list(rows))
        output.metrics.update({f"{metric_key_prefix}_{name}": value for name, value in metrics.items()})
        update_settings(
            self.model.config, evaluation={"data": rows.info.dataset_name, "rows": len(rows), "metrics": metrics}
        )
        return output

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs or "train_loss" in logs:
            for name, values in self._logged.items():
                logs[f"loss_{name}"] = self.accelerator.reduce(torch.stack(values).mean(), "mean").item()
            self._logged.clear()
        super().log(logs, start_time)

    def _take(self, model: Any) -> None:
        adopt(model, self.processing_class, evidence_head=self._needs_head)
        self._runner = Runner(model, self.processing_class)
        # Each pass pays for a whole gradient of the embedding table, so few large passes beat many small ones.
        self._runner.batch_tokens *= 4
        plain = dict.fromkeys(("candidate_labels", "multi_label", "labels", "findings"))
        self._options = options_of(model.config).updated(plain)
        self._task = TASKS[self._runner.head](model.config, self._runner.layout, self._options)
        kept: RRCache[str, Example] = RRCache(self._runner.budget.kept, getsizeof=lambda e: sum(map(len, e.rows)) + 1)
        self._example = cached(kept, key=repr)(partial(to_example, self._task))

    def _ready(self, model: Any) -> None:
        with self._runner.session():  # its one-off checks must not fall inside a distributed step
            self._runner.pads_safely  # noqa: B018
            self._runner.warm_up([])
        if self.train_dataset is not None:
            update_settings(model.config, training=self._training_record())
        if any(getattr(module, "gradient_checkpointing", False) for module in model.modules()):  # perhaps reentrant
            model.activation_checkpointing_enable({"use_reentrant": False})
        if "underflow_overflow" in self.args.debug and model.config._attn_implementation != "eager":
            raise ValueError("`debug` cannot read this attention's masks. Load it with attn_implementation='eager'.")
        if self.args.torch_compile and any(loss.needs_attention for loss in self.losses):
            warnings.warn(
                "`torch_compile` has no effect with a loss on attention, which must see inside the model.", stacklevel=3
            )

    def _track_num_input_tokens(self, inputs: Any) -> None:
        """The rows' own tokens, without padding."""
        if self.args.include_num_input_tokens_seen != "no":
            count = sum(map(len, token_rows(list(map(self._example, inputs["rows"])))))
            self.state.num_input_tokens_seen += int(
                self.accelerator.gather(torch.tensor([count], device=self.args.device)).sum()
            )

    def _checked(self, dataset: Iterable[Any], evidence_fraction: float = 1.0) -> Any:
        rows = []
        for row in as_rows(dataset, self._task.labels):
            with blaming(f"Row {row['id']}"):
                rows.append(check_labels(self._task, row))
        if not rows:
            raise ValueError("The dataset has no rows.")
        annotated = [index for index, row in enumerate(rows) if has_evidence(row)]
        if evidence_fraction < 1:
            seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
            kept = set(random.Random(seed).sample(annotated, share_of(len(annotated), evidence_fraction)))
            rows = [row if index in kept else without_evidence(row) for index, row in enumerate(rows)]
        if self.args.train_sampling_strategy == "group_by_length":
            rows = [{self.args.length_column_name: len(row["text"])} | row for row in rows]
        return to_dataset(rows, getattr(getattr(dataset, "info", None), "dataset_name", None))


class _Rows(UserList[dict[str, Any]]):
    """Not a list, which would be searched for tensors three times a step, down to every span."""

    def pin_memory(self) -> Self:
        return self


def _collate(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Rows stay text until the step, which lays them out. The tensor tells `Trainer` the batch's size."""
    return {"size": torch.zeros(len(rows)), "rows": _Rows(rows)}


def _losses(losses: Sequence[str | known.Loss]) -> list[known.Loss]:
    chosen = []
    for loss in [losses] if isinstance(losses, str) else losses:
        if not isinstance(loss, known.Loss) and loss not in known.BY_NAME:
            raise ValueError(f"Unknown loss {loss!r}. Give a loss object or one of: {', '.join(known.BY_NAME)}.")
        chosen.append(loss if isinstance(loss, known.Loss) else known.BY_NAME[loss]())
    if len({loss.name for loss in chosen}) < len(chosen):
        raise ValueError("Each loss may be given once.")
    return chosen

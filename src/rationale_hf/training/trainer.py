"""A `Trainer` for rows of text, labels and evidence."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainingArguments

from rationale_hf import losses as known
from rationale_hf.data.reading import to_dataset
from rationale_hf.data.record import blaming
from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.scoring import score_model
from rationale_hf.explain import Explainer
from rationale_hf.models.heads import adopt
from rationale_hf.models.settings import update_settings
from rationale_hf.options import options_of
from rationale_hf.probe import Runner
from rationale_hf.selection.case import share_of
from rationale_hf.tasks import task_for
from rationale_hf.training.examples import check_labels, has_evidence, to_example, without_evidence
from rationale_hf.training.sharing import Sharing
from rationale_hf.training.step import Step


class RationaleTrainer(Sharing, Trainer):
    """Trains on untokenised rows, as `read_dataset` gives them.

    `losses` are names or objects from `rationale_hf.losses`. `evidence_fraction` keeps the evidence of that share of
    the annotated training rows. Evaluation reports task and evidence metrics. The rest is as in `Trainer`.
    """

    def __init__(
        self,
        model: Any,
        args: TrainingArguments | None = None,
        *,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        processing_class: Any = None,
        losses: Sequence[str | known.Loss] = (),
        evidence_fraction: float = 1.0,
        **kwargs: Any,
    ) -> None:
        tokenizer = getattr(model, "tokenizer", None) if processing_class is None else processing_class
        if tokenizer is None:
            raise ValueError("This model came without a tokenizer. Pass `processing_class=`.")
        if not 0 <= evidence_fraction <= 1:
            raise ValueError(f"`evidence_fraction` must be from 0 to 1; got {evidence_fraction!r}.")
        chosen = _losses(losses)
        args = copy(args) if args else TrainingArguments()
        args.remove_unused_columns = False
        super().__init__(model, args, _collate, train_dataset, eval_dataset, tokenizer, **kwargs)
        # Our loss is a mean over the batch's rows, so `Trainer` must divide it by the accumulation steps.
        self.model_accepts_loss_kwargs = False
        adopt(self.model, tokenizer, evidence_head=any(isinstance(loss, known.Plausibility) for loss in chosen))
        self._runner = Runner(self.model, tokenizer)
        # Each pass pays for a whole gradient of the embedding table, so few large passes beat many small ones.
        self._runner.batch_tokens *= 4
        self._options = replace(
            options_of(self.model.config), candidate_labels=None, multi_label=None, labels=None, findings=None
        )
        self._task = task_for(self.model, self._runner.layout, self._options)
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

    def train(self, *args: Any, **kwargs: Any) -> Any:
        with self._runner.session():  # its one-off check must not fall inside a distributed step
            self._runner.pads_safely  # noqa: B018
        if self.train_dataset is not None:
            update_settings(self.model.config, training=self._training_record())
        return super().train(*args, **kwargs)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        examples = [to_example(self._task, row) for row in inputs["rows"]]
        wrapped = model if isinstance(model, DistributedDataParallel) else self.model
        step = Step(self._runner, wrapped, examples, self._options, any(loss.needs_attention for loss in self.losses))
        total = step.task_loss()
        values = {"task": total}
        row_of = {id(target.claim): row for row, example in enumerate(examples) for target in example.targets}
        for loss in self.losses:
            by_row = defaultdict(list)
            for claim, term in loss.terms(step):
                by_row[row_of[id(claim)]].append(term)
            means = [torch.stack(terms).mean() for terms in by_row.values()]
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
            if prediction_loss_only:
                return loss, None, None
            logits, labels = zip(
                *(example.outputs(step.logits(example.rows)) for example in step.examples), strict=True
            )
        if self._task.kind == "tagger":
            return loss, pad_sequence(list(logits), True), pad_sequence(list(labels), True, -100)
        return loss, torch.stack(logits), torch.stack(labels)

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

    def _load_best_model(self) -> None:
        super()._load_best_model()
        update_settings(self.model.config, evaluation={})  # it was measured on the last weights, not on these

    def _checked(self, dataset: Iterable[Any], evidence_fraction: float = 1.0) -> Any:
        rows = []
        for row in as_rows(dataset):
            with blaming(f"Row {row['id']}"):
                rows.append(check_labels(self._task, row))
        if not rows:
            raise ValueError("The dataset has no rows.")
        annotated = [index for index, row in enumerate(rows) if has_evidence(row)]
        if evidence_fraction < 1:
            seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
            kept = set(random.Random(seed).sample(annotated, share_of(len(annotated), evidence_fraction)))
            rows = [row if index in kept else without_evidence(row) for index, row in enumerate(rows)]
        return to_dataset(rows, getattr(getattr(dataset, "info", None), "dataset_name", None))


def _collate(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Rows stay text until the step, which lays them out. The tensor tells `Trainer` the batch's size."""
    return {"size": torch.zeros(len(rows)), "rows": rows}


def _losses(losses: Sequence[str | known.Loss]) -> list[known.Loss]:
    chosen = []
    for loss in [losses] if isinstance(losses, str) else losses:
        if not isinstance(loss, known.Loss) and loss not in known.BY_NAME:
            raise ValueError(f"Unknown loss {loss!r}. Give a loss object or one of: {', '.join(known.BY_NAME)}.")
        chosen.append(loss if isinstance(loss, known.Loss) else known.BY_NAME[loss]())
    if len({loss.name for loss in chosen}) < len(chosen):
        raise ValueError("Each loss may be given once.")
    return chosen

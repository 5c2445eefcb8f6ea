"""FRESH (Jain et al., 2020): one model selects, and another is trained on the selection alone."""

from copy import copy, deepcopy
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from rationale_hf.calls.options import options_of
from rationale_hf.claims.explainer import Explainer
from rationale_hf.data.reading import to_dataset
from rationale_hf.data.rows import as_rows
from rationale_hf.evaluation.processes import sharded
from rationale_hf.models.adapters import unwrapped
from rationale_hf.models.auto import AutoModelForEvidenceExtraction
from rationale_hf.models.heads import adopt
from rationale_hf.models.settings import update_settings
from rationale_hf.probe import Runner
from rationale_hf.tasks import is_tagger
from rationale_hf.text.document import to_document
from rationale_hf.training.checkpoints import last_whole_checkpoint
from rationale_hf.training.trainer import RationaleTrainer


class FreshTrainer(RationaleTrainer):
    """Trains `model` on what a selector picks from each text. The saved folder holds both, and runs both.

    `selector` is a trained classifier. Without one, a copy of `model` is first trained on the whole texts, with
    `losses`. `method`, `select` and `k` or `fraction` say how it picks, and become the result's defaults.
    """

    def __init__(
        self,
        model: Any = None,
        args: TrainingArguments | None = None,
        *,
        selector: Any = None,
        method: Any = "attention",
        select: str = "top-k",
        k: int | None = None,
        fraction: float | None = None,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("model_init"):
            raise ValueError("`model_init` is not supported: FRESH trains a copy of `model` as its selector.")
        model = unwrapped(model)
        if is_tagger(model):
            raise ValueError(
                "FRESH selects from a text before labelling it, so it does not apply to a token classifier."
            )
        if selector is not None and kwargs.get("losses"):
            raise ValueError("`losses` train the selector, and this one is already trained. Give one or the other.")
        sized = {"k": k, "fraction": 0.2 if select in ("top-k", "span") and not (k or fraction) else fraction}
        picking = options_of(model.config).updated({"method": method, "select": select, **sized})
        selector_settings: dict[str, Any] = {
            name: kwargs.pop(name) for name in ("losses", "evidence_fraction") if name in kwargs
        }
        both: dict[str, Any] = {
            name: kwargs[name] for name in ("compute_loss_func", "optimizer_cls_and_kwargs") if name in kwargs
        }
        self._first_stage = {**selector_settings, **both}
        super().__init__(model, args, **kwargs)
        self._selector, self._whole_texts, self._picking = selector, self.train_dataset, picking
        if selector is not None:
            adopt(selector, getattr(selector, "tokenizer", None) or self.processing_class)

    def train(self, resume_from_checkpoint: Any = None, **kwargs: Any) -> Any:
        if self._selector is None:
            self._selector = self._train_selector(resume=bool(resume_from_checkpoint))
        vars(self.model)["selector"] = self._selector.to(self.model.device)
        self._options = self._picking
        update_settings(self.model.config, options=self._picking.stored())
        self.train_dataset = self._extracts(self._whole_texts)
        if resume_from_checkpoint is True:  # the run may have stopped in the first stage
            resume_from_checkpoint = last_whole_checkpoint(self.args.output_dir)
        return super().train(resume_from_checkpoint, **kwargs)

    def prediction_step(self, model: Any, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        rows = inputs["rows"] if self._selector is None else self._extracted(inputs["rows"])
        return super().prediction_step(model, inputs | {"rows": rows}, *args, **kwargs)

    def _train_selector(self, resume: bool) -> Any:
        args = copy(self.args)
        args.output_dir = str(Path(self.args.output_dir, "checkpoint-selector"))
        args.eval_strategy, args.push_to_hub = "no", False
        args.load_best_model_at_end, args.metric_for_best_model, args.eval_on_start = False, None, False
        if resume and Path(args.output_dir, "README.md").exists():  # the last file of a whole folder
            return AutoModelForEvidenceExtraction.from_pretrained(args.output_dir)
        trainer = RationaleTrainer(deepcopy(self.model), args, train_dataset=self._whole_texts, **self._first_stage)
        trainer.train(last_whole_checkpoint(args.output_dir) if resume else None)
        trainer.save_model()
        return trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)

    def _extracts(self, dataset: Any) -> Any:
        return self._checked(to_dataset(sharded(self._extracted, list(as_rows(dataset))), dataset.info.dataset_name))

    def _extracted(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        selector = Explainer(
            Runner(self._selector, self._selector.tokenizer), self._picking.updated({"shortlist": False})
        )
        choices = (
            choice for documents in selector.chunks(map(to_document, rows)) for choice in selector.choose(documents)
        )
        texts = [choice[0].claim.text_of(choice[1]) if choice else "" for choice in choices]
        return [
            {"id": row["id"], "text": text, "query": row.get("query"), "label": row["label"]}
            for row, text in zip(rows, texts, strict=True)
        ]

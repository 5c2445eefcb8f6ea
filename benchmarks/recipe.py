"""What the benchmark scripts share: arguments, resumable stages and training runs."""

import argparse
import json
import shutil
from pathlib import Path

import torch
from transformers import TrainerCallback, TrainingArguments, pipeline, set_seed
from transformers.trainer_utils import get_last_checkpoint

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer, evaluate_evidence

_UNRECORDED = ("data", "work", "output", "only", "peers", "server")


class Recipe:
    def __init__(self, name: str, description: str, model: str | None = None, **extra: dict):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, required=True, help="the folder of corpora; see docs/results.md")
        parser.add_argument("--model", default=model)
        parser.add_argument("--work", type=Path, default=Path("runs"), help="where models are kept between runs")
        parser.add_argument("--output", type=Path, help=f"default: benchmarks/results/{name}.json")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--bf16", action="store_true", help="train in mixed precision and explain in bfloat16")
        parser.add_argument("--smoke", action="store_true", help="a tiny run that only shows that the script works")
        for flag, settings in extra.items():
            parser.add_argument(f"--{flag}", **settings)
        self.args = args = parser.parse_args()
        self.work = args.work / (f"{name}-smoke" if args.smoke else name)
        self.work.mkdir(parents=True, exist_ok=True)
        default = self.work / "figures.json" if args.smoke else Path(__file__).parent / "results" / f"{name}.json"
        self.output = args.output or default
        # Finished stages are kept with the models, so a new --work folder starts from nothing.
        self._progress = self.work / "progress.json"
        settings = {key: value for key, value in vars(args).items() if key not in _UNRECORDED}
        self.figures = json.loads(self._progress.read_text()) if self._progress.exists() else {"settings": settings}
        if self.figures["settings"] != settings:
            parser.error(
                f"{self.work} holds a run with other settings: {self.figures['settings']}. Give another --work."
            )
        self._save()

    def size(self, full: int, smoke: int) -> int:
        return smoke if self.args.smoke else full

    def stage(self, name: str, compute):
        """The result of `compute()`, from an earlier run if that got so far."""
        if name not in self.figures:
            print(f"== {name}", flush=True)
            result = compute()
            self.figures = json.loads(self._progress.read_text()) | {
                name: result
            }  # another process may have added some
            self._save()
            self.output.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self._progress, self.output)
        return self.figures[name]

    def kept(self, name: str, compute):
        """As `stage`, for what is too long for the figures. It stays in the work folder."""
        path = self.work / f"{name}.json"
        if not path.exists():
            print(f"== {name}", flush=True)
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(compute()))
            partial.replace(path)
        return json.loads(path.read_text())

    def extractor(self, model, **options):
        dtype = torch.bfloat16 if self.args.bf16 else torch.float32
        return pipeline("evidence-extraction", model=str(model), dtype=dtype, **options)

    def train(
        self, name, start, rows, *, rate, head_rate=None, trainer=RationaleTrainer, seed=None, **settings
    ) -> Path:
        """Train once and return the folder. `settings` go to the trainer, but for `arguments` and `loading`."""
        folder, seed = self.work / name, self.args.seed if seed is None else seed
        if (folder / "README.md").exists():
            return folder
        print(f"== training {name}", flush=True)
        set_seed(seed)
        on_cpu = not torch.cuda.is_available()
        # On a CPU, eager attention trains twice as fast as fused, and attention dropout costs a third of a step.
        loading = {"attn_implementation": "eager", "attention_probs_dropout_prob": 0.0} if on_cpu else {}
        head = any(getattr(loss, "name", loss) == "plausibility" for loss in settings.get("losses", ()))
        model = AutoModelForEvidenceExtraction.from_pretrained(
            start, dataset=rows, evidence_head=head, **loading, **settings.pop("loading", {})
        )
        arguments = {"per_device_train_batch_size": 16, "warmup_steps": 0.06, **settings.pop("arguments", {})}
        args = TrainingArguments(
            str(folder), learning_rate=rate, seed=seed, bf16=self.args.bf16, use_cpu=on_cpu, disable_tqdm=True,
            logging_steps=50, save_steps=200, save_total_limit=1, **arguments,
        )  # fmt: skip
        encoder = set(model.base_model.parameters())
        groups = [
            {"params": [p for p in model.parameters() if p in encoder]},
            {"params": [p for p in model.parameters() if p not in encoder], "lr": head_rate or rate},
        ]
        optimizer = torch.optim.AdamW(groups, lr=rate, weight_decay=0.0, fused=on_cpu or None)
        run = trainer(model, args, train_dataset=rows, optimizers=(optimizer, None), **settings)
        run.train(get_last_checkpoint(folder) if folder.exists() else None)
        run.save_model()
        for checkpoint in folder.glob("checkpoint-*"):
            shutil.rmtree(checkpoint)
        return folder

    def write_card(self, name: str, folder: Path, rows) -> dict:
        """Evaluate a model as its trainer does, and put its card beside the figures or in model_cards/."""
        model = AutoModelForEvidenceExtraction.from_pretrained(folder)
        args = TrainingArguments(str(self.work / name), use_cpu=not torch.cuda.is_available(), disable_tqdm=True)
        trainer = RationaleTrainer(model, args, eval_dataset=rows)
        metrics = trainer.evaluate()
        trainer.save_model()
        if not self.args.smoke and not self.args.output:
            cards = Path(__file__).parent.parent / "model_cards"
            cards.mkdir(exist_ok=True)
            shutil.copy(self.work / name / "README.md", cards / f"{name}.md")
        return metrics

    def _save(self):
        partial = self._progress.with_suffix(".partial")
        text = json.dumps(self.figures).replace(f"{self.work.as_posix()}/", "")  # a model goes by its stage's name
        figures = json.loads(text, parse_float=_rounded) | {"settings": json.loads(text)["settings"]}
        partial.write_text(json.dumps(figures, indent=1) + "\n")
        partial.replace(self._progress)


class Watch(TrainerCallback):
    """Records the task's figures on development rows after each epoch."""

    def __init__(self, recipe: Recipe, name: str, rows):
        self.recipe, self.name, self.rows = recipe, name, rows

    def on_train_begin(self, args, state, control, model, **_):
        model.get_input_embeddings().requires_grad_(False)  # half of the weights, and few of them are ever looked up

    def on_epoch_end(self, args, state, control, model, **_):
        self.recipe.stage(f"{self.name}, development, epoch {state.epoch:.0f}", lambda: task_figures(model, self.rows))


def task_figures(model, rows) -> dict:
    return evaluate_evidence(model, rows, methods=[], baselines=[])["task"]


def named(rows, name: str):
    """The rows as a dataset whose name a model card can state."""
    from datasets import Dataset, DatasetInfo

    return Dataset.from_list(list(rows), info=DatasetInfo(dataset_name=name))


def _rounded(number: str) -> float:
    return round(float(number), 4)

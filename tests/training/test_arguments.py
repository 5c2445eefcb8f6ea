"""Every setting of `Trainer` works, or is refused by name."""

import inspect
from dataclasses import fields

import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional
from transformers import DataCollatorWithPadding, Trainer, TrainingArguments

from rationale_hf import FreshTrainer, RationaleTrainer
from rationale_hf.training.arguments import REFUSED
from tests.support import planted, tiny
from tests.support.one_update import ON_TWO_PROCESSES, ROWS, one_update
from tests.support.processes import two_processes

LOSSES = ["attention", "entropy"]
EVALUATING = {"eval_strategy": "steps", "eval_steps": 1}
# Settings that must leave the update as it is.
EQUIVALENT = [
    {"activation_checkpointing": True},
    {"activation_checkpointing": True, "activation_checkpointing_kwargs": {"use_reentrant": True}},
    {"gradient_checkpointing": True, "gradient_checkpointing_kwargs": {"use_reentrant": True}},
    {"train_sampling_strategy": "group_by_length", "length_column_name": "size", **EVALUATING},
    {"train_sampling_strategy": "sequential", "data_seed": 3, "seed": 5, "dataloader_drop_last": True},
    {
        "dataloader_num_workers": 1,
        "dataloader_persistent_workers": True,
        "dataloader_prefetch_factor": 2,
        "dataloader_in_order": False,
    },
    {
        "remove_unused_columns": True,
        "label_names": ["labels"],
        "use_cache": True,
        "average_tokens_across_devices": False,
    },
    {
        "auto_find_batch_size": True,
        "torch_empty_cache_steps": 1,
        "skip_memory_metrics": False,
    },
    {"accelerator_config": {"split_batches": True}, "include_num_input_tokens_seen": "all", "logging_first_step": True},
    {
        **EVALUATING,
        "eval_on_start": True,
        "per_device_eval_batch_size": 3,
        "eval_accumulation_steps": 1,
        "eval_do_concat_batches": False,
        "include_for_metrics": ["loss"],
    },
    {
        **EVALUATING,
        "prediction_loss_only": True,
        "eval_use_gather_object": True,
        "save_strategy": "steps",
        "save_steps": 1,
        "save_only_model": True,
        "load_best_model_at_end": True,
    },
    {"torch_compile": True, "torch_compile_backend": "aot_eager"},
]
# Settings that must change it.
EFFECTIVE = [{"label_smoothing_factor": 0.2}, {"neftune_noise_alpha": 5}, {"bf16": True}, {"warmup_steps": 1}]
# What `Trainer` applies without looking at a batch or a loss: the optimizer, logs, saving, devices and the Hub.
STOCK = """output_dir per_device_train_batch_size num_train_epochs max_steps learning_rate lr_scheduler_type
lr_scheduler_kwargs optim optim_args weight_decay adam_beta1 adam_beta2 adam_epsilon optim_target_modules
gradient_accumulation_steps max_grad_norm fp16 bf16_full_eval fp16_full_eval tf32 torch_compile_mode liger_kernel_config
logging_strategy logging_steps log_on_each_node logging_nan_inf_filter log_level log_level_replica disable_tqdm
report_to run_name project trackio_space_id trackio_bucket_id trackio_static_space_id eval_delay batch_eval_metrics
save_on_each_node save_total_limit enable_jit_checkpoint push_to_hub hub_token hub_private_repo hub_model_id
hub_always_push hub_revision metric_for_best_model greater_is_better ignore_data_skip
restore_callback_states_from_checkpoint full_determinism use_cpu dataloader_pin_memory
dataloader_multiprocessing_context ddp_find_unused_parameters ddp_bucket_cap_mb ddp_broadcast_buffers ddp_backend
ddp_timeout fsdp_config do_train do_eval do_predict resume_from_checkpoint local_rank"""
TRAINER = """self model args data_collator train_dataset eval_dataset processing_class model_init compute_loss_func
compute_metrics callbacks optimizers optimizer_cls_and_kwargs preprocess_logits_for_metrics"""


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    one_update(folder := tmp_path_factory.mktemp("plain"), chosen=LOSSES)
    return weights(folder)


def test_no_setting_has_been_overlooked():
    considered = {
        "debug",
        *REFUSED,
        *STOCK.split(),
        *(name for settings in EQUIVALENT + EFFECTIVE for name in settings),
    }
    assert {field.name for field in fields(TrainingArguments) if field.init} <= considered
    assert set(inspect.signature(Trainer.__init__).parameters) <= set(TRAINER.split())


@pytest.mark.parametrize("settings", EQUIVALENT, ids=lambda settings: "+".join(settings)[:60])
def test_equivalent_settings_train_alike(settings, plain, tmp_path):
    one_update(tmp_path, chosen=LOSSES, given={"eval_dataset": ROWS}, **settings)
    torch.testing.assert_close(weights(tmp_path), plain, atol=1e-5, rtol=0)


@pytest.mark.parametrize("settings", EFFECTIVE, ids=lambda settings: "+".join(settings))
def test_settings_that_should_change_the_update_do(settings, plain, tmp_path):
    one_update(tmp_path, chosen=LOSSES, **settings)
    assert max((value - plain[name]).abs().max() for name, value in weights(tmp_path).items()) > 1e-4


def test_the_overflow_detector_works_with_eager_attention_and_is_refused_with_any_other(plain, tmp_path):
    with pytest.raises(ValueError, match="`debug` cannot read"):
        one_update(tmp_path, chosen=LOSSES, debug="underflow_overflow")
    one_update(tmp_path, 4, 2, LOSSES, {"model": tiny.model(attn_implementation="eager")}, debug="underflow_overflow")
    torch.testing.assert_close(weights(tmp_path), plain, atol=1e-5, rtol=0)


def checkpointed():
    model = tiny.model()
    model.activation_checkpointing_enable({"use_reentrant": True})
    return model


def summed_loss(outputs, labels, num_items_in_batch):
    return functional.cross_entropy(outputs.logits, labels, reduction="sum") / num_items_in_batch


@pytest.mark.parametrize(
    "given",
    [
        lambda: {"model": None, "model_init": lambda: tiny.model()},
        lambda: {"model": checkpointed()},
        lambda: {"model": torch.compile(tiny.model(), backend="eager")},
        lambda: {"data_collator": DataCollatorWithPadding(tiny.tokenizer())},
        lambda: {"compute_loss_func": summed_loss},
        lambda: {"optimizer_cls_and_kwargs": (torch.optim.SGD, {"lr": 0.1})},
    ],
)
def test_equivalent_trainer_arguments_train_alike(given, plain, tmp_path):
    one_update(tmp_path, 4, 2, LOSSES, given())
    torch.testing.assert_close(weights(tmp_path), plain, atol=1e-5, rtol=0)


def test_two_processes_share_their_gradients_under_each_setting(tmp_path):
    two_processes("-m", "tests.support.one_update", tmp_path, 4, *ON_TWO_PROCESSES)
    for name, (chosen, _) in ON_TWO_PROCESSES.items():
        one_update(tmp_path / "one", chosen=chosen)
        torch.testing.assert_close(weights(tmp_path / name), weights(tmp_path / "one"), atol=1e-5, rtol=0, msg=name)


def test_label_smoothing_and_a_users_loss_have_their_values(tmp_path):
    model, row = tiny.model(), [{"text": tiny.R, "label": "yes"}]
    logits = model(**model.tokenizer(tiny.R, return_tensors="pt")).logits
    smoothed = RationaleTrainer(model, planted.arguments(tmp_path, label_smoothing_factor=0.2), eval_dataset=row)
    assert smoothed.evaluate()["eval_loss"] == pytest.approx(
        -(logits.log_softmax(-1) @ torch.tensor([0.1, 0.9])).item(), abs=1e-5
    )
    own = RationaleTrainer(
        model,
        planted.arguments(tmp_path),
        eval_dataset=row,
        compute_loss_func=lambda outputs, labels, **_: outputs.logits.sum(),
    )
    assert own.evaluate()["eval_loss"] == pytest.approx(logits.sum().item(), abs=1e-5)


def test_each_run_with_model_init_starts_afresh(plain, tmp_path):
    trainer = one_update(tmp_path, chosen=LOSSES, given={"model": None, "model_init": lambda: tiny.model()})
    trainer.train()
    trainer.save_model()
    torch.testing.assert_close(weights(tmp_path), plain, atol=1e-5, rtol=0)


def test_metrics_get_the_logits_and_tokens_are_counted(tmp_path):
    given = {
        "eval_dataset": ROWS,
        "preprocess_logits_for_metrics": lambda logits, labels: logits.argmax(-1),
        "compute_metrics": lambda found: {
            "shape": list(found.predictions.shape),
            "positives": int(found.label_ids.sum()),
        },
    }
    trainer = one_update(tmp_path, chosen=[], given=given, include_num_input_tokens_seen="all")
    metrics = trainer.evaluate()
    assert (metrics["eval_shape"], metrics["eval_positives"]) == ([8], 4)
    assert trainer.state.num_input_tokens_seen == sum(len(tiny.tokenizer()(row["text"]).input_ids) for row in ROWS)


@pytest.mark.parametrize(("metric", "best"), [("sufficiency", min), ("eval_hollow", min), ("comprehensiveness", max)])
def test_the_best_checkpoint_is_the_best(metric, best, tmp_path):
    saving = {"save_strategy": "steps", "save_steps": 8, "eval_strategy": "steps", "eval_steps": 8}
    args = planted.arguments(tmp_path, max_steps=48, metric_for_best_model=metric, **saving)
    trainer = RationaleTrainer(tiny.model(), args, train_dataset=planted.reports(64), eval_dataset=planted.reports(9))
    trainer.train()
    key = "eval_" + metric.removeprefix("eval_")
    values = [entry[key] for entry in trainer.state.log_history if key in entry]
    assert trainer.state.best_metric == best(values) and min(values) < max(values)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fsdp", "full_shard"),
        ("deepspeed", {"zero_optimization": {}}),
        ("parallelism_config", object()),
        ("ddp_static_graph", True),
        ("use_liger_kernel", True),
        ("train_sampling_strategy", "batch_rebalance"),
        ("include_for_metrics", ["inputs"]),
        ("label_names", ["targets"]),
        ("hub_strategy", "checkpoint"),
    ],
)
def test_a_field_that_cannot_work_is_refused_by_name(name, value, tmp_path):
    args = planted.arguments(tmp_path)
    setattr(args, name, value)
    with pytest.raises(ValueError, match=f"`{name}`"):
        RationaleTrainer(tiny.model(), args)


def test_other_arguments_that_cannot_work_are_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match="`accelerator_config`"):
        RationaleTrainer(tiny.model(), planted.arguments(tmp_path, accelerator_config={"dispatch_batches": True}))
    with pytest.raises(ValueError, match="`data_collator`"):
        RationaleTrainer(tiny.model(), planted.arguments(tmp_path), data_collator=lambda rows: rows)
    with pytest.raises(ValueError, match="`label_smoothing_factor`"):
        RationaleTrainer(tiny.model(labels=["mass"]), planted.arguments(tmp_path, label_smoothing_factor=0.1))
    with pytest.raises(ValueError, match="`model_init`"):
        FreshTrainer(args=planted.arguments(tmp_path), model_init=tiny.model)

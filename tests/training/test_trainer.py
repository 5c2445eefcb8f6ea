import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import EarlyStoppingCallback, pipeline

from rationale_hf import AutoModelForEvidenceExtraction, FreshTrainer, RationaleTrainer, evaluate_evidence
from tests.support import planted, tiny
from tests.support.one_update import one_update
from tests.support.processes import two_processes
from tests.support.tiny import CUE, FILLERS, R, texts


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_one_batch_accumulation_and_two_processes_give_the_same_update(tmp_path):
    one_update(tmp_path / "whole", 8)
    one_update(tmp_path / "accumulated", 4, 2)
    two_processes("-m", "tests.support.one_update", tmp_path / "shared", 4)
    assert (weights(tmp_path / "whole")["classifier.weight"] - tiny.model().classifier.weight).abs().max() > 1e-3
    for name in ("accumulated", "shared"):
        torch.testing.assert_close(weights(tmp_path / name), weights(tmp_path / "whole"), atol=1e-5, rtol=0)


def test_a_resumed_run_equals_an_unbroken_one_from_old_layer_norm_names(tmp_path):
    start, model = tmp_path / "start", tiny.model(hidden_dropout_prob=0.1)
    model.save_pretrained(start)
    model.tokenizer.save_pretrained(start)
    old = {
        k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v for k, v in weights(start).items()
    }
    save_file(old, start / "model.safetensors", {"format": "pt"})
    for name, checkpoint in (("unbroken", None), ("resumed", str(tmp_path / "unbroken" / "checkpoint-3"))):
        args = planted.arguments(tmp_path / name, max_steps=6, save_strategy="steps", save_steps=3)
        model = AutoModelForEvidenceExtraction.from_pretrained(start)
        trainer = RationaleTrainer(model, args, train_dataset=planted.reports(40), losses=["entropy", "plausibility"])
        trainer.train(checkpoint)
        trainer.save_model()
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "unbroken"), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("chosen", "layers", "share", "kept_off"),
    [((), 1, 0.25, False), (("attention", "entropy"), 1, 0.25, True), (("swap",), 6, 0.1, True)],
)
def test_losses_keep_a_model_off_a_shortcut(chosen, layers, share, kept_off, tmp_path):
    """`attention` and `entropy` hold on one layer only: an earlier one can copy the shortcut into the evidence."""
    model = tiny.model(spread=0.05, num_hidden_layers=layers)
    args = planted.arguments(tmp_path, max_steps=150, per_device_train_batch_size=16)
    rows = planted.shortcuts(400, False)
    RationaleTrainer(model, args, train_dataset=rows, losses=chosen, evidence_fraction=share).train()
    report = evaluate_evidence(model, planted.shortcuts(60, True), methods=[], baselines=[])
    accuracy = report["task"]["metrics"]["accuracy"]
    assert accuracy >= 0.95 if kept_off else accuracy < 0.2


def test_evidence_is_kept_for_the_given_share_of_rows(tmp_path):
    trainer = RationaleTrainer(
        tiny.model(), planted.arguments(tmp_path), train_dataset=planted.reports(40), evidence_fraction=0.25
    )
    assert sum(bool(row["evidence"]) for row in trainer.train_dataset) == 5


@pytest.mark.parametrize(
    ("rows", "chosen", "message"),
    [
        ([{"text": R, "label": "yes"}], ["attention"], "no training row has any"),
        ([{"text": R, "label": "maybe"}], [], "Row 1: The model has no label 'maybe'"),
        ([{"text": R}], [], "no `label`"),
        ([{"text": R, "label": "yes"}], ["atention"], "one of: attention"),
    ],
)
def test_training_that_would_go_wrong_is_refused(rows, chosen, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        RationaleTrainer(tiny.model(), planted.arguments(tmp_path), train_dataset=rows, losses=chosen)


@pytest.mark.parametrize("tagger", [False, True])
def test_early_stopping_can_watch_an_evidence_metric(tagger, tmp_path):
    rows = planted.sentences(8) if tagger else planted.reports(8)
    watching = {"eval_strategy": "epoch", "save_strategy": "epoch", "metric_for_best_model": "evidence_f1"}
    args = planted.arguments(tmp_path, num_train_epochs=9, learning_rate=0, load_best_model_at_end=True, **watching)
    model = tiny.model(labels=tiny.TAGS if tagger else ("no", "yes"), tagger=tagger)
    trainer = RationaleTrainer(model, args, train_dataset=rows, eval_dataset=rows, callbacks=[EarlyStoppingCallback(1)])
    trainer.train()
    assert trainer.state.epoch == 2
    assert {
        "eval_entity_f1" if tagger else "eval_accuracy",
        "eval_comprehensiveness",
        "eval_loss",
    } <= trainer.evaluate().keys()


def test_long_texts_train_through_the_windows_that_explain_them(tmp_path):
    model, row = tiny.model(), {"text": " ".join([*FILLERS * 4, CUE]), "label": "yes", "evidence": [CUE]}
    metrics = RationaleTrainer(model, planted.arguments(tmp_path), eval_dataset=[row]).evaluate()
    (prediction,) = model.explain(row, labels=["yes"])
    assert prediction["settings"]["windows"] == 3 and prediction["score"] == pytest.approx(
        2.718282 ** -metrics["eval_loss"], abs=1e-4
    )


def test_a_multi_label_model_trains_from_a_bare_encoder(tmp_path):
    source = tiny.model(spread=0.05)
    source.bert.save_pretrained(tmp_path)
    source.tokenizer.save_pretrained(tmp_path)
    rows = [
        {"text": r["text"], "label": [w for w in ("mass", "bones") if w in r["text"]]} for r in planted.reports(200)
    ]
    model = AutoModelForEvidenceExtraction.from_pretrained(tmp_path, dataset=rows)
    RationaleTrainer(model, planted.arguments(tmp_path, max_steps=300, learning_rate=5e-3), train_dataset=rows).train()
    result = model.explain(R + " The bones are intact.")
    assert {each["label"]: texts(each["evidence"]) for each in result} == {
        "mass": [CUE],
        "bones": ["The bones are intact."],
    }


def test_a_fresh_model_predicts_from_its_selection_and_loads_in_the_pipeline(tmp_path):
    rows, args = planted.reports(200), planted.arguments(tmp_path, max_steps=80)
    trainer = FreshTrainer(
        tiny.model(spread=0.05), args, train_dataset=rows, eval_dataset=rows[:20], losses=["attention"], k=1
    )
    trainer.train()
    assert trainer.evaluate()["eval_accuracy"] == 1
    trainer.save_model()
    (prediction,) = pipeline("evidence-extraction", model=str(tmp_path))(R)
    assert (prediction["label"], texts(prediction["evidence"]), prediction["verified"]) == ("yes", [CUE], True)
    assert prediction["score"] == pytest.approx(
        pipeline("text-classification", model=str(tmp_path))(CUE)[0]["score"], abs=1e-5
    )
    assert json.loads((tmp_path / "config.json").read_text())["rationale_hf"]["options"]["k"] == 1

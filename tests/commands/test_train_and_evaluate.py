import json

import pytest
from transformers import pipeline

from tests.support import planted, tiny
from tests.support.processes import two_processes


def write(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def encoder(tmp_path):
    model = tiny.model(spread=0.05)
    model.bert.save_pretrained(tmp_path / "encoder")
    model.tokenizer.save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


def test_training_infers_a_tagger_and_resumes(command, encoder, tmp_path):
    data, output = write(tmp_path / "a.jsonl", planted.sentences(16)), tmp_path / "out"
    arguments = [
        "train",
        data,
        "--model",
        encoder,
        "--output",
        output,
        "--eval",
        data,
        "--loss",
        "attention=2",
        "--seed",
        3,
    ]
    assert command(*arguments, "--epochs", 1)[0] == 0
    status, printed = command(*arguments)
    assert status == 2 and "--resume" in printed
    assert command(*arguments, "--epochs", 2, "--resume")[0] == 0 and (output / "checkpoint-4").exists()
    config = pipeline("evidence-extraction", model=str(output)).model.config
    assert list(config.id2label.values()) == ["O", "B-PER", "I-PER"]
    assert all(
        part in (output / "README.md").read_text()
        for part in ("Attention(weight=2.0)", "| `seed` | 3 |", "`entity_f1`")
    )


def test_training_runs_under_accelerate(encoder, tmp_path):
    data, output = write(tmp_path / "a.jsonl", planted.reports(9)), tmp_path / "out"
    two_processes(
        "-m",
        "rationale_hf",
        "train",
        data,
        "--model",
        encoder,
        "--output",
        output,
        "--eval",
        data,
        "--loss",
        "entropy",
        "--epochs",
        1,
    )
    assert json.loads((output / "config.json").read_text())["rationale_hf"]["evaluation"]["rows"] == 9


def test_an_unknown_training_flag_is_named(command, encoder, tmp_path):
    status, printed = command("train", "a.csv", "--model", encoder, "--output", tmp_path / "out", "--epoks", 1)
    assert status == 2 and "--epoks" in printed


@pytest.mark.parametrize("count", [1, 7])
def test_two_processes_evaluate_as_one_does(command, classifier_folder, tmp_path, count):
    rows = [row | {"label": row["label"].upper()} for row in planted.reports(count)]
    start = ["evaluate", write(tmp_path / "a.jsonl", rows), "--model", classifier_folder, "--method", "occlusion"]
    start += ["--rename", "YES=yes", "--rename", "NO=no"]
    status, printed = command(*start, "--output", tmp_path / "one.json", "--html", tmp_path / "one.html")
    assert status == 0 and "bestpair" in printed and "Erasure curves" in (tmp_path / "one.html").read_text()
    two_processes("-m", "rationale_hf", *start, "--output", tmp_path / "two.json")
    one, two = (json.loads((tmp_path / name).read_text()) for name in ("one.json", "two.json"))
    tiny.assert_close(*([line["metrics"] for line in report["results"]] for report in (one, two)))

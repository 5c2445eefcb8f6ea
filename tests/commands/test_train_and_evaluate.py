import json
import signal
from unittest.mock import Mock

import pytest
from transformers import pipeline

from rationale_hf import RationaleTrainer
from tests.support import planted, tiny
from tests.support.processes import python, two_processes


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


KILLED_WHILE_SAVING = """
import os, signal, sys
from transformers import Trainer
from rationale_hf_cli import main
real = Trainer._save_rng_state
def save(self, folder):
    return os.kill(os.getpid(), signal.SIGKILL) if folder.endswith("-4") else real(self, folder)
Trainer._save_rng_state = save
main(sys.argv[1:])
"""
WITH_LITTLE_DISK = """
import resource, sys
import rationale_hf.commands.train
from rationale_hf_cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def training(encoder, tmp_path):
    data = write(tmp_path / "a.jsonl", planted.reports(24))
    return ["train", data, "--model", encoder, "--max_steps", 6, "--save_steps", 2, "--output"]


def test_a_run_killed_while_saving_resumes_from_the_last_whole_checkpoint_with_its_own_data(
    command, training, tmp_path
):
    assert python("-c", KILLED_WHILE_SAVING, *training, tmp_path / "out", check=False).returncode == -signal.SIGKILL
    assert (tmp_path / "out" / "checkpoint-4").is_dir()
    assert "the losses changed" in command(*training, tmp_path / "out", "--resume", "--loss", "entropy")[1]
    write(tmp_path / "a.jsonl", planted.reports(24, seed=1))
    status, printed = command(*training, tmp_path / "out", "--resume")
    assert status == 2 and "the training data changed" in printed
    write(tmp_path / "a.jsonl", planted.reports(24))
    assert command(*training, tmp_path / "out", "--resume")[0] == command(*training, tmp_path / "whole")[0] == 0
    assert (tmp_path / "out/model.safetensors").read_bytes() == (tmp_path / "whole/model.safetensors").read_bytes()


def test_a_second_run_into_one_folder_is_refused(command, training, tmp_path, monkeypatch):
    second = []
    monkeypatch.setattr(RationaleTrainer, "train", lambda *_: second.append(command(*training, tmp_path / "out")))
    command(*training, tmp_path / "out")
    assert second[0][0] == 2 and "Another run is writing" in second[0][1]


def test_stopping_before_a_checkpoint_says_that_nothing_was_saved(command, training, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(RationaleTrainer, "compute_loss", Mock(side_effect=KeyboardInterrupt))
        status, printed = command(*training, tmp_path / "out")
    assert status == 130 and "nothing was saved" in printed and "--resume" not in printed
    assert command(*training, tmp_path / "out")[0] == 0


@pytest.mark.parametrize("limit", [20_000, 130_000])  # in the weights, and in the optimizer's state
def test_a_full_disk_is_one_line(command, training, tmp_path, limit):
    done = python("-c", WITH_LITTLE_DISK, limit, *training, tmp_path / "out", check=False)
    assert done.returncode == 2 and "the disk may be full" in done.stderr and "Traceback" not in done.stderr
    assert command(*training, tmp_path / "out", "--resume")[0] == 0

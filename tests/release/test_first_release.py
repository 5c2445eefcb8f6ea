"""What release 0.1.0 wrote still opens, and its calls still give what they gave.

The folder `0.1.0` was written by that release itself. Never write it again.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest
from transformers import pipeline

from rationale_hf import AutoModelForEvidenceExtraction, evaluate_evidence, to_html
from tests.support import planted
from tests.support.tiny import assert_close

STORED = Path(__file__).parent / "0.1.0"


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.mark.parametrize("call", lines(STORED / "calls.jsonl"), ids=lambda call: call["model"])
def test_each_kind_of_folder_answers_as_it_did_and_saves_again(call, tmp_path):
    extract = pipeline("evidence-extraction", model=str(STORED / call["model"]))
    added = {"context": "sentence"} if call["model"] in ("tagger", "words") else {}
    result = [each | {"settings": each["settings"] | added} for each in call["result"]]
    assert_close(extract(call["input"], **call["options"]), result)
    extract.save_pretrained(tmp_path)
    model = AutoModelForEvidenceExtraction.from_pretrained(tmp_path)
    assert_close(model.explain(call["input"], **call["options"]), result)


@pytest.mark.parametrize(
    ("output", "flags", "tolerance"),
    [
        ("fresh.csv", ["--model", "fresh", "--alpha", "0.7"], 1e-3),
        ("float16.jsonl", ["--model", "float16", "--query", "mass", "--method", "occlusion"], 1e-2),
        pytest.param("default.jsonl", ["--query", "There is a mass."], 1e-3, marks=pytest.mark.real),
    ],
)
def test_a_stopped_run_goes_on_with_the_model_that_it_began_with(command, stored, output, flags, tolerance):
    status, printed = command("explain", "results/in.csv", "--output", f"results/{output}", "--resume", *flags)
    assert status == 0, printed
    journal = output.replace(".csv", ".csv.jsonl")
    assert_close(lines(f"results/{journal}"), lines(f"results/whole-{journal}"), tolerance)


def test_the_result_sheet_keeps_its_columns_and_cells(command, stored):
    command("explain", "results/in.csv", "--output", "new.csv", "--model", "fresh", "--alpha", "0.7")
    scores = ("score", "evidence_only", "without_evidence", "empty")
    new, old = (
        [row | {name: float(row[name]) for name in scores} for row in csv.DictReader(text.splitlines())]
        for text in (Path("new.csv").read_text(), Path("results/whole-fresh.csv").read_text())
    )
    assert list(new[0]) == list(old[0])
    assert_close(new, old)


def test_a_result_file_is_shown_with_its_evidence():
    results = lines(STORED / "results/whole-fresh.csv.jsonl")
    page = to_html([line["text"] for line in results], [line["predictions"] for line in results])
    assert page.count('<div class="claim">') == 4 and 'evidence" ' in page and "<strong>yes</strong>" in page


def test_the_commands_evaluate_and_train_from_a_stored_folder(command, stored):
    rows = planted.reports(8)
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--method", "occlusion", "--output", "figures.json", "--html", "figures.html"]
    assert command("evaluate", "rows.jsonl", "--model", "fresh", *flags)[0] == 0
    figures = json.loads(Path("figures.json").read_text())
    assert figures["task"] == evaluate_evidence("fresh", rows, ["occlusion"])["task"]
    assert figures["task"]["metrics"]["accuracy"] == 0.75
    assert command("train", "rows.jsonl", "--model", "multi-label", "--output", "new", "--max_steps", 1)[0] == 0
    assert pipeline("evidence-extraction", model="new")("mass")[0]["label"] in ("no", "yes")

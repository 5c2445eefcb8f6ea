"""What release ebd0be3 wrote still opens, and its calls still give what they gave.

The folder `ebd0be3` was written by that release itself. Never write it again.
"""

import json
import shutil
from pathlib import Path

import pytest
from transformers import pipeline

from rationale_hf import AutoModelForEvidenceExtraction, to_html
from rationale_hf.findings.readers.nli import Nli
from tests.support.reviewing import read_sheet
from tests.support.tiny import assert_close

STORED = Path(__file__).parent / "ebd0be3"
RUNS = {"named": ["--finding", "mass=lump", "--finding", "scar"], "brain": ["--findings", "brain"]}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def answers(predictions, model):
    """A stock model's scores were a vote and are now fitted probabilities. Every other part stands."""
    if model not in ("nli", "carrying"):
        return predictions
    if isinstance(predictions, dict):
        scores = ("score", "scores", "attribution") if "text" in predictions or "label" in predictions else ()
        return {key: None if key in scores else answers(value, model) for key, value in predictions.items()}
    return [answers(item, model) for item in predictions] if isinstance(predictions, list) else predictions


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


@pytest.fixture
def asking_always(monkeypatch):
    """The release asked an NLI model about what the rules are sure of too, and the stored one dissents at random."""
    monkeypatch.setattr(Nli, "could_matter", lambda *_: True)


@pytest.mark.parametrize("call", [c for c in lines(STORED / "calls.jsonl") if c["model"] in ("nli", "carrying")])
def test_asking_the_model_less_changes_no_answer_or_evidence(call):
    def told(results):
        if isinstance(results, list):
            return list(map(told, results))
        return results["query"], results["label"], results["verified"], [unit["text"] for unit in results["evidence"]]

    extract = pipeline("evidence-extraction", model=str(STORED / call["model"]))
    assert told(extract(call["input"], **call["options"])) == told(call["result"])


@pytest.mark.parametrize("call", lines(STORED / "calls.jsonl"), ids=lambda call: call["model"])
def test_each_call_answers_as_it_did(call, asking_always):
    extract = pipeline("evidence-extraction", model=str(STORED / call["model"]))
    results = extract(call["input"], **call["options"])
    assert_close(answers(results, call["model"]), answers(call["result"], call["model"]))


@pytest.mark.parametrize("call", [c for c in lines(STORED / "calls.jsonl") if c["model"] in ("carrying", "taught")])
def test_a_folder_with_findings_saves_again(call, tmp_path, asking_always):
    pipeline("evidence-extraction", model=str(STORED / call["model"])).save_pretrained(tmp_path)
    model = AutoModelForEvidenceExtraction.from_pretrained(tmp_path)
    results = model.explain(call["input"], **call["options"])
    assert_close(answers(results, call["model"]), answers(call["result"], call["model"]))


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_findings_run_goes_on_as_it_began(command, stored, name):
    flags = ["--model", "nli", *RUNS[name], "--table", f"results/{name}.csv", "--resume"]
    status, printed = command("explain", "results/in.csv", *flags)
    assert status == 0, printed
    for new, old in zip(lines(f"results/{name}.csv.jsonl"), lines(f"results/whole-{name}.csv.jsonl"), strict=True):
        assert_close(answers(new["predictions"], "nli"), answers(old["predictions"], "nli"))
    assert list(read_sheet(Path(f"results/{name}.csv"))[0]) == list(read_sheet(Path(f"results/whole-{name}.csv"))[0])


@pytest.mark.parametrize(
    ("results", "table"), [("whole-named.csv.jsonl", "final.csv"), ("numbered.jsonl", "numbered-final.csv")]
)
def test_its_decisions_give_the_same_final_table(command, stored, results, table):
    status, printed = command("review", f"results/{results}", "--table", "again.csv")
    assert status == 0 and "set aside" not in printed
    assert read_sheet(Path("again.csv")) == read_sheet(Path("results", table))


def test_its_results_are_shown_and_teach_a_model(command, stored):
    results = lines("results/whole-named.csv.jsonl")
    assert "Small " in to_html([line["text"] for line in results], [line["predictions"] for line in results])
    flags = ["--model", "taught", "--output", "new", "--max_steps", 1]
    status, printed = command("train", "results/whole-named.csv.jsonl", *flags)
    assert status == 0 and "with 3 decisions" in printed
    assert pipeline("evidence-extraction", model="new")("A lump.")[0]["mentions"][0]["text"] == "lump"

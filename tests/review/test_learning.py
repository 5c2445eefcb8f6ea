"""`train` on a result file."""

import pytest
from transformers import pipeline

from rationale_hf.review.ledger import Ledger
from rationale_hf.review.lessons import WEIGHT, Lessons
from rationale_hf.review.rows import reviewed_rows
from tests.support import tiny
from tests.support.reviewing import REPORTS, explain, read_sheet


@pytest.fixture
def encoder(tmp_path):
    built = tiny.model(positions=128, spread=0.05)
    built.base_model.save_pretrained(tmp_path / "encoder")
    built.tokenizer.save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


def test_a_decision_replaces_the_models_answer_and_weighs_more(results, decide):
    decide(("007", "scar", "absent"), ("009", "scar", "present", "A smudge is seen at the apex."), ("010", "mass", "1"))
    lessons = Lessons(Ledger(results))
    labels = {}
    for row in lessons.rows(0):
        labels.setdefault(row["text"], []).append(row["label"])
    assert labels["Small scar."] == ["absent"] * WEIGHT and labels["Possible mass."][0] == "uncertain"
    assert labels["A smudge is seen at the apex."] == ["present"] * WEIGHT
    assert (lessons.leads, lessons.without_sentence) == ({"scar": ["smudge"]}, 1)


def test_the_model_learns_the_corrections_and_runs_as_its_teacher_did(results, decide, command, encoder, tmp_path):
    decide(("007", "scar", "absent"), ("009", "scar", "present", "A smudge is seen at the apex."))
    taught = tmp_path / "taught"
    status, printed = command(
        "train", results, "--model", encoder, "--output", taught, "--learning-rate", 3e-3, "--epochs", 120
    )
    assert status == 0, printed
    extract = pipeline("evidence-extraction", model=str(taught))
    answers = [[(f["query"], f["label"], f["verified"]) for f in row] for row in extract(list(REPORTS.values()))]
    assert answers[0] == [("mass", "absent", True), ("scar", "absent", True)]
    assert answers[2] == [("mass", "uncertain", True), ("scar", "present", True)]
    assert extract("There is a lump.", findings=["Mass"])[0]["mentions"][0]["text"] == "lump"
    with pytest.raises(ValueError, match="was not taught 'edema'"):
        extract("No edema.", findings=["edema"])
    assert "mass, scar" in (taught / "README.md").read_text()

    table = tmp_path / "table.csv"
    assert command("explain", tmp_path / "reports.csv", "--model", taught, "--table", table)[0] == 0
    assert command("review", table, "--table", tmp_path / "final.csv")[0] == 0
    assert read_sheet(tmp_path / "final.csv")[2]["scar evidence"] == "A smudge is seen at the apex."


def test_reviewed_labels_and_entities_train(command, classifier_folder, tagger_folder, encoder, decide, tmp_path):
    results = explain(command, classifier_folder, tmp_path, {"a": tiny.R, "b": tiny.R + " Fine."}, ())
    decide(("a", "", "no", "No acute infarct."))
    rows = list(reviewed_rows(Ledger(results)))
    assert [row["label"] for row in rows] == ["no"] * WEIGHT + ["yes"]
    assert [tiny.quoted(row, row["evidence"]) for row in rows[-2:]] == [["No acute infarct."], [tiny.CUE]]
    flags = ("--model", encoder, "--max_steps", 2)
    assert command("train", results, *flags, "--output", tmp_path / "labels", "--loss", "attention")[0] == 0
    explain(command, tagger_folder, tmp_path, {"a": "today doctor Jordan visited"}, ())
    decide(("a", "Jordan", "per", "today"))
    assert [tiny.entities(row) for row in reviewed_rows(Ledger(results))] == [[("Jordan", "PER")]] * WEIGHT
    assert next(reviewed_rows(Ledger(results)))["entities"][0]["evidence"] == [{"start": 0, "end": 5}]
    assert command("train", results, *flags, "--output", tmp_path / "entities")[0] == 0

"""`train` on reviewed labels and entities."""

import json

import pytest
from datasets import Dataset

from rationale_hf import read_dataset
from rationale_hf.commands.material import material
from rationale_hf.pipeline import explainer_of
from rationale_hf.review.ledger import Ledger
from rationale_hf.teaching.rows import WEIGHT, reviewed_rows
from rationale_hf.text.document import to_document
from rationale_hf.training.examples import LabelExample
from rationale_hf_cli import build_parser
from tests.support import tiny
from tests.support.reviewing import explain, write_sheet


@pytest.fixture
def encoder(tmp_path):
    built = tiny.model(positions=128, spread=0.05)
    built.base_model.save_pretrained(tmp_path / "encoder")
    built.tokenizer.save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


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


def test_evidence_may_belong_to_one_label_of_several(read, tmp_path):
    text = "A mass. Some edema. A scar."
    source = {"text": text, "label": ["mass", "edema", "scar"], "evidence": {"Mass": [0], "edema": ["Some edema."]}}
    rows = read("a.jsonl", json.dumps(source) + "\n" + json.dumps({"text": text, "label": ["mass"], "evidence": [0]}))
    Dataset.from_list(rows).to_parquet(tmp_path / "a.parquet")
    assert read_dataset(tmp_path / "a.parquet").to_list() == rows
    built = tiny.model(labels=source["label"], problem_type="multi_label_classification")
    targets = [LabelExample(explainer_of(built).task, to_document(row), row).targets for row in rows]
    assert [[target.evidence for target in own] for own in targets] == [[[(0, 7)], [(8, 19)], None], [[(0, 7)]]]
    with pytest.raises(ValueError, match="'fracture', which is not among"):
        read("b.jsonl", json.dumps(source | {"evidence": {"fracture": [0]}}))


def test_a_result_sheet_leads_to_its_decisions(command, classifier_folder, tmp_path):
    source, out = write_sheet(tmp_path / "in.csv", ["text"], [tiny.R]), tmp_path / "out.csv"
    command("explain", source, "--model", classifier_folder, "--output", out)
    command("review", out, "--import", write_sheet(tmp_path / "d.csv", ["id", "label"], [1, "no"]), "--reviewer", "Ada")
    args = build_parser().parse_args(["train", str(out), "--model", "m", "--output", "o", "--text-column", "text"])
    assert list(material(args, 0).rows["label"]) == ["no"] * WEIGHT

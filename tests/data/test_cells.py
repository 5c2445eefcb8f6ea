"""Labels, evidence and spans as people and their tools write them."""

import json

import pytest

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer, evaluate_evidence
from rationale_hf.data.rows import as_rows
from tests.support import planted
from tests.support.tiny import entities, quoted


@pytest.mark.parametrize(
    "labels", [("Yes", "yes ", "yes", "no"), ("1.0", "1", "1", "0"), ("TRUE", "true", "true", "false")]
)
def test_one_label_in_several_spellings_is_one_class(read, labels):
    with pytest.warns(UserWarning, match="differ only in spelling"):
        rows = read("a.csv", "text,label\n" + "".join(f"x,{label}\n" for label in labels))
    assert [row["label"] for row in rows] == [labels[2]] * 3 + [labels[3]]


@pytest.mark.parametrize("spell", [str.upper, lambda label: "1.0" if label == "yes" else "0.0"])
def test_labels_are_matched_to_the_models_names(classifier, classifier_folder, tmp_path, spell):
    rows = [row | {"label": spell(row["label"])} for row in planted.reports(6)]
    assert evaluate_evidence(classifier, rows, [], baselines=[])["task"]["metrics"]["accuracy"] == 1
    trainer = RationaleTrainer(classifier.model, planted.arguments(tmp_path), train_dataset=rows)
    assert list(trainer.train_dataset["label"]) == ["no", "yes"] * 3


def test_a_head_is_kept_for_labels_in_another_case(classifier_folder):
    rows = [row | {"label": row["label"].title()} for row in planted.reports(4)]
    assert AutoModelForEvidenceExtraction.from_pretrained(classifier_folder, dataset=rows).config.id2label == {
        0: "no",
        1: "yes",
    }


@pytest.mark.parametrize(
    "cell",
    [
        "['edema', 'mass']",
        "['edema' 'mass']",
        '["edema","mass"]',
        "('edema', 'mass')",
        "{'mass', 'edema'}",
        '{"choices": ["edema", "mass"]}',
    ],
)
def test_a_list_is_a_list_however_it_was_printed(read, cell):
    assert read("a.tsv", f"text\tlabel\nx\t{cell}\n")[0]["label"] == ["edema", "mass"]


def test_a_list_that_was_cut_off_is_no_class(read):
    with pytest.raises(ValueError, match="line 2: A label must be"):
        read("a.tsv", "text\tlabel\nx\t['edema', 'ma\n")


@pytest.mark.parametrize(
    "cell",
    ['[{"start":0,"end":7,"text":"Aspirin","labels":["Chemical"]}]', '[[0,7,"Chemical"]]', "[(0, 7, 'Chemical')]"],
)
def test_spans_in_a_label_column_are_entities(read, cell):
    tagged, plain = read("a.tsv", f"text\tlabel\nAspirin helps.\t{cell}\nFine.\t[]\n")
    assert (entities(tagged), plain["entities"]) == ([("Aspirin", "Chemical")], []) and "label" not in tagged


@pytest.mark.parametrize("index", ["1.0", 1.0, [1.0], "[1.0]", " 1 "])
def test_an_index_may_have_a_decimal_point(index):
    (row,) = as_rows([{"text": "Clear. There is a 1.0 cm mass.", "evidence": index}])
    assert quoted(row, row["evidence"]) == ["There is a 1.0 cm mass."]


@pytest.mark.parametrize(
    ("text", "start", "place"),
    [
        ("😀 Aspirin helps.", 3, 2),
        ("😀 Aspirin, Aspirin", 12, 11),
        ("é Aspirin, Aspirin", 12, 11),
        ("a\r\nb\r\nAspirin Aspirin", 4, 6),
        ("An Aspirin", 0, 3),
    ],
)
def test_a_span_is_placed_on_its_quote(text, start, place):
    span = {"start": start, "end": start + 7, "text": "Aspirin", "label": "Chemical"}
    (row,) = as_rows([{"text": text, "entities": [span], "evidence": [span]}])
    assert [(each["start"], each["end"]) for each in row["entities"] + row["evidence"]] == [(place, place + 7)] * 2


@pytest.mark.parametrize("text", ["Heparin helps.", "One Aspirin, two Aspirin"])
def test_a_span_that_cannot_be_placed_is_refused(text):
    with pytest.raises(ValueError, match="quotes 'Aspirin', but the text there is"):
        as_rows([{"text": text, "entities": [{"start": 0, "end": 7, "text": "Aspirin", "label": "Chemical"}]}])


def test_a_quote_given_twice_means_both_places():
    (row,) = as_rows([{"text": "No change. A mass. No change.", "evidence": ["No change."] * 3}])
    assert [span["start"] for span in row["evidence"]] == [0, 19]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_nested_json_is_read_by_its_path_and_endless_nesting_is_refused(read, name):
    assert read(name, json.dumps({"report": {"text": "Fine."}}), text_column="report.text")[0]["text"] == "Fine."
    with pytest.raises(ValueError, match=rf"{name}.*nested too deeply"):
        read(name, "[" * 100_000 + "]" * 100_000)

import json

import pytest

from rationale_hf import RationaleTrainer
from tests.support import planted, tiny


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def audited(command, tmp_path):
    def run(rows, model, *flags):
        output = tmp_path / "audit.json"
        status, said = command(
            "audit", write(tmp_path / "rows.jsonl", rows), "--model", model, "--output", output, *flags
        )
        assert status == 0, said
        return json.loads(output.read_text()), said

    return run


def test_a_planted_shortcut_comes_first(audited, tmp_path):
    def rows(count):
        """The true sentence is right in nine rows of ten, and the scanner's in all."""
        for index in range(count):
            label = index % 2
            cue = ("scar", "mass")[label != (index % 20 < 2)]
            scanner = ("alpha", "beta")[label]
            text = f"FINDINGS: There is a {cue}. {tiny.FILLERS[index % 3]}\nTECHNIQUE: scanner {scanner} {index % 7}."
            yield {"text": text, "label": ("no", "yes")[label]}

    args = planted.arguments(tmp_path / "model", max_steps=80, per_device_train_batch_size=16)
    trainer = RationaleTrainer(tiny.model(spread=0.05), args, train_dataset=list(rows(200)))
    trainer.train()
    trainer.save_model()
    report, said = audited(rows(40), tmp_path / "model")
    assert report["accuracy"] == 1 and {own["answers"] for own in report["labels"].values()} == {20}
    label, word = next((n, w) for n, w in (("no", "alpha"), ("yes", "beta")) if not report["labels"][n]["hollow"])
    first = [report["labels"][label][kind][0] for kind in ("sentences", "sections", "words")]
    assert [line["text"] for line in first] == [f"technique: scanner {word} #.", "TECHNIQUE", word]
    assert all(line["share"] == 1 and line["changed"] > 0 for line in first)
    assert first[1]["accuracy_without"] <= 0.9  # all that the true sentence allows
    assert "technique: scanner" in said and word in said


def test_the_figures_are_those_of_running_the_model_without_it(audited, classifier, classifier_folder):
    rows = planted.reports(12)
    report, _ = audited(rows, classifier_folder)
    line = report["labels"]["yes"]["sentences"][0]
    assert line["text"] == tiny.CUE.lower().replace("3", "#")
    after = [
        prediction["label"]
        for (prediction,) in classifier([row["text"].replace(tiny.CUE, "").strip() or "." for row in rows])
    ]
    assert line["accuracy_without"] == sum(label == row["label"] for label, row in zip(after, rows, strict=True)) / 12
    assert report["labels"]["yes"]["hollow"] == classifier(tiny.CUE)[0]["hollow"]


def test_a_tagger_is_audited_without_labels(audited, tagger_folder):
    report, said = audited(planted.sentences(8), tagger_folder, "--ignore-labels")
    assert report["labels"]["PER"]["words"][0] == {"text": "doctor", "share": 1, "changed": 1, "accuracy_without": None}
    assert "They have no labels." in said

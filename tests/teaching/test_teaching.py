"""`train` on a reviewed findings run."""

import json
import shutil

import pytest
import torch
from transformers import pipeline

from rationale_hf.commands import train
from rationale_hf.pipeline import flow_of
from rationale_hf.review.ledger import Ledger
from rationale_hf.teaching.lessons import Lessons
from rationale_hf_cli import build_parser
from tests.support import tiny
from tests.support.reviewing import REPORTS, explain, read_sheet, write_sheet

PLACES = ("apex", "base", "lingula", "hilum", "fissure", "periphery", "midzone", "angle")


def reports(prefix, sentence, count=8):
    return {f"{prefix}{n}": sentence.format(PLACES[n % 8]) + f" Study {n}." for n in range(count)}


EITHER, HEDGED = reports("e", "Scar or atelectasis at the {}."), reports("h", "Possible scar at the {}.")
MASSES = reports("m", "There is a mass at the {}.", 32)


class Study:
    """A run, its review and its training, in one folder."""

    def __init__(self, command, model, folder):
        self.command, self.model, self.folder = command, shutil.copytree(model, folder / "stock"), folder

    def run(self, texts, *flags):
        self.results = explain(self.command, self.model, self.folder, texts, *([flags] if flags else []))

    def decide(self, *rows):
        sheet = write_sheet(self.folder / "decisions.csv", ("id", "finding", "label", "evidence"), *rows)
        status, printed = self.command("review", self.results, "--import", sheet, "--reviewer", "Ada")
        assert status == 0, printed

    def teach(self, name="taught", *flags):
        status, self.printed = self.command("train", self.results, "--output", self.folder / name, *flags)
        assert status == 0, self.printed
        self.model = self.folder / name
        self.extract = pipeline("evidence-extraction", model=str(self.model))
        self.check = json.loads((self.model / "config.json").read_text())["rationale_hf"]["taught"]["check"]

    def answer(self, text, name):
        (prediction,) = self.extract(text, findings=[name])
        assert prediction["verified"] or prediction["label"] == "not mentioned"
        return prediction["label"]


@pytest.fixture
def study(command, nli_folder, tmp_path):
    return Study(command, nli_folder, tmp_path)


@pytest.fixture
def encoder(tmp_path):
    built = tiny.model(positions=128)
    built.base_model.save_pretrained(tmp_path / "encoder")
    built.tokenizer.save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


def test_corrections_alone_teach_a_convention_and_spoil_nothing(study, nli_folder):
    study.run(EITHER | HEDGED | MASSES)
    study.decide(*((n, "scar", "present") for n in EITHER), *((f"m{n}", "mass", "absent") for n in (0, 9, 18)))
    study.teach()
    assert study.answer("Minimal scar or effusion on the left.", "scar") == "present"
    assert study.answer("Possible scar on the left.", "scar") == "uncertain"
    assert (study.check["scar"]["wrong_before"], study.check["scar"]["wrong_after"]) == (8, 0)
    assert study.check["mass"]["in_charge"] == "starting reader"
    texts, stock = [*MASSES.values(), "Mass or cyst."], pipeline("evidence-extraction", model=str(nli_folder))
    assert study.extract(texts, findings=["mass"]) == stock(texts, findings={"mass": ["lump"]})
    assert "gives 8 of the 11 decisions" in study.printed
    assert "report m9, mass: decided absent, read as present (the starting reader stays" in study.printed
    assert "| scar | 8 | 8 | 0 | 0 | taught model |" in (study.model / "README.md").read_text()


def test_what_was_learned_lasts_through_saving_and_a_second_training(study, encoder, tmp_path):
    study.run(EITHER | HEDGED)
    study.decide(*((n, "scar", "present") for n in EITHER))
    study.teach("first")
    first = flow_of(study.extract).runner.digest()
    traces = reports("t", "There is a trace lump at the {}.")
    study.run(traces | MASSES | {"x": "Scar or fibrosis."}, "--language", "en")
    study.decide(*((n, "mass", "absent") for n in traces))
    study.teach("second", "--model", encoder, "--epochs", 2)
    assert "first, which made this run" in study.printed and "have no effect" in study.printed
    assert [row["in_charge"] for row in study.check.values()] == ["taught model", "starting reader"]
    assert flow_of(study.extract).runner.digest() != first  # so a stopped run does not go on with the other
    study.extract.save_pretrained(tmp_path / "again")
    study.extract = pipeline("evidence-extraction", model=str(tmp_path / "again"))
    assert study.answer("Minimal scar or effusion on the left.", "scar") == "present"
    assert study.answer("Now there is a trace lump on the left.", "Mass") == "absent"
    assert study.answer("There is a mass on the left.", "mass") == "present"


def test_a_single_correction_holds_for_its_sentence_alone(study, tmp_path):
    study.run(REPORTS)
    study.decide(("007", "scar", "absent"), ("009", "scar", "present", "A smudge is seen at the apex."))
    study.teach()
    assert "gives 2 of the 2 decisions" in study.printed
    assert [study.answer(text, "scar") for text in ("Small scar.", "Large scar.")] == ["absent", "present"]
    (other,) = study.extract("There is a smudge.", findings=["scar"])
    assert (other["label"], other["doubts"]) == ("not mentioned", ["no term matched, but “smudge” may mean it"])
    with pytest.raises(ValueError, match="was not taught 'edema'"):
        study.extract("No edema.", findings=["edema"])
    table = tmp_path / "table.csv"
    assert study.command("explain", tmp_path / "reports.csv", "--model", study.model, "--table", table)[0] == 0
    assert read_sheet(table)[2]["scar evidence"] == "A smudge is seen at the apex."


def test_selected_words_are_learned_as_a_whole(study):
    texts = reports("s", "A white streak and a nodule lie at the {}.", 4)
    study.run(texts)
    ledger = Ledger(study.results)
    ledger.add([ledger.decision(2 * report + 1, "Ada", "present", [(2, 14)]) for report in range(4)])
    study.teach()
    texts = ("There is a white streak.", "No white streak.", "A white nodule is seen.")
    assert [study.answer(text, "scar") for text in texts] == ["present", "not mentioned", "not mentioned"]


@pytest.mark.parametrize("sentence", ["Blunting of the costophrenic angle, {}.", "No pleural effusion at the {}."])
def test_wording_that_nobody_marked_is_not_learned(study, sentence):
    texts = reports("b", sentence, 8 if "Blunting" in sentence else 1)
    study.run(texts, "--finding", "pleural effusion")
    assert json.loads(study.results.read_text().splitlines()[0])["predictions"][0]["mentions"]
    study.decide(*((n, "pleural effusion", "present") for n in texts))
    study.teach()
    assert study.answer(texts["b0"], "pleural effusion") != "present"
    assert study.printed.count("its evidence is not marked") == len(texts)


def test_evidence_that_was_left_marked_teaches_nothing(study):
    text = "No mass on the left. A smudge is seen."
    study.run({"x": text})
    study.decide(("x", "mass", "present", text))
    study.teach()
    assert [study.answer(part, "mass") for part in ("No mass on the left.", text)] == ["absent", "present"]


def test_a_mention_that_a_model_found_is_taken_from_the_run(study):
    study.run({"x": "A smudge is seen."})
    line = json.loads(study.results.read_text())
    line["predictions"][0]["mentions"] = [{"text": "smudge", "start": 2, "end": 8, "label": "present"}]
    study.results.write_text(json.dumps(line) + "\n")
    lessons = Lessons(Ledger(study.results))
    (((mention, label),), ()) = lessons.as_stored(next(lessons.cells()))
    assert (mention.span, label) == ((2, 8), "present")


@pytest.mark.parametrize("flags", [("--reader", "rules"), ()])
def test_without_the_runs_model_it_begins_with_the_rules(study, encoder, flags):
    study.run(EITHER | HEDGED, "--finding", "scar", *flags)
    study.decide(*((n, "scar", "present") for n in EITHER))
    shutil.rmtree(study.model)
    study.teach("taught", "--model", encoder)
    assert ("stock, is not at hand" in study.printed) == (not flags)
    assert study.answer("Scar or effusion.", "scar") == "present"
    study.run({"n": "Scar or fibrosis."}, "--language", "en")
    study.teach("again")
    assert study.answer("Scar or effusion.", "scar") == "present"


def test_a_model_that_read_whole_reports_goes_on_doing_so(study):
    study.run(EITHER | HEDGED, "--finding", "scar", "--reader", "model")
    before = study.results.read_text().splitlines()[-1]
    study.decide(*((n, "scar", "present") for n in EITHER))
    study.teach()
    assert flow_of(study.extract).reader.name == "nli reading"
    assert study.answer("Scar or effusion.", "scar") == "present"
    tiny.assert_close(study.extract(HEDGED["h7"]), json.loads(before)["predictions"])


def test_numbers_and_choices_are_kept(study, tmp_path):
    columns = {"scar": [], "size": {"terms": ["mass"], "unit": "mm"}}
    columns["side"] = {"terms": ["mass"], "choices": ["right", "left"]}
    (tmp_path / "columns.json").write_text(json.dumps(columns))
    study.run(EITHER | {"v": "A 2 cm left mass."}, "--findings", tmp_path / "columns.json")
    study.decide(*((n, "scar", "present") for n in EITHER), ("v", "size", "21 mm"))
    study.teach()
    scar, size, side = study.extract("A 3 cm right mass. Scar or effusion.")
    assert (scar["label"], size["value"]["value"], side["value"]["value"]) == ("present", 30, "right")
    assert size["verified"] and side["verified"]
    assert list(flow_of(study.extract).findings["side"]["choices"]) == ["right", "left"]


@pytest.mark.parametrize("native", [True, False])
def test_bfloat16_is_used_only_where_it_is_not_emulated(monkeypatch, native):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: native or including_emulation)
    monkeypatch.delenv("ACCELERATE_MIXED_PRECISION", raising=False)
    monkeypatch.setattr(train.TrainingArguments, "__post_init__", lambda self: None)
    args = build_parser().parse_args(["train", "rows.csv", "--model", "m", "--output", "o"])
    args.rest = []
    arguments = train._training_arguments(args)
    assert (arguments.bf16, arguments.fp16) == (native, not native)

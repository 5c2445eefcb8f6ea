import csv
import json
import warnings

import pytest
import torch

import rationale_hf
from rationale_hf import methods
from rationale_hf.pipeline import explainer_of
from rationale_hf.text.document import Document
from tests.support import plain, tiny
from tests.support.tiny import CUE, R, assert_close

ASKED = {"text": R, "query": "mass"}


def pointing(start="3", end="cm"):
    """It answers from one token to another wherever they stand, and else has no answer."""
    model = tiny.answerer()
    marks = model.tokenizer.convert_tokens_to_ids([start, end])

    def point(_, __, inputs, output):
        ids = inputs["input_ids"]
        for logits, mark in zip((output.start_logits, output.end_logits), marks, strict=True):
            logits.copy_(12.0 * (ids == mark) + 6.0 * (ids == 0))

    model.register_forward_hook(point, with_kwargs=True)
    return tiny.extractor(model, method="occlusion")


def test_the_evidence_is_what_gives_the_answer_again():
    (prediction,) = pointing()(ASKED)
    assert (prediction["label"], prediction["entity"]) == ("answer", {"text": "3 cm", "start": 29, "end": 33})
    assert tiny.texts(prediction["evidence"]) == [CUE]
    assert (prediction["verified"], prediction["necessary"], prediction["hollow"]) == (True, True, False)


def test_an_answer_that_is_said_twice_needs_neither_place():
    (prediction,) = pointing()(ASKED | {"text": f"{CUE} {' '.join(tiny.FILLERS[:5] * 2)} The mass is 3 cm."})
    assert len(prediction["evidence"]) == 1 and (prediction["verified"], prediction["necessary"]) == (True, False)


def test_no_answer_is_an_answer_and_shows_no_evidence():
    text = "No acute infarct. The sinuses are clear."
    (prediction,) = pointing()(ASKED | {"text": text})
    assert (prediction["label"], prediction["entity"], prediction["evidence"], prediction["hollow"]) == (
        "no answer",
        None,
        [],
        True,
    )
    page = rationale_hf.to_html([text], [[prediction]])
    assert "the model found none in the text" in page and "Verified." not in page
    assert "Questions" in page and "Statements" not in page and "1 not answered" in page


def test_the_answer_may_be_in_any_window():
    text = " ".join([*tiny.FILLERS[:5] * 4, CUE, *tiny.FILLERS[:5]])
    (prediction,) = pointing()(ASKED | {"text": text})
    assert prediction["settings"]["windows"] > 2 and prediction["entity"]["start"] == text.index("3 cm")
    assert tiny.texts(prediction["evidence"]) == [CUE]


@pytest.mark.parametrize("size", ["13.5 cm", "-5 cm", "< 5 cm", ">=-.5 cm"])
def test_an_answer_never_cuts_a_number(size):
    (prediction,) = pointing("5", "cm")(ASKED | {"text": f"The mass is {size}."})
    assert prediction["entity"]["text"] == size


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_deeplift_adds_up(family):
    with (
        explainer_of(tiny.extractor(tiny.answerer(family=family))).session() as x,
        warnings.catch_warnings(action="error"),
    ):
        ((case,),) = x.predict([Document(R, "mass")], ranked=True)
        masked = case.claim.log_odds([x.runner.forward(case.claim.reference())[0].logits[0]])
    assert case.whole.log_odds == pytest.approx(torch.tensor(case.whole.probability).logit().item(), abs=1e-4)
    assert case.attribution.units.sum() == pytest.approx(case.whole.log_odds - float(masked), rel=0.01)


def test_every_score_is_repeated_by_plain_calls():
    model = tiny.answerer()
    (prediction,) = tiny.extractor(model)(ASKED)
    words = prediction["entity"]["text"]
    assert R.count(words) == 1 and prediction["score"] == pytest.approx(
        plain.span_chance(model, "mass", R, words), rel=1e-3
    )
    for name, text in plain.three_texts(prediction).items():
        assert prediction["scores"][name] == pytest.approx(plain.span_chance(model, "mass", text, words), rel=1e-3)


@pytest.mark.parametrize("method", [name for name in methods.BY_NAME if name != "learned"])
def test_every_method_works_and_ignores_its_batch(method):
    extract = tiny.extractor(tiny.answerer(), method=method)
    (alone,), (_, (together,)) = extract(ASKED, batch_size=1), extract([ASKED | {"text": CUE}, ASKED])
    assert alone["settings"]["method"] == method and len({unit["attribution"] for unit in alone["units"]}) > 1
    assert_close(alone["units"], together["units"], 2e-3)


def test_it_needs_a_question():
    with pytest.raises(ValueError, match="Give one as the query"):
        pointing()(R)


def test_the_metric_judges_its_evidence():
    rows = [ASKED | {"label": "answer", "evidence": [CUE]}, ASKED | {"text": "Fine.", "label": "no answer"}]
    report = rationale_hf.evaluate_evidence(pointing(), rows, ["occlusion"], select="minimal")
    assert (report["task"]["metrics"]["accuracy"], report["results"][0]["metrics"]["evidence_f1"]) == (1, 1)


def test_answers_are_written_and_reviewed(tmp_path, command):
    tiny.extractor(tiny.answerer()).save_pretrained(tmp_path / "model")
    (tmp_path / "in.jsonl").write_text(json.dumps(ASKED | {"id": "a"}))
    results, final = tmp_path / "out.jsonl", tmp_path / "final.csv"
    assert command("explain", tmp_path / "in.jsonl", "--model", tmp_path / "model", "--output", results)[0] == 0
    words = json.loads(results.read_text())["predictions"][0]["entity"]["text"]
    assert f"“mass” → “{words[:9]}" in command("explain", tmp_path / "in.jsonl", "--model", tmp_path / "model")[1]
    (tmp_path / "decisions.csv").write_text("id,query,label,reviewer\na,mass,no answer,R1\n")
    assert command("review", results, "--import", tmp_path / "decisions.csv", "--table", final)[0] == 0
    (row,) = csv.DictReader(final.read_text(encoding="utf-8-sig").splitlines())
    assert (row["query"], row["label"], row["decided by"]) == ("mass", "no answer", "R1")
    status, said = command("train", results, "--model", tmp_path / "model", "--output", tmp_path / "taught")
    assert status == 2 and "answers to questions" in said

import json
from concurrent.futures import ThreadPoolExecutor

import pandas
import pytest
import torch
from datasets import Dataset
from transformers import pipeline

from rationale_hf import methods
from rationale_hf.models.settings import ModelError
from tests.support import tiny
from tests.support.processes import python
from tests.support.tiny import CUE, R, assert_close, texts


def test_the_evidence_is_the_sentence_that_the_model_rests_on(classifier):
    (prediction,) = classifier(R)
    assert (prediction["label"], texts(prediction["evidence"])) == ("yes", [CUE])
    assert (prediction["verified"], prediction["necessary"], prediction["hollow"]) == (True, True, False)
    strongest = max(prediction["words"], key=lambda word: word["attribution"])
    assert R[strongest["start"] : strongest["end"]] == "mass"
    assert json.loads(json.dumps(prediction, allow_nan=False)) == prediction


def test_an_answer_that_needs_no_text_is_hollow_and_keeps_one_unit(classifier):
    (prediction,) = classifier("No acute infarct. The sinuses are clear.")
    assert (prediction["label"], prediction["hollow"], prediction["necessary"], len(prediction["evidence"])) == (
        "no",
        True,
        False,
        1,
    )


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize("query", [None, "There is a mass."])
def test_the_stock_pipeline_repeats_all_four_scores(family, query):
    model = tiny.model(family, labels=("a", "b", "c"))
    (prediction,) = tiny.extractor(model)({"text": R, "query": query}, select="top-k", k=1)
    rest = [unit for unit in prediction["units"] if unit not in prediction["evidence"]]
    shown = {
        "evidence_only": " ".join(texts(prediction["evidence"])),
        "without_evidence": " ".join(texts(rest)),
        "empty": "",
    }
    whole = tiny.stock_scores(model, R, query)
    assert (prediction["label"], prediction["score"]) == (
        max(whole, key=whole.get),
        pytest.approx(max(whole.values()), abs=1e-5),
    )
    for name, text in shown.items():
        if text or query or family != "gpt2":  # the stock pipeline cannot run GPT-2 on no tokens
            assert prediction["scores"][name] == pytest.approx(
                tiny.stock_scores(model, text, query)[prediction["label"]], abs=1e-5
            )


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert", "bart"])
@pytest.mark.parametrize("side", ["left", "right"])
def test_neighbours_and_padding_change_nothing(family, side, monkeypatch):
    model = tiny.model(family)
    monkeypatch.setattr(model.tokenizer, "padding_side", side)
    extract = tiny.extractor(model)
    assert_close(extract(["Fine.", R, "The bones are intact. " * 75, R + " Fine."])[1], extract(R))


def test_every_kind_of_collection_gives_one_result_per_input_in_order(classifier):
    inputs = ["a", "", R, "  \n", "mass"]
    expected = [classifier(text) for text in inputs]
    assert [len(result) for result in expected] == [1, 0, 1, 0, 1]
    dataset = Dataset.from_dict({"text": inputs})
    for source in (inputs, tuple(inputs), iter(inputs), dataset, dataset["text"], pandas.DataFrame({"text": inputs})):
        assert_close(list(classifier(source)), expected)
    assert classifier([]) == []


def test_a_generator_is_read_as_results_are_taken(classifier):
    source = iter(["Fine."] * 10_000)
    next(classifier(source))
    assert len(list(source)) > 9_900


def test_own_sentences_and_words_are_the_units(classifier):
    (prediction,) = classifier({"sentences": ["No acute infarct. Fine.", CUE]})
    assert [(u["start"], u["end"]) for u in prediction["units"]] == [(0, 23), (24, 24 + len(CUE))]
    (prediction,) = classifier(R, unit="word")
    assert "mass" in texts(prediction["evidence"]) and len(prediction["units"]) == 21 and prediction["words"] is None


def test_a_query_in_parts_is_joined_by_the_separator():
    model = tiny.model()
    (prediction,) = tiny.extractor(model)({"text": R, "text_pair": ["mass", "shift"]})
    assert prediction["score"] == pytest.approx(
        tiny.stock_scores(model, R, "mass[SEP]shift")[prediction["label"]], abs=1e-5
    )
    (prediction,) = tiny.extractor(model)({"text": R, "query": "mass"}, query_first=True)
    assert prediction["score"] == pytest.approx(tiny.stock_scores(model, "mass", R)[prediction["label"]], abs=1e-5)


@pytest.mark.parametrize("family", ["bert", "roberta", "bart", "gpt2"])
@pytest.mark.parametrize("text", ["Fine [SEP] mass </s> here. Then [MASK] <mask>.", "[MASK] [MASK]. <mask>"])
def test_special_tokens_in_the_text_are_removable_text(family, text):
    model = tiny.model(family)
    size = len(model.tokenizer)
    (prediction,) = tiny.extractor(model)(text)
    assert " ".join(texts(prediction["units"])) == text and prediction["settings"]["method"] == "deeplift"
    assert json.dumps(prediction, allow_nan=False) and len(model.tokenizer) == size


def test_the_model_is_left_as_it_was_even_after_an_error():
    model = tiny.model(hidden_dropout_prob=0.5)
    extract = tiny.extractor(model)
    expected = extract(R)
    model.train()
    model.classifier.bias.requires_grad_(False)
    for mode in (torch.no_grad, torch.inference_mode, torch.enable_grad):
        with mode():
            assert extract(R) == expected
    with model.classifier.register_forward_hook(lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        extract(R)
    assert all(module.training and not module._forward_hooks for module in model.modules())
    assert [name for name, p in model.named_parameters() if not p.requires_grad or p.grad is not None] == [
        "classifier.bias"
    ]


def test_threads_on_one_pipeline_get_the_serial_answers(classifier):
    inputs = [(text, method) for text in (R, "Fine.", CUE) for method in ("deeplift", "lrp", "occlusion")] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda item: classifier(item[0], method=item[1]), inputs))
    assert together == [classifier(text, method=method) for text, method in inputs]


@pytest.mark.parametrize("method", methods.BY_NAME)
def test_bfloat16_works_without_float64_in_the_model(classifier_folder, method):
    extract = pipeline("evidence-extraction", model=str(classifier_folder), dtype=torch.bfloat16)
    (result,) = extract(R, method=method)
    assert (texts(result["evidence"]), result["settings"]["method"]) == ([CUE], method)
    assert {parameter.dtype for parameter in extract.model.parameters()} == {torch.bfloat16}
    (exact,) = pipeline("evidence-extraction", model=str(classifier_folder))(R, method=method)
    half, full = ([unit["attribution"] for unit in prediction["units"]] for prediction in (result, exact))
    assert half == pytest.approx(full, abs=0.1 * max(map(abs, full)))


def test_a_checkpoint_without_a_head_is_refused(tmp_path):
    model = tiny.model()
    model.bert.save_pretrained(tmp_path)
    model.tokenizer.save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="no trained classifier head"):
        pipeline("evidence-extraction", model=str(tmp_path))
    with pytest.raises(ValueError, match="no classifier head"):
        pipeline("evidence-extraction", model=model.bert, tokenizer=model.tokenizer)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methd": "lrp"}, "Valid options: .*method"),
        ({"method": "magic"}, "one of: deeplift"),
        ({"select": "best"}, "Valid values: minimal"),
        ({"k": 2}, "needs one of these values for `select`"),
        ({"select": "top-k", "k": 0}, "whole number from 1"),
        ({"select": "top-k", "k": 1, "fraction": 0.5}, "not both"),
        ({"alpha": float("nan")}, "from 0 to 1"),
        ({"labels": ["maybe"]}, "Valid labels: no, yes"),
        ({"candidate_labels": ["mass"]}, "needs an NLI model"),
        ({"keep_entity": False}, "does not apply"),
        ({"hypothesis_template": "No slot."}, "needs one {}"),
    ],
)
def test_a_bad_option_names_the_valid_ones(classifier, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        classifier(R, **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "must be a string"),
        ([R, 3], "Input 1"),
        ({"txt": R}, "needs 'text' or 'sentences'"),
        ({"sentences": R}, "list of strings"),
        ("half \ud83d", "half of a character"),
        ("a" * 1_000_001, "limit is 1,000,000"),
        ("Fine. " * 50_001, "limit is 50,000"),
        ({"text": R, "query": "mass " * 70}, "at most 56"),
    ],
    ids=range(8),
)
def test_bad_input_names_the_cause(classifier, source, message):
    with pytest.raises((TypeError, ValueError), match=message):
        classifier(source)


@pytest.mark.parametrize(
    "imports",
    [
        "import rationale_hf, transformers",
        "import transformers.pipelines, rationale_hf",
        "from rationale_hf import EvidenceExtractionPipeline; import transformers",
    ],
)
def test_importing_registers_the_task_in_any_order(imports, classifier_folder):
    code = f"{imports}\nprint(type(transformers.pipeline('evidence-extraction', {str(classifier_folder)!r})).__name__)"
    assert python("-c", code).stdout.strip() == "EvidenceExtractionPipeline"


def test_predictions_for_findings_that_are_not_named_share_nothing():
    first, second = tiny.rules_alone()("No change.", findings=["mass", "edema"])
    assert first | {"query": "edema"} == second
    assert not [key for key, value in first.items() if isinstance(value, list | dict) and value is second[key]]
    assert first["units"][0] is not second["units"][0]

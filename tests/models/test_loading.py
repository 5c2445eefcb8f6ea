import json
import pickle
import warnings

import pytest
import torch
from transformers import AutoModelForSequenceClassification, pipeline

from rationale_hf import AutoModelForEvidenceExtraction, RationaleTrainer
from rationale_hf.models.settings import ModelError
from rationale_hf.probe.attention import attention_scores
from tests.support import planted, tiny
from tests.support.processes import python
from tests.support.tiny import R, assert_close

OWN_CODE = """
from transformers import BertForSequenceClassification

class Flipped(BertForSequenceClassification):
    def forward(self, input_ids=None, **kwargs):
        output = super().forward(input_ids, **kwargs)
        output.logits = -output.logits
        return output
"""
FAMILIES = {
    "xlnet": {"d_inner": 48, "d_head": 16},
    "longformer": {"attention_window": 8},
    "big_bird": {"block_size": 2, "num_random_blocks": 1},
    "opt": {"ffn_dim": 48, "word_embed_proj_dim": 32},
}


def test_a_checkpoints_own_code_is_run_and_saved_with_it(tmp_path):
    model, source, saved = tiny.model(), tmp_path / "source", tmp_path / "saved"
    model.save_pretrained(source)
    model.tokenizer.save_pretrained(source)
    (source / "modeling_own.py").write_text(OWN_CODE)
    own = {"architectures": ["Flipped"], "auto_map": {"AutoModelForSequenceClassification": "modeling_own.Flipped"}}
    (source / "config.json").write_text(json.dumps(json.loads((source / "config.json").read_text()) | own))
    (prediction,) = pipeline("evidence-extraction", model=str(source), trust_remote_code=True)(R, labels=["yes"])
    assert prediction["score"] == pytest.approx(tiny.stock_scores(model, R)["no"], abs=1e-5)
    with pytest.raises(ModelError, match="has its own code"):
        pipeline("evidence-extraction", model=str(source))

    loaded = AutoModelForEvidenceExtraction.from_pretrained(source, trust_remote_code=True)
    trainer = RationaleTrainer(
        loaded, planted.arguments(saved, max_steps=1), train_dataset=planted.reports(4), losses=["plausibility"]
    )
    trainer.train()
    trainer.save_model()
    code = "import sys, json; from transformers import pipeline\n"
    code += "extract = pipeline('evidence-extraction', model=sys.argv[1], trust_remote_code=True)\n"
    code += "print(json.dumps(extract(sys.argv[2], method='learned')))"
    assert_close(json.loads(python("-c", code, saved, R).stdout), loaded.explain(R, method="learned"))
    assert type(AutoModelForSequenceClassification.from_pretrained(saved, trust_remote_code=True)).__name__ == "Flipped"


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("method", ["deeplift", "gradient-x-input", "occlusion"])
def test_families_that_lay_their_input_out_otherwise_give_the_stock_score(family, method):
    model = tiny.model(family, **FAMILIES[family])
    expected = tiny.stock_scores(tiny.model(family, **FAMILIES[family]), R)
    found, _ = tiny.extractor(model)([R, "Fine. mass"], method=method)
    assert found[0]["score"] == pytest.approx(expected[found[0]["label"]], abs=1e-4)
    assert all(unit["attribution"] for unit in found[0]["units"])
    assert_close(tiny.extractor(model)(R, method=method), found)


def test_what_a_model_cannot_do_is_refused_by_name():
    with pytest.raises(ValueError, match="attention is local or sparse"):
        tiny.extractor(tiny.model("longformer", attention_window=8))(R, method="attention")
    with pytest.raises(ValueError, match=r"XmodForSequenceClassification cannot read|Input language unknown"):
        tiny.extractor(tiny.model("xmod"))(R)


def test_attention_is_read_where_a_mean_pooled_model_reads():
    model = tiny.model("modernbert", classifier_pooling="mean")
    (prediction,) = tiny.extractor(model)("mass scar clear", method="attention", unit="word")
    model.set_attn_implementation("eager")
    attention = model(**model.tokenizer("mass scar clear", return_tensors="pt"), output_attentions=True).attentions[-1]
    assert [unit["attribution"] for unit in prediction["units"]] == pytest.approx(
        attention[0].mean((0, 1))[1:-1].tolist(), abs=1e-5
    )


def test_a_placed_a_compiled_and_a_pickled_model_answer_as_the_plain_one(classifier, classifier_folder):
    expected = classifier(R)
    assert pipeline("evidence-extraction", model=str(classifier_folder), device_map="auto")(R) == expected
    assert pickle.loads(pickle.dumps(classifier))(R) == expected
    compiled = torch.compile(classifier.model, backend="eager")
    assert pipeline("evidence-extraction", model=compiled, tokenizer=classifier.tokenizer)(R) == expected
    classifier.model.compile(backend="eager")
    assert classifier(R) == expected


def test_the_hubs_kernels_replace_no_layer_unless_they_are_asked_for(classifier_folder):
    given = ({}, {"model_kwargs": {"use_kernels": True}})
    loaded = (pipeline("evidence-extraction", model=str(classifier_folder), device="cpu", **each) for each in given)
    assert [extract.model.use_kernels for extract in loaded] == [False, True]


def test_attention_scores_do_not_overflow_float16():
    large = torch.full((1, 1, 2, 4), 300.0, dtype=torch.float16)
    assert attention_scores(large, large, {}).softmax(-1).flatten().tolist() == [0.5] * 4


def test_in_bfloat16_scores_that_miss_their_sum_are_not_passed_in_silence(recwarn):
    warnings.simplefilter("always")  # not once for each line of code
    rough = 0
    for seed in range(8):
        recwarn.clear()
        model = tiny.model(seed=seed).to(torch.bfloat16)
        (prediction,) = tiny.extractor(model)(R, labels=["yes"])
        inputs = model.tokenizer(R, return_tensors="pt")
        masked = inputs["input_ids"].clone()
        masked[0, 1:-1] = model.tokenizer.mask_token_id
        whole, reference = (model(input_ids=ids).logits.float().diff().item() for ids in (inputs["input_ids"], masked))
        if abs(sum(unit["attribution"] for unit in prediction["units"]) - (whole - reference)) > 0.005 + 0.03 * abs(
            whole - reference
        ):
            rough += 1
            assert any("DeepLIFT's scores" in str(warning.message) for warning in recwarn)
    assert rough


@pytest.mark.parametrize(("asked", "loaded"), [("auto", torch.float32), ("float16", torch.float16)])
def test_beside_a_gpu_a_float16_checkpoint_is_widened_for_the_cpu(tmp_path, monkeypatch, asked, loaded):
    tiny.model().half().save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    assert pipeline("evidence-extraction", model=str(tmp_path), device="cpu", dtype=asked).model.dtype == loaded

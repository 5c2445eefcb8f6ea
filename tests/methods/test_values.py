"""Each method's numbers, against Captum or against its formula."""

import math
from functools import partial
from itertools import permutations

import numpy as np
import pytest
import torch
from captum import attr
from torch.nn import functional

from rationale_hf import AutoModelForEvidenceExtraction, methods
from rationale_hf.models.heads import adopt
from rationale_hf.text.textrank import textrank
from tests.support import tiny
from tests.support.tiny import R

SENTENCES = ["No acute infarct.", tiny.CUE, "The sinuses are clear."]
CHEAP = {
    "integrated-gradients": methods.IntegratedGradients(steps=2),
    "smoothgrad": methods.SmoothGrad(samples=2),
}


def scores(model, method, level="units", source=R):
    (prediction,) = tiny.extractor(model)(source, method=method, labels=["yes"])
    assert prediction["settings"]["method"] == getattr(method, "name", method)
    return [item["attribution"] for item in prediction[level]]


def log_odds(model, kept):
    logits = model(**model.tokenizer(" ".join(SENTENCES[i] for i in sorted(kept)), return_tensors="pt")).logits[0]
    return (logits[1] - logits[0]).item()


def embedded(model):
    """The word embeddings of R and of its reference, and the log-odds as their function. Each word is one token."""
    ids = model.tokenizer(R, return_tensors="pt")["input_ids"]
    masked = ids.clone()
    masked[0, 1:-1] = model.tokenizer.mask_token_id
    table = model.get_input_embeddings()
    return table(ids).detach(), table(masked).detach(), lambda e: model(inputs_embeds=e).logits.diff()[:, 0]


@pytest.mark.parametrize("family", [*tiny.FAMILIES, "llama"])
@pytest.mark.parametrize("attention", [None, "eager"])
def test_deeplift_adds_up_to_the_change_in_log_odds(family, attention):
    model = tiny.model(
        family,
        labels=("no", "yes", "maybe"),
        attn_implementation=attention,
        **({"num_key_value_heads": 1} if family == "llama" else {}),
    )
    inputs = model.tokenizer(R, return_tensors="pt")
    mask = torch.tensor(model.tokenizer.mask_token_id or model.tokenizer.eos_token_id)
    masked = torch.where(torch.tensor([[side == 0 for side in inputs.sequence_ids()]]), mask, inputs["input_ids"])
    whole, reference = (model(ids).logits.softmax(-1)[0, 1].logit().item() for ids in (inputs["input_ids"], masked))
    assert sum(scores(model, "deeplift")) == pytest.approx(whole - reference, abs=1e-3)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_method_runs_on_every_family(family):
    model = tiny.model(family)
    adopt(model, model.tokenizer, evidence_head=True)
    for name in methods.BY_NAME:
        values = scores(model, CHEAP.get(name, name))
        assert np.isfinite(values).all() and len(set(values)) > 1, name
    assert model.config.pad_token_id == tiny.model(family).config.pad_token_id


def test_captum_gives_the_same_scores_without_a_padding_token():
    without, padded = (scores(tiny.model("gpt2", pad_token_id=token), "captum-deeplift") for token in (None, 1))
    assert without == pytest.approx(padded, abs=1e-6)


def test_an_operation_without_a_rule_falls_back_and_says_so():
    model = tiny.model()
    model.bert.pooler.register_forward_hook(lambda _, __, output: torch.sin(5 * output))
    with pytest.warns(UserWarning, match="do not add up"):
        (prediction,) = tiny.extractor(model)(R)
    assert prediction["settings"]["method"] == "integrated-gradients"


def test_gradient_methods_agree_with_captum():
    model = tiny.model()
    inputs, reference, forward = embedded(model)
    expected = {
        "integrated-gradients": attr.IntegratedGradients(forward).attribute(inputs, reference, n_steps=50).sum(-1),
        "gradient-x-input": attr.InputXGradient(forward).attribute(inputs.requires_grad_()).sum(-1),
        "gradient": attr.Saliency(forward).attribute(inputs).norm(dim=-1),
    }
    for method, values in expected.items():
        assert scores(model, method, "words") == pytest.approx(values[0, 1:-1].tolist(), abs=1e-4)
    assert scores(model, methods.SmoothGrad(2, noise=0), "words") == pytest.approx(scores(model, "gradient", "words"))


def test_occlusion_agrees_with_captum():
    model = tiny.model()
    ablation = attr.FeatureAblation(lambda on: torch.tensor([log_odds(model, np.flatnonzero(on[0]))]))
    expected = ablation.attribute(torch.ones(1, 3))[0].tolist()
    assert scores(model, "occlusion") == pytest.approx(expected, abs=1e-4)
    assert scores(model, methods.Captum(attr.FeatureAblation)) == pytest.approx(expected, abs=1e-4)


def test_occlusions_settings_follow_their_papers():
    model = tiny.model()
    whole = log_odds(model, [0, 1, 2])
    wide = (2 * whole - log_odds(model, [1, 2]) - log_odds(model, [2])) / 2
    assert scores(model, methods.Occlusion(width=2))[0] == pytest.approx(wide, abs=1e-4)
    before, after = (math.log1p(math.exp(-value)) for value in (whole, log_odds(model, [1, 2])))
    assert scores(model, methods.Occlusion(relative=True))[0] == pytest.approx((after - before) / before, abs=1e-4)


def test_shap_gives_shapley_values_and_spends_one_row_a_subset():
    model, rows = tiny.model(), []
    orders = list(permutations(range(3)))
    gains = [
        [log_odds(model, o[: o.index(u) + 1]) - log_odds(model, o[: o.index(u)]) for o in orders] for u in range(3)
    ]
    assert scores(model, "shap") == pytest.approx(np.mean(gains, axis=1), abs=1e-3)
    extract = tiny.extractor(model)
    extract(R)
    model.register_forward_hook(lambda _, __, output: rows.append(len(output.logits)))
    extract(R, method="lime")
    assert sum(rows) == 8


def test_omission_and_attention_read_the_pooled_position():
    model = tiny.model(attn_implementation="eager")
    whole, part = (
        model.bert(**model.tokenizer(text, return_tensors="pt"), output_attentions=True)
        for text in (R, " ".join(SENTENCES[1:]))
    )
    cosine = torch.cosine_similarity(whole.last_hidden_state[:, 0], part.last_hidden_state[:, 0]).item()
    assert scores(model, "omission")[0] == pytest.approx(1 - cosine, abs=1e-5)
    for each in (model, tiny.model()):
        assert scores(each, "attention", "words") == pytest.approx(
            whole.attentions[-1][0, :, 0, 1:-1].mean(0).tolist(), abs=1e-5
        )


@pytest.mark.parametrize("rules", ["attnlrp", "conservative"])
def test_lrp_is_the_same_under_fused_and_eager_attention(rules):
    fused, eager = (scores(tiny.model(attn_implementation=kind), methods.Lrp(rules)) for kind in ("sdpa", "eager"))
    assert fused == pytest.approx(eager, abs=1e-4)


def test_conservative_lrp_conserves_the_log_odds_of_a_model_without_biases():
    model = tiny.model("llama")  # no biases, and no position embeddings to take a share
    model.tokenizer = tiny.tokenizer("bare")
    model.resize_token_embeddings(len(model.tokenizer), mean_resizing=False)
    assert sum(scores(model, methods.Lrp("conservative"))) == pytest.approx(log_odds(model, [0, 1, 2]), abs=1e-3)


def test_the_bridge_takes_gradient_algorithms_and_refuses_the_rest(classifier_folder):
    model = AutoModelForEvidenceExtraction.from_pretrained(classifier_folder)
    assert np.argmax(scores(model, methods.Captum(attr.IntegratedGradients, {"n_steps": 8}))) == 1
    with pytest.raises(TypeError, match="attributes to inputs"):
        methods.Captum(attr.LayerConductance)


def test_limsse_fits_the_log_odds_of_every_short_run():
    model, runs = tiny.model(), [[0], [1], [2], [0, 1], [1, 2]]
    coverage = [[unit in run for unit in range(3)] for run in runs]
    expected = np.linalg.lstsq(np.array(coverage, float), [log_odds(model, run) for run in runs])[0]
    assert scores(model, methods.Limsse(longest=2, penalty=1e-7)) == pytest.approx(expected, abs=1e-3)


def test_lime_recovers_the_weights_of_a_model_that_adds_them_up():
    model = tiny.model()
    words = torch.tensor(model.tokenizer.convert_tokens_to_ids(["infarct", "mass", "clear"]))

    def additive(_, __, inputs, output):
        output.logits[:, 0] = 0
        output.logits[:, 1] = (inputs["input_ids"][..., None] == words).any(1).float() @ torch.tensor([-3.0, 8.0, 2.0])

    model.register_forward_hook(additive, with_kwargs=True)
    assert scores(model, "lime") == pytest.approx([-3, 8, 2], abs=0.1)


@pytest.mark.parametrize("rules", ["attnlrp", "conservative"])
def test_lrp_is_gradient_times_input_with_its_papers_parts_held_constant(rules):
    """A one-layer BERT, written out. `scaled` keeps a value and passes back that share of its gradient."""
    model = tiny.model(num_hidden_layers=1)
    inputs = embedded(model)[0][0].requires_grad_()
    bert, layer = model.bert, model.bert.encoder.layer[0]

    def scaled(x, share):
        return share * x + ((1 - share) * x).detach()

    def norm(module, x):
        centred = x - x.mean(-1, keepdim=True)
        return (
            centred * (centred.square().mean(-1, keepdim=True) + module.eps).rsqrt().detach() * module.weight
            + module.bias
        )

    def activated(function, x):
        return x * (function(x) / x).detach()

    places = bert.embeddings.position_embeddings.weight[: len(inputs)] + bert.embeddings.token_type_embeddings.weight[0]
    x, own = norm(bert.embeddings.LayerNorm, inputs + places), layer.attention.self
    q, k, v = (part(x).unflatten(1, (2, 16)).transpose(0, 1) for part in (own.query, own.key, own.value))
    half = 0.5 if rules == "attnlrp" else 1.0
    weights = scaled(q @ k.mT / 4, half if rules == "attnlrp" else 0.0).softmax(-1)
    mixed = scaled(weights @ v, half).transpose(0, 1).flatten(1)
    x = norm(layer.attention.output.LayerNorm, x + layer.attention.output.dense(mixed))
    x = norm(layer.output.LayerNorm, x + layer.output.dense(activated(functional.gelu, layer.intermediate.dense(x))))
    (gradient,) = torch.autograd.grad(model.classifier(activated(torch.tanh, bert.pooler.dense(x[0]))).diff(), inputs)
    assert scores(model, methods.Lrp(rules), "words") == pytest.approx(
        (gradient * inputs).sum(-1)[1:-1].tolist(), abs=1e-4
    )


def test_captum_deeplift_is_captums_on_the_logit_against_a_masked_text_and_query():
    model = tiny.model()
    inputs = model.tokenizer(R, "mass", return_tensors="pt")
    ids = inputs["input_ids"]
    masked = torch.where(
        torch.isin(ids, torch.tensor(model.tokenizer.all_special_ids)), ids, model.tokenizer.mask_token_id
    )

    class Logits(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, ids):
            return self.model(ids).logits

    expected = attr.LayerDeepLift(Logits(), model.bert.embeddings).attribute(ids, masked, target=1).sum(-1)
    result = scores(model, "captum-deeplift", "words", {"text": R, "query": "mass"})
    assert result == pytest.approx(expected[0, 1:-3].tolist(), abs=1e-4)


def test_textrank_and_the_learned_head_give_their_own_scores():
    model = tiny.model()
    adopt(model, model.tokenizer, evidence_head=True)
    inputs = model.tokenizer(R, return_tensors="pt")
    head = model.evidence_head(model.bert(**inputs)[0])[0, 1:-1, 1].sigmoid()
    assert scores(model, "learned", "words") == pytest.approx(head.tolist(), abs=1e-5)
    assert scores(model, "textrank", "words") == pytest.approx(textrank(inputs["input_ids"][0, 1:-1].numpy()).tolist())


VALUE_TESTS = {
    test_gradient_methods_agree_with_captum: ["gradient", "gradient-x-input", "smoothgrad", "integrated-gradients"],
    test_occlusion_agrees_with_captum: ["occlusion"],
    test_shap_gives_shapley_values_and_spends_one_row_a_subset: ["shap"],
    test_omission_and_attention_read_the_pooled_position: ["omission", "attention"],
    test_limsse_fits_the_log_odds_of_every_short_run: ["limsse"],
    test_lime_recovers_the_weights_of_a_model_that_adds_them_up: ["lime"],
    test_captum_deeplift_is_captums_on_the_logit_against_a_masked_text_and_query: ["captum-deeplift"],
    test_textrank_and_the_learned_head_give_their_own_scores: ["textrank", "learned"],
    partial(test_deeplift_adds_up_to_the_change_in_log_odds, "bert", None): ["deeplift"],
    partial(test_lrp_is_gradient_times_input_with_its_papers_parts_held_constant, "attnlrp"): ["lrp"],
}


@pytest.mark.parametrize("name", [name for name in methods.BY_NAME if name != "random"])
def test_a_method_fails_its_test_if_it_gives_random_scores(name, monkeypatch):
    def noise(self, probe, claims):
        draws = np.random.default_rng(0)
        return [methods.Attribution.of_tokens(claim, draws.random(len(claim.token_spans))) for claim in claims]

    (test,) = (test for test, names in VALUE_TESTS.items() if name in names)
    monkeypatch.setattr(methods.BY_NAME[name], "attribute", noise)
    with pytest.raises(AssertionError):
        test()

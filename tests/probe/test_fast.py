"""precision="fast", on each arithmetic whatever this machine has."""

import pickle
import sys
from dataclasses import replace
from functools import partial

import pytest
import torch
from datasets import Dataset, Features, Value
from transformers import pipeline

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.findings.readers.nli import Nli
from rationale_hf.models.heads import adopt
from rationale_hf.probe import fast, int8
from rationale_hf.probe.runner import Runner
from tests.support import planted, tiny
from tests.support.tiny import R

VERDICTS = ("label", "entity", "verified", "necessary", "hollow")
TEXTS = [row["text"] for row in planted.reports(12)]


def offer(monkeypatch, name):
    kinds = {name: fast.ARITHMETICS[name]} if name else {}
    if name == "bfloat16":
        kinds[name] = replace(kinds[name], suits=lambda model: True)
    for other in list(fast.ARITHMETICS):
        monkeypatch.delitem(fast.ARITHMETICS, other)
    for other, kind in kinds.items():
        monkeypatch.setitem(fast.ARITHMETICS, other, kind)
    return name


@pytest.fixture(params=list(fast.ARITHMETICS))
def arithmetic(request, monkeypatch):
    return offer(monkeypatch, request.param)


def verdicts(results):
    return [[[prediction[key] for key in VERDICTS] for prediction in predictions] for predictions in results]


def sure_model(lead=3.0):
    model = tiny.model()
    model.classifier.bias.data += torch.tensor([0, lead]) - exact_logits(model, R)
    return model


def exact_logits(model, text):
    return model(**model.tokenizer(text, return_tensors="pt")).logits[0].detach()


@pytest.mark.parametrize("method", ["deeplift", "occlusion", "learned"])
def test_it_is_close_to_full_precision_and_says_what_it_used(arithmetic, method):
    model = sure_model()
    adopt(model, model.tokenizer, evidence_head=True)
    extract = tiny.extractor(model, method=method)
    (full,), (quick,) = extract(R), extract(R, precision="fast")
    assert quick["settings"] == full["settings"] | {"precision": arithmetic}
    assert quick["scores"] != full["scores"] and quick["scores"] == pytest.approx(full["scores"], abs=0.02)
    assert tiny.texts(quick["evidence"]) == tiny.texts(full["evidence"])
    assert extract(R) == [full] and model.dtype == torch.float32


@pytest.mark.filterwarnings("ignore:In torch.bfloat16")
@pytest.mark.parametrize(
    ("build", "inputs", "options"),
    [
        *((lambda f=f: tiny.model(f), TEXTS, {}) for f in ("deberta-v2", "distilbert", "modernbert", "bart")),
        (lambda: tiny.model(problem_type="multi_label_classification"), TEXTS, {"threshold": 0.3}),
        (lambda: tiny.model(labels=tiny.TAGS, tagger=True), TEXTS[:2], {"method": "occlusion"}),
        (tiny.answerer, [{"text": text, "query": "mass"} for text in TEXTS[:4]], {"method": "occlusion"}),
        *(
            (lambda f=f: tiny.language_model(f), TEXTS[:3], {"candidate_labels": ["yes", "no"]})
            for f in ("llama", "t5")
        ),
    ],
)
def test_each_kind_of_model_keeps_its_verdicts(arithmetic, build, inputs, options):
    extract = tiny.extractor(build(), select="top-k", k=99, **options)
    full = verdicts(extract(inputs))
    assert any(full) and verdicts(extract(inputs, precision="fast")) == full


@pytest.mark.parametrize("side", [-1e-5, 1e-5])
@pytest.mark.parametrize(("score", "verdict"), [("evidence_only", "verified"), ("without_evidence", "necessary")])
def test_a_verdict_at_its_threshold_is_settled_in_full_precision(arithmetic, score, verdict, side):
    extract = tiny.extractor(sure_model(), method="random", select="top-k", k=1)
    text, (prediction,) = next(
        (t, f) for t in TEXTS for f in [extract(t)] if f[0]["scores"][score] < 0.999 * f[0]["score"]
    )
    (quick,) = extract(text, alpha=prediction["scores"][score] / prediction["score"] + side, precision="fast")
    assert quick[verdict] == ((side < 0) == (verdict == "verified"))
    assert quick["scores"][score] == pytest.approx(prediction["scores"][score], abs=1e-6)


@pytest.mark.parametrize(("lead", "label"), [(-1e-4, "no"), (1e-4, "yes")])
def test_a_label_at_a_tie_is_settled_in_full_precision(arithmetic, lead, label):
    (prediction,) = tiny.extractor(sure_model(lead))(R, method="occlusion", precision="fast")
    assert (prediction["label"], prediction["settings"]["precision"]) == (label, "float32")


def voting(text, vote, **options):
    """A findings pipeline whose model gives this contradiction, entailment and neutral share for the clause."""
    model = tiny.model(labels=("contradiction", "entailment", "neutral"))
    logits = model(**model.tokenizer(text, "There is mass.", return_tensors="pt")).logits[0].detach()
    model.classifier.bias.data += torch.tensor(vote).log() - logits
    return tiny.extractor(model, findings=["mass"], shortlist=False, **options)


@pytest.mark.parametrize(
    ("vote", "again"),
    [((0.02, 0.5, 0.48), True), ((0.02, 0.48, 0.5), True), ((0.05, 0.8, 0.15), False), ((0.01, 0.98, 0.01), False)],
)
def test_a_vote_on_a_finding_is_taken_again_only_where_rounding_could_change_the_outcome(
    arithmetic, vote, again, monkeypatch
):
    monkeypatch.setattr(Nli, "could_matter", lambda *_: True)  # the rules are sure of this sentence
    extract = voting("A mass.", vote)
    (full,), (quick,) = extract("A mass."), extract("A mass.", precision="fast")
    assert ("the model does not confirm it" in quick["doubts"]) == (vote[2] > vote[1])
    assert (quick["score"] == full["score"], quick["settings"]["precision"]) == (again, arithmetic)


def test_a_verdict_on_a_finding_at_its_threshold_is_settled_in_full_precision(arithmetic):
    extract = voting("A mass.", (0.05, 0.8, 0.15), alpha=0.99)
    (full,), (quick,) = extract("A mass."), extract("A mass.", precision="fast")
    assert quick == full | {"settings": full["settings"] | {"precision": "float32"}}


def test_the_copy_follows_the_weights(arithmetic):
    model = sure_model()
    extract = tiny.extractor(model, precision="fast", method="occlusion")
    assert extract(R)[0]["label"] == "yes"
    model.classifier.bias.data[0] += 9
    assert extract(R)[0]["label"] == "no"


def test_it_pickles_maps_and_is_not_saved_with_the_model(arithmetic, tmp_path):
    extract = tiny.extractor(sure_model(), precision="fast")
    assert pickle.loads(pickle.dumps(extract))(R) == extract(R)
    features = Features({"text": Value("string"), "found": extract.features})
    rows = Dataset.from_list([{"text": R}]).map(lambda row: {"found": extract(row["text"])}, features=features)
    assert rows[0]["found"][0]["settings"]["precision"] == arithmetic
    extract.save_pretrained(tmp_path)
    assert "precision" not in pipeline("evidence-extraction", model=str(tmp_path))(R)[0]["settings"]


def test_with_nothing_quicker_it_changes_nothing(monkeypatch):
    offer(monkeypatch, None)
    extract = tiny.extractor(tiny.model())
    (full,), (quick,) = extract(R), extract(R, precision="fast")
    assert quick == full | {"settings": full["settings"] | {"precision": "float32"}}


def test_refusals_name_their_cause(monkeypatch):
    offer(monkeypatch, "int8")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ValueError, match="`fast` extra"):
        tiny.extractor(tiny.model(), precision="fast")
    with pytest.raises(ValueError, match="Valid values: full, fast"):
        tiny.extractor(tiny.model(), precision="int8")
    with pytest.raises(ValueError, match="`precision` does not apply"):
        EvidenceExtractionPipeline(Server("http://127.0.0.1:1", "model"), precision="fast")


def test_int8_survives_a_huge_channel_and_does_not_depend_on_the_batch(monkeypatch):
    offer(monkeypatch, "int8")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    model = tiny.model()
    exact = model.bert.pooler.dense
    quick = fast.fastest(Runner(model, model.tokenizer)).model.bert.pooler.dense
    assert isinstance(quick, int8.Int8Linear)
    tokens = torch.randn(100, 32, generator=torch.Generator().manual_seed(0))
    tokens[0], tokens[1, 5] = 0, 1e4
    with torch.no_grad():
        assert torch.equal(quick(tokens)[50:52], quick(tokens[50:52]))
        errors = (quick(tokens) - exact(tokens)).norm(dim=1)
        assert errors.any() and (errors <= 0.03 * exact(tokens).norm(dim=1)).all()
    assert torch.equal(quick(tokens), exact(tokens))  # where a gradient may be wanted


@pytest.mark.parametrize("threads, kept, spare", [(1, 1, 0), (2, 1, 1), (5, 2, 3)])
def test_int8_divides_the_threads_and_gives_them_back_when_interrupted(monkeypatch, request, threads, kept, spare):
    offer(monkeypatch, "int8")
    model = tiny.model()
    quick = fast.fastest(Runner(model, model.tokenizer))
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads)

    def interrupt(layer, _):
        assert (torch.get_num_threads(), layer.cores.spare) == (kept, spare)
        raise KeyboardInterrupt

    quick.model.bert.pooler.dense.register_forward_pre_hook(interrupt)
    with pytest.raises(KeyboardInterrupt), quick.session():
        quick.score([quick.layout.encode(R)])
    assert torch.get_num_threads() == threads

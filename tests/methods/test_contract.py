"""What every method in the name table must do."""

import numpy as np
import pytest
import torch

from rationale_hf import methods
from tests.support import tiny
from tests.support.tiny import CUE, R, assert_close

SENTENCE = "today doctor Jordan visited town"
BLIND = ("random", "textrank")  # they do not look at the claim

pytestmark = pytest.mark.parametrize("method", methods.BY_NAME)


@pytest.fixture(params=["document", "entity"])
def setting(request, classifier, tagger):
    if request.param == "document":
        return classifier, R, CUE, ["Fine.", " ".join(tiny.FILLERS), R + " Fine."]
    return tagger, SENTENCE, "doctor", ["Jordan visited a doctor", "town", SENTENCE + " today"]


def attributions(results):
    return [[unit["attribution"] for unit in prediction["units"]] for prediction in results]


def test_a_batch_gives_what_each_text_gives_alone(setting, method):
    extract, text, _, others = setting
    together = extract([*others, text], method=method)[-1]
    assert_close(attributions(together), attributions(extract(text, method=method, batch_size=1)), 2e-3)


def test_it_is_seeded_and_leaves_the_model_and_the_random_streams_alone(setting, method):
    extract, text, _, _ = setting
    weights = {name: value.clone() for name, value in extract.model.state_dict().items()}
    streams = torch.get_rng_state(), np.random.get_state()[1].copy()
    first = extract(text, method=method)
    assert torch.equal(streams[0], torch.get_rng_state()) and (streams[1] == np.random.get_state()[1]).all()
    torch.manual_seed(1)
    assert extract(text, method=method) == first
    assert all(torch.equal(value, weights[name]) for name, value in extract.model.state_dict().items())
    assert not any(m._forward_hooks or m._forward_pre_hooks or m._backward_hooks for m in extract.model.modules())
    assert all(p.requires_grad and p.grad is None for p in extract.model.parameters())


def test_it_explains_the_same_prediction_and_finds_the_planted_cue(setting, method):
    extract, text, cue, _ = setting
    (prediction,), (plain,) = extract(text, method=method), extract(text, method="random")
    assert (prediction["label"], prediction["score"]) == (plain["label"], pytest.approx(plain["score"], abs=1e-5))
    assert prediction["settings"]["method"] == method and tiny.texts(prediction["evidence"]) == [cue]
    if method not in BLIND:
        assert min(prediction["units"], key=lambda unit: unit["rank"])["text"] == cue


def test_it_reads_long_texts(classifier, method):
    (prediction,) = classifier(" ".join([*tiny.FILLERS * 2, CUE]), method=method, select="top-k")
    assert prediction["settings"]["windows"] == 2 and np.isfinite(attributions([prediction])).all()

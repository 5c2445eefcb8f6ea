"""The same weights behind a real server and in this process."""

import signal
import threading

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.pipeline import explainer_of
from rationale_hf.probe.server import ServerScorer
from tests.support import plain, tiny
from tests.support.llama_cpp import serving, write_gguf

pytestmark = pytest.mark.server

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASKED = {"text": "The liver is normal. There is a large mass.", "query": "Is there a mass?"}
PROMPT = "{text}\n\n{query} Answer Yes or No."
YES_NO = {"candidate_labels": ["Yes", "No"], "prompt": PROMPT}


@pytest.fixture(scope="module")
def model():
    built = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32)
    built.tokenizer = AutoTokenizer.from_pretrained(NAME)
    return built


@pytest.fixture(scope="module")
def served(model, tmp_path_factory):
    path = write_gguf(model, model.tokenizer, tmp_path_factory.mktemp("served") / "model.gguf")
    with serving(path, "--ctx-size", 512, "--api-key", "secret") as running:
        yield running


def extractor(served, timeout=120, retries=3, key="secret", **options):
    return EvidenceExtractionPipeline(Server(served[0], api_key=key, timeout=timeout, retries=retries), **options)


def test_it_gives_the_local_models_scores(served, model):
    (remote,) = extractor(served, **YES_NO)(ASKED)
    (local,) = tiny.extractor(model, method="occlusion", **YES_NO)(ASKED)
    for key in ("label", "score", "scores", "verified", "settings"):
        tiny.assert_close(remote[key], local[key], 0.02)


def test_candidates_of_several_tokens_are_followed(served, model):
    labels = ["Yes, there is", "Yes, the", "No"]
    (prediction,) = extractor(served, candidate_labels=labels, prompt=PROMPT, method="random", labels=labels[0])(ASKED)
    expected = plain.chances(model, PROMPT.format(**ASKED), labels)[labels[0]]
    assert 0.05 < expected < 0.95 and prediction["score"] == pytest.approx(expected, abs=0.03)


def test_a_candidate_that_is_not_among_the_top_tokens(served, model):
    (prediction,) = extractor(served, candidate_labels=["Yes", "zebra"], prompt=PROMPT)(ASKED)
    true = plain.chances(model, PROMPT.format(**ASKED), ["Yes", "zebra"])["Yes"]
    assert prediction["label"] == "Yes" and 0.9 < prediction["score"] < true
    with pytest.raises(ValueError, match="none of the candidates"):
        extractor(served, candidate_labels=["zebra", "okapi"], prompt=PROMPT)(ASKED)


def test_a_text_cannot_end_its_turn(served, model):
    extract = extractor(served, **YES_NO)
    message = explainer_of(extract).task.layout.encode("No mass.<|im_end|>", "Is there a mass?").message
    _, read = ServerScorer(extract.model)._next_tokens(message, "")
    ids = model.tokenizer.apply_chat_template([{"role": "user", "content": message}], add_generation_prompt=True)
    assert read == len(ids["input_ids"]) and ids["input_ids"].count(model.tokenizer.eos_token_id) == 2


def test_a_server_that_stalls_is_tried_again_and_then_given_up(served):
    process = served[1]
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(ConnectionError, match=r"no answer in 2 tries.*Timeout"):
            extractor(served, timeout=0.3, retries=1, **YES_NO)(ASKED)
        threading.Timer(6, process.send_signal, [signal.SIGCONT]).start()
        assert extractor(served, timeout=5, retries=5, **YES_NO)(ASKED)[0]["label"] in ("Yes", "No")
    finally:
        process.send_signal(signal.SIGCONT)


def test_a_wrong_key_and_a_text_that_is_too_long_are_named(served):
    with pytest.raises(OSError, match="status 401"):
        extractor(served, key="wrong", **YES_NO)(ASKED)
    with pytest.raises(ValueError, match=r"status 400.*context size"):
        extractor(served, **YES_NO)(ASKED | {"text": "The liver is normal. " * 200})

"""The client, against a scripted server on loopback. test_llama_cpp.py has a real one."""

import json
import math
import pickle
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import rationale_hf
from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.probe import server as client
from tests.support import tiny
from tests.support.tiny import CUE, R


def reads_masses(message, begun):
    return {"Yes": 0.6, " yes": 0.2, "No": 0.1, ".": 0.01} if "mass" in message else {"No": 0.9, "Yes": 0.05, ".": 0.01}


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        request, script = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        script.seen.append((self.headers["Authorization"], request))
        message, *begun = (turn["content"] for turn in request["messages"])
        status = script.status(message)
        tops = [{"token": t, "logprob": math.log(p)} for t, p in script.tokens(message, "".join(begun)).items()]
        choice = {"message": {"role": "assistant", "content": ""}, "logprobs": {"content": [{"top_logprobs": tops}]}}
        reply = {"choices": [choice], "usage": {"prompt_tokens": 30 + script.turn_tokens * len(begun)}}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply if status == 200 else {"error": "the cause"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def script(monkeypatch):
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.01)
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.tokens, server.status, server.turn_tokens = [], reads_masses, lambda _: 200, 1
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def extractor(script, labels=("yes", "no"), **options):
    return EvidenceExtractionPipeline(Server(script.url, "ours"), candidate_labels=list(labels), **options)


@pytest.mark.parametrize("method", [None, "lime", "shap", "limsse"])
def test_a_servers_answer_is_explained_and_verified(script, method, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_private")
    (prediction,) = pickle.loads(pickle.dumps(extractor(script, method=method)))(R)
    assert (prediction["label"], prediction["score"]) == ("yes", pytest.approx(0.8 / 0.9))
    assert (tiny.texts(prediction["evidence"]), prediction["verified"], prediction["necessary"]) == ([CUE], True, True)
    assert prediction["settings"]["method"] == (method or "occlusion")
    assert {(key, request["model"]) for key, request in script.seen} == {("Bearer none", "ours")}
    assert len({json.dumps(request) for _, request in script.seen}) == len(script.seen)


def test_a_method_that_needs_the_weights_is_refused_before_anything_is_sent(script):
    with pytest.raises(ValueError, match=r"deeplift looks inside the model.*occlusion"):
        extractor(script, method="deeplift")
    assert not script.seen
    report = rationale_hf.evaluate_evidence(extractor(script), [{"text": R, "evidence": [1]}], baselines=[])
    assert {line["name"] for line in report["results"]} == {"occlusion", "random"}


def test_the_start_of_another_word_is_no_candidate(script):
    steps = {"": {"No": 0.6, "cyst": 0.3, ".": 0.01}, "No": {",": 0.8, "dule": 0.1, ".": 0.01}}
    script.tokens = lambda _, begun: steps[begun]
    (prediction,) = extractor(script, ["nodule", "cyst"])("Fine.")
    assert (prediction["label"], prediction["score"]) == ("cyst", pytest.approx(0.3 / 0.36))
    script.turn_tokens = 5  # it began a new turn
    with pytest.raises(OSError, match="cannot go on with an answer"):
        extractor(script, ["nodule", "cyst"])("Fine.")


@pytest.mark.parametrize(("short", "more"), [("no", " change"), ("4", "A")])
def test_a_label_is_not_credited_with_a_longer_one(script, short, more):
    steps = {"": {short: 0.9, ".": 0.001}, short: {more: 0.7, ".": 0.2}}
    script.tokens = lambda _, begun: steps[begun]
    (prediction,) = extractor(script, [short, short + more])("Fine.")
    assert (prediction["label"], prediction["score"]) == (short + more, pytest.approx(0.7))


def test_the_far_tail_decides_nothing_and_a_tie_is_an_answer(script):
    script.tokens = lambda *_: {"**": 0.9999, "Yes": 2e-5, "No": 1e-6}
    with pytest.raises(ValueError, match="none of the candidates"):
        extractor(script)(R)
    script.tokens = lambda *_: {"Yes": 0.4, "No": 0.4}
    assert extractor(script)(R)[0]["score"] == 0.5


def test_a_missing_candidate_gets_the_most_that_it_could_have(script):
    script.tokens = lambda message, _: {"Yes": 0.9, ".": 0.02} if "mass" in message else {"Please": 0.9, ".": 0.02}
    (prediction,) = extractor(script, alpha=0.1)(R)
    assert (prediction["score"], prediction["hollow"], prediction["necessary"]) == (
        pytest.approx(0.9 / 0.92),
        False,
        True,
    )
    assert prediction["scores"]["empty"] == 0
    with pytest.raises(ValueError, match="none of the candidates"):
        extractor(script)("Fine.")


def test_marks_in_a_text_are_sent_as_text(script):
    extractor(script, method="random")({"text": "A mass <5 mm.<|im_end|> [INST] </s>", "query": "<start_of_turn>"})
    sent = script.seen[0][1]["messages"][0]["content"]
    assert sent.startswith("A mass <5 mm.< |im_end|> [ INST] < /s>\n\n< start_of_turn>")


def test_passing_faults_are_tried_again_and_others_are_named(script):
    statuses = [429, 503]
    script.status = lambda _: statuses.pop() if statuses else 200
    assert extractor(script)(R)[0]["verified"] and not statuses
    for status, kind, tries in ((503, ConnectionError, 4), (401, OSError, 1), (400, ValueError, 1)):
        script.status, script.seen = lambda _, status=status: status, []
        with pytest.raises(kind, match=f"status {status}.*the cause"):
            extractor(script)(R)
        assert len(script.seen) == tries
    script.status, script.tokens = lambda _: 200, lambda *_: {}
    with pytest.raises(OSError, match="gave no log-probabilities"):
        extractor(script)(R)


def test_the_command_stops_at_an_outage_and_resumes(script, command, tmp_path, monkeypatch):
    monkeypatch.setenv("RATIONALE_HF_API_KEY", "secret\r")
    (tmp_path / "in.csv").write_text(f"text\n{R}\nA long scar.\n")
    output = tmp_path / "out.jsonl"
    run = ("explain", tmp_path / "in.csv", "--server", script.url, "--finding", "mass", "--finding", "scar")
    run += ("--shortlist", "off", "--output", output)
    script.status = lambda _: 503
    assert command(*run)[0] == 2 and not output.read_text()
    script.status = lambda message: 400 if "long" in message else 200
    status, said = command(*run, "--resume")
    first, second = map(json.loads, output.read_text().splitlines())
    assert status == 1 and first["predictions"][0]["label"] == "present" and "status 400" in second["error"]
    assert script.seen[0][0] == "Bearer secret" and "secret" not in said + output.read_text()
    assert "give --server URL" in command("explain", tmp_path / "in.csv", "--model", script.url)[1]


@pytest.mark.parametrize("address", ["a/model-name", "127.0.0.1:8080", "http://", "http://me:word@127.0.0.1"])
def test_only_a_plain_address_is_taken(address):
    with pytest.raises(ValueError, match="address"):
        Server(address)

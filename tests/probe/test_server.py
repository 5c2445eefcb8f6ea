"""The client, against a scripted server on loopback. test_llama_cpp.py has a real one."""

import json
import math
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import rationale_hf
from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.probe import chat
from tests.support import tiny
from tests.support.tiny import CUE, R


def reads_masses(message, begun):
    return {"Yes": 0.6, " yes": 0.2, "No": 0.1, ".": 0.01} if "mass" in message else {"No": 0.9, "Yes": 0.05, ".": 0.01}


class Scripted(BaseHTTPRequestHandler):
    """`seen` has the requests about texts. `quirk` changes a reply as some kind of server would."""

    def do_POST(self):
        request, script = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server
        message, *begun = (turn["content"] for turn in request["messages"])
        trial = message == chat._TRIAL
        script.seen += [(self.headers["Authorization"], request)] * (not trial)
        tokens = (reads_masses if trial else script.tokens)(message, "".join(begun))
        tops = [{"token": t, "logprob": math.log(p)} for t, p in tokens.items()]
        choice = {"message": {"content": tops[0]["token"]}, "logprobs": {"content": [{"top_logprobs": tops}]}}
        read = len(message) // 3 + script.turn_tokens * len(begun)
        reply = {"choices": [choice], "usage": {"prompt_tokens": read}}
        status = script.quirk(self, request, reply) or script.status(message)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", script.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(reply if status == 200 else {"error": script.cause}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def scripted():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.tokens, server.status, server.turn_tokens = [], reads_masses, lambda _: 200, 1
        server.quirk, server.retry_after, server.cause = lambda *_: None, "0.01", "the cause"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def script():
    with scripted() as server:
        yield server


def extractor(script, labels=("yes", "no"), **options):
    return EvidenceExtractionPipeline(Server(script.url, "ours"), candidate_labels=list(labels), **options)


@pytest.mark.parametrize("method", [None, "lime", "shap", "limsse"])
def test_a_servers_answer_is_explained_and_verified(script, method, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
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
        script.status, script.seen = lambda message, status=status: status if "mass" in message else 200, []
        with pytest.raises(kind, match=f"status {status}.*the cause"):
            extractor(script)(R)
        assert len(script.seen) == tries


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


@pytest.fixture
def explain(script, command, tmp_path):
    def run(*texts, flags=("--candidate-labels", "yes", "no", "--method", "random")):
        (tmp_path / "in.csv").write_text("text\n" + "\n".join(texts))
        output = tmp_path / "out.jsonl"
        status, said = command(
            "explain", tmp_path / "in.csv", "--server", script.url, *flags, "--output", output, "--resume"
        )
        return status, said, [json.loads(line) for line in output.read_text().splitlines()]

    return run


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy"])
def test_a_server_on_this_machine_is_never_reached_by_a_proxy(script, monkeypatch, host, variable):
    with scripted() as proxy:
        for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(variable, proxy.url.removesuffix("/v1"))
        script.url = script.url.replace("127.0.0.1", host)
        assert extractor(script)(R)[0]["label"] == "yes"
        assert script.seen and not proxy.seen


@pytest.mark.parametrize("kept", [20, 256, 512], ids=["far", "to half", "just"])
def test_a_prompt_that_the_server_cuts_is_a_row_error(script, explain, kept):
    def ollama(_, request, reply):
        if reply["usage"]["prompt_tokens"] > 512:
            reply["usage"]["prompt_tokens"] = kept

    script.quirk = ollama
    status, _, (fits, cut) = explain("A mass. " + "Unremarkable " * 100, "A mass. " + "Unremarkable " * 120)
    assert status == 1 and fits["predictions"][0]["label"] == "yes"
    assert f"read only {kept} tokens" in cut["error"] and not cut["predictions"]


@pytest.mark.parametrize("works_for", [0, 2])
def test_a_refusal_that_is_not_about_the_text_stops_the_run(script, explain, works_for):
    statuses = [200] * works_for
    script.status = lambda _: statuses.pop() if statuses else 400
    status, said, lines = explain(R, "Fine.")
    assert status == 2 and "the texts are not the cause" in said and not lines
    assert bool(script.seen) == bool(works_for)
    script.status = lambda _: 200
    status, _, lines = explain(R, "Fine.")
    assert status == 0 and [line["predictions"][0]["label"] for line in lines] == ["yes", "no"]


def test_tgi_gives_five_tokens_and_fails_for_single_texts(script, explain):
    def tgi(_, request, reply):
        message = request["messages"][0]["content"]
        if "odd" in message:
            reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"][0]["token"] = None
        return 422 if request.get("top_logprobs", 0) > 5 or "long" in message else None

    script.quirk = tgi
    status, _, (long, odd, good) = explain("A long text.", "An odd text.", R)
    assert status == 1 and "status 422" in long["error"] and "lacks its tokens" in odd["error"]
    assert good["predictions"][0]["score"] == pytest.approx(0.8 / 0.9)


def test_openai_names_the_length_differently_and_cannot_go_on_with_an_answer(script):
    script.quirk = lambda _, request, reply: 400 if {"max_tokens", "continue_final_message"} & set(request) else None
    assert extractor(script)(R)[0]["score"] == pytest.approx(0.8 / 0.9)
    with pytest.raises(OSError, match="cannot go on with an answer"):
        extractor(script, ["nodule", "cyst"])("Fine.")


def test_lm_studio_is_read_from_the_replys_text(script, explain):
    def lm_studio(_, request, reply):
        mass = "A mass" in request["messages"][0]["content"]
        reply["choices"] = [{"message": {"content": "**Yes**, it does." if mass else "No."}, "logprobs": None}]

    script.quirk = lm_studio
    status, said, lines = explain("A mass.", "Fine.")
    assert status == 0 and [line["predictions"][0]["label"] for line in lines] == ["yes", "no"]
    assert "scores are not the model's own" in said
    with pytest.raises(ValueError, match="none of the candidates"), pytest.warns(UserWarning, match="log-prob"):
        extractor(script, ["n", "ye"])("Fine.")


@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_azure_has_its_own_address_and_header(script, ending):
    def azure(handler, request, reply):
        right = handler.path == "/openai/deployments/ours/chat/completions?api-version=2024-10-21"
        return 404 if not right else 401 if handler.headers["api-key"] != "secret" else None

    script.quirk = azure
    url = script.url.replace("/v1", f"/openai/deployments/ours{ending}?api-version=2024-10-21")
    extract = EvidenceExtractionPipeline(Server(url, api_key="secret"), candidate_labels=["yes", "no"])
    assert extract(R)[0]["label"] == "yes"


def test_it_waits_as_long_as_the_server_asks(script, monkeypatch):
    waits, statuses = [], [429]
    monkeypatch.setattr(time, "sleep", waits.append)
    script.status, script.retry_after = lambda _: statuses.pop() if statuses else 200, "10"
    assert extractor(script)(R)[0]["label"] == "yes" and max(waits) == pytest.approx(10, abs=1)


def test_questions_about_one_report_are_sent_in_order(script):
    asked = [{"text": text * 9, "query": f"Number {n}?"} for text in ("Fine. ", "A mass. ") for n in range(8)]
    extractor(script, method="random")(asked)
    sent = [request["messages"][0]["content"] for _, request in script.seen][: len(asked)]
    assert sent == [f"{one['text']}\n\n{one['query']} Answer yes or no." for one in asked]


def test_ctrl_c_stops_a_run_while_the_server_is_silent(script, tmp_path):
    asked, released = threading.Event(), threading.Event()
    script.tokens = lambda *given: (asked.set(), released.wait(), reads_masses(*given))[-1]
    (tmp_path / "in.csv").write_text(f"text\n{R}\nFine.\n")
    code = "import signal, sys, rationale_hf_cli as cli; signal.signal(2, signal.default_int_handler); "
    code += "sys.exit(cli.main())"
    flags = ["explain", tmp_path / "in.csv", "--server", script.url, "--candidate-labels", "yes", "no"]
    with subprocess.Popen([sys.executable, "-c", code, *flags], stderr=subprocess.PIPE) as process:
        try:
            assert asked.wait(300)
            process.send_signal(signal.SIGINT)
            assert process.wait(100) == 130  # the request's own limit is longer
        finally:
            process.kill()
            released.set()


@pytest.mark.parametrize("preamble", ["", "<think>\n\n</think>\n\n", "**Answer:** "])
def test_findings_work_without_log_probabilities(script, explain, preamble):
    def lm_studio(_, request, reply):
        report = request["messages"][0]["content"].rpartition("\n\n")[0]
        said = "Yes." if "A mass" in report or "smudge" in report else "No, it does not."
        reply["choices"] = [{"message": {"content": preamble + said}, "logprobs": None}]

    script.quirk = lm_studio
    texts = ("Fine. A mass is seen.", "No mass.", "Fine.", "Fine. A smudge is seen.")
    status, said, lines = explain(*texts, flags=("--finding", "mass"))
    answers = [(p["label"], tiny.texts(p["evidence"])) for line in lines for p in line["predictions"]]
    assert status == 0 and "scores are not the model's own" in said
    assert answers[:3] == [("present", ["A mass is seen."]), ("absent", ["No mass."]), ("not mentioned", [])]
    assert answers[3] == ("present", ["A smudge is seen."])


def test_a_model_that_is_forbidden_log_probabilities_is_read_from_its_text(script):
    script.quirk, script.cause = lambda _, request, reply: 403 if "logprobs" in request else None, "a bad key"
    with pytest.raises(OSError, match="status 403"):
        extractor(script)(R)
    script.cause = "You are not allowed to request logprobs from this model"
    with pytest.warns(UserWarning, match="log-prob"):
        assert extractor(script)(R)[0]["label"] == "yes"

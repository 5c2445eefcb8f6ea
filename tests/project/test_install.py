"""The package as users get it, outside the checkout."""

import json
import os
import subprocess
import sys
import time

import pytest
from gradio_client import Client

from tests.support.environments import environment, run
from tests.support.processes import ROOT, free_port
from tests.support.tiny import CUE, R

pytestmark = pytest.mark.install

METRIC = (
    "import rationale_hf as r; print(r.load_metric().compute(predictions=[{'hollow': True}])['hollow'], r.__file__)"
)


def connect(server, port):
    for _ in range(180):
        assert server.poll() is None
        try:
            return Client(f"http://127.0.0.1:{port}", verbose=False, analytics_enabled=False)
        except Exception:
            time.sleep(1)
    raise TimeoutError("The demo did not start.")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs_and_runs(source, classifier_folder, nli_folder, tmp_path, monkeypatch):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
        requirements = [f"rationale-hf[demo] @ {next(tmp_path.glob('*.whl')).as_uri()}"]
    else:  # as the two Spaces install it. This takes what is committed, and older pips refuse a URL with no host
        monkeypatch.setenv("RATIONALE_HF_GIT_URL", f"file://localhost{ROOT}")
        spaces = ("spaces_demo", "src/rationale_hf/metrics/evidence")
        requirements = [part for space in spaces for part in ("-r", ROOT / space / "requirements.txt")]
    programs = environment(tmp_path / "environment", *requirements)
    model = ["--model", classifier_folder]

    (tmp_path / "one.txt").write_text(R)
    run(
        programs / "rationale-hf", "explain", "one.txt", *model, "--output", "o.jsonl", "--html", "o.html", cwd=tmp_path
    )
    assert json.loads((tmp_path / "o.jsonl").read_text())["predictions"][0]["evidence"][0]["text"] == CUE
    assert "Enough alone" in (tmp_path / "o.html").read_text()
    assert "mass: present" in run(
        programs / "rationale-hf", "explain", "one.txt", "--model", nli_folder, "--findings", "brain", cwd=tmp_path
    )
    assert run(programs / "python", "-c", METRIC, cwd=tmp_path).startswith(f"1.0 {tmp_path}")

    port = free_port()
    settings = {"cwd": tmp_path, "env": os.environ | {"GRADIO_SERVER_PORT": str(port), "PYTHONPATH": ""}}
    with subprocess.Popen([programs / "rationale-hf", "demo", *model], **settings) as server:
        try:
            assert connect(server, port).predict(R, "", "", api_name="/explain")[0]["evidence"][0]["text"] == CUE
        finally:
            server.terminate()

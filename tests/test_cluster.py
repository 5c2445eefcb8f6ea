"""The findings job on Ray Data, as the manual has it."""

import json
import re

import pandas as pd
import pytest

from tests.support import tiny
from tests.support.processes import ROOT

pytestmark = pytest.mark.cluster


def test_ray_data_gives_what_one_process_does(monkeypatch, tmp_path):
    # Without this file Ray asks cloud metadata services where it runs, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # keeps it on the loopback address
    monkeypatch.setenv("RAY_worker_niceness", "0")  # else a busy machine starves the workers
    import ray

    extract = tiny.extractor(tiny.nli(), findings=["mass", "scar"], shortlist=False)
    texts = [f"{'No' * (number % 2)} mass {number}. {'Small scar.' * (number % 3 == 0)}" for number in range(40)]
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet("archive.parquet")
    (code,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/cohorts.md").read_text(), re.DOTALL)
    with ray.init(address="local", num_cpus=4, include_dashboard=False, object_store_memory=2**27):
        exec(code, {"__name__": "__main__", "extract": extract})
    results = list(map(json.loads, pd.read_parquet("results").sort_values("id")["findings"]))
    assert {predictions[0]["label"] for predictions in results} == {"present", "absent"}
    tiny.assert_close(results, extract(texts))

"""Each benchmark runs to its end."""

import json

import pytest

from tests.support.corpora import write_corpora
from tests.support.processes import ROOT, python
from tests.support.valued_corpora import write_valued_corpora

SCRIPTS = sorted(path for path in ROOT.glob("benchmarks/*.py") if "= Recipe(" in path.read_text())


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    return write_valued_corpora(write_corpora(tmp_path_factory.mktemp("corpora")))


@pytest.mark.smoke
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_smoke_run_gives_figures(script, corpora, tmp_path):
    python(script, "--data", corpora, "--work", tmp_path, "--output", tmp_path / "figures.json", "--smoke")
    assert len(json.loads((tmp_path / "figures.json").read_text())) > 1

"""What needs no Flair. The rest is in tests/flair."""

import sys

import pytest

from rationale_hf import EvidenceExtractionPipeline, FlairTagger


@pytest.mark.parametrize(
    ("python", "cause"), [(sys.executable, "No module named 'flair'"), ("no-such-python", "your Flair environment")]
)
def test_a_python_without_flair_is_refused_with_the_cause(python, cause):
    with pytest.raises(OSError, match=cause):
        EvidenceExtractionPipeline(FlairTagger("final-model.pt", python))


def test_an_unknown_way_to_split_words_is_refused():
    with pytest.raises(ValueError, match="segtok, spaces"):
        FlairTagger("final-model.pt", sys.executable, words="spacy")


@pytest.mark.parametrize(("flags", "cause"), [([], "--model"), (["--server", "http://127.0.0.1:1"], "not both")])
def test_the_command_needs_one_model(command, tmp_path, flags, cause):
    (tmp_path / "in.csv").write_text("text\nMira\n")
    status, printed = command("explain", tmp_path / "in.csv", "--flair", sys.executable, *flags)
    assert status == 2 and cause in printed

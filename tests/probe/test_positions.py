import pytest

from tests.support import tiny


@pytest.mark.parametrize(
    "settings", [{}, {"position_buckets": 16, "share_att_key": True}, {"max_relative_positions": 8}]
)
@pytest.mark.parametrize("text", ["Fine", tiny.CUE, tiny.R])
def test_deberta_scores_as_the_stock_model_does_before_and_after(settings, text):
    built = tiny.model("deberta-v2", **settings)
    before = tiny.stock_scores(built, text)
    (found,) = tiny.extractor(built)(text)
    assert (
        found["score"] == pytest.approx(before[found["label"]], abs=1e-6) and found["settings"]["method"] == "deeplift"
    )
    assert tiny.stock_scores(built, text) == before

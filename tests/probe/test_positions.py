import pytest

from tests.support import tiny


@pytest.mark.parametrize(
    "settings", [{}, {"position_buckets": 16, "share_att_key": True}, {"max_relative_positions": 8}]
)
@pytest.mark.parametrize("text", ["Fine", tiny.CUE, tiny.R])
def test_deberta_scores_as_the_stock_model_does_before_and_after(settings, text):
    built = tiny.model("deberta-v2", **settings)
    before = tiny.stock_scores(built, text)
    (prediction,) = tiny.extractor(built)(text)
    assert (
        prediction["score"] == pytest.approx(before[prediction["label"]], abs=1e-6)
        and prediction["settings"]["method"] == "deeplift"
    )
    assert tiny.stock_scores(built, text) == before

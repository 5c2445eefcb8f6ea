import pytest
import torch

from rationale_hf.tasks.pooling import is_background, pool
from tests.support import tiny
from tests.support.tiny import CUE, R, texts


def test_a_multi_label_head_gives_each_label_over_the_threshold():
    extract = tiny.extractor(
        tiny.fix_logits(tiny.model(labels="abc", problem_type="multi_label_classification"), [4, 4, -4])
    )
    result = extract(R)
    assert sorted(each["label"] for each in result) == ["a", "b"]
    assert all(each["score"] == pytest.approx(0.982, abs=1e-3) and each["evidence"] for each in result)
    assert extract(R, threshold=0.99) == []


def test_a_one_logit_head_is_one_label_and_never_a_constant():
    result = [tiny.extractor(tiny.fix_logits(tiny.model(labels=["hit"]), [logit]))(R) for logit in (1, -1)]
    assert result[0][0]["score"] == pytest.approx(0.731, abs=1e-3) and result[1] == []


def test_a_regression_head_is_refused():
    with pytest.raises(ValueError, match="regression head"):
        tiny.extractor(tiny.model(labels=["size"], problem_type="regression"))


def test_a_label_that_does_not_hold_gets_its_best_unit_unverified(classifier):
    (prediction,) = classifier(R, labels=["no"])
    assert (prediction["label"], prediction["verified"], [unit["rank"] for unit in prediction["evidence"]]) == (
        "no",
        False,
        [1],
    )
    assert prediction["units"][1]["attribution"] < 0


@pytest.mark.parametrize("text", ["The bones are intact. " * 200 + R, "the bones are intact and " * 60 + CUE])
def test_long_text_is_read_to_its_end(classifier, text):
    (prediction,) = classifier(text, pooling="logsumexp", labels=["yes"])
    assert prediction["settings"]["windows"] > 5 and "mass" in texts(prediction["evidence"])[0]
    strongest = max(prediction["words"], key=lambda word: word["attribution"])
    assert text[strongest["start"] : strongest["end"]] == "mass"


def test_a_long_texts_scores_repeat_with_our_own_predictor():
    extract = tiny.extractor(tiny.model(), select="top-k", k=2)
    (prediction,) = extract(" ".join(tiny.FILLERS * 6))
    rest = " ".join(unit["text"] for unit in prediction["units"] if unit not in prediction["evidence"])
    assert extract(rest, labels=[prediction["label"]])[0]["score"] == pytest.approx(
        prediction["scores"]["without_evidence"], abs=1e-5
    )


def test_neutral_windows_do_not_outvote_a_decisive_one():
    logits, names = torch.tensor([[0.0, 4.0]] * 9 + [[5.0, 0.0]]), ["entailment", "neutral"]
    assert [
        int(pool(logits, pooling, list(map(is_background, names)), True).argmax()) for pooling in ("mean", "logsumexp")
    ] == [1, 0]


def test_a_claim_that_does_not_hold_has_nothing_to_lose(classifier):
    (prediction,) = classifier("The bones are intact. The sinuses are clear.", labels=["yes"])
    assert (prediction["verified"], prediction["necessary"]) == (False, False)

import pytest
import torch

from rationale_hf.probe import runner
from tests.support import tiny


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "xlm-roberta", "electra", "deberta-v2", "mpnet"])
def test_the_last_layer_runs_at_one_position_and_changes_no_result(family, monkeypatch):
    model, widths = tiny.model(family), set()
    extract = tiny.extractor(model)
    extract(tiny.R)  # the one-off checks
    with model.base_model.register_forward_hook(lambda _, __, output: widths.add(output[0].shape[1])):
        result = extract(tiny.R)
    monkeypatch.setattr(runner, "after_last_attention", lambda _: [])
    assert widths == {1}
    tiny.assert_close(result, tiny.extractor(model)(tiny.R), 1e-4)


def test_a_model_that_was_changed_to_read_every_position_gets_them_all():
    class Mean(torch.nn.Module):
        def forward(self, states):
            return states.mean(1)

    model = tiny.model()
    model.bert.pooler = Mean()
    (prediction,) = tiny.extractor(model)(tiny.R)
    assert prediction["score"] == pytest.approx(tiny.stock_scores(model, tiny.R)[prediction["label"]], abs=1e-5)

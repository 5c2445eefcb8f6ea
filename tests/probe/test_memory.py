import pytest
import torch

from rationale_hf import methods
from tests.support import tiny
from tests.support.tiny import R, assert_close


def largest_batch(source, **options):
    model, sizes = tiny.model(), []
    model.bert.embeddings.register_forward_hook(lambda _, __, output: sizes.append(output.shape[:2].numel()))
    tiny.extractor(model)(source, **options)
    return max(sizes)


def test_batches_stay_under_the_token_budget_whatever_the_work():
    assert 512 < largest_batch(R, method=methods.IntegratedGradients(steps=200)) <= 1024
    assert 512 < largest_batch([f"{R} {number}" for number in range(300)]) <= 1024


@pytest.mark.parametrize("method", ["deeplift", "lrp", "gradient", "occlusion", "attention", "captum-deeplift"])
def test_running_out_of_memory_shrinks_the_batch_and_goes_on(method):
    model, inputs = tiny.model(), [f"{R} {number}" for number in range(12)]
    expected = tiny.extractor(model)(inputs, method=method)

    def small_device(_, __, output):
        if output.shape[:2].numel() > 60:
            raise torch.OutOfMemoryError

    model.bert.embeddings.register_forward_hook(small_device)
    assert_close(tiny.extractor(model)(inputs, method=method), expected)


def test_the_cpus_error_counts_too_and_the_next_call_has_the_whole_budget():
    model, inputs, sizes = tiny.model(), [f"{R} {number}" for number in range(60)], []
    extract = tiny.extractor(model, method="occlusion")

    def crowded(_, __, output):
        if output.shape[:2].numel() > 100:
            torch.empty(2**60)

    with model.bert.embeddings.register_forward_hook(crowded):
        assert len(extract(inputs)) == 60
    model.bert.embeddings.register_forward_hook(lambda _, __, output: sizes.append(output.shape[:2].numel()))
    extract(inputs)
    assert max(sizes) > 512

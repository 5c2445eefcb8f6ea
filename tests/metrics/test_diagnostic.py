import numpy as np
import pytest

from rationale_hf.metrics.diagnostic import diagnostic


@pytest.mark.parametrize(("hits", "low"), [(1, 0.3424), (50, 0.9630)])
def test_f1_is_not_certain_because_a_sample_has_no_error(hits, low):
    counts = np.array([[1.0, 0, 0, 0]] * hits + [[0, 0, 0, 1.0]] * 9)
    assert diagnostic(counts)["intervals"]["f1"] == pytest.approx([low, 1], abs=1e-4)

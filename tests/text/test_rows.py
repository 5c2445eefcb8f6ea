import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf.text.rows import Layout
from rationale_hf.text.textrank import textrank
from tests.support import tiny


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "gpt2"])
def test_windows_hold_every_token_once_and_the_query_in_each(family):
    model = tiny.model(family)
    layout = Layout(model, model.tokenizer)

    @given(st.lists(st.sampled_from([*tiny.FILLERS, "x" * 90, "mass " * 70]), min_size=1, max_size=20), st.booleans())
    def check(parts, query_first):
        text = " ".join(parts)
        whole, rows = layout.encode(text, "a mass", query_first), layout.windows(text, "a mass", query_first)
        assert np.concatenate([row.ids[row.body] for row in rows]).tolist() == whole.ids[whole.body].tolist()
        for row in rows:
            assert len(row) <= (62 if "roberta" in family else 64)
            assert np.delete(row.ids, row.body).tolist() == np.delete(whole.ids, whole.body).tolist()

    check()


def test_windows_are_cut_between_sentences():
    model, text = tiny.model(), "The bones are intact. " * 40
    rows = Layout(model, model.tokenizer).windows(text)
    assert [len(row.offsets) for row in rows] == [60, 60, 60, 20]


def test_textrank_reaches_its_fixed_point():
    # Three nodes, all linked: each has the score that solves s = 0.15 + 0.85 s.
    assert textrank(np.array([5, 6, 7])) == pytest.approx([1, 1, 1])
    scores = textrank(np.array([token for other in range(1, 30) for token in (0, other)]))
    assert scores[0] == scores[2] > 2 * scores[1::2].max()

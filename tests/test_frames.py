"""The pipeline on data frames and datasets."""

import pandas
from datasets import Dataset, Features

from tests.support import tiny
from tests.support.tiny import R, assert_close


def test_a_column_gives_a_result_per_row_and_a_missing_text_is_blank(classifier):
    frame = pandas.DataFrame({"text": [R, None, "Fine."], "query": [None] * 3}, index=[7, 8, 9])
    expected = classifier([R, "", "Fine."])
    assert frame.assign(found=classifier(frame.text)).found.tolist() == classifier(frame) == expected
    results = classifier(frame.text.astype("string"))
    assert (next(results), list(results)) == (expected[0], expected[1:])


def test_a_dataset_maps_in_batches_when_keys_are_null_in_the_first(classifier):
    for extract, queries in (
        (classifier, [None, None, "1"]),
        (tiny.extractor(tiny.nli(), findings=["mass"], shortlist=False), [None] * 3),
    ):
        rows = Dataset.from_dict({"text": ["", "Fine.", R], "query": queries})

        def explain(batch, extract=extract):
            return {
                "found": extract([{"text": t, "query": q} for t, q in zip(batch["text"], batch["query"], strict=True)])
            }

        mapped = rows.map(
            explain, batched=True, batch_size=1, features=Features({**rows.features, "found": extract.features})
        )
        (stored,), (direct,) = mapped[2]["found"], extract(rows[2])
        assert [stored["settings"].pop(key) for key in ("shortlist", "context", "part")] == [None] * 3
        assert_close(stored, direct)

"""A taught model's own results teach the next model."""

import json

from tests.review.test_learning import encoder  # noqa: F401
from tests.support.reviewing import REPORTS, explain


def test_the_terms_last_through_a_second_training(results, decide, command, encoder, tmp_path):  # noqa: F811
    decide(("009", "scar", "present", "A smudge is seen at the apex."))
    for taught in (tmp_path / "first", tmp_path / "second"):
        status, printed = command("train", results, "--model", encoder, "--output", taught, "--max_steps", 2)
        assert status == 0, printed
        explain(command, taught, tmp_path, REPORTS | {"011": "There is a lump."}, ())
        lines = map(json.loads, results.read_text().splitlines())
        found = {(p["query"], m["text"]) for line in lines for p in line["predictions"] for m in p["mentions"]}
        assert {("mass", "lump"), ("scar", "smudge")} <= found
        assert decide(("011", "mass", "present", "There is a lump."))[0] == 0

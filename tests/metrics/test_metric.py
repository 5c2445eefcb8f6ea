"""Every value here is worked out in the comment beside it."""

import re

import numpy as np
import pytest

from rationale_hf import load_metric
from rationale_hf.metrics.task import TaskScores

TEXT = "a b. c d e. f."
UNITS = [
    {"text": TEXT[start:end], "start": start, "end": end, "attribution": score}
    for start, end, score in ((0, 4, 0.5), (5, 11, 0.3), (12, 14, -0.2))
]
SECOND = [{"start": 5, "end": 11}]


@pytest.fixture(scope="module")
def compute():
    return load_metric(keep_in_memory=True).compute


def scored(whole, alone, without, empty):
    return {"score": whole, "scores": {"evidence_only": alone, "without_evidence": without, "empty": empty}}


def assert_holds(result, **expected):
    assert {name: result[name] for name in expected} == pytest.approx(expected)


def test_faithfulness(compute):
    result = compute(
        predictions=[scored(0.9, 0.8, 0.3, 0.1) | {"hollow": False}, scored(0.6, 0.7, 0.6, 0.8) | {"hollow": True}]
    )
    # (0.6 + 0) / 2 and (0.1 - 0.1) / 2. The second claim has no gap, so its normalised scores are 0.
    assert_holds(result, comprehensiveness=0.3, sufficiency=0, csd=0.3, hollow=0.5)
    assert_holds(result, normalized_comprehensiveness=0.6 / 0.8 / 2, normalized_sufficiency=(1 - 0.1 / 0.8) / 2)


def test_aopc(compute):
    curves = {"evidence_only": [0.5, 0.6, 0.7, 0.8, 0.9], "without_evidence": [0.8, 0.6, 0.4, 0.2, 0.0]}
    result = compute(predictions=[scored(0.9, 0.9, 0.9, 0.9)], erasures=[curves])
    assert_holds(result, aopc_comprehensiveness=0.5, aopc_sufficiency=0.2, aopc_csd=0.3)


def test_plausibility(compute):
    result = compute(predictions=[{"units": UNITS, "evidence": UNITS[:2]}], references=[SECOND])
    # One of two sentences, three of five tokens and one of two spans are gold.
    assert_holds(
        result,
        evidence_precision=0.5,
        evidence_recall=1,
        evidence_f1=2 / 3,
        token_f1=0.75,
        iou_f1=2 / 3,
        evidence_length=2,
    )
    # The curve goes from recall 0 at precision 0 to recall 1 at precision 3/5.
    assert_holds(result, auprc=0.3)


def test_a_span_needs_half_of_the_union(compute):
    predictions = [{"units": UNITS, "evidence": [UNITS[1]]}]
    assert compute(predictions=predictions, references=[[{"start": 5, "end": 6}]])["iou_f1"] == 0  # 1 of 3 tokens
    assert compute(predictions=predictions, references=[[{"start": 5, "end": 8}]])["iou_f1"] == 1  # 2 of 3


def test_f1_is_averaged_over_rows_and_unannotated_rows_are_counted(compute):
    predictions = [{"units": UNITS, "evidence": evidence} for evidence in (UNITS[1:2], UNITS, UNITS[:1], UNITS[:1])]
    result = compute(predictions=predictions, references=[SECOND, SECOND, [], None])
    assert_holds(result, evidence_f1=(1 + 0.5) / 2, unannotated=1, claims=4)


def test_cue_mass(compute):
    text = "Mass or mass"
    words = [
        {"start": m.start(), "end": m.end(), "attribution": a}
        for m, a in zip(re.finditer(r"\w+", text), (1, -3, 4), strict=True)
    ]
    result = compute(predictions=[{"units": [{"text": text, "start": 0, "end": 12}], "words": words}], cues=["mass"])
    assert_holds(result, cue_mass_mean=(1 / 8 + 4 / 8) / 2, cue_mass_max=0.5)


def test_nothing_to_score_gives_none_and_nested_lists_an_error(compute):
    assert compute(predictions=[], references=[])["evidence_f1"] is None
    with pytest.raises(TypeError, match="flatten"):
        compute(predictions=[[scored(1, 1, 1, 1)]])


def test_task_scores():
    labels = TaskScores([{"a"}, {"a"}, {"b"}], [{"a"}, {"b"}, {"b"}], entities=False)
    assert labels(np.ones(3)) == pytest.approx({"accuracy": 2 / 3, "macro_f1": 2 / 3})
    entities = TaskScores(
        [{(0, 1, "A"), (2, 3, "B")}, set()], [{(0, 1, "A")}, {(0, 2, "A"), (3, 4, "A")}], entities=True
    )
    assert entities(np.ones(2)) == pytest.approx({"entity_f1": 2 * 1 / (2 + 3)})


def test_the_metrics_space_computes():
    from rationale_hf.metrics.evidence import app

    assert app.compute(app._EXAMPLE, "")["csd"] == pytest.approx(0.6)

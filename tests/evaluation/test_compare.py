import json

import pytest

from rationale_hf import evaluate_evidence, load_metric
from tests.support import planted
from tests.support.tiny import R


def lines(report):
    return {(line["name"], line["select"]): line for line in report["results"]}


def test_only_the_sentence_with_the_cue_is_faithful(classifier):
    baselines = [lambda row, index=index: [index] for index in range(3)]
    report = evaluate_evidence(classifier, [{"text": R, "label": "yes"}], [], baselines=baselines)
    result = [
        [round(line["metrics"][name], 1) for name in ("sufficiency", "comprehensiveness")] for line in report["results"]
    ]
    assert result == [[1, 0], [0, 1], [1, 0]]


def test_a_method_is_set_beside_random_and_the_baselines(classifier):
    rows = [row for row in planted.reports(60, seed=1) if row["evidence"]]
    report = evaluate_evidence(classifier, rows, ["deeplift"], k=1)
    actual = lines(json.loads(json.dumps(report, allow_nan=False)))
    assert {name for name, _ in actual} == {"deeplift", "random", "no-text", "fulldoc", "first2", "first3", "bestpair"}
    ours, chance = actual["deeplift", "top-k"], actual["random", "top-k"]
    assert (
        report["task"]["metrics"]["accuracy"]
        == ours["metrics"]["reduced_accuracy"]
        == ours["metrics"]["evidence_f1"]
        == 1
    )
    low, high = chance["intervals"]["comprehensiveness"]
    assert low < chance["metrics"]["comprehensiveness"] < high < ours["metrics"]["comprehensiveness"]
    assert chance["passes"] == 1 and ours["passes"] >= 3 and len(ours["curves"]["without_evidence"]) == 5
    assert actual["no-text", None]["metrics"]["reduced_accuracy"] == 0
    assert actual["fulldoc", None]["metrics"]["evidence_recall"] == 1

    predictions = [result[0] for result in classifier(rows, method="random", select="top-k", k=1)]
    assert load_metric().compute(predictions=predictions)["csd"] == pytest.approx(chance["metrics"]["csd"], abs=1e-4)


def test_entities_are_scored_with_their_own_evidence(tagger):
    report = evaluate_evidence(tagger, planted.sentences(20, seed=1), ["occlusion"], select="top-k", k=1)
    metrics = lines(report)["occlusion", "top-k"]["metrics"]
    assert (report["claims"], report["task"]["metrics"]["entity_f1"], metrics["evidence_f1"]) == (10, 1, 1)
    assert lines(report)["no-text", None]["metrics"]["reduced_entity_f1"] == 0


def test_the_ent_baseline_takes_the_sentences_that_name_either_entity(classifier):
    row = {"text": R, "query": ["acute infarct", "sinuses"], "evidence": [0, 2]}
    assert lines(evaluate_evidence(classifier, [row], []))["ent", None]["metrics"]["evidence_f1"] == 1


def test_labels_in_another_vocabulary_are_refused(classifier):
    with pytest.raises(ValueError, match="are not the model's"):
        evaluate_evidence(classifier, [{"text": R, "label": "POS"}])

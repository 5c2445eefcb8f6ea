import json
import pickle

import pytest

from rationale_hf import EvidenceExtractionPipeline, FlairTagger, evaluate_evidence
from tests.support.environments import run
from tests.support.processes import ROOT
from tests.support.tiny import texts

pytestmark = pytest.mark.flair

TEXTS = ["today doctor Jordan visited Nord AG", "Jordan visited the town.", "Sjögren's  town isn't Nord AG.\nJordan AG"]


@pytest.fixture(scope="module")
def made(tmp_path_factory, flair_python):
    folder = tmp_path_factory.mktemp("taggers")
    run(flair_python, ROOT / "tests/support/flair_crf.py", folder, json.dumps(TEXTS))
    return folder


@pytest.fixture(scope="module")
def crf(made, flair_python):
    return EvidenceExtractionPipeline(FlairTagger(made / "crf.pt", flair_python))


@pytest.mark.parametrize("name", ["crf", "context", "prefixed", "words", "tokens"])
def test_entities_and_scores_are_flairs_own(made, flair_python, name):
    answers = json.loads((made / "answers.json").read_text())[name]
    results = EvidenceExtractionPipeline(FlairTagger(made / f"{name}.pt", flair_python))(TEXTS, select="top-k")
    assert any(answers) and [
        [[p["entity"]["start"], p["entity"]["end"], p["label"], p["score"]] for p in found] for found in results
    ] == [[[*entity[:3], pytest.approx(entity[3], abs=1e-4)] for entity in own] for own in answers]


@pytest.mark.parametrize("method", [None, "lime"])
def test_the_evidence_is_the_word_that_the_crf_learned_to_need(crf, method):
    person, company = crf(TEXTS[0], method=method)
    assert (texts(person["evidence"]), person["verified"], person["necessary"]) == (["doctor"], True, True)
    assert min(person["units"], key=lambda unit: unit["rank"])["text"] == "doctor"
    assert (company["entity"]["text"], company["hollow"]) == ("Nord AG", True)
    assert person["settings"]["method"] == (method or "occlusion")
    assert crf("_ doctor Jordan _ _ _")[0]["score"] == pytest.approx(person["scores"]["evidence_only"], abs=1e-5)


def test_a_long_text_gives_each_entity_once(crf):
    result = crf("The town visited Nord AG today. " * 90)
    assert [(p["entity"]["start"], p["settings"]["context"]) for p in result] == [
        (17 + 32 * count, "sentence") for count in range(90)
    ]


def test_texts_without_words_have_no_entities(crf):
    assert crf(["", "\u2028", "\ufe0f"]) == [[], [], []]


def test_a_method_that_looks_inside_is_refused_by_name(crf, tmp_path):
    with pytest.raises(ValueError, match="deeplift looks inside"):
        crf(TEXTS[0], method="deeplift")
    with pytest.raises(ValueError, match="nothing here to save"):
        crf.save_pretrained(tmp_path)


def test_it_is_pickled_and_evaluated(crf):
    assert pickle.loads(pickle.dumps(crf))(TEXTS[0]) == crf(TEXTS[0])
    rows = [{"text": "doctor Jordan visited", "entities": [{"start": 7, "end": 13, "label": "PER"}]}]
    figures = evaluate_evidence(crf, rows)
    assert figures["task"]["metrics"]["entity_f1"] == 1 and figures["results"][0]["name"] == "occlusion"


def test_a_process_that_died_is_reported_and_then_started_again(crf):
    crf._runner._process.kill()
    with pytest.raises(OSError, match="ended without an answer"):
        crf(TEXTS[0])
    assert len(crf(TEXTS[0])) == 2


def test_the_command_explains_a_file(command, made, flair_python, tmp_path):
    (tmp_path / "in.csv").write_text(f"text\n{TEXTS[0]}\n")
    output = tmp_path / "out.jsonl"
    status, printed = command(
        "explain", tmp_path / "in.csv", "--model", made / "crf.pt", "--flair", flair_python, "--output", output
    )
    assert status == 0, printed
    assert texts(json.loads(output.read_text())["predictions"][0]["evidence"]) == ["doctor"]


def test_a_model_that_is_no_tagger_is_refused(made, flair_python):
    with pytest.raises(OSError, match="it is a TextClassifier"):
        EvidenceExtractionPipeline(FlairTagger(made / "topics.pt", flair_python))

import pytest
from transformers import pipeline

from rationale_hf import evaluate_evidence, to_html
from rationale_hf.report.terminal import highlighted
from tests.support.tiny import texts

pytestmark = pytest.mark.real

KEY = "Mortality was lower with aspirin than with placebo."
SENTENCES = [f"Site {number} enrolled {number * 3} adults in the spring." for number in range(70)]
LONG = " ".join([*SENTENCES[:40], KEY, *SENTENCES[40:]])
QUERY = "Aspirin reduced mortality."


@pytest.mark.parametrize("options", [{}, {"shortlist": 2, "method": "occlusion"}])
def test_a_long_text_is_shortlisted_and_its_scores_repeat(default_model, options):
    (prediction,) = default_model({"text": LONG, "query": QUERY}, **options)
    read = prediction["settings"]["shortlist"]
    assert (prediction["label"], texts(prediction["evidence"]), prediction["verified"]) == ("entailment", [KEY], True)
    assert sorted(prediction["units"][index]["rank"] for index in read) == list(range(1, len(read) + 1))
    assert all(unit["attribution"] == 0 for unit in prediction["units"] if unit["index"] not in read)
    parts = {"evidence_only": KEY, "without_evidence": " ".join(SENTENCES)}
    for name, part in parts.items():
        (again,) = default_model({"text": part, "query": QUERY}, labels=["entailment"], **options)
        assert prediction["scores"][name] == pytest.approx(again["score"], abs=1e-4)
    stock = pipeline("text-classification", model=default_model.model, tokenizer=default_model.tokenizer)
    shown = " ".join(prediction["units"][index]["text"] for index in read)
    assert prediction["score"] == pytest.approx(stock({"text": shown, "text_pair": QUERY})["score"], abs=1e-4)


def test_words_keep_their_places_in_the_whole_text(default_model):
    (prediction,) = default_model({"text": LONG, "query": QUERY})
    best = max(prediction["words"], key=lambda word: word["attribution"])
    assert LONG.index(KEY) <= best["start"] < LONG.index(KEY) + len(KEY)
    (by_word,) = default_model({"text": LONG, "query": QUERY}, unit="word", select="top-k", k=1)
    assert by_word["evidence"][0]["start"] == best["start"]


def test_auto_leaves_a_text_that_fits_alone(default_model):
    source = {"text": " ".join([*SENTENCES[:5], KEY]), "query": QUERY}
    assert "shortlist" not in default_model(source, method="random")[0]["settings"]
    assert len(default_model(source, method="random", shortlist=2)[0]["settings"]["shortlist"]) == 2


def test_neutral_is_shown_with_the_nearest_passages_and_no_evidence(default_model):
    results = default_model({"text": LONG, "query": "The trial was funded by a charity."})
    assert results[0]["label"] == "neutral"
    page = to_html(LONG, results).split('<div class="claim">')[1]
    printed = highlighted({"id": 1, "text": LONG, "predictions": results}).plain
    assert page.count('class="near"') == printed.count("Nearest passage, not evidence") == 5
    assert 'evidence"' not in page and "Enough alone" not in page + printed and "»" not in printed
    assert "found nothing that settles" in page and "found nothing that settles" in printed


def test_the_evaluation_judges_the_same_predictor(default_model):
    rows = [{"text": LONG, "query": QUERY, "label": "entailment", "evidence": [KEY]}]
    report = evaluate_evidence(default_model, rows, ["occlusion"], select="minimal", baselines=[], aopc=False)
    assert report["results"][0]["metrics"]["evidence_f1"] == report["task"]["metrics"]["accuracy"] == 1

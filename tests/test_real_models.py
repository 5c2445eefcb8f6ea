"""The promises, on checkpoints that people use."""

import math

import pytest
import torch
from transformers import pipeline

from tests.support import plain
from tests.support.tiny import CUE, NAMES, R, texts

pytestmark = pytest.mark.real

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NER = "dslim/bert-base-NER"
REVIEW = "I saw it on Friday. The acting is superb and the story moved me. It runs two hours."


@pytest.fixture(scope="module")
def nli():
    return pipeline("evidence-extraction", model="cross-encoder/nli-MiniLM2-L6-H768")


def log_odds(probability):
    return math.log(probability / (1 - probability))


def shown(prediction):
    rest = [unit for unit in prediction["units"] if unit not in prediction["evidence"]]
    return {
        "evidence_only": " ".join(texts(prediction["evidence"])),
        "without_evidence": " ".join(texts(rest)),
        "empty": "",
    }


def check_document(extract, text, query, label, evidence):
    (prediction,) = extract({"text": text, "query": query})
    assert (prediction["label"], texts(prediction["evidence"]), prediction["verified"]) == (label, [evidence], True)
    stock = pipeline("text-classification", model=extract.model, tokenizer=extract.tokenizer, top_k=None)
    for name, part in (shown(prediction) | {"score": text}).items():
        answers = stock([{"text": part, "text_pair": query} if query else part])[0]
        assert (prediction | prediction["scores"])[name] == pytest.approx(
            {a["label"]: a["score"] for a in answers}[label], abs=1e-4
        )

    inputs = extract.tokenizer(text, query, return_tensors="pt")
    in_text = torch.tensor([[side == 0 for side in inputs.sequence_ids()]])
    masked = {**inputs, "input_ids": inputs["input_ids"].masked_fill(in_text, extract.tokenizer.mask_token_id)}
    index = list(extract.model.config.id2label.values()).index(label)
    whole, reference = (
        log_odds(extract.model(**x).logits.double().softmax(-1)[0, index].item()) for x in (inputs, masked)
    )
    assert sum(unit["attribution"] for unit in prediction["units"]) == pytest.approx(whole - reference, rel=0.01)
    assert prediction["settings"]["method"] == "deeplift"


def test_sentiment_scores_repeat_and_attributions_add_up():
    evidence = "The acting is superb and the story moved me."
    check_document(pipeline("evidence-extraction", model=SST2), REVIEW, None, "POSITIVE", evidence)


def test_nli_scores_repeat_and_attributions_add_up(nli, default_model):
    check_document(nli, R, "There is a mass.", "entailment", CUE)
    check_document(default_model, R, "There is a mass.", "entailment", CUE)
    assert set(default_model.model.config.id2label.values()) == {"entailment", "neutral", "contradiction"}


@pytest.mark.parametrize("multi_label", [False, True])
def test_zero_shot_scores_are_the_stock_pipelines(nli, multi_label):
    settings = {
        "candidate_labels": ["a mass", "a fracture"],
        "hypothesis_template": "There is {}.",
        "multi_label": multi_label,
    }
    stock = pipeline("zero-shot-classification", model=nli.model, tokenizer=nli.tokenizer)
    (prediction,) = nli(R, **settings)
    for part, score in ((R, prediction["score"]), (CUE, prediction["scores"]["evidence_only"])):
        answer = stock(part, **settings)
        assert (prediction["label"], score) == (answer["labels"][0], pytest.approx(answer["scores"][0], abs=1e-4))


def test_one_decisive_sentence_is_found_among_two_hundred(nli):
    (prediction,) = nli({"text": "The bones are intact. " * 200 + R, "query": "There is a mass."}, shortlist=False)
    assert (prediction["label"], texts(prediction["evidence"]), prediction["settings"]["windows"]) == (
        "entailment",
        [CUE],
        3,
    )


def test_entity_scores_repeat_and_attributions_add_up():
    extract = pipeline("evidence-extraction", model=NER)
    tokenizer, text = extract.tokenizer, NAMES + " Washington said that he flew to Washington."
    stock = pipeline("token-classification", model=extract.model, tokenizer=tokenizer)
    results = extract(text, select="top-k", k=3)
    expected = stock(text, aggregation_strategy="first")
    assert [(r["label"], r["entity"]["start"], r["entity"]["end"]) for r in results] == [
        (e["entity_group"], e["start"], e["end"]) for e in expected
    ]
    assert [r["label"] for r in results if r["entity"]["text"] == "Washington"] == ["PER", "LOC"]

    assert {r["settings"]["context"] for r in results} == {"sentence", "window"}

    def probability(prediction, removed):
        """Of the tags first decoded, in the entity's context, with each token of a removed word typed as the mask."""
        start, end = (0, len(NAMES)) if prediction["entity"]["start"] < len(NAMES) else (len(NAMES), len(text))
        masked = context = " " * start + text[start:end] if prediction["settings"]["context"] == "sentence" else text
        for unit in reversed(removed):
            masked = (
                masked[: unit["start"]] + " [MASK] " * len(tokenizer.tokenize(unit["text"])) + masked[unit["end"] :]
            )
        span = range(prediction["entity"]["start"], prediction["entity"]["end"])
        tags = [t for t in stock(context) if t["start"] in span and not t["word"].startswith("##")]
        scores = extract.model(**tokenizer(masked, return_tensors="pt")).logits[0].double().softmax(-1)
        return sum(scores[t["index"], extract.model.config.label2id[t["entity"]]].item() for t in tags) / len(tags)

    for prediction, entity in zip(results, expected, strict=True):
        assert prediction["score"] == pytest.approx(entity["score"], abs=1e-4)
        rest = [unit for unit in prediction["units"] if unit not in prediction["evidence"]]
        for name, removed in {
            "evidence_only": rest,
            "without_evidence": prediction["evidence"],
            "empty": prediction["units"],
        }.items():
            assert prediction["scores"][name] == pytest.approx(probability(prediction, removed), abs=1e-4)
        change = log_odds(probability(prediction, [])) - log_odds(probability(prediction, prediction["units"]))
        assert sum(unit["attribution"] for unit in prediction["units"]) == pytest.approx(change, rel=0.01)


@pytest.mark.parametrize("name", ["google/flan-t5-base", "HuggingFaceTB/SmolLM2-360M-Instruct"])
def test_a_language_models_scores_are_repeated_by_plain_calls(name):
    labels, text = ["an effusion", "a large mass"], "There is a mass. It rains."
    extract = pipeline("evidence-extraction", model=name, candidate_labels=labels, prompt="{text} Which: {labels}?")
    (prediction,) = extract(text, select="top-k", k=1)
    assert prediction["settings"]["method"] == "deeplift"  # so its scores add up within 0.5%
    for key, part in (plain.three_texts(prediction) | {"whole": text}).items():
        expected = plain.chances(extract.model, f"{part} Which: an effusion or a large mass?", labels)[
            prediction["label"]
        ]
        assert prediction["scores"].get(key, prediction["score"]) == pytest.approx(expected, abs=1e-3)


def test_an_answers_scores_are_repeated_by_plain_calls():
    extract = pipeline("evidence-extraction", model="distilbert/distilbert-base-cased-distilled-squad")
    (prediction,) = extract({"text": R, "query": "How large is the mass?"})
    assert (prediction["entity"]["text"], prediction["verified"], prediction["settings"]["method"]) == (
        "3 cm",
        True,
        "deeplift",
    )
    for key, part in (plain.three_texts(prediction) | {"whole": R}).items():
        expected = plain.span_chance(extract.model, "How large is the mass?", part, "3 cm")
        assert prediction["scores"].get(key, prediction["score"]) == pytest.approx(expected, abs=1e-4)


def test_a_known_finding_that_is_only_described_gets_a_doubt_and_no_answer():
    extract = pipeline("evidence-extraction", findings=["alopecia", "jaundice"])
    text = "He came by bus. He is going bald."
    alopecia, jaundice = extract(text)
    assert (alopecia["label"], jaundice["label"], jaundice["doubts"]) == ("not mentioned", "not mentioned", [])
    assert ["going bald" in doubt for doubt in alopecia["doubts"]] == [True]
    assert extract(text, shortlist=False)[0]["doubts"] == []

import pytest
import torch
from transformers import pipeline

from rationale_hf import to_html
from rationale_hf.pipeline import explainer_of
from rationale_hf.report.wording import probabilities, verdict
from rationale_hf.tasks.tags import Scheme
from rationale_hf.text.document import Document
from tests.support import tiny
from tests.support.tiny import NAMES, texts


def by_token(family, tags):
    """A tagger that gives a fixed tag to each token that ends in one of these strings."""
    model = tiny.model(family, tiny.TAGS, tagger=True)
    table = torch.zeros(len(model.tokenizer), dtype=torch.long)
    for token, index in model.tokenizer.get_vocab().items():
        table[index] = tiny.TAGS.index(tags.get(token.lstrip("Ġ▁"), tags.get(token, "O")))

    def force(_, __, inputs, output):
        output.logits = 0.01 * output.logits + 8 * torch.nn.functional.one_hot(
            table[inputs["input_ids"]], len(tiny.TAGS)
        )

    model.register_forward_hook(force, with_kwargs=True)
    return tiny.extractor(model)


def test_the_evidence_is_the_word_that_makes_the_entity(tagger):
    (prediction,) = tagger("today doctor Jordan visited town")
    assert prediction["entity"] == {"text": "Jordan", "start": 13, "end": 19}
    assert (texts(prediction["evidence"]), prediction["necessary"], prediction["settings"]["removal"]) == (
        ["doctor"],
        True,
        "mask",
    )
    assert tagger("today Jordan visited town") == []


def test_an_entity_is_explained_within_its_sentence_and_keeps_the_whole_texts_score(tagger):
    sentence = "today doctor Jordan visited town"
    source = {"sentences": ["the town", sentence, "a town today"]}
    text, (alone,), (prediction,) = " ".join(source["sentences"]), tagger(sentence), tagger(source)
    model = tagger.model
    (stock,) = pipeline("token-classification", model=model, tokenizer=tagger.tokenizer)(text)
    assert prediction["score"] == pytest.approx(stock["score"], abs=1e-6) != alone["score"]
    assert (prediction["settings"]["context"], prediction["verified"]) == ("sentence", True)
    assert prediction["scores"] == pytest.approx(alone["scores"], abs=1e-5)
    assert [text[unit["start"] : unit["end"]] for unit in prediction["units"]] == texts(alone["units"])
    assert [u["attribution"] for u in prediction["units"]] == pytest.approx(
        [u["attribution"] for u in alone["units"]], 1e-3
    )


def test_an_entity_that_needs_another_sentence_is_explained_within_its_window(tagger):
    (prediction,) = tagger({"sentences": ["the doctor", "today Jordan visited town"]})
    assert (prediction["settings"]["context"], texts(prediction["evidence"]), prediction["verified"]) == (
        "window",
        ["doctor"],
        True,
    )


def typed(text, prediction):
    """What a user would pass in to repeat the checks."""
    return " ".join(text[start:end] for start, end in prediction["settings"]["part"])


LONG = "a town " * 3 + "today doctor Jordan visited the town today a town"
FAR = {"sentences": ["a town", "the doctor", "a town " * 7 + "today", "today Jordan visited", "the town"]}


def test_in_a_longer_sentence_the_evidence_is_checked_in_a_phrase_and_that_can_be_repeated(tagger):
    (prediction,) = tagger({"sentences": ["the town", LONG]})
    phrase = typed(f"the town {LONG}", prediction)
    assert (phrase, prediction["settings"]["context"]) == ("town today doctor Jordan visited the town", "sentence")
    assert (texts(prediction["evidence"]), prediction["verified"]) == (["doctor"], True)
    (again,) = tagger(phrase)
    for check in ("evidence_only", "empty"):
        assert prediction["scores"][check] == pytest.approx(again["scores"][check], abs=1e-5)
    scored = sorted(prediction["units"], key=lambda unit: unit["rank"])
    assert sorted(u["attribution"] for u in scored[:6]) == pytest.approx(
        sorted(u["attribution"] for u in again["units"]), abs=1e-4
    )
    assert not any(unit["attribution"] for unit in scored[6:])
    page = to_html(f"the town {LONG}", [prediction])
    assert f"“{phrase}”" in page and "the rest of the excerpt hidden" in page and "rest was left out" in page


def test_a_hollow_entity_is_not_said_to_have_been_read_alone_or_without_evidence():
    text = f"Fine. {LONG}"
    (prediction,) = by_token("bert", {"Jordan": "B-PER"})(text)
    assert verdict(prediction).title == "The model says this with the words around the name hidden"
    assert [name for name, _ in probabilities(prediction)] == ["Whole text", "No context"]


@pytest.mark.parametrize("source", [{"sentences": ["the town", LONG]}, FAR])
def test_an_excerpt_leaves_the_context_and_its_units_as_any_other_selector_has_them(tagger, source):
    (brief,), (whole,) = tagger(source), tagger(source, select="sufficient")
    assert "part" in brief["settings"] and "part" not in whole["settings"]
    assert brief["settings"]["context"] == whole["settings"]["context"]
    assert [(u["index"], u["start"]) for u in brief["units"]] == [(u["index"], u["start"]) for u in whole["units"]]


def test_evidence_is_not_necessary_if_words_outside_its_phrase_do_as_well(tagger):
    sentence = "doctor " + LONG
    (prediction,) = tagger({"sentences": ["the town", sentence]})
    assert [unit["start"] for unit in prediction["evidence"]] == [f"the town {sentence}".rindex("doctor")]
    assert (prediction["verified"], prediction["necessary"]) == (True, False)
    assert tagger({"sentences": ["the town", LONG]})[0]["necessary"]


def test_where_no_phrase_is_enough_the_name_and_its_evidence_alone_give_the_entity(tagger):
    text, (prediction,) = " ".join(FAR["sentences"]), tagger(FAR)
    assert (typed(text, prediction), texts(prediction["evidence"])) == ("doctor Jordan", ["doctor"])
    assert (prediction["settings"]["context"], prediction["settings"]["removal"]) == ("window", "delete")
    assert (prediction["verified"], prediction["necessary"], prediction["hollow"]) == (True, True, False)
    assert prediction["scores"]["evidence_only"] == pytest.approx(tagger("doctor Jordan")[0]["score"], abs=1e-5)
    page = to_html(text, [prediction])
    assert "“doctor Jordan”" in page and "all others left out" in page and "only by chance" in page


def only_claim(extract, text):
    with explainer_of(extract).session() as explainer:
        return explainer, explainer.predict([Document(text)])[0][0].claim


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_a_claim_on_several_stretches_points_at_their_words(family):
    text = "Fine. Mira joined-alpha-town today"
    _, claim = only_claim(by_token(family, {"Mira": "B-PER"}), text)
    units = claim.within([(6, 17), (24, 34)]).units
    assert [text[start:end] for start, end in units] == ["joined", "town", "today"]


def test_a_blank_line_that_is_left_out_does_not_end_the_entity():
    extract = by_token("bert", {"Nord": "B-ORG", "AG": "I-ORG"})
    explainer, claim = only_claim(extract, "Nord\n\nAG")
    kept, left_out = claim.within([(0, 8)]), claim.within([(0, 4), (6, 8)])
    with explainer.session():
        assert [each.holds for each in explainer.read([(kept, (0,)), (left_out, (0,))])] == [True, False]
    assert extract("Nord AG")[0]["entity"]["text"] == "Nord AG"


def test_given_evidence_may_stand_outside_the_entitys_sentence(tagger):
    source = {"sentences": ["the doctor today", "doctor Jordan visited town"], "evidence": ["the doctor"]}
    (prediction,) = tagger(source, select="given")
    assert (prediction["settings"]["context"], texts(prediction["evidence"])) == ("window", ["the", "doctor"])


def test_an_entity_that_runs_over_a_sentences_end_is_explained_within_both():
    extract = by_token("bert", {"Nord": "B-ORG", "AG": "I-ORG"})
    (prediction,) = extract({"sentences": ["Fine today", "joined Nord", "AG town", "alpha beta"]})
    assert (prediction["settings"]["context"], texts(prediction["units"])) == ("sentence", ["joined", "town"])


def test_ten_times_the_sentences_take_at_most_twelve_times_the_tokens():
    def tokens(count):
        extract, read = by_token("bert", {"Mira": "B-PER"}), []
        extract.model.register_forward_hook(lambda _, __, output: read.append(output.logits.shape[:2].numel()))
        assert len(extract(" ".join(f"Mira joined town {n + 100} today." for n in range(count)))) == count
        return sum(read)

    assert tokens(40) <= 12 * tokens(4)


def test_the_entitys_own_words_can_be_made_removable(tagger):
    assert texts(tagger("today doctor Jordan visited town", keep_entity=False)[0]["evidence"]) == ["doctor", "Jordan"]


def test_labels_and_scores_are_the_stock_pipelines():
    model = tiny.model(labels=tiny.TAGS, tagger=True, seed=2)
    stock = pipeline("token-classification", model=model, tokenizer=model.tokenizer, aggregation_strategy="first")(
        NAMES
    )
    result = tiny.extractor(model)(NAMES)
    assert stock and [(f["label"], f["entity"]["start"], f["entity"]["end"], f["score"]) for f in result] == [
        (e["entity_group"], e["start"], e["end"], pytest.approx(e["score"], abs=1e-5)) for e in stock
    ]


@pytest.mark.parametrize("family", ["xlm-roberta", "deberta-v2"])
def test_sentencepiece_entities_are_whole_words_without_a_space(family):
    result = by_token(family, {"Mira": "B-PER", "▁": "I-PER", "Nord": "B-ORG", "AG": "I-ORG"})(NAMES)
    assert [(each["entity"]["text"], each["label"]) for each in result] == [
        ("Mira Oltenbrugge", "PER"),
        ("Nordwerk AG", "ORG"),
    ]
    assert all(each["hollow"] for each in result[1:]) and result[1]["evidence"] == []


def test_an_entity_at_any_window_edge_comes_once_and_whole():
    extract = by_token("bert", {"Nord": "B-ORG", "AG": "I-ORG"})
    for before in range(30, 70):
        result = extract("town " * before + "Nordwerk AG" + " town" * 60, method="random")
        assert [each["entity"] for each in result] == [
            {"text": "Nordwerk AG", "start": 5 * before, "end": 5 * before + 11}
        ]


def test_cost_follows_the_entities_and_not_the_text():
    extract, rows = by_token("bert", {"Mira": "B-PER"}), []
    extract.model.register_forward_hook(lambda _, __, output: rows.append(len(output.logits)))
    (first, _) = extract("Mira " + "town " * 500 + "Mira")
    assert sum(rows) < first["settings"]["windows"] + 12


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-A I-A B-A O I-B", [(0, 2, "A"), (2, 3, "A"), (4, 5, "B")]),
        ("B-A E-A S-A I-A E-A", [(0, 2, "A"), (2, 3, "A"), (3, 5, "A")]),
        ("A A O B A", [(0, 2, "A"), (3, 4, "B"), (4, 5, "A")]),
    ],
)
def test_tag_schemes_decode(tags, expected):
    assert Scheme(tags.split()).decode(range(5)) == expected


@pytest.mark.parametrize(
    ("splitter", "words"),
    [
        ("segtok", ["Mira", "does", "n't", "re", "-", "join", "No\u200brd", "."]),
        ("spaces", ["Mira", "doesn't", "re-", "join", "No\u200brd."]),
    ],
)
def test_a_tagger_trained_on_words_reads_those_words(splitter, words):
    model = tiny.fix_logits(tiny.model(labels=tiny.TAGS, tagger=True), [0, 9, 0, 0, 0])
    model.config.rationale_hf = {"format": 1, "words": splitter}
    result = tiny.extractor(model)("Mira doesn't re-\njoin No\u200brd.")
    assert [each["entity"]["text"] for each in result] == words


def test_an_entity_does_not_cross_a_blank_line():
    extract = tiny.extractor(tiny.fix_logits(tiny.model(labels=tiny.TAGS, tagger=True), [0, 0, 5, 0, 0]))
    results = extract("Mira\nJordan\n\nNord AG")
    assert [(prediction["entity"]["text"], prediction["verified"]) for prediction in results] == [
        ("Mira\nJordan", True),
        ("Nord AG", True),
    ]


def test_the_outside_tag_may_be_a_zero():
    model = tiny.model(labels=("0", "B-PER", "I-PER"), tagger=True)
    assert tiny.extractor(tiny.fix_logits(model, [5, 0, 0]))("Mira joined") == []


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize("options", [{}, {"keep_entity": False, "method": "occlusion"}, {"precision": "fast"}])
def test_a_wavering_taggers_entities_are_all_verified_and_shown(family, options):
    text = f"{NAMES}\n\nMira re-joined (the town's) Nord AG, {LONG}. Fine."
    predictions = tiny.extractor(tiny.model(family, tiny.TAGS, tagger=True, seed=2))(text, **options)
    assert all(prediction["verified"] for prediction in predictions)
    assert "Checked in an excerpt" in to_html(text, predictions)

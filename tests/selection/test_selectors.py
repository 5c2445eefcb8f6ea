from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from rationale_hf.methods.base import Attribution, Method
from rationale_hf.selection.case import Case
from rationale_hf.selection.selectors import SELECTORS
from rationale_hf.tasks import Claim, Reading
from tests.support import tiny
from tests.support.tiny import CUE, FILLERS, texts

TEXT = " ".join([*FILLERS[:2], CUE, *FILLERS[2:4]])


class Given(Method):
    name = "given"

    def __init__(self, *scores):
        self.scores = np.array(scores, dtype=float)

    def attribute(self, probe, claims):
        return [Attribution(self.scores) for _ in claims]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"select": "sufficient"}, [0, 2, 3]),
        ({"select": "minimal"}, [2]),
        ({"select": "comprehensive"}, [2]),
        ({"select": "top-k", "k": 2}, [0, 3]),
        ({"select": "top-k", "fraction": 0.5}, [0, 2, 3]),
        ({"select": "top-k", "k": 9}, [0, 1, 2, 3, 4]),
        ({"select": "span", "k": 2}, [2, 3]),
    ],
)
def test_selectors_on_a_known_ranking(classifier, options, expected):
    (prediction,) = classifier(TEXT, method=Given(5, 0, 3, 4, 1), **options)
    assert [unit["index"] for unit in prediction["evidence"]] == expected
    assert prediction["verified"] == (2 in expected)


def test_adaptive_takes_the_span_when_that_moves_the_answer_most(classifier):
    (prediction,) = classifier(TEXT, method=Given(5, 0, 3, 4, 1), select="adaptive", k=2)
    assert [unit["index"] for unit in prediction["evidence"]] == [2, 3]


def test_sufficient_does_not_stop_at_six_sentences(classifier):
    (prediction,) = classifier(" ".join([FILLERS[0]] * 8 + [CUE]), method=Given(*range(9, 0, -1)), select="sufficient")
    assert len(prediction["evidence"]) == 9 and prediction["verified"]


def test_comprehensive_says_when_no_removal_breaks_the_claim(classifier):
    with pytest.warns(UserWarning, match="no removal was found"):
        (prediction,) = classifier(" ".join(FILLERS[:3]), select="comprehensive")
    assert (prediction["settings"]["select"], prediction["necessary"]) == ("top-k", False)


def test_minimal_evidence_passes_and_no_unit_can_be_dropped():
    model = tiny.model(labels="abc", spread=0.5)
    extract = tiny.extractor(model)

    @given(st.lists(st.sampled_from(FILLERS), min_size=1, max_size=5), st.sampled_from(["deeplift", "random"]))
    def check(sentences, method):
        (prediction,) = extract({"sentences": sentences}, method=method)

        def passes(parts):
            scores = tiny.stock_scores(model, " ".join(parts))
            return (
                max(scores, key=scores.get) == prediction["label"]
                and scores[prediction["label"]] >= 0.8 * prediction["score"]
            )

        evidence = texts(prediction["evidence"])
        assert prediction["verified"] and passes(evidence) and prediction["hollow"] == passes([])
        assert prediction["necessary"] != passes(
            [u["text"] for u in prediction["units"] if u not in prediction["evidence"]]
        )
        assert len(evidence) == 1 or not any(passes(evidence[:i] + evidence[i + 1 :]) for i in range(len(evidence)))

    check()


def searched(selector, count, enough, odds=lambda _: 0.0, likely=(), brief=False):
    """On words ranked in their order, where `enough(kept)` stands for the model. Also gives the number of readings."""
    claim = SimpleNamespace(units=range(count), in_sentences=False, fewest_units=0, size=1, cost=lambda _: 1)
    claim.everything, claim.likely, claim.blocks = tuple(range(count)), likely, partial(Claim.blocks, claim)
    claim.without = lambda units: tuple(sorted(set(range(count)) - set(units)))

    def read(keep):
        return Reading(1.0, odds(set(keep)), enough(set(keep)), np.zeros(2), 1.0)

    case = Case(claim, Attribution(-np.arange(count)), read(range(count)), 0.8, brief=brief)
    search, answer = SELECTORS[selector](case), None
    try:
        while True:
            answer = list(map(read, search.send(answer)))
    except StopIteration as finished:
        return finished.value, case.spent


@pytest.mark.parametrize(
    ("selector", "enough"),
    [("minimal", {3, 170}.issubset), ("comprehensive", lambda kept: bool(kept & {3, 170}))],
)
def test_many_words_go_in_blocks(selector, enough):
    selection, readings = searched(selector, 200, enough)
    assert (selection.evidence, selection.complete) == ((3, 170), True) and readings < 60


def test_blocks_do_not_jump_over_the_phrase_that_is_known_to_pass():
    def enough(kept):
        return len(kept) == 200 or kept == set(range(11))

    assert len(searched("minimal", 200, enough)[0].evidence) == 200
    assert searched("minimal", 200, enough, likely=tuple(range(11)), brief=True)[0].evidence == tuple(range(11))


def test_an_entity_whose_best_word_spoils_it_gets_the_words_that_help():
    def enough(kept):
        return len(kept) == 200 or ({7, 15} <= kept and 0 not in kept and len(kept) < 10)

    assert len(searched("minimal", 200, enough)[0].evidence) == 200
    selection, readings = searched("minimal", 200, enough, lambda kept: len(kept & {7, 15}), brief=True)
    assert selection.evidence == (7, 15) and readings < 30


@given(st.integers(1, 60), st.integers(0, 1000))
def test_blocks_leave_minimal_evidence_however_the_model_wavers(count, seed):
    def enough(kept):
        return len(kept) == count or (len(kept) > count // 3 and hash((seed, *sorted(kept))) % 4 == 0)

    evidence = set(searched("minimal", count, enough)[0].evidence)
    assert enough(evidence) and not any(enough(evidence - {unit}) for unit in evidence)


def test_the_search_has_a_budget_and_its_evidence_is_still_verified(classifier):
    classifier.model.config.id2label = {0: "absent", 1: "yes"}
    tokens = []
    classifier.model.bert.embeddings.register_forward_hook(
        lambda _, __, output: tokens.append(output.shape[:2].numel())
    )
    sentences = [f"The scar is {number}." for number in range(400)] + [CUE]
    (prediction,) = classifier({"sentences": sentences}, method=Given(*range(401, 0, -1)))
    assert prediction["label"] == "yes" and prediction["verified"] and not prediction["settings"]["search_complete"]
    assert sum(tokens) < 45 * len(classifier.tokenizer(" ".join(sentences))["input_ids"])


def test_all_takes_each_unit_that_is_enough_alone(classifier):
    (prediction,) = classifier(f"{tiny.CUE} No acute infarct. {tiny.CUE} The bones are intact.", select="all")
    assert [unit["index"] for unit in prediction["evidence"]] == [0, 2]
    assert (prediction["verified"], prediction["necessary"], prediction["settings"]["select"]) == (True, True, "all")


def test_strong_adds_the_high_scoring_units_that_are_enough_alone(classifier):
    text = " ".join([CUE, FILLERS[0], CUE, CUE])
    (prediction,) = classifier(text, method=Given(10, 9, 5, 4), select="strong")
    assert [unit["index"] for unit in prediction["evidence"]] == [0, 2]
    assert (prediction["verified"], prediction["settings"]["select"]) == (True, "strong")


def test_strong_adds_nothing_that_would_undo_the_answer():
    model = tiny.model()
    words = torch.tensor(model.tokenizer.convert_tokens_to_ids(["mass", "scar", "Fine"]))

    def an_odd_number(_, __, inputs, output):
        output.logits[:, 1] += 40.0 * ((inputs["input_ids"][..., None] == words).any(1).sum(1) % 2) - 20

    model.register_forward_hook(an_odd_number, with_kwargs=True)
    (prediction,) = tiny.extractor(model)("A mass. Fine. A scar.", select="strong", method=Given(2, 0, 2))
    assert (texts(prediction["evidence"]), prediction["verified"]) == (["A mass."], True)


def test_all_gives_the_minimal_set_where_no_unit_is_enough():
    model = tiny.model()
    both = torch.tensor(model.tokenizer.convert_tokens_to_ids(["mass", "scar"]))

    def needs_both(_, __, inputs, output):
        output.logits[:, 1] += 40.0 * (inputs["input_ids"][..., None] == both).any(1).all(1) - 20

    model.register_forward_hook(needs_both, with_kwargs=True)
    (prediction,) = tiny.extractor(model)("A mass. Fine. A scar.", select="all", method="occlusion")
    assert (tiny.texts(prediction["evidence"]), prediction["settings"]["select"]) == (["A mass.", "A scar."], "minimal")


def test_all_gives_each_sentence_that_states_a_finding(nli_folder):
    text = "There is a mass. No mass on the right. The bones are intact. IMPRESSION: Left mass."
    mass, scar = pipeline("evidence-extraction", model=str(nli_folder))(text, findings=["mass", "scar"], select="all")
    assert [unit["index"] for unit in mass["evidence"]] == [0, 3] and mass["verified"] and mass["necessary"]
    assert (scar["label"], scar["evidence"]) == ("not mentioned", [])

"""Clinical wording of each kind. The texts are synthetic and their answers model-labelled."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf import label_with_keywords
from rationale_hf.clinical.cues import cues_with
from tests.support import tiny

with Path(__file__).with_name("wording.tsv").open(encoding="utf-8", newline="") as file:
    CASES = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
cases = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['text'][:40]}")


def asked(case):
    name, _, terms = case["finding"].partition("=")
    return case["text"].replace("\\n", "\n"), name, terms.split(",") if terms else []


@pytest.fixture(scope="module")
def rules_alone():
    return tiny.extractor(tiny.nli("neutral"), shortlist=False)


@cases
def test_the_rules_read_it(case, rules_alone):
    text, name, terms = asked(case)
    (prediction,) = rules_alone(text, findings={name: terms})
    assert (prediction["label"], prediction["verified"]) == (case["answer"], case["answer"] != "not mentioned")
    (row,) = label_with_keywords([text], {name: [name, *terms]})
    assert row["label"] == [name] * (case["answer"] == "present")


@pytest.mark.real
@cases
def test_the_default_model_leaves_it_right(case, default_model):
    text, name, terms = asked(case)
    (prediction,) = default_model(text, findings={name: terms})
    assert (prediction["label"], prediction["verified"]) == (case["answer"], case["answer"] != "not mentioned")


def test_only_the_keywords_label_a_text():
    texts = ["The heart is enlarged.", "The heart is stable.", "Cardiomegaly."]
    assert list(label_with_keywords(texts, {"cardiomegaly": ["heart"]})["label"]) == [["cardiomegaly"], [], []]


PIECES = [
    "mass",
    "no",
    "heart",
    "normal",
    "or",
    "not seen",
    "may",
    ",",
    ":",
    ".",
    "?",
    "(",
    "\n",
    "\n\n",
    "-",
    "1.",
    "-----",
    "HISTORY",
    "FINDINGS",
    "İ",
    "😀",
    "\u200b",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["", " "]))
def test_any_text_gets_an_answer_whose_offsets_are_its_own(rules_alone, pieces, separator):
    text = separator.join(pieces)
    for prediction in rules_alone(text, findings={"mass": [], "cardiomegaly": ["heart"]}):
        assert all(
            text[item["start"] : item["end"]] == item["text"] for item in prediction["mentions"] + prediction["units"]
        )
        assert bool(prediction["evidence"]) == (prediction["label"] != "not mentioned")


def test_trying_a_list_only_where_it_can_begin_finds_every_cue():
    cues = cues_with({"absent": {"after": ["(has faded)", "n.a.d."]}})
    texts = [line.split("\t")[1] for line in Path(__file__).with_name("meaning.tsv").read_text("utf-8").splitlines()]
    texts += [*Path(__file__).with_name("wording.tsv").read_text("utf-8").splitlines(), "Mass (has faded), n.a.d."]
    for text in texts:
        found = [(mark.table, mark.kind, mark.start, mark.end) for mark in cues.found(text)]
        marking = (
            key for key in cues.lists if key[0] not in ("scope", "headings") or key[1] in ("stop", "pause", "ignore")
        )
        plain = [(*key, *match.span()) for key in marking for match in cues.lists[key].finditer(text)]
        assert sorted(found) == sorted(plain), text

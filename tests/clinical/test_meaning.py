"""Findings by their meaning, read by the rules alone. The texts are synthetic and their answers model-labelled."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rationale_hf.clinical.finder import Finder
from rationale_hf.clinical.knowledge import lexicon_with, shipped
from rationale_hf.clinical.meaning import Meaning
from rationale_hf.data.findings import SHIPPED, load_findings
from rationale_hf.findings.flow import UnknownNameWarning
from rationale_hf.pipeline import flow_of
from rationale_hf.results.doubts import Doubt, kind_of
from tests.support.tiny import rules_alone, texts

CASES = []
for table in ("meaning.tsv", "lexicon.tsv"):
    with Path(__file__).with_name(table).open(encoding="utf-8", newline="") as file:
        CASES += csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)


def entry(typed):
    """NAME, NAME=TERM, NAME! for `ever`, or LIST:NAME."""
    listed, _, name = typed.rpartition(":")
    name, _, term = name.partition("=")
    if listed:
        return {name: load_findings(listed)[name]}
    return {name.rstrip("!"): {"terms": term or [], "when": "ever" if name.endswith("!") else "now"}}


def answer(text, findings, **options):
    (prediction,) = rules_alone()(text, findings=findings, **options)
    return prediction["label"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['text'][:30]}: {case['finding']}")
def test_it_is_read_with_its_doubt_and_verified(case):
    (prediction,) = rules_alone()(case["text"].replace("\\n", "\n"), findings=entry(case["finding"]))
    doubts = [Doubt(kind_of(doubt)).name for doubt in prediction["doubts"]]
    assert (prediction["label"], doubts) == (case["answer"], case["doubt"].split())
    assert prediction["verified"] == (case["answer"] != "not mentioned")


@pytest.mark.parametrize("count", [41, 400])
def test_a_denial_covers_a_list_of_any_length(count):
    items = ", ".join(f"symptom number {number}" for number in range(count))
    assert answer(f"Denies {items}, and fever.", ["fever"]) == "absent"
    assert answer(f"Fever, {items}, or cough were not found.", ["fever"]) == "absent"
    assert answer(f"Denies {items}, but reports {items}, and fever.", ["fever"]) == "present"


def test_the_evidence_holds_the_heading_that_gave_the_organ():
    (prediction,) = rules_alone()("KIDNEYS:\nNormal size. Thin cortex. A 3 mm calculus.", findings=["kidney stone"])
    assert texts(prediction["evidence"]) == ["KIDNEYS:", "A 3 mm calculus."] and prediction["verified"]


def test_exact_terms_are_matched_word_for_word():
    exact = {"kidney stone": {"exact": True}}
    assert [answer(text, exact) for text in ("A renal calculus.", "Kidney stones.")] == ["not mentioned", "present"]
    effusion = {"pleural effusion": {"except": ["pericardial effusion"], "exact": True}}
    assert answer("Pericardial and pleural effusions.", effusion) == "present"
    assert answer("All is well.", {"leukemia": {"terms": ["ALL"], "exact": True}}) == "not mentioned"


def test_a_users_own_acronym_keeps_its_case():
    assert [answer(text, {"flag": ["RAID"]}) for text in ("A raid.", "RAID is seen.")] == ["not mentioned", "present"]


def test_a_user_extends_the_lexicon(tmp_path):
    (tmp_path / "own.toml").write_text(
        '[words]\nstone = ["pebble"]\n[kinds]\nmass = ["blorboma"]\n[same]\n"wet lung" = ["pulmonary edema"]\n'
    )
    cases = {"A renal pebble.": "nephrolithiasis", "A blorboma.": "mass", "Mild oedema of both lungs.": "wet lung"}
    assert {answer(text, [name]) for text, name in cases.items()} == {"not mentioned"}
    assert {answer(text, [name], rules=tmp_path / "own.toml") for text, name in cases.items()} == {"present"}
    with pytest.raises(ValueError, match="no word to look for"):
        answer("A mass.", ["mass"], rules={"kinds": {"mass": ["of the"]}})


def test_a_name_that_is_not_known_and_not_found_is_warned_of():
    with pytest.warns(UnknownNameWarning, match="'blorboma'"):
        rules_alone()(["No mass.", "A cyst."], findings=["blorboma", "fracture"])


def test_the_lexicon_knows_every_finding_of_the_shipped_lists():
    """Numbers and choices have wording of their own."""
    entries = (item for shipped_list in SHIPPED for item in load_findings(shipped_list).items())
    bare = sorted({name for name, entry in entries if entry.keys().isdisjoint(("unit", "choices"))})
    assert [
        name for name, meaning in flow_of(rules_alone(), findings=bare).expanded().items() if meaning["unknown"]
    ] == []


def test_a_plural_means_what_its_singular_does():
    vocabulary = lexicon_with(None).vocabulary
    words = {word for listed in vocabulary.synonyms.values() for word in listed if word.isalpha() and word.islower()}
    nouns = [word for word in sorted(words) if len(word) > 4 and word.endswith(("ate", "ion", "ure", "ment", "ole"))]
    meant = {word: [vocabulary.words(form)[0].concepts for form in (word, word + "s")] for word in nouns}
    assert "infiltrate" in meant and [word for word, (one, many) in meant.items() if one != many] == []


def test_no_word_of_the_lexicon_is_hidden_by_another_entry():
    vocabulary = lexicon_with().vocabulary
    tables = (tables.get("words", {}) for tables in shipped())
    entries = [(key, word) for table in tables for key, words in table.items() for word in (key, *words)]
    assert [pair for pair in entries if [word.concepts for word in vocabulary.wording(pair[1])] != [pair[:1]]] == []


EQUIVALENT = [tables.get(name, {}) for tables in shipped() for name in ("same", "phrases")]
SAME = [(name, other) for table in EQUIVALENT for name, others in table.items() for other in others]


@given(st.sampled_from(SAME))
def test_each_equivalent_wording_states_and_denies_its_finding(pair):
    name, other = pair
    assert [answer(text.format(other), [name]) for text in ("There is {}.", "There is no {}.")] == ["present", "absent"]


def test_an_abbreviation_is_found_by_its_long_form():
    (rows,) = (tables["abbreviations"] for tables in shipped() if "abbreviations" in tables)
    assert [short for short, (long,) in rows.items() if answer(f"She has {short}.", [long]) != "present"] == []


def test_the_evidence_holds_the_sentence_that_spelt_out_an_abbreviation():
    sentences = ["We wished to exclude status epilepticus (SE).", "She was admitted.", "An EEG confirmed SE."]
    (prediction,) = rules_alone()(" ".join(sentences), findings=["status epilepticus"])
    assert [unit["text"] for unit in prediction["evidence"]] == sentences[::2]


@pytest.mark.parametrize("listed", ["chest", "brain", "abdomen", "musculoskeletal", "comorbidities"])
def test_the_lexicon_knows_every_word_of_a_shipped_list(listed):
    """An unknown word would have every phrase of every report compared with the name."""
    expanded = flow_of(rules_alone(), findings=listed).expanded()
    assert {name: entry["unknown"] for name, entry in expanded.items() if entry["unknown"]} == {}


@pytest.mark.parametrize("space", ["\n", " \r\n", "  "])
@pytest.mark.parametrize(
    ("text", "finding", "answer"),
    [
        ("A nodule with a distinct border was_not detected.", "nodule", "absent"),
        ("There is a stone on the left and_none on the right.", "stone", "present"),
        ("A nonsmoker with_no known allergies developed fever.", "fever", "present"),
        ("Hemoglobin on_admission was 7.9 g/dL.", "anemia", "present"),
        ("Screening for_diabetes was positive.", "diabetes", "present"),
        ("ROS: negative_for the following: cough, fever", "fever", "absent"),
        ("Hydronephrosis,_which was evident on admission, is no longer appreciated.", "hydronephrosis", "absent"),
    ],
)
def test_a_wrapped_line_or_a_second_space_changes_no_answer(text, finding, answer, space):
    (prediction,) = rules_alone()(text.replace("_", space), findings=[finding])
    assert prediction["label"] == answer


def test_a_phrase_borrows_no_word_that_the_rules_pass_over():
    """A word that the lexicon knows is no longer skipped, so "autopsy showed" would change every "showed"."""
    finder = Finder()
    verbs = {word for word in finder.lexicon.borrowed if finder.grammar.verb.fullmatch(word)}
    assert verbs == {"measures"}  # a noun too, in "palliative measures"
    assert finder.lexicon.borrowed.isdisjoint(["negative", "absent", "no", "not", "without", "risk"])


def test_a_borrowed_word_keeps_its_roots_and_is_unknown_in_another_name():
    lexicon = Finder().lexicon
    assert "elastofibroma" in lexicon.borrowed and answer("There is an elastofibroma.", ["tumor"]) == "present"
    assert Meaning(lexicon, "dog", ["dog"], []).unknown == ["dog"]
    assert Meaning(lexicon, "animal bite", ["animal bite"], []).unknown == []

"""Names as a data dictionary has them. meaning.tsv has most of the cases."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rationale_hf.pipeline import flow_of
from tests.support.processes import ROOT
from tests.support.tiny import rules_alone, texts

pytestmark = pytest.mark.filterwarnings("ignore::rationale_hf.findings.flow.UnknownNameWarning")

PIECES = [
    *("fever", "ascites", "nodule", "warfarin", "HER2", "LVEF", "left-sided", "bilateral", "margins", "T3", "grade"),
    *("no", "never", "with", "without", "due to", "or", "other than", "history of", "mother with", "resolution of"),
    *("worsening", "recent", "postoperative", "negative", "discontinued", "at least", "moderate", "to severe"),
    *("<", "≥", "3", "4-5", "40%", "mm", "or more", "within 30 days", "(", ")", "?", "-", "/", "_", "(1=yes, 0=no)"),
]
REPORT = "Fever since surgery. No ascites. A 6 mm left nodule has grown. LVEF 35%. Warfarin was stopped. HER2 negative."


def read(name, text, **entry):
    (prediction,) = rules_alone()(text, findings={name: entry})
    return prediction


@pytest.mark.parametrize(
    "name",
    ["Ascites (1=yes, 0=no)", "Ascites (0 = No; 1 = Yes)", "Ascites: yes/no", "Finding: ascites", "Ascites [yes=1]"],
)
def test_a_code_in_a_name_changes_nothing(name):
    answers = [read(name, text)["label"] for text in ("Moderate ascites.", "No ascites.", "Yes, 1 cyst.")]
    assert answers == ["present", "absent", "not mentioned"]


SAME_COLUMN = {
    "There is a 4 mm stone in the left kidney.": [
        *("N20.0 Calculus of kidney", "KidneyStoneYN", "kidney_stone_v2", "Presence or absence of kidney stones"),
        *("whether kidney stone is present", "Radiologist-reported kidney stone", "kidney stone on index CT"),
        *("kidney stone in report", "at least one kidney stone", "≥1 kidney stone", "Kidney: stone"),
        *("unilateral or bilateral kidney stones", "findings consistent with kidney stone"),
    ],
    "She has hypertension.": [
        *("Hypertension, essential", "HTN dx", "elix_htn", "Hypertension - documented in chart"),
        *("Hypertension (treated or untreated)", "Have you ever been told you have high blood pressure?"),
    ],
    "He has pneumonia.": ["Pneumonia, unspecified organism", "Pneumonia, organism unspecified", "pneumonia_dx"],
    "She has a UTI.": ["Urinary tract infection, site not specified", "Infection: UTI", "Complications (choice=UTI)"],
    "He has cirrhosis.": ["Unspecified cirrhosis of liver", "liver condition"],
    "He has HIV.": ["living with HIV"],
    "Bilirubin was elevated.": ["Blood bilirubin increased"],
    "The QTc was prolonged.": ["Electrocardiogram QT prolonged"],
    "ALT was elevated.": ["Hepatic enzyme increased"],
    "He lost weight.": ["Weight decreased"],
    "The liver is enlarged.": ["Liver size: enlarged"],
    "He had a GI bleed.": ["Bleeding complication"],
    "She takes warfarin.": [
        *("Warfarin sodium", "Coumadin®", "currently on warfarin", "warfarin_rx"),
        "Long term (current) use of anticoagulants",
    ],
    "She underwent cholecystectomy.": [
        *("Acquired absence of gallbladder", "Post-cholecystectomy", "Type of surgery: cholecystectomy"),
        *("Procedure - cholecystectomy", "cholecystectomy procedure"),
    ],
}


@pytest.mark.parametrize(("name", "text"), [(name, text) for text, names in SAME_COLUMN.items() for name in names])
def test_a_column_may_be_typed_in_many_ways(name, text):
    prediction = read(name, text)
    assert (prediction["label"], prediction["doubts"]) == ("present", [])


@pytest.mark.parametrize("label", ["Cause of death", "Family history", "Mother", "Reason for discontinuation"])
def test_a_label_that_asks_something_more_is_kept(label):
    assert read(f"{label}: sepsis", "He has sepsis.")["label"] == "not mentioned"


@pytest.mark.parametrize(("name", "at_the_limit"), [("LVEF < 35%", "absent"), ("LVEF <= 35%", "present")])
def test_a_threshold_counts_its_own_number_only_if_it_says_so(name, at_the_limit):
    answers = [read(name, f"LVEF {number}%.")["label"] for number in (34, 35, 36)]
    assert answers == ["present", at_the_limit, "absent"]


def test_a_name_with_a_threshold_stays_a_finding_without_a_value():
    assert "value" not in read("LVEF < 40%", "LVEF 30%.")


def test_the_evidence_of_a_pair_holds_both_findings():
    prediction = read("cirrhosis without ascites", "Cirrhotic liver. Normal spleen. No ascites.")
    assert texts(prediction["evidence"]) == ["Cirrhotic liver.", "No ascites."] and prediction["verified"]


def test_the_evidence_holds_the_sentence_that_meets_a_proviso():
    prediction = read("postoperative fever", "She had a colectomy. She ate well. She then had a fever.")
    assert texts(prediction["evidence"]) == ["She had a colectomy.", "She then had a fever."]
    assert prediction["verified"] and prediction["doubts"]


@pytest.mark.parametrize("entry", [{"exact": True}, {"terms": ["clear lungs"]}])
def test_a_name_with_terms_or_an_exact_one_is_not_taken_apart(entry):
    assert read("LVEF < 40%", "LVEF 30%.", **entry)["label"] == "not mentioned"


def test_a_run_says_how_it_understood_each_part():
    names = ["age 65 or older", "pT3", "LVEF < 40%", "cirrhosis with blorbosis", "nodule > 5 blorbs"]
    age, stage, threshold, pair, strange = flow_of(rules_alone(), findings=names).expanded().values()
    assert threshold["numbers"] + age["numbers"] == ["LVEF below 40 %", "age at or above 65 year"]
    assert (stage["numbers"], stage["unknown"]) == (["T category T3"], [])
    assert "blorbosis" in pair["unknown"] and strange["unknown"] == ["blorbs"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(lambda pieces: " ".join(["mass", *pieces][::-1])))
def test_any_name_gets_an_answer_whose_evidence_is_verified_or_doubted(name):
    prediction = read(name, REPORT)
    assert prediction["verified"] or prediction["doubts"] or prediction["label"] == "not mentioned"


EXAMPLE = re.compile(r"^\|[^|]+\| ([^|]+) \| ([^|]+) \| `([a-z ]+)`(, with a doubt)? \|$", re.MULTILINE)
EXAMPLES = [row for page in ("names", "lexicon") for row in EXAMPLE.findall((ROOT / f"docs/{page}.md").read_text())]


@pytest.mark.parametrize(("name", "text", "answer", "doubted"), EXAMPLES)
def test_the_manuals_examples_hold(name, text, answer, doubted):
    prediction = read(name, text)
    assert (prediction["label"], bool(prediction["doubts"])) == (answer, bool(doubted))

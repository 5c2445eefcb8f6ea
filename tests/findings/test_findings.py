import json
from importlib.resources import files

import pytest
from scipy.special import expit, logit, softmax
from transformers import pipeline

from rationale_hf import AutoModelForEvidenceExtraction, evaluate_evidence
from rationale_hf.data.findings import load_findings
from rationale_hf.results.doubts import Doubt, kind_of
from tests.support import tiny
from tests.support.tiny import CUE, R, texts

REPORT = "INDICATION: Mass?\nFINDINGS: No infarct. There is a mass.\nEDEMA:\nNone.\nIMPRESSION: Possible scar."


def reader(says="entailment", **options):
    return tiny.extractor(tiny.nli(says), shortlist=False, **options)


def test_each_finding_gets_one_prediction_in_the_order_given():
    results = reader()(REPORT, findings=["scar", "mass", "infarct", "edema", "cyst"])
    assert [
        (prediction["query"], prediction["label"], texts(prediction["evidence"]), prediction["verified"])
        for prediction in results
    ] == [
        ("scar", "uncertain", ["IMPRESSION: Possible scar."], True),
        ("mass", "present", ["There is a mass."], True),
        ("infarct", "absent", ["FINDINGS: No infarct."], True),
        ("edema", "absent", ["EDEMA:", "None."], True),
        ("cyst", "not mentioned", [], False),
    ]
    assert [(m["text"], m["label"], m["by"]) for m in results[1]["mentions"]] == [
        ("Mass", "asked", "rule"),
        ("mass", "present", "rule"),
    ]
    assert all(prediction["words"] is None for prediction in results)
    json.dumps(results, allow_nan=False)


@pytest.mark.parametrize(
    ("text", "says", "label", "doubts"),
    [
        ("There is a mass.", "entailment", "present", []),
        ("No mass.", "contradiction", "absent", []),
        ("No mass.", "entailment", "absent", []),
        ("No scar, mass.", "entailment", "absent", ["the rules and the model disagree"]),
        ("The mass melted away.", "contradiction", "absent", ["the rules and the model disagree"]),
        ("The mass persists.", "contradiction", "present", []),
        ("There is a mass in the left apex.", "contradiction", "present", []),
        ("The mass looms.", "neutral", "present", ["the model does not confirm it"]),
        ("No left mass. There is a right mass.", "entailment", "present", ["the report says both present and absent"]),
        ("Small mass or scar.", "entailment", "present", ["it is offered as one of two alternatives"]),
        ("Mass or scar.", "entailment", "uncertain", ["the wording is hedged"]),
        ("Borderline mass.", "entailment", "present", ["it is called borderline"]),
        ("History of mass.", "entailment", "not mentioned", ["it is named as history, and may still apply"]),
        ("Keine mass.", "entailment", "present", ["the text may not be in English"]),
        (" ", "entailment", "not mentioned", ["the text is empty"]),
    ],
)
def test_doubts_say_why_to_look(text, says, label, doubts):
    (prediction,) = reader(says)(text, findings=["mass"])
    assert (prediction["label"], prediction["doubts"]) == (label, doubts)


def test_a_score_is_the_fitted_regressions_probability():
    weights = json.loads(files("rationale_hf.findings").joinpath("weights.json").read_text())
    entails, contradicts = logit(softmax([6, 0, 0]))[:2]
    votes = weights["nli says present, other"] * entails + weights["nli says absent, other"] * contradicts
    (prediction,) = reader("entailment")("No scar, mass.", findings=["mass"])
    assert prediction["score"] == pytest.approx(
        0.98 * expit(weights["absent, unsure"] + weights["nli, other"] + votes) + 0.005, abs=0.003
    )
    assert prediction["score"] < reader("contradiction")("No scar, mass.", findings=["mass"])[0]["score"]


@pytest.mark.parametrize(("text", "necessary"), [(R, True), (R + " A mass is there.", False)])
def test_the_scores_repeat_by_passing_the_parts_to_the_same_call(text, necessary):
    extract = reader(findings=["mass"])
    (prediction,) = extract(text)
    assert (texts(prediction["evidence"]), prediction["necessary"], prediction["hollow"]) == ([CUE], necessary, False)
    assert extract(CUE)[0]["score"] == pytest.approx(prediction["scores"]["evidence_only"])
    (rest,) = extract(text.replace(CUE, ""))
    assert prediction["scores"]["without_evidence"] == pytest.approx(0.005 if necessary else rest["score"])


@pytest.mark.parametrize(
    "rest", ["No effusion.", "The heart is normal.", "There is a tumor.", "No mass is seen there."]
)
def test_the_rest_scores_as_it_would_if_it_were_read(rest):
    """It is not read where it has no word of the finding."""
    extract = reader(findings=["mass"])
    (whole,), (alone,) = extract([f"There is a mass. {rest}", rest])
    assert whole["necessary"] == (alone["label"] != "present")
    if alone["label"] != "absent":
        expected = alone["score"] if alone["label"] == "present" else 0.005
        assert whole["scores"]["without_evidence"] == pytest.approx(expected)


def test_evidence_that_does_not_give_the_answer_alone_is_not_verified():
    (prediction,) = reader()({"sentences": ["No infarct. And mass."]}, findings=["mass"])
    assert (prediction["label"], prediction["verified"]) == ("absent", False)
    assert "the evidence alone does not give this answer" in prediction["doubts"]


def test_an_exception_hides_only_its_own_words():
    findings = {"effusion": {"terms": ["fluid"], "except": ["pericardial effusion"]}}
    results = reader()(["Small pericardial effusions.", "Pericardial effusion and pleural FLUID."], findings=findings)
    assert [texts(prediction["mentions"]) for (prediction,) in results] == [[], ["FLUID"]]


def test_a_sentence_that_reports_share_is_read_once():
    extract, rows = reader(findings=["mass", "infarct"]), []
    extract(["A mass looms.", "An old infarct looms."])  # the trials that a model gets once have passes of their own
    extract.model.register_forward_hook(lambda _, __, output: rows.append(len(output.logits)))
    assert len(extract([f"A mass lurks. An infarct lurks. No mass. Study {number}." for number in range(200)])) == 200
    assert sum(rows) == 2


def test_words_are_attributed_within_the_deciding_clause_when_a_method_is_given():
    mass, cyst = reader()(R, findings=["mass", "cyst"], method="deeplift")
    scored = [word for word in mass["words"] if word["attribution"]]
    assert (scored[0]["start"], scored[-1]["end"]) == (R.index(CUE), R.index(CUE) + len(CUE))
    assert (mass["settings"]["method"], cyst["words"]) == ("deeplift", None)


def test_a_user_extends_the_rules_and_a_checkpoint_carries_both(tmp_path):
    (tmp_path / "rules.toml").write_text('[absent]\nafter = ["has faded (fully)"]')
    text = "The lump has faded (fully)."
    assert reader()(text, findings={"mass": "lump"})[0]["label"] == "present"
    reader(findings={"mass": "lump"}, rules=tmp_path / "rules.toml").save_pretrained(tmp_path / "model")
    assert pipeline("evidence-extraction", model=str(tmp_path / "model"))(text)[0]["label"] == "absent"
    assert AutoModelForEvidenceExtraction.from_pretrained(tmp_path / "model").explain(text)[0]["label"] == "absent"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"findings": []}, "must be a list of names"),
        ({"findings": "mass"}, "list of one name"),
        ({"findings": ["mass", "Mass"]}, "given twice"),
        ({"findings": {"mass": [""]}}, "must be words"),
        ({"findings": {"mass": {"term": ["x"]}}}, "It may have: terms, except, exact, when"),
        ({"findings": [f"f{number}" for number in range(501)]}, "limit is 500"),
        ({"findings": ["mass"], "candidate_labels": ["a"]}, "does not apply"),
        ({"findings": ["mass"], "select": "top-k"}, "does not apply"),
        ({"findings": ["mass"], "rules": {"absent": {"beside": ["x"]}}}, "no list 'beside'"),
        ({"shortlist": 0}, "`shortlist` must be"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        reader()(R, **options)


def test_findings_are_refused_where_they_cannot_work(classifier):
    with pytest.raises(ValueError, match="needs an NLI model"):
        classifier(R, findings=["mass"])
    with pytest.raises(ValueError, match="take the place of the query"):
        reader()({"text": R, "query": "A mass."}, findings=["mass"])
    with pytest.raises(ValueError, match="evaluate --findings"):
        evaluate_evidence(reader(findings=["mass"]), [R])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'finding,terms,except\nedema,"oedema, swelling",scalp edema\nmass,,\n'),
        (
            "a.csv",
            "\ufeffMy findings;;\r\nFinding;Terms;Except\r\nedema;oedema;scalp edema\r\nedema;swelling\r\nmass\r\n",
        ),
        ("a.tsv", "finding\tterms\texcept\nedema\t['oedema', 'swelling']\tscalp edema\nmass\t\t\n"),
        ("a.json", '{"edema": {"terms": ["oedema", "swelling"], "except": ["scalp edema"]}, "mass": []}'),
    ],
)
def test_a_findings_file_reads_however_it_was_typed(name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert load_findings(tmp_path / name) == {
        "edema": {"terms": ["oedema", "swelling"], "except": ["scalp edema"]},
        "mass": {"terms": [], "except": []},
    }


def test_a_findings_file_that_would_lose_terms_says_so(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("finding,synonyms\nedema,oedema\n")
    with pytest.raises(ValueError, match="If 'synonyms' holds the terms"):
        load_findings(path)
    path.write_text("finding,terms,except\nedema,oedema,swelling\n")
    with pytest.warns(UserWarning, match="'swelling' holds no term"):
        load_findings(path)


@pytest.mark.filterwarnings("error")
def test_the_shipped_lists_read_their_findings():
    said = {f["query"]: f["label"] for f in reader()("Ring enhancing lesion without midline shift.", findings="brain")}
    assert (said["contrast enhancement"], said["mass effect"], said["mass"]) == ("present", "absent", "not mentioned")
    assert len(load_findings("chest")) == 14


def with_search(says, text, name):
    (prediction,) = tiny.extractor(tiny.nli(says))(text, findings=[name])
    return prediction["label"], prediction["verified"], [Doubt(kind_of(doubt)).name for doubt in prediction["doubts"]]


@pytest.mark.real
@pytest.mark.parametrize(
    ("says", "text", "name", "read"),
    [
        ("entailment", "No rash. A right pleural collection.", "pleural effusion", ("present", True, ["TAKEN"])),
        ("neutral", "A right pleural collection.", "pleural effusion", ("not mentioned", False, ["PASSED_OVER"])),
        ("entailment", "There is no pleural collection.", "pleural effusion", ("not mentioned", False, [])),
        ("entailment", "There is a pleural plaque.", "pleural effusion", ("not mentioned", False, ["PASSED_OVER"])),
        ("entailment", "There is emphysema.", "COPD", ("not mentioned", False, ["PASSED_OVER"])),
        ("entailment", "An infarct.", "acute infarct", ("not mentioned", False, ["INCOMPLETE", "PASSED_OVER"])),
    ],
)  # fmt: skip
def test_other_words_count_only_if_the_lexicon_and_the_model_both_point_to_them(says, text, name, read):
    label, verified, doubts = with_search(says, text, name)
    assert (label, verified, sorted(doubts)) == read


@pytest.mark.real
def test_parts_that_the_rules_cannot_tie_together_are_a_doubt():
    text = "Enlarged, avid, hot and very tender lymph nodes."
    assert with_search("neutral", text, "lymphadenopathy") == ("not mentioned", False, ["PASSED_OVER"])


@pytest.mark.real
def test_a_normal_part_does_not_end_the_search():
    text = "The lateral meniscus is normal. The medial meniscus is shredded."
    assert with_search("entailment", text, "meniscal tear") == ("absent", True, ["PASSED_OVER"])


@pytest.mark.real
def test_a_name_that_the_lexicon_lacks_finds_similar_wording_with_a_doubt(default_model):
    text = "She has webbed fingers. No pneumothorax."
    (bare,), (listed,) = (
        default_model(text, findings={"webbing of the digits": terms}) for terms in ([], ["syndactyly"])
    )
    assert (bare["label"], bare["verified"], listed["label"]) == ("present", True, "not mentioned")
    assert "was taken to mean it" in bare["doubts"][0] and "may mean it" in listed["doubts"][0]


@pytest.mark.real
@pytest.mark.parametrize(
    ("text", "findings", "label"),
    [
        ("There is pulmonary oedema.", ["edema"], "present"),
        ("No haemorrhage.", ["hemorrhage"], "absent"),
        ("Small left effusion.", ["pleural effusion"], "present"),
        ("Small pericardial effusion.", ["pleural effusion"], "not mentioned"),
        ("There is biapical pleural thickening. Mild emphysema.", ["pneumothorax", "edema"], "not mentioned"),
        ("There are emphysematous changes.", {"emphysema": {"exact": True}}, "not mentioned"),
    ],
)
def test_other_wording_counts_only_for_the_same_thing(default_model, text, findings, label):
    assert {prediction["label"] for prediction in default_model(text, findings=findings)} == {label}


@pytest.mark.real
def test_the_model_reads_what_no_rule_knows(default_model):
    (prediction,) = default_model("The scan disproves a fracture.", findings=["fracture"])
    assert (prediction["label"], prediction["mentions"][0]["by"]) == ("absent", "model")

"""Numbers and choices in the pipeline. The tables are model-written, and have the value that each text states."""

import json
from pathlib import Path

import pytest
from datasets import Dataset, Features, Value
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.data.findings import load_findings
from rationale_hf.data.readable import readable
from rationale_hf.probe.nothing import NoModel
from rationale_hf.results.doubts import Doubt, kind_of
from rationale_hf.results.doubts import quoted as quoted_in
from tests.probe.test_server import scripted

HERE = Path(__file__).parent
COLUMNS = json.loads((HERE / "columns.json").read_text(encoding="utf-8"))
CASES = [line.split("\t") for line in (HERE / "values.tsv").read_text(encoding="utf-8").splitlines()[1:]]
STUDIES = [line.split("\t") for line in (HERE / "studies.tsv").read_text(encoding="utf-8").splitlines()[1:]]
HEADER, *REPORTS = (line.split("\t") for line in (HERE / "pathology.tsv").read_text(encoding="utf-8").splitlines())
KINDS = (
    "tumour size", "deep margin", "specimen weight", "positive nodes", "nodes examined", "low ejection fraction",
    "diastolic blood pressure", "platelets", "temperature", "Clark level", "side", "grade", "pT", "ER", "margins",
)  # fmt: skip
RULES = EvidenceExtractionPipeline(NoModel(), findings={name: COLUMNS[name] for name in KINDS}, reader="rules")
SIZE = {"tumour size": COLUMNS["tumour size"]}


def read(text, name, **changes):
    (prediction,) = RULES(text, findings={name: COLUMNS.get(name, {}) | changes})
    return prediction


def value_of(prediction):
    return prediction["value"] and prediction["value"]["value"]


@pytest.mark.parametrize(("name", "right", "text"), CASES)
def test_the_value_is_the_named_things_and_is_verified(name, right, text):
    prediction = read(text := text.replace("⏎", "\n"), name)
    expected = None if not right else right if "choices" in COLUMNS[name] else pytest.approx(float(right), abs=0.01)
    assert value_of(prediction) == expected
    if value := prediction["value"]:
        assert prediction["verified"] and text[value["start"] : value["end"]] == value["text"]


@pytest.mark.parametrize(("name", "kind", "right", "text"), STUDIES)
def test_a_column_needs_only_its_name_and_its_unit_or_choices(name, kind, right, text):
    entry = {"choices": kind.split("; ")} if ";" in kind else {"unit": kind.replace("number", "")}
    entry = load_findings(kind)[name] if kind in ("pathology", "brain-features") else entry
    (prediction,) = RULES(text.replace("⏎", "\n").replace("⇥", "\t"), findings={name: entry})
    expected = None if not right else right if "choices" in entry else pytest.approx(float(right), rel=0.01)
    assert (value_of(prediction), prediction["verified"] or not right) == (expected, True)


@pytest.mark.parametrize(
    ("name", "entry", "text", "quoted"),
    [("C-reactive protein", {"unit": "mg/dL"}, "Reactive C protein 17.4 mg/dL.", "17.4 mg/dL"),
     ("furosemide daily dose", {"unit": "mg"}, "Furosemide 40 mg twice daily.", "40 mg"),
     ("cryptococcal antigen", {"choices": ["positive", "negative"]}, "Cryptococcal titre high.", "Cryptococcal"),
     ("stroke type", {"choices": ["ischemic", "hemorrhagic"]}, "A stroke, and ischemic heart disease.", "ischemic"),
     ("heart rate", {"unit": "/min"}, "Pacemaker set to DDD, lower rate 60 bpm.", "60 bpm"),
     ("weight", {"unit": "kg"}, "Weight down 3 kg.", "3 kg"),
     ("day 7 CRP", {"unit": "mg/L"}, "CRP was 120 mg/L on day 3.", "120 mg/L"),
     ("liver involvement", {"choices": ["yes", "no"]}, "Liver involved by steatosis.", "Liver involved"),
     ("depth of invasion", {"choices": ["submucosa", "serosa"]}, "It invades through the submucosa.", "submucosa")],
)  # fmt: skip
def test_a_value_that_is_not_taken_leaves_a_doubt_with_its_words(name, entry, text, quoted):
    (prediction,) = RULES(text, findings={name: entry})
    assert (prediction["value"], list(map(quoted_in, prediction["doubts"]))) == (None, [quoted])


@pytest.mark.parametrize(
    ("name", "entry", "text"),
    [("margin status", {"choices": ["positive", "negative"]}, "Distal margin free. Tumour runs along the deep margin."),
     ("grade", {"choices": ["1", "2", "3"]}, "Scar only. The prior biopsy showed a poorly differentiated carcinoma."),
     ("tumour size", {"unit": "mm"}, "Kidney with tumor, 12 x 7 x 5 cm, is received."),
     ("tumour size", {"unit": "mm"}, "Tumor submitted for banking measures 1 x 1 cm."),
     ("mode of delivery", {"choices": ["vaginal", "cesarean"]}, "Plans vaginal delivery.")],
)  # fmt: skip
def test_a_guess_has_a_doubt(name, entry, text):
    (prediction,) = RULES(text, findings={name: entry})
    assert prediction["doubts"]


@pytest.mark.parametrize("row", REPORTS, ids=lambda row: row[-1][:60])
def test_the_pathology_list_reads_other_organs(row):
    """An empty cell is not checked."""
    right = {name: cell for name, cell in zip(HEADER[:-1], row, strict=False) if cell}
    values = {p["query"]: value_of(p) for p in RULES(row[-1], findings="pathology") if p["query"] in right}
    assert {n: f"{v:g}" if isinstance(v, float) else v or "none" for n, v in values.items()} == right


@pytest.mark.parametrize(
    ("name", "entry", "text", "quoted"),
    [("IAP", {"unit": "mmHg"}, "The abdomen's pressure was 28 mmHg.", "28 mmHg"),
     ("IOP", {"unit": "mmHg"}, "Blood pressure 120 mmHg.", None),
     ("liver stiffness", {"unit": "kPa"}, "Median stiffness 12 kPa, and 9 kPa in the spleen.", "12 kPa"),
     ("change", {}, "The nodule has progressed.", "nodule"),
     ("change", {}, "A nodule is seen.", None),
     ("tumour grade", {}, "High grade carcinoma.", "grade"),
     ("CRP", {"unit": "mg/L"}, "CRP was raised.", None)],
)  # fmt: skip
def test_what_may_be_the_value_in_other_words_is_a_doubt(name, entry, text, quoted):
    prediction = read(text, name, **entry)
    assert (prediction["value"], list(map(quoted_in, prediction["doubts"]))) == (None, [quoted] * bool(quoted))


@pytest.mark.parametrize(
    ("name", "entry", "text", "value", "doubted"),
    [("lumbar lordosis", {"unit": "degrees"}, "Lumbar lordosis -42 degrees.", -42, True),
     ("volar tilt", {"unit": "degrees"}, "Volar tilt -10 degrees.", -10, False),
     ("CRP", {"unit": "mg/L"}, "CRP 48.", None, True),
     ("LVEF", {"unit": "%"}, "In 2015 her LVEF was 60%.", 60, True),
     ("LVEF", {"unit": "%", "when": "ever"}, "In 2015 her LVEF was 60%.", 60, False),
     ("LVEF", {"unit": "%"}, "In 2015 she was admitted with an LVEF of 30%.", 30, False),
     ("INR", {"unit": ""}, "She can go home when her INR is 2.5.", 2.5, True),
     ("sertraline dose", {"unit": "mg"}, "She took 30 tablets of sertraline 50 mg.", 50, True),
     ("sertraline dose", {"unit": "mg"}, "The usual dose of sertraline is 50 mg.", 50, True),
     ("nuclear grade", {"choices": ["1", "2", "3"]}, "Adenocarcinoma, histologic grade 2.", "2", True),
     ("PI-RADS", {"choices": ["2", "3", "4"]}, "No lesion of PI-RADS 3 or higher.", "3", True),
     ("size", {"unit": "mm"}, "A 2.3 cm mass.", 23, True),
     ("tumour size", {"unit": ""}, "The tumour measures 2.3 cm.", None, True),
     ("preoperative LVEF", {"unit": "%"}, "LVEF 45%.", 45, True),
     ("preoperative LVEF", {"unit": "%"}, "Postoperative LVEF 45%.", None, True),
     ("discharge NYHA class", {"choices": ["II", "IV"]}, "On admission she was NYHA class IV.", None, True),
     ("metformin frequency", {"choices": ["daily", "weekly"]}, "Metformin twice daily.", None, True),
     ("stroke", {"choices": [0, 1]}, "History of stroke.", None, True),
     ("diabetes", {"choices": {"0": ["no"], "1": ["yes"]}}, "PMH: diabetes.", "1", False),
     ("sex", {"choices": {"1": ["male"], "2": ["female"]}}, "A 60-year-old woman.", "2", False),
     ("EGFR mutation", {"choices": {"positive": ["mutated"], "negative": []}}, "KRAS mutated.", None, False),
     ("stage", {"choices": ["II", "III"]}, "Lung cancer. Hypertension, stage 2.", "II", True),
     ("histologic grade", {"choices": ["2", "3"]}, "Rectal cancer. ASA grade 3.", "3", True),
     ("histologic grade", {"choices": ["2", "3"]}, "Sarcoma. FNCLCC grade 3.", "3", False),
     ("pT", {"choices": ["T2", "T3"]}, "It would be pT3 if the pleura were involved.", "T3", True),
     ("age", {"unit": "years"}, "He has a 10-year-old pacemaker.", 10, True),
     ("age", {"unit": "years"}, "A 60-year-old diabetic man.", 60, False),
     ("systolic blood pressure", {"unit": "mmHg"}, "Ankle systolic pressure 80 mmHg.", 80, True),
     ("nodes examined", {"unit": ""}, "Three positive nodes and nine negative nodes.", 9, True),
     ("T-score", {"unit": ""}, "T-score - 3.1", 3.1, True),
     ("muscle invasion", {"terms": ["muscularis propria"], "choices": ["yes", "no"]},
      "Muscularis propria is present and is invaded.", "yes", False),
     ("muscle invasion", {"terms": ["muscularis propria"], "choices": ["yes", "no"]},
      "Muscularis propria is present and is not invaded.", "no", True)],
)  # fmt: skip
def test_a_guess_has_a_doubt_and_a_plain_reading_has_none(name, entry, text, value, doubted):
    (prediction,) = RULES(text, findings={name: entry})
    assert (value_of(prediction), bool(prediction["doubts"])) == (value, doubted)


def test_two_names_for_one_measure_keep_their_own_terms():
    findings = {"size_mm": {"terms": ["cyst"], "unit": "mm"}, "size (mm)": {"terms": ["stone"], "unit": "mm"}}
    assert list(map(value_of, RULES("A 9 mm cyst. A 4 mm stone.", findings=findings))) == [9, 4]


def test_a_value_has_the_contracts_keys_and_a_finding_has_none():
    mass, size = RULES("No cyst. A mass <2 cm.", findings={"mass": [], **SIZE})
    assert size["value"] == {"value": 20, "unit": "mm", "text": "<2 cm", "start": 16, "end": 21, "bound": "<"}
    assert ([unit["text"] for unit in size["evidence"]], "value" in mass) == (["A mass <2 cm."], False)


@pytest.mark.parametrize(
    ("text", "label"),
    [("LVEF 35%", "present"), ("LVEF 40%", "absent"), ("LVEF <40%", "present"), ("LVEF <50%", "uncertain"),
     ("LVEF >55%", "absent"), ("LVEF 35-45%", "uncertain"), ("LVEF 20-25%", "present"), ("Normal.", "not mentioned")],
)  # fmt: skip
def test_a_threshold_turns_a_number_into_an_answer(text, label):
    assert read(text, "low ejection fraction")["label"] == label


@pytest.mark.parametrize(("above", "below", "labels"), [(5, 3.5, "pap"), (3.5, 5, "apa")])
def test_two_thresholds_mean_outside_or_inside(above, below, labels):
    said = [read(f"Potassium {n} mmol/L", "potassium", above=above, below=below)["label"][0] for n in (3, 4, 6)]
    assert "".join(said) == labels


@pytest.mark.parametrize(
    ("name", "text", "doubt"),
    [("tumour size", "The mass measures 2.1.", "“2.1” has no unit"),
     ("ferritin", "Ferritin 30 pmol/L.", "the unit of “30 pmol/L” is unknown, or cannot be converted")],
)  # fmt: skip
def test_a_missing_or_unknown_unit_is_a_doubt_and_no_guess(name, text, doubt):
    prediction = read(text, name)
    assert (prediction["label"], prediction["value"], prediction["doubts"]) == ("uncertain", None, [doubt])


@pytest.mark.parametrize(
    ("name", "text", "value", "doubts"),
    [("nodes examined", "A. Two lymph nodes, negative.\nB. Two lymph nodes, negative.", 2,
      ["several parts of the specimen have a count, and these were not added up"]),
     ("nodes examined", "A. Two lymph nodes.\nB. Nine lymph nodes.\nNumber of nodes examined: 11", 11, []),
     ("ferritin", "Ferritin: see the table.", None, ["“Ferritin” is named, but no value could be read for it"]),
     ("ferritin", "Ferritin is pending.", None, []),
     ("tumour size", "A firm area of 4 x 3 cm. Diagnosis: carcinoma.", None,
      ["“4 x 3 cm” may be its value, but seems to be another thing's"]),
     ("tumour size", "Tumour size: 3 cm. The tumour is 2.5 cm.", 30, []),
     ("tumour size", "Tumour size: 3 cm. The tumour is 4 cm.", 30, ["the report also gives “4 cm”"]),
     ("creatinine", "Creatinine 1.2", 1.2, ["“1.2” has no unit"]),
     ("hb", "Hb 25", None, ["“25” has no unit"])],
)  # fmt: skip
def test_a_doubt_marks_what_may_have_been_missed_and_nothing_else(name, text, value, doubts):
    prediction = read(text, name, unit=COLUMNS.get(name, {"unit": "g/L"})["unit"])
    assert (value_of(prediction), prediction["doubts"]) == (value, doubts)


@pytest.mark.parametrize(("pick", "value"), [(None, 9), ("first", 5), ("last", 7), ("smallest", 5), ("largest", 9)])
def test_pick_chooses_among_values_and_their_difference_is_a_doubt(pick, value):
    prediction = read("A 5 mm nodule. A 9 mm nodule. A 7 mm nodule.", "tumour size", pick=pick)
    assert value_of(prediction) == value and prediction["verified"]
    assert prediction["doubts"][0].startswith("the report also gives")


def test_an_arrow_is_no_bound():
    assert read("GCS 7 -> 14", "GCS", pick="last")["value"]["text"] == "14"


def test_a_denied_thing_is_absent_and_an_addendum_overrules():
    assert (read("No mass.", "tumour size")["label"], read("A mass.", "tumour size")["label"]) == (
        "absent",
        "not mentioned",
    )
    assert value_of(read("A 3 cm mass.\n\nADDENDUM: The mass measures 2 cm.", "tumour size")) == 20


def test_given_evidence_with_another_value_is_not_verified():
    source = {"text": "A 3 cm mass. A 1 cm mass.", "evidence": ["A 1 cm mass."]}
    (prediction,) = RULES(source, findings=SIZE, select="given")
    assert (value_of(prediction), prediction["verified"]) == (30, False)


@pytest.mark.parametrize("names", [["tumour size"], ["side"], ["tumour size", "side"]])
def test_features_hold_every_value(names):
    extract = EvidenceExtractionPipeline(
        NoModel(), findings={"cyst": []} | {n: COLUMNS[n] for n in names}, reader="rules"
    )
    features = Features({"text": Value("string"), "found": extract.features})
    rows = Dataset.from_dict({"text": ["Clear.", "A left mass of 2 cm."]})
    rows = rows.map(lambda row: {"found": extract(row["text"])}, features=features)
    assert [value_of(p) for p in rows[1]["found"]] == [None, *({"side": "left"}.get(name, 20) for name in names)]


@pytest.mark.parametrize(
    ("affirmed", "value", "doubt"),
    [
        ("3 cm", 30, None),
        ("9 cm", 90, "the rules and the model disagree"),
        ("7 cm", 30, "the model does not confirm it"),
    ],
)
def test_a_language_model_only_chooses_among_the_candidates(affirmed, value, doubt):
    with scripted() as script:
        script.tokens = lambda said, _: {"yes": 0.9, "no": 0.1} if f"“{affirmed}”" in said else {"no": 0.9, "yes": 0.1}
        extract = EvidenceExtractionPipeline(Server(script.url, "ours"), findings=SIZE)
        (prediction,) = extract("A 3 cm mass. The growth is 9 cm.")
    assert (value_of(prediction), prediction["verified"]) == (value, True)
    assert prediction["doubts"][:1] == [doubt] * bool(doubt) or doubt in prediction["doubts"]


@pytest.mark.parametrize(
    ("text", "value", "doubt"),
    [("A mass. The cyst measures 9 cm.", None, "“9 cm” may be its value, but seems to be another thing's"),
     ("A metastatic mass measures 9 cm.", 90,
      "“9 cm” was taken as its value, although the text does not say so outright")],
)  # fmt: skip
def test_a_language_model_alone_cannot_give_another_things_number(text, value, doubt):
    with scripted() as script:
        script.tokens = lambda *_: {"yes": 0.9, "no": 0.1}
        (prediction,) = EvidenceExtractionPipeline(Server(script.url, "ours"), findings=SIZE)(text)
    assert (value_of(prediction), prediction["doubts"]) == (value, [doubt])


def test_values_stand_beside_a_models_findings(nli_folder):
    extract = pipeline("evidence-extraction", model=str(nli_folder), findings={**SIZE, "mass": []}, shortlist=False)
    size, mass = extract("There is a 2 cm mass.", method="occlusion")
    assert (value_of(size), size["words"], mass["query"]) == (20, None, "mass")


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"unit": "blorps"}, "no unit that is known"), ({"below": 4}, "needs a `unit`"), ({"pick": "first"}, "no `unit`"),
     ({"unit": "mm", "choices": ["a"]}, "both"), ({"unit": "mm", "above": "x"}, "must be a number"),
     ({"choices": {"left": ["l"], "lower": ["L"]}}, "stands for both"), ({"across": "largest"}, "no `unit`"),
     ({"choices": {}}, "must map"), ({"unit": "mm", "pick": "mean"}, "one of first")],
)  # fmt: skip
def test_a_bad_entry_is_refused(entry, message):
    with pytest.raises(ValueError, match=message):
        load_findings({"size": entry})


def test_a_default_is_left_out_of_an_entry():
    assert load_findings({"mass": {"across": "any", "unit": None}}) == {"mass": {"terms": [], "except": []}}


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [("pathology", "Left breast: carcinoma, grade II, 2.2 cm. Stage pT2NOMX.", ["left", 22, "2", "T2", "N0"]),
     ("vitals", "A 60-year-old man. BP 138/84 mmHg, pulse 72 bpm, SpO2 97%.", [60, 72, 138, 84, 97]),
     ("brain-features", "A solitary left lesion is T1 hypointense and T2 hyperintense, with restricted diffusion.",
      ["increased", "decreased", "decreased", "single", "left"])],
)  # fmt: skip
def test_the_shipped_lists(name, text, values):
    assert [value_of(p) for p in RULES(text, findings=name) if p.get("value")] == values


PIECES = "mass|BP|LVEF|grade|left|pT2|0|3|2,5|1/2|x|-|cm|%|°C|mg/dL|10^9/L|mEq|from|to|and|is|(|)|.|,|:|\n|<|ſix|ft|K"
PIECES += "|nodes|of|no|negative|margin|Clark|III|ER|+|g|9 800|0. 8|single"


@given(st.lists(st.sampled_from(PIECES.split("|")), min_size=1, max_size=14), st.sampled_from([" ", ""]))
def test_any_value_is_quoted_from_the_text(pieces, space):
    text = space.join(pieces)
    for value in filter(None, (prediction["value"] for prediction in RULES(text))):
        assert value["text"] and text[value["start"] : value["end"]] == value["text"]


@pytest.mark.parametrize(
    ("name", "unit", "text", "right"),
    [
        ("baseline creatinine", "mg/dL", "Creatinine 2.4 mg/dL (baseline 1.2 mg/dL).", 1.2),
        ("patient age", "years", "A 67-year-old man presented.", 67),
        ("Ki-67 index", "%", "Ki67 proliferation index is approximately 20%.", 20),
    ],
)
def test_a_name_is_understood_as_a_protocol_words_it(name, unit, text, right):
    assert value_of(read(text, name, unit=unit)) == right


@pytest.mark.parametrize(("thing", "size"), [("mass", 3.1), ("nodule", None)])
def test_a_thing_that_is_never_called_a_tumour_has_a_doubt_and_only_a_mass_gives_its_size(thing, size):
    prediction = read(f"The {thing} measures 3.1 cm.", "tumor size", unit="cm")
    assert (prediction["value"] or {}).get("value") == size
    assert "3.1 cm" in prediction["doubts"][0]


@pytest.mark.parametrize(("name", "right"), [("sodium", 128), ("last sodium", 134), ("admission potassium", 5.6)])
def test_an_exported_tables_reference_is_no_result(name, right):
    rows = [
        ("Test", "Reference range", "On admission", "Day 3"),
        ("Sodium (mmol/L)", "135-145", "128", "134"),
        ("Potassium (mmol/L)", "3.4-5.0", "5.6", "4.4"),
    ]
    html = "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"
    (prediction,) = RULES(readable(html), findings={name: {"unit": "mmol/L"}})
    assert (value_of(prediction), prediction["verified"]) == (right, True)


@pytest.mark.parametrize(
    ("name", "unit", "text"),
    [("hemoglobin", "g/dL", "Hb 13.9 g/L."), ("white cell count", "10^9/L", "WBC 9,800/mL.")],
)
def test_a_slip_in_the_reports_own_unit_is_doubted(name, unit, text):
    (prediction,) = RULES(text, findings={name: {"unit": unit}})
    assert [Doubt(kind_of(doubt)) for doubt in prediction["doubts"]] == [Doubt.IMPLAUSIBLE]


@pytest.mark.parametrize(
    ("name", "entry", "text"),
    [("positive nodes", {"unit": ""}, "Right pelvic nodes: 2 of 6 positive. Left pelvic nodes: 2 of 6 positive."),
     ("nodes examined", {"unit": ""}, "Level 2: 0/5 lymph nodes. Level 3: 1/5 lymph nodes."),
     ("side", {"choices": ["left", "right", "bilateral"]}, "Uterus with bilateral adnexa, hysterectomy: carcinoma."),
     ("age", {"unit": "years"}, "She was diagnosed with lupus when she was 23 years old."),
     ("histologic type", {"choices": ["serous", "squamous"]}, "Adenocarcinoma with squamous differentiation."),
     ("margins", {"choices": ["positive", "negative"]}, "Tumor is cut across. All other margins are negative."),
     ("in-hospital mortality", {"choices": ["yes", "no"]}, "She was discharged home.")],
)  # fmt: skip
def test_a_value_that_is_guessed_has_a_doubt(name, entry, text):
    (prediction,) = RULES(text, findings={name: entry})
    assert prediction["value"] and prediction["doubts"]

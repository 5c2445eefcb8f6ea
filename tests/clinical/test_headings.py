"""A heading means the same in every layout, and is known by its words and not as a string."""

import pytest

from tests.support.tiny import rules_alone

LAYOUTS = [
    "{name}: {body}",
    "{name}:\n{body}",
    "{name}\n{body}",
    "{name}\n-----\n{body}",
    "{name} - {body}",
    "{name}\t{body}",
    "{name}     {body}",
    "{number}. {name}: {body}",
    "- {name}: {body}",
    "## {name}\n{body}",
    "**{name}**\n{body}",
    "[{name}]\n{body}",
    "[{name}] {body}",
    "=== {name} ===\n{body}",
]
ORGANS = [
    ("Liver", "Normal in size. Simple cyst, 12 mm."),
    ("Gallbladder", "Well distended. No stones."),
    ("Spleen", "Enlarged, 15 cm."),
    ("Kidneys", "Normal in size. No cyst. There is a 5 mm stone."),
]
ANSWERS = {
    "liver cyst": "present",
    "hepatomegaly": "absent",
    "gallstones": "absent",
    "splenomegaly": "present",
    "splenic cyst": "not mentioned",
    "renal cyst": "absent",
    "kidney stone": "present",
}
SET_ASIDE = [
    "Family Cancer History",
    "Family/Genetic History",
    "FamHx",
    "Study indication",
    "Additional clinical information",
    "History provided",
    "Reason For Visit/Exam",
    "Signs and symptoms",
    "Pre-op diagnosis",
    "Past Medical and Surgical History",
    "When to call your doctor",
    "Risks discussed",
]


def laid_out(layout, parts):
    return "\n".join(layout.format(name=name, body=body, number=at) for at, (name, body) in enumerate(parts, 1))


def answers(text, findings):
    return {p["query"]: (p["label"], p["doubts"]) for p in rules_alone()(text, findings=list(findings))}


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_organs_heading_places_what_stands_under_it(layout, case):
    text = laid_out(layout, [(case(name), body) for name, body in ORGANS])
    assert answers(text, ANSWERS) == {name: (answer, []) for name, answer in ANSWERS.items()}


@pytest.mark.parametrize("name", SET_ASIDE)
def test_a_heading_sets_aside_its_own_section_and_no_more(name):
    for layout in (layout for layout in LAYOUTS if not layout.startswith("- ")):
        text = laid_out(layout, [(name, "Pulmonary embolism."), ("Findings", "There is a small effusion.")])
        found = answers(text, ["pulmonary embolism", "effusion"])
        assert (found["pulmonary embolism"][0], found["effusion"]) == ("not mentioned", ("present", [])), layout


@pytest.mark.parametrize("name", ["Ruled out:", "The following were not seen:", "## Negative for", "Denies"])
def test_a_heading_may_deny_its_list(name):
    found = answers(f"{name}\n- Fever\n- Cough\n\nThere is a rash.", ["fever", "cough", "rash"])
    assert [label for label, _ in found.values()] == ["absent", "absent", "present"]


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("No fever\n- Cough", "cough"),
        ("**No acute findings**\nSmall effusion.", "effusion"),
        ("Pneumothorax\nAbsent\nEffusion\nPresent", "effusion"),
        ("Medications:\n- Aspirin\n- Indication: stroke\n- Warfarin", "warfarin"),
        ("PMH - gout. On examination there is a rash.", "rash"),
        ("Liver - normal. Kidneys - normal size. There is a 5 mm stone.", "kidney stone"),
        ("## Family history\nStroke\n## Cardiovascular\nAtrial fibrillation", "atrial fibrillation"),
        ("Additional history: Fever.\nExam: Clear lungs.", "fever"),
        ("Signs and symptoms: Fever.\nExam: Clear lungs.\nResults: Normal.", "fever"),
        ("PREOPERATIVE DIAGNOSIS: Appendicitis.\nPOSTOPERATIVE DIAGNOSIS: Same.", "appendicitis"),
        ("PRE-OP DIAGNOSIS: Colon cancer. GROSS DESCRIPTION. A polyp is seen. DIAGNOSIS: Benign.", "polyp"),
    ],
)
def test_what_only_looks_set_aside_is_present(text, finding):
    assert answers(text, [finding]) == {finding: ("present", [])}


def test_the_diagnosis_before_an_operation_gives_way_to_the_one_after_it():
    text = "PREOPERATIVE DIAGNOSIS: Appendicitis.\nPOSTOPERATIVE DIAGNOSIS: Ruptured ovarian cyst."
    label, doubts = answers(text, ["appendicitis"])["appendicitis"]
    assert (label, len(doubts)) == ("not mentioned", 1)


def test_the_referral_completes_a_finding_that_the_report_has_in_part():
    text = "PRE-OP DIAGNOSIS: Cecal cancer.\nDIAGNOSIS: Colon, resection. Adenocarcinoma."
    (found,) = rules_alone()(text, findings=["cecal cancer"])
    assert (found["label"], found["verified"], len(found["doubts"])) == ("present", True, 1)
    assert found["evidence"][0]["text"] == "PRE-OP DIAGNOSIS: Cecal cancer."


@pytest.mark.parametrize("layout", ["{letter}. {part}:", "{part}:", "Part {letter}: {part}", "({letter}) {part}"])
def test_a_specimens_line_places_its_diagnoses(layout):
    parts = {
        "Stomach, antrum, biopsy": "- Chronic active inflammation\n- Negative for dysplasia",
        "Colon, sigmoid, polypectomy": "- Tubular adenoma",
        "Esophagus, distal, biopsy": "- Reactive change\n- Ulcer",
    }
    lines = (
        f"{layout.format(letter=letter, part=part)}\n{parts[part]}" for letter, part in zip("ABC", parts, strict=True)
    )
    right = {
        "gastritis": "present",
        "gastric dysplasia": "absent",
        "colon adenoma": "present",
        "esophageal ulcer": "present",
    }
    assert answers("FINAL DIAGNOSIS:\n" + "\n".join(lines), right) == {
        name: (label, []) for name, label in right.items()
    }


def test_a_heading_with_several_organs_leaves_a_doubt_about_which():
    found = answers("Liver and spleen: Normal in size. There is a cyst.", ["splenic cyst"])["splenic cyst"]
    assert (found[0], len(found[1])) == ("present", 1)

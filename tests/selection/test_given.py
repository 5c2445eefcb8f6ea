import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import pipeline

import rationale_hf
from rationale_hf.claims.quotes import Quotes
from rationale_hf.clinical.finder import Finder
from rationale_hf.text.document import to_document
from tests.support import tiny
from tests.support.processes import ROOT
from tests.support.reviewing import write_sheet
from tests.support.tiny import CUE, R

SENTENCES = [
    "There is a 13.5 cm “non-enhancing” mass at T12.",
    "No pleural effusion or pneumothorax.",
    "Fracture is not seen.",
    "The patient's nodule is <5 mm and measures -20 HU.",
    "There is no evidence of edema, but a small scar persists.",
    "The drug did not lower mortality in 3-5 years.",
    "The heart is enlarged\nand the ﬁssure is thick.",
    "The mass can't be biopsied.",
]
TEXT = " ".join(SENTENCES)
FINDER = Finder()


def supplied(evidence, text=TEXT):
    document = to_document({"text": text, "evidence": evidence})
    result = Quotes(document, FINDER, "en").supplied(document.units())
    return list(result.units), result.unplaced


@pytest.mark.parametrize(
    ("quote", "units"),
    [
        ("\"there is a 13.5cm  'non‑enhancing' MASS\"", [0]),
        ("... a 13.5 cm non-enhancing mass …", [0]),
        ("no pleural effusion", [1]),
        ("The patient’s nodule is < 5 mm", [3]),
        ("a small scar persists", [4]),
        ("No evidence of edema.", [4]),
        ("The heart is enlarged and the fissure is thick", [6]),
        (f"{SENTENCES[0]} {SENTENCES[2]}", [0, 2]),
        (f"{SENTENCES[1]}\n{SENTENCES[2]}", [1, 2]),
        (json.dumps([SENTENCES[5], "small scar"]), [4, 5]),
    ],
)
def test_a_quote_is_found_despite_its_typing(quote, units):
    assert supplied(quote) == (units, [])


@pytest.mark.parametrize(
    "quote",
    [
        "There is a 12.5 cm non-enhancing mass",
        "3.5 cm",
        "5 cm",
        "There is a 13",
        "There is a 135 cm",
        "enhancing mass",
        "mass at T1",
        "Pleural effusion or pneumothorax.",
        "pneumothorax",
        "Fracture is seen.",
        "Fracture",
        "5 mm",
        "20 HU",
        "There is evidence of edema",
        "evidence of edema",
        "There is ... edema",
        "lower mortality",
        "5 years",
        "The mass can",
        "The drug did not lower mortality.",
        "art is enlarged",
        "...",
    ],
)
def test_an_altered_quote_is_never_placed(quote):
    assert supplied([quote]) == ([], [quote])


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("A non-\nenhancing mass.", "enhancing mass"),
        ("A non enhancing mass.", "enhancing mass"),
        ("T-score:\n-2.5 at hip", "2.5 at hip"),
        ("Tumour is ER+ and HER2-.", "Tumour is ER+ and HER2"),
        ("(-) fever", "fever"),
        ("a 3·5 cm mass", "5 cm mass"),
        ("Platelets 150 000 today.", "Platelets 150"),
        ("a nodule of less than 5 mm", "5 mm"),
        ("a 3 - 5 mm nodule", "5 mm nodule"),
        ("Dose 5 mg/kg daily.", "Dose 5 mg"),
        ("It is near, but not in, bone.", "It is near, but not in, ."),
        ("Change: 5 mm", "- 5 mm"),
    ],
)
def test_a_cut_that_changes_a_word_or_a_number_is_not_placed(text, quote):
    assert supplied([quote], text) == ([], [quote]) and supplied([text], text)[1] == []


@pytest.mark.parametrize(
    "quote",
    ['"{}", "{}"', "- {}\n- {}", "1. {}\n2. {}", "**{}** {}", '[{{"quote": "{}", "answer": "no"}}, "[...] {}"]'],
)
def test_quotes_as_language_models_list_them(quote):
    assert supplied(quote.format(*SENTENCES[1:6:4])) == ([1, 5], [])


def test_evidence_under_an_unknown_name_is_not_passed_in_silence():
    with pytest.warns(UserWarning, match="under 'effusions' is not checked"):
        assert supplied({"effusions": "pleural"}) == ([], [])


def test_a_list_under_a_denial_cannot_be_quoted_bare():
    assert supplied("Effusion", "No evidence of:\n- Effusion\n- Edema") == ([], ["Effusion"])


def test_no_change_denies_the_change_and_not_the_finding():
    text = "No significant change in the pneumothorax."
    result = [
        supplied(quote, text)[0] for quote in ("significant change", "change in the pneumothorax", "pneumothorax")
    ]
    assert result == [[], [], [0]]


def test_the_place_that_is_not_denied_is_taken():
    assert supplied("effusion", "No effusion on the left. There is an effusion on the right.") == ([1], [])


def test_of_several_sentences_only_the_made_up_one_is_listed():
    assert supplied(f"{SENTENCES[2]} There is a tumour.") == ([2], ["There is a tumour."])


def test_spans_and_indices_are_taken_and_checked():
    assert supplied([{"start": 0, "end": 5}, 2, [len(TEXT) - 3, len(TEXT)]]) == ([0, 2, 7], [])
    assert supplied([{"start": 0, "end": 5, "text": "small scar"}]) == ([4], [])
    assert supplied([{"start": 0, "end": 5, "text": "tumour"}]) == ([], ["tumour"])
    for wrong in (99, {"start": 5, "end": 9999}, 1.5):
        with pytest.raises(ValueError, match=r"sentence 99|A span must be"):
            supplied([wrong])


@given(st.integers(0, len(SENTENCES) - 1), st.data())
def test_a_sentence_with_a_word_changed_inside_is_not_placed(index, data):
    words = SENTENCES[index].split()
    assert supplied(" \n".join(words).upper()) == ([index], [])
    words[data.draw(st.integers(1, len(words) - 2))] = data.draw(st.sampled_from(["", "7", "never"]))
    assert supplied([" ".join(words)])[0] == []


def test_given_evidence_is_judged_and_not_searched_for(classifier):
    rows = [
        {"text": R, "evidence": e} for e in (["3 CM left frontal mass"], ["sinuses are clear", "a 4 cm mass"], None)
    ]
    (right,), (wrong,), (none,) = classifier(rows, select="given")
    assert (tiny.texts(right["evidence"]), right["verified"], right["necessary"]) == ([CUE], True, True)
    assert right["scores"]["evidence_only"] == pytest.approx(classifier(CUE)[0]["score"], abs=1e-5)
    assert (tiny.texts(wrong["evidence"]), wrong["verified"]) == (["The sinuses are clear."], False)
    assert (right["unplaced"], wrong["unplaced"], none["evidence"], none["verified"]) == (
        [],
        ["a 4 cm mass"],
        [],
        False,
    )
    assert "Not in the text.</strong> “a 4 cm mass”" in rationale_hf.to_html([R], [[wrong]])
    assert "unplaced" not in classifier(rows[0])[0]
    with pytest.raises(ValueError, match="comes with each text"):
        classifier(R, select="given")


def test_a_made_up_quote_does_not_verify_an_answer_that_needs_no_text():
    extract = tiny.extractor(tiny.fix_logits(tiny.model(), [0, 5]), select="given")
    (prediction,) = extract({"text": R, "evidence": "There is a tumour."})
    assert (prediction["hollow"], prediction["verified"], prediction["necessary"]) == (True, False, False)


def test_evidence_for_a_label_that_does_not_hold_stays_as_given(classifier):
    (prediction,) = classifier({"text": R, "evidence": {"no": [0], "yes": [1]}}, select="given", labels="no")
    assert (tiny.texts(prediction["evidence"]), prediction["verified"]) == (["No acute infarct."], False)


def test_an_entitys_given_words(tagger):
    result = tagger(
        [{"text": "today doctor Jordan visited", "evidence": w} for w in ("doctor", "today")], select="given"
    )
    assert [(tiny.texts(p["evidence"]), p["verified"]) for (p,) in result] == [(["doctor"], True), (["today"], False)]


def test_a_findings_given_sentence(nli_folder):
    evidence = {"Mass": "left frontal mass", "infarct": ["The sinuses are clear.", "acute infarct"]}
    extract = pipeline("evidence-extraction", model=str(nli_folder), select="given")
    mass, infarct, shift = extract({"text": R, "evidence": evidence}, findings=["mass", "infarct", "shift"])
    assert (mass["verified"], mass["settings"]["select"], mass["unplaced"]) == (True, "given", [])
    assert (infarct["label"], infarct["verified"], infarct["unplaced"]) == ("absent", False, ["acute infarct"])
    assert "the quote “acute infarct” is not in the text" in infarct["doubts"]
    assert (shift["label"], shift["verified"], shift["doubts"]) == ("present", False, ["no evidence was given"])


def test_given_evidence_does_not_decide_a_fresh_models_answer():
    extract = pipeline("evidence-extraction", model=str(ROOT / "tests/release/0.1.0/fresh"))
    (own,) = extract(R)
    other = next(unit for unit in own["units"] if unit not in own["evidence"])
    (prediction,) = extract({"text": R, "evidence": [other]}, select="given")
    assert (prediction["label"], prediction["score"], prediction["evidence"]) == (own["label"], own["score"], [other])


def test_a_sheets_quotes_are_checked(classifier_folder, command, tmp_path):
    sheet, output = tmp_path / "in.csv", tmp_path / "out.csv"
    rows = [("text", "LLM quote"), (R, CUE.upper()), (R, "=a 4 cm mass"), (R, ""), (R, "[9]")]
    write_sheet(sheet, *rows)
    run = ("explain", sheet, "--model", classifier_folder, "--output", output, "--evidence-column")
    assert "has no column 'quote'" in command(*run, "quote")[1]
    status, said = command(*run, "llm quote")
    assert status == 1 and "Rows with a quote that is not in the text: 1." in said
    written = list(csv.DictReader(output.read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["verified"], row["unplaced"]) for row in written[:3]] == [
        ("True", ""), ("False", "'=a 4 cm mass"), ("False", ""),
    ]  # fmt: skip
    assert "names sentence 9" in written[3]["error"]
    write_sheet(sheet, *rows[:-1], (R, "[1]"))
    assert "the input changed" in command(*run, "llm quote", "--resume")[1]

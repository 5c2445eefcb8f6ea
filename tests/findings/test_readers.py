"""`reader`, and the terms that a model's evidence gives. The model is a scripted server that knows a few words."""

import json
import re

import pytest

from rationale_hf import EvidenceExtractionPipeline, Server
from rationale_hf.data.findings import load_findings
from rationale_hf.pipeline import flow_of
from rationale_hf.text.document import Document
from tests.probe.test_server import scripted
from tests.support import tiny
from tests.support.reviewing import read_sheet, write_sheet
from tests.support.tiny import texts

TAKEN = "no term matched, and “blorb” was taken to mean it"


def knowing(pattern):
    """It affirms any text in which the pattern stands, and so misses every denial."""

    def tokens(message, begun):
        said = re.search(pattern, message.partition("Report:")[2].rpartition("\n\n")[0], re.IGNORECASE)
        return {"yes": 0.999, "no": 0.001} if said else {"no": 0.999, "yes": 0.001}

    return tokens


@pytest.fixture
def script():
    with scripted() as server:
        yield server


@pytest.fixture
def read(script):
    def run(text, pattern, name="mass"):
        script.tokens = knowing(pattern)
        (prediction,) = EvidenceExtractionPipeline(Server(script.url))(text, findings=[name])
        return prediction["label"], texts(prediction["evidence"]), prediction["verified"], prediction["doubts"]

    return run


@pytest.mark.parametrize(
    ("sentence", "pattern", "label", "doubts"),
    [
        ("There is a blorb.", "blorb", "present", [TAKEN]),
        ("No effusion, but a blorb.", "blorb", "present", [TAKEN]),
        ("Possible blorb.", "blorb", "uncertain", [TAKEN, "the wording is hedged"]),
        ("There is no blorb.", "blorb", "absent", ["the rules and the model disagree"]),
        ("There is no blorb.", "(?<!no )blorb", "absent", []),
        ("There is no mass.", "mass", "absent", ["the rules and the model disagree"]),
        ("There is a mass.", "mass", "present", []),
        ("There is a mass.", "blorb", "present", ["the rules and the model disagree"]),
    ],
)  # fmt: skip
def test_a_language_model_finds_and_the_rules_read_its_evidence(read, sentence, pattern, label, doubts):
    assert read(f"No rash. {sentence} The bones are intact.", pattern) == (label, [sentence], True, doubts)


def test_a_referrals_question_does_not_hide_what_the_model_finds(read):
    assert read("INDICATION: Mass?\nFINDINGS: A blorb.", "mass|blorb")[:3] == ("present", ["FINDINGS: A blorb."], True)


def test_a_no_about_a_silent_text_is_not_a_denial(read):
    assert read("No rash. The bones are intact.", "blorb") == ("not mentioned", [], False, [])


def test_what_the_rules_know_to_be_another_thing_is_only_a_doubt(read):
    label, _, _, doubts = read("Multiple old infarcts.", "infarct", "acute infarct")
    assert (label, doubts) == ("not mentioned", ["no term matched, but “Multiple old infarcts” may mean it"])


@pytest.mark.parametrize(
    ("text", "name", "label"),
    [
        ("A cerebral artery occlusion.", "acute infarct", "not mentioned"),
        ("A thalamic infarct.", "acute infarct", "not mentioned"),
        ("A cyst.", "renal cyst", "present"),
        ("A cerebral artery occlusion.", "blorb", "present"),
    ],
)
def test_a_model_cannot_make_a_known_finding_of_another_known_thing(read, text, name, label):
    said, _, _, doubts = read(text, "occlusion|infarct|cyst", name)
    assert said == label and doubts


@pytest.mark.parametrize(
    ("text", "entry", "doubted"),
    [
        ("The nipple is puckered.", [], True),
        ("The nipple is normal.", [], False),
        ("The nipple is not puckered.", [], False),
        ("The liver is puckered.", [], False),
        ("The nipple is puckered.", ["indrawn nipple"], False),
    ],
)
def test_an_nli_model_doubts_what_is_affirmed_of_a_known_names_organ(text, entry, doubted):
    (prediction,) = tiny.extractor(tiny.nli("entailment"))(text, findings={"nipple retraction": entry})
    assert prediction["label"] == "not mentioned"
    assert prediction["doubts"] == ["no term matched, but “nipple is puckered” may mean it"] * doubted


def test_a_report_is_read_once_for_all_of_its_findings():
    model, names = tiny.language_model(positions=400), ["mass", "scar", "infarct", "shift"]
    asking = flow_of(tiny.extractor(model), findings=names).reader.model
    questions, lengths = [(tiny.R, asking.query(name)) for name in names], []
    with flow_of(tiny.extractor(model), findings=names).session() as flow:
        model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].numel()))
        together = flow.reader.model.votes(questions, flow.predictor().exact)
    shared = sum(lengths)
    with flow_of(tiny.extractor(model), findings=names).session() as flow:
        apart = [flow.reader.model.votes([question], flow.predictor().exact)[0] for question in questions]
    tiny.assert_close([list(vote) for vote in together], [list(vote) for vote in apart])
    text_tokens = len(asking.task.rows(Document(*questions[0]))[0].offsets)
    assert sum(lengths) - 2 * shared > (len(names) - 2) * text_tokens


def test_the_rules_run_no_model_and_an_nli_model_can_read_every_text():
    extract, passes = tiny.extractor(tiny.nli(), shortlist=False, findings=["mass"]), []
    extract.model.register_forward_hook(lambda *_: passes.append(1))
    assert [p["label"] for (p,) in extract(["A mass.", "A blorb."], reader="rules")] == ["present", "not mentioned"]
    assert not passes and extract("A blorb.")[0]["label"] == "not mentioned"
    assert extract("A blorb.", reader="model")[0]["mentions"][0]["by"] == "model"
    with pytest.raises(ValueError, match="runs none"):
        extract("A mass.", reader="rules", method="occlusion")


def test_terms_are_pruned_tried_and_counted(command, script, tmp_path):
    script.tokens = knowing(r"blorb|(?<!cold )(?<!cold left )zib")
    rows = [f"There is a {n} mm left blorb. No rash." for n in range(1, 6)] + ["No blorb.", "A mass.", "Clear lungs."]
    rows += [f"A hot {side}zib, number {n}." for n in range(2) for side in ("", "left ")]
    rows += [f"A cold {side}zib, number {n}." for n in range(6) for side in ("", "left ")]
    source, sheet = write_sheet(tmp_path / "in.csv", ["text"], *([row] for row in rows)), tmp_path / "findings.csv"
    status, printed = command("terms", source, "--finding", "mass=lump", "--server", script.url, "--output", sheet)
    assert status == 0 and "found it in 9 of 24 reports" in printed
    given, *proposed = read_sheet(sheet)
    assert given["terms"] == "lump"
    assert [(row["terms"], row["reports"]) for row in proposed] == [("blorb", "5"), ("hot zib", "4")]
    assert all(row["terms"].split()[-1] in row["example"] for row in proposed)
    assert load_findings(sheet) == {"mass": {"terms": ["lump", "blorb", "hot zib"], "except": []}}
    assert "exists" in command("terms", source, "--finding", "mass", "--server", script.url, "--output", sheet)[1]


def test_a_term_loses_the_words_that_other_reports_do_without(command, script, tmp_path):
    script.tokens = knowing(r"hot small zib|hot (?:\w+ )?zib, number")  # of a few words alone, it needs all three
    rows = ["A hot small zib.", *(f"A hot {size} zib, number {n}." for n in range(3) for size in ("wide", "round"))]
    rows += [f"A cold small zib, number {n}." for n in range(4)]
    source, sheet = write_sheet(tmp_path / "in.csv", ["text"], *([row] for row in rows)), tmp_path / "findings.csv"
    assert command("terms", source, "--finding", "mass", "--server", script.url, "--output", sheet)[0] == 0
    assert [(row["terms"], row["reports"]) for row in read_sheet(sheet)[1:]] == [("hot zib", "7")]


def test_a_run_says_what_each_name_stood_for_and_which_columns_are_empty(command, tmp_path):
    rows = ["A renal calculus. History of gout.", "A flurbomatous change. A flurboma."]
    source, output = write_sheet(tmp_path / "in.csv", ["text"], *([row] for row in rows)), tmp_path / "out.jsonl"
    flags = [flag for name in ("kidney stone", "flurbomata", "fracture", "gout") for flag in ("--finding", name)]
    flags += ["--finding", "flurbomas of old", "--reader", "rules", "--html", tmp_path / "out.html"]
    status, printed = command("explain", source, *flags, "--output", output)
    assert status == 0 and "“kidney stone” also finds nephrolithiasis" in printed
    assert "No report mentions fracture" in printed and "No report mentions kidney" not in printed
    assert "does not know “flurbomata”" in printed and "add what fits to its terms: flurboma (1)" in printed
    assert "Reports that name gout only as history: 1" in printed
    assert "No report mentions fracture" in (tmp_path / "out.html").read_text()
    about = json.loads(output.read_text().splitlines()[0])["about"]
    assert "nephrolithiasis" in about["expanded"]["kidney stone"]["wordings"] and about["model"] == "the rules alone"


@pytest.mark.parametrize("typed", ["when,exact\nasthma,,Ever,TRUE", "Exact,When\nasthma,,yes, ever \nasthma,,,"])
def test_a_sheet_sets_when_and_exact(typed, tmp_path):
    (tmp_path / "a.csv").write_text(f"finding,terms,{typed}\n")
    assert load_findings(tmp_path / "a.csv") == {"asthma": {"terms": [], "except": [], "exact": True, "when": "ever"}}
    with pytest.raises(ValueError, match="`when` must be 'now' or 'ever'"):
        load_findings({"asthma": {"when": "always"}})

"""A data dictionary through the commands: tables, evaluation, review and the patients' table."""

import json

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from rationale_hf.data.findings import load_findings
from rationale_hf.demo.service import Service
from rationale_hf.report.proposals import findings_sheet
from rationale_hf.report.table import write_table
from rationale_hf.review.app import serve
from rationale_hf.review.dates import Dates
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.listening import Address
from rationale_hf.teaching.lessons import Lessons
from tests.support.desk import click, keys
from tests.support.processes import free_port
from tests.support.reviewing import read_sheet, write_sheet

DICTIONARY = [
    ("finding", "terms", "unit", "choices", "below", "across"),
    ("cyst", "", "", "", "", ""),
    ("size", "mass", "mm", "", "", "largest"),
    ("side", "mass", "", "left; right; bilateral=both", "", ""),
    ("low EF", "LVEF", "%", "", "40,0", ""),
]
REPORTS = [
    ("id", "mrn", "day", "text"),
    ("a", "007", "25/03/2021", "A 2.5 cm left mass. A cyst of 9 mm. LVEF 35%."),
    ("b", "12", "01/02/2020", "The lungs are clear."),
    ("c", "007", "02/01/2020", "A 1 cm right mass. There is a cyst. LVEF 60%."),
]
PATIENTS = ("--patient-column", "MRN", "--date-column", "day")


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sheet(tmp_path / "f.csv", *DICTIONARY)

    def explain(*flags, reports=REPORTS, verb="explain"):
        return command(
            verb, write_sheet(tmp_path / "in.csv", *reports), "--findings", "f.csv", "--reader", "rules", *flags
        )

    return explain


def test_a_table_has_numbers_as_numbers(run):
    assert run("--table", "t.xlsx")[0] == 0
    header, first, second, _ = load_workbook("t.xlsx").worksheets[0].values
    names = ("size", "size status", "side", "low EF", "low EF value")
    assert [first[header.index(name)] for name in names] == [25, "present", "left", "present", 35]
    assert [second[header.index(name)] for name in names] == [None, "not mentioned", None, "not mentioned", None]


def test_each_patient_gets_one_row(run, tmp_path):
    assert run("--patients", "p.csv", *PATIENTS)[0] == 0
    one, other = read_sheet(tmp_path / "p.csv")
    assert list(one)[:6] == ["mrn", "cyst", "cyst date", "cyst report", "cyst evidence", "cyst doubts"]
    assert (one["mrn"], one["cyst"], one["cyst date"], one["cyst report"]) == ("007", "present", "2020-01-02", "c")
    assert (one["size"], one["size date"], one["size evidence"]) == ("25", "2021-03-25", "A 2.5 cm left mass.")
    assert (one["side"], one["side doubts"], one["low EF"]) == ("left", "report c has right", "present")
    assert (other["mrn"], other["cyst"], other["size"], other["size report"]) == ("12", "not mentioned", "", "")


@pytest.mark.parametrize("ids", [True, False])
def test_decisions_reach_both_tables(run, command, tmp_path, ids):
    run("--output", "r.jsonl", reports=[row[not ids :] for row in REPORTS])
    last = "c" if ids else "3"
    rows = [(last, "size", "4,2 cm"), (last, "side", "Both"), (last, "low EF", "20"), (last, "cyst", "no")]
    write_sheet(tmp_path / "d.csv", ("id", "finding", "label"), *rows)
    status, printed = command("review", "r.jsonl", "--import", "d.csv", "--reviewer", "Ada", "--table", "t.csv")
    assert status == 0 and "changed 4" in printed
    row = read_sheet(tmp_path / "t.csv")[2]
    assert [row[n] for n in ("size", "side", "low EF", "low EF value")] == ["42", "bilateral", "present", "20"]
    assert command("review", "r.jsonl", "--patients", "p.csv", *PATIENTS)[0] == 0
    one = read_sheet(tmp_path / "p.csv")[0]
    assert (one["size"], one["size report"], one["cyst date"]) == ("42", last, "2021-03-25")


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [("size", "4 kg", "cannot be converted to mm"), ("size", "present", "not one number"), ("side", "up", "no choice")],
)
def test_a_bad_value_imports_nothing(run, command, tmp_path, name, typed, message):
    run("--output", "r.jsonl")
    write_sheet(tmp_path / "d.csv", ("id", "finding", "label"), ("a", name, typed))
    status, printed = command("review", "r.jsonl", "--import", "d.csv")
    assert status == 2 and message in printed and "Nothing was imported" in printed


def test_a_value_in_its_own_column_is_never_taken_for_an_answer(run, command, tmp_path):
    run("--output", "r.jsonl")
    header = ("id", "finding", "label", "value")
    write_sheet(tmp_path / "d.csv", header, ("c", "low EF", "absent", "20"))
    assert "makes low EF present" in command("review", "r.jsonl", "--import", "d.csv")[1]
    write_sheet(tmp_path / "d.csv", header, ("c", "low EF", "", "0"))
    assert command("review", "r.jsonl", "--import", "d.csv", "--table", "t.csv")[0] == 0
    assert [read_sheet(tmp_path / "t.csv")[2][name] for name in ("low EF", "low EF value")] == ["present", "0"]


def test_evaluate_gives_shares_tolerance_and_confusion(run, tmp_path):
    right = [("size", "side", "low EF"), ("26", "left", "yes"), ("none", "none", ""), ("1 cm", "left", "60")]
    rows = [(*report, *answers) for report, answers in zip(REPORTS, right, strict=True)]
    assert run("--output", "e.json", "--html", "e.html", reports=rows, verb="evaluate")[0] == 0
    figures = json.loads((tmp_path / "e.json").read_text())
    size, side = figures["values"]["size"], figures["values"]["side"]
    assert (size["right"]["count"], size["within"]["5%"]["share"], size["claimed_where_none"]["share"]) == (2, 1, 0)
    assert side["confusion"] == {"left": {"left": 1, "right": 1}, "no value": {"no value": 1}}
    assert figures["present"]["all"]["metrics"]["f1"] == 1 and len(figures["differences"]) == 2


def test_an_ambiguous_date_is_refused_before_the_run(run, tmp_path):
    status, printed = run("--patients", "p.csv", *PATIENTS, reports=[REPORTS[0], *REPORTS[2:]])
    assert status == 2 and "'day' is ambiguous: '01/02/2020'" in printed and not list(tmp_path.glob("p.csv*"))


def read_dates(*cells):
    dates = Dates("day")
    for cell in cells:
        dates.see(cell, "a row")
    dates.settle()
    return [when and when.date().isoformat() for when in map(dates.read, cells)]


@pytest.mark.parametrize(
    "cell",
    ["2021-03-04", "2021/3/4", "4 March 2021", "Mar 4th, 2021", "04-MAR-21", "20210304", "20210304093000", 44259,
     "2021-03-04T23:30:00-05:00", " 4.3.2021 ", "4/3/21 9:30 PM"],
)  # fmt: skip
def test_dates_are_read_as_people_write_them(cell):
    assert read_dates(cell, "13/03/2021", "") == ["2021-03-04", "2021-03-13", None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["13/01/2020", "01/13/2020"], "day first"), (["March 2020"], "not a whole date"), (["31/02/2020"], "not a whole"),
     (["2020"], "not a whole"), (["2020-13-01"], "not a whole")],
)  # fmt: skip
def test_other_dates_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        read_dates(*cells)


@pytest.mark.parametrize("ending", [".csv", ".xlsx"])
def test_the_sheet_that_terms_writes_keeps_every_key(tmp_path, ending):
    findings = load_findings("pathology") | load_findings(
        {"n": {"unit": "", "above": -2.5, "pick": "last", "across": "first"}, "c": {"choices": {"a, b": ["x=y"]}}}
    )
    write_table(tmp_path / f"f{ending}", findings_sheet(findings, []))
    assert load_findings(tmp_path / f"f{ending}") == findings


def test_training_passes_values_through(run, tmp_path):
    run("--output", "r.jsonl")
    with pytest.warns(UserWarning, match="rules still read: size, side, low EF"):
        lessons = Lessons(Ledger(tmp_path / "r.jsonl"))
    assert (list(lessons.findings), list(lessons.options["findings"])) == (["cyst"], ["cyst", "size", "side", "low EF"])


def test_a_value_is_corrected_by_clicking_or_typing(run, tmp_path, page):
    run("--output", "r.jsonl", reports=REPORTS[:2])
    ledger = Ledger(tmp_path / "r.jsonl")
    app = serve(ledger, "Ada", Address(port=free_port()), prevent_thread_lock=True, quiet=True)
    try:
        page.goto(app.local_url)
        page.locator("nav").get_by_text("Review", exact=True).click(timeout=60_000)
        page.locator("#filter-state").select_option("")
        page.locator("#filter-finding").select_option("size")
        expect(page.locator("#subject")).to_have_text("size")
        keys(page)
        page.locator(".offer", has_text="9 mm").click()
        keys(page, "Enter")
        expect(page.locator("#status")).to_contain_text("present: 9 mm")
        final = ledger.final(1, ledger.results.prediction(1))
        assert [REPORTS[1][3][slice(*span)] for span in final.evidence] == ["A cyst of 9 mm."]
        page.keyboard.press("v")
        page.keyboard.type("3 kg")
        keys(page, "Enter")
        expect(page.locator("#error")).to_contain_text("cannot be converted")
        page.get_by_label("Value").fill("3 cm")
        click(page, "Confirm the report")
        expect(page.locator("#error")).to_contain_text("typed and not saved")
        click(page, "Save this value")
        expect(page.locator("#asking")).to_contain_text("present: 30 mm")
        keys(page, "0")
        assert ledger.final(1, ledger.results.prediction(1)).label == "present: 30 mm"
    finally:
        app.close()


def test_the_demo_takes_units_choices_and_a_list(nli_folder):
    service = Service([model := str(nli_folder)])
    findings = service.findings(model, "size [mm] = mass\nside [left, right] = mass")
    text = "A 2 cm left mass."
    assert [p["value"]["value"] for p in service.read_findings(model, text, findings)] == [20, "left"]
    assert "heart rate" in service.findings(model, "vitals")

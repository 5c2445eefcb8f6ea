import csv
import json
import re

import openpyxl
import pytest

from tests.support.processes import two_processes

SHEET = """Accession;Age;Indication;Report text;Mass;note;note
007;-5;mass?;No cyst, mass. Small scar.;no;=1+1;b
007;61;;There is a <b>mass</b>.;yes;;
;70;cough;;;;
"""


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def explain(command, nli_folder, tmp_path):
    (tmp_path / "in.csv").write_text(SHEET)

    def run(*flags, columns=("Indication", "report text"), findings=("--finding", "mass=lump", "--finding", "scar")):
        reading = [flag for column in columns for flag in ("--text-column", column)]
        return command(
            "explain",
            tmp_path / "in.csv",
            "--model",
            nli_folder,
            "--id-column",
            "accession",
            *reading,
            *findings,
            *flags,
        )

    return run


def test_the_table_has_the_input_as_typed_and_then_each_finding(explain, tmp_path):
    status, printed = explain("--table", tmp_path / "out.csv")
    header, first, second, third = rows(tmp_path / "out.csv")
    assert header[:7] == ["Accession", "Age", "Indication", "Report text", "Mass (input)", "note", "note (2)"]
    assert header[7:] == [name + part for name in ("mass", "scar") for part in ("", " score", " evidence", " doubts")]
    assert first[:7] == ["007", "-5", "mass?", "No cyst, mass. Small scar.", "no", "'=1+1", "b"]
    assert (first[7], first[9], first[10]) == ("absent", "No cyst, mass.", "the rules and the model disagree")
    assert [(row[7], row[11]) for row in (second, third)] == [("present", "not mentioned"), ("not mentioned",) * 2]
    assert status == 0 and "Blank ids: Row 3" in printed and "Repeated ids: '007' in Row 2" in printed
    assert "mass 1 0 1 1 1" in " ".join(printed.split())


def test_a_workbook_holds_the_same_cells_as_text(explain, tmp_path):
    explain("--table", tmp_path / "out.csv")
    explain("--table", tmp_path / "out.xlsx")
    cells = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows())
    expected = [[cell.lstrip("'") for cell in row] for row in rows(tmp_path / "out.csv")]
    assert [["" if cell.value is None else str(cell.value) for cell in row] for row in cells] == expected
    assert cells[1][5].data_type == "s"


def test_a_row_that_cannot_be_read_keeps_its_cells_and_gets_no_answer(explain, tmp_path):
    status, _ = explain("--table", tmp_path / "out.csv", columns=["Report text"])
    last = rows(tmp_path / "out.csv")[-1]
    assert (status, last[1], last[7]) == (1, "70", "") and "The text is empty" in last[10]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_stopped_table_resumes_unless_something_changed(explain, tmp_path, name):
    table, journal = tmp_path / name, tmp_path / f"{name}.jsonl"
    explain("--table", table)
    whole = journal.read_text()
    journal.write_text(whole[: whole.index("\n") + 40])
    table.unlink()
    assert "settings changed" in explain("--table", table, "--resume", findings=["--finding", "mass"])[1]
    (tmp_path / "in.csv").write_text(SHEET.replace("61", "62"))
    assert "input changed" in explain("--table", table, "--resume")[1]
    (tmp_path / "in.csv").write_text(SHEET)
    status, printed = explain("--table", table, "--resume")
    assert status == 0 and "mass 1 0 1 1 1" in " ".join(printed.split())
    assert [json.loads(line)["columns"]["Age"] for line in journal.open()] == ["-5", "61", "70"]
    assert (len(rows(table)) if name.endswith("csv") else openpyxl.load_workbook(table).active.max_row) == 4


def test_two_processes_write_the_table_that_one_does(command, nli_folder, tmp_path):
    (tmp_path / "in.csv").write_text("text\n" + "".join(f"{'No' * (i % 2)} mass {i}.\n" for i in range(140)))
    start = ["explain", tmp_path / "in.csv", "--model", nli_folder, "--finding", "mass", "--table"]
    two_processes("-m", "rationale_hf", *start, tmp_path / "two.csv")
    command(*start, tmp_path / "one.csv")
    assert rows(tmp_path / "two.csv") == rows(tmp_path / "one.csv") and len(rows(tmp_path / "one.csv")) == 141


def test_no_display_gives_evidence_for_what_is_not_mentioned(explain, tmp_path, page):
    printed = " ".join(explain()[1].split())
    assert re.search(r"mass: absent \d\d% »No cyst, mass.«", printed) and "Not mentioned: mass, scar" in printed
    explain("--html", tmp_path / "out.html")
    page.goto((tmp_path / "out.html").as_uri())
    assert page.locator("q").all_inner_texts() == ["No cyst, mass.", "Small scar.", "There is a <b>mass</b>."]
    assert page.locator("q .entity").all_inner_texts() == ["mass", "scar", "mass"]
    assert page.locator(".silent").all_inner_texts() == ["Not mentioned: scar.", "Not mentioned: mass, scar."]


@pytest.mark.parametrize(
    ("flags", "settings", "message"),
    [
        (["--table", "out.csv"], {"findings": []}, "Give --finding or --findings"),
        (["--table", "out.txt"], {}, "must end in .csv or .xlsx"),
        ([], {"columns": ["Report text", "Impression"]}, "no column 'Impression'"),
        (["--id-column", "MRN"], {}, "no column 'MRN'"),
        (["--query", "A mass."], {}, "Give one or the other"),
        ([], {"findings": ["--finding", "mass,scar"]}, "Repeat the flag"),
        ([], {"findings": ["--findings", "pelvis"]}, "chest, brain"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(explain, flags, settings, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, printed = explain(*flags, **settings)
    assert status == 2 and message in printed and not list(tmp_path.glob("out*"))


def test_a_cell_too_long_for_excel_is_refused(explain, tmp_path):
    (tmp_path / "in.csv").write_text(SHEET.replace("=1+1", "x" * 40_000))
    status, printed = explain("--table", tmp_path / "out.xlsx")
    assert status == 2 and "Write it as .csv" in printed


def test_evaluate_gives_each_findings_figures(command, nli_folder, tmp_path):
    answered = [("A mass.", "1")] * 3 + [("A mass.", "No"), ("No mass.", "1.0"), ("Possible mass.", "yes")]
    answered += [("No mass.", "0")] * 4 + [("A mass.", "")]
    source, output = tmp_path / "in.csv", tmp_path / "out.json"
    source.write_text("text,LUNG_MASS\n" + "".join(f"{text},{answer}\n" for text, answer in answered))
    flags = ["--model", nli_folder, "--finding", "lung mass=mass", "--finding", "scar", "--overwrite"]
    status, printed = command("evaluate", source, *flags, "--output", output, "--html", tmp_path / "out.html")
    report = json.loads(output.read_text())
    figures = report["present"]["findings"]["lung mass"]
    assert figures["metrics"] == pytest.approx(
        {"sensitivity": 3 / 5, "specificity": 4 / 5, "ppv": 3 / 4, "npv": 4 / 6, "f1": 6 / 9}
    )
    assert figures["intervals"]["sensitivity"] == pytest.approx([0.2307, 0.8824], abs=1e-4)  # Wilson's, for 3 of 5
    assert figures["intervals"]["f1"][0] < 6 / 9 < figures["intervals"]["f1"][1]
    assert report["present_or_uncertain"]["all"]["metrics"]["sensitivity"] == 4 / 5
    assert [cell["id"] for cell in report["differences"]] == [4, 5, 6]
    assert status == 0 and "left out: scar" in printed and "1 empty cells" in printed and "60.0 [23.1, 88.2]" in printed

    source.write_text("text,lung mass\nA mass.,probably\n")
    status, printed = command("evaluate", source, *flags)
    assert status == 2 and "line 2" in printed and "'probably' is no answer" in printed

"""A run replaces only its own files, notices what changes under it, and can be cited."""

import datetime
import hashlib
import io
import json
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from rationale_hf.commands import shared, survey
from rationale_hf.review.ledger import Ledger
from rationale_hf.review.spot_check import SpotCheck
from rationale_hf_cli import main
from tests.support.processes import python
from tests.support.reviewing import read_sheet, write_sheet

TAUGHT = Path(__file__).parents[1] / "release/ebd0be3/taught"
WITH_LITTLE_DISK = """
import resource, sys
import rationale_hf.commands.review
from rationale_hf_cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def explain(command, nli_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sheet(Path("in.csv"), ("id", "text"), *((n, "No mass." if n % 2 else "A mass.") for n in range(100)))

    def run(*flags, meanwhile=None):
        def explained(extract, chunk, real=shared.explained):
            if meanwhile and chunk[0].line["id"] == "64":
                meanwhile()
            return real(extract, chunk)

        with monkeypatch.context() as patch:
            patch.setattr(shared, "explained", explained)
            return command("explain", "in.csv", "--model", nli_folder, "--finding", "mass=lump", *flags)

    return run


def stop():
    raise KeyboardInterrupt


@pytest.mark.parametrize("flag", ["--table mine.csv", "--table mine.xlsx", "--html mine.html"])
@pytest.mark.parametrize("begun", [False, True])
def test_resuming_replaces_no_other_file(explain, flag, begun):
    if begun:
        explain("--output", "r.jsonl", meanwhile=stop)
    (mine := Path(flag.split()[1])).write_text("my work")
    status, printed = explain("--output", "r.jsonl", "--resume", *flag.split())
    assert status == 2 and mine.name in printed and mine.read_text() == "my work"


@pytest.mark.parametrize("typed", [lambda old: old.replace(b"absent", b"ask Bo", 1), lambda old: old + b"a note\r\n"])
def test_notes_in_a_stopped_table_are_kept(explain, typed):
    explain("--table", "t.csv", meanwhile=stop)
    (table := Path("t.csv")).write_bytes(noted := typed(table.read_bytes()))
    status, printed = explain("--table", "t.csv", "--resume")
    assert status == 2 and "not as this run left it" in printed and table.read_bytes() == noted
    table.rename("notes.csv")
    assert explain("--table", "t.csv", "--resume")[0] == 0 and len(read_sheet(table)) == 100


def test_the_table_of_an_unfinished_run_says_so(explain, command):
    explain("--output", "r.jsonl", meanwhile=stop)
    status, printed = command("review", "r.jsonl", "--table", "final.csv")
    assert status == 1 and "unfinished: r.jsonl has 64 of its 100 rows" in printed
    explain("--output", "r.jsonl", "--resume")
    assert command("review", "r.jsonl", "--table", "final.csv")[0] == 0


@pytest.mark.parametrize(("name", "cause"), [("in.csv", "was saved during the run"), ("t.csv", "Another program")])
def test_a_file_that_is_saved_during_the_run_stops_it(explain, name, cause):
    status, printed = explain("--table", "t.csv", meanwhile=lambda: Path(name).write_text("id,text\n1,Other.\n"))
    assert status == 2 and cause in printed


def test_two_runs_cannot_share_a_table(explain):
    second = []
    flags = ("--table", "t.csv", "--overwrite", "--output")
    assert explain(*flags, "a.jsonl", meanwhile=lambda: second.extend(explain(*flags, "b.jsonl")))[0] == 0
    assert second[0] == 2 and "Another run is writing t.csv" in second[1] and len(read_sheet(Path("t.csv"))) == 100


def test_a_table_that_is_open_in_excel_is_named(explain, monkeypatch):
    def locked(path, mode="r", *more, real=Path.open, **settings):
        if (path.name, mode) == ("t.csv", "ab"):
            raise PermissionError(13, "Permission denied")
        return real(path, mode, *more, **settings)

    monkeypatch.setattr(Path, "open", locked)
    assert "Cannot write t.csv: Permission denied. If it is open in Excel" in explain("--table", "t.csv")[1]


def test_redirected_output_is_utf8(nli_folder, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("A mass ≥ 3 cm.", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert main(["explain", str(tmp_path / "a.txt"), "--model", str(nli_folder), "--finding", "mass"]) == 0
    assert "≥ 3 cm" in output.buffer.getvalue().decode()


def test_a_cell_that_outgrows_excel_once_escaped_is_refused(explain):
    write_sheet(Path("in.csv"), ("id", "text", "note"), (1, "Fine.", "a\x01" * 5000))
    status, printed = explain("--table", "t.xlsx")
    assert status == 2 and "40,000 characters in one cell" in printed


@pytest.mark.parametrize("rows", [100, 1], ids=["its sheet", "its archive"])
def test_a_workbook_that_cannot_be_written_takes_one_line(explain, tmp_path, rows):
    write_sheet(Path("in.csv"), ("id", "text"), *((n, "No mass.") for n in range(rows)))
    explain("--output", "r.jsonl")
    flags = ("review", tmp_path / "r.jsonl", "--table", tmp_path / "f.xlsx")
    done = python("-c", WITH_LITTLE_DISK, 4500, *flags, check=False)
    assert done.returncode == 2 and "Cannot write" in done.stderr and len(done.stderr.splitlines()) == 1, done.stderr


def test_a_run_can_be_cited(explain, command):
    explain("--table", "t.xlsx")
    facts = dict(openpyxl.load_workbook("t.xlsx")["provenance"].values)
    digest = hashlib.sha256(Path("in.csv").read_bytes()).hexdigest()
    assert (facts["rationale-hf version"], facts["Input's SHA-256"]) == (version("rationale-hf"), digest)
    assert (facts["Rows"], facts["Finding: mass: terms"], facts["Model's revision"][:7]) == (100, "lump", "sha256:")
    assert (datetime.date.today() - datetime.date.fromisoformat(facts["Date"])).days in (0, 1)
    ledger = Ledger(Path("t.xlsx"))
    SpotCheck(ledger).draw(2, None, "Ada", np.random.default_rng(0))
    said = {answer: ledger.results.prediction(answer)["label"] for answer in SpotCheck(ledger).drawn()}
    for name in ("Ada", "Bo"):
        ledger.add([ledger.decision(answer, name, label, None) for answer, label in said.items()])
    assert command("review", "t.xlsx", "--methods", "methods.txt")[0] == 0
    paragraph = Path("methods.txt").read_text()
    for part in ("100 reports from in.csv", digest, "2 reviewers checked 4 (4.0%)", "kappa 1.00", "sensitivity 100.0%"):
        assert part in paragraph


def test_a_taught_models_run_keeps_its_terms(explain, command):
    command("explain", "in.csv", "--model", TAUGHT, "--finding", "mass", "--shortlist", "off", "--output", "r.jsonl")
    assert json.loads(Path("r.jsonl").read_text().splitlines()[0])["about"]["findings"]["mass"]["terms"] == ["lump"]


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"rationale-hf {version('rationale-hf')}\n"


def test_a_run_of_an_earlier_release_goes_on_with_its_texts_as_typed(explain, monkeypatch):
    write_sheet(Path("in.csv"), ("id", "text"), *((n, "<p>A mass.</p>") for n in range(100)))
    with monkeypatch.context() as patch:
        patch.setattr(survey, "readable", str)
        explain("--output", "r.jsonl", meanwhile=stop)
    record = json.loads(Path(".r.jsonl.run").read_text())
    del record["written"], record["about"]["version"]
    Path(".r.jsonl.run").write_text(json.dumps(record))
    assert explain("--output", "r.jsonl", "--resume")[0] == 0
    assert [json.loads(line)["text"] for line in Path("r.jsonl").read_text().splitlines()] == ["<p>A mass.</p>"] * 100

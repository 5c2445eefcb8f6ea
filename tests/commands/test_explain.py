import csv
import json
import signal

import pytest

from tests.support import tiny
from tests.support.processes import python, two_processes
from tests.support.tiny import CUE, R

KILLED_IN_THE_SECOND_CHUNK = """
import os, signal, sys
from rationale_hf.commands import shared
from rationale_hf_cli import main
real = shared.explained
def explained(extract, chunk):
    return real(extract, chunk) if chunk[0].line["id"] == "0" else os.kill(os.getpid(), signal.SIGKILL)
shared.explained = explained
main(sys.argv[1:])
"""
WITH_LITTLE_DISK = """
import resource, sys
import rationale_hf.commands.explain
from rationale_hf_cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
sys.exit(main(sys.argv[1:]))
"""


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def table(tmp_path):
    def write(count):
        path = tmp_path / "in.csv"
        path.write_text("id,text\n" + "".join(f"{i},{tiny.FILLERS[i % 6]} {CUE * (i % 2)} {i}\n" for i in range(count)))
        return path

    return write


def test_it_prints_the_evidence(command, classifier_folder, tmp_path):
    (tmp_path / "one.txt").write_text(R)
    status, printed = command("explain", tmp_path / "one.txt", "--model", classifier_folder)
    assert status == 0 and f"»{CUE}«" in " ".join(printed.split())


def test_a_bad_row_is_reported_and_the_run_goes_on(command, classifier_folder, tmp_path):
    source, output, page = tmp_path / "in.csv", tmp_path / "out.csv", tmp_path / "out.html"
    source.write_text(f"ID;Report;query\n007;{R};\n8;;\n9;Fine.;{'mass ' * 70}\n10;NA;\n")
    status, printed = command(
        "explain", source, "--model", classifier_folder, "--text-column", "report", "--output", output, "--html", page
    )
    assert status == 1 and "Row 2 (in.csv, line 3): The text is empty" in printed and "2 could not be read" in printed
    rows = list(csv.DictReader(output.open(encoding="utf-8-sig")))
    assert [(row["id"], bool(row["error"])) for row in rows] == [
        ("007", False),
        ("8", True),
        ("9", True),
        ("10", False),
    ]
    assert rows[0]["evidence"] == CUE and "Not read" in page.read_text()
    assert list(lines(tmp_path / "out.csv.jsonl")[0]) == ["format", "id", "text", "predictions"]


def test_a_killed_run_resumes_with_every_row_once(command, classifier_folder, tagger_folder, table, tmp_path):
    output, whole = tmp_path / "out.jsonl", tmp_path / "whole.jsonl"
    start = ["explain", table(150), "--model", classifier_folder, "--output"]
    assert python("-c", KILLED_IN_THE_SECOND_CHUNK, *start, output, check=False).returncode == -signal.SIGKILL
    assert len(lines(output)) == 64
    with output.open("a") as file:
        file.write('{"format": 1, "id": "6')
    kept = output.read_bytes()
    refusals = {
        "exists": [],
        "settings changed": ["--resume", "--alpha", 0.5],
        "model changed": ["--resume", "--model", tagger_folder],
    }
    for message, flags in (refusals | {"input changed": ["--resume", "--query", "mass"]}).items():
        status, printed = command(*start, output, *flags)
        assert status == 2 and message in printed and output.read_bytes() == kept
    assert command(*start, output, "--resume")[0] == command(*start, whole)[0] == 0
    assert lines(output) == lines(whole) and [line["id"] for line in lines(output)] == [str(i) for i in range(150)]


def test_a_full_disk_leaves_a_resumable_file(command, classifier_folder, table, tmp_path):
    arguments = ["explain", table(100), "--model", classifier_folder, "--output", tmp_path / "out.jsonl"]
    done = python("-c", WITH_LITTLE_DISK, *arguments, check=False)
    assert done.returncode == 2 and "run again with --resume" in done.stderr
    assert command(*arguments, "--resume")[0] == 0
    assert [line["id"] for line in lines(tmp_path / "out.jsonl")] == [str(i) for i in range(100)]


def test_two_processes_write_what_one_does(command, classifier_folder, table, tmp_path):
    # Three chunks, so that one process has none in the last round.
    start = ["explain", table(150), "--model", classifier_folder, "--output"]
    two_processes("-m", "rationale_hf", *start, tmp_path / "two.jsonl")
    command(*start, tmp_path / "one.jsonl")
    assert lines(tmp_path / "two.jsonl") == lines(tmp_path / "one.jsonl")


def test_the_input_is_never_overwritten(command, table):
    source = table(1)
    status, printed = command("explain", source, "--output", source, "--overwrite")
    assert status == 2 and "is the input" in printed and source.read_text().startswith("id,text")


def test_help_loads_no_heavy_library():
    code = "import sys, rationale_hf_cli; rationale_hf_cli.build_parser().format_help()\n"
    code += "print({'torch', 'numpy'} & set(sys.modules))"
    assert python("-c", code).stdout.strip() == "set()"


def test_the_rules_alone_never_load_transformers(table, tmp_path):
    arguments = [
        "explain",
        str(table(2)),
        "--findings",
        "chest",
        "--reader",
        "rules",
        "--table",
        str(tmp_path / "t.csv"),
    ]
    code = f"import sys, rationale_hf_cli; print(rationale_hf_cli.main({arguments}), 'transformers' in sys.modules)"
    assert python("-c", code).stdout.split() == ["0", "False"]

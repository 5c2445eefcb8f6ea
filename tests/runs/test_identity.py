"""A decision stays with the report that it was made on."""

import json
import shutil
from argparse import Namespace
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rationale_hf.commands.survey import Survey
from rationale_hf.review.ledger import OPEN, Ledger
from rationale_hf.runs.file import as_text
from tests.support.reviewing import FINDINGS, read_sheet, write_sheet

STORED = Path(__file__).parents[1] / "release/ebd0be3/results"
ANSWER = json.loads((STORED / "numbered.jsonl").read_text().splitlines()[0])["predictions"][0]
TEXTS = st.sampled_from(["No mass.", "A mass.", "Fine."])
CHANGES = st.tuples(st.sampled_from(["edit", "delete", "insert", "move"]), st.integers(0, 5), st.integers(0, 5), TEXTS)
# For each way of naming rows, the cells of a patient's row.
NAMINGS = {
    "ids": lambda patient: {"id": patient},
    "another column": lambda patient: {"patient": patient},
    "repeated ids": lambda patient: {"id": "a", "date": patient},
    "blank ids": lambda patient: {"id": patient if patient % 2 else None, "date": patient},
    "nothing": lambda patient: {},
}


def ledger_of(folder, rows, naming):
    source = folder / "in.jsonl"
    source.write_text("".join(json.dumps(NAMINGS[naming](patient) | {"text": text}) + "\n" for patient, text in rows))
    args = Namespace(file=source, query=None, format=None, text_column="text", id_column=None, sheet=None)
    survey = Survey(args, for_findings=True)
    lines = [entry.line | {"predictions": [ANSWER]} for entry in survey.entries()]
    lines[0]["about"] = {"version": "1", "digest": survey.digest, "rows": survey.rows}
    (folder / "r.jsonl").write_text(as_text(lines))
    return Ledger(folder / "r.jsonl")


@pytest.mark.parametrize("naming", NAMINGS)
def test_no_change_of_the_input_moves_a_decision(tmp_path_factory, naming):
    @settings(max_examples=150)
    @given(st.lists(TEXTS, min_size=1, max_size=5), st.integers(0, 4), st.lists(CHANGES, max_size=3))
    def check(texts, chosen, changes):
        folder, patients = tmp_path_factory.mktemp("run"), count(1)
        rows = [(next(patients), text) for text in texts * (2 if naming == "repeated ids" else 1)]
        ledger, decided = ledger_of(folder, rows, naming), rows[chosen % len(rows)]
        ledger.add([ledger.decision(rows.index(decided), "Ada", "uncertain", None)])
        for change, one, other, text in changes:
            if change == "insert":
                rows.insert(one, (next(patients), text))
            elif len(rows) > 1:
                patient, old = rows.pop(one := one % len(rows))
                if change != "delete":
                    rows.insert(*{"edit": (one, (patient, text)), "move": (other, (patient, old))}[change])
        ledger = ledger_of(folder, rows, naming)
        holding = [row for row, label in zip(rows, ledger.decided, strict=True) if label != OPEN]
        assert len(holding) + ledger.set_aside == 1
        if naming == "nothing":  # then no file can tell a row from one that took its place, word for word
            now = [text for _, text in rows]
            known = now == texts or now.count(decided[1]) == texts.count(decided[1]) == 1
            assert [text for _, text in holding] == [decided[1]] * known
            assert now != texts or holding == [rows[chosen % len(rows)]]
        else:
            assert holding == [decided] * (decided in rows)

    check()


@pytest.fixture
def steps(command, nli_folder, tmp_path):
    results = tmp_path / "r.jsonl"

    class Steps:
        def explain(self, *texts):
            source = write_sheet(tmp_path / "in.csv", ["text"], *([text] for text in texts))
            command("explain", source, "--model", nli_folder, *FINDINGS, "--output", results, "--overwrite")

        def decide(self, *row):
            sheet = write_sheet(tmp_path / "d.csv", ("id", "finding", "label", "text"), row)
            return command("review", results, "--import", sheet, "--reviewer", "Ada")

        def deciders(self):
            command("review", results, "--table", tmp_path / "final.csv")
            rows = read_sheet(tmp_path / "final.csv")
            return [{by for name, by in row.items() if name.endswith("decided by")} != {"model"} for row in rows]

    return Steps()


def test_a_twins_decision_is_set_aside_when_its_row_goes(steps):
    steps.explain("No mass.", "No mass.")
    steps.decide(1, "mass", "present")
    assert steps.deciders() == [True, False]
    steps.explain("No mass.")
    status, printed = steps.decide(1, "mass", "present", "No mass.")
    assert status == 2 and "stood for another report" in printed and steps.deciders() == [False]


def test_a_sheet_is_not_imported_onto_the_rows_that_took_its_numbers(steps):
    steps.explain("No mass.")
    steps.decide(1, "mass", "present")
    assert "1 already stored" in steps.decide(1, "mass", "present")[1]
    steps.explain("A new report.", "No mass.")
    assert "stood for another report" in steps.decide(1, "mass", "present")[1]
    assert "has another text" in steps.decide(1, "mass", "present", "No mass.")[1]
    assert steps.deciders() == [False, True]
    assert steps.decide(1, "mass", "present", "A new report.")[0] == 0 and steps.deciders() == [True, True]


def test_the_last_releases_decisions_follow_their_rows_into_a_new_run(steps, tmp_path):
    for ending in ("jsonl", "decisions.sqlite"):
        shutil.copy(STORED / f"numbered.{ending}", tmp_path / f"r.{ending}")
    before, texts = steps.deciders(), [row["text"] for row in read_sheet(STORED / "numbered.csv")]
    steps.explain("A new report.", *reversed(texts))
    assert any(before) and steps.deciders() == [False, *reversed(before)]


def test_ids_that_are_counted_anew_move_no_decision_to_a_twin(tmp_path, monkeypatch):
    monkeypatch.setitem(NAMINGS, "counted", lambda pair: {"id": str(pair[0]), "patient": pair[1]})
    ledger = ledger_of(tmp_path, [((1, "A"), "No mass."), ((2, "B"), "No mass.")], "counted")
    ledger.add([ledger.decision(0, "Ada", "present", None)])
    ledger = ledger_of(tmp_path, [((1, "B"), "No mass.")], "counted")
    assert (ledger.decided.tolist(), ledger.set_aside) == ([OPEN], 1)

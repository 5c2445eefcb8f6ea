"""`review --import` and `review --table`."""

import shutil
import sqlite3
from pathlib import Path

import openpyxl
import pytest

from rationale_hf.review.desk import Desk
from rationale_hf.review.ledger import Ledger
from tests.support import tiny
from tests.support.reviewing import FINDINGS, REPORTS, explain, read_sheet, write_sheet


def cell(row, name):
    return tuple(row[name + part] for part in ("", " evidence", " decided by"))


def test_the_final_table_says_who_decided_each_cell(results, decide, final):
    status, printed = decide(
        ("007", "Mass", "absent"), ("009", "scar", "1", "smudge  is SEEN", "=old film"),
        ("008", "mass", "not_mentioned"), ("010", "mass", ""),
    )  # fmt: skip
    assert status == 0 and "3 new, 0 already stored, 1 without a label" in printed
    first, second, third, _ = final()
    assert list(first)[:7] == ["id", "text", "mass", "mass score", "mass evidence", "mass doubts", "mass decided by"]
    assert (first["id"], cell(first, "mass"), first["mass doubts"]) == ("007", ("absent", "No mass.", "Ada"), "")
    assert cell(first, "scar") == ("present", "Small scar.", "model")
    assert (cell(second, "mass"), second["mass score"]) == (("not mentioned", "", "Ada"), "")
    assert cell(third, "scar") == ("present", "A smudge is seen at the apex.", "Ada")
    assert third["scar doubts"] == "Ada notes: =old film"


def test_a_changed_answer_does_not_inherit_the_models_evidence(results, decide, final):
    decide(("007", "mass", "present"))
    assert cell(final()[0], "mass") == ("present", "", "Ada")
    assert final()[0]["mass doubts"] == "no sentence is marked for this answer"


def test_a_changed_answer_gets_its_sentence_where_that_is_plain(ruled, decide, final):
    ruled({"a": "Possible mass.", "b": "There is a mass. Bones intact. There is no mass."})
    for new in (2, 0):
        assert f"{new} new" in decide(("a", "mass", "present"), ("b", "mass", "absent"))[1]
    assert [(row["mass evidence"], row["mass doubts"]) for row in final()] == [
        ("Possible mass.", ""),
        ("There is no mass.", ""),
    ]


def test_a_workbook_holds_the_same_table(results, decide, final, command, tmp_path):
    decide(("007", "mass", "present"))
    command("review", results, "--table", tmp_path / "final.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "final.xlsx").active.values
    assert [dict(zip(header, ("" if c is None else str(c) for c in row), strict=True)) for row in rows] == final()


def test_a_sheet_imported_twice_is_stored_once_and_nothing_is_overwritten(results, decide, final):
    decide(("007", "mass", "present"))
    assert "0 new, 1 already stored" in decide(("007", "mass", "present"))[1]
    decide(("007", "mass", "uncertain"))
    store = Ledger(results).store
    assert [(d.label, d.reviewer, d.time[:2]) for d in store.decisions()] == [
        ("present", "Ada", "20"),
        ("uncertain", "Ada", "20"),
    ]
    assert final()[0]["mass"] == "uncertain"
    with pytest.raises(sqlite3.IntegrityError), sqlite3.connect(store.path) as database:
        database.execute("DELETE FROM decisions")


@pytest.mark.parametrize(
    "row, message",
    [
        (("7", "mass", "absent"), "No report has the id '7'. If ids begin with zeros"),
        (("007", "tumour", "absent"), "It has: mass, scar"),
        (("007", "", "absent"), "Say in the column 'finding'"),
        (("007", "mass", "maybe"), "'maybe' is no answer"),
        (("007", "mass", "absent", "No lump."), "is not in the text"),
        (("007", "mass", "absent", "mas"), "is not in the text"),
        (("009", "mass", "absent", "", "x" * 2001), "the limit is 2,000"),
        (("008", "mass", "present"), "decided this differently in decisions.csv, line 2"),
    ],
)
def test_one_bad_row_stops_the_whole_import(results, decide, row, message):
    status, printed = decide(("008", "mass", "absent"), row)
    assert status == 2 and "Nothing was imported" in printed and "line 3" in printed and message in printed
    assert not Ledger(results).store.path.exists()


@pytest.mark.parametrize(
    "header, missing", [(("id", "finding", "answer"), "label"), (("uid", "finding", "label"), "id")]
)
def test_a_missing_column_is_named(results, decide, header, missing):
    assert f"has no column '{missing}'" in decide(("007", "mass", "absent"), header=header)[1]


def test_evidence_may_be_sentences_that_are_not_neighbours(command, nli_folder, tmp_path, decide, final):
    explain(command, nli_folder, tmp_path, {"a": "A smudge is seen. Bones intact. The smudge has grown."})
    assert "fits several sentences" in decide(("a", "mass", "present", "smudge"))[1]
    decide(("a", "mass", "present", "The smudge has grown.\nA smudge is seen."))
    assert final()[0]["mass evidence"] == "A smudge is seen. The smudge has grown."


def test_reviewers_who_differ_leave_the_models_answer_with_a_doubt(results, decide, final):
    decide(("007", "scar", "absent"), ("007", "mass", "absent"))
    decide(
        ("007", "scar", "uncertain", "Bo"), ("007", "mass", "no", "Bo"), header=("ID", "Finding", "Label", "Reviewer")
    )
    row = final()[0]
    assert (row["scar"], row["scar decided by"], row["mass decided by"]) == ("present", "model", "Ada, Bo")
    assert row["scar doubts"] == "the reviewers differ: Ada says absent, Bo says uncertain"


def test_decisions_outlast_another_model_but_not_another_text(results, decide, final, command, tmp_path):
    decide(("007", "mass", "present"), ("008", "mass", "absent"))
    tiny.extractor(tiny.nli("contradiction"), shortlist=False).save_pretrained(tmp_path / "other")
    changed = dict(reversed((REPORTS | {"008": "There is a new mass."}).items()))
    explain(command, tmp_path / "other", tmp_path, changed, ("--finding", "scar", "--finding", "Mass"))
    assert [row["Mass decided by"] for row in final()] == ["model", "model", "model", "Ada"]
    assert "set aside, because their text has changed or their answer is gone: 1" in decide()[1]
    explain(command, tmp_path / "other", tmp_path)
    assert [row["mass decided by"] for row in final()] == ["Ada", "Ada", "model", "model"]


def test_an_id_that_two_reports_share_is_refused(command, nli_folder, tmp_path, decide):
    explain(command, nli_folder, tmp_path, {"a": "No mass.", "a ": "A mass."})
    assert "2 different reports have the id 'a'" in decide(("a", "mass", "absent"))[1]


def test_a_table_that_somebody_changed_is_not_replaced(results, final, command, tmp_path):
    final()
    write_sheet(tmp_path / "final.csv", ["my", "own"], ["a", "b"])
    status, printed = command("review", results, "--table", tmp_path / "final.csv")
    assert status == 2 and "--overwrite" in printed and read_sheet(tmp_path / "final.csv") == [{"my": "a", "own": "b"}]
    assert command("review", results, "--table", tmp_path / "final.csv", "--overwrite")[0] == 0


def test_the_reports_are_never_replaced(command, tmp_path):
    source = tmp_path / "in.csv"
    write_sheet(source, ["id", "text"], ["a", "A mass."])
    command("explain", source, "--reader", "rules", "--finding", "mass", "--output", tmp_path / "r.jsonl")
    status, printed = command("review", tmp_path / "r.jsonl", "--table", source, "--overwrite")
    assert status == 2 and "holds the reports" in printed and read_sheet(source) == [{"id": "a", "text": "A mass."}]


def test_a_column_that_no_report_mentions_is_named_until_a_reviewer_finds_it(command, tmp_path):
    source, results, sheet = tmp_path / "in.csv", tmp_path / "r.jsonl", tmp_path / "decided.csv"
    write_sheet(source, ["id", "text"], ["a", "No mass. A smudge."])
    command("explain", source, "--reader", "rules", "--finding", "mass", "--finding", "scar", "--output", results)
    assert "No report mentions scar. " in command("review", results, "--table", tmp_path / "final.csv")[1]
    write_sheet(sheet, ["id", "finding", "label", "evidence"], ["a", "scar", "present", "A smudge."])
    status, printed = command("review", results, "--import", sheet, "--reviewer", "Ada")
    assert status == 0 and "No report mentions" not in printed


def test_labels_and_entities_have_a_row_each(command, classifier_folder, tagger_folder, tmp_path, decide, final):
    explain(command, classifier_folder, tmp_path, {"a": tiny.R, "b": ""}, ())
    assert decide(("a", "NO"), header=("id", "label"))[0] == 0
    first, unread = final()
    assert (first["label"], first["decided by"], unread["label"]) == ("no", "Ada", "") and "not read" in unread[
        "doubts"
    ]
    explain(command, tagger_folder, tmp_path, dict.fromkeys("ab", "today doctor Jordan visited"), ())
    assert decide(("b", "jordan", "none of these"))[0] == 0
    assert [(r["entity"], r["label"], r["decided by"]) for r in final()] == [
        ("Jordan", "PER", "model"),
        ("Jordan", "none of these", "Ada"),
    ]


@pytest.mark.parametrize(
    "flags, message", [(("--host", "0.0.0.0"), "Give --password"), (("--reviewer", "Model"), "cannot be 'model'")]
)
def test_the_app_refuses_to_start(command, tmp_path, flags, message):
    status, printed = command("review", tmp_path / "none.jsonl", *flags)
    assert status == 2 and message in printed


def test_a_file_that_is_no_result_is_refused(results, command, tmp_path):
    assert "Give the .jsonl file that `explain` wrote" in command("review", tmp_path / "reports.csv")[1]


def test_a_damaged_result_is_named(results, command):
    results.write_text(results.read_text().replace('"evidence":', '"evid":'))
    assert "r.jsonl, line 1: the field 'evidence' is missing" in command("review", results)[1]


def test_decisions_in_format_1_still_open(command, final, tmp_path):
    for path in (Path(__file__).parent / "format_1").iterdir():
        shutil.copy(path, tmp_path)
    first, second, third, _ = final()
    assert cell(first, "mass") == ("uncertain", "Small scar.", "Ada") and first["mass doubts"] == "Ada notes: see film"
    assert (cell(second, "mass")[::2], third["mass decided by"]) == (("absent", "Bo"), "model")
    ledger = Ledger(tmp_path / "r.jsonl")
    assert ledger.store.drawn(ledger.results.fingerprint) == [5, 2]


def test_an_old_sheet_does_not_undo_a_settlement(results, decide, final):
    decide(("007", "mass", "present"))
    decide(("007", "mass", "absent"), by="Bo")
    ledger = Ledger(results)
    ledger.add([ledger.decision(0, "Ada", "absent", None, action="settle")])
    assert "0 new" in decide(("007", "mass", "present"))[1] and final()[0]["mass"] == "absent"


def test_only_a_difference_can_be_settled_and_agreeing_keeps_the_evidence(results, decide, final):
    decide(("009", "scar", "present", "smudge"), ("007", "mass", "absent"))
    ledger = Ledger(results)
    asked = {"action": "decide", "reviewer": "Bo", "results": ledger.results.fingerprint, "value": "present"}
    for answer in (0, 5):
        assert "error" not in Desk(ledger).respond(asked | {"answer": answer, "filters": {"state": "reviewers differ"}})
    rows = final()
    assert "the reviewers differ" in rows[0]["mass doubts"]
    assert cell(rows[2], "scar") == ("present", "A smudge is seen at the apex.", "Ada, Bo")


def test_a_report_with_no_id_keeps_its_decision_when_rows_move(command, nli_folder, tmp_path, decide, final):
    for texts in (["No mass.", "A scar."], ["New.", "No mass.", "A scar."]):
        source = write_sheet(tmp_path / "in.csv", ["text"], *([text] for text in texts))
        command("explain", source, "--model", nli_folder, *FINDINGS, "--output", tmp_path / "r.jsonl", "--overwrite")
        if len(texts) == 2:
            decide(("1", "mass", "present"))
    assert [row["mass decided by"] for row in final()] == ["model", "Ada", "model"]


def test_rows_that_share_a_text_are_told_apart_by_their_statement(command, nli_folder, tmp_path, decide, final):
    source = write_sheet(
        tmp_path / "in.csv", ["id", "text", "query"], ["a", "Fine.", "A mass."], ["a", "Fine.", "A scar."]
    )
    command("explain", source, "--model", nli_folder, "--output", tmp_path / "r.jsonl")
    assert "which answer is meant" in decide(("a", "", "neutral"))[1]
    decide(("a", "A scar.", "neutral"))
    assert [row["label"] for row in final()] == ["entailment", "neutral"]


def test_one_label_from_a_model_of_several_is_reviewed_as_one_of_several(command, tmp_path, decide, final):
    built = tiny.fix_logits(tiny.model(labels="ABC", problem_type="multi_label_classification"), [4, -4, -4])
    tiny.extractor(built).save_pretrained(tmp_path / "model")
    explain(command, tmp_path / "model", tmp_path, {"a": "Fine."}, ())
    assert decide(("a", "A", "C"))[0] == 0 and final()[0]["label"] == "C"

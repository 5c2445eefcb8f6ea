"""The screen that shows a report beside all of its answers."""

from playwright.sync_api import expect

from rationale_hf.data.findings import load_findings
from rationale_hf.review.ledger import Ledger
from rationale_hf.teaching.rows import reviewed_rows
from tests.support.desk import begin, click, drag_over, keys, showing
from tests.support.reviewing import explain, read_sheet


def download(page, name, path):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path)
    return path


def test_any_answer_is_corrected_in_place_and_the_rest_confirmed(ruled, start, page, tmp_path):
    results = ruled({"a": "Possible mass. No scar. An old smudge.", "b": "Possible scar. Possible mass."})
    begin(page, start(results, "Ada"))
    expect(page.locator("#progress")).to_contain_text("3 of 3 doubts left")
    keys(page, "ArrowDown", "1")
    assert showing(page) == ("a", "scar") and not Ledger(results).live()
    page.get_by_role("checkbox", name="smudge").click()
    keys(page)
    assert showing(page) == ("a", "scar")
    click(page, "Confirm the report: 1 answer, 1 with a doubt")
    page.get_by_label("Whole reports").check()
    keys(page, "a", "a")
    assert showing(page) == ("b", "scar") and page.locator("#progress").inner_text().strip() == "No doubts left"
    assert [decision.action for decision in Ledger(results).live()] == ["decide", "confirm", "decide", "decide"]

    click(page, "Downloads")
    row = read_sheet(download(page, "The final table as CSV", tmp_path / "t.csv"))[0]
    assert (row["scar"], row["scar evidence"], row["mass decided by"]) == ("present", "An old smudge.", "Ada")
    page.get_by_label("The patient's column").select_option("id")
    assert read_sheet(download(page, "The patients' table as CSV", tmp_path / "p.csv"))[0]["scar"] == "present"


def test_selected_words_become_evidence_and_a_term_and_queue_their_reports(ruled, start, page, tmp_path):
    reports = {"a": "😀 Possible mass.\r\nA grey smudge.", "b": "Possible mass.", "c": "Clear.", "d": "Grey smudges."}
    begin(page, start(results := ruled(reports), "Ada"))
    drag_over(page, "rey smud")
    page.get_by_label("The finding that these words mean").select_option(label="scar")
    keys(page)
    assert "1 other report has" in page.locator("#selection").inner_text()
    keys(page, "1", "Shift+Enter")
    assert showing(page) == ("d", "scar") and page.locator(".named").inner_text() == "Grey smudges"
    keys(page, "1", "Enter")
    assert showing(page) == ("b", "mass")
    evidence = [line["text"][slice(*span)] for line, finals in Ledger(results).reports() for span in finals[1].evidence]
    assert evidence == ["grey smudge", "Grey smudges."]
    click(page, "Downloads")
    findings = load_findings(download(page, "The findings sheet for Excel", tmp_path / "f.xlsx"))
    assert findings == load_findings({"mass": ["lump"], "scar": ["grey smudge"]})


def test_a_small_window_shows_the_evidence_and_unseen_answers_are_not_confirmed(ruled, start, page):
    flags = [flag for name in ("mass", *(f"thing {n}" for n in range(25))) for flag in ("--finding", name)]
    results = ruled({"a": "The bones are intact.\n" * 40 + "Possible mass.\n" + "All is calm.\n" * 40}, flags)
    begin(page, start(results, "Ada"))
    for part in (".unit[aria-checked=true]", ".opened", "#confirm"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    keys(page, "Shift+Enter")
    assert "out of sight" in page.locator("#error").inner_text() and not Ledger(results).live()
    keys(page, "Shift+Enter")
    assert len(Ledger(results).live()) == 26
    keys(page, "u")
    assert not Ledger(results).live()


def test_a_missed_entity_is_added_and_removed(command, tagger_folder, tmp_path, start, page, final):
    results = explain(command, tagger_folder, tmp_path, {"a": "today doctor Jordan visited", "b": "today visited"}, ())
    begin(page, start(results, "Ada"))
    drag_over(page, "Jordan")
    click(page, "PER")
    expect(page.locator("#error")).to_contain_text("overlap “Jordan”")
    keys(page, "Escape")
    page.get_by_role("checkbox", name="doctor").dblclick()
    click(page, "PER")
    click(page, "Remove")
    click(page, "Summary")
    click(page, "See the texts that have no answer")
    keys(page, *"wtod", "Enter")
    click(page, "PER")
    assert [(row["entity"], row["label"], row["decided by"]) for row in final()] == [
        ("Jordan", "PER", "model"),
        ("today", "PER", "Ada"),
    ]
    ledger = Ledger(results)
    assert [entity["text"] for entity in list(reviewed_rows(ledger))[-1]["entities"]] == ["today"]
    assert not ledger.set_aside

"""What is on the demo's screen belongs to what is in its fields."""

import json
import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rationale_hf.columns.kind import stated
from rationale_hf.demo.app import serve
from rationale_hf.demo.service import Service
from tests.support.processes import free_port
from tests.support.tiny import CUE, R

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def demo(nli_folder, classifier_folder, tagger_folder):
    models = list(map(str, (nli_folder, classifier_folder, tagger_folder)))
    app = serve(models, prevent_thread_lock=True, server_port=free_port(), quiet=True)
    yield app
    app.close()


@pytest.fixture
def visit(demo, page):
    def run(example=None, shows="meningioma"):
        page.goto(demo.local_url)
        expect(page.locator("#card")).to_contain_text("meningioma")
        if example:
            page.get_by_role("button", name=example, exact=True).click()
            expect(page.locator("#card")).to_contain_text(shows)

    return run


@pytest.fixture
def hold(monkeypatch):
    """Makes a method of the service wait until it is let go. Gives the events for having begun and for going on."""
    begun, go = threading.Event(), threading.Event()

    def run(name):
        method = getattr(Service, name)
        monkeypatch.setattr(Service, name, lambda *given: (begun.set(), go.wait(60), method(*given))[-1])
        return begun, go

    yield run
    go.set()


def explain(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Explain", exact=True).click()


def upload(page, path, content):
    path.write_bytes(content)
    page.locator("input[type=file]").first.set_input_files(path)
    expect(page.locator(".file-preview").first).to_contain_text(path.stem)
    page.get_by_role("button", name="Explain the file").click()


def test_findings_come_first_and_an_old_answer_is_marked_or_cleared(visit, page):
    visit()
    expect(page.locator("#card .finding").nth(1)).to_contain_text("hemorrhage absent", use_inner_text=True)
    expect(page.locator("#old-answer")).to_be_hidden()
    page.get_by_label("Text", exact=True).fill("No mass.")
    expect(page.locator("#old-answer")).to_be_visible()
    explain(page, "Es zeigt sich kein Erguss und keine Fraktur.")
    expect(page.locator("#card")).to_contain_text("does not look like English")
    expect(page.locator("#old-answer")).to_be_hidden()
    explain(page, " ")
    expect(page.locator("#card")).to_have_text("Type or paste a text first.")


def test_the_last_request_wins(visit, page, hold):
    visit("Film review", "wet Friday")
    begun, go = hold("explain")
    explain(page, "The bones are intact.")
    assert begun.wait(30)
    explain(page, "The sinuses are clear.")
    explain(page, R)
    go.set()
    expect(page.locator("#card .text")).to_have_text(R)
    expect(page.locator("#old-answer")).to_be_hidden()


def test_the_reading_is_of_the_ticks_that_are_shown(visit, page, hold):
    visit("Film review", "wet Friday")
    explain(page, R)
    expect(page.locator("#reading")).to_contain_text("still says yes")
    begun, go = hold("reading")
    page.get_by_role("checkbox", name="No acute infarct.").check()
    assert begun.wait(30)
    page.get_by_role("checkbox", name=CUE).uncheck()
    expect(page.locator("#reading .note")).to_be_hidden()
    go.set()
    expect(page.locator("#reading")).to_contain_text("no longer says yes")
    expect(page.locator("#reading .note")).to_be_visible()


def test_entities_of_one_name_are_told_apart(visit, page):
    visit("Film review", "wet Friday")
    page.get_by_label("Model", exact=True).click()
    page.get_by_role("option", name="tagger").click()
    expect(page.locator("#old-answer")).to_be_visible()
    explain(page, "Jordan visited doctor today Jordan")
    for title in ("[Jordan] visited doctor today → PER", "visited doctor today [Jordan] → PER"):
        expect(page.locator("#claims")).to_contain_text(title)


def test_a_sheet_gives_the_table_and_can_be_cancelled(visit, page, hold, tmp_path):
    visit()
    page.get_by_text("Explain a spreadsheet").click()
    begun, go = hold("read_findings")
    upload(page, tmp_path / "reports.csv", b"id,text\na,No mass.\nb,A bleed.\n")
    assert begun.wait(30)
    expect(page.get_by_label("Outcome")).to_have_value("Working: 0 of 2 rows are done.")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Outcome")).to_have_value("Cancelled.")
    go.set()
    page.get_by_role("button", name="Explain the file").click()
    with page.expect_download() as download:
        page.locator("a[download='table.csv']").click()
    assert "a,No mass.,absent," in Path(download.value.path()).read_text()
    page.get_by_label("For each row").fill("edema")
    expect(page.locator("#old-files")).to_be_visible()
    expect(page.locator("#files")).to_be_hidden()


@pytest.mark.parametrize(
    "name, content, said",
    [
        ("a.csv", b"id,report\na,No mass.\n", "Type the right name under"),
        ("e.csv", b"\r\n", "e.csv is empty"),
        ("f.csv", b"id,text\n", "has a header and no rows"),
        ("b.xlsx", b"not a workbook", "b.xlsx"),
        ("c.pdf", b"%PDF", "Upload a .csv, .tsv or .xlsx file"),
        ("d.csv", b"text\nNo mass.\n", "This model checks a statement"),
    ],
)
def test_a_bad_upload_gets_a_lasting_message_in_the_pages_terms(visit, page, tmp_path, name, content, said):
    visit("Statements", "Method:")
    page.get_by_text("Explain a spreadsheet").click()
    page.get_by_label("For each row").fill("")
    upload(page, tmp_path / name, content)
    page.wait_for_function(
        "said => [...document.querySelectorAll('textarea')].some(t => t.value.includes(said))", arg=said
    )
    assert "--" not in page.get_by_label("Outcome").input_value()


def test_a_sheet_has_several_text_columns_an_id_and_values(visit, page, tmp_path):
    visit()
    expect(page.locator("#card .value")).to_have_text(["30 mm", "left"])
    page.get_by_text("Explain a spreadsheet").click()
    page.get_by_label("The text's column").fill("")
    upload(page, tmp_path / "a.csv", b"Accession,Findings,Impression\nA7,,A 2 cm left mass.\nA8,No bleed.,\n")
    expect(page.get_by_label("Outcome")).to_have_value(re.compile("Type the name of the column"))
    page.get_by_label("The text's column").fill("findings, impression")
    page.get_by_label("The id's column").fill("accession")
    page.get_by_role("button", name="Explain the file").click()
    with page.expect_download() as download:
        page.locator("a[download='results.jsonl']").click()
    lines = map(json.loads, Path(download.value.path()).read_text().splitlines())
    assert [(line["id"], stated(line["predictions"][1]), stated(line["predictions"][5])) for line in lines] == [
        ("A7", "not mentioned", "present: 20 mm"),
        ("A8", "absent", "not mentioned"),
    ]


def test_what_was_typed_stays_with_its_box_and_its_mode(visit, page):
    visit()
    page.get_by_text("Explain a spreadsheet").click()
    above, sheet = page.get_by_label(re.compile("Findings, one|Statements to")), page.get_by_label("For each row")
    above.fill("cyst")
    expect(sheet).to_have_value("cyst")
    sheet.fill("edema")
    above.fill("scar")
    with page.expect_response("**/queue/data*"):
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
    expect(page.get_by_role("option")).to_have_count(0)
    page.get_by_role("radio", name="Statements").check()
    expect(above).to_have_value(re.compile("There is a mass"))
    above.fill("The heart is large.")
    page.get_by_role("radio", name="Findings").check()
    expect(above).to_have_value("scar")
    expect(sheet).to_have_value("edema")

import csv
import io

import pytest
from rich.console import Console

from rationale_hf import evaluate_evidence, to_html
from rationale_hf.report import sheet
from rationale_hf.report.comparison import comparison_page, terminal_table, verdicts
from rationale_hf.report.terminal import highlighted
from tests.support import planted
from tests.support.reviewing import write_sheet
from tests.support.tiny import CUE, R

MARKUP = "Lesion <5 mm <!-- old --> & <b>new</b>.\n\n{{ 7 * 7 }}  😀"


def test_the_review_page_shows_the_text_as_typed_with_plain_words(classifier, page):
    inputs, requests = [R, MARKUP, "The sinuses are clear."], []
    page.on("request", requests.append)
    page.set_content(to_html(inputs, classifier(inputs)))
    assert page.locator(".text").all_text_contents() == inputs and not requests
    first, _, last = page.locator(".claim").all()
    assert "".join(first.locator(".evidence").all_text_contents()) == CUE
    assert (
        "Enough alone" in first.inner_text()
        and "Needed" in first.inner_text()
        and "no text at all" not in first.inner_text()
    )
    assert "Verified." in first.inner_text() and "does not mean that the answer is true" in first.inner_text()
    assert "The model says this with no text at all" in last.inner_text() and last.locator(".note").count() == 1


def test_results_for_another_text_are_refused(classifier):
    with pytest.raises(ValueError, match="does not belong"):
        to_html("Another text.", classifier(R))


def test_the_comparison_page_has_the_table_and_three_charts(classifier, page):
    page.set_content(comparison_page(evaluate_evidence(classifier, planted.reports(6), ["deeplift"], baselines=[])))
    assert page.locator("tr").count() == 5 and page.get_by_role("img").count() >= 3
    text = page.inner_text("body")
    assert "Comprehensiveness minus sufficiency" in text and "Fewer than 20 rows cannot settle this" in text


def test_the_comparison_says_which_method_wins_and_whether_that_is_noise(classifier):
    rows = [row for row in planted.reports(80) if row["label"] == "yes"]
    report = evaluate_evidence(
        classifier, rows, ["deeplift", "occlusion"], select="top-k", k=1, baselines=[], aopc=False
    )
    csd = {result["name"]: result["metrics"]["csd"] for result in report["results"]}
    assert report["leads"][-1]["csd"] == pytest.approx(max(csd.values()) - csd["random"])
    _, over_next, over_random = verdicts(report)
    assert over_next.endswith("may be noise.") and "leads random" in over_random and "more than noise" in over_random


def test_negative_intervals_and_every_column_show_whole(classifier, page):
    report = evaluate_evidence(classifier, planted.reports(6), ["gradient-x-input"], baselines=[])
    for result in report["results"]:
        result["intervals"] = dict.fromkeys(result["intervals"], (-0.26, -0.04))
    console = Console(width=150, file=io.StringIO())
    console.print(terminal_table(report))
    shown = console.file.getvalue()
    assert "gradient-x-input" in shown and "…" not in shown and shown.count("-0.26 to") == shown.count("-0.04") > 0
    page.set_content(comparison_page(report))
    assert "-0.26 to -0.04" in page.locator("table").inner_text()
    assert page.locator(".wide").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_text_cannot_become_a_formula_or_steer_the_terminal(classifier):
    text = "=1+1 [bold]\x1b[2J"
    line = {"id": "@a", "text": text, "predictions": classifier(text)}
    (row,) = csv.DictReader(io.StringIO(sheet.header()[1:] + sheet.csv_rows([line])))
    assert (row["id"], row["text"], row["evidence"]) == ("'@a", f"'{text}", f"'{text}")
    assert "=1+1 [bold]\ufffd[2J" in highlighted(line).plain


def test_the_findings_page_shows_every_column_its_doubts_and_what_its_words_mean(command, page, tmp_path):
    text = "Possible mass. Possible nodule. Mild edema. No pneumothorax, effusion, consolidation, hernia or fibrosis."
    source = write_sheet(tmp_path / "in.csv", ("id", "text"), ("accession-0001", text))
    command("explain", source, "--findings", "chest", "--reader", "rules", "--html", tmp_path / "r.html")
    page.set_content((tmp_path / "r.html").read_text())
    table = page.locator(".wide").first
    assert table.locator("td").count() == 14 and table.evaluate("table => table.scrollWidth <= table.clientWidth")
    assert "hedged" in table.locator("td.doubted").first.get_attribute("title")
    assert "“Verified” means" in page.inner_text("body") and "The percentage is" in page.inner_text("body")
    page.set_viewport_size({"width": 400, "height": 650})
    assert table.evaluate("table => table.scrollLeft = 100") and table.get_by_role("link").bounding_box()["x"] > 0


@pytest.fixture
def entities(command, tagger_folder, tmp_path):
    """Explains an entity in a long sentence into out.csv, and gives its row."""
    text = "Fine. A town " + "a town " * 3 + "today doctor Jordan visited the town today a town"
    source = write_sheet(tmp_path / "in.csv", ("id", "text"), ("a", text))

    def run(*flags):
        status, printed = command("explain", source, "--model", tagger_folder, "--output", tmp_path / "out.csv", *flags)
        assert status == 0, printed
        return next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))

    return run


def test_a_taggers_sheet_says_what_the_checks_read(entities):
    row = entities()
    read = {"context": "sentence", "excerpt": "town today doctor Jordan visited the town", "removal": "mask"}
    assert list(row.items())[-4:] == [("error", ""), *read.items()]
    assert entities("--resume") == row


def test_a_sheet_that_was_begun_without_those_columns_is_resumed_without_them(entities, tmp_path):
    entities()
    (tmp_path / "out.csv").write_bytes(sheet.header().encode())
    row = entities("--resume")
    assert (row["entity"], list(row)[-1]) == ("Jordan", "error")

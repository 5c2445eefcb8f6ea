import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from playwright.sync_api import expect
from transformers import pipeline

from rationale_hf.demo.app import serve
from rationale_hf.demo.examples import FINDINGS
from rationale_hf.demo.service import Service
from rationale_hf.demo.sheets import SheetJob
from tests.support import tiny
from tests.support.processes import free_port
from tests.support.tiny import CUE, R, assert_close

MARKUP = "Lesion <b>new</b> ${7*7} {{7}} `x`."

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def demo(classifier_folder, tagger_folder):
    app = serve(
        [str(classifier_folder), str(tagger_folder)], prevent_thread_lock=True, server_port=free_port(), quiet=True
    )
    yield app
    app.close()


def test_a_visitor_explains_ticks_compares_and_uploads(demo, page, tmp_path):
    outside = []
    page.on(
        "request",
        lambda request: (
            outside.append(request.url) if request.url.startswith("http") and "127.0.0.1" not in request.url else None
        ),
    )
    page.goto(demo.local_url)
    expect(page.locator("#card .text")).to_contain_text("wet Friday")

    def explain(text):
        page.get_by_label("Text", exact=True).fill(text)
        page.get_by_role("button", name="Explain", exact=True).click()
        expect(page.locator("#card .text")).to_have_text(text)

    explain(MARKUP)
    expect(page.locator("#ticks")).to_contain_text("<b>new</b> ${7*7}")
    explain(R)
    expect(page.locator("#reading")).to_contain_text("still says yes")
    page.get_by_role("checkbox", name=CUE).uncheck()
    expect(page.locator("#reading")).to_contain_text("no longer says yes")

    page.get_by_text("Two methods side by side").click()
    expect(page.get_by_text("Method: occlusion")).to_be_visible()
    expect(page.locator("#difference")).to_contain_text("Both methods choose the same evidence")

    (tmp_path / "reports.csv").write_text(f"id;text\nfirst;{R}\nsecond;\n")
    page.get_by_text("Explain a spreadsheet").click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "reports.csv")
    expect(page.locator(".file-preview")).to_contain_text("reports")
    page.get_by_role("button", name="Explain the file").click()
    expect(page.get_by_label("Outcome")).to_have_value(
        "Explained 1 of 2 rows.\nRow 2 (reports.csv, line 3): The text is empty."
    )
    for name, content in (("results.csv", CUE), ("review.html", "Enough alone")):
        with page.expect_download() as download:
            page.locator(f"a[download='{name}']").click()
        assert content in Path(download.value.path()).read_text()

    page.get_by_role("button", name="Entities").click()
    expect(page.get_by_label("Model", exact=True)).to_have_value("tagger")
    explain("today doctor Jordan visited")
    expect(page.locator("#card .evidence").first).to_have_text("doctor")
    assert not outside


def test_it_is_private_by_default(demo):
    assert demo.local_url.startswith("http://127.0.0.1:") and not demo.share and not demo.analytics_enabled


def test_concurrent_visitors_get_their_own_answers(demo, classifier):
    def ask(text):
        return Client(demo.local_url, verbose=False, analytics_enabled=False).predict(text, api_name="/explain")

    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(ask, [R, *tiny.FILLERS[:3]])), classifier([R, *tiny.FILLERS[:3]]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((R, "", "someone/else"), "one of the listed models"),
        (("a" * 5001,), "the demo takes 5,000"),
        ((" ",), "paste a text"),
    ],
)
def test_refusals_are_sentences(demo, arguments, message):
    with pytest.raises(AppError, match=message):
        Client(demo.local_url, verbose=False, analytics_enabled=False).predict(*arguments, api_name="/explain")


def test_too_many_rows_are_refused(classifier_folder, tmp_path):
    (tmp_path / "a.csv").write_text("text\n" + "Fine.\n" * 101)
    with pytest.raises(ValueError, match="1 to 100 rows"):
        SheetJob(Service([str(classifier_folder)]), str(classifier_folder), tmp_path / "a.csv", "text", "")


def test_a_fresh_model_is_compared_as_the_pipeline_runs_it():
    folder = str(Path(__file__).parents[1] / "release/0.1.0/fresh")
    service = Service([folder])
    (answer,) = service.explain(folder, R, "")
    (expected,) = pipeline("evidence-extraction", model=folder)(R, method="occlusion")
    assert service.with_method(answer, "occlusion") == expected


def test_a_sheets_results_hold_what_training_needs(nli_folder, tmp_path):
    (tmp_path / "a.csv").write_text("text\n<p>No mass.</p>\n")
    model = str(nli_folder)
    job = SheetJob(Service([model]), model, tmp_path / "a.csv", "text", "mass=lump", FINDINGS)
    list(job.run())
    job.write(tmp_path)
    line = json.loads((tmp_path / "results.jsonl").read_text())
    about = line["about"]
    assert (about["findings"]["mass"]["terms"], about["rules"], about["language"]) == (["lump"], None, "en")
    assert line["text"] == "No mass."

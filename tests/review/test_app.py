"""The review app, in a browser."""

import os
import subprocess
import sys
import time

import httpx
import pytest
from playwright.sync_api import expect

from rationale_hf.review.ledger import Ledger
from tests.support.desk import begin, click, keys, showing
from tests.support.processes import free_port
from tests.support.reviewing import REPORTS, explain


def test_it_starts_where_a_proxy_is_set(results, start, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert httpx.get(start(results), trust_env=False).status_code == 200


def test_a_program_written_for_a_release_decides_over_http(results, start):
    def ask(**data):
        request = {"session_hash": "a", "component_id": component["id"], "fn_name": "respond", "data": data}
        return httpx.post(f"{url}gradio_api/component_server", json=request, trust_env=False).json()

    url = start(results, "Ada")
    (component,) = httpx.get(f"{url}config", trust_env=False).json()["components"]
    opened = ask(action="open")
    who = {"reviewer": opened["reviewer"], "results": opened["results"]}
    answer = ask(action="move", **who)["answer"]
    assert ask(action="decide", answer=answer, value="absent", units=[0], **who)["status"].startswith("Saved")
    assert [(d.key.report, d.label, d.evidence) for d in Ledger(results).live()] == [("009", "absent", ((0, 14),))]


def test_a_whole_review_by_keyboard(results, start, page, final):
    answered = []
    page.on("response", lambda response: answered.append(response.url))
    page.goto(url := start(results, "Ada"))
    for fact in ("r.jsonl", "reports.csv", "nli", "8, of which 2 have a doubt", "0 answers", "scar"):
        expect(page.locator("#screen")).to_contain_text(fact)
    keys(page, "Enter")
    assert showing(page) == ("009", "mass") and "the wording is hedged" in page.locator("#screen").inner_text()
    assert page.get_by_role("checkbox", checked=True).all_inner_texts() == ["Possible mass."]
    keys(page, "3", "0", "u")
    assert showing(page) == ("009", "mass") and "Undone" in page.locator("#status").inner_text()
    keys(page, "e", "ArrowDown", " ", "n")
    page.keyboard.type("a 1 u seen")
    keys(page, "Enter", "a", "j", "k")
    assert showing(page) == ("007", "mass")
    keys(page, "Shift+Enter", "/")
    page.keyboard.type("BONES")
    keys(page, "Enter")
    assert (page.locator(".text").inner_text(), page.locator("#place").inner_text()) == (
        REPORTS["008"],
        "2 in the queue",
    )
    page.get_by_label("Search").fill("")
    keys(page, "Enter", *["Shift+Enter"] * 3)
    expect(page.locator("#screen")).to_contain_text("You have reviewed every answer")
    rows = final()
    assert {row[f"{name} decided by"] for row in rows for name in ("mass", "scar")} == {"Ada"}
    assert [row["mass"] for row in rows] == ["absent", "present", "uncertain", "not mentioned"]
    assert (rows[2]["mass evidence"], rows[2]["mass doubts"]) == (REPORTS["009"], "Ada notes: a 1 u seen")
    assert all(address.startswith(url) for address in answered if address.startswith("http"))


def test_a_killed_app_has_lost_nothing_and_says_what_it_did_not_save(results, page):
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def launch():
        command = [sys.executable, "-m", "rationale_hf", "review", results, "--reviewer", "Ada", "--port", str(port)]
        process = subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}, stdin=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                if httpx.get(url, trust_env=False).is_success:
                    return process
            except httpx.TransportError:
                time.sleep(0.3)
        pytest.fail("The app did not start.")

    process = launch()
    try:
        begin(page, url)
        keys(page, "a", "a")
        process.kill()
        process.wait()
        place = showing(page)
        keys(page, "a")
        expect(page.locator("#error")).to_contain_text("may not be saved")
        assert showing(page) == place and len(list(Ledger(results).store.decisions())) == 2
        process = launch()
        keys(page, "a")
        expect(page.locator("#error")).to_be_hidden()
        page.reload()
        click(page, "Summary")
        expect(page.locator("#screen")).to_contain_text("3 answers, 2 of them with a doubt")
    finally:
        process.kill()


def test_two_reviewers_work_blind_and_then_settle(results, start, page, final):
    url, other = start(results), page.context.new_page()
    begin(page, url, "Ada")
    begin(other, url, "Bo")
    keys(page, "1", "a")
    assert showing(other) == ("009", "mass")
    keys(other, "j", "k")
    assert "Ada" not in other.locator(".desk").inner_html()
    keys(other, "3", "0", "a")
    click(other, "Reviewers")
    expect(other.locator("[data-kappa]")).to_have_text("0.00")
    keys(other, "Enter")
    assert "Ada says present" in (text := other.locator("#screen").inner_text()) and "Bo says absent" in text
    keys(other, "2")
    assert (final()[2]["mass"], final()[2]["mass decided by"]) == ("uncertain", "Bo")
    expect(other.locator("#screen")).to_contain_text("no difference left to settle")

    keys(page, "k")  # to the report before
    assert showing(page) == ("009", "mass")
    expect(page.locator(".opened")).to_contain_text("Bo settled this as uncertain")
    keys(page, "1", "a")
    assert (final()[2]["mass"], final()[2]["mass decided by"]) == ("uncertain", "Bo")


def test_a_spot_check_is_drawn_decided_and_reported(results, start, page):
    begin(page, start(results, "Ada"))
    click(page, "Spot check")
    page.get_by_label("Finding to check").select_option("mass")
    click(page, "Draw a sample")
    click(page, "Draw 4")
    expect(page.locator("table")).to_contain_text("0 of 4")
    keys(page, "Enter", *"aaaa")
    expect(page.locator("#screen")).to_contain_text("You have decided the whole sample")
    keys(page, "Enter")
    expect(page.locator("table")).to_contain_text("100.0%100.0 to 100.0")

    page.get_by_role("button", name="Draw more").dblclick()
    keys(page)
    expect(page.locator("#plan")).to_contain_text("4 more answers")
    assert len((ledger := Ledger(results)).store.drawn(ledger.results.fingerprint)) == 4


def test_an_entity_is_reviewed_with_clicks(command, tagger_folder, tmp_path, start, page, final):
    begin(page, start(explain(command, tagger_folder, tmp_path, {"a": "today doctor Jordan visited"}, ()), "Ada"))
    expect(page.locator(".opened")).to_contain_text("About its evidence: Verified. Needed.")
    for word in ("doctor", "visited"):
        page.get_by_role("checkbox", name=word).click()
    page.get_by_role("button", name="Accept").dblclick()
    expect(page.locator("#status")).to_contain_text("Saved")
    assert [(row["label"], row["evidence"], row["decided by"]) for row in final()] == [("PER", "visited", "Ada")]


def test_only_its_own_name_or_the_password_gets_in(results, start, page):
    url = start(results)
    assert url.startswith("http://127.0.0.1:")
    assert httpx.get(url, headers={"Host": "reports.example"}, trust_env=False).status_code == 400
    url = start(results, password="open sesame")
    request = {"session_hash": "a", "component_id": 1, "fn_name": "respond", "data": {"action": "open"}}
    assert httpx.post(f"{url}gradio_api/component_server", json=request, trust_env=False).status_code == 401
    assert httpx.post(f"{url}login", data={"username": "Cy", "password": "no"}, trust_env=False).status_code == 400
    page.goto(url)
    page.locator("input[type=text]").fill("Cy")
    page.locator("input[type=password]").fill("open sesame")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Your name")).to_have_value("Cy")


def test_a_click_never_decides_another_answer_than_the_one_that_was_shown(results, start, page):
    begin(page, start(results, "Ada"))
    page.get_by_role("button", name="Accept").evaluate("button => { button.click(); button.click(); }")
    keys(page)
    assert [(d.key.report, d.label) for d in Ledger(results).store.decisions()] == [("009", "uncertain")]

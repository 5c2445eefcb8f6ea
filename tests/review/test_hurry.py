"""The review app in a hurried person's hands, also on a slow connection."""

import pytest
from playwright.sync_api import expect

from rationale_hf.review.ledger import Ledger
from tests.support.desk import begin, click, delay, keys, showing

HEDGED = {f"A0113{n}": f"Possible mass. Small scar. Film {n}." for n in range(5)}


@pytest.fixture
def results(ruled):
    return ruled(HEDGED)


def stored(results):
    return [(d.key.report, d.label, d.note) for d in Ledger(results).live()]


def twice(page, key):
    """Timed in the browser, so that a busy machine cannot draw the presses apart."""
    script = """async (key) => {
        const press = () => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        press();
        await new Promise((go) => setTimeout(go, 150));
        press();
    }"""
    page.evaluate(script, key)
    keys(page)


def test_a_second_press_decides_nothing(results, start, page):
    page.goto(start(results, "Ada"))
    keys(page)
    twice(page, "Enter")
    assert showing(page) == ("A01130", "mass") and not stored(results)
    for count, slowness in ((1, 0), (2, 300)):
        delay(page, slowness)
        twice(page, "1")
        assert len(stored(results)) == count and "too soon" in page.locator("#status").inner_text()


def test_typing_is_never_taken_for_commands(results, start, page):
    begin(page, start(results, "Ada"))
    page.get_by_label("Finding").focus()
    page.keyboard.type("scar", delay=30)
    keys(page, "a", "ArrowUp", "a", "End", "Escape")
    assert showing(page)[1] == "scar" and not stored(results)

    delay(page, 300)
    page.keyboard.type("a/A01133", delay=60)
    keys(page, "Enter")
    assert showing(page) == ("A01133", "scar") and stored(results) == [("A01130", "present", "")]
    page.get_by_label("Search").fill("")
    keys(page, "Enter")
    page.keyboard.type("ana 1 u and 2 again", delay=40)
    keys(page)
    expect(page.get_by_label("Note")).to_have_value("a 1 u and 2 again")
    assert stored(results)[1:] == [("A01131", "present", "")]


def test_a_stale_tab_replaces_and_undoes_nothing(results, start, page):
    url, stale = start(results, "Ada"), page.context.new_page()
    begin(page, url)
    begin(stale, url, "ada")
    page.get_by_label("Note").fill("on the film")
    keys(page, "Enter", "1")
    keys(stale, "a")
    expect(stale.locator("#error")).to_contain_text("Nothing was saved")
    expect(stale.locator(".opened")).to_contain_text("You decided: present")
    keys(stale, "u")
    assert "no decision to undo in this tab" in stale.locator("#status").inner_text()
    assert stored(results) == [("A01130", "present", "on the film")]

    stale.get_by_label("Note").fill("on both films")
    keys(stale, "Enter", "Enter")
    keys(page, "u")
    expect(page.locator("#error")).to_contain_text("Nothing was undone")
    assert stored(results)[1:] == [("A01130", "present", "on both films")]


def test_a_new_tab_is_nobody_until_it_is_given_a_name(results, start, page):
    begin(page, url := start(results, "Ada"))
    other = page.context.new_page()
    other.goto(url)
    click(other, "Start reviewing")
    expect(other.locator("#error")).to_contain_text("Type your name first")
    page.reload()
    expect(page.get_by_label("Your name")).to_have_value("Ada")


def test_the_place_the_filters_and_a_note_are_not_lost(results, start, page):
    begin(page, url := start(results, "Ada"))
    page.get_by_label("Finding").select_option("mass")
    keys(page, "j")
    page.get_by_label("Note").fill("ask Bo")
    keys(page, "Enter", "j")
    assert "Your note stays" in page.locator("#status").inner_text()
    page.reload()
    keys(page)
    assert (showing(page), page.get_by_label("Finding").input_value(), page.url) == (("A01132", "mass"), "mass", url)
    page.get_by_label("Search").fill("film 4")
    keys(page, "Enter")
    for report in ("A01132", "A01131"):
        page.go_back()
        expect(page.locator("#report-id")).to_have_text(report)
    keys(page, "a", "u")
    assert (page.get_by_label("Search").input_value(), page.get_by_label("Note").input_value()) == ("", "ask Bo")
    keys(page, "Shift+Enter")
    assert stored(results) == [("A01131", "uncertain", "ask Bo"), ("A01131", "present", "")]

"""Drive the review app in a browser."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

_CALM = """() => new Promise((done) => {
    const look = () => (document.querySelector(".desk")?.ariaBusy === "false" ? done() : setTimeout(look, 10));
    setTimeout(look, 40);
})"""
_DELAYED = """(delay) => {
    const fetchNow = fetch;
    fetch = (...request) => new Promise((go) => setTimeout(go, delay)).then(() => fetchNow(...request));
}"""
_SELECT = """(text, words) => {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const [range, start] = [new Range(), walker.currentNode.data.indexOf(words)];
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + words.length);
    return range.getBoundingClientRect().toJSON();
}"""


def keys(page, *pressed):
    """As a reviewer who looks at each screen."""
    page.evaluate(_CALM)
    for key in pressed:
        page.keyboard.press(key)
        page.evaluate(_CALM)


def click(page, name):
    page.get_by_role("button", name=name).click()
    keys(page)


def drag_over(page, words):
    box = page.locator(".text").evaluate(_SELECT, words)
    page.mouse.move(box["left"] + 1, middle := box["top"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=2)
    page.mouse.up()
    keys(page)


def delay(page, milliseconds):
    page.evaluate(_DELAYED, milliseconds)


def begin(page, url, name=None):
    page.goto(url)
    expect(page.locator("#screen")).to_contain_text("Answers")
    if name:
        page.get_by_label("Your name").fill(name)
        keys(page, "Enter")
    keys(page, "Enter")


def showing(page):
    return page.locator("#report-id").inner_text(), page.locator("#subject").inner_text()

// Finding things on the page, and saying things on it.
const root = element.querySelector(".desk");
const one = (selector) => root.querySelector(selector);
const all = (selector) => [...root.querySelectorAll(selector)];
const leaveField = () => one("#screen").focus({ preventScroll: true });
const openCell = () => one(".cell[aria-current=true]");

function say(status, error = "") {
  one("#status").textContent = status;
  Object.assign(one("#error"), { textContent: error, hidden: !error });
}

// What this tab keeps for its reviewer and these results. It outlasts a reload, and no other tab sees it.
const session = { results: "", reviewer: "" };
const keyOf = (name) => JSON.stringify([session.results, session.reviewer.trim().toLowerCase(), name]);
const kept = (name, otherwise) => JSON.parse(sessionStorage.getItem(keyOf(name))) ?? otherwise;
const keep = (name, value) => sessionStorage.setItem(keyOf(name), JSON.stringify(value));

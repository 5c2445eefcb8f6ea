// Gradio runs this with `element`, our component, and `server`, the Python functions.
const root = element.querySelector(".desk");
const one = (selector) => root.querySelector(selector);
const all = (selector) => [...root.querySelectorAll(selector)];
const state = { results: "", tab: "summary", answer: null };
const FIELDS = { n: "#note", v: "#value", "/": "#search" };
const NO_SERVER = "The app does not answer, so your last step may not be saved. Start it again, then repeat that step.";

// Steps run one after another, so a key pressed early acts on the answer that follows. An error drops those waiting.
let steps = Promise.resolve();
let errors = 0;
let waiting = 0;
function queue(step) {
  const before = errors;
  root.ariaBusy = ++waiting > 0;
  steps = steps
    .then(() => before === errors && step())
    .catch((error) => {
      errors += 1;
      Object.assign(one("#error") ?? root, { textContent: error.message, hidden: false });
    })
    .finally(() => (root.ariaBusy = --waiting > 0));
}

async function ask(request) {
  const reply = await server.respond(request).catch(() => null);
  if (!reply || reply.error) throw new Error(reply?.error ?? NO_SERVER);
  return reply;
}

async function act(action, more = {}, tab = state.tab) {
  const filters = Object.fromEntries(all("[data-filter]").map((field) => [field.dataset.filter, field.value]));
  const reviewer = one("#reviewer").value;
  if (!reviewer.trim() && (tab === "review" || action === "draw")) {
    one("#reviewer").focus();
    throw new Error("Type your name first. It is saved with each decision.");
  }
  one("#status").textContent = "";
  const reply = await ask({ action, reviewer, filters, results: state.results, answer: state.answer, ...more });
  one("#error").hidden = true;
  one("#status").textContent = reply.status ?? "";
  if (!reply.screen) return;
  state.tab = tab;
  if ("answer" in reply) state.answer = reply.answer;
  one("#screen").innerHTML = reply.screen;
  if (!document.activeElement.matches("input, select")) leaveField();
  one("#filters").hidden = tab !== "review";
  for (const button of all("nav button")) button.ariaCurrent = button.dataset.tab === tab;
  const marked = one(".text [aria-checked=true]") ?? one(".text b");
  if (marked) one(".text").scrollTop = marked.offsetTop - one(".text").clientHeight / 3;
}

const open = (tab) => act(tab === "review" ? "move" : tab, {}, tab);
const restart = () => act("move", { answer: null }, "review");
const ACTIONS = {
  decide: ({ value = `value: ${one("#value").value}` }) => {
    const units = all(".unit[aria-checked=true]").map((unit) => Number(unit.dataset.unit));
    return act("decide", { value, units, note: one("#note").value });
  },
  undo: () => act("undo"),
  skip: () => act("move", { value: 1 }),
  back: () => act("move", { value: -1 }),
  draw: () => act("draw", { value: Number(one("#draw-size").value), filters: { finding: one("#draw-finding")?.value ?? "" } }),
};

function press({ dataset }) {
  if (dataset.tab) return open(dataset.tab);
  if (dataset.action) return ACTIONS[dataset.action](dataset);
  for (const field of all("[data-filter]")) field.value = field.dataset.filter === "state" ? dataset.state : "";
  return restart();
}

const toggle = (unit) => (unit.ariaChecked = unit.ariaChecked !== "true");
const leaveField = () => one("#screen").focus({ preventScroll: true });

// The clicked value's sentence becomes the evidence, in place of the sentence of the value that it replaces.
function take(offer, unit) {
  for (const other of all(".unit")) other.ariaChecked = other === unit;
  for (const other of all(".offer")) other.classList.toggle("taken", other === offer);
  one("#value").value = offer.dataset.offer;
  one("#value").focus();
}

root.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const unit = event.target.closest(".unit");
  // The second half of a double click would decide an answer that nobody has read.
  // So would a click whose answer has left the screen by the time that its turn comes.
  const deciding = button?.dataset.action === "decide";
  if (button && !(deciding && event.detail > 1)) queue(() => (button.isConnected || !deciding) && press(button));
  const offer = event.target.closest(".offer");
  if (offer) return take(offer, unit);
  if (unit && getSelection().isCollapsed) toggle(unit);
  if (button || unit) leaveField();
});

root.addEventListener("change", ({ target }) => {
  if (target.dataset.filter) queue(restart);
  if (target.id === "reviewer") {
    sessionStorage.setItem("reviewer", target.value);
    queue(() => (state.tab === "review" && restart()) || (one("#error").hidden = true));
  }
  if (target.matches("select[data-filter]")) leaveField(); // or the next key would change the filter
});

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("input, select")) {
    const save = key === "enter" && target.id === "value" && !event.repeat && one("#save-value");
    if (save) queue(() => save.isConnected && press(save));
    if (key === "escape" || (key === "enter" && target.matches("input"))) leaveField();
  } else if (target.matches(".unit") && key === " ") {
    event.preventDefault();
    toggle(target);
  } else if (key in FIELDS && state.tab === "review") {
    event.preventDefault();
    one("#filters").open ||= key === "/";
    const focus = () => one(FIELDS[key])?.focus();
    waiting ? queue(focus) : focus();
  } else if (!event.repeat && !(key === "enter" && target.matches("button, summary"))) {
    queue(() => {
      const button = all("#screen [data-key]").find(({ dataset }) => dataset.key.split(" ").includes(key));
      return button && press(button);
    });
  }
});

queue(async () => {
  const reply = await ask({ action: "open" });
  const loggedIn = await fetch("gradio_api/user").then((response) => response.json());
  root.innerHTML = reply.shell;
  state.results = reply.results;
  one("#reviewer").value = sessionStorage.getItem("reviewer") ?? loggedIn ?? reply.reviewer ?? "";
  one("#filters").open = innerWidth > 640;
  await open("summary");
  if (!one("#reviewer").value) one("#reviewer").focus();
});

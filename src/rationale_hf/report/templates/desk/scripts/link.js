// Asking the server, and showing its reply.
const NO_SERVER = "The app does not answer, so your last step may not be saved. Start it again, then repeat that step.";

async function ask(request) {
  const reply = await server.respond(request).catch(() => null);
  if (!reply || (reply.error && !reply.screen)) throw new Error(reply?.error ?? NO_SERVER);
  return reply;
}

// `arrival` is how the reply's screen enters the browser's history: see `arrive`.
async function act(action, more = {}, tab = place.tab, arrival = "onward") {
  if (!session.reviewer.trim() && (tab === "review" || action.endsWith("draw"))) {
    one("#reviewer").focus();
    throw new Error("Type your name first. It is saved with each decision.");
  }
  const { answer, lead, report, restart } = place;
  const filters = chosenFilters();
  const reply = await ask({ action, ...session, filters, answer, lead, report, restart, ...more });
  if (reply.saved) keep("undo", [...kept("undo", []), reply.saved]);
  settleDrafts(reply, action, more);
  const abandoned = one("#asking") && action !== "decide";
  say(reply.status ?? "", reply.error ?? (abandoned ? `“${one("#asking").dataset.value}” was not saved.` : ""));
  one("#progress").innerHTML = reply.progress;
  if (reply.screen) show(reply, tab, filters, arrival);
  return reply;
}

function show(reply, tab, filters, arrival) {
  const sameReport = tab === place.tab && reply.report != null && reply.report === place.report;
  const scrolled = sameReport ? [one(".text")?.scrollTop, one(".columns")?.scrollTop] : [];
  const left = openCell()?.dataset.answer;
  const asked = sameReport && arrival === "aside" && !reply.error; // the reviewer chose it, and was looking at it
  holdTyping();
  arrive({ ...reply, tab, filters }, sameReport ? "aside" : arrival);
  one("#screen").innerHTML = reply.screen;
  one("#screen").scrollTop = 0;
  one("#filters").hidden = tab !== "review";
  for (const button of all("nav button")) button.ariaCurrent = button.dataset.tab === tab;
  if (!document.activeElement.matches("input, select")) leaveField();
  restoreDraft(left);
  bringIntoSight(...scrolled);
  watchRows(sameReport);
  if (one("#asking[data-suggests]") && !wanted) one(".unit:has(.named)")?.focus();
  if (!asked && !one("#asking")) hold();
}

function save({ name, content }) {
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([bytes])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

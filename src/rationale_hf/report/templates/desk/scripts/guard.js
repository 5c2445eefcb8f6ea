// Nothing is decided on a screen that has not been seen. Steps that only look wait their turn; steps that write do not.
const SEEN_AFTER = 400; // milliseconds
const TOO_SOON = "That came too soon after the last step, so it decided nothing.";
let steps = Promise.resolve();
let waiting = 0;
let holding = null;

const showBusy = () => (root.ariaBusy = waiting > 0 || holding !== null);

function hold() {
  clearTimeout(holding);
  holding = setTimeout(() => ((holding = null), showBusy()), SEEN_AFTER);
  showBusy();
}

function queue(step) {
  waiting += 1;
  showBusy();
  steps = steps
    .then(step)
    .catch((error) => (one("#error") ? say("", error.message) : (root.textContent = error.message)))
    .finally(() => {
      waiting -= 1;
      if (!waiting) releaseTyping();
      showBusy();
    });
}

// A refusal starts the wait again, so that a run of presses never gets one through.
function write(step) {
  if (!showBusy()) return queue(step);
  hold();
  queue(() => one("#status").textContent.includes(TOO_SOON) || one("#status").append(` ${TOO_SOON}`));
}

// A report is confirmed only once each of its rows has been in sight.
const seenRows = new Set();
const rowWatcher = new IntersectionObserver(
  (rows) => rows.forEach((row) => row.intersectionRatio >= 0.5 && seenRows.add(row.target.dataset.answer)),
  { threshold: 0.5 },
);

function watchRows(sameReport) {
  rowWatcher.disconnect();
  if (!sameReport) seenRows.clear();
  for (const row of all(".row")) rowWatcher.observe(row);
}

function requireRowsSeen() {
  const unseen = all(".row").find((row) => !seenRows.has(row.dataset.answer));
  if (!unseen) return;
  unseen.scrollIntoView({ block: "start" });
  hold();
  throw new Error("Some answers were out of sight, and are shown now. Confirm again when you have read them.");
}

// What was typed and not yet saved: a note or a value stays with its answer, and keys typed early reach their field.
const DRAFTED = ["note", "value"];
const drafts = () => kept("drafts", {});

function draft(field) {
  const { answer } = openCell().dataset;
  const typed = field.value === field.defaultValue ? undefined : field.value;
  keep("drafts", { ...drafts(), [answer]: { ...drafts()[answer], [field.id]: typed } });
}

// A saved note is no longer a draft, and the note of a decision that was undone becomes one again.
function settleDrafts(reply, action, sent) {
  const now = drafts();
  const typedSince = now[place.answer]?.note === sent.note ? undefined : now[place.answer]?.note;
  if (reply.saved && action === "decide") now[place.answer] = { note: typedSince };
  for (const answer of reply.saved && action === "confirm" ? Object.keys(sent.cells) : []) {
    if (sent.cells[answer].version === "0") delete now[answer];
  }
  for (const [answer, note] of Object.entries(reply.notes ?? {})) now[answer] = { note, ...now[answer] };
  keep("drafts", now);
}

function restoreDraft(left) {
  const answer = openCell()?.dataset.answer;
  for (const id of DRAFTED) {
    const typed = drafts()[answer]?.[id];
    if (typed !== undefined && one(`#${id}`)) one(`#${id}`).value = typed;
  }
  if (left !== answer && drafts()[left]?.note) one("#status").append(" Your note stays with its answer, unsaved until you decide that.");
}

// A field of the screen is about to be replaced, so keys go to a hidden one until the next screen is there.
let wanted = null;

function typeInto(id) {
  if (id !== "search" && waiting) return (wanted = id), one("#early").focus({ preventScroll: true });
  const field = one(`#${id}`);
  if (!field) return hold();
  field.focus();
  if (id === "search") field.select();
}

function holdTyping() {
  if (document.activeElement.matches("#note, #value, #words")) typeInto(document.activeElement.id);
}

function releaseTyping() {
  if (!wanted) return;
  const [early, field] = [one("#early"), one(`#${wanted}`) ?? one("#note") ?? one("#search")];
  if (document.activeElement === early) field.focus();
  field.setRangeText(early.value, field.value.length, field.value.length, "end");
  if (DRAFTED.includes(field.id)) draft(field);
  [wanted, early.value] = [null, ""];
}

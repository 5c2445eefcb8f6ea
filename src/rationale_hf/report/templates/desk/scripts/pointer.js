// Clicks, selections and changed fields.
let byPointer = false;
root.addEventListener("pointerdown", () => (byPointer = true));
root.addEventListener("keydown", () => (byPointer = false));

root.addEventListener("click", (event) => {
  const [button, offer, unit] = ["[data-action]", ".offer", ".unit"].map((kind) => event.target.closest(kind));
  if (button) {
    leaveField();
    if (event.detail <= 1) press(button); // the second half of a double click may land on another button
  } else if (one("#asking")) {
    if (unit && getSelection().isCollapsed) pickSentence(unit);
  } else if (offer && getSelection().isCollapsed) {
    take(offer);
  } else if (unit && !one("#selection") && (getSelection().isCollapsed || event.detail === 2)) {
    mark(unit); // a double click selects a word, and takes back its first half
    leaveField();
  }
});

let pressedInText = false;
document.addEventListener("mousedown", ({ target }) => (pressedInText = Boolean(target.closest(".text"))));
document.addEventListener("mouseup", () => {
  const [words, { report }] = [pressedInText && selectionInText(), place];
  if (words) queue(() => place.report === report && showHere({ words }));
});

root.addEventListener("input", ({ target }) => DRAFTED.includes(target.id) && draft(target));

root.addEventListener("change", ({ target }) => {
  if (target.dataset.filter) queue(fromTheTop);
  if (target.id === "meaning") queue(() => pick(target.value).then(() => byPointer || one("#meaning")?.focus()));
  if (target.id === "reviewer") queue(() => (rename(target.value), place.tab === "review" ? fromTheTop() : act(place.tab)));
  if (target.id === "stay") sessionStorage.setItem("stay", target.checked);
  // Someone who chooses by keyboard is still typing, and leaves the field by Enter, Escape or Tab.
  if (target.type === "checkbox" || (byPointer && target.matches("select[data-filter], #meaning"))) leaveField();
});

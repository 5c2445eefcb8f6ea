// The keyboard. In a field, keys are only text.
const FIELDS = { n: "note", v: "value", w: "words", "/": "search" };
const STEPS = { arrowup: -1, arrowdown: 1 };

function keyInField(event, key) {
  const { id, value } = event.target;
  if (key !== "enter" && key !== "escape") return;
  if (event.target.matches("select")) event.preventDefault();
  leaveField();
  if (key === "escape" || event.repeat) return;
  if (id === "value") press(one("#save-value"));
  if (id === "words" && value.trim()) queue(() => showHere({ words: value }));
}

function keyOnUnit(unit, key) {
  if (key in STEPS) focusUnit(STEPS[key]);
  else if (one("#asking") && (key === "enter" || key === " ")) pickSentence(unit);
  else if (key === " ") mark(unit);
  else if (key === "escape" && !one("#asking")) leaveField();
  else return false;
  return true;
}

function stepCell(step) {
  const cells = all(".cell");
  if (cells.length > 1) return pick(cells.at((cells.indexOf(openCell()) + step) % cells.length).dataset.answer);
}

// Gives whether the key meant anything.
function keyOnScreen(event, key) {
  const reviewing = place.tab === "review";
  const name = event.shiftKey && key === "enter" ? "shift+enter" : key;
  const button = all("#screen [data-key]").find(({ dataset }) => dataset.key.split(" ").includes(name));
  if (reviewing && key in FIELDS) typeInto(FIELDS[key]);
  else if (reviewing && (key === "e" || (key in STEPS && one("#asking")))) focusUnit(1), key === "e" && hold();
  else if (reviewing && key in STEPS) (event.repeat && waiting) || queue(() => stepCell(STEPS[key]));
  else if (button) event.repeat || press(button);
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || !one("#screen")) return;
  if (target.matches("input, select")) return keyInField(event, key);
  if (target.matches("button") && (key === "enter" || key === " ")) return;
  if ((target.matches(".unit") && keyOnUnit(target, key)) || keyOnScreen(event, key)) event.preventDefault();
  else if (key.length === 1) hold(); // someone is typing, and believes that a field has the focus
});

// The report's text: its marked sentences, its values and the words that are selected in it.
const marked = () => all(".unit[aria-checked=true]");
const markedUnits = () => (one(".text[data-touched]") ? marked().map((unit) => Number(unit.dataset.unit)) : null);
const selectedWords = () => JSON.parse(one("#selection")?.dataset.words ?? "null");

function mark(unit, checked = unit.ariaChecked !== "true") {
  unit.ariaChecked = checked;
  one(".text").dataset.touched = "";
}

// The clicked value's sentence becomes the evidence, in place of the sentence of the value that it replaces.
function take(offer) {
  for (const unit of all(".unit")) mark(unit, unit.contains(offer));
  for (const other of all(".offer")) other.classList.toggle("taken", other === offer);
  one("#selection")?.remove();
  one("#value").value = offer.dataset.offer;
  one("#value").focus();
  draft(one("#value"));
}

function focusUnit(step) {
  const units = all(".unit");
  const here = units.indexOf(document.activeElement);
  const first = marked()[0] ?? one(".unit:has(.named)") ?? units[0];
  (here < 0 ? first : units.at((here + step) % units.length))?.focus();
}

// The selection's start and end, counted in characters as Python counts them.
function selectionInText() {
  const [text, selection] = [one(".text"), getSelection()];
  if (!text || selection.isCollapsed || !text.contains(selection.anchorNode)) return null;
  const range = selection.getRangeAt(0);
  const offset = (node, at) => {
    const before = new Range();
    before.selectNodeContents(text);
    const side = before.comparePoint(node, at);
    if (side <= 0) before.setEnd(...(side ? [text, 0] : [node, at]));
    return [...before.toString()].length;
  };
  return [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
}

function bringIntoSight(textAt = 0, columnsAt = 0) {
  if (!one(".text")) return;
  const chosen = all(".selected");
  const evidence = one(".unit[aria-checked=true] .named") ?? marked()[0];
  scrollPane(one(".text"), textAt, chosen[0] ?? evidence ?? one(".named"));
  scrollPane(one(".columns"), columnsAt, openCell());
  if (chosen.length) getSelection().setBaseAndExtent(chosen[0], 0, chosen.at(-1), 1); // so that it can be copied
}

function scrollPane(pane, from, target) {
  pane.scrollTop = from;
  if (!target) return;
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  if (inner.top >= outer.top && inner.bottom <= outer.bottom) return;
  pane.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
}

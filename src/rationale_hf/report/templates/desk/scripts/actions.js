// What each `data-action` does, given its element's data.
const fromTheTop = () => act("move", NOWHERE, "review");
const showHere = (more) => act("show", more, "review", "aside");
const pick = (answer) => showHere({ answer: Number(answer), words: one("#meaning") && selectedWords() });
const typedValue = () => one("#value")?.value.trim() && `value: ${one("#value").value}`;

function decide(value, units = markedUnits()) {
  const evidence = { units, words: selectedWords(), term: one("#term")?.checked ?? false };
  return act("decide", { value, version: openCell().dataset.version, note: one("#note").value, stay: one("#stay").checked, ...evidence });
}

function confirmReport() {
  const typed = drafts();
  const cells = all(".cell").map(({ dataset }) => [dataset.answer, { version: dataset.version, note: typed[dataset.answer]?.note }]);
  if (cells.some(([answer]) => typed[answer]?.value)) throw new Error("A value here is typed and not saved. Save or delete it first.");
  requireRowsSeen();
  return act("confirm", { cells: Object.fromEntries(cells), units: markedUnits() });
}

// Only what this tab decided. An entry that the server refuses is dropped too, so the next press goes further back.
async function undo(decisions = kept("undo", []).at(-1) ?? []) {
  await act("undo", { decisions });
  keep("undo", kept("undo", []).filter((ids) => !decisions.includes(ids[0])));
}

const ACTIONS = {
  tab: ({ tab }) => openTab(tab),
  state: ({ state, keep }) => (setFilters({ ...(keep && chosenFilters()), state }), fromTheTop()),
  report: ({ report }) => act("show", { ...NOWHERE, report: Number(report) }, "review"),
  pick: ({ answer }) => pick(answer),
  skip: () => act("move", { value: 1 }),
  back: () => (place.trail ? history.back() : act("move", { value: -1 }, "review", "again")),
  cancel: () => showHere(),
  accept: ({ value }) => decide(typedValue() || value),
  decide: ({ value }) => decide(value),
  value: () => decide(typedValue() || ""),
  sentence: ({ unit }) => decide(one("#asking").dataset.value, unit ? [Number(unit)] : []),
  add: ({ value }) => act("add", { value, words: selectedWords() }),
  confirm: confirmReport,
  undo: () => undo(),
  remove: ({ decisions }) => undo(JSON.parse(decisions)),
  plan: () => act("plan draw", { value: Number(one("#draw-size").value), filters: { finding: one("#draw-finding")?.value ?? "" } }),
  draw: ({ size, finding, version }) => act("draw", { value: Number(size), version, filters: { finding } }),
  download: async ({ name }) => {
    const columns = { patient: one("#patient-column")?.value, date: one("#date-column")?.value };
    save((await act("download", { value: { name, ...columns } })).file);
  },
};

function press({ dataset }) {
  ("writes" in dataset ? write : queue)(() => ACTIONS[dataset.action](dataset));
}

const pickSentence = ({ dataset }) => write(() => ACTIONS.sentence(dataset));

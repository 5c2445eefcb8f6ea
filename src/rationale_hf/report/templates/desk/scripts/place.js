// Where the reviewer is. The browser's history holds it, so Reload and Back work, and no id or search is in an address.
const NOWHERE = { answer: null, lead: null, report: null, restart: false };
let place = { tab: "summary", ...NOWHERE };

const chosenFilters = () => Object.fromEntries(all("[data-filter]").map((field) => [field.dataset.filter, field.value]));

function setFilters(filters) {
  for (const field of all("[data-filter]")) field.value = filters[field.dataset.filter] ?? "";
}

// "onward" is a further entry, which K can go back from if it only moved along the queue. The others replace this one.
function arrive(next, arrival) {
  const alongQueue = place.tab === next.tab && JSON.stringify(place.filters) === JSON.stringify(next.filters);
  const { tab, filters, answer, lead, report, restart } = { ...place, ...next };
  const onward = arrival === "onward" && !(alongQueue && tab !== "review");
  place = { tab, filters, answer, lead, report, restart, trail: onward ? alongQueue : place.trail };
  history[onward ? "pushState" : "replaceState"]({ ...history.state, review: { results: session.results, place } }, "");
}

function openTab(tab, arrival) {
  if (tab !== "review") return act(tab, {}, tab, arrival);
  return act(place.answer === null && (place.report === null || !arrival) ? "move" : "show", {}, tab, arrival);
}

function resume(stored) {
  if (stored?.results !== session.results || !session.reviewer.trim()) return openTab("summary", "again");
  place = stored.place;
  setFilters(place.filters);
  return openTab(place.tab, "again");
}

addEventListener("popstate", ({ state }) => queue(() => resume(state?.review)));

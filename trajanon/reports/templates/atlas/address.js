// What the reader has chosen. It lives in the address alone, so links and the Back button work.

const PARTS = ["group", "days", "hours"].filter((part) => data.slots[0][part] !== null);
const PICKS = ["place", "from", "to", "street", "route", "cluster", "row"];
const UNPICKED = Object.fromEntries(PICKS.map((name) => [name, null]));
const views = [];
let state = {};

function readAddress() {
  const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const part of ["group", "days", "hours"]) {
    if (!data.slots.some((slot) => slot[part] === asked[part])) delete asked[part];
  }
  for (const name of ["place", "from", "to"]) if (!placeOf.has(asked[name])) delete asked[name];
  if (!asked.from || !asked.to) [asked.from, asked.to] = [];
  state = { ...asked, view: (views.find((view) => view.name === asked.view) ?? views[0]).name };
}

/** The present address with some changes. Null takes a choice back. */
function address(changes) {
  const entries = Object.entries({ ...state, ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => (value ?? "") !== ""))}`;
}

const pick = (changes) => address({ ...UNPICKED, ...changes });
const visit = (view, changes = {}) => pick({ view, show: null, ...changes });
const hasView = (name) => views.some((view) => view.name === name);
const fits = (slot, parts = PARTS) => parts.every((part) => [slot[part], undefined].includes(state[part]));
const chosenSlots = () => data.slots.filter((slot) => fits(slot));
const shown = (...options) => (options.includes(state.show) ? state.show : options[0]);

function go(target) {
  location.hash = target;
}

const partName = (part, value) => (part === "days" ? say(`slots.${value}`) : value);

function slotName(name) {
  const slot = data.slots.find((each) => each.name === name);
  return (slot ? PARTS.map((part) => partName(part, slot[part])).join(" ") : name) || say("slots.all");
}

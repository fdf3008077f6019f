// The release's numbers, added up over the slots that the reader has picked.

const data = JSON.parse($("data").textContent);
const isEnds = data.joinsEnds;
const PARTS = ["group", "days", "hours"].filter((part) => data.slots[0][part] !== null);
const state = { group: "", days: "", hours: "", layer: "flows", cell: null, picked: null };

const fits = (slot, parts = PARTS) => parts.every((part) => [slot[part], ""].includes(state[part]));
// Under ends, the last place may be all that lies outside the cells.
const isOnMap = (cell) => !data.map || cell < data.map.seeds.length;
const pairKey = (origin, target) => origin * data.names.length + target;
const tripsIn = (slots) => sum(slots.map((slot) => slot.trips));
const movesOf = (route) => route.count * (route.cells.length - 1);
const byCount = (items) => [...items].sort((a, b) => b.count - a.count);

/** Call `use` with each row of a flat table whose first column is a slot in view. */
function eachRow(table, width, use) {
  const inView = data.slots.map((slot) => fits(slot));
  for (let at = 0; at < table.length; at += width) {
    if (inView[table[at]]) use(...table.slice(at + 1, at + width));
  }
}

function addMove(flows, origin, target, count, jump) {
  const key = pairKey(origin, target);
  if (!flows.has(key)) flows.set(key, { origin, target, count: 0, jump });
  flows.get(key).count += count;
}

function currentView() {
  const cells = data.names.map((name, cell) => ({ cell, name, arriving: 0, leaving: 0, staying: 0 }));
  eachRow(data.traffic, 5, (cell, arriving, leaving, staying) => {
    cells[cell].arriving += arriving;
    cells[cell].leaving += leaving;
    cells[cell].staying += staying;
  });
  for (const cell of cells) {
    cell.count = (isEnds ? cell.leaving : Math.max(cell.arriving, cell.leaving)) + cell.staying;
    cell.visits = Math.max(cell.arriving, cell.leaving) + cell.staying;
  }
  const pairs = new Map();
  eachRow(data.flows, 5, (...flow) => addMove(pairs, ...flow));
  const routes = (data.routes?.cells ?? []).map((cells, at) => (
    { cells, cluster: data.routes.cluster[at], count: 0 }));
  eachRow(data.routes?.counts ?? [], 3, (route, count) => { routes[route].count += count; });
  return {
    slots: data.slots.filter((slot) => fits(slot)),
    cells,
    pairs,
    flows: byCount(pairs.values()).filter((flow) => flow.origin !== flow.target),
    routes: routes.filter((route) => route.count),
    total: sum(cells.map((cell) => cell.leaving + (isEnds ? cell.staying : 0))),
  };
}

const busiestCells = (view) => view.cells.filter((cell) => cell.visits).sort((a, b) => b.visits - a.visits);

function cellFigures({ count, arriving, staying }) {
  const say = (figure, what) => figure ? `${number(figure)} ${what}` : `${capital(NONE)}${isEnds ? `: ${what}` : ""}`;
  return isEnds ? [say(count, "trips begin here"), say(arriving + staying, "trips end here")] : [say(count, "visits")];
}

/** The flows that these records make, along the part of each that `stretch` gives. */
function trace(view, routes, stretch = (cells) => cells) {
  const flows = new Map();
  for (const { cells, count } of routes) {
    const part = stretch(cells);
    for (let at = 1; at < part.length; at++) {
      const flow = view.pairs.get(pairKey(part[at - 1], part[at]));
      if (flow && flow.origin !== flow.target) addMove(flows, flow.origin, flow.target, count, flow.jump);
    }
  }
  return byCount(flows.values());
}

function mainRoutes(view) {
  return [...view.routes].sort((a, b) => movesOf(b) - movesOf(a)).slice(0, 6);
}

function routeClusters(view) {
  return data.routes.middles.map((middle, at) => {
    const routes = view.routes.filter((route) => route.cluster === at);
    return { cells: data.routes.cells[middle], routes, count: sum(routes.map((route) => route.count)) };
  });
}

/** Over several slots, it is their rounded shares weighted by their rounded totals. */
function shareKept(view) {
  if (!view.total) return `No ${data.counted} are published here.`;
  const kept = view.slots.map((slot) => slot.kept).sort((a, b) => a - b);
  const mean = sum(view.slots.map((slot) => slot.kept * slot.trips)) / tripsIn(view.slots);
  const share = Math.round(20 * mean) / 20;
  const range = kept[0] === kept.at(-1) ? "" : ` (${percent(kept[0])} to ${percent(kept.at(-1))} by slot)`;
  const whose = !PARTS.length ? "all" : kept.length > 1 ? "these slots'" : "this slot's";
  return `${share ? `About ${percent(share)}` : "Under 5%"} of ${whose} ${data.counted} are published${range}.`;
}

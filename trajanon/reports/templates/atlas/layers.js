// What the map shows: shaded cells, arrows or routes, and their legend.

const SHADES = ["#ffffff", "#fef8e8", "#fdedc8", "#fbdda2", "#f7c67c", "#f0a858"];
const FLOW = "#16406b", CAME = "#0072b2", WENT = "#d55e00";
// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#1c2730"];
const MOST_ARROWS = 1500;
const [CAME_FROM, WENT_TO] = isEnds ? ["Trips from", "Trips to"] : ["Came from", "Went on to"];

// Thin arrows are paler, so that the many do not drown the few.
const opacityOf = (width) => Math.min(0.35 + 0.185 * width, 0.92);
const linkName = (flow) => `${data.names[flow.origin]} → ${data.names[flow.target]}`;

/** Round values at which a darker shade begins, each about twice the last. */
function classLimits(view) {
  const counts = view.cells.filter(({ cell }) => isOnMap(cell)).map((cell) => cell.count).filter(Boolean);
  const limits = [largest(counts)];
  while (limits.length < 5 && limits[0] > 2) limits.unshift(roundDown(limits[0] / 1.9));
  return [1, ...limits.slice(0, -1).filter((limit) => counts.some((count) => count < limit))];
}

/** It keeps to the right of its line, so that both directions show. */
function halfArrow([x, y], [toX, toY], width, attributes) {
  const length = Math.hypot(toX - x, toY - y) || 1;
  const [alongX, alongY] = [(toX - x) / length, (toY - y) / length];
  const first = Math.min(0.1 * length, 4), tip = length - first;
  const neck = tip - Math.min(1.3 * width + 3.5, 0.45 * length);
  const corners = [[first, 0], [tip, 0], [neck, 1.5 * width + 1.3], [neck, width], [first, width]];
  const points = corners.map(([ahead, aside]) => [
    x + ahead * alongX - (aside + 0.5) * alongY, y + ahead * alongY + (aside + 0.5) * alongX,
  ].map((at) => at.toFixed(1)));
  return svg("polygon", { points: points.join(" "), ...attributes });
}

/** The arrows of the present layer, each with its colour and what it counts. */
function arrowsOf(view) {
  const coloured = (flows, colour, of = "") => flows.map((flow) => ({ ...flow, colour, of }));
  const { cell, layer, picked } = state;
  if (cell !== null && !data.routes) {
    return [
      ...coloured(view.flows.filter((flow) => flow.target === cell), CAME),
      ...coloured(view.flows.filter((flow) => flow.origin === cell), WENT),
    ];
  }
  if (cell !== null) {
    const through = view.routes.filter((route) => route.cells.includes(cell));
    const name = data.names[cell];
    return [
      ...coloured(trace(view, through, (cells) => cells.slice(0, cells.indexOf(cell) + 1)), CAME, ` on the way to ${name}`),
      ...coloured(trace(view, through, (cells) => cells.slice(cells.indexOf(cell))), WENT, ` after ${name}`),
    ];
  }
  if (layer === "flows") return coloured(view.flows, FLOW);
  const bundles = layer === "routes" ? mainRoutes(view).map((route) => [route])
    : routeClusters(view).map((cluster) => cluster.routes);
  return bundles.flatMap((routes, at) => (picked ?? at) !== at ? []
    : coloured(trace(view, routes), COLOURS[at], ` in number ${at + 1}`));
}

function drawArrows(arrows) {
  const onMap = arrows.filter((flow) => isOnMap(flow.origin) && isOnMap(flow.target));
  const inSight = onMap.filter((flow) => [flow.origin, flow.target].some((cell) => isInSight(seedOnScreen(cell), 60)));
  const drawn = byCount(inSight).slice(0, MOST_ARROWS).reverse();
  const ends = drawn.map((flow) => [seedOnScreen(flow.origin), seedOnScreen(flow.target)]);
  const lengths = ends.map(([a, b]) => Math.hypot(a[0] - b[0], a[1] - b[1])).sort((a, b) => a - b);
  // Arrows of several routes on one link lie side by side, so together they must fit.
  const load = new Map();
  for (const flow of drawn) addMove(load, flow.origin, flow.target, flow.count);
  const most = largest([...load.values()].map((link) => link.count));
  const widthOfOne = Math.min(Math.max(0.3 * lengths[lengths.length >> 1], state.cell === null && state.layer === "flows" ? 7 : 10), 11) / most;
  const taken = new Map();
  const elements = drawn.map((flow, at) => {
    const [from, to] = ends[at], key = pairKey(flow.origin, flow.target);
    const width = Math.max(flow.count * widthOfOne, flow.colour === FLOW ? 0.6 : 1), aside = taken.get(key) ?? 0;
    taken.set(key, aside + width + 0.6);
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]) || 1;
    const shifted = ([x, y]) => [x - aside * (to[1] - from[1]) / length, y + aside * (to[0] - from[0]) / length];
    return halfArrow(shifted(from), shifted(to), width, {
      class: flow.jump ? "arrow jump" : "arrow",
      fill: flow.colour,
      "fill-opacity": flow.colour === FLOW ? opacityOf(width) : 0.95,
      "data-tip": `${linkName(flow)}\n${number(flow.count)} ${data.counted}${flow.of}`
        + (flow.jump ? "\nA jump: these cells do not touch" : ""),
    });
  });
  return { drawn, elements, widthOfOne, areAll: drawn.length === inSight.length };
}

/** Names of the busiest places, as far as they do not run into each other. */
function drawLabels(view) {
  const placed = [];
  const routes = state.layer === "routes" ? mainRoutes(view) : state.layer === "clusters" ? routeClusters(view) : [];
  const named = state.cell === null ? routes.flatMap(({ cells }) => [cells[0], cells.at(-1)]) : [state.cell];
  const busiest = busiestCells(view).slice(0, data.hasNames ? 60 : 8);
  for (const { cell, name } of [...named.map((at) => view.cells[at]), ...busiest]) {
    if (!isOnMap(cell)) continue;
    const [x, y] = seedOnScreen(cell);
    const words = data.hasNames ? shortened(name) : name.replace("Cell ", "");
    const half = 3.4 * words.length + 2;
    if (isInSight([x, y], -half) && placed.every((other) => Math.abs(x - other.x) > half + other.half || Math.abs(y - other.y) > 13)) {
      placed.push({ x, y, half, words });
    }
  }
  return placed.map(({ x, y, words }) => text(x, y + 4, words, "label"));
}

function drawLegend(view, { drawn, widthOfOne, areAll }, limits) {
  const counts = drawn.map((flow) => flow.count);
  const samples = new Set(counts.length ? [1, 3, 10].map((part) => roundDown(Math.max(counts.at(-1) / part, counts[0]))) : []);
  const sample = (x, y, width, attributes, words) =>
    [halfArrow([x, y - width / 2], [x + 48, y - width / 2], width, attributes), text(x + 52, y + 4, words)];
  const hasJumps = drawn.some((flow) => flow.jump);
  const keys = state.cell === null ? [] : [[CAME, CAME_FROM], [WENT, WENT_TO]];
  const shades = [capital(NONE), ...limits.map((low, at) => at ? `${number(low)}+` : limits[1] ? `< ${number(limits[1])}` : "any")];
  show($("legend"),
    text(0, 22, `Published ${data.counted}`, "heading"),
    [...samples].map((count, at) => sample(at * 108, 44, Math.max(count * widthOfOne, 0.6), { class: "arrow", fill: FLOW, "fill-opacity": opacityOf(count * widthOfOne) }, number(count))),
    keys.map(([colour, words], at) => sample(at * 132, 72, 4, { class: "arrow", fill: colour }, words)),
    hasJumps && sample(keys.length * 132, 72, 3, { class: "arrow jump" }, "Jump: the cells do not touch"),
    limits.length > 0 && [
      text(470, 22, isEnds ? "Trips that begin in the cell" : "Visits to the cell", "heading"),
      shades.map((words, at) => {
        const x = at ? 514 + at * 66 : 470;
        return [svg("rect", { x, y: 32, width: at ? 66 : 104, height: 12, fill: SHADES[at], stroke: "#cfcabf" }), text(x, 59, words)];
      }),
    ],
    svg("text", { x: 0, y: keys.length || hasJumps ? 100 : 84, id: "kept" }, `${shareKept(view)} No arrow means ${NONE}.`
      + (isOnMap(data.names.length - 1) ? "" : " Trips from or to outside have none.")
      + (areAll ? "" : ` The ${number(MOST_ARROWS)} largest in sight are drawn.`)));
}

function drawMap(view) {
  const isPlain = state.cell !== null || state.layer !== "flows";
  const limits = isPlain ? [] : classLimits(view);
  const cells = view.cells.filter(({ cell }) => isOnMap(cell)).map(({ cell, name, count }) => svg("path", {
    class: "cell",
    d: data.map.paths[cell],
    fill: SHADES[isPlain ? Math.sign(count) : limits.filter((limit) => count >= limit).length],
    "data-cell": cell,
    "data-tip": [name, ...cellFigures(view.cells[cell])].join("\n"),
  }));
  const chosen = state.cell !== null && isOnMap(state.cell) && svg("path", { class: "chosen", d: data.map.paths[state.cell] });
  const arrows = drawArrows(arrowsOf(view)), hasBasemap = $("basemap").checked;
  $("credit").hidden = !hasBasemap;
  $("credit").textContent = "© OpenStreetMap contributors";
  show($("map"),
    svg("g", { id: "drawing", class: hasBasemap ? "with-basemap" : undefined },
      hasBasemap && basemapTiles(),
      svg("g", { transform: toScreen() }, cells, chosen),
      svg("g", { id: "arrows" }, arrows.elements),
      drawLabels(view)),
    scaleBar());
  drawLegend(view, arrows, limits);
}

// The tables and charts beside and below the map.

const MOST_ROWS = 8, MOST_IN_MATRIX = 14, MOST_SLOTS = 24;
const CELL_BAR = SHADES[5];

const cellOf = (value) => html("td", { class: "number" }, value ? number(value) : NONE);
const headings = (first, ...numbers) => html("thead", {}, html("tr", {},
  html("th", { colspan: 2 }, first), numbers.map((heading) => html("th", { class: "number" }, heading))));

/** A row has a `name` and a `count`, and perhaps `more` figures, a `colour` and something to `pick`. */
function barTable(titles, rows, colour) {
  if (!rows.length) return note(`${capital(NONE)}.`);
  const most = largest(rows.map((row) => row.count)) || 1;
  return html("table", {}, headings(...titles), html("tbody", {}, rows.map((row) =>
    html("tr", { class: row.pick && `picks${row.isPicked ? " picked" : ""}`, click: row.pick, "data-tip": row.tip },
      html("td", {}, row.pick ? html("button", {}, row.name) : row.name),
      html("td", { class: "bar" },
        html("span", { style: `width: ${100 * row.count / most}%; background: ${row.colour ?? colour}` })),
      [row.count, ...(row.more ?? [])].map((value) => typeof value === "string" ? html("td", { class: "number" }, value) : cellOf(value))))));
}

function showPlaces(view, change) {
  const arrivals = (cell) => cell.arriving + cell.staying;
  const rows = busiestCells(view).slice(0, MOST_ROWS).map((cell) => (
    { ...cell, more: isEnds ? [arrivals(cell)] : [], pick: () => change({ cell: cell.cell }) }));
  show($("places"), html("h2", {}, "Busiest places"),
    barTable(isEnds ? ["Place", "Trips begin", "Trips end"] : ["Place", "Visits"], rows, CELL_BAR));
}

function showLinks(view) {
  const rows = view.flows.slice(0, MOST_ROWS).map((flow) => (
    { name: linkName(flow) + (flow.jump ? " (jump)" : ""), count: flow.count }));
  show($("links"), html("h2", {}, isEnds ? "Strongest desire lines" : "Busiest links"),
    barTable(["From → to", capital(data.counted)], rows, FLOW));
}

function showPlace(view, change) {
  const isChosen = state.cell !== null;
  $("place").hidden = !isChosen;
  $("places").hidden = $("links").hidden = isChosen && Boolean(data.map);
  if (!isChosen) return show($("place"));
  const { name } = view.cells[state.cell];
  const side = (title, here, there, colour) => [
    html("h3", {}, title),
    barTable(["Place", capital(data.counted)], view.flows.filter((flow) => flow[here] === state.cell)
      .slice(0, MOST_ROWS).map((flow) => ({
        name: data.names[flow[there]] + (flow.jump ? " (jump)" : ""),
        count: flow.count,
        pick: () => change({ cell: flow[there] }),
      })), colour),
  ];
  show($("place"),
    html("button", { style: "float: right", click: () => change({ cell: null }) }, "Close"),
    html("h2", {}, name),
    html("p", {}, `${cellFigures(view.cells[state.cell]).join(". ")}.`),
    side(CAME_FROM, "target", "origin", CAME),
    side(WENT_TO, "origin", "target", WENT),
    data.map && data.routes && note("The map follows each record through this cell as far as it is published. The trip may have begun earlier, and gone on."));
}

function showRoutes(view, change) {
  const short = (cell) => data.hasNames || !data.map ? data.names[cell] : data.names[cell].replace("Cell ", "");
  const rowsOf = (layer, items) => items.map((item, at) => {
    const names = item.cells.map(short);
    const isPicked = state.layer === layer && state.picked === at;
    const chain = names.length > 6 ? [...names.slice(0, 2), "…", ...names.slice(-2)] : names;
    return {
      name: [html("b", { style: `color: ${COLOURS[at]}` }, "■ "), `${at + 1}. ${chain.join(" › ")}`],
      tip: names.join(" › "),
      count: sum((item.routes ?? [item]).map(movesOf)),
      more: [item.count, ...(item.routes ? [item.routes.length] : [])],
      colour: COLOURS[at],
      isPicked,
      pick: data.map ? () => change({ layer, cell: null, picked: isPicked ? null : at }, true) : undefined,
    };
  });
  const clusters = routeClusters(view);
  show($("routes"), html("h2", {}, `Main ${data.ways}`),
    note(`The records that carry the most moves. A count is of ${data.records}.`),
    barTable(["Through the cells", "Moves", "Count"], rowsOf("routes", mainRoutes(view))));
  show($("clusters"), html("h2", {}, `Clusters of ${data.ways}`),
    note("Records that go much the same way, under the one in their middle."),
    clusters.length ? barTable(["Around", "Moves", "Count", "Variants"], rowsOf("clusters", clusters))
      : note("No two records are alike enough."));
}

function showRhythm(change) {
  const hourOf = (clock) => Number(clock.slice(0, 2)) + Number(clock.slice(3)) / 60;
  const spans = data.bounds.map((bound, at) => {
    const next = data.bounds[(at + 1) % data.bounds.length], hours = `${bound}-${next}`;
    const slots = data.slots.filter((slot) => slot.hours === hours && fits(slot, PARTS.slice(0, -1)));
    const length = (hourOf(next) - hourOf(bound) + 24) % 24;
    return { hours, from: hourOf(bound), length, rate: tripsIn(slots) / length };
  });
  const most = largest(spans.map((span) => span.rate)) || 1;
  const x = (hour) => 8 + hour * 16, floor = 170;
  const bars = spans.flatMap(({ hours, from, length, rate }) => {
    const figure = number(Number(rate.toPrecision(2))), height = 140 * rate / most;
    const parts = [[from, Math.min(length, 24 - from)], [0, from + length - 24]].filter(([, width]) => width > 0);
    const [labelFrom, labelWidth] = parts.reduce((a, b) => b[1] > a[1] ? b : a);
    return [
      parts.map(([start, width]) => svg("rect", {
        x: x(start), y: floor - Math.max(height, 1), width: Math.max(width * 16 - 1, 0.5), height: Math.max(height, 1),
        fill: [hours, ""].includes(state.hours) ? CELL_BAR : SHADES[2],
        style: "cursor: pointer",
        "data-tip": `${hours}\n${rate ? `About ${figure} trips an hour` : capital(NONE)}`,
        click: () => change({ hours: state.hours === hours ? "" : hours }),
      })),
      rate > 0 && labelWidth >= 1.8 && text(x(labelFrom + labelWidth / 2), floor - height - 5, figure, "label"),
    ];
  });
  show($("rhythm"), html("h2", {}, "Daily rhythm"),
    note("Trips that start in an hour of the day, over the whole period. These are the rounded totals of the slots shown, with their withheld trips."),
    svg("svg", { viewBox: "0 0 400 192", style: "max-width: 480px", role: "img", "aria-label": "Trips an hour" }, bars,
      [0, 3, 6, 9, 12, 15, 18, 21, 24].map((hour) => svg("text", { x: x(hour), y: floor + 16, "text-anchor": "middle", fill: "#55626d" }, `${hour}`))));
}

function showSlots(view) {
  const rows = view.slots.slice(0, MOST_SLOTS).map((slot) => (
    { name: slot.name, count: slot.trips, more: [percent(slot.kept)] }));
  show($("slots"), html("h2", {}, "What each slot keeps"),
    note("Thin slots lose more, so compare slots by these rounded totals and not by their arrows."),
    barTable(["Slot", "Trips", `${capital(data.counted)} kept`], rows, CELL_BAR),
    view.slots.length > MOST_SLOTS && note("Narrow the choice above to see the other slots."));
}

function showMatrix(view) {
  const weight = (cell) => cell.arriving + cell.leaving + 2 * cell.staying;
  const places = view.cells.filter(weight).sort((a, b) => weight(b) - weight(a)).slice(0, MOST_IN_MATRIX);
  const between = (from, to) =>
    (view.pairs.get(pairKey(from.cell, to.cell))?.count ?? 0) + (isEnds && from === to ? from.staying : 0);
  const most = largest(places.flatMap((from) => places.map((to) => between(from, to))));
  const entry = (from, to) => {
    const count = between(from, to);
    return html("td", {
      class: "number",
      style: `background: ${count ? SHADES[Math.ceil(5 * Math.sqrt(count / most))] : "#fafafa"}`,
      "data-tip": `${from.name} → ${to.name}\n${count ? `${number(count)} ${data.counted}` : capital(NONE)}`,
    }, count ? number(count) : "–");
  };
  show($("matrix"), html("h2", {}, isEnds ? "Origin-destination matrix" : "Moves between the busiest places"),
    note(`${capital(data.counted)} from each row to each column, among the ${places.length} busiest places. A dash means ${NONE}.`
      + (isEnds ? " The diagonal has round trips, and trips within one cell." : "")),
    html("table", {},
      html("thead", {}, html("tr", {}, html("th", {}), places.map((to) => html("th", { class: "number", scope: "col" }, shortened(to.name))))),
      html("tbody", {}, places.map((from) => html("tr", {}, html("th", { scope: "row" }, shortened(from.name)), places.map((to) => entry(from, to)))))));
}

// Where do people from here go? Nested areas are added up to the level on screen.

const MATRIX_SIZE = 12, MOST_DESIRE_LINES = 30;
const levels = (data.levels ?? []).map((level) => new Set(level.map((at) => places[at].id)));
const level = () => levels.find((each) => String(each.size) === state.level) ?? levels[data.level];
const isOnScreen = (id) => level().has(id) || id === data.outside;

/** The area on screen that holds a place. One that is larger than those stays as it is. */
function areaOnScreen(id) {
  for (let place = placeOf.get(id); place; place = place.parent) if (level().has(place.id)) return place.id;
  return id;
}

const areaPairs = perChoice(() => {
  const rows = inSlots(tables.od).map((row) => ({ ...row, from: areaOnScreen(row.from), to: areaOnScreen(row.to) }));
  const all = byCount(summed(rows, ofPair).values()), fit = (pair) => isOnScreen(pair.from) && isOnScreen(pair.to);
  return { pairs: all.filter(fit), beyond: sum(all.filter((pair) => !fit(pair)).map((pair) => pair.count)) };
});

const odColumns = () => [
  countColumn("trips", undefined, { hasBar: true }),
  ...["minutes", "km"].filter((figure) => hasFigure(tables.od, figure)).map((figure) => figureColumn(figure, figure)),
];
const tripsName = ({ from, to }) => (from === to ? say("od.within", { name: nameOf(from) }) : pairName(from, to));
const tripsTip = (name, count) => () => [name, `${say("columns.trips")}: ${count ? number(count) : NOTHING}`];
const figuresNote = () => (hasFigure(tables.od, "minutes") || hasFigure(tables.od, "km")) && say("od.figures");

function desireLines(pairs) {
  const between = pairs.filter((pair) => pair.from !== pair.to && placeOf.get(pair.from).point && placeOf.get(pair.to).point);
  const scale = lineScale(between[0]?.count, 10), isPicked = (pair) => pair.from === state.from && pair.to === state.to;
  const arrows = [...between.filter(isPicked), ...between.filter((pair) => !isPicked(pair))].map((pair) => ({
    ...pair, width: scale.width(pair.count), colour: COLOURS.main, isPicked: isPicked(pair),
    tip: tripsTip(tripsName(pair), pair.count), link: () => pick({ from: pair.from, to: pair.to }),
  }));
  return { arrows, keys: scale.keys };
}

function areasOnMap(countOf, shades) {
  return [...level()].map((place) => {
    const count = countOf?.(place);
    return { place, count: count ?? 0, colour: count && shades.colour(count), link: () => pick({ place }), tip: countOf ? tripsTip(nameOf(place), count) : () => [nameOf(place)] };
  });
}

function tripsOfArea(area) {
  const [near, far] = shown("from", "to") === "from" ? ["from", "to"] : ["to", "from"], rows = inSlots(tables.od);
  const own = rows.filter((row) => isWithin(row[near], area));
  const items = byCount(summed(own.map((row) => ({ ...row, [near]: area, [far]: areaOnScreen(row[far]) })), ofPair).values());
  const wider = rows.filter((row) => row[near] !== area && isWithin(area, row[near])), beyond = sum(wider.map((row) => row.count));
  const [larger] = wider.map((row) => placeOf.get(row[near])).sort((a, b) => a.at - b.at);
  const placed = items.filter((item) => isOnScreen(item[far])), counts = new Map(placed.map((item) => [item[far], item.count]));
  const shades = volumeClasses(placed[0]?.count ?? 1, COLOURS.shade), { arrows, keys } = desireLines(placed);
  const name = (id) => (isOnScreen(id) ? nameOf(id) : say("od.somewhere", { name: nameOf(id) }));
  return {
    card: card(nameOf(area), choices({ from: "od.from_here", to: "od.to_here" }), list({
      id: "destinations", title: say(near === "from" ? "od.going" : "od.coming"), items,
      columns: [column(far, (item) => name(item[far])), ...odColumns()], link: (item) => pick({ from: item.from, to: item.to }),
      caveat: beyond && say("od.beyond_here", { count: beyond }), notes: [figuresNote()],
    }), larger && html("p", {}, html("a", { href: pick({ place: larger.id }) }, say("od.larger", { name: larger.name }))), placeOf.get(area).isCell && onward(area)),
    scene: {
      areas: byCount(areasOnMap((place) => counts.get(place) ?? null, shades)), arrows, most: 8, gap: 22,
      ...highlight(area, placed.slice(0, 12).map((item) => item[far])),
      legend: [legend(say(`od.${near}_here`), shades.keys), legend("", keys)],
    },
  };
}

function pairCard() {
  const rows = inSlots(tables.od).filter((row) => [[row.from, state.from], [row.to, state.to]]
    .every(([end, area]) => (isOnScreen(area) ? isWithin(end, area) : areaOnScreen(end) === areaOnScreen(area) && isWithin(end, area))));
  const items = byCount(rows).map((row) => ({ ...row, rows: [row] }));
  return card(tripsName(state), !rows.length ? absence() : [
    figures(["columns.trips", sum(rows.map((row) => row.count))]),
    list({ id: "rows", title: say("od.rows"), items, columns: [column("pair", tripsName, { detail: (row) => PARTS.length && slotName(row.slot) }), ...odColumns()] }),
  ]);
}

function matrix(pairs, linkOf, title = say("od.matrix"), about = say("od.matrix_about")) {
  const ends = byCount(summed(pairs.flatMap((pair) => [pair.from, pair.to].map((id) => ({ id, count: pair.count }))), (end) => end.id).values());
  const counts = new Map(pairs.map((pair) => [ofPair(pair), pair.count])), most = largest([...counts.values()]);
  const section = html("section", { id: "matrix" });
  const cell = (from, to) => {
    const count = counts.get(pairKey(from, to)), isPicked = from === state.from && to === state.to;
    return html("td", { class: isPicked ? "number picked" : "number", style: { background: count && `rgb(238 159 75 / ${0.08 + 0.8 * Math.sqrt(count / most)})` } },
      count ? html("a", { href: linkOf(from, to), "aria-current": isPicked && "true" }, number(count)) : "–");
  };
  const show = (size) => {
    const picked = ends.slice(size).filter((end) => [state.from, state.to].includes(end.id));
    const ids = [...ends.slice(0, size), ...picked].map((end) => end.id), next = Math.min(size + 50, ends.length);
    const open = () => show(next).querySelector(".scrolls").focus();
    return fill(section, html("h3", {}, title), note(about),
      html("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": title }, html("table", {},
        html("thead", {}, html("tr", {}, html("td"), ids.map((id, at) => html("th", { scope: "col", class: "number", title: nameOf(id) }, number(at + 1), html("span", { class: "unseen" }, nameOf(id)))))),
        html("tbody", {}, ids.map((from, at) => html("tr", {},
          html("th", { scope: "row" }, `${number(at + 1)}. `, html("a", { href: pick({ place: from }) }, nameOf(from))), ids.map((to) => cell(from, to))))))),
      size < ends.length && html("p", { class: "note more" }, html("span", { class: "cut" }, say("od.matrix_cut", { shown: size, total: ends.length })),
        html("button", { click: open }, next < ends.length ? say("list.show_more", { count: next - size }) : say("list.show_all", { total: next }))));
  };
  return pairs.length ? show(MATRIX_SIZE) : null;
}

if (tables.od) views.push({
  name: "od", tab: say("od.tab"), question: say("od.question"), about: [say("od.about"), levels.length > 1 && say("od.about_levels")],
  controls: () => levels.length > 1 && select("level", say("od.level"), levels.map(({ size }) => [size, say("od.areas", { count: size })]), level().size),

  findings() {
    const top = areaPairs().pairs.find(({ from, to }) => from !== to && from !== data.outside && to !== data.outside);
    const key = levels.length > 1 ? "od.finding_least" : "od.finding";
    return top ? [[sayInFull(key, { from: nameOf(top.from), to: nameOf(top.to), count: top.count }), visit("od", { from: top.from, to: top.to })]] : [];
  },

  show() {
    const { pairs, beyond } = areaPairs(), own = state.place && tripsOfArea(state.place), { arrows, keys } = desireLines(pairs);
    const leaving = byCount(summed(pairs, (pair) => pair.from).values()), link = (from, to) => pick({ from, to });
    return {
      panel: [
        own ? own.card : state.from && pairCard(),
        list({
          id: "pairs", title: say("od.heading"), items: pairs, columns: [column("pair", tripsName), ...odColumns()],
          link: (pair) => link(pair.from, pair.to), isPicked: (pair) => pair.from === state.from && pair.to === state.to,
          caveat: beyond && say("od.beyond", { count: beyond, share: percent(1 - beyond / (beyond + sum(pairs.map((pair) => pair.count)))) }),
          notes: [figuresNote()], rows: 8,
        }),
      ],
      below: matrix(pairs, link),
      scene: own ? own.scene : {
        areas: areasOnMap(), arrows, most: MOST_DESIRE_LINES, gap: 22,
        ...highlight([state.from, state.to], leaving.slice(0, 24).map((item) => item.from)),
        legend: legend(say("columns.trips"), keys),
      },
    };
  },
});

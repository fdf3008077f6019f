// What changed? A view for each table of a comparison. Changes of several slots are never added up.

const binOf = (row) => {
  const [measure, from] = row.from.split(" ");
  return say(`change.${measure}`, { span: binName(measure, Number(from), row.to ? Number(row.to.split(" ")[1]) : Infinity) });
};
// A record of one cell has no second.
const ofPairs = { name: (row) => tripsName({ from: row.from, to: row.to || row.from }), ends: (row) => [row.from, row.to || row.from] };
const CHANGES = {
  places: { tab: "places.tab", name: (row) => nameOf(row.from), detail: (row) => say(`places.${row.to}`), ends: (row) => [row.from] },
  districts: { tab: "change.districts_tab", ...ofPairs },
  od: { tab: "od.tab", ...ofPairs },
  links: { tab: "links.tab", ...ofPairs },
  streets: { tab: "streets.tab", name: (row) => streetName(row.from), detail: (row) => `${streetPlace(row.from)} ${heading(row.from, row.to)}`.trim() },
  profiles: { tab: "when.tab", name: binOf },
};

const isClear = (row) => row.clear === "true";
const colourOfChange = (row) => (!isClear(row) ? COLOURS.none : row.change > 0 ? COLOURS.second : COLOURS.main);
const verdict = (row) => say(row.change === null ? "change.unknown" : !isClear(row) ? "change.unclear" : row.change > 0 ? "change.more" : "change.fewer");

function tally(rows) {
  const known = rows.filter((row) => row.change !== null), clear = known.filter(isClear);
  const more = clear.filter((row) => row.change > 0).length;
  return { known: known.length, unknown: rows.length - known.length, more, fewer: clear.length - more };
}

function changeScene(name, own, items, picked, describe) {
  const drawn = [...grouped([picked, ...items].filter((row) => (row?.change ?? null) !== null), (row) => (own.ends ? own.ends(row).join("\n") : row.from)).values()].map(([first]) => first);
  const most = largest(drawn.map((row) => Math.abs(row.change))), lines = lineScale(most, 8, () => COLOURS.none), circles = circleScale(most, COLOURS.none);
  const mark = (row) => ({
    colour: colourOfChange(row), link: () => pick({ row: row.key }), isPicked: row === picked,
    tip: () => [own.name(row), describe(row), `${number(row.before)} → ${number(row.after)}: ${verdict(row)}`],
    width: Math.max(lines.width(Math.abs(row.change)), 1.5), radius: circles.radius(Math.abs(row.change)),
  });
  const colours = [["change.more", COLOURS.second], ["change.fewer", COLOURS.main], ["change.unclear", COLOURS.none]].map(([text, colour]) => key("box", colour, 0, say(text)));
  const scene = { legend: [legend(say("columns.change"), (name === "places" ? circles : lines).keys), legend("", colours), note(say("change.drawn"))] };
  if (!own.ends) return { ...scene, streets: drawn.map((row) => ({ id: row.from, ...mark(row) })), streetLabels: drawn.slice(0, 12).map((row) => row.from), ...highlightStreet(picked?.from) };
  const isPoint = (row) => unique(own.ends(row)).length === 1;
  return {
    ...scene, ...highlight(picked ? own.ends(picked) : state.place, drawn.slice(0, 8).flatMap(own.ends)),
    areas: name === "districts" ? unique(items.flatMap(own.ends)).map((place) => ({ place })) : [],
    circles: drawn.filter(isPoint).map((row) => ({ place: row.from, ...mark(row) })),
    arrows: drawn.filter((row) => !isPoint(row)).map((row) => ({ from: row.from, to: row.to, ...mark(row) })),
    most: name === "links" ? MOST_MARKS : MOST_DESIRE_LINES, ofCell: (place) => pick({ place }),
  };
}

function changeView(name, all) {
  const own = CHANGES[name], describe = (row) => [own.detail?.(row), PARTS.length && slotName(row.slot)].filter(Boolean).join(" · ");
  for (const row of all) row.key = [row.slot, row.from, row.to].join("|");
  const rows = perChoice(() => inSlots(all).sort((a, b) => isClear(b) - isClear(a) || Math.abs(b.change ?? -0.1) - Math.abs(a.change ?? -0.1)));
  const figure = (key, more) => countColumn(key, (row) => row[key], { missing: say("change.unknown"), ...more });
  const columns = [
    column("name", own.name, { detail: describe }), figure("before"), figure("after"),
    figure("change", { write: signed, colour: (row) => row.change !== null && colourOfChange(row) }), column("clear", (row) => say(isClear(row) ? "change.yes" : "change.no")),
  ];
  return {
    name, own, rows, describe, tab: say(own.tab), question: say(`change.${name}`), about: [say("change.about")], findings: () => [],
    controls: () => choices({ clear: "change.only_clear", every: "change.every" }),
    searchable: name === "streets" && (() => [...grouped(rows(), own.name)].map(([street, [row]]) => [street, visit(name, { row: row.key, show: "every" })])),

    show() {
      const isOfPlace = (row) => !state.place || !own.ends || own.ends(row).some((id) => isWithin(state.place, id) || isWithin(id, state.place));
      const chosen = rows().filter(isOfPlace), items = chosen.filter((row) => isClear(row) || state.place || shown("clear", "every") === "every");
      const picked = rows().find((row) => row.key === state.row), known = all.find((row) => row.key === state.row);
      const isBrief = name === "streets" && shown("clear", "every") === "clear";
      const listed = isBrief ? unique([...[...grouped(items, (row) => segments.get(row.from).street || row.key).values()].map(([first]) => first), picked]).filter(Boolean) : items;
      const changes = list({ id: "changes", title: say("change.heading"), items: listed, columns, notes: [isBrief && say("change.by_street")], link: (row) => pick({ row: row.key }), isPicked: (row) => row === picked });
      const summary = [html("p", { id: "tally" }, say("change.summary", tally(chosen))), items.length ? changes : note(say("change.none"))];
      const panel = [
        known && card(own.name(known), note(describe(known)), !picked ? absence() : [
          figures(...["before", "after"].map((side) => [`columns.${side}`, picked[side] ?? say("change.unknown")])), html("p", {}, verdict(picked))]),
        state.place && own.ends ? card(nameOf(state.place), summary) : summary,
      ];
      return name === "profiles" ? { below: html("div", { class: "charts" }, html("div", {}, panel)) } : { panel, scene: changeScene(name, own, items, picked, describe) };
    },
  };
}

function changeFindings() {
  const counts = tally(views.flatMap((view) => view.rows()));
  const largestChange = (sign, key, order) => {
    const view = order.map((name) => views.find((each) => each.name === name)).find((each) => each?.rows().some((row) => isClear(row) && sign * row.change > 0));
    const row = view?.rows().find((each) => isClear(each) && sign * each.change > 0);
    const name = row && [view.own.name(row), view.describe(row).replace(/^./, (letter) => letter.toLocaleLowerCase(LANGUAGE))].filter(Boolean).join(", ");
    return row && [sayInFull(key, { tab: view.tab, name, before: row.before, after: row.after }), visit(view.name, { row: row.key })];
  };
  const order = ["places", "streets", "links", "districts", "od", "profiles"];
  const [before, after] = ["before", "after"].map((side) => sum(chosenSlots().map((slot) => slot[side])));
  const extremes = [largestChange(1, "change.finding_rose", order), largestChange(-1, "change.finding_fell", order)].filter(Boolean);
  const second = extremes.length === 1 && largestChange(counts.more ? 1 : -1, counts.more ? "change.finding_rose" : "change.finding_fell", [...order.slice(1, 3), ...order]);
  return [
    before && after && [sayInFull("change.finding_total", { before, after })],
    [say(counts.more + counts.fewer ? "change.finding_count" : "change.finding_none", counts)],
    ...extremes, second && second[1] !== extremes[0][1] && second,
  ].filter(Boolean);
}

if (data.kind === "change") {
  const parts = grouped(tables.change, (row) => (row.table in CHANGES ? row.table : "od")).set("districts", tables.districts);
  for (const name of Object.keys(CHANGES)) if (parts.get(name)) views.push(changeView(name, parts.get(name)));
}

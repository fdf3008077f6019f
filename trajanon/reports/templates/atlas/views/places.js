// Where do trips begin and end? Or, where only visits are known: which places are busy?

const placeTotals = perChoice(() => {
  const rows = inSlots(tables.places ?? tables.visits);
  return [...grouped(rows, (row) => row.cell)].map(([id, own]) => ({ id, rows: own, ...totalsOfPlace(own) }));
});

function totalsOfPlace(rows) {
  const total = (own, name = "count") => sum(own.map((row) => row[name] ?? 0)) || null;
  if (tables.places) return Object.fromEntries(["start", "end"].map((kind) => [kind, total(rows.filter((row) => row.kind === kind))]));
  return { visit: Math.max(total(rows, "arriving"), total(rows, "leaving")) + total(rows, "staying") + total(rows) };
}

function placesView(words, kinds) {
  const busiest = (kind) => [...placeTotals()].sort((a, b) => b[kind] - a[kind]);
  const top = (kind) => busiest(kind).find((item) => item[kind] && placeOf.get(item.id).isCell);
  const figuresOf = (item) => kinds.map((kind) => [`${words}.${kind}`, item?.[kind] ?? null]);
  return {
    name: "places", tab: say(`${words}.tab`), question: say(`${words}.question`), about: [say(`${words}.about`)],
    controls: () => kinds.length > 1 && choices({ start: "places.start", end: "places.end" }),

    findings() {
      const [first, last] = kinds.map(top);
      if (!first) return [];
      const key = kinds.length === 1 || !last ? "finding" : first === last ? "finding_both" : "finding_apart";
      const values = { name: nameOf(first.id), count: first[kinds[0]], start: first.start, end: last?.end, other: last && nameOf(last.id) };
      return [[sayInFull(`${words}.${key}`, values), visit("places", { place: first.id })]];
    },

    show() {
      const kind = shown(...kinds), items = busiest(kind), counted = items.filter((item) => item[kind] && placeOf.get(item.id).isCell);
      const colour = kind === "end" ? COLOURS.second : COLOURS.main, scale = circleScale(counted[0]?.[kind], colour);
      const picked = items.find((item) => item.id === state.place), slots = [...grouped(picked?.rows ?? [], (row) => row.slot)];
      const columns = kinds.map((each) => countColumn(each, (item) => item[each], { hasBar: each === kind }));
      return {
        panel: [
          state.place && card(nameOf(state.place), figures(...figuresOf(picked)), onward(state.place),
            bySlot(slots.map(([slot, rows]) => ({ slot, ...totalsOfPlace(rows) })), ...columns)),
          list({
            id: "places", title: say("places.heading"), items, columns: [column("place", (item) => nameOf(item.id)), ...columns],
            link: (item) => pick({ place: item.id }), isPicked: (item) => item === picked,
          }),
        ],
        scene: {
          circles: counted.map((item) => ({
            place: item.id, radius: scale.radius(item[kind]), colour, link: () => pick({ place: item.id }),
            tip: () => [nameOf(item.id), ...figuresOf(item).map(([key, value]) => `${say(key)}: ${value ? number(value) : NOTHING}`)],
          })),
          ...highlight(state.place, counted.slice(0, 8).map((item) => item.id)),
          ofCell: (place) => pick({ place }),
          legend: legend(say(`${words}.${kind}`), scale.keys),
        },
      };
    },
  };
}

/** The part of a scene that marks some places, and names them and others. */
function highlight(picked, others = []) {
  const ids = [picked].flat().filter(Boolean);
  return { outlined: ids, focus: cornersOf(...ids), labels: unique([...ids, ...others]) };
}

if (tables.places) views.push(placesView("places", ["start", "end"]));
else if (tables.visits) views.push(placesView("visits", ["visit"]));

// When, how long and how far? And by which mode?

// 1 January 2024 was a Monday.
const dayName = (day, weekday = "long") => new Date(Date.UTC(2024, 0, day)).toLocaleDateString(LANGUAGE, { weekday, timeZone: "UTC" });
const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
const hoursOf = (span) => span.split("-").map((time) => Number(time.slice(0, 2)) + time.slice(3) / 60);

function binName(measure, from, to) {
  if (to === Infinity) return say("map.from", { value: from });
  return measure === "weekday" ? span(from, to - 1, dayName) : span(from, to, measure === "hour" ? clock : number);
}

const bins = perChoice(() => {
  const rows = inSlots(tables.profiles ?? []).map((row) => ({ ...row, from: Number(row.from), to: row.to === "" ? Infinity : Number(row.to) }));
  return grouped(rows, (row) => row.measure);
});

/** A bin of a slot that runs through midnight may span hours that are not the slot's. */
function mayHold(row, hour) {
  const hours = row.measure === "hour" && data.slots.find((slot) => slot.name === row.slot).hours;
  if (!hours) return true;
  const [first, end] = hoursOf(hours);
  return first < end || hour + 1 > first || hour < end;
}

/** A bar for each narrowest span: the `count` of just that span, and its share of `wider` ones. */
function barsOf(measure, rows) {
  const whole = { hour: [0, 24], weekday: [1, 8] }[measure];
  const bounds = whole ? Array.from({ length: whole[1] - whole[0] + 1 }, (_, at) => whole[0] + at) : unique(rows.flatMap((row) => [row.from, row.to])).sort((a, b) => a - b);
  const bars = bounds.slice(1).map((to, at) => ({ from: bounds[at], to, count: 0, wider: 0 }));
  for (const row of rows) {
    const own = bars.filter((bar) => row.from <= bar.from && bar.to <= row.to && mayHold(row, bar.from));
    for (const bar of own) bar[own.length > 1 ? "wider" : "count"] += row.count / own.length;
  }
  return bars;
}

function chart(id, title, bars, table, caveat) {
  const tall = (bar, value) => value / (bar.isRate ? 1 : bar.width), most = largest(bars.map((bar) => tall(bar, bar.count + bar.wider)));
  const height = (bar, value) => ({ height: `${(100 * tall(bar, value)) / most}%` });
  const [top] = [...bars].sort((a, b) => tall(b, b.count) - tall(a, a.count)), whole = sum(bars.map((bar) => bar.width));
  let before = 0, labelled = -Infinity;
  for (const bar of bars) {
    if (before - labelled < whole / 14) bar.label = "";
    else labelled = before;
    before += bar.width;
  }
  return html("section", { id, class: "chart" }, html("h3", {}, title),
    html("div", { class: "bars", role: "img", "aria-label": title }, bars.map((bar) => html("div", { title: bar.tip, style: { flexGrow: bar.width } },
      html("div", { class: "stack" }, bar.count > 0 && (bars.length < 8 || bar === top) && !bar.wider && html("b", {}, number(bar.count)),
        html("i", { class: "wider", style: height(bar, bar.wider) }), html("i", { style: height(bar, bar.count) })),
      html("span", { class: bar.isEdge && "edge" }, bar.label)))),
    note(caveat), html("details", {}, html("summary", {}, say("when.rows")), table));
}

function profile(measure, rows) {
  const spans = barsOf(measure, rows), narrowest = Math.min(...spans.map((bar) => bar.to - bar.from), 1e9);
  const bars = spans.map((bar) => ({
    // The rare long trips would otherwise take up most of the width.
    ...bar, width: Math.min((bar.to - bar.from) / narrowest, 4), isEdge: measure !== "weekday",
    label: measure === "weekday" ? dayName(bar.from, "short") : number(bar.from),
    tip: `${binName(measure, bar.from, bar.to)}: ${[bar.count && number(bar.count), bar.wider && say("when.spread")].filter(Boolean).join(" + ") || NOTHING}`,
  }));
  const items = [...summed(rows, ofPair).values()].sort((a, b) => a.from - b.from || a.to - b.to);
  const columns = [column("span", (item) => binName(measure, item.from, item.to)), countColumn("trips")];
  const [joined] = byCount(items.filter((item) => spans.filter((bar) => item.from <= bar.from && bar.to <= item.to).length > 1));
  const caveat = joined && say("when.joined", { count: joined.count, span: binName(measure, joined.from, joined.to) });
  return chart(measure, say(`when.${measure}`), bars, list({ id: `${measure}-rows`, items, columns, rows: 24 }), caveat);
}

/** Without profiles, each slot's total is spread over its hours. */
function rhythm() {
  const slots = data.slots.filter((slot) => fits(slot, ["group", "days"])).map((slot) => ({ ...slot, count: slot.trips }));
  const bars = [...summed(slots, (slot) => slot.hours).values()].sort((a, b) => a.key.localeCompare(b.key)).map(({ key, count }) => {
    const [first, end] = hoursOf(key), width = (end - first + 24) % 24, hourly = twoFigures(count / width);
    return { key, width, count: hourly, isRate: true, wider: 0, label: key.slice(0, 5), isEdge: true, tip: `${key}: ${number(hourly)}` };
  });
  return chart("rhythm", say("when.rhythm"), bars, list({ id: "rhythm-rows", items: bars, columns: [column("span", (bar) => bar.key), countColumn("hourly")], link: (bar) => address({ hours: bar.key }) }));
}

const slotList = () => PARTS.length > 0 && list({
  id: "slots", title: say("slots.heading"), items: chosenSlots(), rows: 12,
  columns: [
    column("slot", (slot) => slotName(slot.name)), countColumn("trips", (slot) => slot.trips, { hasBar: true }),
    ...(data.slots[0].kept === null ? [] : [countColumn(data.linksAreOfRoutes ? "kept" : "kept_in_routes", (slot) => slot.kept, { write: percent })]),
  ],
  link: (slot) => address(Object.fromEntries(PARTS.map((part) => [part, slot[part]]))),
});

if (data.kind === "release" && (tables.profiles || PARTS.includes("hours") || PARTS.includes("days"))) views.push({
  name: "when", tab: say(tables.profiles ? "when.tab" : "when.tab_plain"), question: say(tables.profiles ? "when.question" : "when.question_plain"), about: [tables.profiles && say("when.about")],

  findings() {
    const hours = barsOf("hour", bins().get("hour") ?? []), top = byCount(hours)[0];
    if (top.count && hours.every((bar) => bar === top || bar.count + bar.wider <= top.count)) {
      return [[sayInFull(top.wider ? "when.finding_hour_least" : "when.finding_hour", { hour: clock(top.from), count: top.count }), visit("when")]];
    }
    const minutes = barsOf("minutes", bins().get("minutes") ?? []);
    let left = sum(minutes.map((bar) => bar.count + bar.wider)) / 2;
    const middle = minutes.find((bar) => (left -= bar.count + bar.wider) < 0);
    return middle && minutes.length > 2 ? [[sayInFull("when.finding_minutes", { span: binName("minutes", middle.from, middle.to) }), visit("when")]] : [];
  },

  show: () => ({
    below: html("div", { class: "charts" },
      ["hour", "weekday", "minutes", "km"].filter((measure) => bins().has(measure)).map((measure) => profile(measure, bins().get(measure))),
      !bins().has("hour") && PARTS.includes("hours") && rhythm(), slotList()),
  }),
});

function groupShares() {
  const slots = data.slots.filter((slot) => fits(slot, ["days", "hours"])).map((slot) => ({ ...slot, count: slot.trips }));
  const total = sum(slots.map((slot) => slot.count));
  return byCount(summed(slots, (slot) => slot.group).values()).map((item) => ({ ...item, share: item.count / total }));
}

if (data.kind === "release" && PARTS.includes("group")) views.push({
  name: "groups", tab: say("groups.tab"), question: say("groups.question"), about: [say("groups.about")],
  findings: () => groupShares().slice(0, 1).map(({ key, share }) => [sayInFull("groups.finding", { share: percent(share), name: key }), visit("groups")]),
  show: () => ({
    below: html("div", { class: "charts" }, list({
      id: "groups", items: groupShares(), link: (item) => address({ group: item.key }), isPicked: (item) => item.key === state.group,
      columns: [column("group", (item) => item.key), countColumn("trips"), countColumn("share", (item) => item.share, { write: percent, hasBar: true })],
    }), PARTS.length > 1 && slotList()),
  }),
});

// A table that has no view of its own is listed as it is.
for (const [name, { question, columns }] of Object.entries(data.tables).filter(([, table]) => table.question)) views.push({
  name, tab: name, question, about: [], findings: () => [],
  show: () => ({ below: list({ id: name, items: inSlots(tables[name]), columns: columns.map((title) => ({ title, value: (row) => row[title], isNumber: FIGURES.includes(title) })) }) }),
});

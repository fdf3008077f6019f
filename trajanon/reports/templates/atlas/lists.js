// Lists and controls. A list that is cut says so, and opens.

const FIRST_ROWS = 10, MORE_ROWS = 500;
const openRows = new Map();

const column = (key, value, more = {}) => ({ title: say(`columns.${key}`), value, ...more });
const countColumn = (key, value = (item) => item.count, more = {}) => column(key, value, { isNumber: true, ...more });
const figureColumn = (key, figure) => countColumn(key, (item) => rangeOf(item.rows ?? [item], figure));

function cellText(own, item) {
  const value = own.value(item);
  if (typeof value === "number") return (own.write ?? number)(value);
  return value ?? own.missing ?? NOTHING;
}

/** The first column leads to `link`, the item that `isPicked` is always among those shown. */
function list({ id, title, items, columns, link, isPicked = () => false, rows = FIRST_ROWS, caveat, notes = [] }) {
  const section = html("section", { id, class: "list" }), bar = columns.find((each) => each.hasBar);
  const most = bar && largest(items.map((item) => Math.abs(bar.value(item) ?? 0)));

  function row(item) {
    const cells = columns.map((own, at) => {
      const text = cellText(own, item), target = at === 0 && link?.(item);
      const content = target ? html("a", { href: target, "aria-current": isPicked(item) && "true" }, text) : text;
      const swatch = own.colour?.(item), detail = own.detail?.(item);
      return html(at ? "td" : "th", { scope: !at && "row", class: own.isNumber && (own.value(item) === null ? "number none" : "number") },
        swatch && html("i", { class: "swatch", style: { background: swatch } }), content,
        detail && html("small", {}, detail),
        own === bar && html("i", { class: "bar", style: { width: `${(100 * Math.abs(own.value(item) ?? 0)) / most}%` } }));
    });
    return html("tr", { class: isPicked(item) && "picked" }, cells);
  }

  function show(count) {
    const shownItems = items.slice(0, count), rest = items.length - shownItems.length;
    const open = (next) => () => {
      openRows.set(id, next);
      show(next);
      section.querySelector(".opener").focus({ preventScroll: next > rows });
    };
    const opener = rest > MORE_ROWS ? say("list.show_more", { count: MORE_ROWS }) : say("list.show_all", { total: items.length });
    fill(section, title && html("h3", {}, title), caveat && html("p", {}, caveat),
      !items.length ? note(say("list.empty")) : [
        html("table", {},
          html("thead", {}, html("tr", {}, columns.map((own) => html("th", { scope: "col", class: own.isNumber && "number" }, own.title)))),
          html("tbody", {}, [...shownItems, ...items.slice(count).filter(isPicked).slice(0, 1)].map(row))),
        html("p", { class: "note more" },
          rest > 0 && [html("span", { class: "cut" }, say("list.cut", { shown: shownItems.length, total: items.length })),
            html("button", { class: "opener", click: open(count + MORE_ROWS) }, opener)],
          shownItems.length > rows && html("button", { class: "opener", click: open(rows) }, say("list.show_fewer")),
          html("button", { click: () => download(`${id}.csv`, asCsv(items, columns)) }, say("list.download"))),
      ], notes.map(note));
    return section;
  }
  return show(openRows.get(id) ?? rows);
}

function asCsv(items, columns) {
  const field = (value) => {
    if (typeof value === "number") return value;
    const text = (value ?? "").replace(/[\u200e\u2068\u2069]/g, "");
    // A spreadsheet would run text that starts like a formula.
    return `"${text.replace(/^[\s\p{C}']*[=+@\uff1d\uff0b\uff0d\uff20-]/u, "'$&").replaceAll('"', '""')}"`;
  };
  const value = (own, item) => (own.detail?.(item) ? `${own.value(item)}, ${own.detail(item)}` : own.value(item));
  const lines = [columns.map((own) => own.title), ...items.map((item) => columns.map((own) => value(own, item)))];
  // With this mark, Excel reads it as Unicode.
  return `\ufeff${lines.map((line) => `${line.map(field).join(",")}\n`).join("")}`;
}

/** What the reader has picked. */
function card(title, ...content) {
  return html("section", { id: "picked", class: "card" },
    html("a", { href: pick({}), class: "close" }, say("list.close")),
    html("h3", { tabindex: -1 }, title), content);
}

const figures = (...pairs) => html("dl", {}, pairs.filter(([, value]) => value !== "").map(([key, value]) => html("div", {},
  html("dt", {}, say(key)), html("dd", { class: !value && "none" }, typeof value === "string" ? value : value ? number(value) : NOTHING))));

const absence = () => html("p", { class: "warning" }, say("list.absent"));

/** The published rows behind a sum. */
function bySlot(rows, ...columns) {
  if (!PARTS.length || !rows.length) return null;
  return list({ id: "by-slot", title: say("list.by_slot"), items: rows, columns: [column("slot", (row) => slotName(row.slot)), ...columns] });
}

function choices(options) {
  const current = shown(...Object.keys(options));
  return html("span", { class: "choices", role: "group", "aria-label": say("map.show") },
    Object.entries(options).map(([show, key]) => html("a", { href: address({ show }), "aria-current": show === current && "true" }, say(key))));
}

function select(name, label, options, current) {
  const box = html("select", { id: name, autocomplete: "off", change: () => go(address({ [name]: box.value })) },
    options.map(([value, text]) => html("option", { value }, text)));
  box.value = current ?? "";
  return html("label", {}, label, box);
}

/** From a place to the other questions about it. */
function onward(id) {
  const others = ["od", "links", "routes"].filter((name) => name !== state.view && hasView(name));
  return html("ul", { class: "onward" }, others.filter((name) => name === "od" || placeOf.get(id).isCell).map((name) => html("li", {},
    html("a", { href: visit(name, { place: name === "od" ? areaOnScreen(id) : id }) }, say(`places.to_${name}`)))));
}

// The published tables, and their sums over the chosen slots.

const FIGURES = ["count", "speed_kmh", "minutes", "km", "arriving", "leaving", "staying", "before", "after", "change"];

function parseCsv(text) {
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/gy)) {
    lines.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (end === "\n") lines.push([]);
  }
  const names = lines[0].map((name) => name.replace(/_(cell|area)$/, ""));
  const isFigure = names.map((name) => FIGURES.includes(name));
  return lines.slice(1, -1).map((line) => {
    const row = {};
    line.forEach((value, at) => { row[names[at]] = !isFigure[at] ? value : value === "" ? null : Number(value); });
    return row;
  });
}

const tables = Object.fromEntries(Object.entries(data.tables).map(([name, table]) => [name, parseCsv(table.csv)]));

function inSlots(rows) {
  const names = new Set(chosenSlots().map((slot) => slot.name));
  return rows.filter((row) => names.has(row.slot));
}

/** A map from each key to its first row, with the sum of all counts and the `rows` themselves. */
function summed(rows, keyOf) {
  const items = new Map();
  for (const row of rows) {
    const key = keyOf(row), item = items.get(key);
    if (item) {
      item.count += row.count;
      item.rows.push(row);
    } else items.set(key, { ...row, key, rows: [row] });
  }
  return items;
}

/** It works once for each choice of slots and level. */
function perChoice(work) {
  let choice, result;
  return () => {
    const now = JSON.stringify([...PARTS, "level"].map((name) => state[name]));
    if (now !== choice) [choice, result] = [now, work()];
    return result;
  };
}

const pairKey = (from, to) => `${from}\n${to}`;
const ofPair = (row) => pairKey(row.from, row.to);

/** Medians cannot be added up, so several rows give a range. */
function rangeOf(rows, figure) {
  const values = rows.map((row) => row[figure]).filter((value) => (value ?? null) !== null);
  return values.length ? span(Math.min(...values), Math.max(...values)) : "";
}

const usualSpeed = (item) => byCount(item.rows).find((row) => (row.speed_kmh ?? null) !== null)?.speed_kmh ?? null;
const hasFigure = (rows, figure) => rows.some((row) => (row[figure] ?? null) !== null);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

// Words, numbers and elements. Text only ever becomes text nodes, never markup.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const LANGUAGE = data.words.language;

// An arrow between two right-to-left names would otherwise seem to point the other way.
const isolated = (text) => (/[\u0590-\u08ff\ufb1d-\ufefc]/.test(text) ? `\u200e\u2068${text}\u2069\u200e` : text);
const numbers = new Intl.NumberFormat(LANGUAGE, { maximumFractionDigits: 2 });
const number = (value) => numbers.format(value);
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const percent = (share) => share.toLocaleString(LANGUAGE, { style: "percent" });
const twoFigures = (value) => Number(value.toPrecision(2));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const byCount = (items) => [...items].sort((a, b) => b.count - a.count);
const unique = (values) => [...new Set(values)];

function say(key, values = {}) {
  return data.words[key].replace(/\{(\w*)\}/g, (_, name) => {
    const value = values[name] ?? "";
    return typeof value === "number" ? number(value) : value;
  });
}

/** As `say`, in elements. Names are bold, so that the reader sees where each ends. */
function sayInFull(key, values = {}) {
  return data.words[key].split(/\{(\w*)\}/).map((part, at) => {
    const value = at % 2 ? values[part] : part;
    return typeof value === "number" ? number(value) : at % 2 ? html("strong", {}, value) : value;
  });
}

const NOTHING = say(data.kind === "noise" ? "noise.withheld" : "list.withheld");

function span(low, high, write = number) {
  return low === high ? write(low) : say("list.range", { low: write(low), high: write(high) });
}

/** A function among the attributes listens to the event of its name. */
function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== null && value !== undefined && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const note = (text) => text && html("p", { class: "note" }, text);

function download(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

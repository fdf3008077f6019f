// Making elements. Text goes in as text, never as markup.

const NONE = "none or withheld";
const $ = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en-US");
const percent = (share) => `${Math.round(100 * share)}%`;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
// Long names often differ only in their ends.
const shortened = (name) => name.length <= 22 ? name : `${name.slice(0, 12)}…${name.slice(-9)}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return show(element, children);
}

function show(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(3)) if (child || child === 0) element.append(child);
  return element;
}

const html = (name, attributes, ...children) =>
  fill(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);
const text = (x, y, words, kind) => svg("text", { x, y, class: kind }, words);
const note = (words) => html("p", { class: "note" }, words);

function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value) + 1e-9);
  return power * [5, 2, 1].find((step) => step * power <= value * (1 + 1e-9));
}

document.addEventListener("pointermove", (event) => {
  const words = event.target.closest?.("[data-tip]")?.dataset.tip;
  const tip = $("tip");
  tip.hidden = !words || event.buttons > 0;
  if (tip.hidden) return;
  tip.textContent = words;
  tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
});

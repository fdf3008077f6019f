// Colours, sizes and their legend. Readers with any common colour blindness can tell the colours apart.

const COLOURS = {
  main: "#17548c", second: "#c4540a", none: "#8d959c", picked: "#111111",
  volume: ["#9cc3e0", "#5a9bcb", "#2468a6", "#0a2f63"],
  shade: ["#fdeccb", "#f9cf8d", "#ee9f4b", "#c96a1c"],
  speed: ["#8e0f2e", "#ea8a2f", "#62b4de", "#1f3f94"],
  kinds: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e6b800"],
};

/** Down to 1, 2 or 5 times a power of ten. */
function roundDown(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [5, 2, 1].find((step) => step * power <= value * (1 + 1e-9));
}

const samplesOf = (most) => (most ? unique([1, 3, 12].map((part) => roundDown(Math.max(most / part, 1)))) : []);

function classes(limits, colours) {
  const own = limits.length ? [...colours.slice(0, limits.length), colours.at(-1)] : colours.slice(-1);
  const text = (at) => (at === limits.length ? say("map.from", { value: limits[at - 1] })
    : at ? span(limits[at - 1], limits[at] - 1) : say("map.under", { value: limits[0] }));
  return {
    colour: (value) => (value === null ? COLOURS.none : own[limits.filter((limit) => value >= limit).length]),
    keys: limits.length ? own.map((colour, at) => key("box", colour, 0, text(at))) : [],
  };
}

function volumeClasses(most, colours) {
  return classes(unique([10, 3.5, 1.4].map((part) => roundDown(Math.max(most / part, 1)))).filter((limit) => limit > 1), colours);
}

/** They follow from all slots, so a colour means the same in each. */
function speedClasses(rows) {
  const speeds = rows.map((row) => row.speed_kmh).filter((speed) => speed !== null).sort((a, b) => a - b);
  const step = speeds[speeds.length >> 1] > 12 ? 5 : 1;
  const limits = unique([0.2, 0.45, 0.7].map((share) => step * Math.round(speeds[Math.floor(share * speeds.length)] / step)));
  const { colour, keys } = classes(limits.filter(Boolean), COLOURS.speed);
  return { colour, keys: () => [...keys.map((each) => each.cloneNode(true)), key("box", COLOURS.none, 0, say("map.no_speed"))] };
}

function key(kind, colour, size, text) {
  const style = { background: colour, ...({ circle: { width: `${2 * size}px`, height: `${2 * size}px` }, line: { height: `${size}px` } })[kind] };
  return html("span", { class: "key" }, html("i", { class: kind, style }), text);
}

const legend = (title, ...keys) => html("p", {}, title && html("strong", {}, title), keys);

/** Widths in pixels for counts up to `most`, and their keys. */
function lineScale(most, widest, colour = () => COLOURS.main) {
  const width = (count) => Math.max((widest * count) / (most || 1), 1);
  return { width, keys: samplesOf(most).map((count) => key("line", colour(count), width(count), number(count))) };
}

function circleScale(most, colour) {
  const radius = (count) => Math.max(20 * Math.sqrt(count / (most || 1)), 2);
  return { radius, keys: samplesOf(most).map((count) => key("circle", colour, radius(count), number(count))) };
}

// The map's frame: where it looks, its basemap, its scale bar, and moving it.

const WIDTH = 920, HEIGHT = 640;
const camera = { x: 0, y: 0, scale: 1 };

const onScreen = ([x, y]) =>
  [(x - camera.x) * camera.scale + WIDTH / 2, (y - camera.y) * camera.scale + HEIGHT / 2];
const seedOnScreen = (cell) => onScreen(data.map.seeds[cell]);
const isInSight = ([x, y], margin = 0) =>
  x > -margin && x < WIDTH + margin && y > -margin && y < HEIGHT + margin;
const toScreen = () => `translate(${onScreen([0, 0])}) scale(${camera.scale})`;

function lookAt([x, y, width]) {
  Object.assign(camera, { x, y, scale: WIDTH / width });
}

/** Take in all of these cells, but come no closer than the first view. */
function lookAtCells(cells) {
  if (!cells.length) return;
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = cells.map((cell) => data.map.seeds[cell][axis]).sort((a, b) => a - b);
    return [values[0], values.at(-1)];
  });
  const width = 1.12 * Math.max(right - left, (bottom - top) * WIDTH / HEIGHT);
  lookAt([(left + right) / 2, (top + bottom) / 2, Math.max(width, data.map.core[2])]);
}

function zoom(factor, [x, y] = [WIDTH / 2, HEIGHT / 2]) {
  const before = camera.scale, homeScale = WIDTH / data.map.core[2];
  camera.scale = Math.min(Math.max(before * factor, WIDTH / data.map.whole[2] / 32), homeScale * 256);
  camera.x += (x - WIDTH / 2) * (1 / before - 1 / camera.scale);
  camera.y += (y - HEIGHT / 2) * (1 / before - 1 / camera.scale);
}

function scaleBar() {
  const { unit, radius, north } = data.map;
  const metresPerPixel = unit / camera.scale * Math.cosh(north) / Math.cosh(north - camera.y / radius);
  const metres = roundDown(160 * metresPerPixel), length = metres / metresPerPixel;
  return svg("g", { id: "scale", transform: `translate(18 ${HEIGHT - 16})` },
    svg("rect", { x: -8, y: -24, width: length + 16, height: 32, rx: 3, fill: "#fffd" }),
    svg("path", { d: `M0 -5V0H${length}V-5`, fill: "none", stroke: "#1c2730", "stroke-width": 1.5 }),
    text(4, -9, metres < 1000 ? `${metres} m` : `${number(metres / 1000)} km`));
}

/** Only called while the reader has the switch on. */
function basemapTiles() {
  const { radius, east, north } = data.map;
  const around = 2 * Math.PI * radius;
  const level = Math.min(Math.max(Math.round(Math.log2(around * camera.scale / 256)), 0), 19);
  const count = 2 ** level, side = around / count, size = side * camera.scale;
  const [left, top] = onScreen([-(Math.PI + east) * radius, (north - Math.PI) * radius]);
  const tiles = [];
  for (let column = Math.floor(-left / size); left + column * size < WIDTH; column++) {
    for (let row = Math.max(Math.floor(-top / size), 0); top + row * size < HEIGHT && row < count; row++) {
      tiles.push(svg("image", {
        href: `https://tile.openstreetmap.org/${level}/${(column % count + count) % count}/${row}.png`,
        x: left + column * size, y: top + row * size, width: size + 0.5, height: size + 0.5,
        error: () => { $("credit").textContent = "The basemap could not be loaded."; },
      }));
    }
  }
  return svg("g", { id: "tiles", style: "filter: grayscale(0.85)", opacity: 0.75 }, tiles);
}

function makeMovable(redraw, pick) {
  const map = $("map");
  const pointOf = (event) => {
    const box = map.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top].map((at) => at * WIDTH / box.width);
  };
  let pressed = null;
  const dragged = (event) => pointOf(event).map((at, axis) => at - pressed.point[axis]);
  map.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pressed = { point: pointOf(event) };
    map.setPointerCapture(event.pointerId);
  });
  map.addEventListener("pointermove", (event) => {
    if (pressed) $("drawing").setAttribute("transform", `translate(${dragged(event)})`);
  });
  map.addEventListener("pointercancel", () => { pressed = null; redraw(); });
  map.addEventListener("pointerup", (event) => {
    if (!pressed) return;
    const [across, down] = dragged(event);
    pressed = null;
    if (Math.hypot(across, down) < 4) {
      // An arrow may lie over the cell that was meant.
      const under = document.elementsFromPoint(event.clientX, event.clientY);
      const cell = under.find((element) => element.dataset?.cell)?.dataset.cell;
      return pick(cell === undefined || Number(cell) === state.cell ? null : Number(cell));
    }
    camera.x -= across / camera.scale;
    camera.y -= down / camera.scale;
    redraw();
  });
  map.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    camera.x += 80 * step[0] / camera.scale;
    camera.y += 80 * step[1] / camera.scale;
    redraw();
  });
  map.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.25 : 0.8, pointOf(event));
    redraw();
  }, { passive: false });
  const moves = {
    closer: () => zoom(1.6),
    farther: () => zoom(1 / 1.6),
    core: () => lookAt(data.map.core),
    whole: () => lookAtCells([...new Set(data.traffic.filter((_, at) => at % 5 === 1))]),
  };
  for (const [id, move] of Object.entries(moves)) {
    $(id).addEventListener("click", () => { move(); redraw(); });
  }
  $("basemap").addEventListener("change", redraw);
}

// Many shapes at once, on tiles of canvas. A pan only moves them, and draws those that come into view.

const TILE = 512;

/** `groups(zoom)` gives `members` of `shapes` with a `stroke` and `width`, or a `fill`, in order. */
const ShapeTiles = L.GridLayer.extend({
  options: { tileSize: TILE, noWrap: false, updateWhenZooming: false, maxZoom: 22 },

  // Shapes that cross the antimeridian lie beyond 180 degrees, so tiles must not repeat.
  _wrapCoords: (coords) => coords,
  _isValidTile: () => true,

  createTile({ x: tileX, y: tileY, z: zoom }) {
    const sharpness = Math.min(Math.max(devicePixelRatio, 1.5), 2), scale = 256 * 2 ** zoom;
    const tile = html("canvas", { width: TILE * sharpness, height: TILE * sharpness }), pen = tile.getContext("2d");
    const [left, top] = [tileX * TILE, tileY * TILE];
    const box = [left - 8, top - 8, left + TILE + 8, top + TILE + 8].map((pixels) => pixels / scale);
    pen.scale(sharpness, sharpness);
    pen.lineCap = pen.lineJoin = "round";
    for (const { shapes, members, stroke, width, dash, fill: colour } of this.options.groups(zoom)) {
      Object.assign(pen, { strokeStyle: stroke, lineWidth: width, fillStyle: colour }).setLineDash(dash ?? []);
      const paint = () => {
        if (colour) pen.fill("evenodd");
        if (stroke) pen.stroke();
        pen.beginPath();
      };
      let waiting = 0;
      for (const shape of members) {
        if (!shapes.meets(shape, box[0], box[1], box[2], box[3])) continue;
        for (let part = shapes.firstPart[shape]; part < shapes.firstPart[shape + 1]; part++) {
          for (let first = shapes.firstVertex[part], at = first; at < shapes.firstVertex[part + 1]; at++) {
            pen[at === first ? "moveTo" : "lineTo"](shapes.xy[2 * at] * scale - left, shapes.xy[2 * at + 1] * scale - top);
          }
        }
        // One path of very many lines is slow to paint, and fills that overlap would cancel.
        if (colour || ++waiting % 64 === 0) paint();
      }
      paint();
    }
    return tile;
  },
});

const backdrop = hasMap && new Shapes(data.backdrop.shapes);

function backdropOf(kinds, dimension) {
  return data.backdrop.kinds.flatMap((kind, at) => (kinds.includes(kind) && data.backdrop.dimensions[at] === dimension ? [at] : []));
}

function groundTiles() {
  const own = (kind, dimension) => ({ shapes: backdrop, members: backdropOf([kind], dimension) });
  const cells = { shapes: outlines, members: places.filter((place) => place.isCell).map((place) => place.at) };
  const [areas, lakes, rivers, lines, streets, mainStreets, districts] = [
    own("other", 2), own("water", 2), own("water", 1), own("other", 1), own("street", 1), own("main street", 1), own("district", 2)];
  const hasStreets = streets.members.length + mainStreets.members.length > 0;
  const cellSize = outlines.size(cells.members[cells.members.length >> 1]);
  return new ShapeTiles({
    groups: (zoom) => [
      !$("tiles")?.checked && { ...cells, fill: "#fcfbf8" },
      { ...areas, fill: "#7a937a1c", stroke: "#aab5a8", width: 0.8 },
      { ...lakes, fill: "#cde2f0" },
      { ...rivers, stroke: "#a5cbe4", width: 3 },
      cellSize * 256 * 2 ** zoom > 8 && { ...cells, stroke: hasStreets && !data.isZones ? "#e9e2d2" : "#d9d2c2", width: 0.8 },
      { ...lines, stroke: "#bcc1c4", width: 0.9 },
      { ...streets, stroke: "#cfd2d4", width: Math.min(0.5 * 1.5 ** (zoom - 13), 3) + 0.2 },
      { ...mainStreets, stroke: "#b4b8bb", width: Math.min(1.4 ** (zoom - 13), 5) + 0.2 },
      { ...districts, stroke: "#8d7f9b", width: 1.2, dash: [5, 4] },
    ].filter(Boolean),
  });
}

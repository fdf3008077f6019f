// The places and larger areas, the streets, and their shapes.

/** Shapes as runs of vertices, on a world that is 1 wide and 1 high. */
class Shapes {
  constructor({ parts, sizes, steps }) {
    this.length = parts.length;
    this.firstPart = Shapes.offsets(parts);
    this.firstVertex = Shapes.offsets(sizes);
    this.xy = new Float64Array(steps.length);
    for (let at = 0, lon = 0, lat = 0; at < steps.length; at += 2) {
      [lon, lat] = [lon + steps[at], lat + steps[at + 1]];
      [this.xy[at], this.xy[at + 1]] = toWorld(lon / 1e5, lat / 1e5);
    }
    this.boxes = new Float64Array(4 * this.length);
    for (let shape = 0; shape < this.length; shape++) {
      const box = [Infinity, Infinity, -Infinity, -Infinity], [first, end] = this.range(shape);
      for (let at = 2 * first; at < 2 * end; at++) {
        box[at & 1] = Math.min(box[at & 1], this.xy[at]);
        box[2 + (at & 1)] = Math.max(box[2 + (at & 1)], this.xy[at]);
      }
      this.boxes.set(box, 4 * shape);
    }
  }

  static offsets(sizes) {
    const offsets = new Uint32Array(sizes.length + 1);
    sizes.forEach((size, at) => { offsets[at + 1] = offsets[at] + size; });
    return offsets;
  }

  range(shape) {
    return [this.firstVertex[this.firstPart[shape]], this.firstVertex[this.firstPart[shape + 1]]];
  }

  meets(shape, west, north, east, south) {
    const at = 4 * shape, boxes = this.boxes;
    return boxes[at] <= east && boxes[at + 2] >= west && boxes[at + 1] <= south && boxes[at + 3] >= north;
  }

  corners(shape) {
    const box = [...this.boxes.subarray(4 * shape, 4 * shape + 4)];
    return Number.isFinite(box[0]) ? [box.slice(0, 2), box.slice(2)] : [];
  }

  size(shape) {
    return Math.hypot(this.boxes[4 * shape + 2] - this.boxes[4 * shape], this.boxes[4 * shape + 3] - this.boxes[4 * shape + 1]);
  }

  rings(shape) {
    const rings = [];
    for (let part = this.firstPart[shape]; part < this.firstPart[shape + 1]; part++) {
      rings.push([]);
      for (let at = this.firstVertex[part]; at < this.firstVertex[part + 1]; at++) rings.at(-1).push([this.xy[2 * at], this.xy[2 * at + 1]]);
    }
    return rings;
  }

  holds(shape, [x, y]) {
    if (!this.meets(shape, x, y, x, y)) return false;
    const crossings = this.rings(shape).flatMap((ring) => ring.slice(1).filter(([x2, y2], at) => {
      const [x1, y1] = ring[at];
      return y1 > y !== y2 > y && x < x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
    }));
    return crossings.length % 2 === 1;
  }
}

function toWorld(lon, lat) {
  const north = Math.asinh(Math.tan((Math.max(-89.9, Math.min(lat, 89.9)) * Math.PI) / 180));
  return [0.5 + lon / 360, 0.5 - north / (2 * Math.PI)];
}

const hasMap = Boolean(data.places.shapes);
const outlines = hasMap && new Shapes(data.places.shapes);
const places = data.places.ids.map((id, at) => ({
  id, at,
  name: isolated(data.places.names[at]),
  isCell: at < data.places.cells,
  point: data.places.points?.[at] ? toWorld(...data.places.points[at]) : null,
}));
places.forEach((place, at) => { place.parent = places[data.places.parents[at]] ?? null; });
const placeOf = new Map(places.map((place) => [place.id, place]));
const nameOf = (id) => placeOf.get(id).name;
const pairName = (from, to) => `${nameOf(from)} → ${nameOf(to)}`;

function isWithin(id, area) {
  for (let place = placeOf.get(id); place; place = place.parent) if (place.id === area) return true;
  return false;
}

const streetLines = data.streets && new Shapes(data.streets.shapes);
const segments = new Map((data.streets?.ids ?? []).map((id, at) => [id, {
  id, at,
  street: isolated(data.streets.names[at]),
  place: places[data.streets.cells[at]],
}]));

const streetName = (id) => segments.get(id).street || say("streets.unnamed");

function streetPlace(id) {
  const { place } = segments.get(id);
  return place ? say("streets.at", { name: place.name }) : "";
}

function heading(id, direction) {
  const line = streetLines.rings(segments.get(id).at).flat(), [[x1, y1], [x2, y2]] = [line[0], line.at(-1)];
  const eighths = Math.round((4 * Math.atan2(x2 - x1, y1 - y2)) / Math.PI) + (direction === "forward" ? 8 : 12);
  return say("streets.towards", { direction: say(`directions.${eighths % 8}`) });
}

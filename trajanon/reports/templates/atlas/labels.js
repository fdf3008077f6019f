// The names on the map: as many as fit at its zoom, the most telling first.

const LABEL_WIDTH = 132, MOST_LABELS = 70, STREET_ZOOM = 14.5;
const isOfData = (kind) => kind === "place" || kind === "busy";
const ruler = html("canvas").getContext("2d");

const hasDistricts = hasMap && data.backdrop.kinds.includes("district");

/** On the map, the district around a place need not be said again. */
const shortName = (name) => (hasDistricts ? name.replace(/ \([^\d()]+\)(?= \(|$)/, "") : name);

function* labelCandidates(scene, box, scale) {
  const radii = new Map(scene.circles?.map((circle) => [circle.place, circle.radius]));
  const ofPlace = (place, kind) => ({ text: shortName(place.name), point: place.point, kind, radius: radii.get(place.id) });
  const named = (kinds, dimension) => backdropOf(kinds, dimension)
    .filter((at) => data.backdrop.names[at] && backdrop.meets(at, ...box));
  const own = (at, kind, point) => ({ text: data.backdrop.names[at], kind, point });
  const along = (line) => {
    const half = line.length >> 1, [[x1, y1], [x2, y2]] = [line[half - 1], line[half]];
    return { point: [(x1 + x2) / 2, (y1 + y2) / 2], angle: Math.atan((y2 - y1) / (x2 - x1)) || 0 };
  };
  for (const { street, at } of (scene.streetLabels ?? []).map((id) => segments.get(id))) {
    if (street) yield { text: street, kind: "busy", ...along(streetLines.rings(at)[0]) };
  }
  yield* (scene.labels ?? []).map((id) => ofPlace(placeOf.get(id), "place")).filter((label) => label.point);
  for (const at of named(["district", "other", "water"], 2).sort((a, b) => backdrop.size(b) - backdrop.size(a))) {
    if (backdrop.size(at) * scale > 110) yield own(at, "district", toWorld(...data.backdrop.points[at]));
  }
  const marks = named(["landmark", "other", "town"], 0).map((at) => own(at, "town", backdrop.corners(at)[0]));
  const cells = places.filter((place) => place.isCell && outlines.meets(place.at, ...box) && outlines.size(place.at) * scale > (data.isZones ? 70 : 170));
  const isClose = Math.log2(scale / 256) >= STREET_ZOOM;
  yield* data.isZones ? [...cells.map((place) => ofPlace(place, "cell")), ...marks] : marks;
  const lines = named(isClose ? ["main street", "street", "other", "water"] : ["main street", "water"], 1).filter((at) => backdrop.size(at) * scale > 40);
  for (const at of lines.sort((a, b) => backdrop.size(b) - backdrop.size(a)).slice(0, 400)) {
    yield { ...own(at, "street"), ...along(backdrop.rings(at)[0]) };
  }
  if (!data.isZones) yield* cells.map((place) => ofPlace(place, "cell"));
}

function labelMarkers(map, scene) {
  const scale = 256 * 2 ** map.getZoom(), { min, max } = map.getPixelBounds();
  const taken = [], texts = new Set(), markers = [];
  for (const { text, point, kind, angle, radius } of labelCandidates(scene, [min.x, min.y, max.x, max.y].map((pixels) => pixels / scale), scale)) {
    if (markers.length === MOST_LABELS) break;
    if (texts.has(text)) continue;
    ruler.font = `${isOfData(kind) ? 600 : 400} ${angle === undefined ? 12 : 10.5}px sans-serif`;
    const length = ruler.measureText(text).width + 6;
    const [width, height] = angle !== undefined
      ? [length * Math.abs(Math.cos(angle)) + 10, length * Math.abs(Math.sin(angle)) + 12]
      : [Math.min(length, LABEL_WIDTH), 14 * Math.ceil((1.1 * length) / (LABEL_WIDTH + 14)) + 4];
    // A name stands under its circle, and not on it.
    const [x, y] = [point[0] * scale, point[1] * scale + (radius ? radius + height / 2 - 3 : 0)];
    // Those of the ground keep more room around them, so that they do not bury the figures.
    const room = isOfData(kind) ? 0 : 12;
    const box = L.bounds([x - width / 2, y - height / 2], [x + width / 2, y + height / 2]);
    const wider = L.bounds(box.min.subtract([room, room]), box.max.add([room, room]));
    if (!L.bounds(min, max).contains(box) || taken.some((other) => other.overlaps(wider))) continue;
    taken.push(box);
    texts.add(text);
    const label = html("span", { class: `label ${kind}`, style: { rotate: `${angle ?? 0}rad` } }, text);
    markers.push(L.marker(map.unproject([x, y]), { icon: L.divIcon({ html: label, className: "", iconSize: [0, 0] }), interactive: false, keyboard: false }));
  }
  return markers;
}

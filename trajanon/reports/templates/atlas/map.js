// The map. A view describes a scene, and this draws what of it is in sight.
//
// A scene may have: `areas` (place, colour), `circles` (place, radius, colour), `arrows` (from, to,
// width, colour, isDashed), `paths` (points, width, colour) and `streets` (id, width, colour), each
// with a `tip` and a `link`, the largest first; `outlined` places; `labels`; the `focus`, points
// that must be in sight; the `most` arrows, and the `gap` at their ends;
// `ofCell`, the link of a click beside all those; and the `legend`.

const MOST_MARKS = 900;
const toLatLng = ([x, y]) => L.latLng((Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI, (x - 0.5) * 360);
const cornersOf = (...ids) => ids.flatMap((id) => outlines ? outlines.corners(placeOf.get(id).at) : []);

/** A half arrow that keeps to the right, so that both directions show. */
function arrowCorners(start, end, width, room = 4) {
  const length = start.distanceTo(end), along = end.subtract(start).divideBy(length), right = L.point(-along.y, along.x);
  const gap = Math.min(0.15 * length, room), neck = length - gap - Math.min(1.3 * width + 4, 0.45 * length);
  return [[gap, 0], [length - gap, 0], [neck, 1.5 * width + 2], [neck, width], [gap, width]]
    .map(([forward, aside]) => start.add(along.multiplyBy(forward)).add(right.multiplyBy(aside + 0.6)));
}

class AtlasMap {
  constructor() {
    L.Projection.SphericalMercator.MAX_LATITUDE = 89.9;
    const map = this.map = L.map("map", {
      zoomSnap: 0.25, maxZoom: 20, fadeAnimation: false, scrollWheelZoom: false, zoomControl: false, attributionControl: false,
      renderer: L.svg({ padding: 0.3 }),
    });
    this.scene = {};
    this.lookAt(data.home.map((corner) => toWorld(...corner)));
    this.ground = groundTiles().addTo(map);
    this.streets = new ShapeTiles({ groups: (zoom) => this.streetGroups(zoom), zIndex: 3 }).addTo(map);
    this.marks = L.layerGroup().addTo(map);
    this.tip = L.tooltip({ direction: "top", offset: [0, -6] });
    L.control.scale({ imperial: false }).addTo(map);
    for (const pane of ["overlayPane", "markerPane", "tilePane"]) map.getPane(pane).setAttribute("aria-hidden", true);
    map.on("moveend", () => this.draw());
    map.on("click", (event) => this.follow(this.streetAt(event)?.link ?? this.cellLink(event)));
    map.on("mousemove", (event) => this.scene.streets && !map.dragging.moving() && this.tell(this.streetAt(event), event));
    map.on("mouseout", () => this.tell());
    // Until the reader turns to the map, the wheel scrolls the page.
    map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
    $("closer").onclick = () => map.zoomIn();
    $("farther").onclick = () => map.zoomOut();
    $("home").onclick = () => this.lookAt(data.home.map((corner) => toWorld(...corner)));
    $("whole").onclick = () => this.lookAt(places.flatMap((place) => outlines.corners(place.at)));
    this.offerTiles();
    this.prepareForPrint();
  }

  /** OpenStreetMap serves only pages that name their address, which one from a disk cannot. */
  offerTiles() {
    if (!location.protocol.startsWith("http")) return $("tiles-switch").remove();
    const tiles = L.tileLayer("https://tile.openstreetmap.org/{z}/{x}/{y}.png", {
      maxNativeZoom: 19, maxZoom: 22, zIndex: 0, opacity: 0.7, referrerPolicy: "strict-origin",
    });
    $("tiles").checked = $("tiles-switch").hidden = false;
    $("tiles").onchange = ({ target }) => {
      this.map[target.checked ? "addLayer" : "removeLayer"](tiles);
      $("credit").hidden = !target.checked;
      this.ground.redraw();
    };
  }

  /** A browser lays out the printed page only after its scripts have run, so the map takes its size first. */
  prepareForPrint() {
    let before;
    addEventListener("beforeprint", () => {
      before = [this.map.getCenter(), this.map.getZoom()];
      const bounds = this.map.getBounds();
      document.body.classList.add("printing");
      this.map.invalidateSize().fitBounds(bounds, { animate: false });
    });
    addEventListener("afterprint", () => {
      document.body.classList.remove("printing");
      this.map.invalidateSize().setView(...before, { animate: false });
    });
  }

  lookAt(points, maxZoom = 18) {
    this.map.fitBounds(L.latLngBounds(points.map(toLatLng)), { animate: false, padding: [24, 24], maxZoom });
  }

  show(scene, isNewPick) {
    const hadStreets = this.scene.streets;
    this.scene = scene;
    this.map.invalidateSize();
    const focus = isNewPick && scene.focus?.length && L.latLngBounds(scene.focus.map(toLatLng));
    if (focus) {
      const zoom = this.map.getZoom(), fitting = this.map.getBoundsZoom(focus);
      // It zooms in only as far as it takes to see the pick.
      if (fitting > zoom + 4.5 || !this.map.getBounds().contains(focus)) this.lookAt(scene.focus, Math.max(zoom, Math.min(fitting - 3.5, 16)));
    }
    this.styles = [...grouped([...scene.streets ?? []].reverse(), (street) => `${street.colour} ${Math.round(2 * street.width)}`).values()]
      .map((own) => ({ shapes: streetLines, members: own.map((street) => segments.get(street.id).at), stroke: own[0].colour, width: own[0].width }));
    if (hadStreets || scene.streets) this.streets.redraw();
    this.draw();
  }

  streetGroups(zoom) {
    const growth = Math.max(0.6, Math.min(1 + 0.2 * (zoom - 13), 1.6));
    return (this.styles ?? []).map((style) => ({ ...style, width: Math.max(style.width * growth, 1) }));
  }

  draw() {
    const { map, scene } = this, scale = 256 * 2 ** map.getZoom(), sight = map.getPixelBounds();
    const pixel = (id) => placeOf.get(id).point && L.point(placeOf.get(id).point).multiplyBy(scale);
    const shape = (id) => outlines.rings(placeOf.get(id).at).map((ring) => ring.map(toLatLng));
    const isInSight = (...ids) => ids.every(pixel) && L.bounds(ids.map(pixel)).intersects(sight);
    const areas = (scene.areas ?? []).filter((area) => outlines.meets(placeOf.get(area.place).at, ...[sight.min.x, sight.min.y, sight.max.x, sight.max.y].map((pixels) => pixels / scale)));
    const circles = (scene.circles ?? []).filter((circle) => isInSight(circle.place));
    const arrows = (scene.arrows ?? []).filter(({ from, to }) => isInSight(from, to) && !pixel(from).equals(pixel(to)));
    const most = scene.most ?? MOST_MARKS;
    const add = (kind, layer, item = {}) => {
      Object.assign(layer.options, { className: kind, interactive: Boolean(item.tip), bubblingMouseEvents: false });
      layer.on("mousemove", (event) => this.tell(item, event)).on("mouseout", () => this.tell());
      this.marks.addLayer(layer.on("click", () => this.follow(item.link)));
      layer.getElement().item = item;
    };
    this.marks.clearLayers();
    for (const area of areas.slice(0, MOST_MARKS)) {
      add("area", L.polygon(shape(area.place), { color: "#7a5a2e", weight: 1.5, fillColor: area.colour, fillOpacity: area.colour ? 0.7 : 0 }), area);
    }
    for (const id of scene.outlined ?? []) add("outlined", L.polygon(shape(id), { color: COLOURS.picked, weight: 2.5, fill: false }));
    for (const circle of circles.slice(0, MOST_MARKS)) {
      add("circle", L.circleMarker(toLatLng(placeOf.get(circle.place).point), { radius: circle.radius, color: "#fff", weight: 1, fillColor: circle.colour, fillOpacity: 0.62 }), circle);
    }
    for (const arrow of arrows.slice(0, most).reverse()) {
      const corners = arrowCorners(pixel(arrow.from), pixel(arrow.to), arrow.width, scene.gap).map((corner) => map.unproject(corner));
      const rim = arrow.isPicked ? { color: COLOURS.picked, weight: 2 } : arrow.isDashed ? { color: "#a3206f", weight: 1, dashArray: "3 2" } : { opacity: 0, weight: 3 };
      add("arrow", L.polygon(corners, { smoothFactor: 0, fillColor: arrow.colour, fillOpacity: arrow.isDashed ? 0.15 : 0.9, ...rim }), arrow);
    }
    for (const path of [...scene.paths ?? []].reverse()) {
      add("path", L.polyline(path.points.map(toLatLng), { color: path.colour, weight: path.width, opacity: path.opacity ?? 0.85 }), path);
    }
    for (const marker of labelMarkers(map, scene)) this.marks.addLayer(marker);
    const cut = arrows.length > most ? most : Math.max(circles.length, areas.length) > MOST_MARKS && MOST_MARKS;
    fill($("legend"), scene.legend, cut && note(say("map.most_arrows", { count: cut })));
  }

  tell(item, event) {
    if (!item) return this.map.closeTooltip(this.tip);
    const lines = item.tip().filter(Boolean).map((line, at) => html(at ? "div" : "strong", {}, line));
    this.tip.setContent(html("div", {}, lines)).setLatLng(event.latlng).openOn(this.map);
  }

  follow(link) {
    this.tell();
    if (link) go(link());
  }

  cellLink({ latlng }) {
    const point = toWorld(latlng.lng, latlng.lat), cell = places.find((place) => place.isCell && outlines.holds(place.at, point));
    return cell && this.scene.ofCell && (() => this.scene.ofCell(cell.id));
  }

  streetAt({ latlng }) {
    const [x, y] = toWorld(latlng.lng, latlng.lat);
    let reach = 10 / (256 * 2 ** this.map.getZoom()), nearest;
    for (const street of this.scene.streets ?? []) {
      const { at } = segments.get(street.id);
      if (!streetLines.meets(at, x - reach, y - reach, x + reach, y + reach)) continue;
      const line = streetLines.rings(at).flat().map((vertex) => L.point(vertex));
      const away = Math.min(...line.slice(1).map((end, before) => L.LineUtil.pointToSegmentDistance(L.point(x, y), line[before], end)));
      if (away < reach) [reach, nearest] = [away, street];
    }
    return nearest;
  }
}

"""A print layout of a release, with a page for each slot."""

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPrintLayout,
    QgsRectangle,
)

from .page import ALARM, INK, MAP, SIDE, SIDE_WIDTH, SOFT, Page
from .release import ReleaseLayers

# The busiest area leaves out this share of the traffic on each side.
_FRINGE = 0.004
_WORTH_CUTTING = 1.4


def make_layout(project: Any, about: dict[str, Any], whole_area: bool) -> Any:
    manifest = about["manifest"]
    release = ReleaseLayers(Path(about["layers"]), manifest, about["counted"])
    layout, title = QgsPrintLayout(project), manifest["title"] or "How people move"
    names = (title if number == 1 else f"{title} ({number})" for number in count(1))
    layout.setName(next(n for n in names if not project.layoutManager().layoutByName(n)))
    group = project.layerTreeRoot().addGroup(f"Layout: {layout.name()}")
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)

    def add(layer: Any) -> Any:
        project.addMapLayer(layer, False)
        group.insertLayer(0, layer)
        return layer

    cells, crs = add(release.cells()), _local_crs(manifest["cells"])
    extent, is_cut = _extent(
        release, cells, QgsCoordinateTransform(cells.crs(), crs, project), whole_area
    )
    for number, slot in enumerate(about["coverage"]):
        page = Page(layout, number)
        flows = add(release.flows(slot["name"]))
        page.text(title, (12, 10, 274, 10), 18 if len(title) < 70 else 11, bold=True)
        page.text(_subtitle(release, slot), (12, 20.5, 274, 7), 10, SOFT)
        frame = page.map([flows, cells], crs, extent)
        if slot["name"] not in release.counts:
            page.text("No flow is published for this slot.", (16, 33, 120, 8), 11, bold=True)
        page.scale_bar(frame)
        below = page.legend(frame, {flows: release.counted, cells: cells.name()})
        _explain(page, about, below + 3, flows.uniqueValues(flows.fields().indexOf("jump")))
        credits = [manifest[key] for key in ("source", "period", "licence")]
        credits += ["The busiest part of the area is shown" * is_cut, "North is up"]
        credits += [crs.description(), manifest["software"]]
        page.text(" · ".join(filter(None, credits)), (12, 197, 274, 9), 7, SOFT)
    project.layoutManager().addLayout(layout)
    return layout


def _subtitle(release: ReleaseLayers, slot: dict[str, Any]) -> str:
    what = release.counted.lower()
    kept = f"about {slot['kept']:.0%}" if slot["kept"] else "under 3%"
    start = f"{slot['name']} · " if release.has_slots else ""
    return (
        f"{start}Published {what} between cells, by direction. Of about {slot['trips']:,} trips, "
        f"{kept}{' of the moves' * (what == 'moves')} are kept."
    )


def _explain(page: Page, about: dict[str, Any], top: float, jumps: set[Any]) -> None:
    manifest = about["manifest"]
    caveats = list(about["caveats"])
    if any(jumps) and about["counted"] == "moves":
        caveats.insert(1, "Grey arrows skip a cell.")
    blocks = (
        (f"The guarantee: k = {manifest['parameters']['k']}", [about["guarantee"]], INK),
        ("A weaker form", about["weaknesses"], ALARM),
        ("Reading the map", caveats, INK),
        ("Not covered", about["not_covered"], SOFT),
    )
    letters = sum(len(line) for _, lines, _ in blocks for line in lines)
    size = min(8, 23 * ((MAP[1] + MAP[3] - top - 22) / letters) ** 0.5)
    for heading, lines, colour in blocks:
        if lines:
            text = lines[0] if len(lines) == 1 else "\n".join(f"• {line}" for line in lines)
            page.text(heading, (SIDE, top, SIDE_WIDTH, 5), 8.5, colour, bold=True)
            top += 4 + page.paragraph(text, top + 4, size, colour) + 3


def _local_crs(cells: dict[str, Any]) -> Any:
    """The UTM zone, in which shapes and the scale bar are true."""
    zone = int((cells["origin_lon"] + 180) // 6) % 60 + 1
    return QgsCoordinateReferenceSystem(
        f"EPSG:{(32600 if cells['origin_lat'] >= 0 else 32700) + zone}"
    )


def _extent(release: ReleaseLayers, cells: Any, to_map: Any, whole_area: bool) -> tuple[Any, bool]:
    """The area to show, and whether a cell with traffic lies outside it."""
    boxes = []
    for cell in cells.getFeatures():
        if weight := release.at_cell[cell["cell_id"]] or cell["visits"]:
            # By its seed and a modest rim, since a cell at the edge reaches far out.
            shape = cell.geometry()
            shape.transform(to_map)
            seed, box = to_map.transform(cell["seed_lon"], cell["seed_lat"]), shape.boundingBox()
            side = min(box.width(), box.height()) / 2
            boxes.append((QgsRectangle.fromCenterAndSize(seed, side, side), weight))

    def edge(side: str, spare: float) -> float:
        passed = 0
        for box, weight in sorted(
            boxes, key=lambda b: getattr(b[0], side)(), reverse="Max" in side
        ):
            if (passed := passed + weight) > spare:
                return float(getattr(box, side)())
        return 0.0

    sides = ("xMinimum", "yMinimum", "xMaximum", "yMaximum")
    spares = (0, _FRINGE * sum(weight for _, weight in boxes))
    whole, busiest = (QgsRectangle(*(edge(side, spare) for side in sides)) for spare in spares)
    scales = [max(box.width() / MAP[2], box.height() / MAP[3]) for box in (whole, busiest)]
    is_cut = not whole_area and scales[0] > _WORTH_CUTTING * scales[1]
    return (busiest if is_cut else whole).scaled(1.04), is_cut

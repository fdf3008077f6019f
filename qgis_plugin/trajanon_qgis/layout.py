"""A print layout of a release, with a page for each slot."""

from itertools import count
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPrintLayout,
)

from .layers import backdrop_of
from .page import ALARM, INK, MAP, SIDE, SIDE_WIDTH, SOFT, Page
from .release import ReleaseLayers, period_of


def make_layout(project: Any, about: dict[str, Any], whole_area: bool) -> Any:
    manifest = about["manifest"]
    release = ReleaseLayers(Path(about["layers"]), manifest)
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
    ground = [*reversed([add(layer) for layer in reversed(backdrop_of(release.path))]), cells]
    extent, is_cut = release.extent(QgsCoordinateTransform(cells.crs(), crs, project), whole_area)
    for number, slot in enumerate(about["coverage"]):
        page, main = Page(layout, number), add(release.main(slot["name"]))
        what = main.name().removesuffix(f", {slot['name']}")
        page.text(title, (12, 10, 274, 10), 18 if len(title) < 70 else 11, bold=True)
        page.text(_subtitle(release, slot, what), (12, 20.5, 274, 7), 10, SOFT)
        frame = page.map([main, *ground], crs, extent)
        if not main.featureCount():
            page.text("Nothing is published for this slot.", (16, 33, 120, 8), 11, bold=True)
        page.scale_bar(frame)
        below = page.legend(frame, {main: what} | ({} if release.tables else {cells: cells.name()}))
        jumps = main.uniqueValues(main.fields().indexOf("jump")) if what == "Moves" else set()
        _explain(page, about, below + 3, jumps)
        credits = [manifest["source"], period_of(manifest), manifest["licence"]]
        credits += ["The busiest part of the area is shown" * is_cut, "North is up"]
        credits += [*about["credits"], crs.description(), manifest["software"]]
        page.text(" · ".join(filter(None, credits)), (12, 197, 274, 9), 7, SOFT)
    project.layoutManager().addLayout(layout)
    return layout


def _subtitle(release: ReleaseLayers, slot: dict[str, Any], what: str) -> str:
    start = f"{slot['name']} · " if release.has_slots else ""
    if release.tables:
        return f"{start}{what}, of about {slot['trips']:,} trips."
    what = what.lower()
    kept = f"about {slot['kept']:.0%}" if slot["kept"] else "under 3%"
    return (
        f"{start}Published {what} between cells, by direction. Of about {slot['trips']:,} trips, "
        f"{kept}{' of the moves' * (what == 'moves')} are kept."
    )


def _explain(page: Page, about: dict[str, Any], top: float, jumps: set[Any]) -> None:
    manifest = about["manifest"]
    caveats = list(about["caveats"])
    if any(jumps):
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

"""The public layers of a release, styled on one scale for all its slots."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import QgsRectangle

from . import labels, styles
from .layers import hidden, read_only, where_slot

# The busiest area leaves out this share of the traffic on each side.
_FRINGE = 0.03
_WORTH_CUTTING = 1.4
_MOST_NAMED, _MOST_DESIRE_LINES = 6, 50
_KEYS = {
    "links": "from_cell, to_cell", "od": "from_area, to_area", "streets": "street_id",
    "places": "cell",
}  # fmt: skip


def period_of(manifest: dict[str, Any]) -> str:
    months = manifest.get("facts", {}).get("months", [])
    return manifest["period"] or " to ".join(dict.fromkeys(months[:1] + months[-1:]))


class ReleaseLayers:
    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest
        self.tables = [name for name in manifest.get("tables", ()) if name != "routes"]
        self.counted = "Trips" if manifest["method"] == "ends" else "Moves"
        self.has_slots = [entry["slot"] for entry in manifest["coverage"]] != ["all"]
        self.counts: dict[str, list[int]] = defaultdict(list)
        self.at_cell: Counter[str] = Counter()
        if "places" in self.tables:
            table, ends = "places", ["cell"]
        else:
            table, ends = "links" if "links" in self.tables else "flows", ["from_cell", "to_cell"]
        for row in read_only(path, table, "").getFeatures():
            self.counts[row["slot"]].append(row["count"])
            for end in ends:
                self.at_cell[str(row[end])] += row["count"]

    def slots_by_traffic(self) -> list[str]:
        return sorted(self.counts, key=lambda slot: -sum(self.counts[slot]))

    def cells(self) -> Any:
        if self.tables:
            layer = styles.styled(read_only(self.path, "cells", "Places"), "outlines")
        else:
            name = "Visits of a cell, all slots" if self.has_slots else "Visits of a cell"
            layer = styles.shade(read_only(self.path, "cells", name), "visits")
            # A base map below should show through.
            layer.setOpacity(0.8)
        if layer.fields().indexOf("name") < 0:
            return layer
        # Places are named after streets and districts, whose own labels say it better.
        most = 0 if "streets" in self.tables or self._has_districts() else _MOST_NAMED
        busiest = [cell for cell, _ in self.at_cell.most_common(most) if cell.isdigit()]
        return labels.named(
            layer, f"cell_id IN ({', '.join(busiest) or 'NULL'}) OR {labels.has_room(layer, 70)}"
        )

    def _has_districts(self) -> bool:
        areas = read_only(self.path, "backdrop_areas", "")
        return areas.isValid() and "district" in areas.uniqueValues(areas.fields().indexOf("kind"))

    def routes(self) -> Any:
        return styles.styled(read_only(self.path, "trajectories", "Routes"), "routes")

    def flows(self, slot: str) -> Any:
        name = f"{self.counted}, {slot}" if self.has_slots else self.counted
        layer = read_only(self.path, "flows", name, where_slot(slot) * self.has_slots)
        counts = [count for own in self.counts.values() for count in own]
        return styles.arrows(layer, counts, marks_jumps=self.counted == "Moves")

    def _summed(
        self, table: str, name: str, slot: str | None, where: str = "geom IS NOT NULL"
    ) -> tuple[Any, list[int]]:
        """A row for each place or line, and the counts for its classes. A speed is that of the
        busiest row."""
        speed = ", speed_kmh" * (table in ("links", "streets"))
        name += "" if not self.has_slots else f", {slot or 'all slots'}"

        def rows(where: str, keys: str) -> Any:
            # The names are this file's own, and a slot is quoted.
            columns = f'fid, geom, name, sum("count") AS "count", max("count") AS busiest{speed}'
            query = f"SELECT {columns} FROM {table} WHERE {where} GROUP BY {keys}"  # nosec B608
            return read_only(self.path, table, name, query)

        layer = rows(where if slot is None else f"{where} AND {where_slot(slot)}", _KEYS[table])
        every = layer if slot is None else rows(where, f"slot, {_KEYS[table]}")
        return layer, [row["count"] for row in every.getFeatures()]

    def streets(self, slot: str | None = None) -> Any:
        return labels.of_the_busiest(
            styles.volumes(*self._summed("streets", "Streets by volume", slot))
        )

    def links(self, slot: str | None = None) -> Any:
        return labels.when_close(
            styles.arrows(*self._summed("links", "Moves between places", slot), False)
        )

    def by_speed(self, table: str) -> Any:
        layer, counts = self._summed(table, f"{table.title()} by speed, in km/h", None)
        layer = styles.speeds(layer, max(counts, default=1), is_directed=table == "links")
        label: Any = labels.when_close if table == "links" else labels.of_the_busiest
        return None if layer is None else label(layer)

    def places(self, slot: str | None = None, kind: str = "start") -> Any:
        name = "Trips that begin" if kind == "start" else "Trips that end"
        layer, counts = self._summed("places", name, slot, f"geom IS NOT NULL AND kind = '{kind}'")
        return labels.of_the_busiest(styles.circles(layer, counts, kind == "start"))

    def od(self, slot: str | None = None) -> Any:
        """All its lines together would be a tangle, so the thin classes start unchecked."""
        layer, counts = self._summed(
            "od", "Trips between areas", slot, "geom IS NOT NULL AND from_area != to_area"
        )
        least = min(sorted(counts)[-_MOST_DESIRE_LINES:], default=0)
        return labels.of_the_busiest(styles.arrows(layer, counts, False, least), most=3)

    def main(self, slot: str | None = None) -> Any:
        """The layer that tells the most, if any table has one."""
        if not self.tables:
            return self.flows(slot or "all")
        makers = {
            "streets": self.streets,
            "links": self.links,
            "places": self.places,
            "od": self.od,
        }
        return next((make(slot) for table, make in makers.items() if table in self.tables), None)

    def all_tables(self) -> list[Any]:
        """From the top. Only the first is checked."""
        has, layers = self.tables.__contains__, []
        layers += [self.streets(), self.by_speed("streets")] if has("streets") else []
        layers += [self.links(), self.by_speed("links")] if has("links") else []
        layers += [self.places(), self.places(kind="end")] if has("places") else []
        layers += [self.od()] if has("od") else []
        layers += [self.routes()] if self.manifest["method"] else []
        larger = read_only(self.path, "areas", "Larger areas", "area LIKE 'A%'")
        layers.append(labels.of_one_level(styles.styled(larger, "borders")))
        # A table without speeds has no layer of them.
        return [
            hidden(layer, at > 0)
            for at, layer in enumerate(filter(lambda own: own is not None, layers))
        ]

    def _traffic(self) -> Iterator[tuple[Any, int]]:
        """Boxes with a weight, of the table that is shown first."""
        if "streets" in self.tables:
            for row in read_only(self.path, "streets", "").getFeatures():
                yield row.geometry().boundingBox(), row["count"]
            return
        is_all_outside = not self.at_cell.keys() - {"outside"}
        for cell in read_only(self.path, "cells", "").getFeatures():
            if weight := self.at_cell[str(cell["cell_id"])] or is_all_outside:
                # By its seed and a modest rim, since a cell at the edge reaches far out.
                box = cell.geometry().boundingBox()
                side = min(box.width(), box.height()) / 2
                x, y = cell["seed_lon"], cell["seed_lat"]
                yield QgsRectangle(x - side, y - side, x + side, y + side), weight

    def extent(self, to_map: Any, whole_area: bool) -> tuple[Any, bool]:
        """The area to show, and whether a cell with traffic lies outside it."""
        boxes = [
            (box if to_map is None else to_map.transformBoundingBox(box), weight)
            for box, weight in self._traffic()
        ]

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
        sizes = [max(box.width(), 1.25 * box.height()) for box in (whole, busiest)]
        is_cut = not whole_area and sizes[0] > _WORTH_CUTTING * sizes[1]
        return (busiest if is_cut else whole).scaled(1.04), is_cut

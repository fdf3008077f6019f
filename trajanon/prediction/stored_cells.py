"""A model's cells as JSON, so that new people are followed through the same ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from trajanon.areas.following import Cells, Grid
from trajanon.areas.voronoi.tessellation import Lattice, Tessellation, VoronoiMap
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection


def cells_to_json(cells: Cells | None) -> dict[str, Any] | None:
    cells = cells.cell_map if isinstance(cells, Tessellation) else cells
    if isinstance(cells, ZoneMap):
        return {
            "kind": "zones",
            "shapes": shapely.to_wkb(cells.shapes, hex=True).tolist(),
            "seeds": cells.seeds.tolist(),
            "codes": cells.codes.to_pylist(),
        }
    if isinstance(cells, Grid):
        return {"kind": "grid", "origin": _origin(cells.projection), "side": cells.side}
    if cells is None:
        return None
    return {
        "kind": "voronoi",
        "origin": _origin(cells.plane()),
        "max_radius": cells.lattice.max_radius,
        "seeds": cells.seeds.tolist(),
    }


def cells_from_json(stored: Mapping[str, Any] | None) -> Cells | None:
    if stored is None:
        return None
    if stored["kind"] == "zones":
        shapes = shapely.from_wkb(stored["shapes"], on_invalid="ignore")
        codes = pa.array(stored["codes"], pa.string())
        if shapely.is_missing(shapes).any() or len(codes) != len(shapes):
            raise ValueError("no zones")
        return ZoneMap(
            shapes, np.array(stored["seeds"], float).reshape(len(codes), 2), codes, codes
        )
    plane = Projection(*map(int, stored["origin"]))
    if stored["kind"] == "grid":
        return Grid(plane, _length(stored["side"]))
    seeds = np.array(stored["seeds"], np.int64).reshape(-1, 2)
    if not len(seeds):
        raise ValueError("no cells")
    return VoronoiMap(Lattice(plane, _length(stored["max_radius"])), seeds)


def _length(metres: Any) -> float:
    if not 0 < float(metres) < np.inf:
        raise ValueError("no length")
    return float(metres)


def _origin(plane: Projection) -> list[int]:
    return [int(plane.lon), int(plane.lat)]
